//! What every test needs: `use crate::support::*;`.

mod decide;
mod outcome;
mod pasting;
mod plugin;
pub mod schema;
mod webhook;

use std::path::{Path, PathBuf};

pub use decide::{decide_with, matching};
pub use outcome::Outcome;
pub use pasting::{paste_kubectl, pasted_plugin, run_tool};
pub use plugin::{BINARY, Plugin, RunsPlugin, Spawned};
pub use serde_json::{Value, json};
pub use streamops_lab::{Crds, Fate, Kubelet, Lab, Namespace, Object, eventually, kind, wait_for};
pub use webhook::mutate;

/// A fresh namespace in the shared lab.
pub fn namespace() -> Namespace {
    Lab::shared().namespace()
}

/// A path under `tests/fixtures`.
pub fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures")
        .join(path)
}
