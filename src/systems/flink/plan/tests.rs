//! What speaks against a change of the spec, and when a rollback takes a redeploy.

use serde_json::{Value, json};

use super::change::change;
use super::plan;
use crate::model::{Plan, Request, RollbackOptions, Severity, resources};
use crate::systems::flink::testing::*;
use crate::systems::{Choice, Planning};
use crate::testing::{JOB_ID, NAME, codes_of, merged, seconds_ago};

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

#[test]
fn state_does_not_spread_beyond_its_maximum_parallelism() {
    const MAXIMUM: &str = "pipeline.max-parallelism";
    let limited = || job("savepoint").with_spec(setting(MAXIMUM, 120));
    let asked = |parallelism: i64, maximum: i64| {
        let vertex = json!({"id": "a", "parallelism": parallelism, "maxParallelism": maximum});
        job("savepoint").with_reply(JOB_ID, json!({"vertices": [vertex]}))
    };
    let to = |parallelism: i64| job_field("parallelism", parallelism);
    let by_default = || job("savepoint").with_defaults("1.15.0", "pipeline.max-parallelism: 8");
    let replicas = |count: i64| {
        merged(
            json!({"taskManager": {"replicas": count}}),
            setting("taskmanager.numberOfTaskSlots", 4),
        )
    };
    let overriding = |value| setting("pipeline.jobvertex-parallelism-overrides", value);
    const TOO_HIGH: &str = "parallelism-too-high";
    assert_rows([
        ("above the spec's", against(limited(), to(121)), TOO_HIGH),
        ("at the spec's", against(limited(), to(120)), ""),
        (
            "above the operator's default",
            against(by_default(), to(9)),
            TOO_HIGH,
        ),
        (
            "by TaskManagers and slots",
            against(limited(), replicas(31)),
            TOO_HIGH,
        ),
        ("with fewer of them", against(limited(), replicas(30)), ""),
        (
            "above the running job's",
            against(asked(1, 16), to(17)),
            TOO_HIGH,
        ),
        ("at the running job's", against(asked(1, 256), to(256)), ""),
        ("the program fixes it", against(asked(3, 16), to(17)), ""),
        (
            "by an override",
            against(asked(1, 16), overriding("a:17")),
            TOO_HIGH,
        ),
        (
            "above the usual one, unseen",
            against(job("savepoint"), to(129)),
            TOO_HIGH,
        ),
        ("below it, unseen", against(job("savepoint"), to(128)), ""),
        (
            "another maximum",
            against(limited(), setting(MAXIMUM, 240)),
            "max-parallelism-changed",
        ),
        (
            "the one that it runs with",
            against(asked(1, 128), setting(MAXIMUM, 128)),
            "",
        ),
    ]);
}

#[test]
fn a_deployment_that_would_fail_after_the_stop_is_refused() {
    let memory = |size: &str| json!({"taskManager": {"resource": {"memory": size}}});
    let flink_2 = || json!({"flinkVersion": "v2_0"});
    let backend = |key| {
        job("savepoint")
            .with_spec(setting(key, "rocksdb"))
            .with_spec(setting("state.backend.incremental", true))
    };
    let small_parts =
        "taskmanager.memory.jvm-metaspace.size: 64m\ntaskmanager.memory.managed.size: 0";
    assert_rows([
        (
            "too little memory",
            against(job("savepoint"), memory("768m")),
            "memory-does-not-fit",
        ),
        (
            "the defaults make it fit",
            against(
                job("savepoint").with_defaults("1.15.0", small_parts),
                memory("768m"),
            ),
            "",
        ),
        (
            "it has run with it",
            against(job("savepoint").with_spec(memory("768m")), new_image()),
            "",
        ),
        (
            "one key starts another",
            against(backend("state.backend"), flink_2()),
            "overlapping-keys, major-flink-version",
        ),
        (
            "under its present name",
            against(backend("state.backend.type"), flink_2()),
            "major-flink-version",
        ),
        (
            "Flink 1 takes it",
            against(backend("state.backend"), new_image()),
            "",
        ),
    ]);
}

