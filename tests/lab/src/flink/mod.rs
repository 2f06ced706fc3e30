//! A stand-in for the Flink Kubernetes Operator, together with a simulation of the Flink that it
//! would run.
//!
//! Start it beside a kubelet: `let _kubelet = ns.kubelet(); let flink =
//! ns.run(FlinkOperator::new(Release::V1_15));`. Words in an image's tag, or in a session job's jar
//! name, choose how the job behaves: see [`Program`].

mod backend;
mod config;
mod controls;
pub mod manifests;
mod operator;
mod real_pods;
mod simulation;
mod spec;
mod status;

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use anyhow::Result;

pub use controls::{is_settled, recorded_spec, stable_spec};
pub use simulation::{Ledger, Program, Savepoints, Snapshot, Start};
pub use status::JobState;

use crate::{Context, Crds, Kind, StandIn, kind};

/// A release of the operator, 1.6 or later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release {
    minor: u8,
}

impl Release {
    pub const V1_6: Release = Release { minor: 6 };
    pub const V1_8: Release = Release { minor: 8 };
    pub const V1_10: Release = Release { minor: 10 };
    pub const V1_15: Release = Release { minor: 15 };

    /// The oldest of the lab's CRD sets that has all its fields.
    pub fn crds(self) -> &'static [Crds] {
        if self.since(7) {
            Crds::NEWEST
        } else {
            &[Crds::Flink1_6]
        }
    }

    fn since(self, minor: u8) -> bool {
        self.minor >= minor
    }
}

pub struct FlinkOperator {
    settings: Settings,
    flink: simulation::Flink,
    /// Takes the simulation's place.
    real_pods: Option<real_pods::RealPods>,
    /// By the resource's UID.
    memories: HashMap<String, operator::Memory>,
    checkpoints: Option<(Duration, Instant)>,
}

struct Settings {
    release: Release,
    defaults: BTreeMap<String, String>,
    step_delay: Duration,
    flickers: bool,
}

impl FlinkOperator {
    pub fn new(release: Release) -> Self {
        let settings = Settings {
            release,
            defaults: BTreeMap::new(),
            step_delay: Duration::ZERO,
            flickers: false,
        };
        Self {
            settings,
            flink: Default::default(),
            real_pods: None,
            memories: HashMap::new(),
            checkpoints: None,
        }
    }

    /// Deploys real Flink, for a [`JvmKubelet`](crate::real_flink::JvmKubelet) to run. The
    /// simulation's controls then do nothing.
    pub fn with_real_pods(mut self) -> Self {
        self.real_pods = Some(Default::default());
        self
    }

    /// Sets a key in the operator's default configuration, which no resource shows.
    pub fn with_default(mut self, key: &str, value: &str) -> Self {
        self.settings.defaults.insert(key.into(), value.into());
        self
    }

    /// Leaves this long between two steps on one resource, so that a person can follow them.
    pub fn paced(mut self, step_delay: Duration) -> Self {
        self.settings.step_delay = step_delay;
        self
    }

    /// Clears a lasting error for a moment on each pass, as the real operator does.
    pub fn flickering(mut self) -> Self {
        self.settings.flickers = true;
        self
    }

    /// Makes the operator's test for a JobManager that never started fail, as it does by chance in
    /// a real cluster.
    pub fn missing_unstarted_job_managers(mut self) -> Self {
        self.flink.conditions_are_late = true;
        self
    }

    /// Without this, a job takes one checkpoint when it starts and others only when a test asks.
    pub fn checkpointing_every(mut self, interval: Duration) -> Self {
        self.checkpoints = Some((interval, Instant::now()));
        self
    }

    fn take_periodic_checkpoints(&mut self, cx: &Context) -> Result<()> {
        let Some((interval, last)) = &mut self.checkpoints else {
            return Ok(());
        };
        if last.elapsed() >= *interval {
            *last = Instant::now();
            self.flink.checkpoint_all(cx)?;
        }
        cx.again_in(interval.saturating_sub(last.elapsed()));
        Ok(())
    }
}

fn backend<'a>(
    simulation: &'a mut simulation::Flink,
    real_pods: &'a mut Option<real_pods::RealPods>,
) -> &'a mut dyn backend::Backend {
    match real_pods {
        Some(real_pods) => real_pods,
        None => simulation,
    }
}

impl StandIn for FlinkOperator {
    fn watches(&self) -> Vec<Kind> {
        use kind::*;
        vec![
            FLINK_DEPLOYMENT,
            FLINK_SESSION_JOB,
            FLINK_SNAPSHOT,
            DEPLOYMENT,
            POD,
            CONFIG_MAP,
            ENDPOINTS,
        ]
    }

    fn reconcile(&mut self, cx: &Context) -> Result<()> {
        let mut outcomes = vec![self.take_periodic_checkpoints(cx)];
        for resource in [kind::FLINK_DEPLOYMENT, kind::FLINK_SESSION_JOB]
            .into_iter()
            .flat_map(|kind| cx.list(kind))
        {
            outcomes.push(operator::tend(self, cx, &resource));
        }
        if self.settings.release.since(10) {
            for snapshot in cx.list(kind::FLINK_SNAPSHOT) {
                outcomes.push(operator::tend_snapshot(
                    backend(&mut self.flink, &mut self.real_pods),
                    cx,
                    &snapshot,
                ));
            }
        }
        outcomes.into_iter().collect()
    }
}
