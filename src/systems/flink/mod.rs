//! Apache Flink, as its Kubernetes operator runs it.

mod assess;
mod blue_green;
mod check;
mod codes;
mod config;
mod error;
mod follow;
mod follow_savepoint;
mod formats;
mod ha;
mod job;
mod jobmanager;
mod notes;
mod outlook;
mod paths;
mod plan;
mod pod_disk;
mod pods;
mod points;
mod predict;
mod preflight;
mod progress;
mod proof;
mod recorded;
mod recreate;
mod restore_checks;
mod session;
mod settings;
mod siblings;
mod sightings;
mod situation;
mod snapshot;
mod spec;
mod status;
mod stored;
mod symptoms;
mod validate;
mod version;

use serde_json::Value;

use self::job::Job;
use self::situation::Situation;
use self::spec::{ChangeKind, Written};
use super::{Past, Planning, System};
use crate::model::image::Image;
use crate::model::{
    Check, CheckOptions, Code, Facts, Finding, Kind, Next, Object, Operation, Plan, Resource,
    RestorePoint, Sighting, Status, VersionChange, json,
};

const fn flink(plural: &'static str, kind: &'static str) -> Resource {
    Resource::new("flink.apache.org", "v1beta1", plural, kind)
}

const DEPLOYMENTS: Resource = flink("flinkdeployments", "FlinkDeployment");
const SESSION_JOBS: Resource = flink("flinksessionjobs", "FlinkSessionJob");
const BLUE_GREEN: Resource = flink("flinkbluegreendeployments", "FlinkBlueGreenDeployment");
const SNAPSHOTS: Resource = flink("flinkstatesnapshots", "FlinkStateSnapshot");

const KINDS: &[Kind] = &[
    Kind {
        resource: DEPLOYMENTS,
        fallback: None,
        aliases: &["flinkdep", "flink"],
    },
    Kind {
        resource: SESSION_JOBS,
        fallback: None,
        aliases: &["sessionjob", "flink"],
    },
    Kind {
        resource: BLUE_GREEN,
        fallback: None,
        aliases: &["flinkbgdep", "flink"],
    },
];

/// Spotify's operator, and Lyft's.
const FOREIGN: &[Resource] = &[
    Resource::new(
        "flinkoperator.k8s.io",
        "v1beta1",
        "flinkclusters",
        "FlinkCluster",
    ),
    Resource::new(
        "flink.k8s.io",
        "v1beta1",
        "flinkapplications",
        "FlinkApplication",
    ),
];

/// Set by us or by hand, and rarely in Git. Dropping one would make its later return count as a change.
const NONCES: [&[&str]; 5] = [
    &["restartNonce"],
    &["job", "savepointRedeployNonce"],
    &["job", "savepointTriggerNonce"],
    &["job", "checkpointTriggerNonce"],
    &["job", "autoscalerResetNonce"],
];

pub struct Flink;

