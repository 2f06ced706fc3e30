//! What the HA store alone says about a restart.

use super::holder::{Holder, Key};
use super::metadata::{HaMetadata, HaSubject, RestorableJob, StoredJobGraph};
use super::versions;
use crate::model::{Finding, Verdict};
use crate::systems::flink::codes::*;
use crate::systems::flink::formats::{HaKey, StateFile};

/// What a restarted JobManager would make of these ConfigMaps or znodes.
pub fn judge(subject: &HaSubject, holders: &[Holder]) -> HaMetadata {
    let operator_counts = |holder: &Holder| {
        holder.counts_for_operator && !holder.is_deleting && !is_overlooked(holder, subject)
    };
    let mut job_ids: Vec<_> = holders
        .iter()
        .filter_map(|it| it.job_id.as_deref())
        .collect();
    job_ids.sort_unstable();
    job_ids.dedup();
    let metadata = HaMetadata {
        operator_sees: holders.iter().any(operator_counts),
        job_ids: job_ids.iter().map(|id| (*id).to_owned()).collect(),
        verdict: Verdict::Safe,
        ..HaMetadata::default()
    };
    let mut inspection = Inspection {
        subject,
        holders,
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

/// Whether it lacks the label by which this operator finds HA metadata.
fn is_overlooked(holder: &Holder, subject: &HaSubject) -> bool {
    holder.lacks_type_label && subject.operator_requires_type_label == Some(true)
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
    holders: &'a [Holder],
    metadata: HaMetadata,
}

impl Inspection<'_> {
    /// What a holder is called in this store.
    fn noun(&self) -> &'static str {
        match self.subject.quorum {
            Some(_) => "znode",
            None => "ConfigMap",
        }
    }

    fn report(&mut self, finding: Finding) {
        self.metadata.findings.push(finding);
    }

    fn cannot_tell(&mut self, finding: Finding) {
        self.metadata.verdict = Verdict::Unknown;
        self.report(finding);
    }

    fn file_of(&self, key: &Key) -> Result<StateFile, Skipped> {
        match &key.value {
            // Only in a ConfigMap has a pointer the wrapper that differs between versions.
            Ok(HaKey { dialect, .. })
                if self.subject.quorum.is_none()
                    && self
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
        for holder in self.holders.iter().filter(|holder| !holder.is_deleting) {
            for key in &holder.job_graphs {
                // In ZooKeeper, only the znode that this version looks in has been read.
                let is_looked_for = self.subject.quorum.is_some()
                    || major
                        .is_none_or(|major| (major >= 2) == key.name.starts_with("executionPlan-"));
                if is_looked_for && let Ok(file) = self.file_of(key) {
                    self.metadata.job_graphs.push(StoredJobGraph {
                        job_id: key.subject.clone(),
                        holder: holder.name.clone(),
                        key: key.name.clone(),
                        file,
                    });
                }
            }
        }
    }

    fn report_missing(&mut self) {
        let (cluster, noun) = (self.subject.cluster, self.noun());
        let job = self
            .subject
            .job_id
            .map_or("the job".to_owned(), |id| format!("job {id}"));
        let finding = match (self.metadata.job_ids.as_slice(), self.holders) {
            (_, []) => Finding::acceptable_blocker(
                HA_METADATA_MISSING,
                format!(
                    "{cluster} has no HA {noun}s, so a new JobManager would not find its checkpoints"
                ),
            ),
            (others @ [_, ..], _) if !self.subject.session_job => Finding::acceptable_blocker(
                HA_OTHER_JOB,
                format!(
                    "{job} has no HA {noun} and would start empty; the operator would not \
                     notice, since it finds the metadata of job {}",
                    others.join(", ")
                ),
            ),
            ([_, ..], _) => Finding::acceptable_blocker(
                HA_METADATA_MISSING,
                format!("{job} has no HA {noun} in {cluster}"),
            ),
            ([], left) => {
                let names = left
                    .iter()
                    .map(|holder| holder.name.as_str())
                    .collect::<Vec<_>>()
                    .join(", ");
                Finding::acceptable_blocker(
                    HA_METADATA_MISSING,
                    format!(
                        "{job} has no HA {noun}; what is left ({names}) points to no checkpoint"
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
            .holders
            .iter()
            .filter(|it| it.job_id.as_deref() == Some(id));
        let Some(holder) = own.max_by_key(|it| it.has_old_name == wants_old_name) else {
            return self.report_missing();
        };
        let place = format!("{} {}", self.noun(), holder.name);
        if holder.is_deleting {
            let message =
                format!("{place} is being deleted, and the job's checkpoint keys with it");
            return self.report(Finding::acceptable_blocker(HA_BEING_DELETED, message));
        }
        if is_overlooked(holder, self.subject) {
            let message =
                format!("{place} lacks the label by which this operator finds HA metadata");
            self.report(Finding::warning(HA_NOT_SEEN_BY_OPERATOR, message));
        }
        let checkpoints = self.usable_checkpoints(holder);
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
        let graph = graph.map(|graph| format!("key {} of {}", graph.key, graph.holder));
        if graph.is_none() && self.subject.session_job {
            let message = format!(
                "job {id} has no usable job graph key, so its cluster would restart without it"
            );
            self.report(Finding::acceptable_blocker(HA_JOB_GRAPH_MISSING, message));
        }
        let graph = graph.map_or("it has no job graph key".to_owned(), |graph| {
            format!("its job graph is {graph}")
        });
        self.report(Finding::detail(
            HA_POINTER,
            format!("{place} points to checkpoint {newest}; {graph}"),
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
            let StoredJobGraph { holder, key, .. } = stale;
            let message = format!(
                "key {key} of {holder} would make a restarted JobManager run that job beside \
                 {id}"
            );
            self.metadata
                .findings
                .push(Finding::warning(HA_STALE_JOB_GRAPH, message));
        }
    }

    /// The checkpoints that Flink could use, the newest first. Reports the keys that it would pass
    /// over.
    fn usable_checkpoints(&mut self, holder: &Holder) -> Vec<(u64, StateFile)> {
        let mut usable = Vec::new();
        // Only keys that are newer than the first usable one count as skipped, since Flink is
        // removing older ones all the time.
        let mut skipped = Vec::new();
        for (id, key) in &holder.checkpoints {
            match self.file_of(key) {
                Ok(file) => usable.push((*id, file)),
                Err(why) if usable.is_empty() => skipped.push((why.describe(key), why)),
                Err(_) => {}
            }
        }
        let (noun, name) = (self.noun(), &holder.name);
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
                format!("in {noun} {name}, {reasons}"),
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
                format!("Flink would go back to checkpoint {id}: in {noun} {name}, {reasons}"),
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
                format!("{noun} {name} holds no checkpoint, so there is nothing to restore"),
            ),
            (None, _) => Finding::acceptable_blocker(
                HA_NO_CHECKPOINT,
                format!("{noun} {name} holds no usable checkpoint: {reasons}"),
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
