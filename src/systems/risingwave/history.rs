//! The images that a cluster has had, rebuilt from its workloads' past templates.
//!
//! Each workload numbers its templates by itself, so changes are matched across workloads by image
//! and time.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::cluster::Report;
use super::resource::is_charted;
use super::spec::{GroupId, Images, Spec};
use super::templates::{self, Template};
use super::workload::{KRUISE_STATEFUL_SETS, Workload, labelled};
use crate::model::{Facts, Health, KnownSpec, Object, ObservedRevision, Source, resources};

/// Workloads that got the same image within this time got it from one change of the spec.
const SAME_IMAGE_WINDOW: SignedDuration = SignedDuration::from_secs(60);
/// Workloads that got different images within this time got them from one change of the spec.
const SAME_CHANGE_WINDOW: SignedDuration = SignedDuration::from_secs(2);

/// The time for which one workload had one image.
#[derive(Clone, Copy)]
struct Stint<'o> {
    image: &'o str,
    since: Timestamp,
    /// It is a return to an earlier template, so `since` is only a lower bound.
    returned: bool,
    /// The workload still has pods ready on it, or holds it as the last on which all were.
    held: bool,
}

/// The stints of every workload, oldest first.
type Stints<'o> = BTreeMap<GroupId, Vec<Stint<'o>>>;

/// The images that the whole cluster had from one change of the spec to the next.
struct State {
    images: Images,
    time: Option<Timestamp>,
    /// Some workload has been given a later image, but still holds its stint of this state.
    held: bool,
}

pub fn observed_revisions(live: &Object, facts: &Facts) -> Vec<ObservedRevision> {
    let spec = Spec(live.spec());
    let states = states(spec, stints(live, facts));
    let is_applied = states
        .last()
        .is_some_and(|state| state.images == spec.images());
    let report: Report = live.view("/status").unwrap_or_default();

    // While a change is unfinished, the version that it set out from had been rolled out in full.
    let unfinished = report.has_run() && (report.is_upgrading() || !report.has_picked_up(live));
    let past = states.len().saturating_sub(usize::from(is_applied));
    let held = states.iter().take(past).position(|state| state.held);
    let last_good = if unfinished {
        held.or(past.checked_sub(1))
    } else {
        None
    };
    // Where no workload holds an earlier state, the latest of them is known to have run only if it
    // is the only one.
    let proven = held.is_some() || past == 1;

    let observed = |(index, state): (usize, State)| {
        let is_last_good = Some(index) == last_good;
        let runs = index == past && report.is_settled(live) && all_running(live);
        let health = if runs || (is_last_good && proven) {
            Health::Good
        } else {
            Health::Unknown
        };
        let seen = ObservedRevision::new(
            Source::Workload,
            KnownSpec::Program(state.images.as_spec()),
            health,
        );
        ObservedRevision {
            time: state.time,
            last_good: is_last_good,
            ..seen
        }
    };
    states.into_iter().enumerate().map(observed).collect()
}

/// Whether the operator reports that every component has all its pods running.
fn all_running(live: &Object) -> bool {
    let components = live
        .value()
        .pointer("/status/componentReplicas")
        .and_then(Value::as_object);
    let count = |component: &Value, key| component.get(key).and_then(Value::as_u64).unwrap_or(0);
    components.is_some_and(|all| {
        // With no pod at all, nothing has tried the version.
        all.values()
            .any(|component| count(component, "running") > 0)
            && all
                .values()
                .all(|component| count(component, "running") >= count(component, "target"))
    })
}

