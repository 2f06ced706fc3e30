//! One cluster, and where its operator's state machine stands.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::product::{Part, Product};
use super::spec;
use crate::model::{Finding, Object, Suggestion, Target, codes};

/// The resource's `status`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Reported {
    /// The last version that was rolled out in full. A new cluster has it before any pod is ready.
    pub current_version: String,
    pub target_version: String,
    pub version_history: Vec<String>,
    pub replicas: u32,
    pub ready_replicas: u32,
    pub members: MemberNames,
    conditions: Vec<Condition>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct MemberNames {
    pub unready: Vec<String>,
}

/// An entry of `status.conditions`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Condition {
    #[serde(rename = "type")]
    name: String,
    status: String,
    pub reason: String,
    pub message: String,
    /// Plain strings in the CRD, and absent when a condition is first added.
    last_update_time: String,
    last_transition_time: String,
}

impl Condition {
    pub fn updated(&self) -> Option<Timestamp> {
        self.last_update_time.parse().ok()
    }

    pub fn changed(&self) -> Option<Timestamp> {
        self.last_transition_time.parse().ok()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConditionType {
    PodsReady,
    Upgrading,
    RollbackInProgress,
    Error,
}

impl Reported {
    fn find(&self, kind: ConditionType) -> Option<(usize, &Condition)> {
        let name = match kind {
            ConditionType::PodsReady => "PodsReady",
            ConditionType::Upgrading => "Upgrading",
            ConditionType::RollbackInProgress => "RollbackInProgress",
            ConditionType::Error => "Error",
        };
        self.conditions
            .iter()
            .enumerate()
            .find(|(_, condition)| condition.name == name)
    }

    pub fn condition(&self, kind: ConditionType) -> Option<&Condition> {
        self.find(kind).map(|(_, condition)| condition)
    }

    /// The condition, if it is true.
    pub fn raised(&self, kind: ConditionType) -> Option<&Condition> {
        self.condition(kind)
            .filter(|condition| condition.status == "True")
    }

    pub fn is(&self, kind: ConditionType) -> bool {
        self.raised(kind).is_some()
    }

    /// The condition's place in the object, as a JSON pointer.
    pub fn pointer(&self, kind: ConditionType) -> Option<String> {
        self.find(kind)
            .map(|(index, _)| format!("/status/conditions/{index}"))
    }

    /// The only version that a rollback can go to.
    pub fn last_version(&self) -> Option<&str> {
        self.version_history.last().map(String::as_str)
    }
}

/// Where the operator's state machine stands, as told by the status and `spec.version`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// The operator has not finished its first pass.
    New,
    Idle,
    /// Starts once the operator sees every pod ready, however long that takes.
    UpgradeRequested,
    Upgrading,
    /// `spec.version` was changed in mid-upgrade, which is only possible without the webhook.
    UpgradeWedged,
    UpgradeFailed,
    RollbackRequested,
    RollingBack,
    /// `spec.version` was changed in mid-rollback.
    RollbackWedged,
    RollbackFailed,
    OtherError,
}

/// A PravegaCluster or a BookkeeperCluster.
pub struct Cluster<'o> {
    pub product: Product,
    pub live: &'o Object,
    pub reported: Reported,
    /// `spec.version`; empty until the operator has written its default.
    pub wanted: &'o str,
    pub state: State,
}

impl<'o> Cluster<'o> {
    /// Fails with the finding for a status that cannot be read.
    pub fn read(product: Product, live: &'o Object) -> Result<Self, Finding> {
        let reported: Reported = live
            .view("/status")
            .map_err(|error| Finding::hard_blocker(codes::STATUS_UNREADABLE, error))?;
        let wanted = spec::version(live.spec()).unwrap_or_default();
        Ok(Self {
            product,
            live,
            state: state(&reported, wanted),
            reported,
            wanted,
        })
    }

