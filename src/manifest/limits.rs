//! The limits that keep a damaged file from using up the memory or the stack.

use serde_json::Value;

/// The largest file that is read.
pub const MAX_BYTES: u64 = 256 << 20;
/// How deep maps and lists may nest.
pub const MAX_DEPTH: usize = 100;
/// How many values one file may hold.
pub const MAX_VALUES: usize = 10_000_000;
/// How many documents and entries of lists of objects one file may hold.
pub const MAX_OBJECTS: usize = 500_000;
/// The weight of one object. An API server takes 3 MB of text at most, which weighs less.
pub const MAX_OBJECT_WEIGHT: usize = 64 << 20;
/// The weight of the objects that are parsed at the same time. The others stay compressed.
pub const MAX_HELD_WEIGHT: usize = 192 << 20;
/// The weight of the copies that YAML anchors and aliases stand for.
pub const MAX_ALIAS_WEIGHT: usize = 32 << 20;

/// A weight is about the bytes of memory that something takes once it is parsed. This is that of a
/// value with its key, besides their text.
pub const VALUE_WEIGHT: usize = 96;
/// What a map weighs on top of that, however few its entries.
pub const MAP_WEIGHT: usize = 600;

/// About the bytes of memory that `value` takes.
pub fn weight(value: &Value) -> usize {
    VALUE_WEIGHT
        + match value {
            Value::String(text) => text.len(),
            Value::Array(items) => items.iter().map(weight).sum(),
            Value::Object(fields) => {
                let entries = fields.iter().map(|(key, field)| key.len() + weight(field));
                MAP_WEIGHT + entries.sum::<usize>()
            }
            _ => 0,
        }
}
