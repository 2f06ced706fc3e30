//! Whether the parts of a Flink process's memory fit in its total. The operator's validation only
//! parses the size, so a total that is too small shows once the old job has been stopped.

use crate::systems::flink::observe::config::Config;
use crate::systems::flink::resource::settings;
use crate::systems::flink::resource::spec::{Process, Spec};

const MEBIBYTE: f64 = 1024.0 * 1024.0;
/// Flink rounds each fraction to whole bytes.
const ROUNDING: f64 = 0.001;

/// The memory settings of one process. All sizes are in mebibytes.
struct Memory<'m> {
    process: Process,
    config: &'m Config<'m>,
}

/// Why Flink would refuse to start this process, by its memory model.
pub fn fault(process: Process, spec: &Spec, config: &Config) -> Option<String> {
    let memory = Memory { process, config };
    let total = spec
        .memory(process)
        .and_then(mebibytes)
        .or_else(|| memory.size("process.size"));
    let metaspace = memory.size("jvm-metaspace.size").unwrap_or(256.0);
    let least = memory.size("jvm-overhead.min").unwrap_or(192.0);
    let most = memory.size("jvm-overhead.max").unwrap_or(1024.0);
    let name = process.field();
    let for_flink = match (memory.stated_for_flink(), total) {
        (Some(stated), Some(total)) => {
            let overhead = total - stated - metaspace;
            if overhead < least - ROUNDING || overhead > most + ROUNDING {
                return Some(format!(
                    "the {name}'s {total:.0} MiB, less the {stated:.0} that are set for Flink and \
                     {metaspace:.0} of metaspace, leave {overhead:.0} for JVM overhead, which must be \
                     from {least:.0} to {most:.0}"
                ));
            }
            stated
        }
        (Some(stated), None) => stated,
        (None, Some(total)) => {
            let overhead = total * memory.fraction("jvm-overhead.fraction", 0.1);
            total - metaspace - overhead.min(most).max(least)
        }
        (None, None) => return None,
    };
    let needed = memory.parts(for_flink.max(0.0));
    (needed > for_flink + ROUNDING).then(|| {
        format!(
            "the {name}'s memory leaves Flink {for_flink:.0} MiB beside the JVM's metaspace and \
             overhead, and its parts need {needed:.0}"
        )
    })
}

fn mebibytes(text: &str) -> Option<f64> {
    Some(settings::memory_size(text)? / MEBIBYTE)
}

impl Memory<'_> {
    fn size(&self, name: &str) -> Option<f64> {
        mebibytes(self.config.text(&[&self.process.memory_key(name)])?)
    }

    fn fraction(&self, name: &str, default: f64) -> f64 {
        let text = self.config.text(&[&self.process.memory_key(name)]);
        text.and_then(|text| text.parse().ok()).unwrap_or(default)
    }

    /// Flink's share of the total, where the settings fix it.
    fn stated_for_flink(&self) -> Option<f64> {
        let of_parts = || match self.process {
            Process::JobManager => {
                Some(self.size("heap.size")? + self.size("off-heap.size").unwrap_or(128.0))
            }
            Process::TaskManager => {
                let others =
                    self.framework() + self.size("task.heap.size")? + self.size("managed.size")?;
                let share = self.fraction("network.fraction", 0.1);
                Some(others + self.network(others * share / (1.0 - share)))
            }
        };
        self.size("flink.size").or_else(of_parts)
    }

    /// The least that the parts take when Flink has `for_flink`.
    fn parts(&self, for_flink: f64) -> f64 {
        if self.process == Process::JobManager {
            // Beside a stated heap, off-heap memory is whatever is left.
            return match (self.size("heap.size"), self.size("off-heap.size")) {
                (Some(heap), off_heap) => heap + off_heap.unwrap_or(0.0),
                (None, off_heap) => off_heap.unwrap_or(128.0),
            };
        }
        let managed = self
            .size("managed.size")
            .unwrap_or(for_flink * self.fraction("managed.fraction", 0.4));
        // Beside a stated heap, network memory is whatever is left.
        let rest = match self.size("task.heap.size") {
            Some(heap) => heap + self.network(0.0),
            None => self.network(for_flink * self.fraction("network.fraction", 0.1)),
        };
        self.framework() + managed + rest
    }

    /// The parts of a TaskManager that do not grow with its total.
    fn framework(&self) -> f64 {
        self.size("framework.heap.size").unwrap_or(128.0)
            + self.size("framework.off-heap.size").unwrap_or(128.0)
            + self.size("task.off-heap.size").unwrap_or(0.0)
    }

    fn network(&self, by_fraction: f64) -> f64 {
        let most = self.size("network.max").unwrap_or(f64::INFINITY);
        by_fraction
            .min(most)
            .max(self.size("network.min").unwrap_or(64.0))
    }
}
