//! `migrate meta`: from the Deployment of operators up to v0.2.4 to the StatefulSet of v0.2.5,
//! never with two metas.
//!
//! Pause the operator, have it upgraded, stop the old meta, lift the pause, wait for the new meta,
//! delete the old. Every step follows from what the cluster looks like, and from a note on the
//! resource.

mod blockers;
mod follow;
mod forward;
mod metas;
mod migration;
mod plan;
mod steps;
mod trial;
mod undo;

pub use follow::follow;
pub use plan::plan;
