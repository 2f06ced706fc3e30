//! What a system must tell the rest of the plugin, in one trait for each kind of caller.

use serde_json::Value;

use super::planning::{Past, Planning, Predecessors};
use crate::model::{
    Check, CheckOptions, Code, Facts, Finding, InspectionItem, Kind, Next, Object,
    ObservedRevision, Operation, Plan, Probe, ProbeEnd, Rehearsal, Resource, RestorePoint,
    RolloutResult, Run, Selection, Status, Trial, UnreadableNotes, Verdict, VersionChange, View,
    codes, json,
};

/// A supported system. Any type with the four parts is one.
pub trait System: Kinds + SpecRules + Inspector + Planner + Sync {}

impl<T: Kinds + SpecRules + Inspector + Planner + Sync> System for T {}

/// What the command line needs: the resources, and the finding codes.
pub trait Kinds {
    /// The system's own name, for messages.
    fn name(&self) -> &'static str;

    /// The custom resources that we support.
    fn kinds(&self) -> &'static [Kind];

    /// The codes of the findings that only this system gives.
    fn codes(&self) -> &'static [Code];

    /// Those of its blockers which say that we cannot tell, and not that something is unsafe.
    fn doubts(&self) -> &'static [Code] {
        &[]
    }

    /// Resources of other operators for this system, which `check` over a set lists as not checked.
    fn foreign_resources(&self) -> &'static [Resource] {
        &[]
    }

    /// What `object` really is, if it is of a supported kind and yet no job or cluster. Sets leave it
    /// out, and whoever names it is told.
    fn why_not_a_target(&self, _object: &Object) -> Option<&'static str> {
        None
    }

    /// Those of its kinds that no server has.
    fn views(&self) -> &'static [View] {
        &[]
    }
}

/// All that history compares specs by.
pub trait SpecRules {
    /// What a spec runs: its image, jar or version.
    fn version(&self, spec: &Value) -> Option<String>;

    /// The spec in a form in which two spellings of one revision are equal. A revision's id is a
    /// hash of it.
    fn canonical(&self, spec: &Value) -> Value {
        let mut spec = spec.clone();
        json::simplify(&mut spec);
        spec
    }

    /// The part of a spec that a rollback goes back on: no nonces, suspension or scaling.
    fn program(&self, spec: &Value) -> Value;

    /// Whether the operator remembers every change of the program, so that none can be missing from
    /// history.
    fn sees_every_change(&self) -> bool {
        true
    }
}

/// What the reads ask about a resource.
pub trait Inspector {
    /// The resource's phase with its evidence. `wait` and `--stable-for` rest on this, so it is
    /// `Ready` only on evidence that the live spec runs.
    fn status(&self, live: &Object, facts: &Facts) -> Status;

    /// Whether the state would come back after a restart or an upgrade.
    fn check(&self, live: &Object, options: &CheckOptions, facts: &Facts) -> Check;

    /// The past versions that the operator and its workloads remember, oldest first, in at most two
    /// reads. The live spec comes last where something is known about how it went; history adds it
    /// otherwise.
    fn observed_revisions(&self, live: &Object, facts: &Facts) -> Vec<ObservedRevision>;

    /// The pods that run it. `None` for a resource whose children answer for them.
    fn pods(&self, live: &Object) -> Option<Selection>;

