//! Runs the commands that findings suggest, and other programs, against a test's namespace.

use std::path::Path;
use std::process::Command;

use streamops_lab::{Namespace, Object};

use super::{Outcome, Plugin, RunsPlugin, Value};

impl Outcome {
    /// The findings with this code, over all items.
    #[track_caller]
    pub fn findings_of(&self, code: &str) -> Vec<Value> {
        let items = self.items();
        items
            .iter()
            .flat_map(|item| item.items("/findings"))
            .filter(|it| it["code"] == code)
            .cloned()
            .collect()
    }
}

/// Runs a finding's `next`, which must be one of real kubectl's own commands, and must succeed.
#[track_caller]
pub fn paste_kubectl(ns: &Namespace, finding: &Value) {
    let words = shlex::split(
        finding
            .text("/next")
            .strip_prefix("kubectl ")
            .expect("a kubectl command"),
    )
    .unwrap();
    run_tool(ns, &ns.lab().kubectl(), &words);
}

/// A finding's `next`, which must be a command of the plugin.
#[track_caller]
pub fn pasted_plugin(ns: &Namespace, finding: &Value) -> Plugin {
    let words = finding
        .text("/next")
        .strip_prefix("kubectl streamops ")
        .expect("a command of the plugin");
    ns.plugin(words).without_namespace_flag()
}

/// Its stdout. It must succeed.
#[track_caller]
pub fn run_tool(ns: &Namespace, program: &Path, words: &[impl AsRef<str>]) -> String {
    let mut command = Command::new(program);
    command
        .args(words.iter().map(AsRef::as_ref))
        .env_clear()
        .current_dir(ns.folder());
    let output = command
        .env("HOME", ns.folder())
        .env("KUBECONFIG", ns.kubeconfig())
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{command:?} failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}
