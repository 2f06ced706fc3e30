//! The rules of `docs/architecture.md`.

use std::path::Path;

use super::{in_project, sources};

#[test]
fn imports_point_down_the_table() {
    let page = std::fs::read_to_string(in_project("docs/architecture.md")).unwrap();
    let layers: Vec<_> = page
        .lines()
        .filter_map(|line| line.strip_prefix("| `")?.split_once("/` |"))
        .map(|(name, _)| name)
        .collect();
    let folders = std::fs::read_dir(in_project("src"))
        .unwrap()
        .filter(|entry| entry.as_ref().unwrap().path().is_dir());
    assert_eq!(layers.len(), folders.count());
    for (rank, layer) in layers.iter().enumerate() {
        for (path, text) in sources(&Path::new("src").join(layer)) {
            for above in &layers[..rank] {
                let import =
                    regex::Regex::new(&format!(r"crate::(\{{([^;{{]*, )?)?{above}\b")).unwrap();
                assert!(
                    !import.is_match(&text),
                    "{} imports {above}",
                    path.display()
                );
            }
        }
    }
}

#[test]
fn decisions_do_no_io_and_nothing_above_them_knows_a_kind() {
    for (folders, forbidden) in [
        (
            &["systems", "health", "history", "ownership"][..],
            &[".await", "std::fs", "println!", "Timestamp::now"][..],
        ),
        (
            &["cli", "rollout", "history", "health", "output"],
            &["flink::", "pravega::", "risingwave::"],
        ),
    ] {
        for (path, text) in folders
            .iter()
            .flat_map(|folder| sources(&Path::new("src").join(folder)))
        {
            let product = if path.to_string_lossy().contains("tests") {
                ""
            } else {
                text.split("#[cfg(test)]").next().unwrap()
            };
            for word in forbidden {
                assert!(!product.contains(word), "{} has {word}", path.display());
            }
        }
    }
}
