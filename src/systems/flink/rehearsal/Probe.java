import java.io.*;
import java.net.URI;
import java.nio.file.Files;
import java.util.*;
import org.apache.flink.client.program.*;
import org.apache.flink.configuration.*;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.fs.UnsupportedFileSystemSchemeException;
import org.apache.flink.core.plugin.PluginUtils;
import org.apache.flink.runtime.OperatorIDPair;
import org.apache.flink.runtime.checkpoint.*;
import org.apache.flink.runtime.checkpoint.metadata.CheckpointMetadata;
import org.apache.flink.runtime.jobgraph.*;
import org.apache.flink.runtime.state.StateBackendLoader;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.streaming.api.graph.StreamConfig;

/**
 * Builds a job's graph without running the job, reads the description of its state, and prints both
 * as one line. `probe.rs` has the form of the input and of that line.
 *
 * Images have no javac, so Flink's own Janino compiles this file. That is why it has no lambdas, and
 * casts where generics would do.
 */
public class Probe {
    static final int MAIN_MILLIS = 120000;
    static final int STORAGE_MILLIS = 20000;
    static final int ATTEMPTS = 5;
    static final int LONGEST_ERROR = 2000;
    static final int LONGEST_NAME = 120;
    /** Flink reads these settings at every start, so a value that it cannot parse stops the job. */
    static final String[] OPTION_CLASSES = {
        "CheckpointingOptions", "CoreOptions", "HeartbeatManagerOptions", "JobManagerOptions",
        "PipelineOptions", "RestOptions", "TaskManagerOptions"
    };

    static final PrintStream out = System.out;
    static final Map report = Collections.synchronizedMap(new LinkedHashMap());
    static Map input;
    static Configuration settings;
    static File work;
    static Thread builder;

    public static void main(String[] unused) throws Exception {
        // What the program prints may hold secrets, and would stay in the pod's log.
        PrintStream nowhere = new PrintStream(new FileOutputStream("/dev/null"));
        work = new File(System.getenv("STREAMOPS_PROBE_DIR"));
        input = (Map) new ObjectMapper().readValue(System.getenv("STREAMOPS_PROBE_INPUT"), Map.class);
        report.put("flink", EnvironmentInformation.getVersion());
        writeSettings((Map) input.get("settings"));
        System.setOut(nowhere);
        System.setErr(nowhere);
        try {
            settings = GlobalConfiguration.loadConfiguration();
            FileSystem.initialize(settings, PluginUtils.createPluginManagerFromRootFolder(settings));
        } catch (Throwable error) {
            report.put("settingsError", cause(error));
            finish();
        }
        Thread reader = new Thread() {
            public void run() { readStorage(); }
        };
        builder = new Thread("main") {
            public void run() { buildGraph(); }
        };
        Runtime.getRuntime().addShutdownHook(new Thread() {
            public void run() { onExit(); }
        });
        reader.start();
        builder.start();
        builder.join(MAIN_MILLIS);
        if (builder.isAlive()) {
            report.put("notTried", "main() did not submit a job within " + MAIN_MILLIS / 1000 + " s");
        }
        reader.join(STORAGE_MILLIS);
        if (reader.isAlive()) {
            report.put("stateError", "storage did not answer within " + STORAGE_MILLIS / 1000 + " s");
        }
        finish();
    }

    static synchronized void finish() {
        try {
            // As bytes, since an image's default encoding may be ASCII.
            byte[] line = new ObjectMapper().writeValueAsBytes(new HashMap(report));
            out.print("\nSTREAMOPS-PROBE ");
            out.write(line, 0, line.length);
            out.println();
        } catch (IOException error) {
            out.println(error);
        }
        out.flush();
        // main() may have left threads running.
        Runtime.getRuntime().halt(0);
    }

    /** An eviction runs this hook too, and is no fault of the program's. */
    static void onExit() {
        StackTraceElement[] frames = builder.getStackTrace();
        for (int i = 0; i < frames.length; i++) {
            if (frames[i].getClassName().equals("java.lang.Runtime") && frames[i].getMethodName().equals("exit")) {
                report.put("programError", "main() called System.exit before it submitted a job");
                finish();
            }
        }
    }

    /** A program can load the file for itself, so it must be there. JSON is YAML enough for Flink 2. */
    static void writeSettings(Map values) throws IOException {
        if (!EnvironmentInformation.getVersion().startsWith("1.")) {
            new ObjectMapper().writeValue(new File(work, "config.yaml"), values);
            return;
        }
        PrintStream file = new PrintStream(new File(work, "flink-conf.yaml"), "UTF-8");
        for (Object key : values.keySet()) {
            file.println(key + ": " + values.get(key));
        }
        file.close();
    }

