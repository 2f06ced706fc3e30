//! What differs between Pravega and BookKeeper: names, labels and where things are in the spec.

use serde_json::Value;

use crate::model::{Kind, Object, Resource, Selection, StateSource, json};

pub const PRAVEGA_CLUSTERS: Resource = Resource::new(
    "pravega.pravega.io",
    "v1beta1",
    "pravegaclusters",
    "PravegaCluster",
);
/// Operator 0.4, whose clusters include their bookies. Later CRDs serve this version too, without
/// conversion, so that a write through it erases fields: it is only ever a fallback.
pub const OLD_PRAVEGA_CLUSTERS: Resource = Resource {
    version: "v1alpha1",
    ..PRAVEGA_CLUSTERS
};
pub const BOOKKEEPER_CLUSTERS: Resource = Resource::new(
    "bookkeeper.pravega.io",
    "v1alpha1",
    "bookkeeperclusters",
    "BookkeeperCluster",
);

const DEFAULT_DEADLINE_MINUTES: u64 = 10;

/// The keys that lead to a field of a spec.
pub type Path = &'static [&'static str];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Product {
    Pravega,
    BookKeeper,
}

/// One kind of pod in a cluster, in the order of an upgrade.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Bookie,
    SegmentStore,
    Controller,
}

impl Product {
    pub fn name(self) -> &'static str {
        match self {
            Product::Pravega => "Pravega",
            Product::BookKeeper => "BookKeeper",
        }
    }

    pub fn kinds(self) -> &'static [Kind] {
        match self {
            Product::Pravega => &[Kind {
                resource: PRAVEGA_CLUSTERS,
                fallback: Some(OLD_PRAVEGA_CLUSTERS),
                aliases: &["pk", "pravega"],
            }],
            Product::BookKeeper => &[Kind {
                resource: BOOKKEEPER_CLUSTERS,
                fallback: None,
                aliases: &["bk", "bookkeeper"],
            }],
        }
    }

    /// Where the data is while pods are replaced.
    pub fn state_source(self) -> StateSource {
        let description = match self {
            Product::Pravega => "stays where it is, in BookKeeper, ZooKeeper and long-term storage",
            Product::BookKeeper => "stays where it is, on the bookies' volumes and in ZooKeeper",
        };
        StateSource {
            description: description.to_owned(),
            point: None,
        }
    }

    /// The objects of type `resource` that carry the labels of `cluster`.
    pub fn owned(self, resource: Resource, cluster: &Object) -> Selection {
        let (app, key) = match self {
            Product::Pravega => ("pravega-cluster", "pravega_cluster"),
            Product::BookKeeper => ("bookkeeper-cluster", "bookkeeper_cluster"),
        };
        Selection::within(resource, cluster.namespace())
            .label("app", app)
            .keyed(key, cluster.name())
    }

    /// The pod annotation that alone tells the operator which version a pod runs.
    pub fn version_annotation(self) -> &'static str {
        match self {
            Product::Pravega => "pravega.version",
            Product::BookKeeper => "bookkeeper.version",
        }
    }

    /// Whether `spec` is of operator 0.4, which leaves running pods alone until the next upgrade.
    pub fn is_old_shape(self, spec: &Value) -> bool {
        self == Product::Pravega && json::get(spec, &["bookkeeper"]).is_some()
    }

    /// The parts that a cluster with this spec has, in the order of an upgrade.
    pub fn parts(self, spec: &Value) -> &'static [Part] {
        match self {
            Product::BookKeeper => &[Part::Bookie],
            Product::Pravega if self.is_old_shape(spec) => {
                &[Part::Bookie, Part::SegmentStore, Part::Controller]
            }
            Product::Pravega => &[Part::SegmentStore, Part::Controller],
        }
    }

    /// Where `spec` has the image repository of `part`.
    pub fn repository_path(self, part: Part, spec: &Value) -> Path {
        const UP_TO_0_1_2: Path = &["image", "repository"];
        match (self, part) {
            (Product::BookKeeper, _) if json::get(spec, UP_TO_0_1_2).is_some() => UP_TO_0_1_2,
            (Product::BookKeeper, _) => &["image", "imageSpec", "repository"],
            (Product::Pravega, Part::Bookie) => &["bookkeeper", "image", "repository"],
            (Product::Pravega, _) => &["pravega", "image", "repository"],
        }
    }

    /// The image repository of `part`, or the operator's default.
    pub fn repository(self, part: Part, spec: &Value) -> &str {
        let default = if part == Part::Bookie {
            "pravega/bookkeeper"
        } else {
            "pravega/pravega"
        };
        let written = json::get(spec, self.repository_path(part, spec)).and_then(Value::as_str);
        written
            .filter(|repository| !repository.is_empty())
            .unwrap_or(default)
    }

    pub fn replicas(self, part: Part, spec: &Value) -> Option<u32> {
        let path: Path = match (self, part) {
            (Product::BookKeeper, _) => &["replicas"],
            (_, Part::Bookie) => &["bookkeeper", "replicas"],
            (_, Part::SegmentStore) => &["pravega", "segmentStoreReplicas"],
            (_, Part::Controller) => &["pravega", "controllerReplicas"],
        };
        json::get(spec, path)?.as_u64()?.try_into().ok()
    }

    pub fn resources(self, part: Part, spec: &Value) -> Option<&Value> {
        let path: Path = match (self, part) {
            (Product::BookKeeper, _) => &["resources"],
            (_, Part::Bookie) => &["bookkeeper", "resources"],
            (_, Part::SegmentStore) => &["pravega", "segmentStoreResources"],
            (_, Part::Controller) => &["pravega", "controllerResources"],
        };
        json::get(spec, path)
    }

    pub fn options_path(self) -> Path {
        match self {
            Product::Pravega => &["pravega", "options"],
            Product::BookKeeper => &["options"],
        }
    }

    /// The value of one of the product's own configuration options.
    pub fn option<'s>(self, spec: &'s Value, name: &str) -> Option<&'s str> {
        json::get(spec, self.options_path())?.get(name)?.as_str()
    }

    /// How long the operator lets `part` go without progress, in upgrades and rollbacks alike.
    pub fn deadline(self, part: Part, spec: &Value) -> Deadline {
        let setting: Option<Path> = match (self, part) {
            (Product::BookKeeper, _) => Some(&["upgradeTimeout"]),
            (_, Part::SegmentStore) if !self.is_old_shape(spec) => {
                Some(&["pravega", "rollbacktimeout"])
            }
            _ => None,
        };
        let minutes = setting
            .and_then(|path| json::get(spec, path)?.as_u64())
            .filter(|minutes| *minutes > 0);
        Deadline {
            minutes: minutes.unwrap_or(DEFAULT_DEADLINE_MINUTES),
            setting: setting.map(|path| format!("spec.{}", path.join("."))),
        }
    }
}

