//! Errors that pass and errors that last, under the stand-ins for the kubelet and the operators.

use streamops_lab::faults::{Call, Proxy, Treatment};
use streamops_lab::risingwave::{self, OperatorStandIn};

use crate::flink::*;

fn is_job_manager(pod: &Value) -> bool {
    pod.label("component") == Some("jobmanager")
}

fn is_task_manager(pod: &Value) -> bool {
    pod.label("component") == Some("taskmanager")
}

#[test]
fn a_mount_error_that_passes_neither_fails_an_upgrade_nor_stays_on_show() {
    for mode in ["savepoint", "last-state"] {
        let site = Site::new();
        site.job("job", mode);
        site.write("upgrade job --image app:2-late --rollback-on-failure")
            .succeeds()
            .says("FailedMount");
        assert!(
            site.ns
                .events("job")
                .iter()
                .any(|event| event["reason"] == "FailedMount")
        );
        site.assert_carried_on("job");
        assert_eq!(site.history("job"), ["1 app:1 good", "2* app:2-late good"]);
        site.read("status job")
            .item_has("/phase", "Ready")
            .never_says("FailedMount");
    }
}

#[test]
fn an_error_that_can_pass_is_a_warning_until_it_has_outlasted_the_grace() {
    for (fate, cause) in [
        (Fate::FailedMount, "configmap \\\"rules\\\" not found"),
        (Fate::RegistryDown, "no such host"),
        (Fate::MissingSecret, "CreateContainerConfigError"),
        (Fate::Unschedulable, "Insufficient memory"),
        (Fate::NotReady, "Readiness probe failed"),
    ] {
        let site = Site::new();
        site.job("job", "last-state");
        site.kubelet
            .set_fate_where(|pod| pod.text("/spec/containers/0/image") == "app:2", fate);
        site.flink.change("job", json!({"image": "app:2"}));
        site.read("wait job --error-grace 1s")
            .exits(4)
            .finds("job-failed")
            .finds("pod-failing")
            .says(cause);
        let pod = site.ns.list(kind::POD, "component=jobmanager").remove(0);
        site.read("status job")
            .item_has("/phase", "Progressing")
            .says(pod.name())
            .says(cause);
        site.read("wait job --timeout 1s").exits(5).says(cause);
        assert_eq!(site.history("job")[1], "2* app:2 unknown");
        site.kubelet.clear_fates();
        site.read("wait job").succeeds().never_says("job-failed");
    }
}

#[test]
fn an_error_that_cannot_pass_fails_whatever_the_grace() {
    for (fate, cause) in [
        (Fate::ImagePullBackOff, "not found"),
        (Fate::OutOfMemory, "OOMKilled"),
        (Fate::InitFails, "fetch-jars"),
    ] {
        let site = Site::new();
        site.job("job", "savepoint");
        site.kubelet
            .set_fate_where(|pod| pod.text("/spec/containers/0/image") == "app:2", fate);
        let upgrade =
            site.write("upgrade job --image app:2 --rollback-on-failure --error-grace 1h");
        upgrade
            .exits(4)
            .item_has("/outcome", "rolled-back")
            .says(cause);
        site.assert_carried_on("job");
    }
}

#[test]
fn a_release_that_keeps_restarting_is_rolled_back_with_its_exception() {
    let site = Site::new();
    site.job("job", "last-state");
    let upgrade =
        site.write("upgrade job --image app:2-restarts --rollback-on-failure --error-grace 1s");
    upgrade
        .exits(4)
        .item_has("/outcome", "rolled-back")
        .finds("job-exception")
        .says("cannot parse the record");
    assert_eq!(
        site.history("job"),
        [
            "1 app:1 good",
            "2 app:2-restarts rolled-back",
            "3* app:1 good"
        ]
    );
}

