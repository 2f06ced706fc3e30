//! The commands that change something: plan, ask, record, send, follow.

mod conclude;
mod follow;
mod for_git;
mod propose;
mod record;
mod records;
mod send;
mod stages;
mod submission;
mod submit;
pub mod waves;
