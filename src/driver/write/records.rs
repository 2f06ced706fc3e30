//! Keeps the record of a write: claims its number before, and tells it the outcome after.

use jiff::Timestamp;

use crate::cluster::ApiError;
use crate::driver::facts::deadline::{Deadline, SHORTEST_LOOK, back_off};
use crate::driver::handle::Driver;
use crate::history::{History, Record, Store};
use crate::model::{
    Action, Facts, Failure, Finding, Object, Outcome, RolloutResult, Target, codes,
};
use crate::planning::ledger::{self, Entry};
use crate::planning::options::WriteOptions;
use crate::planning::proposal::Proposal;
use crate::planning::request::Intent;
use crate::planning::rerun;
use crate::planning::resource::ResourceWithHistory;

const SAVE_ATTEMPTS: u32 = 3;

impl Driver<'_> {
    /// Stores the merged timeline, oldest first so that a kill leaves no hole. False when somebody
    /// else got there first, or a reply was lost: then the caller reads again.
    pub(super) async fn store_timeline(
        &self,
        history: &History,
        live: &Object,
        store: Store,
        options: &WriteOptions,
    ) -> Result<bool, Failure> {
        let api = self.api()?;
        // These only add to what records already say, so the write can go on without them.
        futures::future::join_all(
            history
                .outdated(live)
                .iter()
                .map(|update| api.act(update, false)),
        )
        .await;
        self.create_records(history, live, store, options).await
    }

    /// The same for `record`, to which an update that is lost matters as much as a new record.
    pub(super) async fn store_history(
        &self,
        resource: &ResourceWithHistory,
        store: Store,
        options: &WriteOptions,
    ) -> Result<bool, Failure> {
        let (history, live) = (&resource.history, resource.existing()?);
        for update in history.outdated(live) {
            match self.api()?.act(&update, false).await {
                Ok(_) => {}
                Err(ApiError::Stale | ApiError::NotFound) => return Ok(false),
                Err(error) if error.may_pass() => return Ok(false),
                Err(error) => return Err(error.into_failure("update a record")),
            }
        }
        self.create_records(history, live, store, options).await
    }

    async fn create_records(
        &self,
        history: &History,
        live: &Object,
        store: Store,
        options: &WriteOptions,
    ) -> Result<bool, Failure> {
        for creation in history.unstored(live, store) {
            if !self.create_record(&creation, options).await? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    async fn create_record(
        &self,
        creation: &Action,
        options: &WriteOptions,
    ) -> Result<bool, Failure> {
        match self.api()?.act(creation, false).await {
            Ok(_) => Ok(true),
            Err(ApiError::AlreadyExists | ApiError::Stale) => Ok(false),
            Err(error) if error.may_pass() => Ok(false),
            Err(error) => Err(error
                .into_failure("store the record, so nothing was changed")
                .next(options.again.clone().args(["--no-record"]))),
        }
    }

    /// Records the intent. `None` when the caller must read and decide again.
    pub(super) async fn open_record(
        &self,
        intent: &Intent<'_>,
        proposal: &Proposal,
        store: Store,
    ) -> Result<Option<Entry>, Failure> {
        let Proposal { history, live, .. } = proposal;
        if let Some(record) = rerun::waiting_record(intent, proposal)
            && record.spec.value() == proposal.wanted_spec()
        {
            return Ok(Some(Entry::of(record, history)));
        }
        let store_past = async {
            if proposal.exists {
                self.store_timeline(history, live, store, intent.options)
                    .await
            } else {
                Ok(true)
            }
        };
        let (stored, user) = tokio::join!(store_past, self.user());
        let record = ledger::new_record(intent, proposal, user, Timestamp::now());
        let claimed = stored?
            && self
                .create_record(&store.create(intent.target, &record), intent.options)
                .await?;
        Ok(claimed.then_some(Entry { store, record }))
    }

    /// Closes the record of a write that never landed, unless another run has moved it on
    /// meanwhile.
    pub(super) async fn close_unapplied(
        &self,
        target: &Target,
        mut entry: Entry,
        outcome: Outcome,
    ) -> Option<Finding> {
        let was = entry.record.clone();
        entry.close(&RolloutResult::new(outcome, []), None);
        self.save_record(target, &entry, Some(&was)).await
    }

    /// A failure only warns: the write has been made, and a later run works the rest out from the
    /// cluster.
    pub(super) async fn save_record(
        &self,
        target: &Target,
        entry: &Entry,
        was: Option<&Record>,
    ) -> Option<Finding> {
        let (api, update) = (
            self.cluster.api()?,
            entry.store.update(target, &entry.record, was),
        );
        let (deadline, mut attempt) = (Deadline::after(SHORTEST_LOOK), 1);
        // Unlike a write to the resource, this one does no harm when it lands twice.
        let error = loop {
            match api.act(&update, false).await.err()? {
                ApiError::Stale if was.is_some() => return None,
                error if attempt == SAVE_ATTEMPTS || deadline.has_passed() => break error,
                error if error.may_pass() || error == ApiError::Stale => back_off(attempt).await,
                error => break error,
            }
            attempt += 1;
        };
        let message = format!(
            "the record of revision {} could not be updated: {error}",
            entry.record.revision
        );
        Some(Finding::warning(codes::RECORD_NOT_UPDATED, message))
    }

    /// Deletes the records beyond `--history-max`.
    pub(super) async fn prune(&self, target: &Target, keep: usize) {
        let surplus = |facts: &Facts| {
            let resource = ResourceWithHistory::load(target, facts).ok()?;
            Some(
                resource
                    .history
                    .surplus(resource.live.as_ref()?, keep, resource.system),
            )
        };
        let Some(api) = self.cluster.api() else {
            return;
        };
        for deletion in self
            .decide(Facts::default(), surplus)
            .await
            .unwrap_or_default()
        {
            // What is left over goes with the next write.
            if api
                .act(&deletion, false)
                .await
                .is_err_and(|error| error.may_pass())
            {
                break;
            }
        }
    }
}
