//! `upgrade`: its plan, its blockers, and how it ends.

use super::*;

#[test]
fn the_plan_says_where_the_state_comes_from_and_the_job_proves_it() {
    let site = Site::new();
    site.job("savepoint", "savepoint");
    site.job("ha", "last-state");
    site.flink
        .deploy(&application_without_ha("cancel", "app:1", "last-state"));
    for (name, effect) in [
        ("savepoint", "stops the job with a savepoint"),
        ("ha", "keeps its HA metadata"),
        ("cancel", "cancels the job"),
    ] {
        let run = site
            .write(&format!("upgrade {name} --to-version 2 --require-proof"))
            .succeeds()
            .item_has("/version", "app:2")
            .says(effect);
        run.says(&format!(
            "restored from checkpoint {}",
            site.flink.ledger(name).restored().unwrap().id
        ));
        site.assert_carried_on(name);
        site.write(&format!("upgrade {name} --to-version 2"))
            .succeeds()
            .item_has("/outcome", "unchanged")
            .writes_nothing();
    }
}

#[test]
fn a_change_that_needs_no_restart_causes_none() {
    for release in RELEASES {
        let site = Site::of(release);
        site.job("job", "savepoint");
        site.write("upgrade job --set spec.job.upgradeMode=last-state --timeout 60s")
            .succeeds()
            .says("no restart");
        assert_eq!(site.flink.ledger("job").deployments, 1);
    }
}

#[test]
fn a_job_that_starts_empty_is_exit_7_and_one_that_cannot_be_asked_is_not_verified() {
    let site = Site::new();
    site.job("job", "savepoint");
    let user = site.ns.user(&[(
        "get list watch patch create",
        "*.flink.apache.org configmaps secrets pods events deployments.apps",
    )]);
    site.ns
        .plugin("upgrade job --image app:2 --yes --require-proof -o json")
        .user(&user)
        .run()
        .exits(6)
        .finds("state-not-verified")
        .says("services/proxy");
    site.flink.lose_state_at_next_start("job");
    site.write("upgrade job --image app:3 --rollback-on-failure")
        .exits(7)
        .finds("state-lost")
        .says("not rolled back");
    site.write("upgrade job --image app:3")
        .exits(7)
        .writes_nothing();
}

#[test]
fn what_the_operator_would_reject_is_refused_before_it_is_written() {
    let site = Site::new();
    site.job("job", "savepoint");
    // Defaults that are not found may hold the directory.
    site.write("upgrade job --set spec.flinkConfiguration.state.savepoints.dir=null --dry-run")
        .succeeds()
        .finds("invalid-spec");
    let file = format!("kubernetes.operator.watched.namespaces: {}", site.ns.name());
    site.ns.apply(&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "flink-operator-config"}, "data": {"flink-conf.yaml": file}}));
    for change in [
        "spec.flinkConfiguration.state.savepoints.dir=null",
        "spec.flinkConfiguration.state.checkpoints.dir=null",
        "spec.flinkConfiguration.kubernetes.cluster-id=x",
        "spec.mode=standalone",
        "spec.job=null",
        "spec.job.parallelism=0",
        "spec.serviceAccount=null",
        "spec.taskManager.resource.memory=lots",
        "spec.job.savepointRedeployNonce=1",
    ] {
        site.refuses(
            &format!("upgrade job --set {change} --accept invalid-spec"),
            "invalid-spec",
        );
    }
    site.refuses("upgrade job --set spec.job.paralelism=4", "unknown-field")
        .says("spec.job.paralelism");
    site.refuses("upgrade job --set spec.job.parallelism=many", "rejected");
    site.write("upgrade job --image app:").exits(2);
}

#[test]
fn rollback_on_failure_goes_back_and_exits_4() {
    for release in [Release::V1_15, Release::V1_6] {
        let site = Site::of(release);
        for (mode, tag) in [("savepoint", "missing"), ("last-state", "crash")] {
            site.job(mode, mode);
            let upgrade = format!(
                "upgrade {mode} --image app:2-{tag} --rollback-on-failure --request-id \
                 deploy-{mode}"
            );
            site.write(&upgrade)
                .exits(4)
                .item_has("/outcome", "rolled-back")
                .item_has("/version", "app:1");
            site.assert_carried_on(mode);
            site.write(&upgrade)
                .exits(4)
                .item_has("/outcome", "rolled-back")
                .writes_nothing();
        }
    }
}

