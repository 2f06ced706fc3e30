//! The plugin when the cluster is in trouble. `docs/development/faults.md` says what is injected
//! and what is asserted.

mod case;
mod matrix;
mod outages;
mod races;
mod records;
mod scenarios;
mod stage;
