//! The `dump` command.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::cli::Exit;
use crate::cli::context::{Answer, Context, SourceFlags};
use crate::cli::flags::storage::StorageFlags;
use crate::cli::flags::targets::SetArgs;
use crate::cluster::dump::{Answered, Dump};
use crate::manifest;
use crate::model::{Failure, FailureReason, Finding, Target};
use crate::output::{Format, Item, text};

/// Save everything that the reads use in one masked file, for --from-dump
///
/// Secrets are recognised by their names and their place in URLs, so look through the file before
/// you pass it on.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubectl streamops dump orders > orders.dump.yaml
  kubectl streamops dump -A --output-file cluster.dump.yaml
  kubectl streamops status orders --from-dump orders.dump.yaml")]
pub struct Args {
    #[command(flatten)]
    set: SetArgs,

    /// Write to this file instead of stdout
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    output_file: Option<PathBuf>,

    #[command(flatten)]
    source: SourceFlags,
}

/// A `dump` that fails prints its error in a list, as every command does. That list has no items.
#[derive(serde::Serialize)]
pub enum NoItem {}

impl Item for NoItem {
    const LIST: &'static str = "DumpList";

    fn target(&self) -> Option<&Target> {
        match *self {}
    }

    fn prose(&mut self) -> (&mut [Finding], Vec<&mut String>) {
        match *self {}
    }
}

pub async fn run(args: Args, context: &Context) -> Answer<NoItem> {
    let ui = &context.ui;
    if !matches!(ui.format, Format::Table | Format::Yaml | Format::Json) {
        return Err(Failure::usage("a dump is written as yaml or json"));
    }
    let scope = args.set.scope_to_read()?;
    let dump = context
        .reader(&args.source, &StorageFlags::default())
        .await?
        .dump(&scope)
        .await?;
    let value =
        serde_json::to_value(&dump).map_err(|error| Failure::new(FailureReason::Other, error))?;
    let content = if ui.format == Format::Json {
        format!("{value:#}\n")
    } else {
        manifest::to_yaml(&value)
    };
    let content = text::escape_in_document(&content);
    match args.output_file.filter(|path| path != Path::new("-")) {
        Some(path) => save(&path, &content).map_err(|error| {
            Failure::new(
                FailureReason::Other,
                format!("cannot write {}: {error}", path.display()),
            )
        })?,
        None => ui.emit(&content),
    }
    gaps(&dump).iter().for_each(|gap| ui.note(gap));
    if content.len() as u64 > manifest::MAX_BYTES {
        ui.note(
            "warning: the dump is too large for --from-dump to read; dump one namespace at a time",
        );
    }
    Ok(Exit::Done.into())
}

/// Only its owner may read a new file, in case a secret went unrecognised.
fn save(path: &Path, content: &str) -> std::io::Result<()> {
    let mut options = std::fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
        .write(true)
        .create(true)
        .truncate(true)
        .open(path)?
        .write_all(content.as_bytes())
}

/// Warnings about what the dump lacks, one for each kind and reason.
fn gaps(dump: &Dump) -> BTreeSet<String> {
    let gaps = dump.queries.iter().filter_map(|asked| {
        let why = match &asked.result {
            Answered::Forbidden => "forbidden",
            Answered::Unknown(why) => why,
            Answered::Present | Answered::Absent => return None,
        };
        Some(format!(
            "warning: the dump lacks some objects of kind {} ({why})",
            asked.question.kind
        ))
    });
    gaps.collect()
}
