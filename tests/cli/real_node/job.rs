//! One counter job, and what its journal says of its state.

use streamops_lab::flink::is_settled;
use streamops_lab::node;
use streamops_lab::object::merged;
use streamops_lab::real_flink::{Continuity, Event, Journal, Release};

use super::stage::Stage;
use super::{finish, until};
use crate::support::*;

pub const NAME: &str = "counter";
const MOST_STEPS: usize = 5;

/// The flag that gives `Orders.java` these changes.
pub fn changing(changes: &[&str]) -> String {
    format!("--set spec.job.args={}", json!([changes, &[NAME]].concat()))
}

pub struct Job<'s> {
    pub stage: &'s Stage,
    /// The journal when continuity was last asserted.
    judged: Journal,
}

impl<'s> Job<'s> {
    /// Deploys it with `spec` merged over the usual one, and returns once it has completed a
    /// checkpoint.
    #[track_caller]
    pub fn running(stage: &'s Stage, spec: Value) -> Self {
        Self::deploy(stage, &stage.manifest(NAME, spec))
    }

    #[track_caller]
    pub fn deploy(stage: &'s Stage, manifest: &Value) -> Self {
        stage.ns.apply(manifest);
        Self::once_running(stage)
    }

    /// The job of `Orders.java`, with keyed state, in this upgrade mode and with these settings.
    #[track_caller]
    pub fn orders(stage: &'s Stage, mode: &str, settings: Value) -> Self {
        let room = json!({
            "taskmanager.numberOfTaskSlots": "6",
            "taskmanager.memory.network.min": "32m", "taskmanager.memory.network.max": "32m",
        });
        let job = json!({"entryClass": "Orders", "upgradeMode": mode});
        Self::running(
            stage,
            json!({"job": job, "flinkConfiguration": merged(room, settings)}),
        )
    }

    /// For a job that is already deployed.
    #[track_caller]
    pub fn once_running(stage: &'s Stage) -> Self {
        let mut job = Self {
            stage,
            judged: Journal::default(),
        };
        until("a first checkpoint", || {
            job.has_checkpointed() && job.is_running() && is_settled(&job.resource())
        });
        job.judged = job.journal();
        job
    }

    /// `kubectl streamops VERB counter FLAGS -o json`.
    #[track_caller]
    pub fn run(&self, verb: &str, flags: &str) -> Outcome {
        finish(self.plugin(verb, flags))
    }

    pub fn plugin(&self, verb: &str, flags: &str) -> Plugin {
        self.stage
            .ns
            .plugin(&format!("{verb} {NAME} {flags} -o json"))
    }

    #[track_caller]
    pub fn upgrade(&self, tag: &str, flags: &str) -> Outcome {
        self.run(
            "upgrade",
            &format!("--image {} --yes {flags}", node::counter_image(tag)),
        )
    }

    /// Runs `verb`, and then each command's first `next:` line, until a write has restored the job.
    /// Returns the verbs.
    #[track_caller]
    pub fn follow_advice(&self, verb: &str) -> Vec<String> {
        let ns = &self.stage.ns;
        let mut followed = vec![format!("{verb} {NAME} -n {}", ns.name())];
        loop {
            let words = &followed[followed.len() - 1];
            let mut plugin = ns.plugin(words).without_namespace_flag();
            // These two flags are what a person brings: credentials for the storage, and an answer
            // to the prompt.
            if words.starts_with("restore ") || words.contains("--deep") {
                plugin = plugin.arg("--storage-map").arg(self.stage.storage_map());
            }
            let is_write = words.starts_with("restore ") || words.starts_with("rollback ");
            let outcome = finish(if is_write {
                plugin.arg("--yes")
            } else {
                plugin
            });
            if is_write && outcome.code == Some(0) {
                outcome.says("restored from checkpoint");
                return followed
                    .iter()
                    .filter_map(|words| words.split(' ').next())
                    .map(str::to_owned)
                    .collect();
            }
            assert!(
                followed.len() < MOST_STEPS,
                "the advice leads nowhere: {followed:#?}"
            );
            followed.push(next_line(&outcome));
        }
    }

