//! Whether streaming runs, by meta's own metrics. RisingWave's probes only open a port.
//!
//! Meta commits a barrier for each database about once a second. Readings are compared with each
//! other, and never with a clock.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::Timestamp;

use super::cluster::Cluster;
use super::workload::main_container;
use crate::health::Pod;
use crate::model::{Fact, Facts, ServiceCall, resources};

const LAST_BARRIER: &str = "last_committed_barrier_time";
const RECOVERY_FAILURES: &str = "recovery_failure_cnt";
/// The gauge counts whole seconds.
const BETWEEN_READINGS: Duration = Duration::from_secs(2);
/// Meta waits up to five seconds before it tries a recovery again.
const BETWEEN_RECOVERIES: Duration = Duration::from_secs(6);

/// No watch reports a barrier, so whoever waits for one looks this often.
pub const LOOK_AGAIN: Duration = Duration::from_secs(1);

/// What meta's metrics show.
#[derive(Debug, PartialEq)]
pub enum Streaming {
    /// These databases commit barriers. Before RisingWave 2.3 there is one, with an empty name.
    Advancing(BTreeSet<String>),
    /// None is committed. That is also how a cluster with no streaming job looks.
    Still,
    /// Recovery has failed this often, and again while we looked.
    Failing(u64),
    /// With the reason.
    Unread(String),
    /// No pod of meta offers metrics, or the cluster is one of a set.
    NotAsked,
}

#[derive(Debug, Default, PartialEq)]
struct Reading {
    last_barriers: BTreeMap<String, f64>,
    recovery_failures: f64,
}

impl Reading {
    /// Reads Prometheus' text format, in which a line is `name{labels} value`.
    fn parse(body: &[u8]) -> Self {
        let mut reading = Self::default();
        for line in String::from_utf8_lossy(body).lines() {
            let Some((series, value)) = line.rsplit_once(' ') else {
                continue;
            };
            let (name, labels) = series.split_once('{').unwrap_or((series, ""));
            match (name, value.parse::<f64>()) {
                (LAST_BARRIER, Ok(time)) => {
                    let id = labels.split("database_id=\"").nth(1).unwrap_or_default();
                    let id = id.split('"').next().unwrap_or_default();
                    reading.last_barriers.insert(id.to_owned(), time);
                }
                (RECOVERY_FAILURES, Ok(count)) => reading.recovery_failures += count,
                _ => {}
            }
        }
        reading
    }

    fn since(&self, earlier: &Reading) -> Streaming {
        let has_advanced = |(id, time): &(&String, &f64)| {
            **time > earlier.last_barriers.get(*id).copied().unwrap_or_default()
        };
        let advanced = self.last_barriers.iter().filter(has_advanced);
        let databases: BTreeSet<_> = advanced.map(|(id, _)| id.clone()).collect();
        if self.recovery_failures > earlier.recovery_failures {
            Streaming::Failing(self.recovery_failures as u64)
        } else if databases.is_empty() {
            Streaming::Still
        } else {
            Streaming::Advancing(databases)
        }
    }
}

/// Asks each of meta's pods, since only the leader listens.
pub fn observe(cluster: &Cluster, facts: &Facts) -> Streaming {
    if facts.in_set {
        return Streaming::NotAsked;
    }
    let metas = cluster.meta_groups();
    let workloads = metas.filter_map(|group| cluster.workload(group));
    let pods = workloads.flat_map(|workload| workload.staying_pods());
    let mut streaming = Streaming::NotAsked;
    for call in pods.filter_map(metrics_call) {
        match compare_readings(&call, facts) {
            Ok(observed) => return observed,
            Err(why) => streaming = Streaming::Unread(why),
        }
    }
    streaming
}

fn compare_readings(call: &ServiceCall, facts: &Facts) -> Result<Streaming, String> {
    let read = |after| {
        let call = ServiceCall {
            after,
            ..call.clone()
        };
        match facts.call(call) {
            Fact::Forbidden => Err("reading meta's metrics needs `get` on pods/proxy".to_owned()),
            reply => match reply.known() {
                Ok(Some(body)) => Ok(Reading::parse(body)),
                Ok(None) => Err("meta serves no metrics".to_owned()),
                Err(why) => Err(format!("meta's metrics could not be read ({why})")),
            },
        }
    };
    let first = read(Duration::ZERO)?;
    match read(BETWEEN_READINGS)?.since(&first) {
        // One database may advance while another keeps failing.
        Streaming::Still | Streaming::Advancing(_) if first.recovery_failures > 0.0 => {
            Ok(read(BETWEEN_RECOVERIES)?.since(&first))
        }
        streaming => Ok(streaming),
    }
}

fn metrics_call(pod: &Pod) -> Option<ServiceCall> {
    let ports = main_container(pod.object.value())?["ports"].as_array()?;
    let port = ports.iter().find(|port| port["name"] == "metrics")?;
    Some(ServiceCall {
        resource: resources::PODS,
        namespace: pod.object.namespace().to_owned(),
        service: pod.object.name().to_owned(),
        port: port["containerPort"].as_u64()?.to_string(),
        path: vec!["metrics".to_owned()],
        after: Duration::ZERO,
        searched_for: &[],
        on_suspicion: false,
    })
}

/// When the last pod that takes part in streaming became ready.
pub fn ready_since(cluster: &Cluster) -> Option<Timestamp> {
    let streams = cluster
        .workloads
        .iter()
        .filter(|it| it.group.role.runs_meta() || it.group.role.runs_compute());
    let pods = streams.flat_map(|workload| workload.staying_pods());
    pods.filter_map(Pod::readiness_changed_at).max()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_readings_tell_whether_barriers_are_committed() {
        let advancing =
            |ids: &[&str]| Streaming::Advancing(ids.iter().map(|id| (*id).to_owned()).collect());
        let of = |id: u8, time: u8| format!("{LAST_BARRIER}{{database_id=\"{id}\"}} {time}\n");
        let alone = |time: &str| format!("# TYPE {LAST_BARRIER} gauge\n{LAST_BARRIER} {time}\n");
        let failures = |count: u8| format!("{RECOVERY_FAILURES}{{type=\"global\"}} {count}\n");
        for (earlier, later, expected) in [
            (alone("1.7e9"), alone("1700000002"), advancing(&[""])),
            (alone("0"), alone("0"), Streaming::Still),
            (String::new(), String::new(), Streaming::Still),
            (String::new(), of(1, 5), advancing(&["1"])),
            (
                of(1, 5) + &of(2, 5),
                of(1, 7) + &of(2, 5),
                advancing(&["1"]),
            ),
            (
                failures(3) + &of(1, 5),
                failures(3) + &of(1, 7),
                advancing(&["1"]),
            ),
            (failures(3), failures(4), Streaming::Failing(4)),
            (alone("NaN"), "<html> {".to_owned(), Streaming::Still),
        ] {
            let [before, after] = [&earlier, &later].map(|it| Reading::parse(it.as_bytes()));
            assert_eq!(after.since(&before), expected, "{earlier} then {later}");
        }
    }
}
