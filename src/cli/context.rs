//! What every verb is given: the streams, and a way to reach the cluster once it needs to.

use std::cell::RefCell;
use std::ffi::OsString;
use std::marker::PhantomData;
use std::path::PathBuf;

use super::flags::connection::ConnectionFlags;
use super::flags::storage::StorageFlags;
use super::{Exit, input};
use crate::cluster::connect::{Warnings, connect};
use crate::cluster::zookeeper::ZooKeeper;
use crate::cluster::{ApiServer, Cluster};
use crate::driver::Driver;
use crate::model::{Failure, FailureReason, ResultItem, Suggestion, Tolerance};
use crate::output::{Document, Format, Item, Ui};
use crate::planning::assignment::Assignment;
use crate::secrets::mask;

pub const FIELD_MANAGER: &str = "kubectl-streamops";
/// Flags whose values must not come back in a suggested command.
const SECRET_FLAGS: [&str; 2] = ["--token", "--password"];

/// The output streams and the global flags of one run.
pub struct Context {
    pub ui: Ui,
    pub connection: ConnectionFlags,
    /// The command as typed.
    pub again: Suggestion,
    warnings: RefCell<Option<Warnings>>,
}

/// A verb's exit. Its item type says which kind of list to print when it fails instead.
pub struct Answered<T>(Exit, PhantomData<T>);

impl<T> From<Exit> for Answered<T> {
    fn from(exit: Exit) -> Self {
        Self(exit, PhantomData)
    }
}

pub type Answer<T> = Result<Answered<T>, Failure>;

/// Where a read gets its objects.
#[derive(clap::Args, Default)]
pub struct SourceFlags {
    /// Read saved objects instead of a cluster: a `dump`, or `kubectl get -o yaml` (repeatable; -
    /// is stdin)
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    pub from_dump: Vec<PathBuf>,
}

impl Context {
    pub fn new(
        format: Format,
        no_headers: bool,
        connection: ConnectionFlags,
        arguments: &[OsString],
    ) -> Self {
        let ui = Ui::new(format, no_headers, connection.reproduce());
        Self {
            ui,
            connection,
            again: Suggestion::again(without_secrets(arguments)),
            warnings: RefCell::default(),
        }
    }