#[test]
fn a_setting_counts_wherever_it_is_set_and_however_it_is_spelt() {
    const DRAIN: &str = "kubernetes.operator.job.drain-on-savepoint-deletion";
    let rows = [
        (DRAIN, "true", "job-drained"),
        (DRAIN, "false", ""),
        (
            "kubernetes.operator.savepoint.dispose-on-delete",
            "true",
            "snapshot-disposed",
        ),
        (
            "kubernetes.operator.savepoint.dispose-on-delete",
            "false",
            "",
        ),
        (
            "execution.state-recovery.claim-mode",
            "CLAIM",
            "snapshot-claimed",
        ),
        (
            "execution.savepoint-restore-mode",
            "claim",
            "snapshot-claimed",
        ),
        ("execution.state-recovery.claim-mode", "NO_CLAIM", ""),
        (
            "execution.state-recovery.ignore-unclaimed-state",
            "true",
            "non-restored-state",
        ),
        (
            "execution.savepoint.ignore-unclaimed-state",
            "true",
            "non-restored-state",
        ),
        ("execution.savepoint.ignore-unclaimed-state", "false", ""),
    ];
    assert_rows(rows.into_iter().flat_map(|(key, value, expected)| {
        let in_spec = job("savepoint").with_spec(setting(key, value));
        let in_defaults = job("savepoint").with_defaults("1.15.0", &format!("{key}: {value}"));
        [in_spec, in_defaults].map(|job| (key, against(job, new_image()), expected))
    }));
}

#[test]
fn a_spec_is_refused_only_for_what_the_operators_present_defaults_lack_too() {
    let without = |key| setting(key, Value::Null);
    let no_savepoints = || without("state.savepoints.dir");
    let no_memory = || json!({"taskManager": {"resource": {"memory": null}}});
    let defaults = |file| job("savepoint").with_defaults("1.15.0", file);
    let unseen = job("savepoint").with_spec(no_savepoints());
    let lost_since = defaults("")
        .with_spec(no_savepoints())
        .with_deployed_config("state.savepoints.dir: s3://state/savepoints");
    let gained_since = defaults("state.savepoints.dir: s3://state/savepoints")
        .with_spec(merged(
            no_savepoints(),
            job_field("upgradeMode", "stateless"),
        ))
        .with_deployed_config("state.checkpoints.dir: s3://state/checkpoints");
    assert_rows([
        (
            "no directory anywhere",
            against(defaults(""), no_savepoints()),
            "invalid-spec",
        ),
        (
            "the defaults are not found",
            against(unseen, job_field("parallelism", 2)),
            "",
        ),
        (
            "removed since the deployment",
            against(lost_since, new_image()),
            "invalid-spec",
        ),
        (
            "added since the deployment",
            against(gained_since, job_field("upgradeMode", "savepoint")),
            "",
        ),
        (
            "no memory anywhere",
            against(defaults(""), no_memory()),
            "invalid-spec",
        ),
        (
            "memory in the defaults",
            against(defaults("taskmanager.memory.process.size: 2g"), no_memory()),
            "",
        ),
    ]);
}

#[test]
fn operator_1_11_would_run_flink_2_on_its_old_plan() {
    let keeps_plan = |operator, flink| {
        let job = ha_job("last-state")
            .with_spec(json!({"flinkVersion": flink}))
            .with_defaults(operator, "");
        against(job, job_field("parallelism", 4)).contains("old-plan-kept")
    };
    assert_rows([
        ("1.11 and Flink 2", keeps_plan("1.11.0", "v2_0"), true),
        ("1.12", keeps_plan("1.12.0", "v2_0"), false),
        ("Flink 1", keeps_plan("1.11.0", "v1_20"), false),
    ]);
}

