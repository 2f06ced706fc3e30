//! Rehearsals on an API server that runs no pod. `real_node::rehearsals` runs the probe itself.

use super::*;

/// The Jobs that a dry run prints.
#[track_caller]
fn printed_jobs(run: &Outcome) -> Vec<Value> {
    let documents = run.stdout.split("---\n").skip(1);
    documents
        .map(|text| serde_yaml::from_str(text).unwrap())
        .collect()
}

#[test]
fn a_dry_run_prints_pods_that_are_as_restricted_as_the_jobs_and_hold_no_secret() {
    let site = Site::new();
    let main = json!({
        "name": "flink-main-container", "env": [{"name": "DB_PASSWORD", "value": "hunter2-in-env"}],
        "securityContext": {"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}},
    });
    let context = json!({"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}});
    let spec = json!({
        "podTemplate": {"spec": {"securityContext": context, "containers": [main]}},
        "flinkConfiguration": {"s3.secret-key": "hunter2-in-settings"},
        "job": {"args": ["--password", "hunter2-in-args"]},
    });
    site.job_with("job", "stateless", spec);
    let run = site
        .read_as_table("rehearse job --image app:2 --dry-run")
        .succeeds();
    let run = run.says("main()").never_says("hunter2");
    assert!(
        run.writes()
            .iter()
            .all(|request| request.resource != "jobs")
    );

    site.flink.pause();
    let restricted =
        json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}});
    site.ns.patch(kind::NAMESPACE, site.ns.name(), restricted);
    let jobs = printed_jobs(&run);
    assert_eq!(jobs.len(), 2);
    for job in jobs {
        assert_eq!(job["spec"]["activeDeadlineSeconds"], 600);
        assert!(job["spec"]["ttlSecondsAfterFinished"].is_number());
        let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": job.name()}});
        site.ns.apply(&merged(job["spec"]["template"].clone(), pod));
    }
}

#[test]
fn main_is_run_only_when_somebody_has_said_so() {
    let site = Site::new();
    site.job("job", "savepoint");
    site.read_as_table("rehearse job --image app:2")
        .exits(2)
        .says("main()")
        .writes_nothing();
    let plan = site.read_as_table("upgrade job --image app:2 --rehearse --dry-run");
    let plan = plan
        .succeeds()
        .stdout_has("1. rehearse: run main()")
        .stdout_has("kind: Job");
    let plain = site.write("upgrade job --image app:2").succeeds();
    for run in [plan, plain] {
        assert!(
            run.writes()
                .iter()
                .all(|request| request.resource != "jobs")
        );
    }
}

#[test]
fn a_probe_that_never_answers_is_exit_6_and_is_removed() {
    let site = Site::new();
    site.job("job", "savepoint");
    site.write("rehearse job --image app:2 --timeout 1s")
        .exits(6)
        .item_has("/verdict", "unknown")
        .finds("not-rehearsed");
    assert!(site.ns.list(kind::JOB, "").is_empty());
    assert_eq!(site.spec("job")["image"], "app:1");
}

#[test]
fn a_write_whose_rehearsal_cannot_be_made_is_not_made_unless_that_is_accepted() {
    let site = Site::new();
    site.job("job", "savepoint");
    site.job("other", "savepoint");
    let upgrade = "upgrade flink --all --image app:2 --rehearse --timeout 1s";
    let refused = site.write(upgrade).exits(6).finds("not-rehearsed");
    assert!(refused.items().iter().all(|item| item["changed"] == false));
    assert_eq!(site.spec("job")["image"], "app:1");

    let quota = json!({"hard": {"count/jobs.batch": "0"}});
    site.ns.apply(&json!({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "none"}, "spec": quota}));
    site.ns.set_status(
        kind::RESOURCE_QUOTA,
        "none",
        merged(quota, json!({"used": {"count/jobs.batch": "0"}})),
    );
    site.write("upgrade job --image app:2 --rehearse --accept not-rehearsed")
        .succeeds()
        .says("quota");
    let revisions = site.read("history job").items();
    assert_eq!(
        revisions.last().unwrap()["accepted"],
        json!(["not-rehearsed"])
    );
}

#[test]
fn a_last_state_write_notes_the_path_of_its_checkpoint() {
    let site = Site::new();
    site.job("job", "last-state");
    site.flink.checkpoint("job");
    // Without the JobManager's word, the path follows from the HA metadata and the settings.
    let user = site
        .ns
        .user(&[("get list", "*.flink.apache.org configmaps secrets")]);
    let plan = site
        .ns
        .plugin("restart job --dry-run -o json")
        .user(&user)
        .run()
        .succeeds()
        .item();
    let id = plan["restorePoint"]["checkpointId"].as_u64().unwrap();
    let job_id = site.ns.get(kind::FLINK_DEPLOYMENT, "job");
    let expected = format!("/{}/chk-{id}", job_id.text("/status/jobStatus/jobId"));
    assert!(
        plan.text("/restorePoint/path").ends_with(&expected),
        "{plan}"
    );
}
