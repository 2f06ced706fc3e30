//! Builds the facts for table tests, which need no server.

mod command;
mod job;
mod records;
mod table;
mod world;

pub use command::*;
pub use job::*;
pub use records::*;
pub use table::*;
pub use world::*;

pub use crate::history::Record;
