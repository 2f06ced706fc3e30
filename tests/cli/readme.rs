//! The README's output is real, and the manual's links lead somewhere.

use std::path::{Path, PathBuf};

use regex::Regex;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(Path::new(ROOT).join(path)).unwrap()
}

fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths
        .filter(|path| path.extension().is_some_and(|found| found == extension))
        .collect()
}

fn pages() -> Vec<PathBuf> {
    files(&Path::new(ROOT).join("docs"), "md")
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
fn its_output_is_what_the_terminal_tests_see() {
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
fn its_table_has_every_page() {
    let readme = read("README.md");
    let is_listed = |page: &PathBuf| {
        let link = format!("](docs/{})", page.file_name().unwrap().display());
        readme
            .lines()
            .any(|line| line.starts_with('|') && line.contains(&link))
    };
    let missing: Vec<_> = pages()
        .into_iter()
        .filter(|page| !is_listed(page))
        .collect();
    assert!(
        missing.is_empty(),
        "not in the README's table: {missing:#?}"
    );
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
