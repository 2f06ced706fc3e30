//! The resources that `record --watch` knows of, and when each is due for a look.

use std::collections::HashMap;
use std::time::Duration;

use tokio::time::Instant;

use super::visit::Memory;
use crate::model::{Resource, Target};

/// It holds no object, so that a resource at rest costs a few hundred bytes.
#[derive(Default)]
pub struct Agenda {
    known: HashMap<Target, Entry>,
    due: HashMap<Target, Instant>,
}

struct Entry {
    /// `None` once the watch says that it is gone.
    fingerprint: Option<String>,
    /// It was in the latest list of its kind, or has come since.
    is_listed: bool,
    /// `None` while a visit has it.
    memory: Option<Memory>,
}

impl Agenda {
    pub fn seen(&mut self, target: Target, fingerprint: String) {
        let entry = self.known.entry(target.clone()).or_insert_with(|| Entry {
            fingerprint: None,
            is_listed: true,
            memory: Some(Memory::default()),
        });
        entry.is_listed = true;
        if entry.fingerprint.as_ref() != Some(&fingerprint) {
            entry.fingerprint = Some(fingerprint);
            self.schedule(target, Duration::ZERO);
        }
    }

    pub fn gone(&mut self, target: Target) {
        if let Some(entry) = self.known.get_mut(&target) {
            entry.fingerprint = None;
            self.schedule(target, Duration::ZERO);
        }
    }

    pub fn begin_list(&mut self, resource: Resource) {
        for (target, entry) in &mut self.known {
            entry.is_listed &= target.resource != resource;
        }
    }

    /// What the list lacks was deleted while we could not watch.
    pub fn end_list(&mut self, resource: Resource) {
        let unlisted = self
            .known
            .iter()
            .filter(|(it, entry)| it.resource == resource && !entry.is_listed);
        for target in unlisted
            .map(|(target, _)| target.clone())
            .collect::<Vec<_>>()
        {
            self.gone(target);
        }
    }

    /// The resource that has been due the longest, of those that no visit has.
    pub fn next(&self) -> Option<(&Target, Instant)> {
        let is_free = |target| {
            self.known
                .get(target)
                .is_some_and(|entry| entry.memory.is_some())
        };
        let free = self.due.iter().filter(|(target, _)| is_free(*target));
        free.map(|(target, time)| (target, *time))
            .min_by_key(|(_, time)| *time)
    }

    /// Begins a visit that is due: the target, its memory, and whether the watch says that it is gone.
    pub fn take_due(&mut self) -> Option<(Target, Memory, bool)> {
        let (target, _) = self.next().filter(|(_, time)| *time <= Instant::now())?;
        let target = target.clone();
        self.due.remove(&target);
        let entry = self.known.get_mut(&target)?;
        Some((target, entry.memory.take()?, entry.fingerprint.is_none()))
    }

    /// Ends a visit. A resource that is gone is forgotten, once nothing more is due for it.
    pub fn give_back(&mut self, target: Target, memory: Memory, again_in: Option<Duration>) {
        if let Some(pause) = again_in {
            self.schedule(target.clone(), pause);
        }
        let Some(entry) = self.known.get_mut(&target) else {
            return;
        };
        entry.memory = Some(memory);
        if entry.fingerprint.is_none() && !self.due.contains_key(&target) {
            self.known.remove(&target);
        }
    }

    fn schedule(&mut self, target: Target, pause: Duration) {
        let time = Instant::now() + pause;
        let due = self.due.entry(target).or_insert(time);
        *due = time.min(*due);
    }
}