    pub fn spec(&self) -> &'o Value {
        self.live.spec()
    }

    /// The last version that was rolled out in full.
    pub fn current(&self) -> &str {
        &self.reported.current_version
    }

    pub fn parts(&self) -> &'static [Part] {
        self.product.parts(self.spec())
    }

    /// The order in which a rollback takes the parts. It is the reverse of an upgrade's, except
    /// that from operator 0.5.2 a lone segment store goes first.
    pub fn rollback_order(&self) -> Vec<Part> {
        let is_lone = self.product.replicas(Part::SegmentStore, self.spec()) == Some(1);
        let mut parts = self.parts().to_vec();
        if !is_lone || self.product.is_old_shape(self.spec()) {
            parts.reverse();
        }
        parts
    }

    /// The message of the `Error` condition, or nothing if there is no error.
    pub fn error(&self) -> &str {
        self.reported
            .raised(ConditionType::Error)
            .map_or("", |error| &error.message)
    }

    /// The condition that reports on the upgrade or rollback under way.
    pub fn progress(&self) -> Option<&Condition> {
        self.reported
            .raised(ConditionType::RollbackInProgress)
            .or(self.reported.raised(ConditionType::Upgrading))
    }

    /// The part that is being replaced, or on which the operator gave up.
    pub fn active_part(&self) -> Option<Part> {
        if let [only] = self.parts() {
            return Some(*only);
        }
        if let Some(progress) = self.progress() {
            return Part::called(progress.reason.strip_prefix("Updating ")?);
        }
        let failed = self.error().strip_prefix("failed to sync ")?;
        Part::called(failed.split(' ').next()?)
    }

    /// The plugin's command `verb` for this cluster.
    pub fn command(&self, verb: &str) -> Suggestion {
        Suggestion::plugin(verb, &Target::of(self.live))
    }

    pub fn upgrade_to(&self, version: &str) -> Suggestion {
        self.command("upgrade").args(["--to-version", version])
    }

    /// Pointers to what the state was read from, and to the `also` conditions, for guarding a
    /// write.
    pub fn guards(&self, also: &[ConditionType]) -> Vec<String> {
        let mut pointers = Vec::new();
        let always = [
            ConditionType::Upgrading,
            ConditionType::RollbackInProgress,
            ConditionType::Error,
        ];
        for kind in always.iter().chain(also) {
            if let Some(at) = self.reported.pointer(*kind) {
                pointers.extend([format!("{at}/type"), format!("{at}/status")]);
            }
        }
        if let Some(at) = self.reported.pointer(ConditionType::Error) {
            pointers.push(format!("{at}/reason"));
        }
        for field in ["currentVersion", "targetVersion", "versionHistory"] {
            pointers.push(format!("/status/{field}"));
        }
        pointers
    }
}

fn state(reported: &Reported, wanted: &str) -> State {
    let (current, target) = (&reported.current_version, &reported.target_version);
    let last = match reported.last_version() {
        Some(last) if !current.is_empty() => last,
        _ => return State::New,
    };
    // The error of the failed upgrade stays true for as long as its rollback runs.
    if reported.is(ConditionType::RollbackInProgress) {
        return if wanted == last {
            State::RollingBack
        } else {
            State::RollbackWedged
        };
    }
    if let Some(error) = reported.raised(ConditionType::Error) {
        return match error.reason.as_str() {
            "UpgradeFailed" if wanted == last => State::RollbackRequested,
            "UpgradeFailed" => State::UpgradeFailed,
            "RollbackFailed" if wanted == current => State::RollbackFailed,
            "RollbackFailed" => State::UpgradeRequested,
            _ => State::OtherError,
        };
    }
    if reported.is(ConditionType::Upgrading) {
        if wanted == target {
            return State::Upgrading;
        }
        // The operator reports success in two writes, and between them the target is already the
        // current version.
        if !target.is_empty() && target != current {
            return State::UpgradeWedged;
        }
    }
    if wanted == current {
        State::Idle
    } else {
        State::UpgradeRequested
    }
}
