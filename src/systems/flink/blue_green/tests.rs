//! What the operator does with each edit of a pair, by its source and by real runs.

use serde_json::{Value, json};

use super::pair::{ParentStatus, with_template};
use crate::model::{CheckOptions, FirstStep, Object, Purpose, Request, Verdict, resources};
use crate::systems::flink::resource::kinds::{BLUE_GREEN, DEPLOYMENTS};
use crate::systems::flink::resource::spec::ParsedSpec;
use crate::systems::flink::testing::*;
use crate::systems::{Choice, Past, Planning};
use crate::testing::{NAME, NAMESPACE, World, merged, patched, with_codes};

fn side(colour: &str, fixture: Fixture) -> Object {
    let object = fixture.decide(|context| context.job.object.clone());
    patched(
        &object,
        json!({"metadata": {"name": format!("{NAME}-{colour}")}}),
    )
}

/// A parent in this state whose template the operator has taken up, and the cluster with its sides.
fn pair(state: &str, template: &Value, error: Option<&str>, sides: Vec<Object>) -> (Object, World) {
    let spec = with_template(&json!({}), template.clone());
    let status = json!({"blueGreenState": state, "lastReconciledSpec": json!({"spec": spec}).to_string(), "error": error});
    let metadata = json!({"name": NAME, "namespace": NAMESPACE, "uid": "parent", "generation": 2});
    let parent = Object::new(
        BLUE_GREEN,
        json!({"metadata": metadata, "spec": spec, "status": status}),
    );
    assert!(sides.iter().all(|side| side.resource == DEPLOYMENTS));
    let world = World {
        forbidden: vec![resources::PODS],
        ..World::of(sides)
    };
    (parent.unwrap(), world)
}

/// The first words of the effect, and the blockers.
fn planned((parent, world): &(Object, World), request: Request) -> String {
    let mut plan = world.decide(|facts| {
        let past = Past {
            live: parent,
            exists: true,
            timeline: &[],
        };
        let planning = Planning {
            past,
            request: &request,
            choice: Choice::default(),
            is_automatic: false,
            token: "t",
        };
        super::plan(&planning, facts)
    });
    plan.findings.retain(|finding| finding.blocks());
    let effect = match plan.first {
        FirstStep::Defer { .. } => "deferred",
        _ => plan.effect.split([',', ';']).next().unwrap(),
    };
    with_codes(effect, &plan.findings)
}

fn upgrading(pair: &(Object, World), patch: Value) -> String {
    let wanted = merged(pair.0.spec().clone(), json!({"template": {"spec": patch}}));
    planned(pair, Request::Upgrade { wanted })
}

const TRANSITION: &str = "a transition: the other side starts from a new savepoint";

#[test]
#[rustfmt::skip]
fn an_edit_is_a_transition_or_a_patch_in_place_and_is_refused_where_the_operator_would_drop_it() {
    let template = |mode| side("blue", job(mode)).spec().clone();
    let of = |state, mode, blue: Fixture| pair(state, &template(mode), None, vec![side("blue", blue)]);
    let well = of("ACTIVE_BLUE", "savepoint", job("savepoint"));
    let in_place = format!("a patch of {NAME}-blue in place");
    let option = || setting("kubernetes.operator.periodic.savepoint.interval", "1h");
    assert_rows([
        ("an image", upgrading(&well, new_image()), TRANSITION.to_owned()),
        ("a restart", planned(&well, Request::Restart), TRANSITION.to_owned()),
        ("last-state, with no HA metadata",
            upgrading(&of("ACTIVE_BLUE", "last-state", job("last-state").with_ha("kubernetes")), new_image()), TRANSITION.to_owned()),
        ("the mode goes", upgrading(&well, merged(new_image(), job_field("upgradeMode", "stateless"))),
            "a transition: the other side starts empty: mode-weakened".to_owned()),
        ("a nonce", upgrading(&well, redeploy(1)),
            "a transition: the other side starts from initialSavepointPath: redeploy-nonce".to_owned()),
        ("an option", upgrading(&well, option()), in_place.clone()),
        ("a suspend", planned(&well, Request::Suspend), in_place.clone()),
        ("the side is down", upgrading(&of("ACTIVE_BLUE", "savepoint", job("savepoint").job_is("RESTARTING")), new_image()),
            format!("{TRANSITION}: side-not-ready")),
        ("under way", upgrading(&of("SAVEPOINTING_BLUE", "savepoint", job("savepoint")), new_image()), "deferred".to_owned()),
    ]);
}

