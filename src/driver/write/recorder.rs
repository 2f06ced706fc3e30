//! `record --watch`: one watch for each kind, and a visit to each resource that changes.

use futures::StreamExt;
use futures::stream::{FuturesUnordered, select_all};
use tokio::time::Instant;

use super::agenda::Agenda;
use crate::cluster::{ApiError, Change};
use crate::driver::handle::Driver;
use crate::driver::targets::scope::{Scope, is_derived};
use crate::history::Store;
use crate::model::{Failure, Key, Resource, ResultItem, Selection, Target};
use crate::planning::options::WriteOptions;
use crate::planning::recorder::fingerprint;
use crate::systems;

impl Driver<'_> {
    /// Calls `show` for each change and each outcome, until nobody reads the output.
    pub async fn record_changes(
        &self,
        scope: &Scope,
        options: &WriteOptions,
        store: Store,
        mut show: impl FnMut(ResultItem),
    ) -> Result<(), Failure> {
        let api = self.api()?;
        let watch = |resource| {
            let changes = api.changes(&self.selection(scope, resource));
            changes.map(move |change| (resource, change))
        };
        let mut changes = select_all(self.watchable(scope, store).await?.into_iter().map(watch));
        self.ui
            .note(&format!("Recording changes {}.", self.place(scope)));

        let (mut agenda, mut visits) = (Agenda::default(), FuturesUnordered::new());
        let mut has_warned = false;
        while !self.ui.is_unread() {
            while visits.len() < options.max_in_flight
                && let Some((target, mut memory, is_gone)) = agenda.take_due()
            {
                visits.push(async move {
                    let visit = self
                        .visit(&target, &mut memory, is_gone, options, store)
                        .await;
                    (target, memory, visit)
                });
            }
            let has_room = visits.len() < options.max_in_flight;
            let next = if has_room {
                agenda.next().map(|(_, time)| time)
            } else {
                None
            };
            tokio::select! {
                Some((target, memory, visit)) = visits.next() => {
                    visit.news.into_iter().for_each(&mut show);
                    agenda.give_back(target, memory, visit.again_in);
                }
                Some((resource, change)) = changes.next() => match change {
                    Ok(change) => {
                        // Someone who may list and not watch gets a list before each error.
                        has_warned &= matches!(change, Change::Listing | Change::Listed);
                        note(&mut agenda, scope, resource, change);
                    }
                    Err(error) if !has_warned => {
                        has_warned = true;
                        let kind = resource.qualified_plural();
                        self.ui.note(&format!("warning: cannot watch {kind}, and trying again: {error}"));
                    }
                    Err(_) => {}
                },
                () = tokio::time::sleep_until(next.unwrap_or_else(Instant::now)), if next.is_some() => {}
            }
        }
        Ok(())
    }

    /// The types to watch. A recorder that lacks a right fails now, and not at the first deploy.
    async fn watchable(&self, scope: &Scope, store: Store) -> Result<Vec<Resource>, Failure> {
        let mut served = Vec::new();
        for kind in &scope.kinds {
            for resource in kind.versions() {
                // No resource has this label, so the answer is short whatever the fleet's size.
                let trial = Selection {
                    key: Some(Key::Label("streamops/none", "none".to_owned())),
                    ..self.selection(scope, resource)
                };
                match self.cluster.objects(&trial).await {
                    Ok(_) => served.push(resource),
                    Err(ApiError::NotServed) => continue,
                    Err(ApiError::Forbidden(_)) if is_derived(kind) => continue,
                    Err(ApiError::Forbidden(_)) if !self.cluster.serves(resource).await => continue,
                    Err(error) => return Err(error.into_failure(format!("list {trial}"))),
                }
                break;
            }
        }
        let Some(first) = served.first() else {
            return Err(self.not_served(scope));
        };
        let records = store.all_losses(self.selection(scope, *first).namespace);
        match self.cluster.objects(&records).await {
            Ok(_) => Ok(served),
            Err(error) => {
                Err(error.into_failure(format!("list {records}, which hold the records")))
            }
        }
    }
}

fn note(agenda: &mut Agenda, scope: &Scope, resource: Resource, change: Change) {
    match change {
        Change::Listing => agenda.begin_list(resource),
        Change::Listed => agenda.end_list(resource),
        Change::Gone(object) => agenda.gone(Target::of(&object)),
        Change::Seen(object) => {
            if let Some(system) = systems::system_of(resource)
                && scope.admits(&object)
            {
                agenda.seen(Target::of(&object), fingerprint(&object, system));
            }
        }
    }
}
