//! Fetches the facts that decisions ask for, and does what they say. It decides nothing itself.

mod facts;
mod handle;
mod read;
mod targets;
mod wait;
mod write;

pub use handle::Driver;
pub use targets::inspect::Found;
pub use targets::scope::Scope;
pub use write::waves::Batch;
