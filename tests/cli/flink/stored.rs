//! A write counts as made only if the server stored it. A real API server calls our webhook.

use super::*;

/// Has a webhook apply this JSON patch to the job. Unless it `sees_trials`, a dry run passes as it is.
fn mutate_job(site: &Site, patch: Value, sees_trials: bool) {
    mutate(&site.ns, (kind::FLINK_DEPLOYMENT, "job"), move |request| {
        if sees_trials || request["dryRun"] != true {
            patch.clone()
        } else {
            json!([])
        }
    });
}

fn setting_image(image: &str) -> Value {
    json!([{"op": "add", "path": "/spec/image", "value": image}])
}

fn at_second_release() -> Site {
    let site = Site::new();
    site.job("job", "savepoint");
    site.write("upgrade job --image app:2").succeeds();
    site
}

#[test]
fn a_change_that_a_webhook_undoes_is_refused_and_is_no_success_in_history() {
    let site = at_second_release();
    mutate_job(&site, setting_image("app:2"), true);
    site.write("upgrade job --image app:3")
        .exits(3)
        .finds("not-stored")
        .says("spec.image")
        .never_says("already as wanted");
    site.write("rollback job").exits(3).finds("not-stored");
    assert_eq!(site.history("job")[..2], ["1 app:1 good", "2* app:2 good"]);
    site.read("history job --revision 3")
        .item_has("/applied", false)
        .item_has("/outcome", "refused");
}

#[test]
fn a_trial_that_passed_does_not_vouch_for_the_write() {
    let site = at_second_release();
    mutate_job(&site, setting_image("app:2"), false);
    site.write("upgrade job --image app:3")
        .exits(3)
        .finds("not-stored");
    site.write("upgrade job --image app:3 --set spec.job.parallelism=3")
        .exits(4)
        .finds("not-stored")
        .item_has("/changed", true)
        .item_has("/version", "app:2");
    let history = site.read("history job").items();
    let claims_success =
        |revision: &Value| revision["version"] == "app:3" && revision["applied"] == true;
    assert!(!history.iter().any(claims_success), "{history:#?}");
}

#[test]
fn a_nonce_that_a_webhook_removes_restarts_nothing() {
    let site = at_second_release();
    let path = "/spec/restartNonce";
    mutate_job(
        &site,
        json!([{"op": "add", "path": path, "value": 0}, {"op": "remove", "path": path}]),
        true,
    );
    site.write("restart job").exits(3).finds("not-stored");
}

#[test]
fn a_webhook_that_adds_a_default_or_names_a_mirror_is_no_failure() {
    let site = at_second_release();
    let mut patch = setting_image("mirror.example/app:1");
    let default = json!({"op": "add", "path": "/spec/imagePullPolicy", "value": "Always"});
    patch.as_array_mut().unwrap().push(default);
    mutate_job(&site, patch, true);
    site.write("rollback job")
        .succeeds()
        .item_has("/version", "mirror.example/app:1")
        .item_has("/proof", "restored")
        .never_says("not-stored");
}

#[test]
fn a_manifest_that_was_saved_before_another_change_does_not_undo_it() {
    let site = Site::new();
    let save = |image: &str| {
        let live = site.ns.get(kind::FLINK_DEPLOYMENT, "job");
        merged(live, json!({"spec": {"image": image}})).to_string()
    };
    let apply = |file: &str| {
        site.ns
            .plugin("upgrade -f - --yes -o json")
            .stdin(file)
            .run()
    };
    site.job("job", "savepoint");
    let stale = save("app:2");
    site.flink.change("job", json!({"job": {"parallelism": 8}}));
    site.flink.settled("job");
    apply(&stale)
        .exits(3)
        .finds("stale-manifest")
        .writes_nothing();

    let fresh = save("app:2");
    site.ns.patch_status(
        kind::FLINK_DEPLOYMENT,
        "job",
        json!({"clusterInfo": {"seen": "later"}}),
    );
    apply(&fresh).succeeds();
    assert_eq!(site.spec("job")["job"]["parallelism"], 8);
    // Its own write has moved the generation, and that is no reason to refuse a rerun.
    apply(&fresh).succeeds().writes_nothing();
}
