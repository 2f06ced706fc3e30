//! Checkpoints and savepoints as they lie in storage.

pub mod files;
pub mod inspect;
pub mod paths;
pub mod stored;
