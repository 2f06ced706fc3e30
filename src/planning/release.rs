//! `check -f`: what deploying a set of manifests would do to each resource and its state.

use serde_json::Value;

use super::options::WriteOptions;
use super::propose::propose;
use super::request::{Changes, Intent, WriteRequest};
use super::resource::{ResourceWithHistory, read_target, supported_system};
use super::{admission, guards};
use crate::manifest::Document;
use crate::model::{
    Admission, Check, CheckItem, CheckOptions, Code, Deploy, DeployAction, Fact, Facts, Failure,
    Finding, MASK, Object, Purpose, Step, Suggestion, Target, Verdict, codes,
};
use crate::secrets::diff;
use crate::systems::{self, Past, System};

/// The blockers of any system that leave the outcome open.
const DOUBTS: [Code; 6] = [
    codes::NOT_READABLE,
    codes::STATUS_EMPTY,
    codes::STATUS_UNREADABLE,
    codes::ROLLOUT_UNDER_WAY,
    codes::UNSUPPORTED,
    codes::ERROR,
];

/// The annotations with which Helm, Argo CD and Flux are told to leave a resource in place.
const KEPT_BY: [(&str, &str); 3] = [
    ("helm.sh/resource-policy", "keep"),
    ("argocd.argoproj.io/sync-options", "Prune=false"),
    ("kustomize.toolkit.fluxcd.io/prune", "disabled"),
];

/// Judges one manifest. `wanted` is `document` as an object, in the namespace that it would go to.
pub fn of_manifest(
    wanted: &Object,
    document: &Document,
    options: &WriteOptions,
    facts: &Facts,
) -> Result<CheckItem, Failure> {
    let (target, system) = (Target::of(wanted), supported_system(wanted.resource)?);
    let mut document = document.clone();
    let live = match read_target(&target, facts) {
        Ok(live) => live,
        Err(failure) => {
            let check = Check {
                findings: vec![Finding::warning(codes::NOT_READABLE, failure.message)],
                ..Check::default()
            };
            let deploy = deploy(DeployAction::Unknown, None, "cannot tell");
            return Ok(item(target, check, deploy, system, options));
        }
    };
    let has_masks = live.is_some_and(|live| keep_masks(live.spec(), &mut document.value["spec"]));
    let request = WriteRequest::Upgrade(Changes {
        manifest: Some(document.into()),
        ..Changes::default()
    });
    let intent = Intent {
        target: &target,
        request: &request,
        options,
        interactive: false,
    };
    let (mut check, mut deploy) = match live {
        Some(live) => update(&intent, live, system, facts)?,
        None => creation(&intent, wanted, facts)?,
    };
    if has_masks && let Some(live) = live {
        allow_for_masks(&mut check, &mut deploy, live, system, facts);
    }
    Ok(item(target, check, deploy, system, options))
}

/// A change may hide behind a mask. That matters where the restart that it brings would cost state.
fn allow_for_masks(
    check: &mut Check,
    deploy: &mut Deploy,
    live: &Object,
    system: &dyn System,
    facts: &Facts,
) {
    let mut finding = Finding::info(
        codes::MASKED_VALUE,
        "the dump leaves out arguments, environment values and secrets, so a change to them is \
         not seen",
    );
    if deploy.restarts == Some(false) {
        deploy.effect.push_str(", as far as the dump shows");
        let on_upgrade = CheckOptions {
            purpose: Some(Purpose::Upgrade),
            ..CheckOptions::default()
        };
        if system.check(live, &on_upgrade, facts).verdict == Verdict::Unsafe {
            check.verdict = check.verdict.min(Verdict::Unknown);
            let message = format!("{}, and an upgrade now would not be safe", finding.message);
            finding = Finding::warning(codes::MASKED_VALUE, message)
                .next(Suggestion::plugin("check", &Target::of(live)));
        }
    }
    check.findings.push(finding);
}

/// Judges a live resource that `release` does not hold. `None` if no deploy would delete it.
pub fn of_removal(
    live: &Object,
    release: &[Object],
    options: &WriteOptions,
    facts: &Facts,
) -> Option<CheckItem> {
    let is_kept = |(key, value): &(&str, &str)| {
        let stated = live.annotation(key).unwrap_or_default();
        stated.split(',').any(|option| option.trim() == *value)
    };
    // A child, such as one side of a blue/green pair, is in nobody's manifests.
    let has_parent = !live.meta.owner_references.is_empty();
    if has_parent || live.is_deleting() || KEPT_BY.iter().any(is_kept) {
        return None;
    }
    let system = supported_system(live.resource).ok()?;
    let check = system.check_deletion(live, release, facts);
    let deploy = deploy(DeployAction::Delete, Some(false), "it is deleted");
    Some(item(Target::of(live), check, deploy, system, options))
}

