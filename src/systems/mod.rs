//! What each streaming system's operator does. Pure: facts in, findings and plans out.

pub mod evidence;
pub mod flink;
pub mod pravega;
pub mod risingwave;

use serde_json::Value;

use crate::model::{
    Check, CheckOptions, Code, Ending, Facts, Finding, Kind, Next, Object, Operation, Phase, Plan,
    Request, Resource, RestorePoint, Revision, RollbackOptions, Sighting, Status, VersionChange,
    codes, json,
};

/// Every supported system. A new one is a folder beside this file, and a line here.
pub const SYSTEMS: &[&dyn System] = &[
    &flink::Flink,
    &pravega::PRAVEGA,
    &pravega::BOOKKEEPER,
    &risingwave::RisingWave,
];

pub trait System: Sync {
    fn name(&self) -> &'static str;

    fn kinds(&self) -> &'static [Kind];

    fn codes(&self) -> Vec<Code>;

    /// Resources of other operators for this system, which `check` over a set lists as not checked.
    fn foreign_resources(&self) -> &'static [Resource] {
        &[]
    }

    /// The maps in a spec whose keys have dots of their own, and whose values are text.
    fn text_maps(&self) -> &'static [&'static str] {
        &[]
    }

    /// What a spec runs: its image, jar or version.
    fn version(&self, spec: &Value) -> Option<String>;

    /// The spec in a form in which two writings of one revision are equal. A revision's id is a hash of it.
    fn canonical(&self, spec: &Value) -> Value {
        let mut spec = spec.clone();
        json::simplify(&mut spec);
        spec
    }

    /// The part of a spec that a rollback goes back on: no nonces, suspension or scaling.
    fn program(&self, spec: &Value) -> Value;

    /// The past versions that the operator and its workloads remember, oldest first, in at most two reads.
    /// The live spec comes last where something is known about how it went; history adds it otherwise.
    fn sightings(&self, live: &Object, facts: &Facts) -> Vec<Sighting>;

    /// Whether `sightings` shows every change of the program, so that none can be missing from history.
    fn sees_every_change(&self) -> bool {
        true
    }

    /// Whether a start of this spec restores state, of which `--require-proof` wants evidence.
    fn restores_state(&self, _spec: &Value) -> bool {
        false
    }

    /// `wait` and `--stable-for` rest on this, so it is `Ready` only on evidence that the live spec runs.
    fn status(&self, live: &Object, facts: &Facts) -> Status;

    fn check(&self, live: &Object, options: &CheckOptions, facts: &Facts) -> Check;

    /// Newest first; `None` for a system that keeps its state elsewhere.
    fn restore_points(
        &self,
        _past: &Past,
        _deep: bool,
        _facts: &Facts,
    ) -> Option<(Vec<RestorePoint>, Vec<Finding>)> {
        None
    }

    /// Makes `--image` or `--to-version` in `spec`, or says why it cannot.
    fn set_version(&self, spec: &mut Value, change: &VersionChange) -> Result<(), String>;

    /// The spec that results from applying a manifest's spec over the live one.
    fn apply_manifest(&self, _live: &Value, manifest: &Value) -> Value {
        manifest.clone()
    }

    /// The kind of restart that going from one spec to another causes, in words.
    fn effect(&self, from: &Value, to: &Value) -> String;

    /// What would be lost if a GitOps tool put its `synced` spec back over the one that we have `written`.
    fn sync_back_hazard(&self, _written: &Value, _synced: &Value) -> Option<String> {
        None
    }

    /// Lists every blocker, not only the first. The driver adds those that hold for all systems: ownership,
    /// deletion, the server's own rejection, a spec that was rolled back from.
    fn plan(&self, planning: &Planning, facts: &Facts) -> Plan;

    /// Judges the resource that was written to. The driver has seen to it that `live` is that same resource, not
    /// being deleted and no older than the write, unless the operation recreates it.
    fn follow(&self, operation: &Operation, live: &Object, facts: &Facts) -> Next;

    /// Takes the place of `follow` while the resource does not exist.
    fn follow_absent(&self, _operation: &Operation, _facts: &Facts) -> Next {
        Next::Done(Ending::superseded())
    }

    /// Why a name was not found, where this system can run without its operator's resource.
    fn explain_absent(&self, _namespace: &str, _name: &str, _facts: &Facts) -> Option<Finding> {
        None
    }
}

/// The core of a [`Status`].
struct Diagnosis {
    phase: Phase,
    summary: String,
    findings: Vec<Finding>,
}

impl Diagnosis {
    fn new(
        phase: Phase,
        summary: impl Into<String>,
        findings: impl IntoIterator<Item = Finding>,
    ) -> Self {
        Self {
            phase,
            summary: summary.into(),
            findings: findings.into_iter().collect(),
        }
    }
}

/// A resource with its history.
pub struct Past<'p> {
    /// For a deleted resource, the last copy that a record holds.
    pub live: &'p Object,
    pub exists: bool,
    /// Oldest first.
    pub timeline: &'p [Revision],
}

pub struct Planning<'p> {
    pub past: Past<'p>,
    pub request: &'p Request,
    /// For a rollback: where history would go back to.
    pub choice: Choice<'p>,
    /// It is the rollback of `--rollback-on-failure`, so nobody is there to pick another way.
    pub is_automatic: bool,
    /// A few letters and digits that are the same on a rerun of this request, to name what it creates.
    pub token: &'p str,
}

#[derive(Default)]
pub struct Choice<'p> {
    pub revision: Option<&'p Revision>,
    /// The user named it.
    pub explicit: bool,
    /// Why there is none, or what speaks against it. A plan that takes the choice takes these too.
    pub findings: Vec<Finding>,
}

impl Planning<'_> {
    /// The plan for a request that this kind has no use for.
    pub fn unsupported(&self) -> Plan {
        let message = format!(
            "{} does not apply to a {}",
            self.request.verb(),
            self.past.live.resource.kind
        );
        Plan::refused([Finding::refusal(codes::UNSUPPORTED, message)])
    }

    /// For a kind whose state is not in snapshots.
    pub fn refuse_state_options(&self, options: &RollbackOptions) -> Option<Finding> {
        let kind = self.past.live.resource.kind;
        let message = format!(
            "--with-state, --upgrade-mode and --allow-non-restored-state do not apply to a {kind}"
        );
        (*options != RollbackOptions::default())
            .then(|| Finding::refusal(codes::UNSUPPORTED, message))
    }
}

pub fn kinds() -> impl Iterator<Item = &'static Kind> {
    SYSTEMS.iter().flat_map(|system| system.kinds())
}

pub fn system_of(resource: Resource) -> Option<&'static dyn System> {
    SYSTEMS.iter().copied().find(|system| {
        system
            .kinds()
            .iter()
            .any(|kind| kind.versions().any(|v| v == resource))
    })
}
