//! What the ConfigMaps alone say about a restart.

use super::keys::{self, Key};
use super::metadata::{HaMetadata, HaSubject, RestorableJob, StoredJobGraph};
use super::versions;
use crate::model::{Finding, Object, Verdict};
use crate::systems::flink::codes::*;
use crate::systems::flink::formats::{HaKey, StateFile};

/// What a restarted JobManager would make of these HA ConfigMaps.
pub fn judge(subject: &HaSubject, maps: &[&Object]) -> HaMetadata {
    let operator_counts = |map: &Object| {
        let selected =
            subject.operator_requires_type_label != Some(true) || keys::has_type_label(map);
        selected && !map.is_deleting() && keys::is_named_for_a_job(map)
    };
    let mut job_ids: Vec<_> = maps
        .iter()
        .filter_map(|map| keys::job_of(map, subject.cluster))
        .collect();
    job_ids.sort_unstable();
    job_ids.dedup();
    let metadata = HaMetadata {
        operator_sees: maps.iter().any(|map| operator_counts(map)),
        job_ids: job_ids.iter().map(|id| (*id).to_owned()).collect(),
        verdict: Verdict::Safe,
        ..HaMetadata::default()
    };
    let mut inspection = Inspection {
        subject,
        maps,
        metadata,
    };
    inspection.collect_job_graphs();

    let judged = match subject.job_id {
        Some(id) => vec![id],
        None if subject.session_job => Vec::new(),
        None => job_ids,
    };
    if judged.is_empty() {
        inspection.report_missing();
    }
    for id in &judged {
        inspection.judge_job(id);
    }
    let mut metadata = inspection.metadata;
    if let ([_], [job]) = (judged.as_slice(), metadata.jobs.as_slice()) {
        metadata.checkpoint = job.restore_point();
    }
    if metadata.findings.iter().any(Finding::blocks) {
        metadata.verdict = Verdict::Unsafe;
    }
    metadata
}

/// Why Flink passes over a key, or why we cannot say.
enum Skipped {
    Marked,
    Corrupt(String),
    OtherVersion,
    UnknownToUs(String),
}

impl Skipped {
    fn describe(&self, key: &Key) -> String {
        match self {
            Skipped::Marked => format!("{} is marked for deletion", key.name),
            Skipped::Corrupt(reason) => format!("{} is corrupt ({reason})", key.name),
            Skipped::OtherVersion => {
                format!("{} was written by an incompatible Flink version", key.name)
            }
            Skipped::UnknownToUs(reason) => format!("{} cannot be read ({reason})", key.name),
        }
    }
}

struct Inspection<'a> {
    subject: &'a HaSubject<'a>,
    maps: &'a [&'a Object],
    metadata: HaMetadata,
}

