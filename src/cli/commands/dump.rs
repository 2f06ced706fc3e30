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
use crate::output::pieces::Pieces;
use crate::output::{Format, Item};

/// Save everything that the reads use in one masked file, for --from-dump
///
/// Logs, arguments and the values of environment variables are left out. Secrets in settings are
/// recognised by their names and their place in URLs, so look through the file before you pass it on.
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
    let size = match args.output_file.filter(|path| path != Path::new("-")) {
        Some(path) => save(&dump, &ui.format, &path).map_err(|error| {
            Failure::new(
                FailureReason::Other,
                format!("cannot write {}: {error}", path.display()),
            )
        })?,
        None => write(&dump, &ui.format, |piece| ui.emit(piece)),
    };
    gaps(&dump).iter().for_each(|gap| ui.note(gap));
    if size > manifest::MAX_BYTES {
        ui.note(
            "warning: the dump is too large for --from-dump to read; dump one namespace at a time",
        );
    }
    Ok(Exit::Done.into())
}

/// Hands the dump's text to `put` piece by piece, and gives its size.
fn write(dump: &Dump, format: &Format, mut put: impl FnMut(&str)) -> u64 {
    let mut size = 0;
    let mut pieces = Pieces::new(format, |piece: &str| {
        size += piece.len() as u64;
        put(piece);
    });
    pieces.field("apiVersion", &dump.api_version);
    pieces.field("context", &dump.context);
    pieces.field("format", dump.format);
    pieces.field("kind", &dump.kind);
    pieces.field("namespace", &dump.namespace);
    pieces.list("objects", &dump.objects);
    pieces.list("queries", &dump.queries);
    pieces.list("replies", &dump.replies);
    pieces.field("time", dump.time);
    pieces.field("totalObjects", dump.total_objects);
    pieces.end();
    size
}

/// Only its owner may read a new file, in case a secret went unrecognised.
fn save(dump: &Dump, format: &Format, path: &Path) -> std::io::Result<u64> {
    let mut options = std::fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut file = options.write(true).create(true).truncate(true).open(path)?;
    let mut written = Ok(());
    let size = write(dump, format, |piece| {
        if written.is_ok() {
            written = file.write_all(piece.as_bytes());
        }
    });
    written.map(|()| size)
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
