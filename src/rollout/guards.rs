//! What can speak against a write, whatever the system. Pure.

use super::propose::{Intent, Proposal};
use super::{DryRun, Wish, WriteOptions};
use crate::history::{self, History, Store};
use crate::model::{
    Admission, Fact, Facts, Finding, Object, Plan, Severity, Suggestion, Target, Verb, codes,
};
use crate::output::mask::{self, Secrets};
use crate::ownership;
use crate::systems::evidence;

pub fn findings(intent: &Intent, proposal: &Proposal, facts: &Facts) -> Vec<Finding> {
    let Proposal {
        live,
        plan,
        history,
        ..
    } = proposal;
    let mut findings = Vec::from_iter(if_current(intent.target, history, intent.options));
    if live.is_deleting() && !plan.recreates {
        findings.push(evidence::being_deleted(live));
    }
    findings.extend(owners(intent, proposal, facts));
    let Some(first) = &plan.first else {
        return findings;
    };
    findings.extend(recording(live, history, plan, intent.options));
    if let Some(wanted) = &plan.spec {
        if let Some(path) =
            mask::find_mask(wanted).filter(|_| mask::find_mask(live.spec()).is_none())
        {
            let message = format!(
                "spec{path} holds {:?} in place of a secret; put the real value there",
                mask::MASK
            );
            findings.push(Finding::refusal(codes::MASKED_VALUE, message));
        }
        let condemned = history::rolled_back_from(history, wanted, proposal.system);
        if let Some(revision) =
            condemned.filter(|_| matches!(intent.wish.verb(), Verb::Upgrade | Verb::Rollback))
        {
            let message = format!(
                "this is the program of revision {}, which was rolled back from",
                revision.number
            );
            findings.push(Finding::blocker(codes::ROLLED_BACK_BEFORE, message));
        }
        let appliers: Vec<_> = live
            .spec_writers()
            .into_iter()
            .filter(|w| w.server_side_apply)
            .map(|w| w.manager)
            .collect();
        if !appliers.is_empty() {
            let message = format!(
                "the next server-side apply by {} will conflict on the fields changed here, unless it has the same values or is forced",
                appliers.join(", ")
            );
            findings.push(Finding::info(codes::FIELD_OWNER_CONFLICT, message));
        }
    }
    if let Some(creation) = plan
        .recreation
        .as_ref()
        .filter(|_| intent.options.dry_run != DryRun::Client)
    {
        findings.extend(recreation(facts.dry_run(creation)));
    }
    // An upgrade was put to the server when its spec was made.
    let worth_asking = intent.interactive || intent.options.dry_run == DryRun::Server;
    if worth_asking && !plan.is_blocked() && intent.wish.verb() != Verb::Upgrade {
        findings.extend(admission(intent, facts.dry_run(&first.action)));
    }
    findings
}

/// It can be accepted, since a quota that is full now has room once the resource is gone.
fn recreation(answer: Fact<&Admission>) -> Option<Finding> {
    let why = match answer.known() {
        Ok(Some(Admission::Admitted(_))) => return None,
        Ok(Some(Admission::Rejected(reason) | Admission::WebhookDown(reason))) => reason.clone(),
        Ok(Some(Admission::UnknownFields(fields))) => {
            format!("unknown field {}", fields.join(", "))
        }
        Ok(None) => "not found".to_owned(),
        Err(why) => why,
    };
    Some(Finding::blocker(
        codes::CANNOT_RECREATE,
        format!("it would be deleted, and a trial of creating it again failed: {why}"),
    ))
}

/// What Argo CD, Flux or Helm would do to a write that changes or deletes the spec.
fn owners(intent: &Intent, proposal: &Proposal, facts: &Facts) -> Vec<Finding> {
    let Proposal {
        live, plan, system, ..
    } = proposal;
    // A savepoint that has been taken stays taken, whatever becomes of its nonce.
    if intent.options.for_git
        || intent.wish.verb() == Verb::Savepoint
        || (plan.spec.is_none() && !plan.recreates)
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
            recreates: plan.recreates,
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
            Finding::refusal(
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
        let message = "the resource is deleted on the way, and after a kill only a record could bring it back";
        let required = plan
            .recreates
            .then(|| Finding::refusal(codes::RECORD_REQUIRED, message));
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
            "cannot list the {}s that hold this resource's history ({reason}), so the write cannot be recorded; see --history-store, or go without a record",
            store.resource().kind
        );
        findings.push(stopper(options, message).next(options.again.clone().args(["--no-record"])));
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
            let message = "the spec holds credentials, and whoever may read ConfigMaps here could read them in its record";
            findings.push(Finding::blocker(codes::SECRETS_IN_CONFIG_MAP, message));
        }
    }
    findings
}

/// An error that stops a write, and that a client-side dry run only warns of.
fn stopper(options: &WriteOptions, message: String) -> Finding {
    match options.dry_run {
        DryRun::Client => Finding::warning(codes::NOT_READABLE, message),
        _ => Finding::refusal(codes::ERROR, message),
    }
}

/// What the server's answer to a tried write means for the plan.
pub fn admission(intent: &Intent, answer: Fact<&Admission>) -> Option<Finding> {
    match answer {
        Fact::Present(Admission::Rejected(reason)) => Some(rejected(reason)),
        Fact::Present(Admission::UnknownFields(fields)) => {
            Some(unknown_fields(intent.wish, fields))
        }
        Fact::Forbidden => Some(stopper(
            intent.options,
            format!(
                "you may not make this write to {} (forbidden)",
                intent.target
            ),
        )),
        Fact::Unknown(ref reason) | Fact::Present(&Admission::WebhookDown(ref reason))
            if intent.options.dry_run == DryRun::Server =>
        {
            Some(stopper(
                intent.options,
                format!("the server could not try the write: {reason}"),
            ))
        }
        _ => None,
    }
}

pub fn rejected(reason: &str) -> Finding {
    Finding::refusal(codes::REJECTED, format!("the server rejects it: {reason}"))
}

pub fn unknown_fields(wish: &Wish, fields: &[String]) -> Finding {
    let manifest = if let Wish::Upgrade(changes) = wish {
        changes.manifest.as_ref()
    } else {
        None
    };
    let located = fields.iter().map(|field| {
        let path: Vec<_> = field
            .split(['.', '[', ']'])
            .filter(|step| !step.is_empty())
            .collect();
        let place = manifest.and_then(|document| {
            Some(format!(
                "{}:{}: ",
                document.origin.file,
                document.line_of(&path)?
            ))
        });
        format!("{}unknown field {field}", place.unwrap_or_default())
    });
    let message = format!(
        "{}: it is misspelt, or the installed CRD is too old for it",
        located.collect::<Vec<_>>().join("; ")
    );
    Finding::refusal(codes::UNKNOWN_FIELD, message)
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
    let codes: std::collections::BTreeSet<_> = codes.collect::<Option<_>>()?;
    (!codes.is_empty()).then(|| {
        options
            .again
            .clone()
            .args(codes.into_iter().flat_map(|code| ["--accept", code]))
    })
}
