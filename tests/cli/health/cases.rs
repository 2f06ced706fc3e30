//! Situations that people meet, each beside a healthy twin. The files are constructed, not
//! captured.

use crate::support::*;

fn run(words: &str, case: &str) -> Outcome {
    Plugin::offline(&format!("{words} --from-dump"))
        .arg(fixture("health").join(format!("{case}.yaml")))
        .run()
}

#[test]
fn what_is_wrong_is_named_with_its_cause() {
    for (case, name, phase, code, cause) in [
        (
            "health-suspended-job-runs",
            "invoices",
            "Degraded",
            "runs-while-suspended",
            "without the state",
        ),
        (
            "health-checkpoints-failing",
            "refunds",
            "Degraded",
            "checkpoints-overdue",
            "Asynchronous task checkpoint",
        ),
        (
            "health-failover-loop",
            "scores",
            "Degraded",
            "checkpoints-overdue",
            "failed over 190 times",
        ),
        (
            "health-meta-oom-loop",
            "views",
            "Degraded",
            "pod-failing",
            "OOMKilled",
        ),
        (
            "error-deploy-throws",
            "prices",
            "UpgradeFailed",
            "job-failed",
            "the parts exceed the total",
        ),
        (
            "error-redeploy-loop",
            "stock",
            "Stuck",
            "job-failed",
            "nodes is forbidden",
        ),
        (
            "error-task-managers-keep-dying",
            "orders",
            "UpgradeFailed",
            "pod-failing",
            "had to replace",
        ),
        (
            "stall-deletion-savepoint",
            "emails",
            "Deleting",
            "deletion-waits",
            "needs a running job",
        ),
        (
            "stall-init-container",
            "parcels",
            "UpgradeFailed",
            "pod-failing",
            "-c fetch-jar",
        ),
        (
            "stall-quota",
            "search",
            "UpgradeFailed",
            "pod-not-created",
            "team-cpu",
        ),
        (
            "stall-pravega-race",
            "streams",
            "UpgradeFailed",
            "operator-race",
            "not found",
        ),
        (
            "other-session-job-not-submitted",
            "totals",
            "UpgradeFailed",
            "job-failed",
            "no space left",
        ),
        (
            "other-compute-crashes",
            "views",
            "Degraded",
            "pod-failing",
            "views-compute-0",
        ),
        (
            "other-bookkeeper-no-status",
            "ledgers",
            "Pending",
            "status-empty",
            "is it running",
        ),
    ] {
        run(&format!("status {name} -o json"), case)
            .item_has("/phase", phase)
            .finds(code)
            .says(cause);
        assert_ne!(run(&format!("wait {name}"), case).code, Some(0), "{case}");
    }
}

#[test]
fn the_healthy_twins_raise_no_alarm() {
    for (case, name, phase) in [
        ("healthy-job", "orders", "Ready"),
        ("healthy-risingwave", "views", "Ready"),
        ("healthy-suspended", "invoices", "Suspended"),
        ("healthy-starting", "parcels", "Progressing"),
        ("healthy-upgrade-under-way", "prices", "Progressing"),
    ] {
        run(&format!("status {name} -o json"), case)
            .item_has("/phase", phase)
            .item_has("/findings", json!([]));
    }
    run("status ledgers -o json", "other-bookie-restarted-once").item_has("/phase", "Ready");
}

#[test]
fn what_is_only_slow_is_neither_failed_nor_ready() {
    for case in [
        "healthy-rescale-after-old-failure",
        "healthy-five-pods-await-nodes",
        "stall-checkpoints-set-in-code",
    ] {
        run("status orders -o json", case).item_has("/phase", "Progressing");
    }
}

#[test]
fn no_part_of_a_secret_shows_in_an_exception_that_is_cut_short() {
    run("status orders", "error-quotes-long-secret")
        .says("<masked>")
        .never_says("correct");
    run("status orders", "error-quotes-secret-lines")
        .says("<masked>")
        .never_says("SECRET");
}

