//! What all writes share: their flags, and how their results are shown.

use std::num::NonZeroUsize;
use std::time::Duration;

use super::Exit;
use super::context::{Answer, Context, FIELD_MANAGER};
use super::flags::codes::{finding_code, standing_acceptances};
use super::flags::duration::parse_duration;
use super::flags::storage::StorageFlags;
use super::flags::switch::Switch;
use super::flags::tolerance::ToleranceFlags;
use crate::driver::{Batch, Driver, Found, Scope};
use crate::history::Store;
use crate::model::{
    Failure, FailureReason, Object, Outcome, ResultItem, RevisionRef, Skipped, Target, Verb, codes,
};
use crate::output::{Document, Stream, Ui, views};
use crate::planning::options::{DryRun, WriteOptions};
use crate::planning::request::WriteRequest;
use crate::secrets::mask;

#[derive(clap::Args)]
#[command(next_help_heading = "Writing")]
pub struct WriteFlags {
    /// Show the plan and change nothing; with =server, let the server and its webhooks try it too
    #[arg(long, value_name = "HOW", num_args = 0..=1, require_equals = true, default_missing_value = "client")]
    #[arg(
        default_value = "none",
        hide_default_value = true,
        hide_possible_values = true
    )]
    dry_run: DryRun,

    /// Do not ask "Go ahead?". A blocker still stops the write
    #[arg(short, long, switch = false)]
    yes: bool,

    /// Go on in spite of the blocker with this code (repeatable; also $STREAMOPS_ACCEPT)
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = finding_code)]
    accept: Vec<String>,

    /// Follow the rollout to its end
    #[arg(long, switch = true, hide_short_help = true)]
    pub wait: bool,

    /// Stop following a target after this long; 0 is no limit
    #[arg(long, value_name = "DURATION", default_value = "15m", value_parser = parse_duration)]
    timeout: Duration,

    /// Count it a failure if it restarts within this time of starting
    #[arg(long, value_name = "DURATION", value_parser = parse_duration, hide_short_help = true)]
    stable_for: Option<Duration>,

    #[command(flatten)]
    tolerance: ToleranceFlags,

    /// Exit 6 unless the job itself confirms the state that it restored
    #[arg(long, switch = false, hide_short_help = true)]
    require_proof: bool,

    /// The reason for the change, which history shows
    #[arg(short, long, value_name = "TEXT")]
    message: Option<String>,

    /// Refuse unless this is the current revision
    #[arg(long, value_name = "REVISION", hide_short_help = true)]
    if_current: Option<RevisionRef>,

    /// A name for this request, so that a retried job never repeats it
    #[arg(long, value_name = "ID", value_parser = clap::builder::NonEmptyStringValueParser::new(), hide_short_help = true)]
    request_id: Option<String>,

    /// Keep no record of this write
    #[arg(long, switch = false, hide_short_help = true)]
    no_record: bool,

    /// Where new records are kept
    #[arg(
        long,
        value_name = "KIND",
        env = "STREAMOPS_HISTORY_STORE",
        default_value = "secret",
        hide_short_help = true
    )]
    history_store: Store,

    /// How many records to keep
    #[arg(
        long,
        value_name = "COUNT",
        default_value = "20",
        hide_short_help = true
    )]
    history_max: NonZeroUsize,

    /// The name under which the server tracks the fields written [default: kubectl-streamops, and
    /// for a migration streamops]
    #[arg(long, value_name = "NAME", hide_short_help = true)]
    pub field_manager: Option<String>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Over a set")]
pub struct WaveFlags {
    /// After the canary, change this many at a time
    #[arg(
        long,
        value_name = "COUNT",
        default_value = "5",
        hide_short_help = true
    )]
    pub max_in_flight: NonZeroUsize,

    /// Begin no more once this many have failed; 0 means the same as 1
    #[arg(
        long,
        value_name = "COUNT",
        default_value = "1",
        hide_short_help = true
    )]
    pub max_failures: usize,
    /// Leave out the targets that are refused, change the others, and exit 4
    #[arg(long, switch = false, hide_short_help = true)]
    pub skip_blocked: bool,
}

/// A write whose flags have been found to make sense, with its connection.
pub struct Writer<'c> {
    pub driver: Driver<'c>,
    pub options: WriteOptions,
}

