//! One release archive. The same inputs give the same bytes.

use std::{collections::BTreeMap, fs, path::Path};

use anyhow::{Context, Result};
use clap::CommandFactory;
use flate2::{Compression, write::GzEncoder};
use kubectl_streamops::cli::Cli;

use crate::ROOT;

pub fn name(target: &str) -> String {
    format!("kubectl-streamops-{target}.tar.gz")
}

/// A `.tar.gz` of the binary, the licence, the completion scripts and the man pages.
pub fn pack(binary: &Path, binary_name: &str) -> Result<Vec<u8>> {
    let read =
        |path: &Path| fs::read(path).with_context(|| format!("cannot read {}", path.display()));
    let root = Path::new(ROOT);
    let mut files = BTreeMap::from([(binary_name.to_owned(), read(binary)?)]);
    files.insert("LICENSE".into(), read(&root.join("LICENSE"))?);
    for entry in fs::read_dir(root.join("completions"))? {
        let entry = entry?;
        files.insert(
            format!("completions/{}", entry.file_name().display()),
            read(&entry.path())?,
        );
    }
    let mut command = Cli::command()
        .name("kubectl-streamops")
        .disable_help_subcommand(true);
    command.build();
    add_man_pages(&command, &mut files)?;

    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
    for (path, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        let is_executable = path == binary_name || bytes.starts_with(b"#!");
        header.set_mode(if is_executable { 0o755 } else { 0o644 });
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(tar::DETERMINISTIC_TIMESTAMP);
        archive.append_data(&mut header, path, bytes.as_slice())?;
    }
    Ok(archive.into_inner()?.finish()?)
}

fn add_man_pages(command: &clap::Command, files: &mut BTreeMap<String, Vec<u8>>) -> Result<()> {
    let page = clap_mangen::Man::new(command.clone())
        .source(concat!("kubectl-streamops ", env!("CARGO_PKG_VERSION")));
    page.render(
        files
            .entry(format!("man/man1/{}", page.get_filename()))
            .or_default(),
    )?;
    command
        .get_subcommands()
        .filter(|verb| !verb.is_hide_set())
        .try_for_each(|verb| add_man_pages(verb, files))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holds_what_krew_and_a_packager_need_and_is_reproducible() {
        let pack = || pack(&Path::new(ROOT).join("Cargo.toml"), "kubectl-streamops").unwrap();
        let bytes = pack();
        assert!(bytes == pack());
        let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(bytes.as_slice()));
        let modes: BTreeMap<_, _> = archive
            .entries()
            .unwrap()
            .map(Result::unwrap)
            .map(|entry| {
                (
                    entry.path().unwrap().display().to_string(),
                    entry.header().mode().unwrap(),
                )
            })
            .collect();
        for (path, mode) in [
            ("kubectl-streamops", 0o755),
            ("LICENSE", 0o644),
            ("completions/kubectl_complete-streamops", 0o755),
            ("completions/kubectl-streamops.bash", 0o644),
            ("man/man1/kubectl-streamops.1", 0o644),
            ("man/man1/kubectl-streamops-rollback.1", 0o644),
        ] {
            assert_eq!(modes.get(path), Some(&mode), "{path} in {modes:?}");
        }
    }
}
