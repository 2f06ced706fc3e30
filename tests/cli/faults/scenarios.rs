//! Every write command on every system, each with the cluster that it starts from.

use streamops_lab::flink::{Release, manifests};
use streamops_lab::{Kind, risingwave};

use super::stage::{NAME, Stage};
use crate::support::*;

pub struct Scenario {
    pub name: String,
    pub crds: &'static [Crds],
    pub set: Box<dyn Fn(&Lab) -> Stage + Sync>,
    pub words: &'static str,
    /// Of an undisturbed run.
    pub exit: i32,
}

fn scenario(
    name: &str,
    words: &'static str,
    set: impl Fn(&Lab) -> Stage + Sync + 'static,
) -> Scenario {
    Scenario {
        name: name.to_owned(),
        crds: Crds::NEWEST,
        set: Box::new(set),
        words,
        exit: 0,
    }
}

impl Scenario {
    fn rolling_back(self) -> Self {
        Self { exit: 4, ..self }
    }
}

pub fn all() -> Vec<Scenario> {
    let pravega_like = [("pravega", kind::PRAVEGA), ("bookkeeper", kind::BOOKKEEPER)];
    let pravega_like = pravega_like
        .into_iter()
        .flat_map(|(name, kind)| pravega(name, kind));
    flink()
        .into_iter()
        .chain(old_flink())
        .chain(pravega_like)
        .chain(risingwave())
        .collect()
}

const UPGRADE_FLINK: &str = "upgrade {} --image app:2";
const SAVEPOINT: &str = "file:///imported/savepoint-imported";
const RESTORE: &str =
    "restore {} --from file:///imported/savepoint-imported --accept older-than-ha,state-rewound";

fn with_savepoint(stage: Stage) -> Stage {
    stage.flink().add_savepoint(SAVEPOINT, 7, 700);
    stage
}

fn flink() -> Vec<Scenario> {
    let job = |lab: &Lab| Stage::application(lab, Release::V1_15, "savepoint");
    let last_state = |lab: &Lab| Stage::application(lab, Release::V1_15, "last-state");
    let upgraded = move |lab: &Lab| job(lab).after(UPGRADE_FLINK, 0);
    let two_jobs = move |lab: &Lab| {
        let stage = job(lab);
        stage
            .flink()
            .deploy(&manifests::application("other", "app:1", "savepoint"));
        stage
    };
    let new_jar = "upgrade {} --set spec.job.jarURI=https://repo.example.com/app-2.jar";
    vec![
        scenario("flink/upgrade", UPGRADE_FLINK, job),
        scenario(
            "flink/upgrade-savepoint",
            "upgrade {} --image app:2 --savepoint",
            last_state,
        ),
        scenario(
            "flink/upgrade-undone",
            "upgrade {} --image app:2-fails --rollback-on-failure",
            job,
        )
        .rolling_back(),
        scenario("flink/rollback", "rollback {}", upgraded),
        scenario(
            "flink/rollback-with-state",
            "rollback {} --with-state",
            upgraded,
        ),
        scenario("flink/rollback-set", "rollback flink --all", move |lab| {
            two_jobs(lab).after("upgrade flink --all --image app:2", 0)
        }),
        scenario(
            "flink/upgrade-rehearsed",
            "upgrade {} --image app:2 --rehearse --accept not-rehearsed",
            move |lab| job(lab).with_failing_probes(),
        ),
        scenario(
            "flink-blue-green/upgrade",
            "upgrade {} --image app:2 --wait=false",
            Stage::blue_green,
        ),
        scenario("flink/restore", RESTORE, move |lab| {
            with_savepoint(job(lab))
        }),
        scenario("flink/savepoint", "savepoint {}", job),
        scenario("flink/suspend-set", "suspend flink --all", two_jobs),
        scenario("flink/resume", "resume {}", move |lab| {
            job(lab).after("suspend {}", 0)
        }),
        scenario("flink/restart", "restart {}", job),
        scenario("flink/record", "record {}", job),
        scenario("flink-session/upgrade", new_jar, Stage::session_job),
        scenario("flink-session/rollback", "rollback {}", move |lab| {
            Stage::session_job(lab).after(new_jar, 0)
        }),
        scenario("flink-session/restore", RESTORE, |lab| {
            with_savepoint(Stage::session_job(lab))
        }),
    ]
}

/// Operator 1.6 takes savepoints by a nonce, and restores only a resource that is created anew.
fn old_flink() -> Vec<Scenario> {
    let job = |lab: &Lab| Stage::application(lab, Release::V1_6, "savepoint");
    let scenarios = [
        scenario("flink-1.6/savepoint", "savepoint {}", job),
        scenario("flink-1.6/restore", RESTORE, move |lab| {
            with_savepoint(job(lab))
        }),
    ];
    scenarios
        .map(|scenario| Scenario {
            crds: Release::V1_6.crds(),
            ..scenario
        })
        .into()
}

fn pravega(system: &str, kind: Kind) -> Vec<Scenario> {
    let cluster = move |lab: &Lab| Stage::pravega(lab, kind);
    let failed = move |lab: &Lab| cluster(lab).after("upgrade {} --to-version 0.10.0-missing", 4);
    let undone = "upgrade {} --to-version 0.10.0-missing --rollback-on-failure";
    let name = |verb: &str| format!("{system}/{verb}");
    vec![
        scenario(&name("upgrade"), "upgrade {} --to-version 0.10.0", cluster),
        scenario(&name("upgrade-undone"), undone, cluster).rolling_back(),
        scenario(&name("rollback"), "rollback {}", failed),
        scenario(&name("record"), "record {}", cluster),
    ]
}

fn risingwave() -> Vec<Scenario> {
    let upgrade = "upgrade {} --to-version v2.0.1";
    let prepare = "migrate meta {} --prepare";
    let prepared = move |lab: &Lab| Stage::old_risingwave(lab).after(prepare, 0);
    let under_new_operator = move |lab: &Lab| {
        let mut stage = prepared(lab);
        stage.replace_risingwave_operator(risingwave::Release::V0_2_5);
        stage
    };
    let undone = "upgrade {} --to-version v2.0.1-missing --rollback-on-failure";
    let upgraded = move |lab: &Lab| {
        let stage = Stage::risingwave(lab).after(upgrade, 0);
        risingwave::wait_until_rolled_out(&stage.namespace, NAME);
        stage
    };
    let mut scenarios = vec![
        scenario("risingwave/upgrade", upgrade, Stage::risingwave),
        scenario("risingwave/upgrade-undone", undone, Stage::risingwave).rolling_back(),
        scenario(
            "risingwave/rollback",
            "rollback {} --history-max 2 --accept meta-store-migrated",
            upgraded,
        ),
        scenario("risingwave/record", "record {}", Stage::risingwave),
    ];
    let migrations = [
        scenario("risingwave/migrate-prepare", prepare, Stage::old_risingwave),
        scenario(
            "risingwave/migrate",
            "migrate meta {} --accept operator-unknown",
            under_new_operator,
        ),
        scenario(
            "risingwave/migrate-abort",
            "migrate meta {} --abort --accept operator-unknown",
            prepared,
        ),
    ];
    scenarios.extend(migrations.map(|scenario| Scenario {
        crds: &[Crds::RisingWave0_2, Crds::Kruise],
        ..scenario
    }));
    scenarios
}
