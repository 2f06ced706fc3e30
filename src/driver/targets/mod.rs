//! From what the user typed to the resources that it means.

mod find;
pub mod inspect;
pub mod list;
mod node;
pub mod scope;
