//! The probe of a rehearsal in each release of Flink, as a process of this machine.

use std::os::unix::fs::symlink;
use std::process::Command;

use streamops_lab::real_flink::{FlinkVersion, Images, Release};
use streamops_lab::tools;

use crate::support::*;

const SCRIPT: &str = include_str!("../../../src/systems/flink/rehearsal/probe.sh");
const SOURCE: &str = include_str!("../../../src/systems/flink/rehearsal/Probe.java");

/// The probe's answer for `Orders.java` with this change, these settings and a savepoint of 1.20.
fn answer(flink: &Images, change: &str, settings: Value) -> Value {
    let home = tempfile::tempdir().unwrap();
    let lib = home.path().join("lib");
    std::fs::create_dir(&lib).unwrap();
    symlink(flink.lib(), lib.join("core")).unwrap();
    symlink(flink.other_jars(), lib.join("table")).unwrap();
    let input = json!({
        "jar": format!("local://{}", flink.job_jar(Release::V1).display()), "jarIsOptional": false,
        "entryClass": "Orders", "args": [change, "job"], "parallelism": 1, "settings": settings,
        "directories": [], "statePath": fixture("state-fit/1.20/state/orders-savepoint"),
    });
    let output = Command::new("bash")
        .args(["-c", SCRIPT])
        .env("FLINK_HOME", home.path())
        .env("STREAMOPS_PROBE_DIR", home.path())
        .env("STREAMOPS_PROBE_SOURCE", SOURCE)
        .env("STREAMOPS_PROBE_INPUT", input.to_string())
        .output()
        .unwrap();
    let log = String::from_utf8_lossy(&output.stdout);
    let line = log
        .lines()
        .find_map(|it| it.strip_prefix("STREAMOPS-PROBE "));
    serde_json::from_str(line.unwrap_or_else(|| panic!("{output:?}"))).unwrap()
}

#[test]
#[ignore = "needs three releases of Flink: cargo lab flink probe"]
fn each_release_gives_its_graph_its_state_and_its_errors() {
    for version in [FlinkVersion::V1_17, FlinkVersion::V1_20, FlinkVersion::V2_2] {
        let flink = Images::install(&tools::cache().unwrap(), version).unwrap();
        let names = |answer: &Value| -> Vec<String> {
            let operators = answer.items("/operators").iter();
            operators.map(|it| it.text("/name").to_owned()).collect()
        };
        let settings =
            json!({"pipeline.max-parallelism": "16", "execution.checkpointing.interval": "2 s"});
        let plain = answer(&flink, "none", settings);
        let expected = [
            "Source: numbers",
            "journal",
            "count",
            "tidy",
            "total",
            "drop",
            "Sink: sink",
        ];
        assert_eq!(names(&plain), expected, "{plain}");
        assert_eq!(plain["settingsError"], Value::Null);
        assert_eq!(plain["operators"][0]["maxParallelism"], 16);
        let stateful = plain
            .items("/state/operators")
            .iter()
            .filter(|it| it["hasState"] == true);
        assert_eq!(stateful.count(), 3, "{plain}");

        let sql = answer(&flink, "sql", json!({}));
        assert!(
            names(&sql)
                .iter()
                .any(|it| it.starts_with("GroupAggregate")),
            "{sql}"
        );
        let thrown = answer(&flink, "main-throws", json!({"heartbeat.timeout": "soon"}));
        assert!(
            thrown
                .text("/programError")
                .ends_with("no setting for the orders topic"),
            "{thrown}"
        );
        assert!(
            thrown.text("/settingsError").contains("heartbeat.timeout"),
            "{thrown}"
        );
    }
}