#[test]
#[rustfmt::skip]
fn after_an_abort_neither_the_bad_template_nor_the_old_savepoint_comes_back_unasked() {
    let (blue, green) = (side("blue", job("savepoint")), side("green", job("savepoint").with_spec(new_image()).suspended()));
    let bad = merged(blue.spec().clone(), new_image());
    let after_abort = |sides| pair("ACTIVE_BLUE", &bad, Some("Aborting deployment"), sides);
    let (kept, deleted) = (after_abort(vec![blue.clone(), green]), after_abort(vec![blue]));
    let back = || json!({"image": "app:1"});
    let old_trigger = (patched(&deleted.0, json!({"status": {"savepointTriggerId": "1"}})), deleted.1.clone());
    let stopped = |colour| side(colour, job("savepoint").suspended());
    let suspended = |sides| pair("ACTIVE_BLUE", stopped("blue").spec(), None, sides);
    let restoring = |sides| upgrading(&suspended(sides), merged(redeploy(1), job_field("state", "running"))).contains("side-left-over");
    assert!(restoring(vec![stopped("blue"), stopped("green")]) && !restoring(vec![stopped("blue")]));
    let options = CheckOptions { purpose: Some(Purpose::Upgrade), ..CheckOptions::default() };
    let verdict = |(parent, world): &(Object, World)| world.decide(|facts| super::check(parent, &options, facts)).verdict;
    assert_eq!([verdict(&kept), verdict(&deleted)], [Verdict::Unsafe, Verdict::Safe]);
    assert_rows([
        ("the old template", upgrading(&kept, back()), format!("{TRANSITION}: side-left-over")),
        ("once that side is deleted", upgrading(&deleted, back()), TRANSITION.to_owned()),
        ("under 1.14.0", upgrading(&old_trigger, back()), format!("{TRANSITION}: state-rewound")),
        ("a suspend", planned(&kept, Request::Suspend), format!("a patch of {NAME}-blue in place: operator-rolled-back")),
    ]);
    let status = kept.1.decide(|facts| super::status(&kept.0, facts));
    assert_eq!(status.phase.to_string(), "UpgradeFailed");
    let revisions = kept.1.decide(|facts| super::observed_revisions(&kept.0, facts));
    let healths: Vec<_> = revisions.iter().map(|it| it.health.to_string()).collect();
    assert_eq!(healths, ["good", "failed"]);
}

#[test]
fn the_operator_has_not_taken_up_an_edit_that_its_copy_lacks() {
    let template = side("blue", job("savepoint")).spec().clone();
    let (parent, _) = pair("ACTIVE_BLUE", &template, None, Vec::new());
    let status: ParentStatus = parent.view("/status").unwrap();
    let has_taken_up =
        |edit| status.has_taken_up(&ParsedSpec::of(merged(template.clone(), edit)).unwrap());
    assert_eq!(has_taken_up(json!({})), Some(true));
    for edit in [
        json!({"ingress": {"template": "jobs.example"}}),
        setting("pipeline.jobvertex-parallelism-overrides", "a:2"),
        setting("kubernetes.operator.periodic.savepoint.interval", "1h"),
    ] {
        assert_eq!(has_taken_up(edit.clone()), Some(false), "{edit}");
    }
}
