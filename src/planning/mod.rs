//! The decisions about a write or a wait that are the same for every system. Pure: the driver acts
//! on them.
//!
//! In the order in which a write meets them: `request` and `options` are what the user asked for.
//! `propose` makes a `proposal` of that, with `rerun` and `guards`. `rehearsal` and `probe` try
//! the release first, `waves` orders a set, and `stages` adds a savepoint or a rollback. `attempt`
//! says what to send, `stored` whether that arrived, `ledger` what to record, `follow` and `wait`
//! how it went, and `outcome` what to report.

pub mod admission;
pub mod assignment;
pub mod attempt;
pub mod diff;
pub mod dump;
pub mod export;
pub mod follow;
pub mod for_git;
pub mod guards;
pub mod ledger;
pub mod options;
pub mod outcome;
pub mod probe;
pub mod proposal;
pub mod propose;
pub mod record;
pub mod recorder;
pub mod rehearsal;
pub mod release;
pub mod request;
pub mod rerun;
pub mod resource;
pub mod stages;
pub mod status;
pub mod stored;
pub mod wait;
pub mod waves;
