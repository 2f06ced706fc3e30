//! Does what the Flink image's entry point does: turns a pod's command into a main class and its
//! arguments.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;

use anyhow::{Context, Result, bail};
use serde_json::Value;

use crate::Object;
use crate::kubelet::NODE;

/// A pod's working directory stands for `/opt/flink`. This spelling of it is the same in every pod
/// and every run, so the paths that Flink stores stay valid, and mean nothing to the plugin without
/// `--storage-map`.
pub const POD_HOME: &str = "/proc/self/cwd";
pub(super) const IMAGE_HOME: &str = "/opt/flink";

/// `taskmanager.sh` works these out from the total; in native mode the JobManager passes them.
const STANDALONE_RESOURCES: [&str; 11] = [
    "cpu.cores=1",
    "memory.framework.heap.size=128m",
    "memory.framework.off-heap.size=128m",
    "memory.task.heap.size=128m",
    "memory.task.off-heap.size=0b",
    "memory.managed.size=0b",
    "memory.network.min=8m",
    "memory.network.max=8m",
    "memory.jvm-metaspace.size=256m",
    "memory.jvm-overhead.min=192m",
    "memory.jvm-overhead.max=192m",
];

#[derive(Debug)]
pub(super) struct Launch {
    /// `jobmanager` or `taskmanager`.
    pub role: &'static str,
    pub main_class: String,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
}

impl Launch {
    pub fn of(container: &Value, address: Ipv4Addr) -> Result<Self> {
        let env = environment(container, address);
        let words = words(container, &env)?;
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let (role, class, rest): (_, _, &[&str]) = match words[..] {
            [
                "kubernetes-jobmanager.sh",
                "kubernetes-application",
                ref rest @ ..,
            ] => (
                "jobmanager",
                "kubernetes.entrypoint.KubernetesApplicationClusterEntrypoint",
                rest,
            ),
            [
                "kubernetes-jobmanager.sh",
                "kubernetes-session",
                ref rest @ ..,
            ] => (
                "jobmanager",
                "kubernetes.entrypoint.KubernetesSessionClusterEntrypoint",
                rest,
            ),
            ["kubernetes-taskmanager.sh", ref rest @ ..] => (
                "taskmanager",
                "kubernetes.taskmanager.KubernetesTaskExecutorRunner",
                rest,
            ),
            ["standalone-job", ref rest @ ..] => (
                "jobmanager",
                "container.entrypoint.StandaloneApplicationClusterEntryPoint",
                rest,
            ),
            ["jobmanager"] => (
                "jobmanager",
                "runtime.entrypoint.StandaloneSessionClusterEntrypoint",
                &[],
            ),
            ["jobmanager", host] => (
                "jobmanager",
                "runtime.entrypoint.StandaloneSessionClusterEntrypoint",
                &["--host", host],
            ),
            ["taskmanager"] => ("taskmanager", "runtime.taskexecutor.TaskManagerRunner", &[]),
            _ => bail!("not a command of the Flink image: {words:?}"),
        };

        // Of two values for one key the later wins, and the job's own arguments must come last.
        let split = if words[0] == "standalone-job" {
            0
        } else {
            rest.len()
        };
        let mut args: Vec<String> = rest[..split].iter().map(|word| word.to_string()).collect();
        if !class.starts_with("kubernetes.entrypoint") {
            args.extend(["--configDir".into(), "conf".into()]);
        }
        if words[0] == "taskmanager" {
            args.extend(STANDALONE_RESOURCES.map(|setting| format!("-Dtaskmanager.{setting}")));
        }
        let listeners = [
            "jobmanager.bind-host",
            "rest.bind-address",
            "taskmanager.bind-host",
            "taskmanager.host",
        ];
        args.extend(listeners.map(|key| format!("-D{key}={address}")));
        args.extend(rest[split..].iter().map(|word| word.to_string()));
        Ok(Self {
            role,
            main_class: format!("org.apache.flink.{class}"),
            args,
            env,
        })
    }
}

fn environment(container: &Value, address: Ipv4Addr) -> BTreeMap<String, String> {
    let declared = container.items("/env").iter().map(|variable| {
        let value = match variable.text("/valueFrom/fieldRef/fieldPath") {
            "status.podIP" => address.to_string(),
            "spec.nodeName" => NODE.into(),
            _ => variable.text("/value").into(),
        };
        (variable.text("/name").into(), value)
    });
    declared.collect()
}

/// The container's arguments, with `$(NAME)` expanded as the kubelet does and `bash -c` unwrapped.
fn words(container: &Value, env: &BTreeMap<String, String>) -> Result<Vec<String>> {
    let expand = |word: &str| {
        env.iter().fold(word.to_owned(), |word, (k, v)| {
            word.replace(&format!("$({k})"), v)
        })
    };
    let args: Vec<String> = container
        .items("/args")
        .iter()
        .filter_map(Value::as_str)
        .map(expand)
        .collect();
    match &args[..] {
        [bash, flag, script] if bash == "bash" && flag == "-c" => {
            shlex::split(script).with_context(|| format!("bad quoting in {script:?}"))
        }
        _ => Ok(args),
    }
}
