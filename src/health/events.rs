//! Kubernetes events. They expire within the hour, so nothing may be concluded from their absence.
//! What a pod's events mean is decided in `pod.rs`.

use jiff::Timestamp;
use serde::Deserialize;

use super::log;
use crate::model::{Facts, Finding, Object, Selection, codes};

const MOST_SHOWN: usize = 5;

/// The fields of an event that decisions read.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Event {
    #[serde(rename = "type")]
    pub severity: String,
    pub reason: String,
    pub message: String,
    pub count: Option<u64>,
    first_timestamp: Option<Timestamp>,
    last_timestamp: Option<Timestamp>,
    event_time: Option<Timestamp>,
    involved_object: Involved,
    #[serde(skip)]
    created: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct Involved {
    uid: Option<String>,
}

impl Event {
    /// When it last happened.
    pub fn time(&self) -> Option<Timestamp> {
        self.last_timestamp.or(self.event_time).or(self.created)
    }

    /// When it first happened.
    pub fn first_time(&self) -> Option<Timestamp> {
        self.first_timestamp
            .or(self.event_time)
            .or(self.created)
            .or(self.last_timestamp)
    }
}

/// The events about `object`, and not about an earlier one of its name, oldest first. Empty where
/// they cannot be read.
pub fn about(object: &Object, facts: &Facts) -> Vec<Event> {
    let listed = facts
        .list(&Selection::events_about(object))
        .present()
        .unwrap_or_default();
    let mut events = Vec::new();
    for stored in listed {
        let Ok(mut event) = stored.view::<Event>("") else {
            continue;
        };
        event.created = stored.meta.creation_timestamp;
        let uid = event.involved_object.uid.as_ref();
        if uid.is_none_or(|uid| *uid == object.meta.uid) {
            events.push(event);
        }
    }
    events.sort_by_key(Event::time);
    events
}

/// The latest events that are not `Normal`, each shown once with its count.
pub fn warnings(events: &[Event]) -> Vec<Finding> {
    let mut distinct: Vec<(&Event, u64)> = Vec::new();
    for event in events
        .iter()
        .rev()
        .filter(|event| event.severity != "Normal")
    {
        let count = event.count.unwrap_or(1).max(1);
        let same = distinct
            .iter_mut()
            .find(|(seen, _)| seen.reason == event.reason && seen.message == event.message);
        if let Some((_, total)) = same {
            *total = total.saturating_add(count);
        } else if distinct.len() < MOST_SHOWN {
            distinct.push((event, count));
        }
    }
    let finding = |(event, count): (&Event, u64)| {
        let repeats = if count > 1 {
            format!(" (x{count})")
        } else {
            String::new()
        };
        Finding::info(
            codes::EVENT,
            format!("{}{repeats}: {}", event.reason, log::gist(&event.message)),
        )
    };
    distinct.into_iter().map(finding).collect()
}
