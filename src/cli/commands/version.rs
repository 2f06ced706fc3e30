//! The `version` command.

use serde_json::json;

use crate::cli::Exit;
use crate::cli::context::Context;
use crate::output::Format;

/// Print the plugin's version
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubectl streamops version -o json")]
pub struct Args {}

pub fn run(_: Args, context: &Context) -> Exit {
    let version = concat!("v", env!("CARGO_PKG_VERSION"));
    let document = json!({
        "apiVersion": "streamops/v1",
        "kind": "VersionList",
        "items": [{"kind": "Plugin", "namespace": null, "name": "kubectl-streamops", "version": version, "recordFormat": crate::history::FORMAT}],
        "skipped": [],
        "findings": [],
        "error": null,
    });
    match &context.ui.format {
        Format::Json => context.ui.emit(&format!("{document:#}\n")),
        Format::Yaml | Format::JsonPath(_) => context.ui.emit_document(&document, false),
        _ => context.ui.emit(&format!("kubectl-streamops {version}\n")),
    }
    Exit::Done
}
