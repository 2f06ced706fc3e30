//! `status --watch`.

use std::time::Duration;

use super::status::{status_item, worst_first};
use crate::driver::facts::deadline::Deadline;
use crate::driver::facts::observer::Observer;
use crate::driver::facts::shared::SharedReads;
use crate::driver::handle::Driver;
use crate::driver::targets::inspect::Found;
use crate::driver::targets::scope::Scope;
use crate::model::{Fact, Facts, Failure, FailureReason, StatusItem, Target};
use crate::planning::resource::{not_found, read_target, supported_system};

/// A set under churn is drawn no more often than this.
const REDRAW_PAUSE: Duration = Duration::from_millis(250);

impl Driver<'_> {
    /// Calls `show` now and after each change, until nobody reads the output.
    pub async fn watch_status(
        &self,
        scope: &Scope,
        mut show: impl FnMut(Found<StatusItem>),
    ) -> Result<(), Failure> {
        self.api()?;
        let (single, skipped) = match scope.name {
            Some(_) => (Some(Target::of(&self.find(scope).await?)), Vec::new()),
            None => (
                None,
                self.list_targets(&self.cluster, scope, async |_| {})
                    .await?,
            ),
        };
        let mut observer = Observer::new(self, Facts::default());
        let mut shown = None;
        loop {
            let shared = SharedReads::new(self, scope.all_namespaces);
            let items = match &single {
                Some(target) => {
                    observer
                        .look(|facts| self.watched_target(target, facts))
                        .await?
                }
                None => self.watched_set(scope, &shared, &mut observer).await,
            };
            if let Some(items) = items.filter(|items| shown.as_ref() != Some(items)) {
                show(Found {
                    items: items.clone(),
                    skipped: skipped.clone(),
                });
                shown = Some(items);
            }
            if self.ui.is_unread() {
                return Ok(());
            }
            if single.is_none() {
                tokio::time::sleep(REDRAW_PAUSE).await;
            }
            let alarm = shared.alarm.get();
            drop(shared);
            observer
                .changed(alarm, Deadline::after(Duration::MAX))
                .await?;
        }
    }

    /// `None` while the server does not answer.
    fn watched_target(
        &self,
        target: &Target,
        facts: &Facts,
    ) -> Result<Option<Vec<StatusItem>>, Failure> {
        match read_target(target, facts) {
            Ok(Some(object)) => {
                self.ui.learn(object, object.value());
                Ok(Some(vec![status_item(
                    supported_system(target.resource)?,
                    object,
                    facts,
                )]))
            }
            Ok(None) => Err(not_found(target)),
            Err(failure) if failure.reason == FailureReason::Forbidden => Err(failure),
            Err(_) => Ok(None),
        }
    }

    async fn watched_set(
        &self,
        scope: &Scope,
        shared: &SharedReads<'_>,
        observer: &mut Observer<'_>,
    ) -> Option<Vec<StatusItem>> {
        let listed = |facts: &Facts| {
            let mut objects = Some(Vec::new());
            for kind in &scope.kinds {
                let served = kind
                    .versions()
                    .map(|resource| facts.list(&self.selection(scope, resource)));
                match served.into_iter().find(|fact| *fact != Fact::Absent) {
                    Some(Fact::Present(found)) => objects
                        .iter_mut()
                        .for_each(|all| all.extend_from_slice(found)),
                    Some(Fact::Unknown(_)) => objects = None,
                    _ => {}
                }
            }
            objects
        };
        let mut items = Vec::new();
        for object in observer.look(listed).await? {
            if scope.admits(&object) {
                items.extend(shared.decide(&object, status_item).await);
            }
        }
        worst_first(&mut items);
        Some(items)
    }
}
