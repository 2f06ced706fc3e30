//! One counter job: what a scenario does to it, and what it can see of it without the plugin.

use std::time::{Duration, Instant};

use streamops_lab::flink::{is_settled, recorded_spec};
use streamops_lab::real_flink::{Continuity, Event, Journal, Release};
use streamops_lab::{Kind, Running};

use super::manifests::{self, NAME};
use super::recording::{Fault, Recorder};
use super::stage::Stage;
use crate::support::*;

/// A redeployment takes about 15 seconds on an idle machine.
const PATIENCE: Duration = Duration::from_secs(240);

pub struct Job {
    recorder: Running<Recorder>,
    kind: Kind,
    cluster: String,
    /// The journal when continuity was last asserted.
    judged: Journal,
    wrong_answers: Vec<String>,
    pub stage: Stage,
}

impl Job {
    /// Release v1 as an application, counting and checkpointed.
    pub fn running(upgrade_mode: &str) -> Self {
        Self::running_with(upgrade_mode, json!({}))
    }

    pub fn running_with(upgrade_mode: &str, spec: Value) -> Self {
        let stage = Stage::new();
        let manifest = manifests::application(&stage, upgrade_mode);
        Self::deploy(
            stage,
            &streamops_lab::object::merged(manifest, json!({"spec": spec})),
        )
    }

    /// Returns once the job has completed a checkpoint.
    pub fn deploy(stage: Stage, manifest: &Value) -> Self {
        let kind = Kind::of(manifest).unwrap();
        let cluster = manifest["spec"]["deploymentName"]
            .as_str()
            .unwrap_or(NAME)
            .into();
        let recorder = stage.ns.run(Recorder::new(kind));
        stage.ns.apply(manifest);
        let mut job = Self {
            recorder,
            kind,
            cluster,
            judged: Journal::default(),
            wrong_answers: Vec::new(),
            stage,
        };
        job.wait_until("a first checkpoint", |job| {
            job.has_checkpointed() && is_settled(&job.resource())
        });
        job.judged = job.journal();
        job
    }

    /// `kubectl streamops VERB counter FLAGS -o json`, confirmed, and with a map to the volume
    /// where that is taken.
    #[track_caller]
    pub fn run(&self, verb: &str, flags: &str) -> Outcome {
        let mut plugin = self
            .stage
            .ns
            .plugin(&format!("{verb} {NAME} {flags} -o json"));
        if ![
            "status",
            "check",
            "history",
            "diff",
            "wait",
            "restore-points",
        ]
        .contains(&verb)
        {
            plugin = plugin.arg("--yes");
        }
        if verb == "restore" || flags.contains("--deep") {
            let map = format!(
                "{}={}",
                manifests::volume_uri(),
                self.stage.site.volume().display()
            );
            plugin = plugin.arg("--storage-map").arg(map);
        }
        let (mut running, start) = (plugin.spawn(), Instant::now());
        while running.is_running() {
            assert!(
                start.elapsed() < PATIENCE,
                "the plugin hangs\n{}\n{}",
                running.kill(),
                self.describe()
            );
            std::thread::sleep(Duration::from_millis(50));
        }
        running.finish()
    }

    /// A write that must end with the job itself confirming its state, and the journal agreeing.
    #[track_caller]
    pub fn keeps_state(&mut self, verb: &str, flags: &str, release: Release) -> Outcome {
        let outcome = self
            .run(verb, &format!("{flags} --require-proof"))
            .succeeds()
            .item_has("/proof", "restored");
        self.counts(release, Continuity::CarriedOn);
        let restored = self.judged.last(Event::Started).unwrap().checkpoint;
        outcome.item_has("/restorePoint/checkpointId", restored)
    }

    /// Changes the spec without the plugin, as kubectl or a GitOps tool would.
    pub fn change(&self, spec: Value) {
        self.stage.ns.patch(self.kind, NAME, json!({"spec": spec}));
    }

    pub fn suffer(&self, fault: Fault) {
        self.recorder.with(|recorder| recorder.note_fault(fault));
        let ns = &self.stage.ns;
        let lose_job_manager = || {
            let foreground = json!({"propagationPolicy": "Foreground"});
            ns.api()
                .delete_with(kind::DEPLOYMENT, &self.cluster, &foreground)
                .unwrap();
        };
        match fault {
            Fault::LoseJobManager => lose_job_manager(),
            Fault::LoseCluster => {
                // The metadata first, or the operator might recover the job in between.
                ns.delete(kind::CONFIG_MAP, &self.ha_config_map());
                lose_job_manager();
            }
            Fault::Cancel => {
                let service = ns
                    .api()
                    .path(kind::SERVICE, &format!("{}-rest:rest", self.cluster));
                let path = format!("{service}/proxy/jobs/{}?mode=cancel", self.id());
                ns.api().request(http::Method::PATCH, &path, None).unwrap();
            }
            Fault::Fail => {
                std::fs::write(self.stage.site.volume().join(format!("{NAME}.fail")), "").unwrap()
            }
            Fault::LateController => {
                self.stage
                    .kubelet
                    .with(|kubelet| kubelet.controller_lag = jiff::SignedDuration::from_secs(1));
            }
            Fault::LoseCheckpointKeys => drop(ns.patch(
                kind::CONFIG_MAP,
                &self.ha_config_map(),
                json!({"data": null}),
            )),
        }
    }

