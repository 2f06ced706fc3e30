//! A resource's history: our records, merged with what its operator, workloads and Helm remember.

mod choice;
mod compare;
pub mod continuity;
mod helm;
mod merge;
mod record;
mod runs;
mod store;
mod timeline;
mod unpack;
mod upkeep;
mod weave;

pub use choice::{choose, choose_at, last_rollback, rolled_back_from};
pub use compare::revision_id;
pub use record::{Record, Write};
pub use runs::starting_state;
pub use store::{FORMAT, Plain, RESOURCE_LABEL, Store, Stored, resource_hash};
pub use timeline::History;
pub use unpack::{plain, renew_id};