fn update(
    intent: &Intent,
    live: &Object,
    system: &dyn System,
    facts: &Facts,
) -> Result<(Check, Deploy), Failure> {
    let mut check = Check {
        verdict: Verdict::Safe,
        ..Check::default()
    };
    let unchanged = deploy(DeployAction::None, Some(false), "no change");
    let asked_for = match intent.request {
        WriteRequest::Upgrade(changes) => changes.apply(live.spec(), system).ok(),
        _ => None,
    };
    // A derived spec shows only a part of what is deployed.
    let is_partial = systems::view_of(live.resource).is_some();
    let Some(asked_for) = asked_for.filter(|spec| is_partial || spec != live.spec()) else {
        return Ok((check, unchanged));
    };
    let proposal = propose(intent, facts)?;
    let plan = &proposal.plan;
    // Only the server's defaults made a difference.
    if !proposal.writes() && !plan.is_blocked() {
        return Ok((check, unchanged));
    }
    let wanted = plan.spec.as_ref().unwrap_or(&asked_for);
    check.verdict = plan.verdict.unwrap_or(Verdict::Safe);
    check.restore_point = plan.state.as_ref().and_then(|state| state.point.clone());
    check.findings.clone_from(&plan.findings);
    // These are about a write of ours, and the deploy is not ours to make.
    check.findings.retain(|finding| {
        ![codes::FIELD_OWNER_CONFLICT, codes::HELM_CHART].contains(&finding.code)
            && *finding != admission::may_not_write(intent)
    });

    // What is wrong with the live spec too is not this release's doing.
    let past = Past {
        live,
        exists: true,
        timeline: &proposal.history.timeline,
    };
    let old_faults = system.check_spec(&past, live.spec(), facts).findings;
    for fault in system.check_spec(&past, wanted, facts).findings {
        if !old_faults
            .iter()
            .chain(&check.findings)
            .any(|known| known.code == fault.code)
        {
            check.findings.push(fault);
        }
    }
    let effect = if plan.effect.is_empty() {
        "cannot tell"
    } else {
        &plan.effect
    };
    let deploy = Deploy {
        changes: diff::changes(live.spec(), wanted),
        ..deploy(DeployAction::Update, plan.restarts, effect)
    };
    Ok((check, deploy))
}

fn creation(intent: &Intent, wanted: &Object, facts: &Facts) -> Result<(Check, Deploy), Failure> {
    let resource = ResourceWithHistory::load(intent.target, facts)?;
    let mut check = resource
        .system
        .check_spec(&resource.past(wanted), wanted.spec(), facts);
    if check.verdict != Verdict::Stateless && resource.history.lacks_default_store() {
        let message = "the records, which would tell of an earlier job of this name and its state, \
                       could not be read";
        check
            .findings
            .push(Finding::warning(codes::NOT_READABLE, message));
    }
    let trial = Step::create("try the manifest", wanted.resource, wanted.manifest());
    match facts.dry_run(&trial.action) {
        Fact::Present(Admission::Rejected(reason)) => {
            check.findings.push(admission::rejected(reason));
        }
        Fact::Present(Admission::UnknownFields(fields)) => {
            check
                .findings
                .push(admission::unknown_fields(intent.request, fields));
        }
        // The namespace or the CRD may come with the same release.
        _ => {}
    }
    let effect = match &check.restore_point {
        Some(_) => "it is created, and starts from the path in its spec",
        None => "it is created, and starts empty",
    };
    Ok((check, deploy(DeployAction::Create, Some(false), effect)))
}

fn deploy(action: DeployAction, restarts: Option<bool>, effect: &str) -> Deploy {
    Deploy {
        action,
        restarts,
        effect: effect.to_owned(),
        changes: Vec::new(),
    }
}

/// Lifts what `--accept` names, and lets the blockers that remain decide the verdict.
fn item(
    target: Target,
    mut check: Check,
    deploy: Deploy,
    system: &dyn System,
    options: &WriteOptions,
) -> CheckItem {
    guards::accept(&mut check.findings, options);
    let by_blocker = |blocker: &Finding| {
        if DOUBTS
            .iter()
            .chain(system.doubts())
            .any(|code| *code == blocker.code)
        {
            Verdict::Unknown
        } else {
            Verdict::Unsafe
        }
    };
    let blockers = check.findings.iter().filter(|finding| finding.blocks());
    let was_accepted = |finding: &Finding| options.accept.iter().any(|it| it == finding.code.name);
    let worst = blockers.map(by_blocker).min();
    check.verdict = match (worst, check.verdict) {
        (Some(worst), _) => worst,
        (None, Verdict::Unsafe | Verdict::Unknown) if check.findings.iter().any(was_accepted) => {
            Verdict::Safe
        }
        (None, verdict) => verdict,
    };
    CheckItem {
        target,
        check,
        deploy: Some(Box::new(deploy)),
    }
}

/// Gives `wanted` each masked value of a `live` spec from a dump, which would otherwise pass for a
/// change. Returns whether there was any.
fn keep_masks(live: &Value, wanted: &mut Value) -> bool {
    let mut has_masks = false;
    match (live, wanted) {
        (Value::String(masked), wanted) if may_be_masked_as(wanted, masked) => {
            wanted.clone_from(live);
            has_masks = true;
        }
        (Value::Object(live), Value::Object(wanted)) => {
            for (key, member) in wanted {
                has_masks |= live.get(key).is_some_and(|live| keep_masks(live, member));
            }
        }
        (Value::Array(live), Value::Array(wanted)) => {
            for (live, item) in live.iter().zip(wanted) {
                has_masks |= keep_masks(live, item);
            }
        }
        _ => {}
    }
    has_masks
}

/// Whether `masked` has a mask, and what lies outside its masks is in `wanted` too.
fn may_be_masked_as(wanted: &Value, masked: &str) -> bool {
    let (Some((before, _)), Some((_, after))) = (masked.split_once(MASK), masked.rsplit_once(MASK))
    else {
        return false;
    };
    // A dump numbers its masks.
    let unnumbered = |text: &'_ str| match text.strip_prefix('#') {
        Some(rest) => rest
            .trim_start_matches(|it: char| it.is_ascii_digit())
            .to_owned(),
        None => text.to_owned(),
    };
    let Some(wanted) = wanted.as_str() else {
        return !wanted.is_null();
    };
    wanted.starts_with(before)
        && wanted.ends_with(&unnumbered(after))
        && masked
            .split(MASK)
            .all(|part| wanted.contains(&unnumbered(part)))
}

#[cfg(test)]
mod tests;
