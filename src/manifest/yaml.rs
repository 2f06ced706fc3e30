//! Builds values from a YAML parser's events, as kubectl would read them.
//!
//! This is our own code because no serde reader agrees with kubectl, and none tells a visitor
//! whether a scalar was quoted, so their results cannot be put right afterwards. To serde_yaml,
//! `0644` and `"0644"` are one string, while kubectl reads the first as 420. serde-saphyr takes
//! `yEs` for true and `0X1F` for text, lets a key win over a `<<` below it, and quotes values in
//! its errors. The parser here is the one that serde-saphyr is built on.

use std::collections::HashMap;

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError, StrInput, Tag};
use serde_json::{Map, Value};

use super::compressed::Compressed;
use super::error::{Fault, Problem};
use super::limits::{
    self, MAP_WEIGHT, MAX_ALIAS_WEIGHT, MAX_DEPTH, MAX_OBJECT_WEIGHT, MAX_OBJECTS, MAX_VALUES,
    VALUE_WEIGHT,
};
use super::parsed::{BULK, Bulk, Parsed, Root};
use super::scalars;

/// Every document in the text, the empty ones included.
pub fn load(text: &str) -> Result<Vec<Parsed>, Fault> {
    let mut loader = Loader {
        events: Events::new(text),
        anchors: HashMap::new(),
        values: 0,
        objects: 0,
        weight: 0,
        copied: 0,
        bulk: Bulk::new(),
    };
    let mut documents = Vec::new();
    while let Some(first) = loader.events.next_document()? {
        let line = loader.events.line;
        documents.push(Parsed {
            head: loader.object(first, 0)?,
            bulk: std::mem::take(&mut loader.bulk),
            root: Root::Yaml {
                index: documents.len(),
            },
            line,
        });
        loader.anchors.clear();
    }
    Ok(documents)
}

/// The line of the last step of `path` that is written out in the given document.
pub fn line_of(text: &str, document: usize, path: &[&str]) -> Option<usize> {
    let mut events = Events::new(text);
    let mut node = std::iter::from_fn(|| events.next_document().ok()?).nth(document)?;
    let mut line = None;
    for step in path {
        let Some((child, child_line)) = events.enter(&node, step) else {
            break;
        };
        (node, line) = (child, Some(child_line));
    }
    line
}

/// The parser's events, with the line that it has reached.
struct Events<'a> {
    parser: Parser<'a, StrInput<'a>>,
    /// Where the latest event began.
    line: usize,
}

impl<'a> Events<'a> {
    fn new(text: &'a str) -> Self {
        Self {
            parser: Parser::new_from_str_with_options(
                text,
                granit_parser::options! { emit_comments: false },
            ),
            line: 1,
        }
    }

    fn next(&mut self) -> Result<Event<'a>, Fault> {
        let Some(next) = self.parser.next() else {
            return Ok(Event::StreamEnd);
        };
        let (event, span) = next.map_err(|error| syntax(&error))?;
        self.line = span.start.line();
        Ok(event)
    }

    /// The first event of the next document's content.
    fn next_document(&mut self) -> Result<Option<Event<'a>>, Fault> {
        loop {
            match self.next()? {
                Event::DocumentStart(..) => return self.next().map(Some),
                Event::StreamEnd => return Ok(None),
                _ => {}
            }
        }
    }

    /// The first event of the open collection's next entry.
    fn next_entry(&mut self) -> Result<Option<Event<'a>>, Fault> {
        match self.next()? {
            Event::SequenceEnd | Event::MappingEnd | Event::StreamEnd => Ok(None),
            event => Ok(Some(event)),
        }
    }

    /// Moves to one entry of the collection that `node` opened, and gives its first event and line.
    fn enter(&mut self, node: &Event<'a>, step: &str) -> Option<(Event<'a>, usize)> {
        for index in 0_usize.. {
            let entry = self.next_entry().ok()??;
            let line = self.line;
            let (found, value) = match node {
                Event::SequenceStart(..) => (step.parse() == Ok(index), entry),
                Event::MappingStart(..) => (
                    written_key(&entry).is_some_and(|key| key.is_ok_and(|key| key == step)),
                    self.next().ok()?,
                ),
                _ => return None,
            };
            if found {
                return Some((value, line));
            }
            self.skip(&value)?;
        }
        None
    }

    fn skip(&mut self, node: &Event<'a>) -> Option<()> {
        if matches!(node, Event::SequenceStart(..) | Event::MappingStart(..)) {
            while let Some(entry) = self.next_entry().ok()? {
                self.skip(&entry)?;
            }
        }
        Some(())
    }
}

