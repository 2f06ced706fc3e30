//! Which operator is running, by the image of its pods. Neither the CRD nor the RBAC rules tell.

use serde_json::Value;

use crate::health::Pod;
use crate::model::image::{Image, Version};
use crate::model::{Facts, Selection, resources};

/// The first release that honours the pause annotation.
pub const CAN_PAUSE: Version = Version(0, 2, 1);
/// The first release that runs meta as a StatefulSet.
pub const STATEFUL_META: Version = Version(0, 2, 5);

/// How the release manifests and the Helm chart label its pods.
const LABELS: [(&str, &str); 2] = [
    ("control-plane", "controller-manager"),
    ("app.kubernetes.io/name", "risingwave-operator"),
];

/// The operator that is running, as far as a meta migration cares.
#[derive(Clone, Debug, PartialEq)]
pub enum Operator {
    /// It runs meta as a Deployment.
    Old(Version),
    /// It runs meta as a StatefulSet.
    New { release: Version, ready: bool },
    /// Pods of both kinds exist, terminating ones included.
    Changing,
    /// Its release cannot be told; with the reason.
    Unknown(String),
}

impl Operator {
    pub fn find(facts: &Facts) -> Self {
        let lists = LABELS.map(|(key, value)| {
            facts.list(&Selection::everywhere(resources::PODS).label(key, value))
        });
        let mut found = Vec::new();
        for list in lists {
            let pods = match list.known() {
                Ok(pods) => pods.unwrap_or_default(),
                Err(why) => {
                    return Self::Unknown(format!(
                        "pods could not be listed in all namespaces: {why}"
                    ));
                }
            };
            for pod in pods.iter().map(Pod::of).filter(|pod| !pod.has_ended()) {
                let Some(image) = operator_image(&pod) else {
                    continue;
                };
                let Some(release) = Image::parse(image).version() else {
                    return Self::Unknown(format!(
                        "pod {} has the image {image}",
                        pod.object.name()
                    ));
                };
                found.push((release, pod.is_ready()));
            }
        }
        let releases = found.iter().map(|(release, _)| *release);
        match releases.clone().min().zip(releases.max()) {
            None => Self::Unknown("no pod has its labels and image".to_owned()),
            Some((oldest, newest)) if newest < STATEFUL_META => Self::Old(oldest),
            Some((oldest, _)) if oldest < STATEFUL_META => Self::Changing,
            Some((_, release)) => Self::New {
                release,
                ready: found.iter().any(|(_, ready)| *ready),
            },
        }
    }
}

fn operator_image<'o>(pod: &Pod<'o>) -> Option<&'o str> {
    let containers = pod.object.spec().get("containers")?.as_array()?;
    let mut images = containers
        .iter()
        .filter_map(|container| container.get("image").and_then(Value::as_str));
    images.find(|image| {
        Image::parse(image)
            .repository
            .ends_with("risingwave-operator")
    })
}
