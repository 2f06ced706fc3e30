//! What can speak against a write, whatever the system. Pure.

use std::collections::BTreeSet;

use serde_json::Value;

use super::admission;
use super::options::{DryRun, WriteOptions};
use super::proposal::Proposal;
use super::request::{Intent, WriteRequest};
use crate::history::{self, History, Store};
use crate::model::{
    Facts, Finding, FirstStep, Object, Plan, Severity, Suggestion, Target, Verb, codes,
};
use crate::ownership;
use crate::secrets::mask::{self, Secrets};
use crate::systems::{self, evidence};

/// The findings that a system's plan gains, whatever the system.
pub fn findings(intent: &Intent, proposal: &Proposal, facts: &Facts) -> Vec<Finding> {
    let Proposal {
        live,
        plan,
        history,
        ..
    } = proposal;
    // Nothing is written to a derived resource, and its plan says so.
    if systems::view_of(live.resource).is_some() {
        return Vec::new();
    }
    let mut findings = Vec::from_iter(if_current(intent.target, history, intent.options));
    if live.is_deleting() && !proposal.recreates() {
        findings.push(evidence::being_deleted(live));
    }
    if let Some(run) = &history.run
        && run.is_lost()
        && intent.request.verb() != Verb::Restore
    {
        findings.push(history::continuity::loss(run, intent.target).softened(Severity::Warning));
    }
    findings.extend(owners(intent, proposal, facts));
    findings.extend(erased_annotations(intent, proposal, facts));
    let Some(step) = plan.step() else {
        return findings;
    };
    findings.extend(recording(live, history, plan, intent.options));
    if let Some(wanted) = &plan.spec {
        findings.extend(masked_value(live, wanted));
        findings.extend(rolled_back_before(intent, proposal, wanted));
        findings.extend(stale_manifest(intent, live));
        findings.extend(field_owners(live));
    }
    if let FirstStep::Recreate {
        creation: Some(creation),
        ..
    } = &plan.first
        && intent.options.dry_run != DryRun::Client
    {
        findings.extend(admission::of_recreation(creation, live, facts));
    }
    // An upgrade was put to the server already, when its spec was made.
    let is_worth_asking = intent.interactive || intent.options.dry_run == DryRun::Server;
    if is_worth_asking && !plan.is_blocked() && intent.request.verb() != Verb::Upgrade {
        findings.extend(admission::of_write(intent, &step.action, live, facts));
    }
    findings
}

/// A spec that was copied from our own output has the mask where its secrets were.
fn masked_value(live: &Object, wanted: &Value) -> Option<Finding> {
    if mask::find_mask(live.spec()).is_some() {
        return None;
    }
    let path = mask::find_mask(wanted)?;
    let message = format!(
        "spec{path} holds {:?} in place of a secret; put the real value there",
        mask::MASK
    );
    Some(Finding::hard_blocker(codes::MASKED_VALUE, message))
}

/// A manifest that was saved from the cluster says which spec it is an edit of. Its
/// `resourceVersion` would not do, since that moves with every status.
fn stale_manifest(intent: &Intent, live: &Object) -> Option<Finding> {
    let WriteRequest::Upgrade(changes) = intent.request else {
        return None;
    };
    let manifest = changes.manifest.as_ref()?;
    let metadata = &manifest.value["metadata"];
    let saved = metadata["generation"].as_i64()?;
    if !metadata["resourceVersion"].is_string() {
        return None;
    }
    let change = if metadata["uid"]
        .as_str()
        .is_some_and(|uid| uid != live.meta.uid)
    {
        "from another resource of this name".to_owned()
    } else if saved < live.meta.generation {
        format!(
            "at generation {saved}, and the spec has changed since (it is at {})",
            live.meta.generation
        )
    } else {
        return None;
    };
    let message = format!(
        "{} was saved {change}; applying it may undo what others did, so save it again",
        manifest.origin.file
    );
    Some(Finding::acceptable_blocker(codes::STALE_MANIFEST, message))
}

/// A migration changes no spec, and rests on annotations instead.
fn erased_annotations(intent: &Intent, proposal: &Proposal, facts: &Facts) -> Option<Finding> {
    let verb = intent.request.verb();
    let is_migration = matches!(
        verb,
        Verb::MigratePrepare | Verb::Migrate | Verb::MigrateAbort
    );
    let (live, keys) = (&proposal.live, proposal.system.migration_annotations());
    let has_begun = keys.iter().any(|key| live.annotation(key).is_some());
    if !is_migration || intent.options.for_git || !(has_begun || proposal.writes()) {
        return None;
    }
    let finding = ownership::erased_annotations(live, keys, &intent.options.field_manager, facts)?;
    // Finishing or undoing the migration is what ends the risk.
    Some(if verb == Verb::MigratePrepare {
        finding
    } else {
        finding.softened(Severity::Warning)
    })
}

fn rolled_back_before(intent: &Intent, proposal: &Proposal, wanted: &Value) -> Option<Finding> {
    if !matches!(intent.request.verb(), Verb::Upgrade | Verb::Rollback) {
        return None;
    }
    let revision = history::rolled_back_from(&proposal.history, wanted, proposal.system)?;
    let message = format!(
        "this is the program of revision {}, which has been rolled back before",
        revision.number
    );
    Some(Finding::acceptable_blocker(
        codes::ROLLED_BACK_BEFORE,
        message,
    ))
}

fn field_owners(live: &Object) -> Option<Finding> {
    let writers = live.spec_writers().into_iter();
    let appliers: Vec<_> = writers
        .filter(|writer| writer.server_side_apply)
        .map(|writer| writer.manager)
        .collect();
    if appliers.is_empty() {
        return None;
    }
    let message = format!(
        "the next server-side apply by {} will conflict on the fields changed here, unless it has \
         the same values or is forced",
        appliers.join(", ")
    );
    Some(Finding::info(codes::FIELD_OWNER_CONFLICT, message))
}

