//! Reads one JSON document or several in a row.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Deserializer, Value, value::RawValue};

use super::error::{Fault, Problem};
use super::limits::{MAX_DEPTH, MAX_VALUES};
use super::parsed::{Parsed, Root};
use super::scalars;

/// A List's items as slices of the file, whose positions give their lines.
#[derive(Deserialize)]
struct Items<'a> {
    #[serde(borrow)]
    items: Vec<&'a RawValue>,
}

/// Every document in the text.
pub fn load(text: &str) -> Result<Vec<Parsed>, Fault> {
    check_limits(text)?;
    let mut lines = Lines::new(text);
    let (mut documents, mut rest) = (Vec::new(), text);
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_ascii_whitespace() || c == '\u{feff}');
        let line = lines.of(rest);
        let mut stream = Deserializer::from_str(rest).into_iter::<Value>();
        let Some(value) = stream.next() else {
            return Ok(documents);
        };
        let mut value = value.map_err(|error| syntax(line, &error))?;
        normalize_numbers(&mut value);
        let (source, after) = rest
            .split_at_checked(stream.byte_offset())
            .unwrap_or((rest, ""));
        let list = value
            .get("items")
            .and_then(|_| serde_json::from_str::<Items>(source).ok());
        let item_lines = list
            .iter()
            .flat_map(|list| &list.items)
            .map(|item| lines.of(item.get()))
            .collect();
        documents.push(Parsed {
            value,
            root: Root::Json {
                offset: text.len() - rest.len(),
            },
            line,
            item_lines,
        });
        rest = after;
    }
}

/// The line of the value at `path` in the document that begins at `offset`.
pub fn line_of(text: &str, offset: usize, path: &[&str]) -> Option<usize> {
    let mut value =
        <&RawValue>::deserialize(&mut Deserializer::from_str(text.get(offset..)?)).ok()?;
    for &step in path {
        value = match serde_json::from_str::<Vec<&RawValue>>(value.get()) {
            Ok(items) => items.get(step.parse::<usize>().ok()?).copied()?,
            Err(_) => serde_json::from_str::<BTreeMap<String, &RawValue>>(value.get())
                .ok()?
                .remove(step)?,
        };
    }
    Some(Lines::new(text).of(value.get()))
}

/// A quick pass that refuses a file before any memory is spent on it.
fn check_limits(text: &str) -> Result<(), Fault> {
    let (mut line, mut depth, mut values) = (1, 0_usize, 0);
    let (mut in_string, mut bytes) = (false, text.bytes());
    while let Some(byte) = bytes.next() {
        match byte {
            b'\n' => (line, in_string) = (line + 1, false),
            b'"' => in_string = !in_string,
            b'\\' if in_string => drop(bytes.next()),
            _ if in_string => {}
            b'{' | b'[' if depth == MAX_DEPTH => return Err(Fault(line, Problem::TooDeep)),
            b'{' | b'[' | b',' if values == MAX_VALUES => {
                return Err(Fault(line, Problem::TooManyValues));
            }
            b'{' | b'[' => (depth, values) = (depth + 1, values + 1),
            b',' => values += 1,
            b'}' | b']' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    Ok(())
}

/// serde_json's syntax errors quote nothing, but count lines from the start of the document.
fn syntax(first_line: usize, error: &serde_json::Error) -> Fault {
    let message = error.to_string();
    let message = message.split(" at line ").next().unwrap_or_default();
    Fault(
        first_line + error.line().saturating_sub(1),
        Problem::Syntax(format!("not valid JSON: {message}")),
    )
}

/// Gives each number the form in which kubectl would send it.
fn normalize_numbers(value: &mut Value) {
    match value {
        Value::Number(number) if !number.is_i64() => {
            if let Some(normal) = number.as_f64().and_then(scalars::number) {
                *value = normal;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(normalize_numbers),
        Value::Object(fields) => fields.values_mut().for_each(normalize_numbers),
        _ => {}
    }
}

/// Finds the lines of ever later parts of a text in one pass.
struct Lines<'a> {
    rest: &'a str,
    line: usize,
}

impl<'a> Lines<'a> {
    fn new(text: &'a str) -> Self {
        Self {
            rest: text,
            line: 1,
        }
    }

    /// The line on which `part`, a slice of the text, begins.
    fn of(&mut self, part: &'a str) -> usize {
        let distance = part
            .as_ptr()
            .addr()
            .saturating_sub(self.rest.as_ptr().addr());
        if let Some((passed, rest)) = self.rest.split_at_checked(distance) {
            self.line += passed.bytes().filter(|&byte| byte == b'\n').count();
            self.rest = rest;
        }
        self.line
    }
}
