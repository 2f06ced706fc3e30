//! Reads one JSON document or several in a row.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Deserializer, Value, value::RawValue};

use super::compressed::Compressed;
use super::error::{Fault, Problem};
use super::limits::{
    MAP_WEIGHT, MAX_DEPTH, MAX_OBJECT_WEIGHT, MAX_OBJECTS, MAX_VALUES, VALUE_WEIGHT,
};
use super::parsed::{BULK, Bulk, Parsed, Root};
use super::scalars;

/// What a document has under the [`BULK`] keys, as slices of the file.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct BulkSlices<'a> {
    items: Option<&'a RawValue>,
    objects: Option<&'a RawValue>,
    queries: Option<&'a RawValue>,
    replies: Option<&'a RawValue>,
}

/// Every document in the text.
pub fn load(text: &str) -> Result<Vec<Parsed>, Fault> {
    check_and_weigh(text)?;
    let mut loader = Loader {
        lines: Lines::new(text),
        objects: 0,
    };
    let (mut documents, mut rest) = (Vec::new(), text);
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_ascii_whitespace() || c == '\u{feff}');
        let line = loader.lines.of(rest);
        let mut stream = Deserializer::from_str(rest).into_iter::<&RawValue>();
        let Some(source) = stream.next() else {
            return Ok(documents);
        };
        let source = source.map_err(|error| syntax(line, &error))?;
        let (head, bulk) = loader.split(source.get(), line)?;
        documents.push(Parsed {
            head: loader.object(&head, line)?,
            bulk,
            root: Root::Json {
                offset: text.len() - rest.len(),
            },
            line,
        });
        rest = rest.get(stream.byte_offset()..).unwrap_or_default();
    }
}

/// Parses one object at a time, and counts them against the limits.
struct Loader<'a> {
    lines: Lines<'a>,
    objects: usize,
}

impl<'a> Loader<'a> {
    /// The text of a document with its bulk taken out, and that bulk.
    fn split(&mut self, source: &'a str, line: usize) -> Result<(Cow<'a, str>, Bulk), Fault> {
        let found: BulkSlices = serde_json::from_str(source).unwrap_or_default();
        let slices = [found.items, found.objects, found.queries, found.replies];
        let mut lists: Vec<_> = (BULK.into_iter().zip(slices))
            .filter_map(|(key, slice)| Some((key, slice?.get())))
            .filter(|(_, list)| list.starts_with('[') && source.starts_with('{'))
            .collect();
        if lists.is_empty() {
            return Ok((source.into(), Bulk::new()));
        }
        lists.sort_by_key(|(_, list)| list.as_ptr());
        let (mut head, mut bulk, mut done) = (String::new(), Bulk::new(), 0);
        for (key, list) in lists {
            let start = list.as_ptr().addr() - source.as_ptr().addr();
            head.extend([&source[done..start], "[]"]);
            done = start + list.len();
            let entries: Vec<&RawValue> =
                serde_json::from_str(list).map_err(|error| syntax(line, &error))?;
            let kept = bulk.entry(key).or_default();
            for entry in entries {
                let line = self.lines.of(entry.get());
                kept.push((line, self.object(entry.get(), line)?));
            }
        }
        Ok(((head + &source[done..]).into(), bulk))
    }

    fn object(&mut self, source: &str, line: usize) -> Result<Compressed, Fault> {
        self.objects += 1;
        if self.objects > MAX_OBJECTS {
            return Err(Fault(line, Problem::TooManyObjects));
        }
        if check_and_weigh(source)? > MAX_OBJECT_WEIGHT {
            return Err(Fault(line, Problem::TooHeavy));
        }
        let mut value = serde_json::from_str(source).map_err(|error| syntax(line, &error))?;
        normalize_numbers(&mut value);
        Ok(Compressed::of(&value))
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

/// A quick pass that refuses a text before any memory is spent on it, or else gives its weight.
fn check_and_weigh(text: &str) -> Result<usize, Fault> {
    let (mut line, mut depth, mut values, mut weight) = (1, 0_usize, 0, 0);
    let (mut in_string, mut bytes) = (false, text.bytes());
    while let Some(byte) = bytes.next() {
        weight += usize::from(in_string);
        match byte {
            b'\n' => (line, in_string) = (line + 1, false),
            b'"' => in_string = !in_string,
            b'\\' if in_string => drop(bytes.next()),
            _ if in_string => {}
            b'{' | b'[' if depth == MAX_DEPTH => return Err(Fault(line, Problem::TooDeep)),
            b'{' | b'[' | b',' if values == MAX_VALUES => {
                return Err(Fault(line, Problem::TooManyValues));
            }
            b'{' => (depth, values, weight) = (depth + 1, values + 1, weight + MAP_WEIGHT),
            b'[' => (depth, values) = (depth + 1, values + 1),
            b',' => values += 1,
            b'}' | b']' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    Ok(weight + values * VALUE_WEIGHT)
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
