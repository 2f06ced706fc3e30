//! `upgrade -f` and `diff -f`, on files as people keep them.

use streamops_lab::flink::manifests::application;
use streamops_lab::flink::{FlinkOperator, Release};
use streamops_lab::object::parse;

use crate::support::*;

const JOB: &str = "\
# The orders job.
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: job
spec:
  image: app:2  # bumped by CI
  flinkVersion: v1_18
  serviceAccount: flink
  jobManager: &sized
    resource: {cpu: 1, memory: 2048m}
  taskManager:
    <<: *sized
  podTemplate:
    spec:
      containers: [{name: flink-main-container, volumeMounts: [{name: state, mountPath: /flink-data}]}]
      volumes: [{name: state, persistentVolumeClaim: {claimName: flink-state}}]
  flinkConfiguration:
    high-availability.type: kubernetes
    high-availability.storageDir: file:///flink-data/job/ha
    state.checkpoints.dir: file:///flink-data/job/checkpoints
    state.savepoints.dir: file:///flink-data/job/savepoints
    execution.checkpointing.interval: 60s
    taskmanager.numberOfTaskSlots: '2'
  job:
    jarURI: local:///opt/flink/usrlib/job.jar
    parallelism: 2
    upgradeMode: savepoint
";
const OTHER_KIND: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\n";

/// The same text as editors, Windows and shells save it.
pub fn as_people_save(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    vec![
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("BOM", format!("\u{feff}{text}").into()),
        (
            "UTF-16LE",
            windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        ),
        (
            "UTF-16BE",
            windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        ),
        ("no final newline", text.trim_end().into()),
        (
            "markers and empty documents",
            format!("---\n# nothing\n---\n{text}...\n---\n\n").into(),
        ),
    ]
}

fn with_job() -> Namespace {
    let ns = namespace();
    ns.apply(&application("job", "app:1", "savepoint"));
    ns
}

fn from_file(ns: &Namespace, words: &str, content: impl AsRef<[u8]>) -> Outcome {
    let file = ns.folder().join("job.yaml");
    std::fs::write(&file, content).unwrap();
    ns.plugin(&format!("{words} -f")).arg(file).run()
}

#[test]
fn every_form_of_one_manifest_gives_the_same_diff() {
    let ns = with_job();
    let object = application("job", "app:2", "savepoint");
    let list = json!({"apiVersion": "v1", "kind": "List", "items": [parse(OTHER_KIND).unwrap()[0], object]});
    let mut forms = as_people_save(JOB);
    forms.extend(as_people_save(&format!("{object:#}\n")).into_iter().take(5));
    forms.extend([
        ("a List", list.to_string().into()),
        ("other kinds", format!("{OTHER_KIND}---\n{JOB}").into()),
    ]);
    let expected = json!([{"path": "spec.image", "from": "app:1", "to": "app:2"}]);
    for (form, bytes) in forms {
        let by_name = from_file(&ns, "diff -o json --exit-code", &bytes)
            .exits(3)
            .writes_nothing();
        let piped = ns.plugin("diff -o json -f -").stdin(bytes).run().succeeds();
        assert_eq!(
            [&by_name.item()["changes"], &piped.item()["changes"]],
            [&expected; 2],
            "{form}"
        );
    }
    from_file(&ns, "diff --exit-code", JOB.replace("app:2", "app:1")).succeeds();
    let refused = JOB.replace("parallelism: 2", "parallelism: '2'");
    from_file(&ns, "diff --exit-code", refused)
        .exits(3)
        .stdout_has("spec.job.parallelism");
}