    /** The innermost cause, which is the one that says what is wrong. */
    static String cause(Throwable error) {
        Throwable root = error;
        for (int depth = 0; root.getCause() != null && depth < 20; depth++) {
            root = root.getCause();
        }
        // Flink's wrapper around an exception from main() only repeats it.
        boolean isFromMain = error instanceof ProgramInvocationException && !(root instanceof ClassNotFoundException);
        String text = root == error || isFromMain ? root.toString() : error.getMessage() + " (" + root + ")";
        return shortened(text, LONGEST_ERROR);
    }

    static void buildGraph() {
        try {
            File jar = jar();
            if (report.containsKey("notTried")) {
                return;
            }
            File userLib = new File(System.getenv("FLINK_HOME"), "usrlib");
            String[] args = (String[]) ((List) input.get("args")).toArray(new String[0]);
            String entryClass = (String) input.get("entryClass");
            PackagedProgram program = DefaultPackagedProgramRetriever
                    .create(userLib.isDirectory() ? userLib : (File) null, jar, entryClass, args, settings)
                    .getPackagedProgram();
            ClassLoader loader = program.getUserCodeClassLoader();
            checkSettings(loader);
            int parallelism = ((Number) input.get("parallelism")).intValue();
            JobGraph graph = PackagedProgramUtils.createJobGraph(program, settings, parallelism, false);
            Thread.currentThread().setContextClassLoader(loader);
            describe(graph, loader);
        } catch (OutOfMemoryError error) {
            report.put("notTried", "the probe ran out of memory");
        } catch (Throwable error) {
            report.put("programError", cause(error) + pythonError());
        }
    }

    /** PyFlink's exception has only an exit code. Python's own is the last line that names an error. */
    static String pythonError() {
        String found = "";
        try {
            BufferedReader log = new BufferedReader(new FileReader(new File(work, "python.log")));
            for (String line = log.readLine(); line != null; line = log.readLine()) {
                if (line.matches("[\\w.]*(Error|Exception): .*") && !line.contains("Python process exits")) {
                    found = ": " + shortened(line, LONGEST_ERROR);
                }
            }
        } catch (IOException absent) {
            // It is no Python job.
        }
        return found;
    }

    /** Cuts at a space, so that masking still finds the password in a URL. */
    static String shortened(String text, int longest) {
        return text.length() <= longest ? text : text.substring(0, text.lastIndexOf(' ', longest) + 1) + "\u2026";
    }

    /** Null where Flink is to look for the program on the class path. */
    static File jar() throws Exception {
        if (input.get("jar") == null) {
            return null;
        }
        URI uri = new URI((String) input.get("jar"));
        if (uri.getScheme() == null || uri.getScheme().equals("local") || uri.getScheme().equals("file")) {
            File local = new File(uri.getPath());
            boolean isOptional = ((Boolean) input.get("jarIsOptional")).booleanValue();
            if (!local.exists() && !isOptional) {
                throw new FileNotFoundException("there is no jar at " + local);
            }
            return local.exists() ? local : (File) null;
        }
        File copy = new File(work, "job.jar");
        try {
            InputStream in = uri.getScheme().startsWith("http")
                    ? uri.toURL().openStream()
                    : (InputStream) new Path(uri).getFileSystem().open(new Path(uri));
            Files.copy(in, copy.toPath(), new java.nio.file.CopyOption[0]);
        } catch (FileNotFoundException absent) {
            throw absent;
        } catch (IOException error) {
            // The operator fetches a session job's jar, and may have credentials that the pod lacks.
            report.put("notTried", "the jar could not be fetched: " + cause(error));
        }
        return copy;
    }

    static void checkSettings(ClassLoader loader) {
        try {
            for (int i = 0; i < OPTION_CLASSES.length; i++) {
                java.lang.reflect.Field[] fields = Class.forName("org.apache.flink.configuration." + OPTION_CLASSES[i]).getFields();
                for (int j = 0; j < fields.length; j++) {
                    if (fields[j].getType() == ConfigOption.class && !fields[j].isAnnotationPresent(Deprecated.class)) {
                        settings.getOptional((ConfigOption) fields[j].get(null));
                    }
                }
            }
            StateBackendLoader.loadStateBackendFromConfig(settings, loader, null);
        } catch (Exception error) {
            report.put("settingsError", cause(error));
        }
    }

    static void describe(JobGraph graph, ClassLoader loader) {
        try {
            List operators = new ArrayList();
            for (Object vertex : graph.getVerticesSortedTopologicallyFromSources()) {
                operators.addAll(chain((JobVertex) vertex, loader));
            }
            report.put("operators", operators);
        } catch (Throwable error) {
            report.put("notTried", "the job's graph could not be read: " + cause(error));
        }
    }