#[test]
fn a_set_asks_the_job_manager_of_a_job_that_has_just_changed_state() {
    run("status flink -o json", "health-failover-loop").item_has("/phase", "Degraded");
    run("status flink -o json", "stall-init-container").item_has("/phase", "UpgradeFailed");
    run("status flink -o json", "health-checkpoints-failing").item_has("/phase", "Ready");
    run(
        "status flink --max-checkpoint-age 1h -o json",
        "health-checkpoints-failing",
    )
    .item_has("/phase", "Degraded");
}

#[test]
fn the_flags_move_the_limits() {
    run(
        "status refunds --max-checkpoint-age 100h -o json",
        "health-checkpoints-failing",
    )
    .item_has("/phase", "Ready");
    run(
        "status orders --max-checkpoint-age 10s -o json",
        "healthy-job",
    )
    .item_has("/phase", "Degraded");
    run("status search --error-grace 2h -o json", "stall-quota")
        .item_has("/phase", "Progressing")
        .says("team-cpu");
    // No grace helps a container that keeps exiting, or a configuration that Flink rejects.
    run("wait parcels --error-grace 2h", "stall-init-container").exits(4);
    run("wait prices --error-grace 2h", "error-deploy-throws").exits(4);
}

#[test]
fn a_start_in_which_nothing_moves_expires() {
    let starting = std::fs::read_to_string(fixture("health/healthy-starting.yaml")).unwrap();
    for (time, phase) in [("12:09:00", "Progressing"), ("12:10:00", "Stuck")] {
        let later = starting.replace(
            "time: '2026-12-01T12:00:00Z'",
            &format!("time: '2026-12-01T{time}Z'"),
        );
        Plugin::offline("status parcels -o json --from-dump -")
            .stdin(later)
            .run()
            .item_has("/phase", phase);
    }
}

#[test]
fn check_says_how_far_back_a_restart_would_go() {
    run("check refunds -o json", "health-checkpoints-failing")
        .succeeds()
        .finds("checkpoints-overdue")
        .says("back 3d");
    run("check orders -o json", "healthy-job")
        .succeeds()
        .never_says("overdue");
    run("status orders", "healthy-job").stdout_has("20s");
}

#[test]
fn check_knows_state_that_goes_with_the_pods() {
    run(
        "check clicks --for upgrade -o json",
        "plan-state-on-pod-disk",
    )
    .exits(3)
    .finds("state-on-pod-disk");
    run(
        "check clicks --for upgrade -o json",
        "healthy-state-on-claim",
    )
    .succeeds()
    .item_has("/verdict", "safe");
}

#[test]
fn a_wait_for_a_checkpoint_needs_one_since_the_last_restore() {
    run("wait orders --for checkpoint", "healthy-job").succeeds();
    run(
        "wait scores --for checkpoint --max-checkpoint-age 9h",
        "health-failover-loop",
    )
    .exits(5);
    run(
        "wait orders --for checkpoint -o json",
        "healthy-no-periodic-checkpoints",
    )
    .exits(3)
    .finds("unsupported");
    run("wait views --for checkpoint -o json", "healthy-risingwave")
        .exits(3)
        .finds("unsupported");
}

fn diff(manifest: &str, case: &str) -> Outcome {
    Plugin::offline("diff -o json -f")
        .arg(fixture("health").join(format!("{manifest}.yaml")))
        .arg("--from-dump")
        .arg(fixture("health").join(format!("{case}.yaml")))
        .run()
        .succeeds()
}

#[test]
fn a_change_that_the_job_could_not_come_back_from_is_named() {
    for (manifest, code, severity) in [
        (
            "plan-parallelism-above-max",
            "parallelism-too-high",
            "blocker",
        ),
        ("plan-taskmanager-memory", "memory-does-not-fit", "blocker"),
        ("plan-flink-1-to-2", "major-flink-version", "warning"),
    ] {
        diff(manifest, "healthy-job")
            .item_has("/findings/0/code", code)
            .item_has("/findings/0/severity", severity);
    }
    diff("healthy-change", "healthy-job").item_has("/findings", json!([]));
}

