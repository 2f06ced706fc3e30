//! What the operator makes of the difference between two specs.

use std::collections::BTreeSet;

use serde_json::Value;

use super::settings::{self, PARALLELISM_OVERRIDES};
use super::spec::{ParsedSpec, STEERING, Spec, TASK_MANAGER_MEMORY, canonical, program};
use super::version::FlinkVersion;
use crate::model::json;

/// What the operator makes of a difference between two specs, `job.state` aside. The strongest
/// comes last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DiffType {
    Ignore,
    Scale,
    Upgrade,
    Redeploy,
}

impl ParsedSpec {
    /// What the nonces in `to` set off. From operator 1.8, leaving one out sets off nothing.
    pub fn nonce_change(&self, to: &Spec) -> DiffType {
        let fires = |old: Option<i64>, new: Option<i64>| new.is_some() && new != old;
        if fires(self.spec.redeploy_nonce(), to.redeploy_nonce()) {
            DiffType::Redeploy
        } else if fires(self.spec.restart_nonce, to.restart_nonce) {
            DiffType::Upgrade
        } else {
            DiffType::Ignore
        }
    }

    /// Whether two specs agree even in what the canonical form leaves out: the fields that steer
    /// the operator, and its options.
    pub fn equals_in_every_field(&self, other: &ParsedSpec) -> bool {
        // `state` and `upgradeMode` have defaults, so they are compared by their meaning below.
        let same_steering = STEERING
            .iter()
            .filter(|field| !["state", "upgradeMode"].contains(field))
            .all(|field| {
                json::get(&self.raw, &["job", field]) == json::get(&other.raw, &["job", field])
            });
        same_steering
            && canonical(&self.raw) == canonical(&other.raw)
            && self.spec.settings == other.spec.settings
            && self.spec.restart_nonce == other.spec.restart_nonce
            && self.spec.upgrade_mode() == other.spec.upgrade_mode()
            && self.spec.is_suspended() == other.spec.is_suspended()
    }

    /// What the operator makes of `to`. Either spec may be one that the operator recorded.
    pub fn change_to(&self, to: &ParsedSpec) -> DiffType {
        let is_reactive =
            to.spec.is_standalone() && to.spec.setting_is("scheduler-mode", "reactive");
        let content = if canonical(&self.raw) == canonical(&to.raw) {
            DiffType::Ignore
        } else if is_reactive
            && program(&self.raw) == program(&to.raw)
            && self.job_managers() == to.job_managers()
        {
            DiffType::Scale
        } else {
            DiffType::Upgrade
        };
        content.max(self.nonce_change(&to.spec))
    }

    /// Like `change_to`, for two specs that a user wrote. It also counts the fields that the
    /// autoscaler or the operator may have rewritten in a recorded spec.
    pub fn edit_to(&self, to: &ParsedSpec) -> DiffType {
        let rewritten = if self.rewritten() == to.rewritten() {
            DiffType::Ignore
        } else {
            DiffType::Upgrade
        };
        self.change_to(to)
            .max(self.overrides_change(to))
            .max(rewritten)
    }

    /// What the operator makes of a change in the parallelism of single vertices.
    fn overrides_change(&self, to: &ParsedSpec) -> DiffType {
        if self.spec.settings.get(PARALLELISM_OVERRIDES)
            == to.spec.settings.get(PARALLELISM_OVERRIDES)
        {
            return DiffType::Ignore;
        }
        let scales_in_place = to.spec.setting_is("jobmanager.scheduler", "adaptive")
            && !to.spec.is_standalone()
            && to.spec.flink_version() >= Some(FlinkVersion(1, 18));
        if scales_in_place
            && self
                .overridden_vertices()
                .is_subset(&to.overridden_vertices())
        {
            DiffType::Scale
        } else {
            DiffType::Upgrade
        }
    }

    /// The fields that the canonical form leaves out because a recorded spec may differ in them.
    /// When a user edits one, the operator upgrades the job.
    fn rewritten(&self) -> impl PartialEq + '_ {
        let tuned: Vec<_> = self
            .spec
            .settings
            .iter()
            .filter(|(key, _)| settings::is_tuned(key))
            .collect();
        (
            tuned,
            json::get(&self.raw, TASK_MANAGER_MEMORY),
            &self.spec.mode,
        )
    }

    /// The overrides read `VERTEX:PARALLELISM,…`.
    fn overridden_vertices(&self) -> BTreeSet<&str> {
        let entries = self
            .spec
            .settings
            .get(PARALLELISM_OVERRIDES)
            .into_iter()
            .flat_map(|list| list.split(','));
        entries
            .filter_map(|entry| Some(entry.split_once(':')?.0.trim_matches([' ', '{', '\'', '"'])))
            .collect()
    }

    fn job_managers(&self) -> i64 {
        json::get(&self.raw, &["jobManager", "replicas"])
            .and_then(Value::as_i64)
            .unwrap_or(1)
    }
}
