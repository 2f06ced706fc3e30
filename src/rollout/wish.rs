//! A write as the user asked for it, before anything is known of the cluster.

use std::rc::Rc;
use std::time::Duration;

use serde_json::{Value, json};

use super::Assignment;
use super::observer::Deadline;
use crate::history::{Store, Write};
use crate::manifest::Document;
use crate::model::{Request, RevisionRef, RollbackOptions, Suggestion, Verb, VersionChange, json};
use crate::systems::System;

#[derive(Clone)]
pub enum Wish {
    Rollback {
        to: Option<RevisionRef>,
        options: RollbackOptions,
    },
    /// The rollback of `--rollback-on-failure`.
    Undo {
        /// The upgrade's own arguments.
        upgrade: Value,
        failed: Value,
        before: Value,
    },
    Upgrade(Changes),
    /// Only what our `suspend` stopped.
    ResumeOurs,
    Plain(Request),
}

#[derive(Clone, Default)]
pub struct Changes {
    pub manifest: Option<Rc<Document>>,
    pub version: Option<VersionChange>,
    pub assignments: Vec<Assignment>,
    pub savepoint_first: bool,
    pub rollback_on_failure: bool,
}

impl Changes {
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

impl Wish {
    pub fn verb(&self) -> Verb {
        match self {
            Wish::Rollback { .. } | Wish::Undo { .. } => Verb::Rollback,
            Wish::Upgrade(_) => Verb::Upgrade,
            Wish::ResumeOurs => Verb::Resume,
            Wish::Plain(request) => request.verb(),
        }
    }

    /// What tells this request from another of the same verb. Stored in records, to recognise a rerun.
    pub fn arguments(&self) -> Value {
        let mut arguments = match self {
            Wish::Rollback { to, options } => json!({
                "toRevision": to.as_ref().map(ToString::to_string),
                "withState": options.with_state.then_some(true),
                "from": options.from,
                "upgradeMode": options.upgrade_mode,
                "allowNonRestoredState": options.allow_non_restored_state.then_some(true),
            }),
            Wish::Undo { upgrade, .. } => json!({"afterFailureOf": upgrade}),
            Wish::Upgrade(changes) => json!({
                "image": if let Some(VersionChange::Image(image)) = &changes.version { Some(image) } else { None },
                "toVersion": if let Some(VersionChange::Version(version)) = &changes.version { Some(version) } else { None },
                "set": changes.assignments.iter().map(|set| format!("{}={}", set.path, set.text)).collect::<Vec<_>>(),
                "manifest": changes.manifest.as_ref().map(|document| json::hash(&document.value["spec"], 16)),
            }),
            Wish::Plain(Request::Restore {
                from,
                allow_non_restored_state,
            }) => json!({
                "from": from.as_deref().unwrap_or("latest"),
                "allowNonRestoredState": allow_non_restored_state.then_some(true),
            }),
            Wish::ResumeOurs | Wish::Plain(_) => json!({}),
        };
        json::simplify(&mut arguments);
        arguments
    }

    pub(super) fn is_that_of(&self, write: &Write) -> bool {
        write.verb == self.verb() && write.arguments == self.arguments()
    }

    /// For history's CAUSE column, where the user gave no message.
    pub fn cause(&self, toward: Option<u32>) -> String {
        let back_to = toward
            .map(|number| format!(" to {number}"))
            .unwrap_or_default();
        match self {
            Wish::Rollback { options, .. } if options.with_state => {
                format!("rollback{back_to}, with state")
            }
            Wish::Rollback { .. } => format!("rollback{back_to}"),
            Wish::Undo { .. } => format!("automatic rollback{back_to}"),
            Wish::Upgrade(changes) => {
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum DryRun {
    #[default]
    None,
    Client,
    Server,
}

#[derive(Clone, Debug)]
pub struct WriteOptions {
    pub dry_run: DryRun,
    /// The change is only printed or compared, for Git, so its owners have nothing to undo.
    pub for_git: bool,
    pub yes: bool,
    pub accept: Vec<String>,
    pub wait: bool,
    /// For each target. Zero is no limit.
    pub timeout: Duration,
    pub stable_for: Duration,
    pub require_proof: bool,
    pub message: Option<String>,
    /// `None` with `--no-record`.
    pub store: Option<Store>,
    pub history_max: usize,
    pub if_current: Option<RevisionRef>,
    pub request_id: Option<String>,
    pub max_in_flight: usize,
    pub max_failures: usize,
    /// The command as typed, for suggestions that add a flag to it.
    pub again: Suggestion,
    pub began: jiff::Timestamp,
}

impl WriteOptions {
    /// For a plan that is only looked at.
    pub fn preview() -> Self {
        Self {
            dry_run: DryRun::Client,
            for_git: true,
            yes: false,
            accept: Vec::new(),
            wait: true,
            timeout: Duration::ZERO,
            stable_for: Duration::ZERO,
            require_proof: false,
            message: None,
            store: None,
            history_max: usize::MAX,
            if_current: None,
            request_id: None,
            max_in_flight: 1,
            max_failures: 1,
            again: Suggestion::again(Vec::new()),
            began: jiff::Timestamp::now(),
        }
    }

    /// For a write that belongs to this one, such as its savepoint or its rollback.
    pub(super) fn for_part(&self, part: &str) -> Self {
        let request_id = self.request_id.as_ref().map(|id| format!("{id}/{part}"));
        Self {
            request_id,
            if_current: None,
            stable_for: Duration::ZERO,
            wait: true,
            message: None,
            ..self.clone()
        }
    }

    pub(super) fn deadline(&self) -> Deadline {
        Deadline::after(if self.timeout.is_zero() {
            Duration::MAX
        } else {
            self.timeout
        })
    }
}