fn stints<'f>(live: &Object, facts: &'f Facts) -> Stints<'f> {
    let spec = Spec(live.spec());
    let read = |resource| templates::read(resource, live, facts).unwrap_or_default();
    // Without Deployments there are no ReplicaSets, and the second read goes to the StatefulSets.
    let (mut all, mut current) = (Vec::new(), Vec::new());
    if spec.is_standalone() || spec.uses_kruise() || is_charted(live) {
        let resource = if spec.uses_kruise() {
            KRUISE_STATEFUL_SETS
        } else {
            resources::STATEFUL_SETS
        };
        let sets = facts
            .list(&labelled(resource, live))
            .present()
            .unwrap_or_default();
        let workloads = sets.iter().filter_map(|set| Workload::of(set, live, &[]));
        current.extend(workloads.filter_map(|set| set.status.current_revision));
    } else {
        all = read(resources::REPLICA_SETS);
    }
    all.extend(read(resources::CONTROLLER_REVISIONS));

    let is_held = |template: &Template| {
        template.has_ready_pods()
            || current
                .iter()
                .any(|revision| revision == template.object.name())
    };
    let of_group = |group: &GroupId| {
        let mut stints: Vec<Stint> = Vec::new();
        let mut latest = Timestamp::MIN;
        for template in all.iter().filter(|template| template.group == *group) {
            let first = Stint {
                image: template.image,
                since: template.created,
                returned: false,
                held: false,
            };
            let returned = template.created < latest;
            if returned {
                // A reused template keeps its creation time, which shows when it was first in use.
                stints.insert(
                    stints.partition_point(|stint| stint.since <= first.since),
                    first,
                );
            }
            latest = latest.max(template.created);
            stints.push(Stint {
                since: latest,
                returned,
                held: is_held(template),
                ..first
            });
        }
        stints.dedup_by(|later, earlier| {
            let same = later.image == earlier.image;
            earlier.held |= same && later.held;
            same
        });
        stints
    };
    let stints = spec
        .groups()
        .into_iter()
        .map(|group| (of_group(&group.id), group.id));
    stints
        .filter(|(stints, _)| !stints.is_empty())
        .map(|(stints, id)| (id, stints))
        .collect()
}

/// The states that the stints add up to, oldest first. They are found by undoing one change after
/// another, from the present.
fn states(spec: Spec, mut stints: Stints) -> Vec<State> {
    let mut states: Vec<State> = Vec::new();
    let mut held = false;
    while !stints.is_empty() {
        let present = stints
            .iter()
            .filter_map(|(id, stints)| Some((id, stints.last()?.image)));
        let images = Images::new(default_image(spec, &stints), present);
        let changed = stints
            .values()
            .filter(|stints| stints.len() > 1)
            .filter_map(|stints| stints.last());
        let Some(change) = changed.max_by_key(|stint| stint.since).copied() else {
            let time = stints.values().flatten().map(|stint| stint.since).min();
            states.push(State { images, time, held });
            break;
        };
        states.push(State {
            images,
            time: (!change.returned).then_some(change.since),
            held,
        });
        held = undo(change, &mut stints);
    }
    states.dedup_by(|earlier, later| earlier.images == later.images);
    states.reverse();
    states
}

/// Takes off the stints that began with `change`, and tells whether one of those before them is
/// still held.
fn undo<'o>(change: Stint<'o>, stints: &mut Stints<'o>) -> bool {
    let replaced: Vec<&str> = stints
        .values()
        .filter_map(|stints| match stints.as_slice() {
            [.., before, last] if last.image == change.image => Some(before.image),
            _ => None,
        })
        .collect();
    let began_with_it = |stints: &&Vec<Stint>| match stints.as_slice() {
        [.., _, last] => {
            change.since.duration_since(last.since) <= SAME_CHANGE_WINDOW
                && !replaced.contains(&last.image)
        }
        _ => false,
    };
    let mut images: Vec<&str> = stints
        .values()
        .filter(began_with_it)
        .filter_map(|stints| Some(stints.last()?.image))
        .collect();
    images.push(change.image);
    let mut held = false;
    stints.retain(|_, stints| {
        let is_near = |last: &Stint| change.since.duration_since(last.since) <= SAME_IMAGE_WINDOW;
        if stints
            .pop_if(|last| images.contains(&last.image) && is_near(last))
            .is_some()
        {
            held |= stints.last().is_some_and(|before| before.held);
        }
        !stints.is_empty()
    });
    held
}

/// Templates do not say which image was the default: take the commonest among the groups that
/// follow it today.
fn default_image<'o>(spec: Spec<'o>, stints: &Stints<'o>) -> Option<&'o str> {
    let followers = spec
        .groups()
        .into_iter()
        .filter(|group| group.image == spec.default_image());
    let images: Vec<&str> = followers
        .filter_map(|group| Some(stints.get(&group.id)?.last()?.image))
        .collect();
    let commonest = images
        .iter()
        .max_by_key(|image| images.iter().filter(|other| other == image).count());
    commonest.copied().or(spec.default_image())
}
