//! Tables, JSON, progress and prompts. Nothing else prints.

mod document;
mod export;
mod format;
mod json;
pub mod jsonpath;
pub mod pieces;
mod progress;
mod prompt;
mod stream;
mod table;
pub mod text;
mod ui;
pub mod views;

pub use document::{Document, Item};
pub use format::Format;
pub use progress::Tracker;
pub use stream::Stream;
pub use ui::Ui;
