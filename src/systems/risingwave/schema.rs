//! Whether a newer meta may have started on the meta store, which it migrates as it starts.

use std::time::Duration;

use super::cluster::Cluster;
use super::codes;
use super::releases::{self, version_of};
use super::spec::Group;
use super::stores::Store;
use super::templates::{self, Template};
use super::workload::main_container;
use crate::health::Pod;
use crate::model::{Facts, Finding, time};

/// A pod made later than this after its template may have taken the place of one that ran.
const FIRST_POD: Duration = Duration::from_secs(300);

/// How to tell that an image is newer than the wanted one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    /// Whatever came after the wanted image counts as newer, unless its number is lower.
    Back,
    /// Only a higher release number counts as newer.
    ByNumber,
}

/// A blocker, unless there is positive evidence that nothing newer than `wanted` has started in
/// this meta group.
pub fn going_back(
    group: &Group,
    wanted: &str,
    how: Direction,
    cluster: &Cluster,
    facts: &Facts,
) -> Option<Finding> {
    let is_newer = |image: &str| match version_of(image).zip(version_of(wanted)) {
        Some((version, wanted)) if version != wanted => version > wanted,
        _ => how == Direction::Back && image != wanted,
    };
    let templates = templates::read_all(cluster.live, facts);
    let templates: Vec<_> = templates
        .iter()
        .flatten()
        .filter(|template| template.group == group.id)
        .collect();
    let is_origin = |template: &&Template| match how {
        Direction::Back if templates.iter().any(|any| any.image == wanted) => {
            template.image == wanted
        }
        _ => !is_newer(template.image),
    };
    let applied = cluster
        .workload(group)
        .and_then(|workload| workload.image());
    let (image, evidence) = if let Some(origin) = templates.iter().rposition(is_origin) {
        let mut newer = templates
            .iter()
            .skip(origin)
            .filter(|template| is_newer(template.image));
        let is_listed = |image: &str| templates.iter().any(|template| template.image == image);
        match newer.find_map(|template| Some((template.image, doubt(template, cluster)?))) {
            Some(found) => found,
            None => {
                // The workload may have got an image for which it has made no template yet.
                let image = applied.filter(|image| is_newer(image) && !is_listed(image))?;
                (image, "its pods may be starting".to_owned())
            }
        }
    } else {
        let image = [group.image, applied]
            .into_iter()
            .flatten()
            .find(|image| is_newer(image))?;
        let evidence = "the workload's history does not show when it got that image";
        (image, evidence.to_owned())
    };
    let images = templates
        .iter()
        .map(|template| template.image)
        .chain(applied)
        .chain([image]);
    if images
        .filter(|image| is_newer(image))
        .all(|image| releases::have_same_migrations(image, wanted))
    {
        let message = format!(
            "meta may have started on {image} ({evidence}); it has the same migrations as {wanted}, \
             but may have stored fields that {wanted} does not know"
        );
        return Some(Finding::warning(codes::META_STORE_MIGRATED, message));
    }
    let message = format!(
        "meta may have started on {image} and migrated the {} meta store ({evidence}); {wanted} \
         may then not start, or may damage it, unless a meta backup from before is restored too",
        Store::Meta.backend(cluster.spec)
    );
    Some(Finding::acceptable_blocker(
        codes::META_STORE_MIGRATED,
        message,
    ))
}

/// The image that meta last ran or may have run: the one that an upgrade really sets out from.
pub fn last_started<'f>(
    group: &Group<'f>,
    cluster: &Cluster<'f>,
    facts: &'f Facts,
) -> Option<&'f str> {
    let templates = templates::read_all(cluster.live, facts).unwrap_or_default();
    let started = templates
        .iter()
        .rfind(|template| template.group == group.id && doubt(template, cluster).is_some());
    started.map(|template| template.image).or(group.image)
}

/// Why a pod of `template` may have started. `None` is evidence that none ever did.
fn doubt(template: &Template, cluster: &Cluster) -> Option<String> {
    let pods = match &cluster.pods {
        Ok(pods) => pods.iter().filter(|pod| template.made(pod)),
        Err(why) => return Some(format!("its pods could not be read: {why}")),
    };
    let doubts: Vec<_> = pods.map(|pod| pod_doubt(&Pod::of(pod), template)).collect();
    if doubts.is_empty() {
        return Some("no pod is left to show that it did not".to_owned());
    }
    doubts.into_iter().flatten().next()
}

fn pod_doubt(pod: &Pod, template: &Template) -> Option<String> {
    let main = main_container(pod.object.value()).and_then(|main| main["name"].as_str());
    let mut containers = pod
        .status
        .container_statuses
        .iter()
        .flatten()
        .filter(|container| Some(container.name.as_str()) == main);
    let has_started = containers.any(|container| {
        let mut states = container.state.iter().chain(&container.last_state);
        container.restart_count > 0
            || states.any(|state| state.running.is_some() || state.terminated.is_some())
    });
    let is_first = pod
        .object
        .meta
        .creation_timestamp
        .is_some_and(|at| time::since(template.created, at) <= FIRST_POD);
    let doubt = if has_started {
        "has run it"
    } else if pod.failure().is_none() {
        "may start at any moment"
    } else if !is_first {
        "never started, but may not be the first pod with that image"
    } else {
        return None;
    };
    Some(format!("pod {} {doubt}", pod.object.name()))
}
