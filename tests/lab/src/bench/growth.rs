//! How time and memory grow with what a file holds: each input at a size, and at ten times that.

use anyhow::Result;
use serde_json::{Value, json};

use super::measure::{Programs, Run, interleave};
use crate::Lab;
use crate::flink::manifests;
use crate::object::merged;
use crate::process::Scratch;

const ROUNDS: usize = 7;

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
    Ok(())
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