#[test]
fn a_session_cluster_is_judged_by_the_jobs_that_its_job_manager_runs() {
    let busy = "session-jobs-without-resources";
    run("check sql -o json", busy)
        .exits(3)
        .says("hourly-totals")
        .says("late-parcels");
    diff("healthy-session-change", busy)
        .item_has("/findings/0/code", "session-jobs")
        .item_has("/findings/0/severity", "blocker");
    for idle in ["healthy-session", "session-state-finished"] {
        diff("healthy-session-change", idle).item_has("/findings", json!([]));
    }
}

#[test]
fn a_blue_green_pair_is_judged_by_the_side_that_exists() {
    for (case, phase) in [
        ("bluegreen-only-green", "Progressing"),
        ("healthy-bluegreen", "Ready"),
    ] {
        run("status routes -o json", case)
            .item_has("/phase", phase)
            .says("routes:1.5");
    }
}

#[test]
fn an_operator_upgrade_is_judged_only_as_far_as_the_rules_go() {
    for (case, release, verdict) in [
        ("operator-upgrade-jar-scheme", "1.15.0", "unsafe"),
        ("operator-upgrade-jar-scheme", "1.14.0", "safe"),
        ("healthy-session-job", "1.15.0", "safe"),
        ("healthy-session-job", "1.15.9", "safe"),
        ("healthy-session-job", "1.16.0", "unknown"),
    ] {
        let words = format!("check totals --for upgrade --operator-version {release} -o json");
        run(&words, case).item_has("/verdict", verdict);
    }
    let check = |release| {
        let words = format!("check views --operator-version {release} -o json");
        run(&words, "operator-upgrade-old-crd")
    };
    check("0.13.0").finds("crd-outdated");
    check("0.6.0").never_says("crd-outdated");
    check("0.99.0").exits(6).finds("newer-than-rules");
}

#[test]
fn the_name_of_a_column_is_no_secret() {
    run("status visits", "masking-plain-words").never_says("<masked>");
    run("status visits", "healthy-secret-masked").says("login with <masked> was refused");
}

/// Runs on a case in which one text stands for another.
fn run_altered(words: &str, case: &str, old: &str, new: &str) -> Outcome {
    let text = std::fs::read_to_string(fixture("health").join(format!("{case}.yaml"))).unwrap();
    assert!(text.contains(old), "{case} lacks {old}");
    Plugin::offline(&format!("{words} -o json --from-dump -"))
        .stdin(text.replace(old, new))
        .run()
}

#[test]
fn a_job_manager_that_answers_is_believed_over_the_operators_error() {
    let (ready, error) = ("DeploymentStatus: READY", "DeploymentStatus: ERROR");
    run_altered("check sql", "session-jobs-without-resources", ready, error).finds("session-jobs");
}

#[test]
fn a_jar_at_a_private_address_stands_in_the_way_of_operator_1_15() {
    let words = "check totals --for upgrade --operator-version 1.15.0";
    for (host, verdict) in [
        ("10.0.3.7", "unsafe"),
        ("nexus.tools.svc", "unknown"),
        ("repo.example.com", "safe"),
    ] {
        run_altered(
            words,
            "healthy-session-job",
            "https://",
            &format!("https://{host}/"),
        )
        .item_has("/verdict", verdict);
    }
}

#[test]
fn a_key_that_routes_alerts_is_a_secret_and_one_that_sorts_rows_is_not() {
    for (flag, is_masked) in [("--pagerduty-routing-key", true), ("--sort-key", false)] {
        let run = run_altered(
            "history visits --revision 2",
            "masking-plain-words",
            "--sort-key",
            flag,
        );
        assert_eq!(
            run.succeeds().stdout.contains("<masked>"),
            is_masked,
            "{flag}"
        );
    }
}
