//! The rules of the architecture page.

use std::collections::BTreeSet;

use super::imports::{ItemPath, imports, modules};
use super::in_project;

const PURE: [&str; 8] = [
    "planning",
    "history",
    "ownership",
    "systems",
    "health",
    "manifest",
    "secrets",
    "model",
];

/// Each table of parts on the page: the folder that it is about, and its rows from the top.
fn tables() -> Vec<(ItemPath, Vec<String>)> {
    let page = std::fs::read_to_string(in_project("docs/development/architecture.md")).unwrap();
    let table = |text: &str| {
        let (folder, rows) = text.strip_prefix("| In `src/")?.split_once('`')?;
        let name = |row: &str| {
            Some(
                row.strip_prefix("| `")?
                    .split(['/', '.'])
                    .next()?
                    .to_owned(),
            )
        };
        Some((
            folder.split_terminator('/').map(str::to_owned).collect(),
            rows.lines().filter_map(name).collect(),
        ))
    };
    page.split("\n\n").filter_map(table).collect()
}

#[test]
fn imports_point_down_each_table() {
    let (imports, tables) = (imports(&modules()), tables());
    assert_eq!(tables.len(), 3);
    for (folder, rows) in tables {
        let part = |module: &ItemPath| module.strip_prefix(&folder[..])?.first().cloned();
        let parts: BTreeSet<_> = imports.keys().filter_map(part).collect();
        assert_eq!(
            parts,
            rows.iter().cloned().collect(),
            "the table of {folder:?}"
        );
        let row = |module| {
            rows.iter()
                .position(|row| Some(row) == part(module).as_ref())
        };
        for (module, others) in &imports {
            for other in others {
                let points_up = row(module)
                    .zip(row(other))
                    .is_some_and(|(from, to)| to < from);
                assert!(!points_up, "{module:?} imports {other:?}");
            }
        }
    }
}

#[test]
fn no_files_import_each_other() {
    let mut left = imports(&modules());
    let rerun: ItemPath = vec!["planning".into(), "rerun".into()];
    assert!(
        left[&rerun].contains(&vec!["model".into(), "finding".into()]),
        "re-exports are not followed"
    );
    // A file that imports none of those that are left, or that none of them imports, is in no
    // cycle.
    loop {
        let names: BTreeSet<_> = left.keys().cloned().collect();
        left.values_mut()
            .for_each(|others| others.retain(|other| names.contains(other)));
        let imported: BTreeSet<_> = left.values().flatten().cloned().collect();
        left.retain(|name, others| !others.is_empty() && imported.contains(name));
        if left.len() == names.len() {
            break;
        }
    }
    assert!(left.is_empty(), "{left:?}");
}

#[test]
fn the_edges_know_no_decisions() {
    for (module, others) in imports(&modules()) {
        let Some(folder @ ("output" | "cluster" | "storage")) = module.first().map(String::as_str)
        else {
            continue;
        };
        for other in others {
            let is_allowed = [folder, "manifest", "secrets", "model"].contains(&other[0].as_str());
            assert!(is_allowed, "{module:?} imports {other:?}");
        }
    }
}

#[test]
fn decisions_are_pure_only_systems_know_kinds_and_only_the_command_line_knows_clap() {
    for (name, module) in modules() {
        let folder = name.first().map_or("", String::as_str);
        let mut forbidden = Vec::new();
        if PURE.contains(&folder) {
            forbidden.extend([
                ".await",
                "std::fs",
                "stdin",
                "println!",
                "Timestamp::now",
                "Instant",
            ]);
        }
        if folder != "systems" {
            forbidden.extend(["flink::", "pravega::", "risingwave::"]);
        }
        if folder != "cli" {
            forbidden.push("clap::");
        }
        for word in forbidden {
            assert!(!module.code.contains(word), "{name:?} has {word}");
        }
    }
}

#[test]
fn every_file_says_what_it_is_for_and_writes_if_for_if() {
    for (name, module) in modules() {
        assert!(
            module.text.starts_with("//! "),
            "{name:?} does not say what it is for"
        );
        for disguise in ["match () {", ".filter(|_|"] {
            assert!(!module.code.contains(disguise), "{name:?} has {disguise}");
        }
    }
}