impl Inspection<'_> {
    fn report(&mut self, finding: Finding) {
        self.metadata.findings.push(finding);
    }

    fn cannot_tell(&mut self, finding: Finding) {
        self.metadata.verdict = Verdict::Unknown;
        self.report(finding);
    }

    fn file_of(&self, key: &Key) -> Result<StateFile, Skipped> {
        match &key.value {
            Ok(HaKey { dialect, .. })
                if self
                    .subject
                    .reader()
                    .is_some_and(|by| versions::rejects(by, *dialect)) =>
            {
                Err(Skipped::OtherVersion)
            }
            Ok(HaKey {
                marked_for_deletion: true,
                ..
            }) => Err(Skipped::Marked),
            Ok(HaKey { file, .. }) => Ok(file.clone()),
            Err(error) if error.is_damage() => Err(Skipped::Corrupt(error.to_string())),
            Err(error) => Err(Skipped::UnknownToUs(error.to_string())),
        }
    }

    fn collect_job_graphs(&mut self) {
        let major = self.subject.reader().map(|version| version.0);
        for key in self
            .maps
            .iter()
            .filter(|map| !map.is_deleting())
            .flat_map(|map| keys::job_graphs(map))
        {
            let is_looked_for =
                major.is_none_or(|major| (major >= 2) == key.name.starts_with("executionPlan-"));
            if is_looked_for && let Ok(file) = self.file_of(&key) {
                let (job_id, config_map) = (key.subject.to_owned(), key.config_map.to_owned());
                self.metadata.job_graphs.push(StoredJobGraph {
                    job_id,
                    config_map,
                    key: key.name.to_owned(),
                    file,
                });
            }
        }
    }

    fn report_missing(&mut self) {
        let cluster = self.subject.cluster;
        let job = self
            .subject
            .job_id
            .map_or("the job".to_owned(), |id| format!("job {id}"));
        let finding = match (self.metadata.job_ids.as_slice(), self.maps) {
            (_, []) => Finding::acceptable_blocker(
                HA_METADATA_MISSING,
                format!("{cluster} has no HA ConfigMaps"),
            ),
            (others @ [_, ..], _) if !self.subject.session_job => Finding::acceptable_blocker(
                HA_OTHER_JOB,
                format!(
                    "{job} has no HA ConfigMap and would start empty; the metadata that passes \
                     the operator's test is that of job {}",
                    others.join(", ")
                ),
            ),
            ([_, ..], _) => Finding::acceptable_blocker(
                HA_METADATA_MISSING,
                format!("{job} has no HA ConfigMap in {cluster}"),
            ),
            ([], left) => {
                let names = left
                    .iter()
                    .map(|map| map.name())
                    .collect::<Vec<_>>()
                    .join(", ");
                Finding::acceptable_blocker(
                    HA_METADATA_MISSING,
                    format!(
                        "{job} has no HA ConfigMap; what is left ({names}) points to no checkpoint"
                    ),
                )
            }
        };
        self.report(finding);
    }

    fn judge_job(&mut self, id: &str) {
        self.report_stale_job_graphs();
        // After a move across Flink 1.15, a job can have a ConfigMap under both the old name and
        // the new. Each Flink uses the name that it knows.
        let wants_old_name = self
            .subject
            .reader()
            .is_some_and(|version| (version.0, version.1) < (1, 15));
        let own = self
            .maps
            .iter()
            .filter(|map| keys::job_of(map, self.subject.cluster) == Some(id));
        let Some(map) = own.max_by_key(|map| map.name().ends_with("-leader") == wants_old_name)
        else {
            return self.report_missing();
        };
        if map.is_deleting() {
            let message = format!(
                "ConfigMap {} is being deleted, and the job's checkpoint keys with it",
                map.name()
            );
            return self.report(Finding::acceptable_blocker(HA_BEING_DELETED, message));
        }
        if self.subject.operator_requires_type_label == Some(true) && !keys::has_type_label(map) {
            let message = format!(
                "ConfigMap {} lacks the label by which this operator finds HA metadata",
                map.name()
            );
            self.report(Finding::warning(HA_NOT_SEEN_BY_OPERATOR, message));
        }
        let checkpoints = self.usable_checkpoints(map);
        let Some(&(newest, _)) = checkpoints.first() else {
            return;
        };
        if !self.survives_version_change(id) {
            return;
        }

        let graph = self
            .metadata
            .job_graphs
            .iter()
            .find(|graph| graph.job_id == id);
        let graph = graph.map(|graph| format!("key {} of {}", graph.key, graph.config_map));
        if graph.is_none() && self.subject.session_job {
            let message = format!(
                "job {id} has no usable job graph key, so its cluster would restart without it"
            );
            self.report(Finding::acceptable_blocker(HA_JOB_GRAPH_MISSING, message));
        }
        let graph = graph.map_or("it has no job graph key".to_owned(), |graph| {
            format!("its job graph is {graph}")
        });
        self.report(Finding::info(
            HA_POINTER,
            format!(
                "ConfigMap {} points to checkpoint {newest}; {graph}",
                map.name()
            ),
        ));
        self.metadata.jobs.push(RestorableJob {
            id: id.to_owned(),
            checkpoints,
        });
    }

    /// Warns of other jobs' graphs. An application cluster is meant for one job, but recovers every
    /// job graph that it finds.
    fn report_stale_job_graphs(&mut self) {
        let id = match self.subject.job_id {
            Some(id) if !self.subject.session_job => id,
            _ => return,
        };
        for stale in self
            .metadata
            .job_graphs
            .iter()
            .filter(|graph| graph.job_id != id)
        {
            let StoredJobGraph {
                config_map, key, ..
            } = stale;
            let message = format!(
                "key {key} of {config_map} would make a restarted JobManager run that job beside \
                 {id}"
            );
            self.metadata
                .findings
                .push(Finding::warning(HA_STALE_JOB_GRAPH, message));
        }
    }

    /// The checkpoints that Flink could use, the newest first. Reports the keys that it would pass
    /// over.
    fn usable_checkpoints(&mut self, map: &Object) -> Vec<(u64, StateFile)> {
        let mut usable = Vec::new();
        // Only keys that are newer than the first usable one count as skipped, since Flink is
        // removing older ones all the time.
        let mut skipped = Vec::new();
        for (id, key) in keys::checkpoints(map) {
            match self.file_of(&key) {
                Ok(file) => usable.push((id, file)),
                Err(why) if usable.is_empty() => skipped.push((why.describe(&key), why)),
                Err(_) => {}
            }
        }
        let name = map.name();
        let reasons = skipped
            .iter()
            .take(3)
            .map(|(text, _)| text.as_str())
            .collect::<Vec<_>>()
            .join("; ");
        if skipped
            .iter()
            .any(|(_, why)| matches!(why, Skipped::UnknownToUs(_)))
        {
            self.cannot_tell(Finding::warning(
                FORMAT_UNKNOWN,
                format!("in ConfigMap {name}, {reasons}"),
            ));
            return Vec::new();
        }
        let other_version = skipped
            .iter()
            .any(|(_, why)| matches!(why, Skipped::OtherVersion));
        let finding = match (usable.first(), self.subject.reader()) {
            (Some(_), _) if skipped.is_empty() => return usable,
            (Some((id, _)), _) => Finding::warning(
                HA_FALLS_BACK,
                format!("Flink would go back to checkpoint {id}: in ConfigMap {name}, {reasons}"),
            ),
            (None, Some(reader)) if other_version => Finding::acceptable_blocker(
                HA_VERSION_INCOMPATIBLE,
                format!(
                    "Flink {reader} cannot read the keys that another version wrote in \
             {name}, and would start empty"
                ),
            ),
            (None, _) if skipped.is_empty() => Finding::acceptable_blocker(
                HA_NO_CHECKPOINT,
                format!("ConfigMap {name} holds no checkpoint, so there is nothing to restore"),
            ),
            (None, _) => Finding::acceptable_blocker(
                HA_NO_CHECKPOINT,
                format!("ConfigMap {name} holds no usable checkpoint: {reasons}"),
            ),
        };
        self.report(finding);
        usable
    }

    /// Whether the job would find its metadata under the new Flink version, given that this version
    /// can read the keys. Reports on the change either way.
    fn survives_version_change(&mut self, id: &str) -> bool {
        let Some((from, to)) = self.subject.version_change() else {
            return true;
        };
        if versions::changes_default_job_id(id, from, to) {
            let message =
                format!("Flink {to} has another default job ID than {from}, and would start empty");
            self.report(Finding::acceptable_blocker(
                HA_VERSION_INCOMPATIBLE,
                message,
            ));
            return false;
        }
        let change = format!("Flink {to} would read HA metadata written by {from}");
        if versions::is_known_to_work(from, to) {
            self.report(Finding::info(
                HA_VERSION_CHANGE,
                format!("{change}; their formats are the same"),
            ));
        } else {
            self.cannot_tell(Finding::warning(
                HA_VERSION_CHANGE,
                format!("{change}, which is not known to work"),
            ));
        }
        true
    }
}
