//! How the user wants a write to be made, whatever it changes.

use std::time::Duration;

use jiff::Timestamp;

use crate::history::Store;
use crate::model::{Finding, RevisionRef, Suggestion};

/// Whether a write is only planned, and whether the server may then try it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DryRun {
    #[default]
    None,
    Client,
    Server,
}

/// The flags that every write has.
#[derive(Clone, Debug)]
pub struct WriteOptions {
    pub dry_run: DryRun,
    /// The change is only printed or compared, for Git, so its owners have nothing to undo.
    pub for_git: bool,
    pub yes: bool,
    pub accept: Vec<String>,
    /// Those of `accept` that come from the environment, where they are easily forgotten.
    pub standing: Vec<String>,
    pub wait: bool,
    /// For each target. Zero is no limit.
    pub timeout: Duration,
    pub stable_for: Duration,
    pub require_proof: bool,
    /// `--rehearse`, and what that has found for this target, once it has run.
    pub rehearse: bool,
    pub rehearsed: Vec<Finding>,
    pub message: Option<String>,
    /// `None` with `--no-record`.
    pub store: Option<Store>,
    pub history_max: usize,
    pub if_current: Option<RevisionRef>,
    pub request_id: Option<String>,
    /// The name under which the server tracks what is written.
    pub field_manager: String,
    pub max_in_flight: usize,
    pub max_failures: usize,
    /// A target that is refused does not hold up the rest of its set.
    pub skip_blocked: bool,
    /// The command as typed, for suggestions that add a flag to it.
    pub again: Suggestion,
    /// When the command started.
    pub began: Timestamp,
}

impl WriteOptions {
    /// For a plan that is only looked at.
    pub fn preview(began: Timestamp) -> Self {
        Self {
            dry_run: DryRun::Client,
            for_git: true,
            yes: false,
            accept: Vec::new(),
            standing: Vec::new(),
            wait: true,
            timeout: Duration::ZERO,
            stable_for: Duration::ZERO,
            require_proof: false,
            rehearse: false,
            rehearsed: Vec::new(),
            message: None,
            store: None,
            history_max: usize::MAX,
            if_current: None,
            request_id: None,
            field_manager: String::new(),
            max_in_flight: 1,
            max_failures: 1,
            skip_blocked: false,
            again: Suggestion::again(Vec::new()),
            began,
        }
    }

    /// For a write that belongs to this one, such as its savepoint or its rollback.
    pub fn for_part(&self, part: &str) -> Self {
        let request_id = self.request_id.as_ref().map(|id| format!("{id}/{part}"));
        Self {
            request_id,
            if_current: None,
            stable_for: Duration::ZERO,
            wait: true,
            rehearse: false,
            rehearsed: Vec::new(),
            message: None,
            ..self.clone()
        }
    }
}