#[test]
fn rollback_on_failure_says_why_where_going_back_is_not_safe() {
    let site = Site::with(
        Release::V1_15,
        FlinkOperator::missing_unstarted_job_managers,
    );
    site.job("job", "savepoint");
    // A container that has started may have run the job.
    site.write("upgrade job --image app:2-crash --rollback-on-failure")
        .exits(4)
        .item_has("/outcome", "failed")
        .says("not rolled back")
        .says("--with-state");
    assert_eq!(site.spec("job")["image"], "app:2-crash");
}

#[test]
fn stable_for_counts_a_crash_after_a_good_start_as_a_failure() {
    let site = Site::new();
    site.job("job", "last-state");
    let mut upgrade = site
        .ns
        .plugin("upgrade job --image app:2 --stable-for 10m --rollback-on-failure --yes -o json")
        .spawn();
    upgrade.wait_for_output("watching that it stays healthy");
    site.flink.set_job_state("job", JobState::Restarting);
    upgrade
        .finish()
        .exits(4)
        .finds("unstable")
        .item_has("/outcome", "rolled-back");
    site.assert_carried_on("job");
}

#[test]
fn savepoint_takes_one_first_and_a_failed_one_stops_the_upgrade() {
    for release in [Release::V1_15, Release::V1_6] {
        let site = Site::of(release);
        site.job("job", "last-state");
        site.write("upgrade job --image app:2 --savepoint")
            .succeeds();
        assert_eq!(site.flink.ledger("job").savepoints.len(), 1);
        site.flink
            .let_savepoints(streamops_lab::flink::Savepoints::Fail);
        site.write("upgrade job --image app:3 --savepoint")
            .exits(4)
            .finds("savepoint-failed");
        assert_eq!(site.spec("job")["image"], "app:2");
    }
}

#[test]
fn after_a_timeout_the_same_command_follows_on() {
    let site = Site::new();
    site.job("job", "savepoint");
    site.flink.pause();
    site.write("upgrade job --image app:2 --timeout 1s")
        .exits(5)
        .item_has("/changed", true);
    site.flink.resume();
    site.write("upgrade job --image app:2")
        .succeeds()
        .finds("carried-on")
        .item_has("/outcome", "succeeded")
        .item_has("/changed", false);
    assert_eq!(site.history("job"), ["1 app:1 good", "2* app:2 good"]);
}

#[test]
fn allow_non_restored_state_under_last_state_is_warned_of_with_a_way_out() {
    let site = Site::new();
    site.job_with(
        "job",
        "last-state",
        json!({"job": {"allowNonRestoredState": true}}),
    );
    let plan = site
        .read("upgrade job --image app:2 --dry-run")
        .succeeds()
        .says("ignore allowNonRestoredState");
    site.write(&next_of(&plan, "ha-restore-risk")).succeeds();
    site.read("upgrade job --image app:2 --dry-run")
        .succeeds()
        .never_says("ha-restore-risk");
}

#[test]
fn a_session_cluster_restarts_only_if_ha_brings_its_jobs_back() {
    let site = Site::new();
    site.flink.deploy(&session_cluster("ha", "flink:1"));
    site.flink.deploy(&merged(
        session_cluster("bare", "flink:1"),
        json!({"spec": settings(json!({"high-availability.type": null}))}),
    ));
    for cluster in ["ha", "bare"] {
        site.flink.deploy(&session_job(
            &format!("{cluster}-job"),
            cluster,
            "orders-1.jar",
            "savepoint",
        ));
    }
    site.refuses("upgrade bare --image flink:2", "session-jobs")
        .says("bare-job");
    site.refuses(
        "upgrade ha --set spec.flinkConfiguration.high-availability.type=zookeeper",
        "session-jobs",
    );
    site.write("upgrade ha --image flink:2")
        .succeeds()
        .says("ha-job")
        .item_has("/proof", "not-verified");
    site.ns.delete(kind::FLINK_DEPLOYMENT, "bare");
    site.read("status bare")
        .item_has("/phase", "Deleting")
        .says("bare-job")
        .writes_nothing();
}

#[test]
fn a_change_that_only_the_generation_shows_is_not_judged_from_the_old_status() {
    let site = Site::of(Release::V1_10);
    site.job("job", "savepoint");
    site.flink.pause();
    let rescale =
        "upgrade job --set spec.flinkConfiguration.pipeline.jobvertex-parallelism-overrides=a:4";
    site.write(&format!("{rescale} --timeout 1s")).exits(5);
    site.flink.resume();
    site.write(rescale).succeeds();
    site.assert_carried_on("job");
}

