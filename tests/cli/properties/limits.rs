//! A file past a stated limit is refused before it has cost much.

use kubectl_streamops::manifest::{MAX_BYTES, MAX_DEPTH};

use crate::support::*;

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
            let capped = ["-c", r#"ulimit -d 131072 && exec "$0" "$@""#, BINARY];
            let run = std::process::Command::new("/bin/sh")
                .args(capped)
                .args(words)
                .arg(&path)
                .env_clear()
                .env("KUBECONFIG", folder.path().join("none"))
                .output()
                .unwrap();
            let said = String::from_utf8_lossy(&run.stderr);
            assert!(
                run.status.code() == Some(1) && said.contains(name) && said.contains(limit),
                "{name} {words:?}: {:?} {said}",
                run.status
            );
        }
    }
}
