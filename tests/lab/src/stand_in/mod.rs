//! Runs a stand-in for a controller: a pass over one namespace whenever something that it watches
//! changes.

mod cache;
mod context;

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::Result;

pub use context::Context;

use crate::process::lock;
use crate::{ApiError, Kind, Namespace, eventually};

const RETRY: Duration = Duration::from_millis(100);
/// Lets a burst of changes cause one pass and not many.
const SETTLE: Duration = Duration::from_millis(5);

pub trait StandIn: Send + 'static {
    /// The kinds that [`Context`] can read, and whose changes cause a pass. One that is not served
    /// reads as empty.
    fn watches(&self) -> Vec<Kind>;

    /// One pass over the namespace, on the stand-in's own thread. After an error it is tried again.
    ///
    /// Take one visible step a pass, so that a test can pause between steps: one's own writes cause
    /// the next pass.
    fn reconcile(&mut self, cx: &Context) -> Result<()>;
}

type Condition = Box<dyn Fn(&Context) -> bool + Send>;

struct State<S> {
    stand_in: S,
    context: Context,
    paused: bool,
    stopped: bool,
    pause_when: Option<Condition>,
    passes: u64,
}

/// A running stand-in. Dropping it stops it.
#[must_use = "the stand-in stops when this is dropped"]
pub struct Running<S> {
    state: Arc<Mutex<State<S>>>,
    wake: SyncSender<()>,
    namespace: Namespace,
    thread: Option<JoinHandle<()>>,
}

impl<S: StandIn> Running<S> {
    pub(crate) fn start(namespace: Namespace, stand_in: S) -> Result<Self> {
        let (wake, woken) = mpsc::sync_channel(1);
        let context = Context::new(namespace.clone(), &stand_in.watches(), &wake)?;
        let state = State {
            stand_in,
            context,
            paused: false,
            stopped: false,
            pause_when: None,
            passes: 0,
        };
        let state = Arc::new(Mutex::new(state));
        let shared = state.clone();
        let thread = std::thread::spawn(move || run(&shared, &woken));
        Ok(Self {
            state,
            wake,
            namespace,
            thread: Some(thread),
        })
    }
}

impl<S> Running<S> {
    pub fn namespace(&self) -> &Namespace {
        &self.namespace
    }

    /// Changes the stand-in between two passes, and causes a pass.
    pub fn with<T>(&self, change: impl FnOnce(&mut S) -> T) -> T {
        self.update(|state| change(&mut state.stand_in))
    }

    /// The same, for a change that also writes to the cluster. It works while the stand-in is
    /// paused.
    pub fn with_context<T>(&self, change: impl FnOnce(&mut S, &Context) -> T) -> T {
        self.update(|state| change(&mut state.stand_in, &state.context))
    }

    /// Looks at the stand-in between two passes.
    pub fn read<T>(&self, look: impl FnOnce(&S) -> T) -> T {
        look(&lock(&self.state).stand_in)
    }

    /// Once this returns, the stand-in writes nothing until [`Running::resume`].
    pub fn pause(&self) {
        self.update(|state| state.paused = true);
    }

    pub fn resume(&self) {
        self.update(|state| state.paused = false);
    }

    /// Pauses, once, as soon as the condition holds before or after a pass.
    pub fn pause_when(&self, holds: impl Fn(&Context) -> bool + Send + 'static) {
        self.update(|state| state.pause_when = Some(Box::new(holds)));
    }

    #[track_caller]
    pub fn wait_until_paused(&self) {
        eventually("the stand-in to pause", || lock(&self.state).paused);
    }

    /// Waits for one whole pass that begins after this call.
    #[track_caller]
    pub fn wait_for_pass(&self) {
        let before = self.update(|state| state.passes);
        eventually("a pass of the stand-in", || {
            lock(&self.state).passes > before
        });
    }

    fn update<T>(&self, change: impl FnOnce(&mut State<S>) -> T) -> T {
        let result = change(&mut lock(&self.state));
        let _ = self.wake.try_send(());
        result
    }
}

impl<S> Drop for Running<S> {
    fn drop(&mut self) {
        self.update(|state| state.stopped = true);
        let panicked = self
            .thread
            .take()
            .is_some_and(|thread| thread.join().is_err());
        assert!(!panicked || std::thread::panicking(), "a stand-in panicked");
    }
}

impl<S: StandIn> State<S> {
    fn pause_if_due(&mut self) {
        if self
            .pause_when
            .take_if(|holds| holds(&self.context))
            .is_some()
        {
            self.paused = true;
        }
    }

    fn pass(&mut self, last_error: &mut String) {
        self.pause_if_due();
        if self.paused {
            return;
        }
        if let Err(error) = self.stand_in.reconcile(&self.context) {
            self.context.again_in(RETRY);
            // Losing a race with a test or a controller is routine.
            let text = format!("{error:#}");
            if !matches!(ApiError::code_of(&error), Some(404 | 409)) && text != *last_error {
                eprintln!("{}: {text}", std::any::type_name::<S>());
                *last_error = text;
            }
        }
        self.passes += 1;
        self.pause_if_due();
    }
}

fn run<S: StandIn>(state: &Mutex<State<S>>, woken: &Receiver<()>) {
    let mut last_error = String::new();
    loop {
        let mut state = lock(state);
        if state.stopped {
            return;
        }
        state.pass(&mut last_error);
        let delay = state.context.take_delay();
        drop(state);
        if woken.recv_timeout(delay) == Err(RecvTimeoutError::Disconnected) {
            return;
        }
        std::thread::sleep(SETTLE);
        let _ = woken.try_recv();
    }
}