#[test]
fn a_write_that_was_only_submitted_is_proved_by_its_rerun() {
    let site = Site::new();
    site.job("job", "savepoint");
    site.flink.lose_state_at_next_start("job");
    site.write("upgrade job --image app:2 --wait=false")
        .succeeds()
        .item_has("/outcome", "submitted");
    site.write("upgrade job --image app:2").exits(7);
}

#[test]
fn last_state_cannot_carry_a_job_into_a_spec_without_ha() {
    let site = Site::new();
    site.job("job", "last-state");
    let drop_ha = "upgrade job --set spec.flinkConfiguration.high-availability.type=null";
    let refused = site.refuses(drop_ha, "no-ha");
    site.write(&next_of(&refused, "no-ha")).succeeds();
    site.write(drop_ha).succeeds();
    site.assert_carried_on("job");
}

#[test]
fn another_kind_of_ha_cannot_take_over_the_last_state() {
    let site = Site::new();
    site.job("job", "last-state");
    site.refuses(
        "upgrade job --set spec.flinkConfiguration.high-availability.type=zookeeper",
        "no-ha",
    );
}

#[test]
fn a_risk_accepted_for_an_upgrade_is_not_accepted_for_its_automatic_rollback() {
    let site = Site::new();
    site.job("job", "savepoint");
    let change = "--image app:2-missing --set spec.job.upgradeMode=stateless";
    site.write(&format!(
        "upgrade job {change} --accept mode-weakened --rollback-on-failure"
    ))
    .exits(4)
    .item_has("/outcome", "failed")
    .says("not rolled back");
}

#[test]
fn diff_shows_a_change_of_mode_between_recorded_specs() {
    let site = Site::new();
    site.job("job", "savepoint");
    site.write("upgrade job --image app:2").succeeds();
    site.write("upgrade job --image app:3 --set spec.job.upgradeMode=last-state")
        .succeeds();
    site.read("diff job")
        .item_has("/changes/1/path", "spec.job.upgradeMode");
}

#[test]
fn an_error_that_comes_and_goes_still_ends_the_upgrade_and_its_rollback() {
    let site = Site::with(Release::V1_15, FlinkOperator::flickering);
    site.job("job", "last-state");
    site.write("upgrade job --image app:2-missing --rollback-on-failure")
        .exits(4)
        .item_has("/outcome", "rolled-back");
    site.assert_carried_on("job");
}

/// Real Flink answers 500 for as long as it has cached the job as initializing.
#[test]
fn a_job_manager_that_fails_just_after_the_start_is_asked_again() {
    use streamops_lab::faults::{Call, Proxy, Treatment};
    let site = Site::new();
    site.job("job", "savepoint");
    let rule = |call: &Call| {
        let is_first_question = call.label.ends_with("/checkpoints") && call.occurrence == 1;
        if is_first_question {
            Treatment::Answer(500)
        } else {
            Treatment::Pass
        }
    };
    let proxy = Proxy::start(site.ns.lab(), site.ns.admin(), rule);
    site.ns
        .plugin("upgrade job --image app:2 --require-proof --yes")
        .user(proxy.user())
        .run()
        .succeeds();
    assert_eq!(proxy.struck().len(), 1);
}

#[test]
fn a_session_cluster_is_not_restarted_over_a_job_that_its_metadata_has_lost() {
    let site = Site::new();
    site.flink.deploy(&session_cluster("session", "flink:1"));
    site.flink
        .deploy(&session_job("a", "session", "orders-1.jar", "savepoint"));
    let b = site
        .flink
        .deploy(&session_job("b", "session", "orders-1.jar", "savepoint"));
    let id = b.text("/status/jobStatus/jobId");
    site.read("check session").succeeds();
    site.flink.pause();

    site.ns
        .delete(kind::CONFIG_MAP, &format!("session-{id}-config-map"));
    site.refuses("restart session", "ha-metadata-missing")
        .says("session job b");
    site.ns.patch(
        kind::CONFIG_MAP,
        "session-cluster-config-map",
        json!({"data": {format!("jobGraph-{id}"): null}}),
    );
    site.refuses("restart session", "ha-job-graph-missing")
        .says("session job b");
    site.read("check session").exits(3);
}