    static List chain(JobVertex vertex, ClassLoader loader) {
        Map configs = new HashMap();
        StreamConfig head = new StreamConfig(vertex.getConfiguration());
        for (Object link : head.getTransitiveChainedTaskConfigsWithSelf(loader).values()) {
            configs.put(((StreamConfig) link).getOperatorID(), link);
        }
        List chain = new ArrayList();
        for (Object pair : vertex.getOperatorIDs()) {
            OperatorIDPair ids = (OperatorIDPair) pair;
            StreamConfig config = (StreamConfig) configs.get(ids.getGeneratedOperatorID());
            Map row = new LinkedHashMap();
            row.put("id", ids.getGeneratedOperatorID().toString());
            if (ids.getUserDefinedOperatorID().isPresent()) {
                row.put("uidHash", ids.getUserDefinedOperatorID().get().toString());
            }
            row.put("vertex", vertex.getID().toString());
            row.put("parallelism", Integer.valueOf(vertex.getParallelism()));
            row.put("maxParallelism", Integer.valueOf(vertex.getMaxParallelism()));
            if (config != null) {
                String name = config.getOperatorName();
                row.put("name", shortened(String.valueOf(name), LONGEST_NAME));
                Object key = config.getStateKeySerializer(loader);
                if (key != null) {
                    row.put("keySerializer", key.getClass().getName());
                }
            }
            // Flink lists a chain from its end.
            chain.add(0, row);
        }
        return chain;
    }

    static void readStorage() {
        for (Object directory : (List) input.get("directories")) {
            try {
                new Path((String) directory).getFileSystem();
            } catch (UnsupportedFileSystemSchemeException error) {
                report.put("settingsError", error.getMessage());
            } catch (Throwable error) {
                // Credentials or the network, of which reading the state will tell.
            }
        }
        // A running job deletes each checkpoint once it has the next.
        for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
            try {
                String path = statePath();
                if (path != null) {
                    report.put("state", state(path));
                }
                report.remove("stateError");
                return;
            } catch (Throwable error) {
                report.put("stateError", cause(error));
            }
        }
    }

    static String statePath() throws IOException {
        String path = (String) input.get("statePath");
        if (input.get("latestIn") == null) {
            return path;
        }
        Path directory = new Path((String) input.get("latestIn"));
        FileSystem files = directory.getFileSystem();
        FileStatus[] listed = files.exists(directory) ? files.listStatus(directory) : new FileStatus[0];
        long latest = -1;
        for (int i = 0; i < listed.length; i++) {
            Path found = listed[i].getPath();
            if (found.getName().matches("chk-[0-9]+") && files.exists(new Path(found, "_metadata"))) {
                long id = Long.parseLong(found.getName().substring("chk-".length()));
                if (id > latest) {
                    latest = id;
                    path = found.toString();
                }
            }
        }
        return path;
    }

    static Map state(String path) throws IOException {
        Path file = path.endsWith("_metadata") ? new Path(path) : new Path(path, "_metadata");
        DataInputStream in = new DataInputStream(new BufferedInputStream(file.getFileSystem().open(file)));
        CheckpointMetadata metadata = Checkpoints.loadCheckpointMetadata(in, Checkpoints.class.getClassLoader(), path);
        in.close();
        List operators = new ArrayList();
        for (Object each : metadata.getOperatorStates()) {
            OperatorState operator = (OperatorState) each;
            long bytes = operator.getCoordinatorState() == null ? 0 : operator.getCoordinatorState().getStateSize();
            // Records in flight are left out, since the savepoint that this stands for will have none.
            for (Object one : operator.getStates()) {
                OperatorSubtaskState subtask = (OperatorSubtaskState) one;
                bytes += subtask.getManagedOperatorState().getStateSize() + subtask.getRawOperatorState().getStateSize()
                        + subtask.getManagedKeyedState().getStateSize() + subtask.getRawKeyedState().getStateSize();
            }
            Map row = new LinkedHashMap();
            row.put("id", operator.getOperatorID().toString());
            row.put("maxParallelism", Integer.valueOf(operator.getMaxParallelism()));
            row.put("bytes", Long.valueOf(bytes));
            row.put("hasState", Boolean.valueOf(bytes > 0 || operator.getCoordinatorState() != null));
            row.put("hasSubtasks", Boolean.valueOf(operator.getNumberCollectedStates() > 0));
            operators.add(row);
        }
        Map state = new LinkedHashMap();
        state.put("path", path);
        state.put("checkpointId", Long.valueOf(metadata.getCheckpointId()));
        state.put("operators", operators);
        return state;
    }
}
