//! Writes a document as JSON, with its secrets masked.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::Value;

use super::document::{Document, Item};
use super::text;
use crate::secrets::mask;

/// `value` as JSON, without the credentials in its paths and URLs.
pub fn masked(value: &impl Serialize) -> Value {
    let mut value = serde_json::to_value(value).unwrap_or_default();
    mask_strings(&mut value);
    value
}

fn mask_strings(value: &mut Value) {
    match value {
        Value::String(text) => {
            if let Cow::Owned(masked) = mask::scrub_values(text) {
                *text = masked;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(mask_strings),
        // The suggested command in `next` has been masked word by word, before it was quoted.
        Value::Object(map) => map
            .iter_mut()
            .filter(|(key, _)| *key != "next")
            .for_each(|(_, member)| mask_strings(member)),
        _ => {}
    }
}

/// Writes the document item by item, so that a fleet's answer is never in memory twice.
pub fn write<T: Item>(
    out: &mut dyn Write,
    document: &mut Document<T>,
    one_line: bool,
) -> io::Result<()> {
    let render = |value: &Value, indent: &str| {
        let text = if one_line {
            value.to_string()
        } else {
            format!("{value:#}").replace('\n', indent)
        };
        text::escape_in_document(&text).into_owned()
    };
    // The document is rendered without its items, which then go between its empty brackets.
    let items = std::mem::take(&mut document.items);
    let frame = render(&masked(&*document), "\n");
    document.items = items;
    let (key, item_indent, end_indent) = if one_line {
        ("\"items\":[", "", "")
    } else {
        ("\"items\": [", "\n    ", "\n  ")
    };
    let (head, tail) = frame.split_once(key).unwrap_or((&frame, ""));
    write!(out, "{head}{key}")?;
    for (index, item) in document.items.iter().enumerate() {
        let comma = if index > 0 { "," } else { "" };
        write!(
            out,
            "{comma}{item_indent}{}",
            render(&masked(item), item_indent)
        )?;
    }
    if !document.items.is_empty() {
        write!(out, "{end_indent}")?;
    }
    writeln!(out, "{tail}")
}
