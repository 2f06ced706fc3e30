//! How time and memory grow with the input: each input at a size, and at ten times that.

use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::measure::{Cost, Programs, Run, interleave};
use crate::flink::{FlinkOperator, Release, manifests};
use crate::object::merged;
use crate::process::Scratch;
use crate::{Lab, Object, eventually, kind};

const ROUNDS: usize = 7;
const PODS: usize = 50;
const BETWEEN_PODS: Duration = Duration::from_millis(50);

/// Makes the objects of an input of this size.
type Input = fn(usize) -> Vec<Value>;

pub fn measure(programs: &Programs, lab: &Lab) -> Result<()> {
    let inputs: [(&str, &str, usize, Input); 4] = [
        (
            "URLs in one setting",
            "history job-0 --revision 1",
            800,
            urls,
        ),
        (
            "Secrets in a spec",
            "history job-0 --revision 1",
            400,
            secrets,
        ),
        ("Jobs in a file", "status", 500, jobs),
        ("The same", "dump --all", 500, jobs),
    ];
    let (folder, user) = (Scratch::new()?, lab.namespace().user(&[]));
    println!(
        "\n## Growth\n\n| Input | Command | Count | ms | Ten times that | MiB | Ten times that |"
    );
    println!("|---|---|--:|--:|--:|--:|--:|");
    for (what, words, count, input) in inputs {
        let mut runs = Vec::new();
        for size in [count, count * 10] {
            let file = folder.path().join(format!("{size}.json"));
            let list = json!({"apiVersion": "v1", "kind": "List", "items": input(size)});
            std::fs::write(&file, list.to_string())?;
            runs.push(programs.plugin(&user, &format!("{words} --from-dump {}", file.display())));
        }
        let times = interleave(&runs, ROUNDS, Run::time)?;
        println!(
            "| {what} | `{words}` | {count} | {:.0} | {:.0} | {:.0} | {:.0} |",
            times[0].median(),
            times[1].median(),
            runs[0].peak_memory()?,
            runs[1].peak_memory()?
        );
    }
    let [few, many] = [PODS, PODS * 10].map(|count| wait_for_pods(programs, lab, count));
    let (few, many) = (few?, many?);
    println!(
        "| Pods that turn ready | `wait`, processor time | {PODS} | {} | {} | {:.0} | {:.0} |",
        few.processor.as_millis(),
        many.processor.as_millis(),
        few.mebibytes,
        many.mebibytes
    );
    Ok(())
}

/// What `wait` takes while a job's TaskManagers turn ready one by one.
fn wait_for_pods(programs: &Programs, lab: &Lab, count: usize) -> Result<Cost> {
    let namespace = lab.namespace();
    let (kubelet, flink) = (
        namespace.kubelet(),
        namespace.run(FlinkOperator::new(Release::V1_15)),
    );
    let size = json!({"spec": {"taskManager": {"replicas": count}}});
    flink.deploy(&merged(
        manifests::application("job", "app:1", "savepoint"),
        size,
    ));
    let pods = || namespace.list(kind::POD, "component=taskmanager");
    eventually("the pods", || {
        pods()
            .iter()
            .filter(|it| it.text("/status/phase") == "Running")
            .count()
            == count
    });
    flink.pause();
    drop(kubelet);
    let set_state = |state| {
        namespace.patch_status(
            kind::FLINK_DEPLOYMENT,
            "job",
            json!({"jobStatus": {"state": state}}),
        )
    };
    let set_ready = |pod: &Value, ready| {
        namespace.patch_status(
            kind::POD,
            pod.name(),
            json!({"conditions": [{"type": "Ready", "status": ready}]}),
        )
    };
    set_state("CREATED");
    let pods = pods();
    pods.iter().for_each(|pod| drop(set_ready(pod, "False")));
    let run = programs.plugin(namespace.admin(), "wait flinkdeployment/job");
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| run.cost());
        for pod in &pods {
            std::thread::sleep(BETWEEN_PODS);
            set_ready(pod, "True");
        }
        ensure!(!waiting.is_finished(), "it did not wait");
        set_state("RUNNING");
        waiting.join().expect("a run that does not panic")
    })
}

fn job(number: usize, settings: Value) -> Value {
    let name = format!("job-{number}");
    let more = json!({"metadata": {"namespace": "shop", "uid": name}, "spec": {"flinkConfiguration": settings}});
    merged(manifests::application(&name, "app:1", "savepoint"), more)
}

fn urls(count: usize) -> Vec<Value> {
    let urls: Vec<_> = (0..count)
        .map(|it| format!("https://app@node-{it}:9200"))
        .collect();
    vec![job(0, json!({"hosts": urls.join(",")}))]
}

fn secrets(count: usize) -> Vec<Value> {
    let secret = |it| {
        (
            format!("db-{it}.password"),
            json!(format!("s3cret-{it}-value")),
        )
    };
    vec![job(0, Value::Object((0..count).map(secret).collect()))]
}

fn jobs(count: usize) -> Vec<Value> {
    (0..count)
        .map(|it| job(it, json!({"db.password": format!("s3cret-{it}-value")})))
        .collect()
}
