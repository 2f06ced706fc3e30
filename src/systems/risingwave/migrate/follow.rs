//! Following a stage of a migration to its end.

use super::migration::{ASK_AGAIN, Migration, MigrationNotes, done, prepared};
use crate::model::{
    Facts, Finding, Next, Object, Operation, Outcome, Progress, RolloutResult, StepId, Verb, time,
};
use crate::systems::risingwave::cluster::Cluster;
use crate::systems::risingwave::{codes, status};

/// What to do next about `--prepare`, `--abort` or the migration itself.
pub fn follow(operation: &Operation, notes: &MigrationNotes, live: &Object, facts: &Facts) -> Next {
    let cluster = match read_with_pods(live, facts) {
        Ok(cluster) => cluster,
        Err(unreadable) => {
            return Next::Wait(Progress {
                until: Some(time::after(facts.now, ASK_AGAIN)),
                critical: true,
                ..status::unknown(live, *unreadable).into()
            });
        }
    };
    let migration = Migration {
        cluster: &cluster,
        facts,
        notes,
        operation: Some(operation),
    };
    match (operation.verb, &cluster.note) {
        (Verb::MigratePrepare, Some(_)) if cluster.is_paused() => {
            done(Outcome::Succeeded, [prepared(&cluster)])
        }
        (Verb::MigrateAbort, Some(note)) => migration.abort(note),
        (Verb::MigrateAbort, None) if !cluster.old_metas().is_empty() => {
            done(Outcome::Succeeded, [])
        }
        (Verb::Migrate, Some(note)) => migration
            .recheck_operator(note)
            .unwrap_or_else(|| migration.forward(note)),
        (Verb::Migrate, None) if cluster.old_metas().is_empty() => Next::Done(RolloutResult::new(
            Outcome::Succeeded,
            report(operation, &cluster),
        )),
        _ => Next::Done(RolloutResult::superseded()),
    }
}

/// No step is safe on a partial view: a pod that cannot be seen may be a meta.
fn read_with_pods<'f>(live: &'f Object, facts: &'f Facts) -> Result<Cluster<'f>, Box<Finding>> {
    let cluster = Cluster::read(live, facts)?;
    match cluster.pods_unreadable() {
        Some(unreadable) => Err(unreadable.into()),
        None => Ok(cluster),
    }
}

/// What to know about a finished migration: how long the outage was, and what becomes of the new
/// meta's volumes.
fn report(operation: &Operation, cluster: &Cluster) -> Vec<Finding> {
    let first = |id| operation.taken.iter().find(|step| step.id == Some(id));
    let outage = match (first(StepId::StopOldMeta), first(StepId::DeleteOldMeta)) {
        (Some(stop), Some(end)) => format!(
            "the outage lasted {:.1}s, from stopping the old meta until the new one and all \
             other pods were ready",
            time::since(stop.at, end.at).as_secs_f64()
        ),
        _ => "the outage began before this run, and so was not measured".to_owned(),
    };
    let mut findings = vec![Finding::info(codes::META_OUTAGE, outage)];
    for set in cluster.new_metas() {
        if set
            .spec
            .volume_claim_templates
            .as_ref()
            .is_none_or(Vec::is_empty)
        {
            continue;
        }
        let policy = set
            .spec
            .persistent_volume_claim_retention_policy
            .clone()
            .unwrap_or_default();
        let deleted = policy.when_deleted.as_deref().unwrap_or("Retain");
        let scaled = policy.when_scaled.as_deref().unwrap_or("Retain");
        let message = format!(
            "the volume claims of {set} have whenDeleted: {deleted} and whenScaled: {scaled}"
        );
        findings.push(Finding::info(codes::CLAIM_RETENTION, message));
    }
    findings
}