impl WriteFlags {
    /// Refuses flags that contradict each other, and then connects.
    pub async fn connect<'c>(
        self,
        context: &'c Context,
        waves: Option<WaveFlags>,
        storage: &StorageFlags,
    ) -> Result<Writer<'c>, Failure> {
        let (ui, for_real) = (&context.ui, self.dry_run == DryRun::None);
        if for_real && ui.format.is_for_git() {
            return Err(Failure::usage("-o patch and -o manifest go with --dry-run"));
        }
        if for_real && !self.yes && !ui.can_ask() {
            return Err(Failure::usage(
                "there is no terminal to confirm at: pass --yes, or see the plan with --dry-run",
            ));
        }
        if !self.wait && (self.stable_for.is_some() || self.require_proof) {
            return Err(Failure::usage(
                "--stable-for and --require-proof do not go with --wait=false",
            ));
        }
        let standing = standing_acceptances()?;
        let options = WriteOptions {
            dry_run: self.dry_run,
            for_git: ui.format.is_for_git(),
            yes: self.yes,
            accept: [self.accept, standing.clone()].concat(),
            standing,
            wait: self.wait,
            timeout: self.timeout,
            stable_for: self.stable_for.unwrap_or_default(),
            require_proof: self.require_proof,
            rehearse: false,
            rehearsed: Vec::new(),
            // A record is kept for long, and may be in a ConfigMap.
            message: self.message.map(|text| mask::scrub(&text).into_owned()),
            store: (!self.no_record).then_some(self.history_store),
            history_max: self.history_max.get(),
            if_current: self.if_current,
            request_id: self.request_id,
            field_manager: self.field_manager.unwrap_or(FIELD_MANAGER.to_owned()),
            max_in_flight: waves.as_ref().map_or(1, |waves| waves.max_in_flight.get()),
            skip_blocked: waves.as_ref().is_some_and(|waves| waves.skip_blocked),
            max_failures: waves.map_or(1, |waves| waves.max_failures.max(1)),
            again: context.again.clone(),
            began: jiff::Timestamp::now(),
        };
        let mut driver = context.writer(&options.field_manager, storage).await?;
        driver.tolerance = self.tolerance.into();
        if !self.timeout.is_zero() {
            driver.limit_requests(self.timeout);
        }
        Ok(Writer { driver, options })
    }
}

impl Writer<'_> {
    /// Makes the same request of each resource in scope. `done` is the word for success.
    pub async fn write(
        &self,
        scope: &Scope,
        request: WriteRequest,
        done: &str,
    ) -> Answer<ResultItem> {
        let found = self.driver.targets(scope).await?;
        self.write_found(scope, found, request, done).await
    }

    /// The same, for resources that have been looked up already.
    pub async fn write_found(
        &self,
        scope: &Scope,
        found: Found<Object>,
        request: WriteRequest,
        done: &str,
    ) -> Answer<ResultItem> {
        let unseen = Exit::of_skipped(&found.skipped);
        let tasks = found
            .items
            .into_iter()
            .map(|live| (Target::of(&live), Some(live), request.clone()))
            .collect();
        let batch = Batch {
            tasks,
            selected: scope.is_selection(),
            skipped: found.skipped,
        };
        let exit = self.write_batch(batch, done).await?;
        Ok(exit.min(unseen).into())
    }

    /// For a write that may find its resource deleted, by somebody else or by its own first half.
    pub async fn write_even_deleted(
        &self,
        scope: &Scope,
        request: WriteRequest,
        done: &str,
    ) -> Answer<ResultItem> {
        let (target, live) = self.driver.find_even_deleted(scope).await?;
        let batch = Batch {
            tasks: vec![(target, live, request)],
            selected: false,
            skipped: Vec::new(),
        };
        self.write_batch(batch, done).await.map(Into::into)
    }

    pub async fn write_batch(&self, mut batch: Batch, done: &str) -> Result<Exit, Failure> {
        let results = self.driver.write(&mut batch, &self.options).await?;
        let is_savepoint = batch
            .tasks
            .iter()
            .any(|(_, _, request)| request.verb() == Verb::Savepoint);
        Ok(self.report(results, batch.skipped, done, is_savepoint))
    }

    /// Prints the results, and gives their exit code.
    pub fn report(
        &self,
        results: Vec<ResultItem>,
        skipped: Vec<Skipped>,
        done: &str,
        shows_path: bool,
    ) -> Exit {
        let exit = Exit::of_results(&results, Some(&self.options));
        let suffix = match self.options.dry_run {
            DryRun::None => "",
            DryRun::Client => " (dry run)",
            DryRun::Server => " (server dry run)",
        };
        if self.driver.ui.format.is_for_git() {
            self.driver.ui.show_skipped(&skipped);
        } else {
            show_results(
                self.driver.ui,
                results,
                skipped,
                &Wording {
                    done,
                    suffix,
                    shows_path,
                },
            );
        }
        exit
    }
}

/// How results are put in words.
pub struct Wording<'w> {
    /// The word for success.
    pub done: &'w str,
    /// Marks a dry run.
    pub suffix: &'w str,
    /// A savepoint's path is the answer, so it goes with the data.
    pub shows_path: bool,
}

/// Prints the results of a write or of `wait`: one in detail, several as a table.
pub fn show_results(ui: &Ui, results: Vec<ResultItem>, skipped: Vec<Skipped>, wording: &Wording) {
    let mut document = Document::new(results).skipping(skipped);
    let first_error = document
        .items
        .iter()
        .flat_map(|item| &item.findings)
        .find(|finding| finding.code == codes::ERROR);
    if let Some(finding) = first_error
        && ui.format.is_document()
    {
        let reason = finding.reason.unwrap_or(FailureReason::Other);
        document.error = Some(Failure {
            next: finding.next.clone(),
            ..Failure::new(reason, &finding.message)
        });
    }
    ui.print(Stream::Err, &views::news(ui, &document.items));
    ui.show(&mut document, |items| match items {
        [only] => {
            let mut lines = views::result_lines(only, wording.done, wording.suffix);
            if wording.shows_path
                && matches!(only.outcome, Outcome::Succeeded | Outcome::Unchanged)
                && let Some(point) = &only.restore_point
                && let Some(path) = &point.path
            {
                lines.push(Ui::plain(path));
            }
            lines
        }
        _ => {
            let spans_namespaces = items
                .windows(2)
                .any(|pair| pair[0].target.namespace != pair[1].target.namespace);
            views::result_table(ui, items, spans_namespaces)
        }
    });
}
