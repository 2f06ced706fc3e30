//! FlinkStateSnapshot resources.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::job::Job;
use super::kinds::SNAPSHOTS;
use crate::model::{Fact, Facts, Object, RestorePoint, RestoreSource, Selection, json};

/// The status of a FlinkStateSnapshot.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SnapshotStatus {
    pub state: Option<SnapshotState>,
    path: Option<String>,
    pub error: Option<String>,
    result_timestamp: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum SnapshotState {
    Completed,
    Failed,
    Abandoned,
    InProgress,
    #[serde(other)]
    Pending,
}

/// The snapshot's status, which is empty if it cannot be understood.
pub fn status(snapshot: &Object) -> SnapshotStatus {
    snapshot.view("/status").unwrap_or_default()
}

/// The snapshot as a restore point, once it has completed with a path.
pub fn point(snapshot: &Object) -> Option<RestorePoint> {
    let status = status(snapshot);
    if status.state != Some(SnapshotState::Completed) {
        return None;
    }
    let path = status.path.filter(|path| !path.is_empty())?;
    let time = status
        .result_timestamp
        .and_then(|time| time.parse::<Timestamp>().ok())
        .or(snapshot.meta.creation_timestamp);
    // While the resource exists, its files have not been disposed of.
    Some(RestorePoint {
        time,
        ..RestorePoint::at(RestoreSource::Snapshot, &path)
    })
}

/// The job's snapshots, found by their specs, since the operator's labels can lag. Absent where
/// there is no such CRD.
pub fn of_job<'f>(job: &Job, facts: &'f Facts) -> Fact<Vec<&'f Object>> {
    let ours = |snapshot: &&Object| {
        let reference = &snapshot.spec()["jobReference"];
        reference["name"] == *job.object.name()
            && reference["kind"] == *job.object.resource.kind
            && !snapshot.is_deleting()
    };
    facts
        .list(&Selection::within(SNAPSHOTS, job.object.namespace()))
        .map(|all| all.iter().filter(ours).collect())
}

/// The manifest of a FlinkStateSnapshot that asks for a savepoint whose files outlive it. Left to
/// itself, a snapshot is canonical, and goes to the directory of a session job's cluster.
pub fn request(job: &Job, name: &str, directory: Option<&str>, format: Option<&str>) -> Value {
    let mut manifest = json!({
        "apiVersion": SNAPSHOTS.api_version(),
        "kind": SNAPSHOTS.kind,
        "metadata": {"name": name, "namespace": job.object.namespace()},
        "spec": {
            "jobReference": {"kind": job.object.resource.kind, "name": job.object.name()},
            "backoffLimit": 0,
            "savepoint": {
                "disposeOnDelete": false,
                "path": directory,
                "formatType": format.map(str::to_ascii_uppercase),
            },
        },
    });
    json::strip_nulls(&mut manifest);
    manifest
}