#[test]
fn under_zookeeper_every_operator_would_run_flink_2_on_its_old_plan() {
    let keeps_plan = |flink, change| {
        let settings = json!({
            "high-availability.type": "zookeeper",
            "high-availability.zookeeper.quorum": "zk:2181",
        });
        let job = ha_job("last-state")
            .with_spec(json!({"flinkVersion": flink, "flinkConfiguration": settings}));
        against(job, change).contains("old-plan-kept")
    };
    let image = || json!({"image": "orders:9"});
    let by_savepoint = json!({"image": "orders:9", "job": {"upgradeMode": "savepoint"}});
    let one_path = json!({
        "image": "orders:9",
        "flinkConfiguration": {"high-availability.zookeeper.path.jobgraphs": "/jobgraphs"},
    });
    assert_rows([
        ("Flink 2", keeps_plan("v2_0", image()), true),
        ("Flink 1", keeps_plan("v1_20", image()), false),
        ("by savepoint", keeps_plan("v2_0", by_savepoint), false),
        ("with one path", keeps_plan("v2_0", one_path), false),
    ]);
}

#[test]
fn a_lower_flink_is_judged_by_the_one_that_wrote_the_state() {
    let flink = |version| json!({"flinkVersion": version});
    let is_lower = |job| against(job, flink("v1_20")).contains("lower-flink-version");
    assert_rows([
        (
            "Flink 2 never ran",
            is_lower(job("savepoint").deployed(flink("v2_0"))),
            false,
        ),
        (
            "it did",
            is_lower(job("savepoint").with_spec(flink("v2_0"))),
            true,
        ),
    ]);
}

#[test]
fn turning_the_autoscaler_off_restarts_a_job_that_it_has_scaled() {
    let enabled = |is_on: bool| setting("job.autoscaler.enabled", is_on);
    let autoscaled = || job("savepoint").with_spec(enabled(true));
    let scaled =
        || autoscaled().recorded(setting("pipeline.jobvertex-parallelism-overrides", "a:4"));
    let effect = |job: Fixture, patch| {
        let plan = job.decide_on(&patch, |context, wanted| {
            change(context.job, wanted.raw.clone(), "update", context.facts)
        });
        plan.effect.split(':').next().unwrap().to_owned()
    };
    let window = || setting("job.autoscaler.metrics.window", "5m");
    assert_rows([
        ("it has scaled", effect(scaled(), enabled(false)), "upgrade"),
        (
            "the key is removed",
            effect(scaled(), setting("job.autoscaler.enabled", Value::Null)),
            "upgrade",
        ),
        (
            "it is reset",
            effect(scaled(), job_field("autoscalerResetNonce", 1)),
            "upgrade",
        ),
        (
            "it never has",
            effect(autoscaled(), enabled(false)),
            "no restart",
        ),
        (
            "another of its options",
            effect(scaled(), window()),
            "no restart",
        ),
    ]);
}

#[test]
fn a_write_waits_for_fresh_statistics_only_while_there_is_a_job_manager_to_ask() {
    // Each failed attempt at a deployment renews this time.
    let just_now = json!({"reconciliationTimestamp": seconds_ago(1).as_millisecond()});
    let waits = |job_manager| {
        let job = job("savepoint")
            .suspended()
            .with_path(OLD_PATH)
            .with_status(json!({"reconciliationStatus": just_now}))
            .job_manager_is(job_manager);
        let plan = job.decide_on(&job_field("state", "running"), |context, wanted| {
            change(context.job, wanted.raw.clone(), "resume", context.facts)
        });
        plan.settles_at.is_some()
    };
    assert_rows([
        ("it is there", waits("READY"), true),
        ("it is gone", waits("MISSING"), false),
    ]);
}

#[test]
fn a_last_state_upgrade_to_another_zookeeper_would_not_find_the_metadata() {
    const QUORUM: &str = "high-availability.zookeeper.quorum";
    for (to, moves) in [
        ("zk-0.zk:2181,zk-1.zk:2181,zk-2.zk:2181", false),
        ("zk-1.zk.data.svc:2181", false),
        ("zk-0.zk:2181/other", true),
        ("zk-0.zk2:2181", true),
    ] {
        let job = ha_job("last-state")
            .with_spec(setting("high-availability.type", "zookeeper"))
            .with_spec(setting(QUORUM, "zk-0.zk:2181,zk-1.zk:2181"));
        assert_eq!(
            against(job, setting(QUORUM, to)).contains("no-ha"),
            moves,
            "{to}"
        );
    }
}
