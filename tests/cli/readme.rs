//! The README's output is real, and the manual's links lead somewhere.

use std::path::{Path, PathBuf};

use regex::Regex;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(Path::new(ROOT).join(path)).unwrap()
}

/// The files with that extension in a folder and below it.
fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            found.extend(files(&path, extension));
        } else if path.extension().is_some_and(|own| own == extension) {
            found.push(path);
        }
    }
    found
}

fn manual() -> PathBuf {
    Path::new(ROOT).join("docs")
}

fn pages() -> Vec<PathBuf> {
    files(&manual(), "md")
}

/// Without its blocks of code.
fn prose(page: &Path) -> String {
    read(page).split("```").step_by(2).collect()
}

/// As GitHub makes them from headings.
fn anchors(page: &Path) -> Vec<String> {
    let anchor = |line: &str| {
        let title = line
            .trim_start_matches('#')
            .trim()
            .to_lowercase()
            .replace(' ', "-");
        title.replace(|c: char| !c.is_alphanumeric() && c != '-' && c != '_', "")
    };
    prose(page)
        .lines()
        .filter(|line| line.starts_with('#'))
        .map(anchor)
        .collect()
}

#[test]
fn the_readmes_output_is_what_the_terminal_tests_see() {
    let screens: Vec<_> = files(&crate::terminal::screens(), "txt")
        .into_iter()
        .map(read)
        .collect();
    let readme = read("README.md");
    let blocks: Vec<_> = readme
        .split("```")
        .filter_map(|block| block.strip_prefix("console\n"))
        .collect();
    assert!(!blocks.is_empty());
    for block in blocks {
        let is_shown = |screen: &String| {
            screen
                .strip_prefix(block)
                .is_some_and(|rest| rest.starts_with("[exit "))
        };
        assert!(
            screens.iter().any(is_shown),
            "this is on no screen in tests/cli/terminal/screens:\n{block}"
        );
    }
}

#[test]
fn the_index_of_the_manual_has_every_page() {
    let index = manual().join("README.md");
    let text = read(&index);
    let is_listed = |page: &Path| {
        let link = format!("]({})", page.strip_prefix(manual()).unwrap().display());
        text.lines()
            .any(|line| line.starts_with('|') && line.contains(&link))
    };
    let mut missing = pages();
    missing.retain(|page| *page != index && !is_listed(page));
    assert!(missing.is_empty(), "not in docs/README.md: {missing:#?}");
}

#[test]
fn every_page_that_the_source_names_exists() {
    let mention = Regex::new(r"docs/[a-z/-]+\.md").unwrap();
    let mut dead = Vec::new();
    for folder in ["src", "tests/cli", "tests/lab/src"] {
        for source in files(&Path::new(ROOT).join(folder), "rs") {
            for page in mention.find_iter(&read(&source)) {
                if !Path::new(ROOT).join(page.as_str()).exists() {
                    dead.push(format!("{}: {}", source.display(), page.as_str()));
                }
            }
        }
    }
    assert!(dead.is_empty(), "{dead:#?}");
}

#[test]
fn no_relative_link_is_dead() {
    let link = Regex::new(r"\]\(([^)#:\s]*)(?:#([^)]+))?\)").unwrap();
    let mut dead = Vec::new();
    for page in pages()
        .into_iter()
        .chain([Path::new(ROOT).join("README.md")])
    {
        for found in link.captures_iter(&prose(&page)) {
            let target = if found[1].is_empty() {
                page.clone()
            } else {
                page.with_file_name(&found[1])
            };
            let has_anchor = |anchor: regex::Match| {
                anchors(&target)
                    .iter()
                    .any(|known| known == anchor.as_str())
            };
            if !target.exists() || !found.get(2).is_none_or(has_anchor) {
                dead.push(format!("{}: {}", page.display(), &found[0]));
            }
        }
    }
    assert!(dead.is_empty(), "{dead:#?}");
}
