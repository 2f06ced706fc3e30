//! The specs that the operator refuses. With no webhook, the write itself succeeds.

use super::Turn;
use crate::Object;
use crate::flink::spec::{Mode, REDEPLOY_NONCE, SAVEPOINT_NONCE, Spec};

type Rule = (bool, &'static str);

impl Turn<'_> {
    /// The first rule that the live spec breaks.
    pub(super) fn validate(&self) -> Option<String> {
        let recorded = self.status.record().map(|record| record.spec);
        let mut rules = if self.is_session_job() {
            self.session_job_rules()
        } else {
            self.cluster_rules()
        };
        if self.spec.has_job() && (!self.is_session_job() || self.session_cluster_is_ready()) {
            rules.extend(self.job_rules());
        }
        rules.extend(
            recorded
                .iter()
                .flat_map(|recorded| self.change_rules(recorded)),
        );
        rules
            .into_iter()
            .find(|(is_broken, _)| *is_broken)
            .map(|(_, message)| message.into())
    }

    fn cluster_rules(&self) -> Vec<Rule> {
        let (Spec(spec), config, name) =
            (&self.spec, self.config_of(&self.spec), self.resource.name());
        let has_memory = |component: &str, key: &str| {
            spec[component]["resource"]["memory"]
                .text("")
                .starts_with(|first: char| first.is_ascii_digit())
                || config.get(key).is_some()
        };
        let is_label =
            name.len() <= 45 && name.starts_with(char::is_alphabetic) && !name.contains('.');
        let own_keys = [
            "kubernetes.namespace",
            "kubernetes.cluster-id",
            "high-availability.cluster-id",
        ];
        let standbys = spec["jobManager"]["replicas"].as_i64().unwrap_or(1) - 1;
        vec![
            (
                !is_label,
                "The FlinkDeployment name is invalid: a DNS label of at most 45 characters is \
                 needed.",
            ),
            (
                spec["flinkVersion"].is_null(),
                "Flink Version must be defined.",
            ),
            (
                own_keys.iter().any(|key| config.get(key).is_some()),
                "Forbidden Flink config key",
            ),
            (
                config.operator_flag("deployment.rollback.enabled", false) && !config.has_ha(),
                "HA must be enabled for rollback support.",
            ),
            (
                standbys < 0,
                "JobManager replicas should not be configured less than one.",
            ),
            (
                standbys > 0 && !config.has_ha(),
                "High availability should be enabled when starting standby JobManagers.",
            ),
            (
                !has_memory("jobManager", "jobmanager.memory.process.size"),
                "JobManager resource memory must be defined",
            ),
            (
                !has_memory("taskManager", "taskmanager.memory.process.size"),
                "TaskManager resource memory must be defined",
            ),
            (
                spec["serviceAccount"].is_null(),
                "spec.serviceAccount must be defined.",
            ),
        ]
    }

    fn session_job_rules(&self) -> Vec<Rule> {
        let jar = self.spec.0.text("/job/jarURI");
        let restricts_schemes = self.release.since(15)
            && !self
                .settings
                .defaults
                .keys()
                .any(|key| key.ends_with("allowed-schemes"));
        vec![
            (!self.spec.has_job(), "The job spec should not be empty"),
            (
                restricts_schemes && !jar.starts_with("https:"),
                "The scheme of jarURI is not allowed",
            ),
            (
                !self.release.since(10) && self.spec.mode() == Mode::LastState,
                "The LAST_STATE upgrade mode is not supported in session job now.",
            ),
        ]
    }

    fn job_rules(&self) -> Vec<Rule> {
        let (config, mode) = (self.config_of(&self.spec), self.spec.mode());
        let lacks_savepoint_dir = config.savepoint_dir().is_none();
        let sized_by_replicas = !self.spec.0["taskManager"]["replicas"].is_null();
        let parallelism = self.spec.job("parallelism").as_i64().unwrap_or_default();
        vec![
            (
                !self.release.since(10) && mode == Mode::LastState && !config.has_ha(),
                "Job could not be upgraded with last-state while HA disabled",
            ),
            (
                mode != Mode::Stateless && config.checkpoint_dir().is_none(),
                "Checkpoint directory[state.checkpoints.dir] must be defined for last-state and \
                 savepoint upgrade modes",
            ),
            (
                mode == Mode::Savepoint && lacks_savepoint_dir,
                "Job could not be upgraded with savepoint while config key[state.savepoints.dir] \
                 is not set",
            ),
            (
                !self.spec.job(SAVEPOINT_NONCE).is_null() && lacks_savepoint_dir,
                "Savepoint could not be manually triggered while config key[state.savepoints.dir] \
                 is not set",
            ),
            (
                parallelism < 1 && !sized_by_replicas && !self.is_session_job(),
                "Job parallelism must be larger than 0",
            ),
        ]
    }

    fn change_rules(&self, recorded: &Spec) -> Vec<Rule> {
        let spec = &self.spec;
        let differs = |field: &str| spec.0[field] != recorded.0[field];
        let is_parked_in_ha = recorded.is_suspended() && recorded.mode() == Mode::LastState;
        vec![
            (
                spec.has_job() != recorded.has_job(),
                "Cannot switch between a session and a job cluster",
            ),
            (
                spec.is_standalone() != recorded.is_standalone(),
                "Cannot switch between native and standalone kubernetes",
            ),
            (
                differs("deploymentName"),
                "The deploymentName can't be changed",
            ),
            (
                differs("flinkVersion") && is_parked_in_ha && spec.mode() != Mode::Stateless,
                "Changing flinkVersion after last-state suspend is not allowed.",
            ),
            (
                spec.has_new(REDEPLOY_NONCE, recorded)
                    && spec
                        .initial_savepoint()
                        .is_none_or(|it| it.trim().is_empty()),
                "InitialSavepointPath must not be empty for savepoint redeployment",
            ),
        ]
    }
}
