//! One cluster, and where its operator's state machine stands.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::product::{Part, Product};
use super::spec;
use crate::model::{Finding, Object, Suggestion, Target, codes};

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
pub enum Flag {
    PodsReady,
    Upgrading,
    RollbackInProgress,
    Error,
}

impl Reported {
    fn find(&self, flag: Flag) -> Option<(usize, &Condition)> {
        let name = match flag {
            Flag::PodsReady => "PodsReady",
            Flag::Upgrading => "Upgrading",
            Flag::RollbackInProgress => "RollbackInProgress",
            Flag::Error => "Error",
        };
        self.conditions
            .iter()
            .enumerate()
            .find(|(_, condition)| condition.name == name)
    }

    pub fn condition(&self, flag: Flag) -> Option<&Condition> {
        self.find(flag).map(|(_, condition)| condition)
    }

    /// The condition, if it is true.
    pub fn raised(&self, flag: Flag) -> Option<&Condition> {
        self.condition(flag)
            .filter(|condition| condition.status == "True")
    }

    pub fn is(&self, flag: Flag) -> bool {
        self.raised(flag).is_some()
    }

    /// The condition's place in the object, as a JSON pointer.
    pub fn pointer(&self, flag: Flag) -> Option<String> {
        self.find(flag)
            .map(|(index, _)| format!("/status/conditions/{index}"))
    }

    /// The only version that a rollback can go to.
    pub fn last_version(&self) -> Option<&str> {
        self.version_history.last().map(String::as_str)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// The operator has not finished its first pass.
    New,
    Idle,
    /// Starts once the operator sees every pod ready, however long that takes.
    UpgradeRequested,
    Upgrading,
    /// The spec no longer names the target. Only possible without the webhook.
    UpgradeWedged,
    UpgradeFailed,
    RollbackRequested,
    RollingBack,
    RollbackWedged,
    RollbackFailed,
    OtherError,
}

pub struct Cluster<'o> {
    pub product: Product,
    pub live: &'o Object,
    pub reported: Reported,
    /// `spec.version`; empty until the operator has written its default.
    pub wanted: &'o str,
    pub state: State,
}

impl<'o> Cluster<'o> {
    pub fn read(product: Product, live: &'o Object) -> Result<Self, Finding> {
        let reported: Reported = live
            .view("/status")
            .map_err(|error| Finding::refusal(codes::STATUS_UNREADABLE, error))?;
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

    pub fn current(&self) -> &str {
        &self.reported.current_version
    }

    pub fn parts(&self) -> &'static [Part] {
        self.product.parts(self.spec())
    }

    /// The reverse of an upgrade's, except that from operator 0.5.2 a lone segment store goes first.
    pub fn rollback_order(&self) -> Vec<Part> {
        let is_lone = self.product.replicas(Part::SegmentStore, self.spec()) == Some(1);
        let mut parts = self.parts().to_vec();
        if !is_lone || self.product.is_old_shape(self.spec()) {
            parts.reverse();
        }
        parts
    }

    pub fn error(&self) -> &str {
        self.reported
            .raised(Flag::Error)
            .map_or("", |error| &error.message)
    }

    /// The condition that reports on the upgrade or rollback under way.
    pub fn progress(&self) -> Option<&Condition> {
        self.reported
            .raised(Flag::RollbackInProgress)
            .or(self.reported.raised(Flag::Upgrading))
    }

    /// The part that is being replaced, or on which the operator gave up.
    pub fn active_part(&self) -> Option<Part> {
        if let [only] = self.parts() {
            return Some(*only);
        }
        match self.progress() {
            Some(progress) => Part::called(progress.reason.strip_prefix("Updating ")?),
            None => Part::called(
                self.error()
                    .strip_prefix("failed to sync ")?
                    .split(' ')
                    .next()?,
            ),
        }
    }

    pub fn command(&self, verb: &str) -> Suggestion {
        Suggestion::plugin(verb, &Target::of(self.live))
    }

    pub fn upgrade_to(&self, version: &str) -> Suggestion {
        self.command("upgrade").args(["--to-version", version])
    }

    /// Pointers to what the state was read from, and to the `also` conditions, for guarding a write.
    pub fn guards(&self, also: &[Flag]) -> Vec<String> {
        let flags = [Flag::Upgrading, Flag::RollbackInProgress, Flag::Error]
            .iter()
            .chain(also);
        let conditions = flags.filter_map(|flag| self.reported.pointer(*flag));
        let fields = ["currentVersion", "targetVersion", "versionHistory"]
            .map(|field| format!("/status/{field}"));
        conditions
            .flat_map(|at| [format!("{at}/type"), format!("{at}/status")])
            .chain(
                self.reported
                    .pointer(Flag::Error)
                    .map(|at| format!("{at}/reason")),
            )
            .chain(fields)
            .collect()
    }
}

fn state(reported: &Reported, wanted: &str) -> State {
    let Some(last) = reported
        .last_version()
        .filter(|_| !reported.current_version.is_empty())
    else {
        return State::New;
    };
    let is_current = wanted == reported.current_version;
    // The error of the failed upgrade stays true for as long as its rollback runs.
    if reported.is(Flag::RollbackInProgress) {
        return if wanted == last {
            State::RollingBack
        } else {
            State::RollbackWedged
        };
    }
    match reported
        .raised(Flag::Error)
        .map(|error| error.reason.as_str())
    {
        Some("UpgradeFailed") if wanted == last => State::RollbackRequested,
        Some("UpgradeFailed") => State::UpgradeFailed,
        Some("RollbackFailed") if is_current => State::RollbackFailed,
        Some("RollbackFailed") => State::UpgradeRequested,
        Some(_) => State::OtherError,
        None if reported.is(Flag::Upgrading) && wanted == reported.target_version => {
            State::Upgrading
        }
        // Success takes two writes, and between them the target is already the current version.
        None if reported.is(Flag::Upgrading)
            && !reported.target_version.is_empty()
            && reported.target_version != reported.current_version =>
        {
            State::UpgradeWedged
        }
        None if is_current => State::Idle,
        None => State::UpgradeRequested,
    }
}
