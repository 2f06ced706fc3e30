//! The commands that change something: plan, ask, record, send, follow.

mod agenda;
mod conclude;
mod follow;
mod for_git;
mod propose;
mod record;
mod recorder;
mod records;
mod rehearse;
mod send;
mod stages;
mod submission;
mod submit;
mod visit;
pub mod waves;
