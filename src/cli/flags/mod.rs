//! The flags that several commands share, and how their values are spelt.

pub mod codes;
pub mod connection;
pub mod duration;
pub mod moment;
pub mod storage;
pub mod switch;
pub mod targets;
pub mod tolerance;
mod values;
