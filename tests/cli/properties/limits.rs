//! A file past a stated limit is refused before it has cost much, and one within them is read.

use std::path::Path;
use std::process::{Command, Output};

use kubectl_streamops::manifest::{MAX_BYTES, MAX_DEPTH};
use streamops_lab::flink::manifests;
use streamops_lab::object::merged;

use crate::support::*;

/// Runs the plugin with at most 128 MiB of data.
fn capped(words: &[&str], path: &Path) -> Output {
    Command::new("/bin/sh")
        .args(["-c", r#"ulimit -d 131072 && exec "$0" "$@""#, BINARY])
        .args(words)
        .arg(path)
        .env_clear()
        .env("KUBECONFIG", path.with_file_name("none"))
        .output()
        .unwrap()
}

#[test]
fn a_file_that_would_not_fit_in_memory_whole_is_read_object_by_object() {
    let file = tempfile::NamedTempFile::new().unwrap();
    // Parsed together, these take over 200 MiB.
    let filler = |number| {
        json!({"apiVersion": "v1", "kind": "Filler", "metadata": {"name": format!("f{number}")}, "list": vec![json!({"a": 0}); 1000]}).to_string()
    };
    let job = merged(
        manifests::application("job", "app:1", "savepoint"),
        json!({"metadata": {"namespace": "shop"}}),
    );
    let items: Vec<_> = (0..300).map(filler).chain([job.to_string()]).collect();
    let json = format!(r#"{{"items": [{}], "kind": "List"}}"#, items.join(","));
    let yaml = format!("items:\n- {}\nkind: List\n", items.join("\n- "));
    for content in [json, yaml] {
        std::fs::write(&file, content).unwrap();
        let run = capped(&["status", "job", "--from-dump"], file.path());
        assert!(
            String::from_utf8_lossy(&run.stdout).contains("app:1"),
            "{run:?}"
        );
    }
}

#[test]
fn files_past_the_limits_are_refused_under_a_memory_cap() {
    let folder = tempfile::tempdir().unwrap();
    let mut laughs = "a0: &a0 [lol, lol, lol, lol, lol, lol, lol, lol]\n".to_owned();
    laughs.extend((1..12).map(|level| {
        format!(
            "a{level}: &a{level} [{}]\n",
            vec![format!("*a{}", level - 1); 8].join(", ")
        )
    }));
    let maps = r#"{"a":0},"#.repeat(600_000);
    let deep = MAX_DEPTH * 1000;
    for (name, content, limit) in [
        ("aliases.yaml", laughs, "alias"),
        (
            "deep.yaml",
            format!("a: {}{}", "[".repeat(deep), "]".repeat(deep)),
            "nest",
        ),
        (
            "deep.json",
            format!("{}1{}", "{\"a\":".repeat(deep), "}".repeat(deep)),
            "nest",
        ),
        ("heavy.json", format!(r#"{{"list": [{maps}0]}}"#), "64 MiB"),
        ("heavy.yaml", format!("list: [{maps}0]"), "64 MiB"),
        (
            "many.json",
            format!(r#"{{"items": [{maps}0]}}"#),
            "more objects",
        ),
        ("large.yaml", String::new(), "MiB"),
    ] {
        let path = folder.path().join(name);
        std::fs::write(&path, &content).unwrap();
        if content.is_empty() {
            std::fs::File::create(&path)
                .unwrap()
                .set_len(MAX_BYTES + 1)
                .unwrap();
        }
        for words in [["diff", "-f"], ["status", "--from-dump"]] {
            let run = capped(&words, &path);
            let said = String::from_utf8_lossy(&run.stderr);
            assert!(
                run.status.code() == Some(1) && said.contains(name) && said.contains(limit),
                "{name} {words:?}: {:?} {said}",
                run.status
            );
        }
    }
}
