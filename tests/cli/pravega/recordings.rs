//! What the real operators wrote, put through our decisions.

use kubectl_streamops::model::{
    self, Fact, Facts, Next, Notes, Operation, Outcome as End, Phase, Query, Target, Verb,
    resources,
};
use kubectl_streamops::systems::{self, System};

use super::*;

#[test]
fn every_captured_object_has_the_right_phase_history_and_rollback() {
    let rolled_back = "0.5.0 good, 0.6.0 rolled-back";
    let cases = [
        ("ready", "Ready", "", "0.5.0 good", 3),
        // A plain file is judged as of now, which is long after the operator's deadline.
        (
            "upgrading",
            "Stuck",
            "operator-silent",
            "0.5.0 good, 0.6.0 unknown",
            3,
        ),
        ("upgraded", "Ready", "", "0.5.0 good, 0.6.0 good", 3),
        (
            "pending-unready",
            "Pending",
            "not-ready",
            "0.5.0 unknown, 0.6.0 unknown",
            3,
        ),
        (
            "upgrade-failed",
            "UpgradeFailed",
            "cluster-upgrade-failed",
            "0.5.0 good, 0.6.0 failed",
            0,
        ),
        (
            "upgrade-failed-deadline",
            "UpgradeFailed",
            "cluster-upgrade-failed",
            "0.5.0 good, 0.6.0 failed",
            0,
        ),
        (
            "upgrade-failed-spurious",
            "UpgradeFailed",
            "operator-race",
            "0.5.0 good, 0.6.0 failed",
            0,
        ),
        (
            "rolling-back",
            "Stuck",
            "operator-silent",
            "0.5.0 good, 0.5.0 unknown",
            0,
        ),
        ("rolled-back", "Ready", "", "0.5.0 good", 3),
        (
            "rollback-failed",
            "RollbackFailed",
            "manual-way-out",
            &format!("{rolled_back}, 0.5.0 failed"),
            0,
        ),
        (
            "rollback-failed-pods-ready",
            "RollbackFailed",
            "manual-way-out",
            &format!("{rolled_back}, 0.5.0 failed"),
            0,
        ),
        (
            "recovered-by-new-version",
            "Ready",
            "",
            &format!("{rolled_back}, 0.5.0 good, 0.5.1 good"),
            3,
        ),
        (
            "downgraded-without-webhook",
            "Ready",
            "",
            "0.5.0 good, 0.6.0 good, 0.5.0 good",
            3,
        ),
        (
            "changed-mid-upgrade-without-webhook",
            "Stuck",
            "version-changed-midway",
            "0.5.0 good",
            3,
        ),
    ];
    let files = fixture("pravega")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().file_name());
    assert_eq!(
        files
            .filter(|name| name.to_string_lossy().ends_with(".yaml"))
            .count(),
        cases.len() + 1
    );
    for (name, phase, code, history, rollback_exit) in cases {
        let path = fixture(&format!("pravega/{name}.yaml"));
        let read = |verb: &str| {
            let plugin =
                Plugin::offline(&format!("{verb} -o json -n default --from-dump")).arg(&path);
            plugin
                .arg("--from-dump")
                .arg(fixture("pravega/events.yaml"))
                .run()
                .succeeds()
        };
        let status = read("status").item_has("/phase", phase);
        assert!(
            code.is_empty() || status.finding_codes().contains(&code.into()),
            "{status}"
        );
        let target = format!("pravega/{}", status.item().text("/name"));
        let revisions = read(&format!("history {target}")).items();
        let revisions: Vec<_> = revisions
            .iter()
            .map(|one| format!("{} {}", one.text("/version"), one.text("/health")))
            .collect();
        assert_eq!(revisions.join(", "), history, "{name}");

        let ns = namespace_for(kind::PRAVEGA_V1ALPHA1);
        ns.load(
            &streamops_lab::object::parse(&std::fs::read_to_string(&path).unwrap()).unwrap()[0],
        );
        ns.streamops(&format!("rollback {target} --dry-run=server"))
            .exits(rollback_exit)
            .writes_nothing();
    }
}

/// What we make of one moment. With `sees_pods` off, only the resource itself can be read.
struct Moment {
    system: &'static dyn System,
    live: model::Object,
    others: Option<Vec<model::Object>>,
}

impl Moment {
    fn of(world: &recording::World, sees_pods: bool) -> Option<Self> {
        let object = |value: &Value| {
            let built_in = [
                resources::PODS,
                resources::STATEFUL_SETS,
                resources::DEPLOYMENTS,
            ];
            let mut known = systems::kinds()
                .flat_map(|kind| kind.versions())
                .chain(built_in);
            let resource = known
                .find(|one| value["kind"] == one.kind && value["apiVersion"] == one.api_version());
            model::Object::new(resource.unwrap(), value.clone()).unwrap()
        };
        let live = object(recording::cluster_in(world)?);
        let others = sees_pods.then(|| world.values().map(object).collect());
        Some(Self {
            system: systems::system_of(live.resource)?,
            live,
            others,
        })
    }

    fn decide<T>(&self, decision: impl Fn(&Facts) -> T) -> T {
        let answer = |query: &Query| {
            let Query::Objects(selection) = query else {
                return Fact::Forbidden;
            };
            self.others.as_ref().map_or(Fact::Forbidden, |all| {
                matching(selection, all.iter().cloned())
            })
        };
        decide_with(
            &mut Facts::new(jiff::Timestamp::UNIX_EPOCH),
            answer,
            decision,
        )
    }

    fn phase(&self) -> Phase {
        self.decide(|facts| self.system.status(&self.live, facts))
            .phase
    }

