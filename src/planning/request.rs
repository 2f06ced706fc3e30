//! A write as the user asked for it, before anything is known of the cluster.

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::assignment::Assignment;
use super::options::WriteOptions;
use crate::history::Write;
use crate::manifest::Document;
use crate::model::{Request, RevisionRef, RollbackOptions, Target, Verb, VersionChange, json};
use crate::systems::System;

/// One request for one target, with its flags.
#[derive(Clone, Copy)]
pub struct Intent<'i> {
    pub target: &'i Target,
    pub request: &'i WriteRequest,
    pub options: &'i WriteOptions,
    /// A person will be asked, so it is worth a request to learn first whether the server would
    /// refuse.
    pub interactive: bool,
}

/// The spec that a write asked for, and the one that it replaced.
#[derive(Clone, Debug, PartialEq)]
pub struct SpecChange {
    pub before: Value,
    pub after: Value,
}

/// What the user asked for. `propose` turns it into the `Request` that a system plans.
#[derive(Clone)]
pub enum WriteRequest {
    Rollback {
        to: Option<RevisionRef>,
        options: RollbackOptions,
    },
    /// `rollback --to-time`.
    RollbackToTime {
        time: Timestamp,
        /// As it was typed, since an age means another time on a rerun.
        typed: String,
        options: RollbackOptions,
    },
    /// The rollback of `--rollback-on-failure`.
    Undo {
        /// The upgrade's own arguments.
        upgrade: Value,
        failed: SpecChange,
    },
    Upgrade(Changes),
    /// A resume of only what our `suspend` stopped.
    ResumeOurs,
    Plain(Request),
}

/// What `upgrade` changes, and what it does before and after.
#[derive(Clone, Default)]
pub struct Changes {
    pub manifest: Option<Arc<Document>>,
    pub version: Option<VersionChange>,
    pub assignments: Vec<Assignment>,
    pub savepoint_first: bool,
    pub rollback_on_failure: bool,
}

impl Changes {
    fn arguments(&self) -> Value {
        let set = |assignment: &Assignment| format!("{}={}", assignment.path, assignment.text);
        let set: Vec<_> = self.assignments.iter().map(set).collect();
        let manifest = self
            .manifest
            .as_ref()
            .map(|document| json::hash(&document.value["spec"], 16));
        let (image, version) = match &self.version {
            Some(VersionChange::Image(image)) => (Some(image), None),
            Some(VersionChange::Version(version)) => (None, Some(version)),
            None => (None, None),
        };
        json!({"image": image, "toVersion": version, "set": set, "manifest": manifest})
    }

    /// The live spec with the manifest, the version and the assignments applied, in that order.
    pub fn apply(&self, live: &Value, system: &dyn System) -> Result<Value, String> {
        let manifest = self
            .manifest
            .as_ref()
            .and_then(|document| document.value.get("spec"));
        let mut wanted = manifest.map_or_else(
            || live.clone(),
            |manifest| system.apply_manifest(live, manifest),
        );
        if let Some(change) = &self.version {
            system.set_version(&mut wanted, change)?;
        }
        self.assignments
            .iter()
            .try_for_each(|assignment| assignment.apply(&mut wanted))?;
        Ok(wanted)
    }
}

impl WriteRequest {
    pub fn verb(&self) -> Verb {
        match self {
            WriteRequest::Rollback { .. }
            | WriteRequest::RollbackToTime { .. }
            | WriteRequest::Undo { .. } => Verb::Rollback,
            WriteRequest::Upgrade(_) => Verb::Upgrade,
            WriteRequest::ResumeOurs => Verb::Resume,
            WriteRequest::Plain(request) => request.verb(),
        }
    }

    /// Whether `upgrade --savepoint` was asked for.
    pub fn takes_savepoint_first(&self) -> bool {
        matches!(self, WriteRequest::Upgrade(changes) if changes.savepoint_first)
    }

    /// Whether `upgrade --rollback-on-failure` was asked for.
    pub fn rolls_back_on_failure(&self) -> bool {
        matches!(self, WriteRequest::Upgrade(changes) if changes.rollback_on_failure)
    }

    /// A `rollback` that names no revision and has no option about state.
    pub fn is_bare_rollback(&self) -> bool {
        let none = RollbackOptions::default();
        matches!(self, WriteRequest::Rollback { to: None, options } if *options == none)
    }

    /// What tells this request from another of the same verb. Stored in records, to recognise a
    /// rerun.
    pub fn arguments(&self) -> Value {
        let of_rollback = |key: &str, to: Option<String>, options: &RollbackOptions| {
            json!({
                key: to,
                "withState": options.with_state.then_some(true),
                "from": options.from,
                "upgradeMode": options.upgrade_mode,
                "allowNonRestoredState": options.allow_non_restored_state.then_some(true),
            })
        };
        let mut arguments = match self {
            WriteRequest::Rollback { to, options } => {
                of_rollback("toRevision", to.as_ref().map(ToString::to_string), options)
            }
            WriteRequest::RollbackToTime { typed, options, .. } => {
                of_rollback("toTime", Some(typed.clone()), options)
            }
            WriteRequest::Undo { upgrade, .. } => json!({"afterFailureOf": upgrade}),
            WriteRequest::Upgrade(changes) => changes.arguments(),
            WriteRequest::Plain(Request::Restore {
                from,
                allow_non_restored_state,
            }) => json!({
                "from": from.as_deref().unwrap_or("latest"),
                "allowNonRestoredState": allow_non_restored_state.then_some(true),
            }),
            WriteRequest::ResumeOurs | WriteRequest::Plain(_) => json!({}),
        };
        json::simplify(&mut arguments);
        arguments
    }

    /// Whether a recorded write was made for this same request.
    pub fn is_that_of(&self, write: &Write) -> bool {
        write.verb == self.verb() && write.arguments == self.arguments()
    }

    /// For history's CAUSE column, where the user gave no message.
    pub fn cause(&self, toward: Option<u32>) -> String {
        let back_to = toward
            .map(|number| format!(" to {number}"))
            .unwrap_or_default();
        match self {
            WriteRequest::Rollback { options, .. }
            | WriteRequest::RollbackToTime { options, .. }
                if options.with_state =>
            {
                format!("rollback{back_to}, with state")
            }
            WriteRequest::Rollback { .. } | WriteRequest::RollbackToTime { .. } => {
                format!("rollback{back_to}")
            }
            WriteRequest::Undo { .. } => format!("automatic rollback{back_to}"),
            WriteRequest::Upgrade(changes) => {
                let file = changes
                    .manifest
                    .iter()
                    .map(|document| format!(" -f {}", document.origin.file));
                let paths = changes
                    .assignments
                    .iter()
                    .map(|assignment| format!(" {}", assignment.path));
                format!("upgrade{}", file.chain(paths).collect::<String>())
            }
            _ => self.title(),
        }
    }

    /// The command's own words.
    pub fn title(&self) -> String {
        match self.verb() {
            Verb::MigratePrepare => "migrate meta --prepare".to_owned(),
            Verb::Migrate => "migrate meta".to_owned(),
            Verb::MigrateAbort => "migrate meta --abort".to_owned(),
            verb => verb.to_string(),
        }
    }
}
