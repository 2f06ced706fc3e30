//! One counter job, and what its journal says of its state.

use streamops_lab::flink::is_settled;
use streamops_lab::node;
use streamops_lab::real_flink::{Continuity, Event, Journal, Release};

use super::stage::Stage;
use super::{finish, until};
use crate::support::*;

pub const NAME: &str = "counter";

pub struct Job<'s> {
    pub stage: &'s Stage,
    /// The journal when continuity was last asserted.
    judged: Journal,
}

impl<'s> Job<'s> {
    /// Deploys it with `spec` merged over the usual one, and returns once it has completed a checkpoint.
    #[track_caller]
    pub fn running(stage: &'s Stage, spec: Value) -> Self {
        Self::deploy(stage, &stage.manifest(NAME, spec))
    }

    #[track_caller]
    pub fn deploy(stage: &'s Stage, manifest: &Value) -> Self {
        stage.ns.apply(manifest);
        Self::once_running(stage)
    }

    /// For a job that is already deployed.
    #[track_caller]
    pub fn once_running(stage: &'s Stage) -> Self {
        let mut job = Self { stage, judged: Journal::default() };
        until("a first checkpoint", || job.has_checkpointed() && job.is_running() && is_settled(&job.resource()));
        job.judged = job.journal();
        job
    }

    /// `kubectl streamops VERB counter FLAGS -o json`.
    #[track_caller]
    pub fn run(&self, verb: &str, flags: &str) -> Outcome {
        finish(self.plugin(verb, flags))
    }

    pub fn plugin(&self, verb: &str, flags: &str) -> Plugin {
        self.stage.ns.plugin(&format!("{verb} {NAME} {flags} -o json"))
    }

    #[track_caller]
    pub fn upgrade(&self, tag: &str, flags: &str) -> Outcome {
        self.run("upgrade", &format!("--image {} --yes {flags}", node::counter_image(tag)))
    }

    /// Waits until this release has started and checkpointed, and asserts that no start lost any of the count.
    /// Returns the count that it restored.
    #[track_caller]
    pub fn carries_on(&mut self, release: Release) -> u64 {
        until(&format!("{} to count", release.tag()), || {
            self.continuity() != Continuity::Undisturbed
                && self.journal().last(Event::Started).is_some_and(|start| start.release == release.tag())
                && self.has_checkpointed()
                && self.is_running()
        });
        let journal = self.journal();
        let starts: Vec<_> = journal.entries().iter().filter(|entry| entry.event == Event::Started).collect();
        assert_eq!(journal.continuity_since(&self.judged), Continuity::CarriedOn, "{starts:#?}");
        let count = starts[starts.len() - 1].count;
        self.judged = journal;
        count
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
        let tag = |revision: &Value| revision.text("/version").rsplit(':').next().unwrap_or_default().to_owned();
        revisions.iter().map(|revision| format!("{} {}", tag(revision), revision.text("/health"))).collect()
    }

    pub fn resource(&self) -> Value {
        self.stage.ns.get(kind::FLINK_DEPLOYMENT, NAME)
    }

    /// `component` is `jobmanager` or `taskmanager`.
    pub fn pods(&self, component: &str) -> Vec<Value> {
        self.stage.ns.list(kind::POD, &format!("app={NAME},component={component}"))
    }

    fn journal(&self) -> Journal {
        self.stage.journal(NAME)
    }

    fn is_running(&self) -> bool {
        self.resource().text("/status/jobStatus/state") == "RUNNING"
    }

    /// Since its latest start.
    fn has_checkpointed(&self) -> bool {
        let journal = self.journal();
        let latest = journal.entries().iter().rfind(|entry| entry.event != Event::Snapshot);
        latest.is_some_and(|entry| entry.event == Event::Completed)
    }
}