#[test]
fn one_file_upgrades_several_jobs_and_leaves_other_kinds_alone() {
    let ns = namespace();
    let (_kubelet, flink) = (ns.kubelet(), ns.run(FlinkOperator::new(Release::V1_15)));
    flink.deploy(&application("job", "app:1", "savepoint"));
    flink.deploy(&application("second", "app:1", "savepoint"));
    let file = format!(
        "{JOB}---\n{OTHER_KIND}---\n{}\n",
        application("second", "app:2", "savepoint")
    );

    let misspelt = file.replace(r#""parallelism""#, r#""paralelism""#);
    from_file(&ns, "upgrade --yes", misspelt)
        .exits(3)
        .says("job.yaml:34: unknown field spec.job.paralelism")
        .writes_nothing();

    let done = ns
        .plugin("upgrade --yes -o json -f -")
        .stdin(file.clone())
        .run()
        .succeeds();
    assert_eq!(done.json()["skipped"][0]["name"], "settings");
    for name in ["job", "second"] {
        assert_eq!(
            ns.get(kind::FLINK_DEPLOYMENT, name)["spec"],
            application(name, "app:2", "savepoint")["spec"]
        );
        assert!(flink.ledger(name).carried_on());
    }
    assert!(ns.find(kind::CONFIG_MAP, "settings").is_none());
    from_file(&ns, "upgrade --yes", file)
        .succeeds()
        .writes_nothing();
}

#[test]
fn scalars_mean_what_they_mean_to_kubectl() {
    let ns = with_job();
    let more = "    parallelism: 010\n    allowNonRestoredState: no\n    args: ['on', '1_000', 12:30, 2024-01-31, ~x]\n";
    let text = JOB.replace("    parallelism: 2\n", more);
    let changes = from_file(&ns, "diff -o json", &text).succeeds().item();
    run_tool(
        &ns,
        &ns.lab().kubectl(),
        &[
            "apply",
            "--server-side",
            "--force-conflicts",
            "-f",
            "job.yaml",
        ],
    );
    let job = &ns.get(kind::FLINK_DEPLOYMENT, "job")["spec"]["job"];
    assert_eq!(job["parallelism"], 8);
    for field in ["parallelism", "args"] {
        let change = changes
            .items("/changes")
            .iter()
            .find(|change| change["path"] == format!("spec.job.{field}"));
        assert_eq!(
            change.map(|change| &change["to"]),
            Some(&job[field]),
            "{changes:#}"
        );
    }
    from_file(&ns, "diff --exit-code", &text).succeeds();
}

#[test]
fn a_faulty_file_is_named_with_its_line_and_changes_nothing() {
    let ns = with_job();
    for (text, says) in [
        (
            JOB.replace("  flinkVersion", "\tflinkVersion"),
            "job.yaml:8:",
        ),
        (JOB.replace("*sized", "*size"), "job.yaml:13:"),
        (
            JOB.replace("kind: FlinkDeployment", "kind: FlinkDeploymnet"),
            "job.yaml:3: unknown kind",
        ),
        (
            JOB.replace("kind: FlinkDeployment", "kind: FLINKDEPLOYMENT"),
            "did you mean FlinkDeployment?",
        ),
        (JOB.replace("v1beta1", "v1"), "job.yaml:2:"),
        (JOB.replace("spec:", "specs:"), "job.yaml:6: unknown field"),
        (
            JOB.replace("  name: job", "  name: job\n  namspace: prod"),
            "job.yaml:6: unknown field",
        ),
        (
            JOB.replace("  name: job", "  name: job\n  namespace: elsewhere"),
            "job.yaml:6: the namespace",
        ),
        (
            JOB.replace("name: job", "name: new"),
            "create it with kubectl",
        ),
        (format!("{JOB}---\n{JOB}"), "is also at"),
        (format!("{JOB}{JOB}"), "job.yaml:31: a second object"),
        (OTHER_KIND.to_owned(), "no resource of a supported kind"),
        (String::new(), "no resource of a supported kind"),
    ] {
        for verb in ["diff", "upgrade --yes"] {
            from_file(&ns, verb, &text)
                .exits(1)
                .stderr_has(says)
                .writes_nothing();
        }
    }
    let misspelt = JOB.replace("upgradeMode", "upgrademode");
    from_file(&ns, "diff", &misspelt)
        .exits(1)
        .says("job.yaml:28: unknown field spec.job.upgrademode");
    from_file(&ns, "upgrade --yes", &misspelt)
        .exits(3)
        .says("job.yaml:28: unknown field")
        .writes_nothing();
    ns.streamops("diff -f absent.yaml")
        .exits(1)
        .says("cannot read absent.yaml");
}

#[test]
fn a_folder_stands_for_the_manifests_in_it() {
    let ns = with_job();
    let folder = ns.folder().join("deploy");
    std::fs::create_dir_all(folder.join("nested.yaml")).unwrap();

    for (name, text) in [
        ("job.yml", JOB),
        ("a.yaml", OTHER_KIND),
        ("README.md", "# Jobs: all"),
    ] {
        std::fs::write(folder.join(name), text).unwrap();
    }
    ns.plugin("diff -o json -f")
        .arg(&folder)
        .run()
        .succeeds()
        .item_has("/changes/0/to", "app:2");

    let list = "resources: [job.yml, ./a.yaml]\n";
    std::fs::write(folder.join("kustomization.yaml"), list).unwrap();
    ns.plugin("diff -f").arg(&folder).run().succeeds();
    let patching = format!("{list}images: [{{name: app, newTag: '3'}}]\n");
    std::fs::write(folder.join("kustomization.yaml"), patching).unwrap();
    ns.plugin("upgrade --yes -f")
        .arg(&folder)
        .run()
        .exits(1)
        .says("kubectl kustomize")
        .writes_nothing();
}
