//! The commands that change nothing.

mod check;
mod diff;
mod dump;
mod export;
mod history;
mod release;
mod status;
mod timeline;
mod watch;
