//! Finds the credentials in specs and in text, and masks them before anything is shown or saved.
//!
//! This is our own code because secret scanners know the formats of vendors' tokens, while a
//! password in a spec shows only by its name or place. Dumps also need equal secrets to stay equal.

mod addresses;
pub mod diff;
mod free_form;
mod in_text;
pub mod mask;
mod names;
pub mod redact;

#[cfg(test)]
mod tests;
