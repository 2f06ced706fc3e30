//! Pod templates, present and past. They remember what the resource forgets: repositories, and
//! versions that failed.

use jiff::Timestamp;
use serde_json::Value;

use super::cluster::Cluster;
use super::product::{Part, Product};
use crate::model::image::Image;
use crate::model::{Facts, Object, json, resources};

/// A pod template, or a pod, which has the same shape.
#[derive(Clone, Copy)]
pub struct Template<'o> {
    pub part: Part,
    pub version: Option<&'o str>,
    pub image: Option<&'o str>,
    pub resources: Option<&'o Value>,
    value: &'o Value,
}

impl<'o> Template<'o> {
    /// `None` for something that is no part of the cluster, such as a hook's pod with its labels.
    pub fn read(product: Product, value: &'o Value) -> Option<Self> {
        let text = |path| json::get(value, path).and_then(Value::as_str);
        let component = text(&["metadata", "labels", "component"])?;
        let containers = json::get(value, &["spec", "containers"]).and_then(Value::as_array);
        let main = containers.and_then(|all| {
            all.iter()
                .find(|one| one["name"] == component)
                .or(all.first())
        });
        Some(Self {
            part: Part::labelled(component)?,
            version: json::get(
                value,
                &["metadata", "annotations", product.version_annotation()],
            )
            .and_then(Value::as_str),
            image: main.and_then(|container| container["image"].as_str()),
            resources: main.and_then(|container| container.get("resources")),
            value,
        })
    }

    pub fn repository(&self) -> Option<&'o str> {
        self.image.map(|image| Image::parse(image).repository)
    }

    /// Whether the two differ in more than version and image.
    pub fn differs_in_settings(&self, other: &Template, product: Product) -> bool {
        self.settings(product) != other.settings(product)
    }

    fn settings(&self, product: Product) -> Value {
        let mut settings = self.value.clone();
        json::remove(
            &mut settings,
            &["metadata", "annotations", product.version_annotation()],
        );
        let containers = settings
            .pointer_mut("/spec/containers")
            .and_then(Value::as_array_mut);
        for container in containers
            .into_iter()
            .flatten()
            .filter(|container| container["image"].as_str() == self.image)
        {
            json::remove(container, &["image"]);
        }
        settings
    }
}

/// A template that one of the cluster's StatefulSets has had. They are upgraded first, so every
/// attempt leaves one.
pub struct PastTemplate<'o> {
    pub template: Template<'o>,
    pub first_used: Option<Timestamp>,
    /// Rises when a template is used again.
    revision: i64,
}

/// The StatefulSets' past templates, of which the one that was last in use comes last. Empty where
/// they cannot be read.
pub fn past_templates<'f>(cluster: &Cluster, facts: &'f Facts) -> Vec<PastTemplate<'f>> {
    let revisions = facts.list(
        &cluster
            .product
            .owned(resources::CONTROLLER_REVISIONS, cluster.live),
    );
    let read = |revision: &'f Object| {
        Some(PastTemplate {
            template: Template::read(
                cluster.product,
                revision.value().pointer("/data/spec/template")?,
            )?,
            first_used: revision.meta.creation_timestamp,
            revision: revision.value().get("revision")?.as_i64()?,
        })
    };
    let mut past: Vec<_> = revisions
        .present()
        .unwrap_or_default()
        .iter()
        .filter_map(read)
        .collect();
    past.retain(|past| past.first_used >= cluster.live.meta.creation_timestamp);
    past.sort_by_key(|past| (past.revision, past.first_used));
    past
}

/// The template with which `part` last ran `version`. Controllers share the segment stores' image.
pub fn last_with<'p, 'o>(
    past: &'p [PastTemplate<'o>],
    part: Part,
    version: &str,
) -> Option<&'p Template<'o>> {
    let part = if part == Part::Controller {
        Part::SegmentStore
    } else {
        part
    };
    let mut templates = past.iter().rev().map(|past| &past.template);
    templates.find(|template| template.part == part && template.version == Some(version))
}
