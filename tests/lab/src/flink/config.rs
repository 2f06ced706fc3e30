//! A flattened Flink configuration, and the keys that the stand-in acts on.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::Value;

pub const OPERATOR_PREFIX: &str = "kubernetes.operator.";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Config(pub BTreeMap<String, String>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HighAvailability {
    Off,
    Kubernetes,
    ZooKeeper,
    /// Counts as on, though its metadata is never found.
    Custom,
}

impl Config {
    pub fn flatten(configuration: &Value) -> Self {
        let mut config = Self::default();
        config.add("", configuration);
        config
    }

    fn add(&mut self, key: &str, value: &Value) {
        let text = |scalar: &Value| {
            scalar
                .as_str()
                .map_or_else(|| scalar.to_string(), str::to_owned)
        };
        match value {
            Value::Null => {}
            Value::Object(members) => {
                let dot = if key.is_empty() { "" } else { "." };
                members
                    .iter()
                    .for_each(|(name, member)| self.add(&format!("{key}{dot}{name}"), member));
            }
            Value::Array(items) => drop(self.0.insert(
                key.into(),
                items.iter().map(text).collect::<Vec<_>>().join(";"),
            )),
            scalar => drop(self.0.insert(key.into(), text(scalar))),
        }
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0
            .get(key)
            .map(String::as_str)
            .filter(|value| !value.trim().is_empty())
    }

    fn first_of(&self, keys: &[&str]) -> Option<&str> {
        keys.iter().find_map(|key| self.get(key))
    }

    /// A key under `kubernetes.operator.`.
    pub fn operator(&self, key: &str) -> Option<&str> {
        self.get(&format!("{OPERATOR_PREFIX}{key}"))
    }

    pub fn operator_flag(&self, key: &str, default: bool) -> bool {
        self.operator(key)
            .map_or(default, |value| value.eq_ignore_ascii_case("true"))
    }

    pub fn high_availability(&self) -> HighAvailability {
        let kind = self.first_of(&[
            "high-availability.type",
            "high-availability",
            "recovery.mode",
        ]);
        match kind.map(str::to_lowercase).as_deref() {
            None | Some("none") => HighAvailability::Off,
            Some("zookeeper") => HighAvailability::ZooKeeper,
            Some(kind)
                if kind == "kubernetes" || kind.ends_with(".kuberneteshaservicesfactory") =>
            {
                HighAvailability::Kubernetes
            }
            Some(_) => HighAvailability::Custom,
        }
    }

    pub fn has_ha(&self) -> bool {
        self.high_availability() != HighAvailability::Off
    }

    pub fn checkpoint_dir(&self) -> Option<&str> {
        self.first_of(&["execution.checkpointing.dir", "state.checkpoints.dir"])
    }

    pub fn savepoint_dir(&self) -> Option<&str> {
        self.first_of(&[
            "execution.checkpointing.savepoint-dir",
            "state.savepoints.dir",
        ])
    }

    pub fn takes_checkpoints(&self) -> bool {
        self.get("execution.checkpointing.interval").is_some() && self.checkpoint_dir().is_some()
    }

    pub fn retained_checkpoints(&self) -> usize {
        let count = self.first_of(&[
            "execution.checkpointing.num-retained",
            "state.checkpoints.num-retained",
        ]);
        count.and_then(|count| count.parse().ok()).unwrap_or(1)
    }

    pub fn rest_port(&self) -> u16 {
        self.get("rest.port")
            .and_then(|port| port.parse().ok())
            .unwrap_or(8081)
    }

    pub fn slots(&self) -> u64 {
        self.get("taskmanager.numberOfTaskSlots")
            .and_then(|slots| slots.parse().ok())
            .unwrap_or(1)
            .max(1)
    }

    pub fn readiness_timeout(&self) -> Duration {
        self.operator("deployment.readiness.timeout")
            .and_then(duration)
            .unwrap_or(Duration::from_secs(300))
    }
}

/// Flink reads a bare number as milliseconds.
fn duration(text: &str) -> Option<Duration> {
    let bare = text.trim().parse().ok().map(Duration::from_millis);
    bare.or_else(|| text.parse::<jiff::SignedDuration>().ok()?.try_into().ok())
}
