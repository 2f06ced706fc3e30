//! Parts of the cluster that go away while the plugin needs them.

use streamops_lab::faults::{Call, Proxy, Treatment};
use streamops_lab::process::free_port;
use streamops_lab::{flink, risingwave};

use super::stage::{NAME, Stage};
use crate::support::*;

const UPGRADE: &str = "upgrade {} --to-version v2.0.1 --yes";

fn stage() -> Stage {
    Stage::risingwave(&Lab::shared())
}

/// An upgrade that has made its write, and waits for an operator that is stopped.
fn waiting(stage: &Stage, plugin: Plugin) -> Spawned {
    stage.stop_operator();
    let mut run = plugin.spawn();
    run.wait_for_request("watch", "risingwaves");
    run
}

#[track_caller]
fn assert_upgraded_once(stage: &Stage) {
    assert_eq!(stage.live().generation(), 2);
    assert_eq!(
        stage.records(),
        [
            json!([1, null, null, null]),
            json!([2, "upgrade", true, "succeeded"])
        ]
    );
}

fn treat(
    when: impl Fn(&Call) -> bool + Send,
    treatment: Treatment,
) -> impl FnMut(&Call) -> Treatment + Send {
    move |call| {
        if when(call) {
            treatment
        } else {
            Treatment::Pass
        }
    }
}

#[test]
fn a_write_and_a_wait_outlast_a_restart_of_the_api_server() {
    let lab = Lab::start(Crds::NEWEST);
    let stage = Stage::risingwave(&lab);
    let mut upgrade = waiting(&stage, stage.plugin(UPGRADE));
    let mut wait = waiting(
        &stage,
        stage.plugin("wait {}").user(stage.namespace.admin()),
    );
    lab.stop_api_server();
    lab.start_api_server();
    assert!(
        upgrade.is_running() && wait.is_running(),
        "{}\n{}",
        upgrade.kill(),
        wait.kill()
    );
    stage.start_operator();
    upgrade
        .finish()
        .succeeds()
        .item_has("/outcome", "succeeded");
    wait.finish().succeeds();
    assert_upgraded_once(&stage);
}

/// An API server that is starting answers so, until it has read its roles and CRDs.
#[test]
fn a_passing_403_or_404_is_no_verdict() {
    for code in [403, 404] {
        let stage = stage();
        let proxy = Proxy::start(stage.namespace.lab(), &stage.user, |_| Treatment::Pass);
        let mut run = waiting(&stage, stage.plugin(UPGRADE).user(proxy.user()));
        proxy.set_rule(treat(|call| !call.is_write, Treatment::Answer(code)));
        proxy.hang_up();
        let was_denied = || {
            proxy
                .struck()
                .iter()
                .any(|call| call.label == "GET risingwaves/it")
        };
        eventually("a read of the resource", || {
            was_denied() || !run.is_running()
        });
        proxy.release();
        stage.start_operator();
        run.finish().succeeds();
        assert_upgraded_once(&stage);
    }
}

#[test]
fn a_token_that_expires_during_a_wait_is_renewed() {
    let stage = stage();
    let proxy = Proxy::start(stage.namespace.lab(), &stage.user, |_| Treatment::Pass);
    let (kubeconfig, token_file) = (
        &proxy.user().kubeconfig,
        stage.namespace.folder().join("token"),
    );
    let (old, config) = (
        stage.user.token.clone(),
        std::fs::read_to_string(kubeconfig).unwrap(),
    );
    let from_file = format!("tokenFile: {}", token_file.display());
    std::fs::write(
        kubeconfig,
        config.replace(&format!("token: {old}"), &from_file),
    )
    .unwrap();
    std::fs::write(&token_file, &old).unwrap();

    let run = waiting(&stage, stage.plugin(UPGRADE).user(proxy.user()));
    std::fs::write(&token_file, &stage.namespace.admin().token).unwrap();
    proxy.set_rule(treat(move |call| call.token == old, Treatment::Answer(401)));
    proxy.hang_up();
    stage.start_operator();
    run.finish().succeeds();
    assert_eq!(
        proxy.calls().last().unwrap().token,
        stage.namespace.admin().token
    );
    assert_upgraded_once(&stage);
}

#[test]
fn a_token_that_expires_for_good_ends_the_wait_and_a_rerun_picks_it_up() {
    let stage = stage();
    let proxy = Proxy::start(stage.namespace.lab(), &stage.user, |_| Treatment::Pass);
    let run = waiting(&stage, stage.plugin(UPGRADE).user(proxy.user()));
    proxy.set_rule(|_| Treatment::Answer(401));
    proxy.hang_up();
    run.finish()
        .exits(1)
        .says("Unauthorized")
        .item_has("/changed", true)
        .item_has("/outcome", "submitted");
    stage.start_operator();
    stage.plugin(UPGRADE).run().succeeds();
    assert_upgraded_once(&stage);
}

fn recreate(stage: &Stage, tag: &str) {
    stage.namespace.delete(stage.kind, NAME);
    stage.namespace.wait_until_gone(stage.kind, NAME);
    stage.namespace.apply(&risingwave::cluster(NAME, tag));
}

#[test]
fn a_resource_deleted_during_the_wait_is_no_success() {
    let stage = stage();
    let run = waiting(&stage, stage.plugin(UPGRADE).arg("--rollback-on-failure"));
    stage.namespace.delete(stage.kind, NAME);
    run.finish()
        .exits(4)
        .item_has("/outcome", "superseded")
        .says("deleted");
    assert!(stage.namespace.find(stage.kind, NAME).is_none());
}