    /// Waits until this release runs and has checkpointed, and asserts what became of the state on
    /// the way.
    #[track_caller]
    pub fn counts(&mut self, release: Release, expected: Continuity) {
        self.wait_until(&format!("{} to count", release.tag()), |job| {
            let (journal, resource) = (job.journal(), job.resource());
            journal.continuity_since(&job.judged) != Continuity::Undisturbed
                && journal
                    .last(Event::Started)
                    .is_some_and(|start| start.release == release.tag())
                && job.has_checkpointed()
                && resource.text("/status/jobStatus/state") == "RUNNING"
        });
        self.assert_state(expected);
    }

    #[track_caller]
    pub fn assert_state(&mut self, expected: Continuity) {
        let journal = self.journal();
        assert_eq!(
            journal.continuity_since(&self.judged),
            expected,
            "{}",
            self.describe()
        );
        self.judged = journal;
    }

    /// Holds `status` and `check` to this, and keeps the objects for the replay. A run takes
    /// minutes, so a wrong answer fails it only at its end.
    pub fn is(&mut self, phase: &str, verdict: &str) {
        let verdict_exit = if verdict == "unsafe" { 3 } else { 0 };
        for (verb, key, expected, exit) in [
            ("status", "phase", phase, 0),
            ("check", "verdict", verdict, verdict_exit),
        ] {
            let answer = self.run(verb, "").writes_nothing();
            if answer.item()[key] != expected || answer.code != Some(exit) {
                self.wrong_answers
                    .push(format!("expected {expected}\n{answer}"));
            }
        }
        self.recorder
            .with(|recorder| recorder.note_moment(&self.stage.ns, phase, verdict));
    }

    /// Waits until the operator shows this text at this JSON pointer.
    #[track_caller]
    pub fn shows(&self, pointer: &str, text: &str) {
        self.wait_until(&format!("{text} at {pointer}"), |job| {
            job.resource().text(pointer).contains(text)
        });
    }

    #[track_caller]
    pub fn wait_until(&self, what: &str, holds: impl Fn(&Self) -> bool) {
        let start = Instant::now();
        while !holds(self) {
            assert!(
                start.elapsed() < PATIENCE,
                "timed out waiting for {what}\n{}",
                self.describe()
            );
            std::thread::sleep(Duration::from_millis(250));
        }
    }

    /// For three seconds after a job has ended, the operator may put an earlier path in its status,
    /// which `check` then calls unsafe. Its next pass corrects that.
    pub fn outlast_stale_statistics(&self) {
        std::thread::sleep(Duration::from_secs(4));
        self.wait_until("the status to name the last state", |job| {
            job.run("check", "").code == Some(0)
        });
    }

    /// Ends the scenario.
    pub fn finish(self, scenario: &str) {
        self.recorder.wait_for_pass();
        self.recorder
            .read(|recorder| recorder.save(&self.stage, scenario));
        assert!(
            self.wrong_answers.is_empty(),
            "{}",
            self.wrong_answers.join("\n")
        );
    }

    pub fn resource(&self) -> Value {
        self.stage.ns.find(self.kind, NAME).unwrap_or_default()
    }

    pub fn id(&self) -> String {
        self.resource().text("/status/jobStatus/jobId").into()
    }

    pub fn journal(&self) -> Journal {
        Journal::read(&self.stage.site.volume().join(format!("{NAME}.journal"))).unwrap()
    }

    fn ha_config_map(&self) -> String {
        format!("{}-{}-config-map", self.cluster, self.id())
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

    fn describe(&self) -> String {
        let (resource, journal) = (self.resource(), self.journal());
        let mut status = resource["status"].clone();
        status["reconciliationStatus"] = status["reconciliationStatus"]["state"].take();
        let starts: Vec<_> = journal
            .entries()
            .iter()
            .filter(|entry| entry.event == Event::Started)
            .collect();
        let workloads = [kind::DEPLOYMENT, kind::POD]
            .into_iter()
            .flat_map(|kind| self.stage.ns.list(kind, ""));
        let workloads: Vec<_> = workloads
            .map(|it| (it.name().to_owned(), it.is_deleting()))
            .collect();
        let job = &recorded_spec(&resource)["job"];
        format!(
            "status: {status}\nrecorded job: {job}\nstarts: {starts:?}\nworkloads, and whether \
             deleted: {workloads:?}"
        )
    }
}
