//! What speaks against a write on any system, and what `--accept` lifts.

use serde_json::{Value, json};

use super::{accept, accepting, findings};
use crate::model::{Admission, Finding, FirstStep, MASK, Plan, Severity, Step, codes, resources};
use crate::planning::proposal::Proposal;
use crate::testing::{
    World, after, assert_rows, command, merged, now, rescaled, running, spec, upgraded, writing,
    wrote,
};

/// Each code, with how much it stands in the way.
fn describe(findings: &[Finding]) -> String {
    let describe = |finding: &Finding| {
        let weight = match finding.severity {
            Severity::Blocker if finding.acceptable => "risk",
            Severity::Blocker => "refusal",
            Severity::Warning => "warning",
            Severity::Info => "info",
        };
        format!("{weight} {}", finding.code.name)
    };
    findings.iter().map(describe).collect::<Vec<_>>().join(", ")
}

fn proposal(world: &World, wanted: Value) -> Proposal {
    let resource = world.resource();
    Proposal {
        history: resource.history,
        ..writing(resource.live.unwrap(), wanted)
    }
}

fn against_proposal(line: &str, world: &World, proposal: &Proposal) -> String {
    describe(&world.decide(|facts| findings(&command(line).intent(), proposal, facts)))
}

/// What speaks against a command whose plan is to write `wanted`.
fn against(line: &str, world: &World, wanted: Value) -> String {
    against_proposal(line, world, &proposal(world, wanted))
}

/// What speaks against a command whose plan deletes the resource and creates it again.
fn against_recreation(line: &str, world: &World) -> String {
    let mut proposal = proposal(world, spec("v1"));
    let live = &proposal.live;
    let creation = Step::create("create it", live.resource, live.manifest());
    let first = FirstStep::Recreate {
        step: Step::delete("delete it", live),
        creation: Some(creation.action),
    };
    proposal.plan = Plan {
        first,
        ..Plan::default()
    };
    against_proposal(line, world, &proposal)
}

fn with_password(image: &str, password: &str) -> Value {
    merged(
        spec(image),
        json!({"flinkConfiguration": {"s3.secret-key": password}}),
    )
}

fn with_metadata(metadata: Value) -> World {
    after([]).with_job_patched(json!({"metadata": metadata}))
}

