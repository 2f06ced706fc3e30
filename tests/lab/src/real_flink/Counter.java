import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * Counts records, and keeps a journal from which a test can tell what each start restored.
 *
 * <p>The jar's {@code release} resource picks the behaviour: {@code v1} and {@code v2} count,
 * {@code wider} adds a second stateful operator, {@code broken} fails before it submits a job,
 * {@code restarts} fails soon after each start, and {@code short} finishes. The last argument names
 * the journal.
 */
public final class Counter {
    private static final long SHORT_RECORDS = 150;
    private static final long RECORDS_BEFORE_FAILURE = 10;
    private static final long MILLIS_PER_RECORD = 100;

    public static void main(String[] args) throws Exception {
        String release = release();
        if (release.equals("broken")) {
            throw new IllegalStateException("this release cannot start");
        }
        // Flink 2 no longer takes the --host that the operator passes, and hands it on to the job.
        String name = args[args.length - 1];
        StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
        long last = release.equals("short") ? SHORT_RECORDS : Integer.MAX_VALUE;
        DataStream<Long> counted =
                env.fromSequence(1, last).uid("source").map(new Count(name, release)).uid("count");
        if (release.equals("wider")) {
            counted.map(new Count(name + "-extra", release)).uid("extra");
        }
        env.execute(name);
    }

    private static String release() throws IOException {
        try (InputStream in = Counter.class.getResourceAsStream("/release")) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8).trim();
        }
    }

    /** Its state is a count, and a lineage: a random name that only an empty start changes. */
    static final class Count
            implements MapFunction<Long, Long>, CheckpointedFunction, CheckpointListener {
        private static final long serialVersionUID = 1L;

        private final String name;
        private final String release;
        private final Map<Long, Long> countAtCheckpoint = new HashMap<>();
        private transient ListState<String> state;
        private String lineage;
        private long count;
        private long seen;

        Count(String name, String release) {
            this.name = name;
            this.release = release;
        }

        @Override
        public Long map(Long record) throws Exception {
            if (Files.deleteIfExists(onVolume(".fail"))) {
                throw new SuppressRestartsException(new IllegalStateException("asked to fail"));
            }
            if (release.equals("restarts") && ++seen > RECORDS_BEFORE_FAILURE) {
                throw new IllegalStateException("this release cannot read its input");
            }
            Thread.sleep(MILLIS_PER_RECORD);
            return ++count;
        }

        @Override
        public void initializeState(FunctionInitializationContext context) throws Exception {
            state =
                    context.getOperatorStateStore()
                            .getListState(new ListStateDescriptor<>("count", Types.STRING));
            lineage = UUID.randomUUID().toString();
            for (String saved : state.get()) {
                String[] parts = saved.split(" ");
                lineage = parts[0];
                count = Long.parseLong(parts[1]);
            }
            note("started", context.getRestoredCheckpointId().orElse(0), count);
        }

        @Override
        public void snapshotState(FunctionSnapshotContext context) throws Exception {
            state.update(List.of(lineage + " " + count));
            countAtCheckpoint.put(context.getCheckpointId(), count);
            note("snapshot", context.getCheckpointId(), count);
        }

        @Override
        public void notifyCheckpointComplete(long checkpoint) throws IOException {
            Long saved = countAtCheckpoint.remove(checkpoint);
            if (saved != null) {
                note("completed", checkpoint, saved);
            }
        }

        private void note(String event, long checkpoint, long value) throws IOException {
            String line = event + " " + release + " " + lineage + " " + checkpoint + " " + value;
            Files.writeString(
                    onVolume(".journal"),
                    line + " " + System.currentTimeMillis() + "\n",
                    StandardOpenOption.CREATE,
                    StandardOpenOption.APPEND);
        }

        private Path onVolume(String suffix) {
            return Path.of("flink-data", name + suffix);
        }
    }
}