#[test]
fn a_resource_recreated_unseen_with_the_wanted_spec_is_no_success() {
    let stage = stage();
    let proxy = Proxy::start(stage.namespace.lab(), &stage.user, |_| Treatment::Pass);
    let run = waiting(&stage, stage.plugin(UPGRADE).user(proxy.user()));
    proxy.set_rule(treat(|call| !call.is_write, Treatment::Hold));
    proxy.hang_up();
    eventually("the plugin to have lost its watch", || {
        !proxy.struck().is_empty()
    });
    recreate(&stage, "v2.0.1");
    stage.start_operator();
    risingwave::wait_until_rolled_out(&stage.namespace, NAME);
    proxy.release();
    run.finish()
        .exits(4)
        .item_has("/outcome", "superseded")
        .says("created again");
}

#[test]
fn a_resource_recreated_after_the_plan_is_not_written_to() {
    let stage = stage();
    let rule = treat(|call| call.label == "PATCH risingwaves/it", Treatment::Hold);
    let proxy = Proxy::start(stage.namespace.lab(), &stage.user, rule);
    let run = stage.plugin(UPGRADE).user(proxy.user()).spawn();
    eventually("the write", || !proxy.struck().is_empty());
    recreate(&stage, "v2.0.0");
    risingwave::wait_until_rolled_out(&stage.namespace, NAME);
    proxy.release();
    run.finish().exits(3).finds("plan-changed");
    assert_eq!(stage.live().generation(), 1);
    assert_eq!(
        stage.records()[1],
        json!([2, "upgrade", false, "not-attempted"])
    );
}

#[test]
fn with_the_webhook_down_nothing_changes_and_a_rerun_finishes() {
    let stage = stage();
    let namespace = &stage.namespace;
    let webhook = namespace.apply(&json!({
        "apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration",
        "metadata": {"name": format!("down-{}", namespace.name())},
        "webhooks": [{
            "name": "down.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None",
            "clientConfig": {"url": format!("https://127.0.0.1:{}/", free_port())},
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace.name()}},
            "rules": [{"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["UPDATE"], "resources": ["risingwaves"]}],
        }],
    }));
    let is_admitting = || {
        namespace
            .api()
            .patch(stage.kind, &format!("{NAME}?dryRun=All"), &json!({}))
            .is_ok()
    };
    eventually("the webhook to be in the way", || !is_admitting());
    stage
        .plugin(UPGRADE)
        .run()
        .exits(1)
        .says("down.example.com")
        .says("nothing was changed");
    assert_eq!(stage.live().generation(), 1);

    let path = format!(
        "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/{}",
        webhook.name()
    );
    namespace
        .api()
        .request(http::Method::DELETE, &path, None)
        .unwrap();
    eventually("the webhook to go", is_admitting);
    stage.plugin(UPGRADE).run().succeeds();
    assert_upgraded_once(&stage);
}

#[test]
fn with_the_operator_down_a_write_times_out_and_a_rerun_follows_it() {
    let lab = Lab::shared();
    for (stage, change) in [
        (
            Stage::application(&lab, flink::Release::V1_15, "savepoint"),
            "--image app:2",
        ),
        (Stage::pravega(&lab, kind::PRAVEGA), "--to-version 0.10.0"),
        (Stage::risingwave(&lab), "--to-version v2.0.1"),
    ] {
        let (upgrade, generation) = (
            stage.plugin(&format!("upgrade {{}} {change} --yes")),
            stage.live().generation(),
        );
        stage.stop_operator();
        upgrade
            .clone()
            .arg("--timeout=1s")
            .run()
            .exits(5)
            .item_has("/changed", true);
        stage.plugin("wait {} --timeout 0").run().exits(5);
        stage.start_operator();
        upgrade.run().succeeds();
        assert_eq!(stage.live().generation(), generation + 1);
        assert_eq!(
            stage.records()[1..],
            [json!([2, "upgrade", true, "succeeded"])]
        );
    }
}

/// With no limit on single requests, only `--timeout` can end these runs.
#[test]
fn a_server_that_falls_silent_holds_nothing_past_the_timeout() {
    let silent_from = |words: &str, label: &'static str, exit| {
        let stage = stage();
        let mut is_silent = false;
        let proxy = Proxy::start(stage.namespace.lab(), &stage.user, move |call| {
            is_silent |= call.label.starts_with(label);
            if is_silent {
                Treatment::Stall
            } else {
                Treatment::Pass
            }
        });
        let run = stage
            .plugin(&format!("{words} --timeout 3s --request-timeout 0"))
            .user(proxy.user())
            .run();
        assert!(!proxy.struck().is_empty(), "{run}");
        run.exits(exit);
    };
    std::thread::scope(|scope| {
        for (words, label, exit) in [
            ("wait {}", "GET", 1),
            ("record {} --yes", "POST secrets", 1),
            (UPGRADE, "GET", 1),
            (UPGRADE, "POST secrets", 1),
            (UPGRADE, "PATCH risingwaves", 1),
            (UPGRADE, "PATCH secrets", 5),
        ] {
            scope.spawn(move || silent_from(words, label, exit));
        }
    });
}
