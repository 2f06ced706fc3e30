//! `dump`, and reads from saved objects.

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use streamops_lab::flink::manifests::application;
use streamops_lab::flink::{FlinkOperator, Release};
use streamops_lab::object::{merged, parse};
use streamops_lab::pravega::{self, PravegaStandIn};

use crate::support::*;

const SECRETS: [&str; 6] = [
    "conf-S3cret",
    "env-S3cret",
    "arg-S3cret",
    "url-S3cret",
    "next-S3cret",
    "default-S3cret",
];

fn offline(words: &str, saved: &str) -> Outcome {
    Plugin::offline(&format!("{words} --from-dump -"))
        .stdin(saved)
        .run()
}

/// Ages tick, and ids are hashes of the masked spec.
fn comparable(outcome: &Outcome) -> (Option<i32>, String) {
    let ticking = regex::Regex::new(r#"\b\d+[smh]\b|"id": "\w+""#).unwrap();
    (
        outcome.code,
        ticking.replace_all(&outcome.stdout, "_").into_owned(),
    )
}

#[track_caller]
fn assert_same_answers(ns: &Namespace, user: &streamops_lab::User, dump: &str, reads: &[&str]) {
    for read in reads.iter().map(|read| format!("{read} -o json")) {
        let (live, saved) = (ns.plugin(&read).user(user).run(), offline(&read, dump));
        assert!(!live.items().is_empty(), "{live}");
        assert!(comparable(&live) == comparable(&saved), "{live}\n{saved}");
    }
}

fn kubectl_get(ns: &Namespace, words: &str) -> String {
    run_tool(
        ns,
        &ns.lab().kubectl(),
        &format!("get {words}").split(' ').collect::<Vec<_>>(),
    )
}

fn with_secrets(image: &str, password: &str) -> Value {
    let job = application("job", image, "last-state");
    let env = json!({"env": [{"name": "DB_PASSWORD", "value": "env-S3cret"}]});
    let container = merged(
        job["spec"]["podTemplate"]["spec"]["containers"][0].clone(),
        env,
    );
    merged(
        job,
        json!({"spec": {
            "flinkConfiguration": {"s3.secret-key": password, "sink.url": "jdbc:postgresql://app:url-S3cret@db/shop"},
            "podTemplate": {"spec": {"containers": [container]}},
            "job": {"args": ["--api-token", "arg-S3cret"]},
        }}),
    )
}

#[track_caller]
fn keeps_secrets(outcome: Outcome) -> Outcome {
    SECRETS.iter().fold(outcome, |outcome, secret| {
        outcome
            .never_says(secret)
            .never_says(&BASE64_STANDARD.encode(secret))
    })
}

#[test]
fn reads_answer_from_a_dump_as_they_do_from_the_cluster() {
    let ns = namespace();
    let (_kubelet, flink) = (ns.kubelet(), ns.run(FlinkOperator::new(Release::V1_15)));
    let _pravega = ns.run(PravegaStandIn::new(kind::PRAVEGA));
    let options = json!({"spec": {"pravega": {"options": {"auth.token.key": "two words 1"}}}});
    ns.apply(&merged(
        pravega::cluster(kind::PRAVEGA, "store", "0.9.0"),
        options,
    ));
    flink.deploy(&with_secrets("app:1", "conf-S3cret"));
    ns.streamops("savepoint job --yes").succeeds();
    ns.streamops(
        r#"upgrade job --yes --set 'spec.flinkConfiguration["s3.secret-key"]=next-S3cret'"#,
    )
    .succeeds();
    flink.deploy(&application("lost", "app:1", "last-state"));
    flink.lose_cluster("lost");
    flink.wait_for("lost", "/status/jobManagerDeploymentStatus", "MISSING");
    ns.streamops("wait store").succeeds();
    flink.pause();

    let dump = keeps_secrets(ns.streamops("dump").succeeds().writes_nothing())
        .never_says("two words")
        .stdout;
    let of_job = [
        "status job",
        "history job",
        "history job --revision 1",
        "diff job",
        "check job",
        "restore-points job",
    ];
    let of_rest = [
        "status",
        "check",
        "status lost",
        "check lost",
        "status store",
        "history store",
        "check store",
    ];
    let operator_upgrade = ["check flink --operator-version 1.15"];
    assert_same_answers(
        &ns,
        ns.admin(),
        &dump,
        &[&of_job[..], &of_rest, &operator_upgrade].concat(),
    );
    offline("check lost", &dump)
        .exits(3)
        .stderr_has("From a dump taken at");
    offline("diff job", &dump).says("s3.secret-key");

    let cut_down = keeps_secrets(offline("dump job", &dump).succeeds()).stdout;
    assert_same_answers(&ns, ns.admin(), &cut_down, &of_job);

    let file = ns.folder().join("job.json");
    assert_eq!(
        ns.plugin("dump job -o json --output-file")
            .arg(&file)
            .run()
            .succeeds()
            .stdout,
        ""
    );
    let of_one = std::fs::read_to_string(file).unwrap();
    assert_same_answers(&ns, ns.admin(), &of_one, &of_job);
    offline("check -o json", &of_one)
        .exits(6)
        .item_has("/verdict", "safe")
        .says("do not tell which there are");
}

#[test]
fn a_dump_keeps_forbidden_apart_from_absent() {
    let ns = namespace();
    let (_kubelet, flink) = (ns.kubelet(), ns.run(FlinkOperator::new(Release::V1_15)));
    flink.deploy(&application("job", "app:1", "last-state"));
    flink.pause();
    let user = ns.user(&[("get list", "pods events *.apps *.flink.apache.org")]);
    let dump = ns
        .plugin("dump")
        .user(&user)
        .run()
        .succeeds()
        .stderr_has("kind ConfigMap (forbidden)")
        .stdout;
    assert_same_answers(
        &ns,
        &user,
        &dump,
        &["status job", "check job", "history job", "check"],
    );
    offline("check job -o json", &dump)
        .exits(6)
        .says("forbidden")
        .never_says("ha-metadata-missing");
}

#[test]
fn a_deleted_job_is_dumped_from_its_records() {
    let ns = namespace();
    let (_kubelet, flink) = (ns.kubelet(), ns.run(FlinkOperator::new(Release::V1_15)));
    flink.deploy(&application("job", "app:1", "savepoint"));
    ns.streamops("savepoint job --yes").succeeds();
    ns.delete(kind::FLINK_DEPLOYMENT, "job");
    ns.wait_until_gone(kind::FLINK_DEPLOYMENT, "job");
    let dump = ns.streamops("dump job").succeeds().stdout;
    assert_same_answers(
        &ns,
        ns.admin(),
        &dump,
        &["history job", "restore-points job"],
    );
    ns.streamops("dump other").exits(1).says("not found");
    ns.streamops("dump -l no=match")
        .exits(1)
        .says("no resources");
}

#[test]
fn what_plain_output_of_kubectl_lacks_is_unknown() {
    let ns = namespace();
    let (_kubelet, flink) = (ns.kubelet(), ns.run(FlinkOperator::new(Release::V1_15)));
    for name in ["job", "other"] {
        flink.deploy(&application(name, "app:1", "last-state"));
        flink.checkpoint(name);
    }
    let bare = kubectl_get(&ns, "flinkdeployment/job -o yaml");
    offline("status job -o json", &bare)
        .succeeds()
        .item_has("/version", "app:1");
    offline("history job -o json", &bare)
        .succeeds()
        .item_has("/health", "good");
    offline("status job -w", &bare).exits(2);
    let with_anothers = format!(
        "{bare}---\n{}",
        kubectl_get(&ns, "configmaps -l app=other -o yaml")
    );
    for saved in [&bare, &with_anothers] {
        offline("check job -o json", saved)
            .exits(6)
            .item_has("/verdict", "unknown")
            .never_says("ha-metadata-missing");
    }

    let whole = kubectl_get(&ns, "flinkdeployments,configmaps,pods,deployments -o json");
    offline("check job -o json", &whole)
        .succeeds()
        .item_has("/verdict", "safe");
    offline("check flinkdeployment", &whole).succeeds();
    offline("check", &whole)
        .exits(6)
        .says("skipped FlinkSessionJob");
}

#[test]
fn plain_output_of_kubectl_is_masked_by_dumping_it() {
    let ns = namespace();
    let (_kubelet, flink) = (ns.kubelet(), ns.run(FlinkOperator::new(Release::V1_15)));
    flink.deploy(&with_secrets("app:1", "conf-S3cret"));
    for (kinds, exit) in [
        ("flinkdeployments", 6),
        ("flinkdeployments,configmaps,pods,deployments", 0),
    ] {
        let plain = kubectl_get(&ns, &format!("{kinds} -o yaml"));
        let masked = keeps_secrets(offline("dump", &plain).succeeds()).stdout;
        offline("check job", &masked)
            .exits(exit)
            .never_says("ha-metadata-missing");
        offline("check", &masked)
            .exits(6)
            .says("skipped FlinkSessionJob");
    }
}

#[test]
fn secrets_reach_no_output_and_no_wider_store() {
    let ns = namespace();
    let (_kubelet, flink) = (ns.kubelet(), ns.run(FlinkOperator::new(Release::V1_15)));
    crate::helm::install(&ns, &with_secrets("app:1", "conf-S3cret"), "");
    flink.settled("job");
    let file = ns.folder().join("next.json");
    std::fs::write(&file, with_secrets("app:2", "next-S3cret").to_string()).unwrap();
    let run =
        |words: &str| keeps_secrets(ns.streamops(&words.replace("FILE", file.to_str().unwrap())));
    run("diff -f FILE").succeeds().says("s3.secret-key");
    run("upgrade -f FILE --yes --history-store configmap")
        .exits(3)
        .says("secrets-in-configmap")
        .writes_nothing();
    let masked = run("upgrade -f FILE --dry-run -o manifest")
        .succeeds()
        .stderr_has("secrets are masked")
        .stdout;
    ns.plugin("upgrade -f - --yes")
        .stdin(masked)
        .run()
        .exits(3)
        .says("masked-value")
        .writes_nothing();
    run("upgrade -f FILE --yes -v 9").succeeds();
    run("rollback job --yes -o json").succeeds();
    assert_eq!(
        ns.get(kind::FLINK_DEPLOYMENT, "job")["spec"],
        with_secrets("app:1", "conf-S3cret")["spec"]
    );

    flink.pause();
    let live = ns.get(kind::FLINK_DEPLOYMENT, "job");
    let quoting = "the database refused env-S3cret, and the bucket conf-S3cret";
    let error = json!({"type": "Exception", "message": quoting}).to_string();
    ns.patch_status(kind::FLINK_DEPLOYMENT, "job", json!({"error": error}));
    let applied = json!({"kubectl.kubernetes.io/last-applied-configuration": with_secrets("app:1", "conf-S3cret").to_string()});
    ns.patch(
        kind::FLINK_DEPLOYMENT,
        "job",
        json!({"metadata": {"annotations": applied}}),
    );
    flink
        .with_context(|_, cx| cx.event(&live, "operator", "Warning", "Error", quoting))
        .unwrap();
    ns.apply(&json!({
        "apiVersion": "v1", "kind": "ConfigMap",
        "metadata": {"name": "more-config-job", "labels": {"app": "job", "type": "flink-native-kubernetes"}},
        "data": {
            "flink-conf.yaml": "s3.secret-key: conf-S3cret\nmetrics.reporter.x.password: a default-S3cret\n",
            "core-site.xml": "<property>\n<name>fs.s3a.secret.key</name>\n<value>default-S3cret</value>",
        },
    }));
    for read in [
        "status job",
        "status",
        "check job",
        "history job",
        "history job --revision 2",
        "diff job",
    ] {
        for format in ["wide", "json"] {
            let outcome = run(&format!("{read} -o {format}"));
            assert!(!outcome.stdout.is_empty(), "{outcome}");
        }
    }
    run("status job").says("the database refused <masked>");

    let dump = run("dump job")
        .succeeds()
        .says("more-config-job")
        .never_says("only-in-the-chart")
        .stdout;
    let objects = parse(&dump).unwrap()[0]["objects"].clone();
    let secrets: Vec<_> = objects
        .items("")
        .iter()
        .filter(|object| object["kind"] == "Secret")
        .collect();
    assert_eq!(secrets.len(), 4, "three records and a release");
    assert!(secrets.iter().all(|secret| secret.get("data").is_none() && secret["unpacked"]["content"].is_object()));
    // A hash of the real spec would let a reader of the dump try passwords.
    for revision in ns.streamops("history job -o json").items() {
        assert!(!dump.contains(revision.text("/id")), "{revision}");
    }
    assert_same_answers(&ns, ns.admin(), &dump, &["status job", "history job"]);
}

#[test]
fn a_dump_holds_what_helm_remembers() {
    let ns = namespace();
    for image in ["app:1", "app:2"] {
        crate::helm::install(&ns, &with_secrets(image, "conf-S3cret"), "");
    }
    let dump = keeps_secrets(ns.streamops("dump job").succeeds()).stdout;
    assert_same_answers(&ns, ns.admin(), &dump, &["history job", "diff job"]);
    offline("diff job", &dump).says("app:1").says("app:2");
}

#[test]
fn other_operators_and_hidden_namespaces_are_no_all_clear() {
    let (ns, hidden) = (
        crate::gitops::among_neighbours(),
        crate::gitops::among_neighbours(),
    );
    let (_kubelet, flink) = (ns.kubelet(), ns.run(FlinkOperator::new(Release::V1_15)));
    let metadata = json!({"metadata": {"labels": {"case": "19"}}});
    flink.deploy(&merged(
        application("job", "app:1", "last-state"),
        metadata.clone(),
    ));
    flink.checkpoint("job");
    flink.pause();
    let check = "check -A -l case=19";
    ns.streamops(check).succeeds();

    hidden.apply(&merged(
        application("unseen", "app:1", "stateless"),
        metadata.clone(),
    ));
    let user = ns.user(&[(
        "get list",
        "pods events configmaps *.apps *.flink.apache.org",
    )]);
    let restricted = ns
        .plugin(&format!("{check} -o json"))
        .user(&user)
        .run()
        .exits(6)
        .item_has("/verdict", "safe");
    restricted.says("listing them across namespaces is forbidden");
    let dump = ns
        .plugin("dump -A -l case=19")
        .user(&user)
        .run()
        .succeeds()
        .stdout;
    offline(&format!("{check} -o json"), &dump)
        .exits(6)
        .says("listing them across namespaces is forbidden");
    hidden.delete(kind::FLINK_DEPLOYMENT, "unseen");

    for (kind, name) in [
        (kind::SPOTIFY_FLINK, "of-spotify"),
        (kind::LYFT_FLINK, "of-lyft"),
    ] {
        let object = json!({"apiVersion": kind.api_version, "kind": kind.kind, "metadata": {"name": name}, "spec": {"x": "theirs"}});
        ns.apply(&merged(object, metadata.clone()));
    }
    let checked = ns
        .streamops(&format!("{check} -o json"))
        .exits(6)
        .item_has("/verdict", "safe")
        .json();
    let mut skipped: Vec<_> = checked
        .items("/skipped")
        .iter()
        .map(|skipped| skipped.text("/name"))
        .collect();
    skipped.sort_unstable();
    assert_eq!(skipped, ["of-lyft", "of-spotify"]);
    let dump = ns
        .streamops("dump -A -l case=19")
        .succeeds()
        .never_says("theirs")
        .stdout;
    assert_same_answers(&ns, ns.admin(), &dump, &[check]);
}

/// Written by the first format. Later releases must go on reading it.
fn sample() -> PathBuf {
    fixture("dumps/format-1.yaml")
}

#[test]
fn a_dump_reads_the_same_however_it_was_saved() {
    let text = std::fs::read_to_string(sample()).unwrap();
    let read = |bytes: Vec<u8>| {
        Plugin::offline("history job -o json --from-dump -")
            .stdin(bytes)
            .run()
            .succeeds()
    };
    let clean = read(text.clone().into());
    assert_eq!(
        clean
            .items()
            .iter()
            .map(|item| item.text("/version"))
            .collect::<Vec<_>>(),
        ["app:1", "app:2"]
    );
    for (form, bytes) in crate::manifests::as_people_save(&text) {
        assert_eq!(read(bytes).stdout, clean.stdout, "{form}");
    }
    // The sample's job has no volume under its checkpoints.
    offline("check job -o json", &text)
        .exits(3)
        .finds("state-on-pod-disk");
}

#[test]
fn a_dump_that_lost_a_part_is_refused() {
    let text = std::fs::read_to_string(sample()).unwrap();
    let dump = parse(&text).unwrap().remove(0);
    let others: Vec<_> = dump
        .items("/objects")
        .iter()
        .filter(|object| object["kind"] != "ConfigMap")
        .collect();
    for (saved, says) in [
        (
            text[..text.find("\nqueries:").unwrap()].to_owned(),
            "cut short",
        ),
        (
            merged(dump.clone(), json!({"objects": others})).to_string(),
            "cut short or edited",
        ),
        (
            merged(dump.clone(), json!({"format": 2})).to_string(),
            "later release",
        ),
        (offline("status -o json", &text).stdout, "expected a dump"),
        ("replicas: 3\n".to_owned(), "<stdin>:1: expected a dump"),
        (String::new(), "holds no objects"),
    ] {
        offline("check job", &saved).exits(1).stderr_has(says);
    }
}

#[test]
fn of_a_jobs_exceptions_a_dump_keeps_only_what_they_are_searched_for() {
    let site = crate::flink::Site::new();
    site.job("job", "savepoint");
    site.flink.change("job", json!({"image": "app:2-restarts"}));
    site.flink
        .wait_for("job", crate::flink::JOB_STATE, "RESTARTING");
    let dump = site.read("dump job").succeeds();
    assert!(
        dump.requests()
            .iter()
            .any(|request| request.uri.ends_with("/exceptions"))
    );
    dump.never_says("exceptionHistory");
}
