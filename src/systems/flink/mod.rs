//! Apache Flink, as its Kubernetes operator runs it.
//!
//! Each part imports only those below it in the table of the architecture page, which also says
//! what each is for.

mod blue_green;
mod check;
mod checkpoints;
mod codes;
mod continuity;
mod export;
mod follow;
mod formats;
mod ha;
mod history;
mod observe;
mod operator;
mod plan;
mod rehearsal;
mod resource;
mod restore_points;
mod runs;
mod status;
#[cfg(test)]
mod testing;

use serde_json::Value;

use self::observe::workloads;
use self::operator::effect;
use self::resource::edit;
use self::resource::job::Job;
use self::resource::kinds::{BLUE_GREEN, FOREIGN, KINDS};
use self::resource::spec::{self, Spec};
use super::planning::{Past, Planning, Predecessors};
use super::traits::{Inspector, Kinds, Planner, SpecRules};
use crate::model::{
    Check, CheckOptions, Code, Facts, Finding, InspectionItem, Kind, Next, Object,
    ObservedRevision, Operation, Plan, Probe, ProbeEnd, Rehearsal, Resource, RestorePoint, Run,
    Selection, Status, Trial, UnreadableNotes, VersionChange,
};

/// FlinkDeployments, FlinkSessionJobs and FlinkBlueGreenDeployments.
pub struct Flink;

impl Kinds for Flink {
    fn name(&self) -> &'static str {
        "Flink"
    }

    fn kinds(&self) -> &'static [Kind] {
        KINDS
    }

    fn codes(&self) -> &'static [Code] {
        codes::ALL
    }

    fn doubts(&self) -> &'static [Code] {
        &[
            codes::STATE_UNKNOWN,
            codes::ZOOKEEPER_HA,
            codes::OPERATOR_WOULD_WAIT,
        ]
    }

    fn why_not_a_target(&self, object: &Object) -> Option<&'static str> {
        let what = "the Flink operator's probe of its own health (flink.apache.org/canary), \
                    which is never deployed";
        (object.label("flink.apache.org/canary") == Some("true")).then_some(what)
    }

    fn foreign_resources(&self) -> &'static [Resource] {
        FOREIGN
    }
}

impl SpecRules for Flink {
    fn version(&self, spec: &Value) -> Option<String> {
        spec::version(spec)
    }

    fn canonical(&self, spec: &Value) -> Value {
        spec::canonical(spec)
    }

    fn program(&self, spec: &Value) -> Value {
        spec::program(spec)
    }

    fn sees_every_change(&self) -> bool {
        false
    }
}

impl Inspector for Flink {
    fn status(&self, live: &Object, facts: &Facts) -> Status {
        if live.resource == BLUE_GREEN {
            blue_green::status(live, facts)
        } else {
            status::status(live, facts)
        }
    }

    fn check(&self, live: &Object, options: &CheckOptions, facts: &Facts) -> Check {
        if live.resource == BLUE_GREEN {
            blue_green::check(live, options, facts)
        } else {
            check::check(live, options, facts)
        }
    }

    fn observed_revisions(&self, live: &Object, facts: &Facts) -> Vec<ObservedRevision> {
        match Job::read(live) {
            _ if live.resource == BLUE_GREEN => blue_green::observed_revisions(live, facts),
            Ok(job) => history::observed_revisions(&job, facts),
            Err(_) => Vec::new(),
        }
    }

    fn pods(&self, live: &Object) -> Option<Selection> {
        if live.resource == BLUE_GREEN {
            return None;
        }
        let cluster = live.spec()["deploymentName"]
            .as_str()
            .unwrap_or(live.name());
        Some(workloads::pods_of(live.namespace(), cluster))
    }

