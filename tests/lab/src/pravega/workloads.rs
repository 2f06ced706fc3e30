//! The StatefulSets, Deployment and ConfigMaps that the stand-in makes for a cluster.

use serde_json::{Map, Value, json};

use crate::object::merged;
use crate::{Kind, Object, kind};

/// In the order of an upgrade.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Bookie,
    SegmentStore,
    Controller,
}

impl Part {
    /// As in progress reasons; errors have it in lower case.
    pub fn title(self) -> &'static str {
        match self {
            Part::Bookie => "Bookkeeper",
            Part::SegmentStore => "Segmentstore",
            Part::Controller => "Controller",
        }
    }

    pub fn component(self) -> &'static str {
        match self {
            Part::Bookie => "bookie",
            Part::SegmentStore => "pravega-segmentstore",
            Part::Controller => "pravega-controller",
        }
    }

    pub fn kind(self) -> Kind {
        if self == Part::Controller {
            kind::DEPLOYMENT
        } else {
            kind::STATEFUL_SET
        }
    }
}

pub struct Cluster<'c> {
    pub kind: Kind,
    pub object: &'c Value,
}

pub fn is_before_0_7(version: &str) -> bool {
    let mut numbers = version.split('.').map(str::parse::<u32>);
    matches!(
        (numbers.next(), numbers.next()),
        (Some(Ok(0)), Some(Ok(0..7)))
    )
}

impl Cluster<'_> {
    pub fn version(&self) -> &str {
        self.object.text("/spec/version")
    }

    pub fn parts(&self) -> &'static [Part] {
        match self.kind {
            kind::BOOKKEEPER => &[Part::Bookie],
            kind::PRAVEGA => &[Part::SegmentStore, Part::Controller],
            _ => &[Part::Bookie, Part::SegmentStore, Part::Controller],
        }
    }

    /// The part of the spec that describes `part`.
    fn section(&self, part: Part) -> &Value {
        match part {
            _ if self.kind == kind::BOOKKEEPER => &self.object["spec"],
            Part::Bookie => &self.object["spec"]["bookkeeper"],
            _ => &self.object["spec"]["pravega"],
        }
    }

    pub fn replicas(&self, part: Part) -> u64 {
        let field = match part {
            Part::Bookie => "replicas",
            Part::SegmentStore => "segmentStoreReplicas",
            Part::Controller => "controllerReplicas",
        };
        self.section(part)[field].as_u64().unwrap_or(1)
    }

    pub fn image(&self, part: Part, version: &str) -> String {
        let image = &self.section(part)["image"];
        let default = if part == Part::Bookie {
            "pravega/bookkeeper"
        } else {
            "pravega/pravega"
        };
        let repository = image["imageSpec"]["repository"]
            .as_str()
            .or(image["repository"].as_str());
        format!("{}:{version}", repository.unwrap_or(default))
    }

    pub fn deadline_minutes(&self, part: Part) -> i64 {
        let section = self.section(part);
        section["upgradeTimeout"]
            .as_i64()
            .or(section["rollbacktimeout"].as_i64())
            .unwrap_or(10)
    }

    pub fn labels(&self) -> [(&str, &str); 2] {
        match self.kind {
            kind::BOOKKEEPER => [
                ("app", "bookkeeper-cluster"),
                ("bookkeeper_cluster", self.object.name()),
            ],
            _ => [
                ("app", "pravega-cluster"),
                ("pravega_cluster", self.object.name()),
            ],
        }
    }

    fn labels_of(&self, part: Part) -> Value {
        self.labels()
            .into_iter()
            .chain([("component", part.component())])
            .collect()
    }

    /// The name of the workload in which `part` runs `version`.
    pub fn workload_name(&self, part: Part, version: &str) -> String {
        let is_renamed =
            part == Part::SegmentStore && self.kind == kind::PRAVEGA && !is_before_0_7(version);
        format!(
            "{}-{}",
            self.object.name(),
            if is_renamed {
                "pravega-segment-store"
            } else {
                part.component()
            }
        )
    }

    fn metadata(&self, part: Part, name: String) -> Value {
        json!({"name": name, "labels": self.labels_of(part), "ownerReferences": [self.object.owner_reference()]})
    }

    /// Always from `spec.version`, whatever the target is.
    pub fn template(&self, part: Part) -> Value {
        let annotation = if self.kind == kind::BOOKKEEPER {
            "bookkeeper.version"
        } else {
            "pravega.version"
        };
        let resources = match part {
            Part::Bookie => "resources",
            Part::SegmentStore => "segmentStoreResources",
            Part::Controller => "controllerResources",
        };
        let container = json!({
            "name": part.component(), "image": self.image(part, self.version()),
            "resources": merged(json!({}), self.section(part).get(resources).cloned().unwrap_or(json!({}))),
        });
        // The API server respells quantities, so the stand-in compares this copy.
        let annotations =
            json!({annotation: self.version(), "resources": container["resources"].to_string()});
        json!({
            "metadata": {"labels": self.labels_of(part), "annotations": annotations},
            "spec": {"containers": [container]},
        })
    }

    pub fn workload(&self, part: Part, replicas: u64) -> Value {
        let mut spec = json!({
            "replicas": replicas, "selector": {"matchLabels": self.labels_of(part)}, "template": self.template(part),
        });
        if part != Part::Controller {
            spec["updateStrategy"] = json!({"type": "OnDelete"});
            spec["podManagementPolicy"] = json!(if part == Part::Bookie {
                "Parallel"
            } else {
                "OrderedReady"
            });
        }
        let metadata = self.metadata(part, self.workload_name(part, self.version()));
        json!({"apiVersion": "apps/v1", "kind": part.kind().kind, "metadata": metadata, "spec": spec})
    }

    pub fn config_map(&self, part: Part) -> Value {
        let options = self.section(part)["options"]
            .as_object()
            .cloned()
            .unwrap_or_default();
        let data: Map<String, Value> = if part == Part::Bookie {
            let options = options
                .into_iter()
                .map(|(name, value)| (format!("BK_{name}"), value));
            options
                .chain([(
                    "ZK_URL".into(),
                    json!(self.object.text("/spec/zookeeperUri")),
                )])
                .collect()
        } else {
            let flags: Vec<_> = options
                .iter()
                .map(|(name, value)| format!("-D{name}={}", value.text("")))
                .collect();
            Map::from_iter([("JAVA_OPTS".into(), json!(flags.join(" ")))])
        };
        let metadata = self.metadata(part, format!("{}-{}", self.object.name(), part.component()));
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})
    }
}