    /// The environment variables whose values its decisions read. A dump leaves out all others.
    fn variables_read(&self) -> &'static [&'static str] {
        &[]
    }

    /// What its decisions look for in a container's last words. A dump keeps only these.
    fn phrases_read(&self) -> &'static [&'static str] {
        &[]
    }

    /// The fields of the status that move while nothing happens.
    fn gauges(&self) -> &'static [&'static str] {
        &[]
    }

    /// What is wrong with the way in which `wanted` keeps state, whatever runs now. For a resource
    /// that does not exist, `past.live` is its manifest, and its first start is judged too.
    fn check_spec(&self, _past: &Past, _wanted: &Value, _facts: &Facts) -> Check {
        Check {
            verdict: Verdict::Safe,
            ..Check::default()
        }
    }

    /// What deleting it would do to its state, if a release with these manifests were deployed.
    fn check_deletion(&self, _live: &Object, _release: &[Object], _facts: &Facts) -> Check {
        let message = "the manifests no longer hold it, so it would be deleted with all of its pods, \
                       and possibly its volumes";
        Check {
            verdict: Verdict::Unsafe,
            findings: vec![Finding::acceptable_blocker(
                codes::WOULD_BE_DELETED,
                message,
            )],
            ..Check::default()
        }
    }

    /// The run of the live spec, as the job itself tells it. `None` while there is none, and for a
    /// system whose state does not pass from one run to the next.
    fn run(&self, _live: &Object, _facts: &Facts) -> Option<Run> {
        None
    }

    /// That run, with whether its start cost any state. `None` when that cannot be told now.
    fn judge_run(
        &self,
        _run: Run,
        _live: &Object,
        _before: &Predecessors,
        _facts: &Facts,
    ) -> Option<Run> {
        None
    }

    /// What a snapshot's file of metadata says, or what is wrong with it. `None` for a system that
    /// has no such files.
    fn inspect(&self, _path: &str, _bytes: &[u8]) -> Option<Result<InspectionItem, String>> {
        None
    }

    /// The known checkpoints and savepoints, the newest first. `None` for a system that has no such
    /// things.
    fn restore_points(
        &self,
        _past: &Past,
        _deep: bool,
        _facts: &Facts,
    ) -> Option<(Vec<RestorePoint>, Vec<Finding>)> {
        None
    }
}

/// What the writes ask: how to edit a spec, what that would do, and how it went.
pub trait Planner {
    /// The maps in a spec whose keys have dots of their own, and whose values are text.
    fn text_maps(&self) -> &'static [&'static str] {
        &[]
    }

    /// Makes `--image` or `--to-version` in `spec`, or says why it cannot.
    fn set_version(&self, spec: &mut Value, change: &VersionChange) -> Result<(), String>;

    /// The spec that results from applying a manifest's spec over the live one.
    fn apply_manifest(&self, live: &Value, manifest: &Value) -> Value;

    /// The kind of restart that going from one spec to another causes, in words.
    fn effect(&self, from: &Value, to: &Value) -> String;

    /// Whether a start of this spec restores state, of which `--require-proof` wants evidence.
    fn restores_state(&self, _spec: &Value) -> bool {
        false
    }

    /// What would be lost if a GitOps tool put its `synced` spec back over the one that we have
    /// `written`.
    fn sync_back_hazard(&self, _written: &Value, _synced: &Value) -> Option<String> {
        None
    }

    /// The annotations that must stay on a resource for as long as it is being migrated.
    fn migration_annotations(&self) -> &'static [&'static str] {
        &[]
    }

    /// The plan for a request. It lists every blocker, not only the first. The `planning` module
    /// adds those that hold for all systems: ownership, deletion, the server's own rejection, and a
    /// spec that was rolled back from.
    fn plan(&self, planning: &Planning, facts: &Facts) -> Plan;

    /// The spec that starts it anywhere from the state at which it stopped, as a plan with no step.
    fn export(&self, past: &Past, _deep: bool, _facts: &Facts) -> Plan {
        let kind = past.live.resource.kind;
        let message = format!("the state of a {kind} is not in a path that a manifest could name");
        Plan::refused([Finding::hard_blocker(codes::UNSUPPORTED, message)])
    }

    /// The pods that would show whether the release can take the state, or why there are none.
    fn probes(&self, trial: &Trial, _facts: &Facts) -> Result<Vec<Probe>, String> {
        Err(format!(
            "a {} cannot be rehearsed",
            trial.live.resource.kind
        ))
    }

    /// What those pods have shown. `ends` is in their order.
    fn judge_rehearsal(&self, _trial: &Trial, _ends: &[ProbeEnd], _facts: &Facts) -> Rehearsal {
        Rehearsal::not_tried("no probe has run")
    }

    /// Judges the resource that was written to. The caller has seen to it that `live` is that same
    /// resource, not being deleted and no older than the write, unless the operation recreates it.
    fn follow(
        &self,
        operation: &Operation,
        live: &Object,
        facts: &Facts,
    ) -> Result<Next, UnreadableNotes>;

    /// Takes the place of `follow` while the resource does not exist.
    fn follow_absent(&self, _operation: &Operation, _facts: &Facts) -> Next {
        Next::Done(RolloutResult::superseded())
    }
}