/// Builds values from events, and counts them against the limits.
struct Loader<'a> {
    events: Events<'a>,
    anchors: HashMap<usize, Value>,
    values: usize,
    objects: usize,
    /// Of the object that is being built.
    weight: usize,
    /// The weight of the copies for anchors and aliases.
    copied: usize,
    /// Of the current document.
    bulk: Bulk,
}

impl<'a> Loader<'a> {
    fn fault(&self, problem: Problem) -> Fault {
        Fault(self.events.line, problem)
    }

    fn malformed(&self, message: &str) -> Fault {
        self.fault(Problem::Syntax(message.to_owned()))
    }

    /// Reads a document, or an entry of its bulk.
    fn object(&mut self, first: Event<'a>, depth: usize) -> Result<Compressed, Fault> {
        self.objects += 1;
        if self.objects > MAX_OBJECTS {
            return Err(self.fault(Problem::TooManyObjects));
        }
        let around = std::mem::take(&mut self.weight);
        let value = self.node(first, depth)?;
        self.weight = around;
        Ok(Compressed::of(&value))
    }

    fn gain(&mut self, weight: usize) -> Result<(), Fault> {
        self.weight += weight;
        if self.weight > MAX_OBJECT_WEIGHT {
            return Err(self.fault(Problem::TooHeavy));
        }
        Ok(())
    }

    /// Reads the node that `first` opens, inside `depth` collections.
    fn node(&mut self, first: Event<'a>, depth: usize) -> Result<Value, Fault> {
        self.values += 1;
        if self.values > MAX_VALUES {
            return Err(self.fault(Problem::TooManyValues));
        }
        self.gain(match &first {
            Event::Scalar(text, ..) => VALUE_WEIGHT + text.len(),
            Event::MappingStart(..) => VALUE_WEIGHT + MAP_WEIGHT,
            _ => VALUE_WEIGHT,
        })?;
        let anchor = first.anchor_id();
        let value = match first {
            Event::Scalar(text, style, _, tag) => {
                scalar(&text, style, tag.as_deref()).map_err(|problem| self.fault(problem))?
            }
            Event::Alias(id) => {
                let value = self
                    .anchors
                    .get(&id)
                    .ok_or_else(|| self.malformed("an anchor contains itself"))?;
                copy(value, depth, &mut self.copied).map_err(|problem| self.fault(problem))?
            }
            _ if depth >= MAX_DEPTH => return Err(self.fault(Problem::TooDeep)),
            Event::SequenceStart(..) => self.sequence(depth + 1)?.into(),
            Event::MappingStart(..) => self.mapping(depth + 1)?.into(),
            _ => return Err(self.malformed("expected a value")),
        };
        if let Some(id) = anchor {
            let kept =
                copy(&value, depth, &mut self.copied).map_err(|problem| self.fault(problem))?;
            self.anchors.insert(id, kept);
        }
        Ok(value)
    }

    fn sequence(&mut self, depth: usize) -> Result<Vec<Value>, Fault> {
        let mut items = Vec::new();
        while let Some(first) = self.events.next_entry()? {
            items.push(self.node(first, depth)?);
        }
        Ok(items)
    }

