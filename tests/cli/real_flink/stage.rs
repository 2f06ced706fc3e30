//! A namespace in which pods really run, under the real operator or else its stand-in.

use std::sync::{Mutex, MutexGuard};

use streamops_lab::flink::{self, FlinkOperator};
use streamops_lab::process::{Supervised, lock, tail};
use streamops_lab::real_flink::{FlinkVersion, Images, JvmKubelet, RealOperator, Site};
use streamops_lab::{Running, tools};

use crate::support::*;

/// Held only to keep it running.
enum Operator {
    Real {
        _process: Supervised,
    },
    StandIn {
        _thread: Box<Running<FlinkOperator>>,
    },
}

pub struct Stage {
    pub ns: Namespace,
    pub site: Site,
    pub flink: FlinkVersion,
    /// `native` or `standalone`.
    pub mode: String,
    /// `None` under the stand-in.
    pub release: Option<String>,
    pub crds: Crds,
    _operator: Operator,
    pub kubelet: Running<JvmKubelet>,
    _turn: MutexGuard<'static, ()>,
}

impl Stage {
    pub fn new() -> Self {
        // Three JVMs keep two cores busy; more at once only trips Flink's timeouts.
        static TURN: Mutex<()> = Mutex::new(());
        let turn = lock(&TURN);
        let real = RealOperator::from_environment().unwrap();
        let crds = real
            .as_ref()
            .map_or(Crds::Flink1_15, |operator| operator.crds);
        let usual_flink = if crds == Crds::Flink1_6 {
            FlinkVersion::V1_17
        } else {
            FlinkVersion::V1_20
        };
        let flink = std::env::var("STREAMOPS_FLINK_VERSION")
            .map_or(usual_flink, |version| version.parse().unwrap());
        let usual_mode = if real.is_some() {
            "native"
        } else {
            "standalone"
        };
        let mode = std::env::var("STREAMOPS_FLINK_MODE").unwrap_or_else(|_| usual_mode.into());

        let ns = Lab::shared_with(&[crds]).namespace();
        let site = Site::new(
            &ns,
            Images::install(&tools::cache().unwrap(), flink).unwrap(),
        )
        .unwrap();
        let kubelet = ns.run(JvmKubelet::new(site.clone()));
        let operator = match &real {
            Some(real) => Operator::Real {
                _process: real.start(&ns, &site).unwrap(),
            },
            None => Operator::StandIn {
                _thread: ns
                    .run(FlinkOperator::new(flink::Release::V1_15).with_real_pods())
                    .into(),
            },
        };
        let release = real.map(|operator| operator.release);
        Self {
            ns,
            site,
            flink,
            mode,
            release,
            crds,
            _operator: operator,
            kubelet,
            _turn: turn,
        }
    }

    /// From before the redeploy nonce, FlinkStateSnapshot and upgrades by cancelling.
    pub fn has_old_operator(&self) -> bool {
        self.crds == Crds::Flink1_6
    }
}

impl Drop for Stage {
    /// The logs go with the lab, so a failed test shows their gist.
    fn drop(&mut self) {
        if !std::thread::panicking() {
            return;
        }
        let logs = std::fs::read_dir(self.site.logs())
            .into_iter()
            .flatten()
            .flatten();
        for log in logs {
            let text = tail(&log.path(), usize::MAX);
            let is_telling =
                |line: &&str| line.starts_with("Caused by") || line.contains(">>> Event");
            let lines: Vec<&str> = text.lines().filter(is_telling).collect();
            eprintln!("--- {}", log.file_name().display());
            lines
                .iter()
                .skip(lines.len().saturating_sub(12))
                .for_each(|line| eprintln!("{line:.300}"));
        }
    }
}
