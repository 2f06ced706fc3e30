//! The limits that keep a damaged file from using up the memory or the stack.

/// The largest file that is read.
pub const MAX_BYTES: u64 = 256 << 20;
/// How deep maps and lists may nest.
pub const MAX_DEPTH: usize = 100;
/// How many values one file may hold.
pub const MAX_VALUES: usize = 10_000_000;
/// Roughly how much memory the copies that YAML anchors and aliases stand for may take.
pub const MAX_ALIAS_BYTES: usize = 32 << 20;