#[test]
fn failovers_that_the_operator_never_sees_degrade_a_job_but_one_does_not() {
    let site = Site::new();
    site.job("job", "last-state");
    site.flink.fail_over("job");
    site.flink.checkpoint("job");
    site.read("status job").item_has("/phase", "Ready");
    site.flink.fail_over("job");
    site.flink.fail_over("job");
    site.read("status job")
        .item_has("/phase", "Degraded")
        .says("at least 3 times")
        .says("cannot parse the record");
}

#[test]
fn a_write_that_restarts_nothing_is_not_blamed_for_what_ailed_the_job() {
    let site = Site::new();
    site.job("job", "last-state");
    let flags =
        "--set spec.job.upgradeMode=savepoint --max-checkpoint-age 1ms --rollback-on-failure";
    site.write(&format!("upgrade job {flags}"))
        .succeeds()
        .finds("checkpoints-overdue");
}

#[test]
fn a_dead_task_manager_is_named_until_another_has_taken_its_place() {
    let site = Site::new();
    site.job("job", "last-state");
    let pod = wait_for("a TaskManager", || {
        site.ns.list(kind::POD, "component=taskmanager").pop()
    });
    site.kubelet.set_fate_where(is_task_manager, Fate::Exited);
    site.ns.wait_until(kind::POD, pod.name(), |pod| {
        pod["status"]["phase"] == "Failed"
    });
    site.read("status job")
        .item_has("/phase", "Degraded")
        .says(pod.name())
        .says("last exit code 1");

    let metadata = json!({"name": "job-taskmanager-1-2", "labels": pod["metadata"]["labels"]});
    site.kubelet.set_fate("job-taskmanager-1-2", Fate::Ready);
    let containers = json!([{"name": "flink-main-container", "image": "app:1"}]);
    site.ns
        .apply(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {"containers": containers}}));
    site.read("wait job").succeeds();
    site.read("status job").item_has("/findings", json!([]));
}

#[test]
fn the_log_of_a_crashed_container_is_shown_masked_and_is_optional() {
    const LOG: &str = "starting with password=hunter2-hunter2\njava.lang.RuntimeException: no \
                       start\n\tat Job.main(Job.java:1)\nCaused by: \
                       java.net.UnknownHostException: kafka\n\t... 3 more\nbye\n";
    let site = Site::new();
    site.job("job", "last-state");
    let log = |treatment| {
        move |call: &Call| {
            if call.label.ends_with("/log") {
                treatment
            } else {
                Treatment::Pass
            }
        }
    };
    let proxy = Proxy::start(site.ns.lab(), site.ns.admin(), log(Treatment::Say(LOG)));
    let through_proxy = |words: &str| {
        site.ns
            .plugin(&format!("{words} -o json"))
            .user(proxy.user())
            .run()
    };
    through_proxy("upgrade job --image app:2-crash --yes")
        .exits(4)
        .says("UnknownHostException: kafka");
    through_proxy("status job")
        .finds("container-log")
        .says("password=<masked>")
        .never_says("hunter2");
    through_proxy("dump job")
        .succeeds()
        .never_says("UnknownHostException");
    proxy.set_rule(log(Treatment::Answer(403)));
    through_proxy("status job")
        .succeeds()
        .item_has("/phase", "UpgradeFailed")
        .says("you may not get pods/log");
}

#[test]
fn time_is_told_by_the_servers_clock() {
    let site = Site::new();
    site.kubelet.set_fate_where(is_job_manager, Fate::Pending);
    site.ns.apply(&application("job", "app:1", "savepoint"));
    site.flink.wait_for("job", JOB_MANAGER, "DEPLOYING");
    for (seconds, phase) in [(0, "Progressing"), (700, "Stuck")] {
        let proxy = Proxy::start(site.ns.lab(), site.ns.admin(), move |_| {
            Treatment::PassAhead(seconds)
        });
        site.ns
            .plugin("status job -o json")
            .user(proxy.user())
            .run()
            .item_has("/phase", phase);
    }
}