    fn phrases_read(&self) -> &'static [&'static str] {
        &resource::error::STATE_REJECTIONS
    }

    fn gauges(&self) -> &'static [&'static str] {
        &["clusterInfo"]
    }

    fn check_spec(&self, past: &Past, wanted: &Value, facts: &Facts) -> Check {
        if past.live.resource == BLUE_GREEN {
            blue_green::check_spec(past, wanted, facts)
        } else {
            check::spec::check(past, wanted, facts)
        }
    }

    fn check_deletion(&self, live: &Object, release: &[Object], facts: &Facts) -> Check {
        check::deletion::check(live, release, facts)
    }

    fn run(&self, live: &Object, facts: &Facts) -> Option<Run> {
        if live.resource == BLUE_GREEN {
            blue_green::run(live, facts)
        } else {
            runs::observe(&Job::read(live).ok()?, facts)
        }
    }

    fn judge_run(
        &self,
        run: Run,
        live: &Object,
        before: &Predecessors,
        facts: &Facts,
    ) -> Option<Run> {
        if live.resource == BLUE_GREEN {
            blue_green::judge_run(run, live, before, facts)
        } else {
            runs::judge(run, &Job::read(live).ok()?, before, facts)
        }
    }

    fn inspect(&self, path: &str, bytes: &[u8]) -> Option<Result<InspectionItem, String>> {
        Some(checkpoints::inspect::inspect(path, bytes))
    }

    fn restore_points(
        &self,
        past: &Past,
        deep: bool,
        facts: &Facts,
    ) -> Option<(Vec<RestorePoint>, Vec<Finding>)> {
        if past.live.resource == BLUE_GREEN {
            Some(blue_green::restore_points(past, deep, facts))
        } else {
            Some(restore_points::list(past, deep, facts))
        }
    }
}

impl Planner for Flink {
    fn text_maps(&self) -> &'static [&'static str] {
        &["flinkConfiguration", "logConfiguration", "configuration"]
    }

    fn set_version(&self, spec: &mut Value, change: &VersionChange) -> Result<(), String> {
        edit::set_version(spec, change)
    }

    fn apply_manifest(&self, live: &Value, manifest: &Value) -> Value {
        edit::apply_manifest(live, manifest)
    }

    fn effect(&self, from: &Value, to: &Value) -> String {
        effect::effect_between(spec::of_template(from), spec::of_template(to))
    }

    fn restores_state(&self, spec: &Value) -> bool {
        Spec::of(spec::of_template(spec))
            .is_some_and(|spec| spec.is_stateful() && !spec.is_suspended())
    }

    fn sync_back_hazard(&self, written: &Value, synced: &Value) -> Option<String> {
        effect::sync_back_hazard(spec::of_template(written), spec::of_template(synced))
    }

    fn plan(&self, planning: &Planning, facts: &Facts) -> Plan {
        if planning.past.live.resource == BLUE_GREEN {
            blue_green::plan(planning, facts)
        } else {
            plan::plan(planning, facts)
        }
    }

    fn export(&self, past: &Past, deep: bool, facts: &Facts) -> Plan {
        export::export(past, deep, facts)
    }

    fn probes(&self, trial: &Trial, facts: &Facts) -> Result<Vec<Probe>, String> {
        if trial.live.resource == BLUE_GREEN {
            rehearsal::probes(&blue_green::trial(trial, facts)?, facts)
        } else {
            rehearsal::probes(trial, facts)
        }
    }

    fn judge_rehearsal(&self, trial: &Trial, ends: &[ProbeEnd], facts: &Facts) -> Rehearsal {
        if trial.live.resource == BLUE_GREEN {
            blue_green::trial(trial, facts).map_or_else(Rehearsal::not_tried, |of_side| {
                rehearsal::judge(&of_side, ends, facts)
            })
        } else {
            rehearsal::judge(trial, ends, facts)
        }
    }

    fn follow(
        &self,
        operation: &Operation,
        live: &Object,
        facts: &Facts,
    ) -> Result<Next, UnreadableNotes> {
        if live.resource == BLUE_GREEN {
            blue_green::follow(operation, live, facts)
        } else {
            follow::follow(operation, live, facts)
        }
    }

    fn follow_absent(&self, operation: &Operation, facts: &Facts) -> Next {
        follow::recreate::follow_absent(operation, facts)
    }
}