/// What Argo CD, Flux or Helm would do to a write that changes or deletes the spec.
fn owners(intent: &Intent, proposal: &Proposal, facts: &Facts) -> Vec<Finding> {
    let Proposal {
        live, plan, system, ..
    } = proposal;
    let recreates = proposal.recreates();
    // A savepoint that has been taken stays taken, whatever becomes of its nonce.
    if intent.options.for_git
        || intent.request.verb() == Verb::Savepoint
        || (plan.spec.is_none() && !recreates)
    {
        return Vec::new();
    }
    let for_git = intent
        .options
        .again
        .clone()
        .args(["--dry-run", "-o", "patch"]);
    let mut findings = ownership::findings(
        &ownership::Change {
            live,
            recreates,
            for_git,
        },
        facts,
    );
    if !findings.is_empty() {
        let hazard = system.sync_back_hazard(proposal.wanted_spec(), &ownership::synced_spec(live));
        findings.extend(
            hazard.map(|hazard| Finding::warning(ownership::codes::SYNC_BACK_LOSES_STATE, hazard)),
        );
    }
    findings
}

/// What can speak against `record`.
pub fn for_record(
    target: &Target,
    live: &Object,
    history: &History,
    options: &WriteOptions,
) -> Vec<Finding> {
    let mut findings = recording(live, history, &Plan::default(), options);
    findings.extend(if_current(target, history, options));
    accept(&mut findings, options);
    findings
}

fn if_current(target: &Target, history: &History, options: &WriteOptions) -> Option<Finding> {
    let expected = options.if_current.as_ref()?;
    let current = history.current();
    current
        .is_none_or(|current| !expected.names(current))
        .then(|| {
            let actual = current.map_or("none".to_owned(), |current| {
                format!("{} (id {})", current.number, current.id)
            });
            Finding::hard_blocker(
                codes::NOT_CURRENT,
                format!("the current revision is {actual}, not {expected}"),
            )
            .next(Suggestion::plugin("history", target))
        })
}

/// Whether the write can be recorded as asked.
fn recording(
    live: &Object,
    history: &History,
    plan: &Plan,
    options: &WriteOptions,
) -> Vec<Finding> {
    let Some(store) = options.store else {
        let message = "the resource is deleted and created again, and if this command is cut \
         short only its record can bring it back; leave out --no-record";
        let recreates = matches!(plan.first, FirstStep::Recreate { .. });
        let required = recreates.then(|| Finding::hard_blocker(codes::RECORD_REQUIRED, message));
        let message =
            "without a record the request id is not remembered, so a retry can repeat this";
        let forgotten = options
            .request_id
            .as_ref()
            .map(|_| Finding::warning(codes::REQUEST_ID_NOT_KEPT, message));
        return required.into_iter().chain(forgotten).collect();
    };
    let mut findings = Vec::new();
    if let Some((_, reason)) = history
        .unlisted
        .iter()
        .find(|(unlisted, _)| *unlisted == store)
    {
        let message = format!(
            "cannot list the {}s that hold this resource's history ({reason}), so the write \
             cannot be recorded; see --history-store, or go without a record",
            store.resource().kind
        );
        findings.push(
            admission::error_unless_dry_run(options, message)
                .next(options.again.clone().args(["--no-record"])),
        );
    }
    let unopened = history
        .stored
        .iter()
        .filter_map(|stored| Some((stored.number, stored.record.as_ref().err()?)));
    findings.extend(unopened.map(|(number, why)| {
        Finding::warning(
            codes::HISTORY_UNREADABLE,
            format!("the record of revision {number} cannot be opened: {why}"),
        )
    }));
    if store == Store::ConfigMap {
        let mut secrets = Secrets::default();
        let unstored = history
            .timeline
            .iter()
            .filter(|revision| !revision.stored)
            .map(|revision| revision.spec());
        for value in unstored
            .chain(&plan.spec)
            .chain(&plan.saves)
            .chain([&live.manifest()])
        {
            secrets.masked(value);
        }
        if !secrets.is_empty() {
            let message = "the spec holds credentials, and whoever may read ConfigMaps here could \
                           read them in its record";
            findings.push(Finding::acceptable_blocker(
                codes::SECRETS_IN_CONFIG_MAP,
                message,
            ));
        }
    }
    findings
}

/// Lifts the blockers that the user accepted, and returns their codes.
pub fn accept(findings: &mut [Finding], options: &WriteOptions) -> Vec<String> {
    let mut accepted = Vec::new();
    for finding in findings.iter_mut().filter(|finding| finding.acceptable) {
        if options.accept.iter().any(|code| code == finding.code.name) {
            accepted.push(finding.code.name.to_owned());
            *finding = Finding {
                message: format!("accepted: {}", finding.message),
                ..finding.clone()
            }
            .softened(Severity::Warning);
        }
    }
    accepted.sort();
    accepted.dedup();
    accepted
}

/// The command that accepts every blocker, if all can be accepted.
pub fn accepting<'f>(
    findings: impl Iterator<Item = &'f Finding>,
    options: &WriteOptions,
) -> Option<Suggestion> {
    let codes = findings
        .filter(|finding| finding.blocks())
        .map(|finding| finding.acceptable.then_some(finding.code.name));
    let codes: BTreeSet<_> = codes.collect::<Option<_>>()?;
    (!codes.is_empty()).then(|| {
        options
            .again
            .clone()
            .args(codes.into_iter().flat_map(|code| ["--accept", code]))
    })
}

#[cfg(test)]
mod tests;
