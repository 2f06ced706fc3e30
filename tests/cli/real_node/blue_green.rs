//! A FlinkBlueGreenDeployment under the real operator.

use streamops_lab::node::counter_image;
use streamops_lab::object::merged;
use streamops_lab::real_flink::{Event, Release};

use super::job::NAME;
use super::stage::Stage;
use super::{finish, report};
use crate::support::*;

struct Pair {
    stage: Stage,
}

impl Pair {
    fn running(mode: &str, abort_after: &str) -> Self {
        let stage = Stage::new();
        let side = stage.manifest(
            NAME,
            json!({"image": counter_image("v1"), "job": {"upgradeMode": mode}}),
        );
        let configuration = json!({
            "kubernetes.operator.bluegreen.abort.grace-period": abort_after,
            "kubernetes.operator.bluegreen.reconciliation.reschedule-interval": "1 s",
        });
        let spec = json!({"configuration": configuration, "template": {"spec": side["spec"]}});
        let parent = merged(
            side,
            json!({"kind": "FlinkBlueGreenDeployment", "spec": null}),
        );
        stage.ns.apply(&merged(parent, json!({"spec": spec})));
        let pair = Self { stage };
        pair.run("wait", "--for checkpoint").succeeds();
        pair
    }

    #[track_caller]
    fn run(&self, verb: &str, flags: &str) -> Outcome {
        finish(
            self.stage
                .ns
                .plugin(&format!("{verb} {NAME} {flags} -o json")),
        )
    }

    #[track_caller]
    fn upgrade(&self, tag: &str, flags: &str) -> Outcome {
        self.run(
            "upgrade",
            &format!("--image {} --yes {flags}", counter_image(tag)),
        )
    }

    /// Asserts that this side alone is left, and that it went on from the first side's count.
    #[track_caller]
    fn serves(&self, colour: &str, release: Release) {
        let sides = self.stage.ns.list(kind::FLINK_DEPLOYMENT, "");
        let names: Vec<_> = sides.iter().map(|side| side.name()).collect();
        assert_eq!(names, [format!("{NAME}-{colour}")]);
        let journal = self.stage.journal(NAME);
        let (first, last) = (&journal.entries()[0], journal.last(Event::Started).unwrap());
        assert_eq!(
            (&last.lineage, &*last.release),
            (&first.lineage, release.tag())
        );
        assert!(last.count > 0);
        self.run("wait", "").succeeds().never_says("state-lost");
    }

    fn history(&self) -> Vec<String> {
        let line = |it: &Value| {
            format!(
                "{} {}",
                it.text("/version").rsplit(':').next().unwrap(),
                it.text("/health")
            )
        };
        self.run("history", "")
            .succeeds()
            .items()
            .iter()
            .map(line)
            .collect()
    }
}

impl Drop for Pair {
    /// The operator would make the sides anew.
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!(
                "{:.1500}",
                merged(
                    self.stage.ns.get(kind::FLINK_BLUE_GREEN, NAME)["status"].take(),
                    json!({"lastReconciledSpec": null})
                )
                .to_string()
            );
        }
        let _ = self.stage.ns.api().delete(kind::FLINK_BLUE_GREEN, NAME);
    }
}

#[test]
#[ignore = "needs a real node: cargo lab node --all"]
fn each_write_goes_through_the_parent_and_keeps_the_count() {
    let pair = Pair::running("savepoint", "10 min");
    let upgrade = pair
        .upgrade("v2", "--rehearse --require-proof")
        .succeeds()
        .says("a transition")
        .finds("rehearsed")
        .item();
    pair.serves("green", Release::V2);
    pair.run("rollback", "--yes --require-proof").succeeds();
    pair.serves("blue", Release::V1);
    assert_eq!(pair.history(), ["v1 good", "v2 rolled-back", "v1 good"]);

    pair.run("suspend", "--yes").succeeds().says("in place");
    pair.run("status", "").item_has("/phase", "Suspended");
    pair.run("resume", "--yes --require-proof").succeeds();
    pair.serves("blue", Release::V1);

    let from = format!(
        "--from {} --yes --require-proof --accept older-than-ha",
        upgrade.text("/restorePoint/path")
    );
    pair.run("restore", &from)
        .succeeds()
        .item_has("/state", "rewound");
    pair.serves("green", Release::V1);
    report("blue/green: upgrade, rollback, suspend, resume and restore, each with its proof");
}

#[test]
#[ignore = "needs a real node: cargo lab node --all"]
fn a_bad_release_is_turned_back_within_its_transition() {
    let pair = Pair::running("last-state", "10 min");
    pair.upgrade("missing", "--rollback-on-failure")
        .exits(4)
        .item_has("/outcome", "rolled-back")
        .says("not found");
    pair.serves("green", Release::V1);
    assert_eq!(
        pair.history(),
        ["v1 good", "missing rolled-back", "v1 good"]
    );
    report("blue/green: an absent image, exit 4, rolled back within the transition");
}

#[test]
#[ignore = "needs a real node: cargo lab node --all"]
fn an_abort_is_a_failure_with_its_cause_and_the_advice_leads_back() {
    let pair = Pair::running("savepoint", "45 s");
    let ns = &pair.stage.ns;
    pair.upgrade("missing", "--wait=false").succeeds();
    super::until("the abort", || {
        ns.get(kind::FLINK_BLUE_GREEN, NAME)
            .text("/status/error")
            .starts_with("Aborting")
    });
    let status = pair
        .run("status", "")
        .item_has("/phase", "UpgradeFailed")
        .finds("transition-failed");
    report(status.findings_of("transition-failed")[0].text("/message"));
    status.says("missing");
    let refusal = pair
        .run("rollback", "--yes")
        .exits(3)
        .findings_of("side-left-over");
    paste_kubectl(ns, &refusal[0]);
    pair.run("rollback", "--yes --require-proof").succeeds();
    pair.serves("green", Release::V1);
}
