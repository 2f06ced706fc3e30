//! The commands that change nothing.

mod check;
mod diff;
mod dump;
mod history;
mod status;
mod watch;