    /// Reads the value of `key` in a map at `depth`. A document's bulk is set aside, entry by entry.
    fn field(&mut self, key: &str, depth: usize) -> Result<Value, Fault> {
        self.gain(key.len())?;
        let first = self.events.next()?;
        // An anchor has to hold the whole list.
        let is_plain_list =
            matches!(first, Event::SequenceStart(..)) && first.anchor_id().is_none();
        match BULK.into_iter().find(|name| *name == key) {
            Some(key) if depth == 1 && is_plain_list => {
                let mut entries = Vec::new();
                while let Some(first) = self.events.next_entry()? {
                    entries.push((self.events.line, self.object(first, depth + 1)?));
                }
                self.bulk.insert(key, entries);
                Ok(Value::Array(Vec::new()))
            }
            _ => self.node(first, depth),
        }
    }

    /// As in kubectl, whatever comes later wins: a repeated key, and also a `<<` over the keys
    /// above it.
    fn mapping(&mut self, depth: usize) -> Result<Map<String, Value>, Fault> {
        let mut fields = Map::new();
        let mut has_own_kind = false;
        while let Some(first) = self.events.next_entry()? {
            let is_merge =
                matches!(&first, Event::Scalar(text, ScalarStyle::Plain, _, None) if text == "<<");
            let key = self.key(first, depth)?;
            // kubectl would quietly keep only the last of two objects that were joined with `cat`.
            if depth == 1 && key == "kind" && std::mem::replace(&mut has_own_kind, true) {
                return Err(self.fault(Problem::MissingSeparator));
            }
            match self.field(&key, depth)? {
                Value::Array(sources) if is_merge => {
                    sources
                        .into_iter()
                        .rev()
                        .try_for_each(|source| self.merge(source, &mut fields))?;
                }
                source if is_merge => self.merge(source, &mut fields)?,
                value => drop(fields.insert(key, value)),
            }
        }
        Ok(fields)
    }

    fn merge(&self, source: Value, into: &mut Map<String, Value>) -> Result<(), Fault> {
        let Value::Object(fields) = source else {
            return Err(self.malformed("`<<` needs a map or a list of maps"));
        };
        into.extend(fields);
        Ok(())
    }

    fn key(&mut self, first: Event<'a>, depth: usize) -> Result<String, Fault> {
        if first.anchor_id().is_none()
            && let Some(key) = written_key(&first)
        {
            return key.map_err(|problem| self.fault(problem));
        }
        match self.node(first, depth)? {
            Value::String(key) => Ok(key),
            key @ (Value::Bool(_) | Value::Number(_)) => Ok(key.to_string()),
            _ => {
                Err(self
                    .malformed("a key must be a string; is this a template that was not rendered?"))
            }
        }
    }
}

/// The key that an untagged scalar stands for.
fn written_key(event: &Event<'_>) -> Option<Result<String, Problem>> {
    match event {
        Event::Scalar(text, ScalarStyle::Plain, _, None) => Some(scalars::key(text)),
        Event::Scalar(text, _, _, None) => Some(Ok(text.to_string())),
        _ => None,
    }
}

fn scalar(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Result<Value, Problem> {
    match tag.map(|tag| tag.suffix_in_namespace("tag:yaml.org,2002:")) {
        Some(Some(name)) => scalars::tagged(&name, text),
        None if style == ScalarStyle::Plain => scalars::plain(text),
        _ => Ok(text.into()),
    }
}

/// Clones a value for use inside `depth` collections, if that stays within the limits.
fn copy(value: &Value, depth: usize, copied: &mut usize) -> Result<Value, Problem> {
    *copied += limits::weight(value);
    if *copied > MAX_ALIAS_WEIGHT {
        Err(Problem::TooManyAliases)
    } else if depth + nesting(value) > MAX_DEPTH {
        Err(Problem::TooDeep)
    } else {
        Ok(value.clone())
    }
}

/// How many collections deep `value` goes.
fn nesting(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(nesting).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(nesting).max().unwrap_or(0),
        _ => 0,
    }
}

/// The parser's message is safe to pass on: it quotes at most one character of the file.
fn syntax(error: &ScanError) -> Fault {
    let problem = match error.kind() {
        ErrorKind::RecursionLimitExceeded => Problem::TooDeep,
        _ => Problem::Syntax(format!(
            "not valid YAML: {}",
            error.info().replace(char::is_control, "?")
        )),
    };
    Fault(error.marker().line(), problem)
}