#[test]
#[rustfmt::skip]
fn if_current_refuses_any_other_revision() {
    let world = after([upgraded(2, "v2")]);
    let expecting = |revision: &str, image| {
        against(&format!("upgrade --if-current={revision}"), &world, spec(image))
    };
    assert_rows([
        ("the current number", expecting("2", "v3"), ""),
        ("the current id", expecting(&upgraded(2, "v2").id, "v3"), ""),
        ("an earlier revision", expecting("1", "v3"), "refusal not-current"),
        ("even with nothing to write", expecting("1", "v2"), "refusal not-current"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_resource_that_is_being_deleted_can_only_be_recreated() {
    let deleting = with_metadata(json!({"deletionTimestamp": now()}));
    assert_rows([
        ("an upgrade", against("upgrade", &deleting, spec("v2")), "refusal being-deleted"),
        ("a recreation", against_recreation("restore", &deleting), ""),
    ]);
}

#[test]
#[rustfmt::skip]
fn our_own_mask_is_never_written_in_place_of_a_secret() {
    let writes = |live, wanted| {
        let world = World::of([running(&with_password("v1", live), 1)]);
        against("upgrade", &world, with_password("v2", wanted))
    };
    assert_rows([
        ("the real value", writes("hunter22", "hunter22"), ""),
        ("the mask", writes("hunter22", MASK), "refusal masked-value"),
        ("the live spec has it already", writes(MASK, MASK), ""),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_program_that_was_rolled_back_from_is_a_risk() {
    let past = || vec![upgraded(2, "v2"), wrote(3, "rollback")];
    let world = after(past());
    let redeemed = after(past().into_iter().chain([upgraded(4, "v2"), upgraded(5, "v3")]));
    let risk = "risk rolled-back-before";
    assert_rows([
        ("an upgrade to it", against("upgrade", &world, spec("v2")), risk),
        ("a rollback to it", against("rollback --to-revision=2", &world, spec("v2")), risk),
        ("at another scale", against("upgrade", &world, rescaled("v2")), risk),
        ("another program", against("upgrade", &world, spec("v3")), ""),
        ("it has run well since", against("upgrade", &redeemed, spec("v2")), ""),
    ]);
}

#[test]
#[rustfmt::skip]
fn owners_count_only_against_a_live_change_of_the_spec() {
    let flux = with_metadata(json!({"labels": {
        "kustomize.toolkit.fluxcd.io/name": "apps",
        "kustomize.toolkit.fluxcd.io/namespace": "flux-system",
    }}));
    let managed_by = |operation| with_metadata(json!({"managedFields": [
        {"manager": "pipeline", "operation": operation, "fieldsV1": {"f:spec": {}}},
    ]}));
    let change = |line, world: &World| against(line, world, spec("v2"));
    assert_rows([
        ("an upgrade", change("upgrade", &flux), "risk gitops-may-revert, info commit-instead"),
        ("no owner", change("upgrade", &after([])), ""),
        ("the spec stays", against("upgrade", &flux, spec("v1")), ""),
        ("it is only printed", change("upgrade --dry-run --output=patch", &flux), ""),
        ("a savepoint by nonce", change("savepoint", &flux), ""),
        ("server-side apply", change("upgrade", &managed_by("Apply")), "info field-owner-conflict"),
        ("client-side apply", change("upgrade", &managed_by("Update")), ""),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_write_must_be_recordable_as_asked() {
    let plain = after([]);
    let forbidden = World { forbidden: vec![resources::SECRETS], ..after([]) };
    let damaged = after([upgraded(2, "v2")]).with_damaged_record(1);
    let upgrade = |flags: &str, world| against(&format!("upgrade {flags}"), world, spec("v3"));
    let secret = |line| against(line, &plain, with_password("v2", "hunter22"));
    let recreation = |line| against_recreation(line, &plain);
    assert_rows([
        ("Secrets cannot be listed", upgrade("", &forbidden), "refusal error"),
        ("a dry run only warns of it", upgrade("--dry-run", &forbidden), "warning not-readable"),
        ("the other store can be", upgrade("--history-store=configmap", &forbidden), ""),
        ("no record is wanted", upgrade("--no-record", &forbidden), ""),
        ("a damaged record", upgrade("", &damaged), "warning history-unreadable"),
        ("a password in a Secret", secret("upgrade"), ""),
        ("in a ConfigMap",
            secret("upgrade --history-store=configmap"), "risk secrets-in-configmap"),
        ("a request id", upgrade("--request-id=a", &plain), ""),
        ("with no record",
            upgrade("--request-id=a --no-record", &plain), "warning request-id-not-kept"),
        ("a recreation", recreation("restore"), ""),
        ("that no record could finish",
            recreation("restore --no-record"), "refusal record-required"),
    ]);
}

#[test]
#[rustfmt::skip]
fn the_server_is_asked_first_where_its_refusal_would_come_too_late() {
    let answering = |admission| World { admission: Some(admission), ..after([]) };
    let rejects = answering(Admission::Rejected("no".into()));
    let down = answering(Admission::WebhookDown("no answer".into()));
    let rollback = |flags: &str, world| against(&format!("rollback {flags}"), world, spec("v2"));
    let recreation = |line| against_recreation(line, &rejects);
    assert_rows([
        ("before a prompt", rollback("", &rejects), "refusal rejected"),
        ("with --yes the write itself asks", rollback("--yes", &rejects), ""),
        ("in a server dry run", rollback("--yes --dry-run=server", &rejects), "refusal rejected"),
        ("a webhook is down", rollback("", &down), ""),
        ("and was to be asked", rollback("--dry-run=server", &down), "refusal error"),
        ("before a deletion", recreation("restore --yes"), "risk cannot-recreate"),
        ("not in a client dry run", recreation("restore --yes --dry-run"), ""),
    ]);
}

fn gap() -> Finding {
    Finding::acceptable_blocker(codes::HISTORY_GAP, "a gap")
}

fn went_back() -> Finding {
    Finding::acceptable_blocker(codes::ALREADY_WENT_BACK, "a return")
}

fn rejected() -> Finding {
    Finding::hard_blocker(codes::REJECTED, "no")
}

#[test]
#[rustfmt::skip]
fn accept_lifts_only_the_risks_that_it_names() {
    let rows = [
        ("a named risk", "--accept=history-gap", vec![gap()], "warning history-gap", "history-gap"),
        ("--yes accepts nothing", "--yes", vec![gap()], "risk history-gap", ""),
        ("another risk", "--accept=history-gap", vec![went_back()], "risk already-went-back", ""),
        ("a refusal", "--accept=rejected", vec![rejected()], "refusal rejected", ""),
        ("one code, twice", "--accept=history-gap", vec![gap(), gap()],
            "warning history-gap, warning history-gap", "history-gap"),
    ];
    for (about, flags, mut findings, left, recorded) in rows {
        let accepted = accept(&mut findings, &command(&format!("rollback {flags}")).options);
        assert_eq!(describe(&findings), left, "{about}");
        assert_eq!(accepted.join(", "), recorded, "{about}");
    }
}

#[test]
#[rustfmt::skip]
fn the_accepting_command_is_offered_only_if_it_would_get_through() {
    let offer = |findings: &[Finding]| {
        let offer = accepting(findings.iter(), &command("rollback").options);
        offer.map(|offer| offer.to_string()).unwrap_or_default()
    };
    let warning = || Finding::warning(codes::UNPROVEN_REVISION, "unproven");
    assert_rows([
        ("only risks", offer(&[gap(), went_back(), gap(), warning()]),
            "kubectl streamops --accept already-went-back --accept history-gap"),
        ("a refusal among them", offer(&[gap(), rejected()]), ""),
        ("no blocker", offer(&[warning()]), ""),
    ]);
}