    /// A driver for a read: on the `--from-dump` files if there are any, else on the cluster.
    pub async fn reader(
        &self,
        source: &SourceFlags,
        storage: &StorageFlags,
    ) -> Result<Driver<'_>, Failure> {
        if self.ui.format.is_for_git() {
            return Err(Failure::usage(
                "-o patch and -o manifest go with --dry-run on a write",
            ));
        }
        if source.from_dump.is_empty() {
            return self.writer(FIELD_MANAGER, storage).await;
        }
        let paths = source.from_dump.clone();
        let saved = input::aside(move || input::saved(&paths)).await?;
        self.ui.as_of.set(saved.time());
        if let Some(time) = saved.time()
            && !self.ui.format.is_document()
        {
            self.ui.note(&format!("From a dump taken at {time:.0}."));
        }
        let namespace = self
            .connection
            .namespace
            .clone()
            .unwrap_or_else(|| saved.home_namespace());
        self.driver(Cluster::Saved(saved), namespace, storage)
    }

    /// A driver that is connected to the cluster.
    pub async fn writer(
        &self,
        field_manager: &str,
        storage: &StorageFlags,
    ) -> Result<Driver<'_>, Failure> {
        let connection = connect(&self.connection.overrides(), self.ui.notice()).await;
        let connection =
            connection.map_err(|error| Failure::new(FailureReason::Connection, error))?;
        self.warnings.replace(Some(connection.warnings));
        let driver = self.driver(
            Cluster::Live(ApiServer::new(
                connection.client,
                connection.clock,
                field_manager,
                crate::systems::view_of,
            )),
            connection.namespace,
            storage,
        )?;
        Ok(Driver {
            context: connection.context,
            local_user: connection.user,
            field_manager: field_manager.to_owned(),
            ..driver
        })
    }

    fn driver(
        &self,
        cluster: Cluster,
        namespace: String,
        storage: &StorageFlags,
    ) -> Result<Driver<'_>, Failure> {
        if !crate::model::is_namespace_name(&namespace) {
            return Err(Failure::usage(format!(
                "{namespace:?} is not the name of a namespace"
            )));
        }
        Ok(Driver {
            ui: &self.ui,
            cluster,
            storage: storage.open(),
            zookeeper: ZooKeeper::new(self.connection.zookeeper.clone()),
            context: "(saved objects)".to_owned(),
            namespace,
            local_user: String::new(),
            field_manager: FIELD_MANAGER.to_owned(),
            user: tokio::sync::OnceCell::new(),
            tolerance: Tolerance::default(),
        })
    }

    /// Runs a verb until it ends or is interrupted, and prints its failure in the chosen format.
    pub async fn answer<T: Item>(&self, verb: impl Future<Output = Answer<T>>) -> Exit {
        let mut verb = Box::pin(verb);
        let answer = tokio::select! {
            biased;
            () = super::signals::interruption() => {
                self.ui.freeze();
                self.after_interruption()
            }
            answer = &mut verb => answer,
        };
        drop(verb);
        match answer {
            Ok(Answered(exit, _)) => exit,
            Err(failure) if failure.reason == FailureReason::Usage => self.fail(&failure),
            Err(failure) => {
                let exit = Exit::of_failure(&failure);
                self.ui
                    .show(&mut Document::<T>::failed(failure), |_| Vec::new());
                exit
            }
        }
    }

    fn after_interruption<T: Item>(&self) -> Answer<T> {
        // A read leaves nothing to pick up, and Ctrl-C is how a watch is meant to end.
        let is_read = T::LIST != ResultItem::LIST;
        if is_read && self.ui.format.is_document() {
            return Err(Failure::new(FailureReason::Interrupted, "interrupted"));
        }
        if is_read {
            return Ok(Exit::Interrupted.into());
        }
        let message = match self.ui.left_down().as_slice() {
            [] => "interrupted; what was begun goes on in the cluster, and the same command picks \
                   it up again"
                .to_owned(),
            down => format!(
                "interrupted halfway, WHICH LEAVES IT DOWN ({}); run the same command again now",
                down.join("; ")
            ),
        };
        Err(Failure::new(FailureReason::Interrupted, message).next(self.again.clone()))
    }

    /// Prints the failure, and gives its exit code.
    pub fn fail(&self, failure: &Failure) -> Exit {
        self.ui.show_failure(failure);
        Exit::of_failure(failure)
    }

    /// Turns a success into an error if its output was lost, or if warnings count as errors.
    pub fn finish(&self, exit: Exit) -> Exit {
        let warned = self.connection.warnings_as_errors
            && self
                .warnings
                .borrow()
                .as_ref()
                .is_some_and(|seen| seen.count() > 0);
        let message = match self.ui.lost_output() {
            Some(why) => format!("cannot write the output: {why}"),
            None if warned => {
                "the server sent warnings, and --warnings-as-errors is set".to_owned()
            }
            None => return exit,
        };
        exit.min(self.fail(&Failure::new(FailureReason::Other, message)))
    }
}

/// The words of the command line, fit to be shown again.
fn without_secrets(arguments: &[OsString]) -> Vec<String> {
    let mut words = arguments
        .iter()
        .skip(1)
        .map(|word| word.to_string_lossy().into_owned());
    let mut kept = Vec::new();
    while let Some(word) = words.next() {
        match word.split_once('=') {
            Some((flag, _)) if SECRET_FLAGS.contains(&flag) => {}
            None if SECRET_FLAGS.contains(&word.as_str()) => drop(words.next()),
            _ => kept.push(without_secret_value(word)),
        }
    }
    kept
}

/// Masks the value of a `--set` that holds a secret. A command that is pasted with the mask in it
/// is refused.
fn without_secret_value(word: String) -> String {
    let (flag, typed) = word
        .strip_prefix("--set=")
        .map_or(("", &*word), |typed| ("--set=", typed));
    match typed.parse::<Assignment>() {
        Ok(assignment) if assignment.holds_secret() => {
            format!("{flag}{}={}", assignment.path, mask::MASK)
        }
        _ => word,
    }
}