#[test]
fn an_edit_of_what_the_operator_may_rewrite_counts_as_a_restart() {
    let site = Site::new();
    let without_mode = |mode: Value, settings| json!({"mode": mode, "flinkConfiguration": settings, "job": {"upgradeMode": null}});
    site.job_with(
        "job",
        "savepoint",
        without_mode(
            Value::Null,
            json!({"job.autoscaler.memory.tuning.enabled": "true"}),
        ),
    );
    site.refuses(
        "upgrade job --set spec.taskManager.resource.memory=4096m",
        "state-discarded",
    );
    site.refuses("upgrade job --set spec.mode=native", "state-discarded");

    site.job_with(
        "reactive",
        "savepoint",
        without_mode(json!("standalone"), json!({"scheduler-mode": "reactive"})),
    );
    site.read("upgrade reactive --set spec.job.parallelism=3 --dry-run")
        .succeeds()
        .says("in place");
    site.refuses(
        "upgrade reactive --set spec.jobManager.replicas=2",
        "state-discarded",
    );
}

#[test]
fn a_manifest_does_not_take_the_path_from_a_job_that_has_yet_to_start_from_it() {
    let site = Site::new();
    site.flink.pause();
    let from_a_path = json!({"spec": {"job": {"initialSavepointPath": "s3://bucket/savepoint-1"}}});
    site.ns.apply(&merged(
        application("job", "app:1", "savepoint"),
        from_a_path,
    ));
    let from_git = application("job", "app:2", "savepoint").to_string();
    let run = site
        .ns
        .plugin("upgrade -f - --yes -o json")
        .stdin(from_git)
        .run();
    run.exits(3)
        .finds("state-discarded")
        .says("s3://bucket/savepoint-1")
        .writes_nothing();
}

#[test]
fn a_release_that_never_started_is_rolled_back_even_where_the_operator_cannot_tell() {
    let site = Site::with(
        Release::V1_15,
        FlinkOperator::missing_unstarted_job_managers,
    );
    site.job("job", "savepoint");
    site.write("upgrade job --image app:2-missing --rollback-on-failure")
        .exits(4)
        .item_has("/outcome", "rolled-back")
        .item_has("/proof", "restored");
    assert_eq!(site.spec("job")["job"]["savepointRedeployNonce"], 1);
    site.assert_carried_on("job");
}

#[test]
fn an_option_that_is_set_while_a_job_first_starts_is_no_loss_of_state() {
    let site = Site::new();
    site.kubelet.set_fate_where(|_| true, Fate::Pending);
    site.ns.apply(&application("job", "app:1", "savepoint"));
    site.flink.wait_for("job", JOB_MANAGER, "DEPLOYING");
    let option = "spec.flinkConfiguration.kubernetes.operator.periodic.savepoint.interval=6h";
    let mut upgrade = site
        .ns
        .plugin(&format!("upgrade job --set {option} --yes"))
        .spawn();
    upgrade.wait_for_output("starting the JobManager");
    site.kubelet.clear_fates();
    upgrade.finish().succeeds().never_says("unplanned-restart");
}

#[test]
fn a_standing_acceptance_is_shown_in_each_plan_and_kept_in_history() {
    let site = Site::new();
    site.job("job", "savepoint");
    let weaken = |standing: &str| {
        let words = "upgrade job --set spec.job.upgradeMode=stateless --yes";
        site.ns
            .plugin(words)
            .env("STREAMOPS_ACCEPT", standing)
            .run()
    };
    weaken("").exits(3).never_says("STREAMOPS_ACCEPT");
    weaken("mode-weakend")
        .exits(2)
        .says("did you mean mode-weakened");
    weaken("gitops-may-revert")
        .exits(3)
        .says("gitops-may-revert, because of STREAMOPS_ACCEPT");
    weaken("gitops-may-revert,mode-weakened").succeeds();
    let history = site.read("history job").items();
    assert_eq!(
        history.last().unwrap()["accepted"],
        json!(["mode-weakened"])
    );
}

#[test]
fn a_password_in_a_message_is_not_stored() {
    let site = Site::new();
    site.job("job", "savepoint");
    site.write("upgrade job --image app:2 --history-store configmap -m password=hunter2")
        .succeeds();
    let maps = site.ns.list(kind::CONFIG_MAP, "");
    let records = maps
        .iter()
        .filter_map(|map| map["binaryData"]["record"].as_str());
    let unpack = |packed: &str| {
        let bytes = base64::Engine::decode(&base64::prelude::BASE64_STANDARD, packed).unwrap();
        std::io::read_to_string(flate2::read::GzDecoder::new(&bytes[..])).unwrap()
    };
    let stored: String = records.map(unpack).collect();
    assert!(
        stored.contains("password=<masked>") && !stored.contains("hunter2"),
        "{stored}"
    );
}
