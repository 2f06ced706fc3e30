//! Writes, in the words of the command line.

use std::time::Duration;

use serde_json::Value;

use super::job::{flink, target};
use super::world::{World, now};
use crate::history::{History, Store};
use crate::model::{Failure, Object, Plan, Request, RollbackOptions, Target, VersionChange};
use crate::planning::options::{DryRun, WriteOptions};
use crate::planning::proposal::{Proposal, Rerun};
use crate::planning::propose::propose;
use crate::planning::request::{Changes, Intent, WriteRequest};

/// A write to the job, begun at `now()`.
pub struct Command {
    pub target: Target,
    pub request: WriteRequest,
    pub options: WriteOptions,
}

/// Reads a verb and its flags, as in `upgrade --image=v2 --yes`. Without `--yes` a person is asked.
pub fn command(line: &str) -> Command {
    let mut words = line.split_whitespace();
    let verb = words.next().unwrap();
    let (mut changes, mut rollback, mut to) =
        (Changes::default(), RollbackOptions::default(), None);
    let mut options = WriteOptions {
        dry_run: DryRun::None,
        for_git: false,
        store: Some(Store::Secret),
        ..WriteOptions::preview(now())
    };
    for word in words {
        match word.split_once('=').unwrap_or((word, "")) {
            ("--image", image) => changes.version = Some(VersionChange::Image(image.into())),
            ("--savepoint", "") => changes.savepoint_first = true,
            ("--rollback-on-failure", "") => changes.rollback_on_failure = true,
            ("--to-revision", revision) => to = Some(revision.parse().unwrap()),
            ("--with-state", "") => rollback.with_state = true,
            ("--accept", code) => options.accept.push(code.into()),
            ("--dry-run", "") => options.dry_run = DryRun::Client,
            ("--dry-run", "server") => options.dry_run = DryRun::Server,
            ("--history-store", "configmap") => options.store = Some(Store::ConfigMap),
            ("--if-current", revision) => options.if_current = Some(revision.parse().unwrap()),
            ("--max-failures", count) => options.max_failures = count.parse().unwrap(),
            ("--message", text) => options.message = Some(text.into()),
            ("--no-record", "") => options.store = None,
            ("--output", "patch") => options.for_git = true,
            ("--request-id", id) => options.request_id = Some(id.into()),
            ("--require-proof", "") => options.require_proof = true,
            ("--timeout", seconds) => {
                options.timeout = Duration::from_secs(seconds.parse().unwrap())
            }
            ("--wait", "false") => options.wait = false,
            ("--yes", "") => options.yes = true,
            _ => panic!("add {word} to the flags that tables can use"),
        }
    }
    let request = match verb {
        // `record` has no request of its own, only the options of a write.
        "upgrade" | "record" => WriteRequest::Upgrade(changes),
        "rollback" => WriteRequest::Rollback {
            to,
            options: rollback,
        },
        "restore" => WriteRequest::Plain(Request::Restore {
            from: None,
            allow_non_restored_state: false,
        }),
        "restart" => WriteRequest::Plain(Request::Restart),
        "resume" => WriteRequest::Plain(Request::Resume),
        "savepoint" => WriteRequest::Plain(Request::Savepoint),
        _ => panic!("add {verb} to the verbs that tables can use"),
    };
    Command {
        target: target(),
        request,
        options,
    }
}

impl Command {
    pub fn intent(&self) -> Intent<'_> {
        Intent {
            target: &self.target,
            request: &self.request,
            options: &self.options,
            interactive: !self.options.yes,
        }
    }

    pub fn propose(&self, world: &World) -> Result<Proposal, Failure> {
        world.decide(|facts| propose(&self.intent(), facts))
    }
}

/// A proposal to write this spec, with no history and nothing against it.
pub fn writing(live: Object, spec: Value) -> Proposal {
    Proposal {
        system: flink(),
        plan: Plan::writing(&live, spec, &["/status/error"], "update the spec"),
        live,
        exists: true,
        history: History::default(),
        rerun: Rerun::No,
        accepted: Vec::new(),
    }
}