impl System for Flink {
    fn name(&self) -> &'static str {
        "Flink"
    }

    fn kinds(&self) -> &'static [Kind] {
        KINDS
    }

    fn codes(&self) -> Vec<Code> {
        [codes::ALL, ha::codes::ALL].concat()
    }

    fn foreign_resources(&self) -> &'static [Resource] {
        FOREIGN
    }

    fn text_maps(&self) -> &'static [&'static str] {
        &["flinkConfiguration", "logConfiguration"]
    }

    fn version(&self, spec: &Value) -> Option<String> {
        spec::version(spec)
    }

    fn canonical(&self, spec: &Value) -> Value {
        spec::canonical(spec)
    }

    fn program(&self, spec: &Value) -> Value {
        spec::program(spec)
    }

    fn sightings(&self, live: &Object, facts: &Facts) -> Vec<Sighting> {
        Job::read(live)
            .ok()
            .filter(|_| live.resource != BLUE_GREEN)
            .map(|job| sightings::sightings(&job, facts))
            .unwrap_or_default()
    }

    /// Any nonce unlike the recorded one redeploys, an older one too.
    fn sync_back_hazard(&self, written: &Value, synced: &Value) -> Option<String> {
        let (written, synced) = (spec::Spec::of(written)?, spec::Spec::of(synced)?);
        let nonce = synced
            .redeploy_nonce()
            .filter(|nonce| Some(*nonce) != written.redeploy_nonce())?;
        Some(format!(
            "a sync back to savepointRedeployNonce {nonce} redeploys the job from {}, and discards all state since; commit the new nonce and path before syncing resumes",
            synced.initial_path().unwrap_or("no savepoint")
        ))
    }

    fn restores_state(&self, spec: &Value) -> bool {
        spec::Spec::of(spec).is_some_and(|spec| spec.is_stateful() && !spec.is_suspended())
    }

    fn sees_every_change(&self) -> bool {
        false
    }

    fn status(&self, live: &Object, facts: &Facts) -> Status {
        if live.resource == BLUE_GREEN {
            return blue_green::status(live, facts);
        }
        match Job::read(live) {
            Ok(job) => status::status(&Situation::live(&job, facts)),
            Err(why) => status::unreadable(live, &why),
        }
    }

    fn check(&self, live: &Object, options: &CheckOptions, facts: &Facts) -> Check {
        if live.resource == BLUE_GREEN {
            return blue_green::check(live, options, facts);
        }
        match Job::read(live) {
            Ok(job) => check::check(&Situation::live(&job, facts), options),
            Err(why) => Check {
                findings: status::unreadable(live, &why).findings,
                ..Check::default()
            },
        }
    }

    fn restore_points(
        &self,
        past: &Past,
        deep: bool,
        facts: &Facts,
    ) -> Option<(Vec<RestorePoint>, Vec<Finding>)> {
        let job = match Job::read(Some(past.live).filter(|live| live.resource != BLUE_GREEN)?) {
            Ok(job) => job,
            Err(why) => return Some((Vec::new(), status::unreadable(past.live, &why).findings)),
        };
        let situation = Situation::live(&job, facts);
        let mut points = points::gather(&situation, past.timeline, deep);
        let newest = points
            .candidates
            .iter()
            .filter(|known| known.trusted)
            .find_map(|known| known.point.path.as_deref());
        points
            .findings
            .extend(newest.and_then(|path| outlook::way_to_restore(&situation, path)));
        Some((
            points
                .candidates
                .into_iter()
                .map(|candidate| candidate.point)
                .collect(),
            points.findings,
        ))
    }

    fn set_version(&self, spec: &mut Value, change: &VersionChange) -> Result<(), String> {
        let session_job = spec.get("deploymentName").is_some();
        let (path, version): (&[&str], _) = match change {
            VersionChange::Image(jar) if session_job => (&["job", "jarURI"], jar.clone()),
            VersionChange::Image(image) => (&["image"], image.clone()),
            VersionChange::Version(_) if session_job => {
                return Err(
                    "a session job's version is its jar's URI; give that with --image".to_owned(),
                );
            }
            VersionChange::Version(tag) if tag.contains([':', '/', '@']) => {
                return Err(format!(
                    "{tag:?} is not a tag; give a whole image with --image"
                ));
            }
            VersionChange::Version(tag) => {
                let image = spec["image"]
                    .as_str()
                    .ok_or("the spec names no image whose tag could be changed; use --image")?;
                (&["image"], Image::parse(image).with_tag(tag))
            }
        };
        json::set(spec, path, version.into());
        Ok(())
    }

    fn apply_manifest(&self, live: &Value, manifest: &Value) -> Value {
        let mut wanted = manifest.clone();
        json::strip_nulls(&mut wanted);
        for path in NONCES.into_iter().filter(|path| {
            json::get(manifest, path).is_none()
                && (path.len() == 1 || manifest.get("job").is_some())
        }) {
            json::copy(live, &mut wanted, path);
        }
        let path = ["job", "initialSavepointPath"];
        if json::get(&wanted, &["job", "savepointRedeployNonce"]).is_some()
            && json::get(manifest, &path).is_none()
        {
            json::copy(live, &mut wanted, &path);
        }
        wanted
    }

    fn effect(&self, from: &Value, to: &Value) -> String {
        let Some((from, to)) = Written::of(from.clone()).zip(Written::of(to.clone())) else {
            return "cannot tell".to_owned();
        };
        // Recorded specs carry the nonces of their day, which a rollback would not bring back.
        let content = if spec::canonical(&from.raw) == spec::canonical(&to.raw) {
            ChangeKind::Ignore
        } else {
            from.change_to(&to).min(ChangeKind::Upgrade)
        };
        match content {
            ChangeKind::Ignore => return predict::Way::Nothing.effect(false),
            ChangeKind::Scale => return predict::Way::InPlace.effect(false),
            _ if to.spec.job.is_none() => "upgrade: the session cluster is deleted and created again",
            _ => "upgrade: the job is stopped and started again, with the state that the live upgrade mode keeps",
        }
        .to_owned()
    }

    fn plan(&self, planning: &Planning, facts: &Facts) -> Plan {
        plan::plan(planning, facts)
    }

    fn follow(&self, operation: &Operation, live: &Object, facts: &Facts) -> Next {
        follow::follow(operation, live, facts)
    }

    fn follow_absent(&self, operation: &Operation, facts: &Facts) -> Next {
        recreate::follow_absent(operation, facts)
    }
}