    /// The write that would have led to this moment's spec.
    fn operation(&self) -> Operation {
        let is_rollback = error_reason(self.live.value()) == "UpgradeFailed";
        Operation {
            target: Target::of(&self.live),
            verb: if is_rollback {
                Verb::Rollback
            } else {
                Verb::Upgrade
            },
            uid: self.live.meta.uid.clone(),
            generation: self.live.meta.generation,
            spec: self.live.spec().clone(),
            recreates: false,
            saved: Vec::new(),
            notes: Notes::default(),
            since: jiff::Timestamp::UNIX_EPOCH,
            taken: Vec::new(),
        }
    }
}

/// The phases that a run passes through, and how each change of `spec.version` ends when it is
/// followed.
fn judge(worlds: &[recording::World], sees_pods: bool) -> (String, Vec<End>) {
    let (mut phases, mut outcomes) = (Vec::new(), Vec::new());
    let (mut version, mut followed) = (None, None);
    for (world, moment) in worlds
        .iter()
        .filter_map(|world| Some((world, Moment::of(world, sees_pods)?)))
    {
        let wanted = moment.live.value().text("/spec/version").to_owned();
        if version
            .replace(wanted.clone())
            .is_some_and(|before| before != wanted)
        {
            assert!(
                followed.replace(moment.operation()).is_none(),
                "a write was not followed to its end"
            );
        }
        let next = followed.as_ref().map(|write| {
            moment.decide(|facts| moment.system.follow(write, &moment.live, facts).unwrap())
        });
        let phase = moment.phase();
        if let Some(Next::Done(result)) = next {
            assert_eq!(result.outcome == End::Succeeded, phase == Phase::Ready);
            outcomes.push(result.outcome);
            followed = None;
        }
        if sees_pods && phase == Phase::Ready {
            let pods = world
                .values()
                .filter(|object| object["kind"] == "Pod" && !object.is_deleting());
            let states: Vec<_> = pods
                .map(|pod| (version_of(pod), holds(pod, "Ready")))
                .collect();
            assert_eq!(states, [(wanted.as_str(), true); 3]);
        }
        phases.push(phase.to_string());
    }
    // A recording begins with the objects that exist, one by one.
    phases.drain(..phases.iter().position(|phase| phase == "Ready").unwrap());
    phases.dedup();
    (phases.join(" "), outcomes)
}

const UPGRADED: &str = "Ready Pending Progressing Ready";
const ROLLED_BACK: &str = "Ready Pending Progressing UpgradeFailed RollingBack Ready";
const RETRIED: &str =
    "Ready Pending Progressing UpgradeFailed RollingBack RollbackFailed RollingBack Ready";

#[test]
fn every_captured_watch_gives_the_right_phases_and_outcomes() {
    use End::{Failed, Succeeded};
    let new_version = "Ready Pending Progressing UpgradeFailed RollingBack RollbackFailed Pending \
                       Progressing Ready";
    for (name, phases, outcomes) in [
        (
            "upgrade-then-downgrade",
            "Ready Pending Progressing Ready Pending Progressing Ready",
            &[Succeeded, Succeeded][..],
        ),
        (
            "failure-then-rollback",
            &ROLLED_BACK.replace("Back Ready", "Back Degraded Ready"),
            &[Failed, Succeeded],
        ),
        ("rollback-failure-then-retry", RETRIED, &[Failed, Failed]),
        (
            "rollback-failure-then-new-version",
            new_version,
            &[Failed, Failed, Succeeded],
        ),
    ] {
        let text =
            std::fs::read_to_string(fixture(&format!("pravega/{name}.watch.jsonl"))).unwrap();
        let world = |line: &str| {
            recording::World::from([(String::new(), serde_json::from_str(line).unwrap())])
        };
        let worlds: Vec<_> = text.lines().map(world).collect();
        assert_eq!(
            judge(&worlds, false),
            (phases.into(), outcomes.into()),
            "{name}"
        );
    }
}

#[test]
fn every_recorded_run_gives_the_right_phases_and_outcomes() {
    use End::{Failed, Succeeded};
    let cleared = "Ready Pending Progressing UpgradeFailed RollingBack RollbackFailed Ready";
    let runs = [
        ("upgrade", UPGRADED, &[Succeeded][..]),
        ("bookie-upgrade", UPGRADED, &[Succeeded]),
        ("segment-store-fails", ROLLED_BACK, &[Failed, Succeeded]),
        ("controller-fails", ROLLED_BACK, &[Failed, Succeeded]),
        ("bookie-fails", ROLLED_BACK, &[Failed, Succeeded]),
        ("deadline", ROLLED_BACK, &[Failed, Succeeded]),
        (
            "rollback-after-changed-template",
            ROLLED_BACK,
            &[Failed, Succeeded],
        ),
        ("rollback-fails-and-is-retried", RETRIED, &[Failed, Failed]),
        (
            "bookie-rollback-fails-and-is-cleared",
            cleared,
            &[Failed, Failed],
        ),
        (
            "move-to-0.7",
            &format!("{ROLLED_BACK} Pending Progressing Ready"),
            &[Failed, Succeeded, Succeeded],
        ),
    ];
    assert_eq!(
        fixture("pravega-runs").read_dir().unwrap().count(),
        runs.len() + 1
    );
    for (name, phases, outcomes) in runs {
        let text = std::fs::read_to_string(fixture(&format!("pravega-runs/{name}.jsonl"))).unwrap();
        let (seen, ends) = judge(&recording::replay(&text).unwrap(), true);
        // The operator may end a rollback a moment before it has counted the pods.
        assert_eq!(
            (seen.replace("Back Progressing", "Back"), ends),
            (phases.into(), outcomes.into()),
            "{name}"
        );
    }
}
