//! Java's object serialization, read as data: no class is loaded and nothing is run.
//!
//! Objects live in one table and refer to each other by index, as they do in the stream. A shared
//! or cyclic reference therefore costs nothing, and neither reading, walking nor dropping a graph
//! recurses.

mod graph;
mod parse;

pub use graph::{Graph, Item};
