//! RisingWave through the built plugin: against a stand-in for the operator, or the real ones where
//! they are named.

mod chart;
mod flux;
mod migration;
mod reads;
pub mod rig;
mod rollback;
mod runs;
mod upgrade;