#[test]
fn a_first_deployment_is_not_unsafe_while_it_starts() {
    let site = Site::new();
    site.kubelet
        .set_fate_where(is_job_manager, Fate::FailedMount);
    site.ns.apply(&application("job", "app:1", "last-state"));
    site.flink.wait_for("job", ERROR, "FailedMount");
    let check = site
        .read("check job")
        .exits(6)
        .item_has("/verdict", "unknown");
    site.kubelet.clear_fates();
    site.read(&next_of(&check, "rollout-under-way")).succeeds();
    site.read("check job")
        .succeeds()
        .item_has("/verdict", "safe");
}

#[test]
fn a_wait_for_a_checkpoint_ends_with_the_first_one_after_a_failover() {
    let site = Site::new();
    site.job("job", "last-state");
    site.flink.fail_over("job");
    let mut wait = site.ns.plugin("wait job --for checkpoint").spawn();
    wait.wait_for_output("waiting");
    assert!(wait.is_running());
    site.flink.checkpoint("job");
    wait.finish()
        .succeeds()
        .stdout_has("has completed a checkpoint");
}

#[test]
fn a_gate_that_could_see_nothing_is_no_pass() {
    let site = Site::new();
    site.job("job", "last-state");
    let run = |rights, words: &str| {
        site.ns
            .plugin(&format!("{words} -o json"))
            .user(&site.ns.user(rights))
            .run()
    };
    let blind = &[("get list watch", "*.flink.apache.org")];
    run(blind, "wait job").succeeds().finds("not-readable");
    run(blind, "wait job --stable-for 300ms")
        .exits(6)
        .finds("not-observed");
    run(blind, "wait job --for checkpoint")
        .exits(6)
        .says("services/proxy");
    run(
        &[("get list watch", "pods *.flink.apache.org")],
        "wait job --stable-for 300ms",
    )
    .succeeds();
}

#[test]
fn one_failed_call_of_the_operators_is_no_restart() {
    let site = Site::new();
    site.job("job", "last-state");
    site.flink.pause();
    let set_state = |state: &str, time: &str| {
        let status = json!({"jobStatus": {"state": state, "updateTime": time}});
        site.ns.patch_status(kind::FLINK_DEPLOYMENT, "job", status);
    };
    let mut record = site
        .ns
        .plugin("record job --stable-for 4s --yes -o json")
        .spawn();
    record.wait_for_output("watching that it stays healthy");
    set_state("RECONCILING", "1");
    record.wait_for_output("RECONCILING");
    set_state("RUNNING", "2");
    record.finish().succeeds();
}

#[test]
fn state_that_goes_with_the_pods_blocks_a_plan() {
    let site = Site::new();
    site.job("kept", "savepoint");
    let no_volume =
        "upgrade kept --set 'spec.podTemplate={\"spec\": {\"priorityClassName\": \"high\"}}'";
    site.refuses(no_volume, "state-on-pod-disk")
        .says("the new spec puts on the pod's own disk");
    for mode in ["savepoint", "last-state"] {
        let scratch =
            json!({"podTemplate": {"spec": {"volumes": [{"name": "state", "emptyDir": {}}]}}});
        site.job_with(mode, mode, scratch);
        site.read(&format!("check {mode}"))
            .exits(3)
            .says("emptyDir");
        site.refuses(
            &format!("upgrade {mode} --image app:2"),
            "state-on-pod-disk",
        );
    }
}

#[test]
fn risingwave_gets_the_same_grace() {
    let ns = namespace();
    let _kubelet = ns.kubelet();
    let _operator = ns.run(OperatorStandIn::new(risingwave::Release::Newest));
    ns.apply(&risingwave::cluster("db", "v2.0.0"));
    ns.streamops("wait db").succeeds();
    ns.streamops("upgrade db --to-version v2.0.1-unreachable --yes --timeout 3s")
        .exits(5)
        .says("no such host");
    ns.streamops("wait db --error-grace 1s -o json")
        .exits(4)
        .finds("pod-failing");
}