    /// Waits until this release has started and checkpointed, and asserts that no start lost any of
    /// the count. Returns the count that it restored.
    #[track_caller]
    pub fn carries_on(&mut self, release: Release) -> u64 {
        until(&format!("{} to count", release.tag()), || {
            self.continuity() != Continuity::Undisturbed
                && self
                    .journal()
                    .last(Event::Started)
                    .is_some_and(|start| start.release == release.tag())
                && self.has_checkpointed()
                && self.is_running()
        });
        let journal = self.journal();
        let starts: Vec<_> = journal
            .entries()
            .iter()
            .filter(|entry| entry.event == Event::Started)
            .collect();
        assert_eq!(
            journal.continuity_since(&self.judged),
            Continuity::CarriedOn,
            "{starts:#?}"
        );
        let count = starts[starts.len() - 1].count;
        self.judged = journal;
        count
    }

    /// The same job, from now on in the namespace of `stage`.
    pub fn moved_to(self, stage: &'s Stage) -> Self {
        Self { stage, ..self }
    }

    /// Waits until the job has started without its count and has checkpointed, runs `mend`, and
    /// asserts that the job then counts on from where it was before. Returns that count.
    #[track_caller]
    pub fn loses_and_regains(&mut self, mend: impl FnOnce(&Self)) -> u64 {
        until("a start without the count", || {
            let is_lost = !matches!(
                self.continuity(),
                Continuity::Undisturbed | Continuity::CarriedOn
            );
            is_lost && self.has_checkpointed()
        });
        let after_loss = self.journal();
        let entries = after_loss.entries();
        let loss = entries
            .iter()
            .rposition(|it| it.event == Event::Started)
            .unwrap();
        let completed = entries[..loss]
            .iter()
            .rfind(|it| it.event == Event::Completed);
        let before = completed.unwrap().count;
        mend(self);
        until("a checkpoint after the restore", || self.has_checkpointed());
        self.judged = self.journal();
        let restored = self.judged.last(Event::Started).unwrap().count;
        // The last checkpoint may have completed too late for the journal to hear of it.
        let reached = entries[..loss]
            .iter()
            .rfind(|it| it.event == Event::Snapshot)
            .unwrap()
            .count;
        assert!(
            (before..=reached).contains(&restored),
            "{restored} is not {before}..={reached}"
        );
        restored
    }

    /// What became of the state since it was last asserted.
    pub fn continuity(&self) -> Continuity {
        self.journal().continuity_since(&self.judged)
    }

    /// The image's tag and the health of each revision, oldest first.
    #[track_caller]
    pub fn history(&self) -> Vec<String> {
        let mut revisions = self.run("history", "").succeeds().items();
        revisions.sort_by_key(|revision| revision["revision"].as_u64());
        let tag = |revision: &Value| {
            revision
                .text("/version")
                .rsplit(':')
                .next()
                .unwrap_or_default()
                .to_owned()
        };
        revisions
            .iter()
            .map(|revision| format!("{} {}", tag(revision), revision.text("/health")))
            .collect()
    }

    pub fn resource(&self) -> Value {
        self.stage.ns.get(kind::FLINK_DEPLOYMENT, NAME)
    }

    /// `component` is `jobmanager` or `taskmanager`.
    pub fn pods(&self, component: &str) -> Vec<Value> {
        self.stage
            .ns
            .list(kind::POD, &format!("app={NAME},component={component}"))
    }

    pub fn journal(&self) -> Journal {
        self.stage.journal(NAME)
    }

    fn is_running(&self) -> bool {
        self.resource().text("/status/jobStatus/state") == "RUNNING"
    }

    /// Since its latest start.
    fn has_checkpointed(&self) -> bool {
        let journal = self.journal();
        let latest = journal
            .entries()
            .iter()
            .rfind(|entry| entry.event != Event::Snapshot);
        latest.is_some_and(|entry| entry.event == Event::Completed)
    }
}

#[track_caller]
fn next_line(outcome: &Outcome) -> String {
    let mut lines = outcome.stdout.lines().chain(outcome.stderr.lines());
    match lines.find_map(|line| line.split_once("next: kubectl streamops ")) {
        Some((_, words)) => words.into(),
        None => panic!("it does not say what to do next\n{outcome}"),
    }
}
