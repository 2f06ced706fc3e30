//! Answers what decisions ask: once, again on each change, or for a whole set from shared lists.

pub mod deadline;
pub mod fetch;
pub mod observer;
pub mod shared;