/// How long the operator waits for progress before it gives up.
pub struct Deadline {
    pub minutes: u64,
    /// The field that sets it, or `None` where it is fixed.
    pub setting: Option<String>,
}

impl Deadline {
    pub fn span(&self) -> std::time::Duration {
        std::time::Duration::from_secs(self.minutes.saturating_mul(60))
    }
}

impl std::fmt::Display for Deadline {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{} min without progress ({})",
            self.minutes,
            self.setting.as_deref().unwrap_or("no setting changes that")
        )
    }
}

impl Part {
    pub fn name(self) -> &'static str {
        match self {
            Part::Bookie => "bookie",
            Part::SegmentStore => "segmentstore",
            Part::Controller => "controller",
        }
    }

    /// From the `component` label.
    pub fn labelled(component: &str) -> Option<Self> {
        match component {
            "bookie" => Some(Part::Bookie),
            "pravega-segmentstore" => Some(Part::SegmentStore),
            "pravega-controller" => Some(Part::Controller),
            _ => None,
        }
    }

    /// From the operator's word for it, in a progress reason or an error.
    pub fn called(word: &str) -> Option<Self> {
        match word.to_ascii_lowercase().as_str() {
            "bookkeeper" => Some(Part::Bookie),
            "segmentstore" => Some(Part::SegmentStore),
            "controller" => Some(Part::Controller),
            _ => None,
        }
    }
}
