//! What speaks against a change of the spec, and when a rollback takes a redeploy.

use serde_json::{Value, json};

use super::change::change;
use super::plan;
use crate::model::{Plan, Request, RollbackOptions, Severity, resources};
use crate::systems::flink::testing::*;
use crate::systems::{Choice, Planning};
use crate::testing::{NAME, codes_of, merged, seconds_ago};

/// The warnings and blockers of an upgrade that makes this change.
fn against(fixture: Fixture, patch: Value) -> String {
    let mut plan = fixture.decide_on(&patch, |context, wanted| {
        change(context.job, wanted.raw.clone(), "update", context.facts)
    });
    plan.findings
        .retain(|finding| finding.severity != Severity::Info);
    codes_of(&plan.findings)
}

#[test]
fn a_change_that_could_cost_state_is_named() {
    let savepoint = || job("savepoint");
    let allowing = || job_field("allowNonRestoredState", true);
    assert_rows([
        ("a new image", against(savepoint(), new_image()), ""),
        (
            "to stateless",
            against(savepoint(), job_field("upgradeMode", "stateless")),
            "mode-weakened",
        ),
        (
            "from stateless",
            against(job("stateless"), job_field("upgradeMode", "savepoint")),
            "",
        ),
        (
            "an older Flink",
            against(savepoint(), json!({"flinkVersion": "v1_19"})),
            "lower-flink-version",
        ),
        (
            "a newer Flink",
            against(savepoint(), json!({"flinkVersion": "v2_0"})),
            "major-flink-version",
        ),
        (
            "allowNonRestoredState is turned on",
            against(savepoint(), allowing()),
            "non-restored-state",
        ),
        (
            "it was on, and meets a new program",
            against(savepoint().with_spec(allowing()), new_image()),
            "non-restored-state",
        ),
        (
            "it was on, and the program stays",
            against(
                savepoint().with_spec(allowing()),
                job_field("parallelism", 2),
            ),
            "",
        ),
    ]);
}

/// `app:2` was given a savepoint, and its JobManager's container is in that state. The operator's
/// own test says that the JobManager has started.
fn release_whose_container_is(container: Value) -> Fixture {
    let labels = json!({"app": NAME, "type": "flink-native-kubernetes", "component": "jobmanager"});
    let metadata = json!({"name": "jm", "labels": labels, "creationTimestamp": seconds_ago(29)});
    let container = merged(
        json!({"name": "flink-main-container", "image": "app:2", "imageID": "", "ready": false}),
        container,
    );
    let status = json!({"phase": "Pending", "containerStatuses": [container]});
    job("savepoint")
        .deployed(new_image())
        .with_path(OLD_PATH)
        .job_manager_is("ERROR")
        .with_deployment(true)
        .with_object(
            resources::PODS,
            json!({"metadata": metadata, "status": status}),
        )
}

fn plan_to_first_revision(fixture: &Fixture, is_automatic: bool) -> Plan {
    let world = fixture.world();
    let resource = world.resource();
    let timeline = &resource.history.timeline;
    let planning = Planning {
        past: resource.past(resource.live.as_ref().unwrap()),
        request: &Request::Rollback(RollbackOptions::default()),
        choice: Choice {
            revision: timeline.first(),
            ..Choice::default()
        },
        is_automatic,
        token: "abc",
    };
    world.decide(|facts| plan(&planning, facts))
}

/// The path that a rollback redeploys from, or what blocks it.
fn rollback(fixture: &Fixture, is_automatic: bool) -> String {
    let mut plan = plan_to_first_revision(fixture, is_automatic);
    plan.findings.retain(|finding| finding.blocks());
    if plan.is_blocked() {
        return codes_of(&plan.findings);
    }
    plan.spec.unwrap()["job"]["initialSavepointPath"]
        .as_str()
        .unwrap_or("no redeploy")
        .to_owned()
}

#[test]
fn an_automatic_rollback_redeploys_only_a_release_that_never_ran() {
    let waiting = |reason: &str| json!({"waiting": {"reason": reason}});
    let unstarted = release_whose_container_is(
        json!({"restartCount": 0, "state": waiting("ImagePullBackOff")}),
    );
    let crashed = release_whose_container_is(
        json!({"restartCount": 1, "state": waiting("CrashLoopBackOff")}),
    );
    let blind = unstarted.clone().forbidding(resources::PODS);
    assert_rows([
        ("it never started", rollback(&unstarted, true), OLD_PATH),
        (
            "it started, so it may have run",
            rollback(&crashed, true),
            "manual-restore-required",
        ),
        (
            "its pods may not be read",
            rollback(&blind, true),
            "manual-restore-required",
        ),
        (
            "a person is there to choose",
            rollback(&unstarted, false),
            "manual-restore-required",
        ),
    ]);
}
