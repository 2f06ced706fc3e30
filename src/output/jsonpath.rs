//! kubectl's JSONPath templates: text with `{PATH}`, `{"literal"}` and `{range PATH}…{end}` in it.
//!
//! This is our own code because JSONPath libraries follow RFC 9535, which has no templates and
//! differs from kubectl's older paths in names, unions, filters and `..`. Slices, wildcards and
//! comparisons are the same in both, and go to jsonpath-rust.

use jsonpath_rust::{
    parser::{model::JpQuery, parse_json_path},
    query::js_path_process,
};
use serde_json::Value;

const MAX_NESTED_RANGES: usize = 32;

/// A parsed template.
#[derive(Clone, Debug)]
pub struct Template(Vec<Part>);

#[derive(Clone, Debug)]
enum Part {
    Text(String),
    Print(Path),
    Range(Path, Template),
}

#[derive(Clone, Debug)]
struct Path(Vec<Step>);

#[derive(Clone, Debug)]
enum Step {
    Field(String),
    /// Unlike the standard, kubectl calls an index past the end an error.
    Index(i64),
    /// `..`: a value and every map and list inside it.
    Descend,
    Union(Vec<Path>),
    /// Keeps the entries of a list in which a path leads to a value, and that value passes the
    /// test, if there is one.
    Filter(Path, Option<JpQuery>),
    Query(JpQuery),
}

impl Template {
    pub fn parse(mut text: &str) -> Result<Self, String> {
        if text.is_empty() {
            return Err("the template is empty; try jsonpath='{.items[*].name}'".into());
        }
        Self::parse_parts(&mut text, 0)
    }

    /// Reads up to the `{end}` of the enclosing range. As in kubectl, the end of the text closes
    /// every range.
    fn parse_parts(rest: &mut &str, depth: usize) -> Result<Self, String> {
        let mut parts = Vec::new();
        while let Some((text, after)) = rest.split_once('{') {
            parts.push(Part::Text(text.to_owned()));
            let (action, after) = split_outside_quotes(after, '}').ok_or("a { is not closed")?;
            *rest = after;
            match action.trim() {
                "end" if depth == 0 => return Err("{end} has no {range}".into()),
                "end" => return Ok(Self(parts)),
                action if action.starts_with(['"', '\'']) => {
                    parts.push(Part::Text(unquote(action)?))
                }
                action => parts.push(match action.strip_prefix("range ") {
                    Some(_) if depth == MAX_NESTED_RANGES => {
                        return Err("ranges are nested too deeply".into());
                    }
                    Some(path) => {
                        Part::Range(Path::parse(path)?, Self::parse_parts(rest, depth + 1)?)
                    }
                    None => Part::Print(Path::parse(action)?),
                }),
            }
        }
        parts.push(Part::Text(std::mem::take(rest).to_owned()));
        Ok(Self(parts))
    }

    /// Fills the template in from `value`. A missing field prints nothing, and several results are
    /// joined by spaces.
    pub fn render(&self, value: &Value) -> Result<String, String> {
        let mut output = String::new();
        for part in &self.0 {
            match part {
                Part::Text(text) => output += text,
                Part::Print(path) => {
                    let found: Vec<_> = path.select(value)?.into_iter().map(show).collect();
                    output += &found.join(" ");
                }
                Part::Range(path, body) => {
                    for item in path.select(value)? {
                        output += &body.render(item)?;
                    }
                }
            }
        }
        Ok(output)
    }
}

fn show(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

impl Path {
    fn parse(text: &str) -> Result<Self, String> {
        let mut rest = text.trim().trim_start_matches(['$', '@']);
        let mut steps = Vec::new();
        while !rest.is_empty() {
            if let Some(after) = rest.strip_prefix('[') {
                let (inside, after) =
                    split_outside_quotes(after, ']').ok_or("a [ is not closed")?;
                steps.push(Step::bracketed(inside.trim())?);
                rest = after;
                continue;
            }
            let after = rest
                .strip_prefix('.')
                .ok_or_else(|| format!("expected . or [ before {rest:?}"))?;
            if after.starts_with('.') {
                steps.push(Step::Descend);
            }
            let (name, after) = field_name(after.strip_prefix('.').unwrap_or(after));
            match name.as_str() {
                "" => {}
                "*" => steps.push(Step::Query(query("*")?)),
                _ => steps.push(Step::Field(name)),
            }
            rest = after;
        }
        Ok(Self(steps))
    }

    fn select<'a>(&self, root: &'a Value) -> Result<Vec<&'a Value>, String> {
        self.select_from(vec![root])
    }

    fn select_from<'a>(&self, values: Vec<&'a Value>) -> Result<Vec<&'a Value>, String> {
        self.0
            .iter()
            .try_fold(values, |values, step| step.apply(values))
    }
}

impl Step {
    /// Parses what stands between `[` and `]`.
    fn bracketed(inside: &str) -> Result<Self, String> {
        if let Some(filter) = inside.strip_prefix("?(") {
            return Self::filter(
                filter
                    .strip_suffix(')')
                    .ok_or("a filter's ( is not closed")?,
            );
        }
        let (mut members, mut rest) = (Vec::new(), inside);
        while let Some((member, after)) = split_outside_quotes(rest, ',') {
            members.push(member);
            rest = after;
        }
        members.push(rest);
        let member = |text: &str| match text.parse() {
            Ok(index) => Ok(Self::Index(index)),
            Err(_) if text.starts_with(['"', '\'']) => {
                Ok(Self::Field(unquote(&text.replace("\\.", "."))?))
            }
            Err(_)
                if text
                    .chars()
                    .all(|c| c.is_ascii_digit() || "*:-".contains(c)) =>
            {
                query(text).map(Self::Query)
            }
            Err(_) => Err(format!(
                "[{text}] is not an index, a slice, a quoted name or a filter"
            )),
        };
        let paths = members
            .into_iter()
            .map(|text| member(text.trim()).map(|step| Path(vec![step])));
        paths.collect::<Result<_, _>>().map(Self::Union)
    }

    /// Parses what stands between `?(` and `)`.
    fn filter(text: &str) -> Result<Self, String> {
        let is_operator = |c| "!<>=".contains(c);
        let (path, comparison) = text.split_at(text.find(is_operator).unwrap_or(text.len()));
        if path.contains("?(") {
            return Err("a filter cannot hold another filter".into());
        }
        let operand = comparison.trim_start_matches(is_operator);
        let operator = comparison.strip_suffix(operand).unwrap_or_default();
        let is_literal =
            unquote(operand.trim()).is_ok() || serde_json::from_str::<Value>(operand).is_ok();
        let test = match operator {
            "" => None,
            "==" | "!=" | "<" | "<=" | ">" | ">=" if is_literal => {
                Some(query(&format!("?@{comparison}"))?)
            }
            _ => {
                return Err(format!(
                    "the filter {text:?} should compare a path with a quoted string, number or \
                     boolean"
                ));
            }
        };
        Ok(Self::Filter(Path::parse(path)?, test))
    }

    fn apply<'a>(&self, values: Vec<&'a Value>) -> Result<Vec<&'a Value>, String> {
        let mut selected = Vec::new();
        match self {
            Self::Field(name) => selected.extend(values.iter().filter_map(|value| value.get(name))),
            Self::Index(index) => {
                for items in values.iter().filter_map(|value| value.as_array()) {
                    let position = if *index < 0 {
                        index.saturating_add_unsigned(items.len() as u64)
                    } else {
                        *index
                    };
                    let item = usize::try_from(position)
                        .ok()
                        .and_then(|position| items.get(position));
                    let length = items.len();
                    selected.push(item.ok_or_else(|| {
                        format!("array index out of bounds: index {index}, length {length}")
                    })?);
                }
            }
            Self::Descend => values
                .into_iter()
                .for_each(|value| descend(value, &mut selected)),
            Self::Union(paths) => {
                for path in paths {
                    selected.extend(path.select_from(values.clone())?);
                }
            }
            Self::Filter(path, test) => {
                for item in values.iter().filter_map(|value| value.as_array()).flatten() {
                    let found: Value = path
                        .select(item)
                        .unwrap_or_default()
                        .into_iter()
                        .cloned()
                        .collect();
                    let passed = match test {
                        Some(test) => !evaluate(test, &found)?.is_empty(),
                        None => found.get(0).is_some(),
                    };
                    if passed {
                        selected.push(item);
                    }
                }
            }
            Self::Query(query) => {
                for value in values {
                    selected.extend(evaluate(query, value)?);
                }
            }
        }
        Ok(selected)
    }
}

fn query(selector: &str) -> Result<JpQuery, String> {
    parse_json_path(&format!("$[{selector}]")).map_err(|_| format!("cannot read [{selector}]"))
}

fn evaluate<'a>(query: &JpQuery, value: &'a Value) -> Result<Vec<&'a Value>, String> {
    let found = js_path_process(query, value).map_err(|error| error.to_string())?;
    Ok(found.into_iter().map(|found| found.val()).collect())
}

fn descend<'a>(value: &'a Value, into: &mut Vec<&'a Value>) {
    if value.is_array() || value.is_object() {
        into.push(value);
    }
    let children = value
        .as_array()
        .into_iter()
        .flatten()
        .chain(value.as_object().into_iter().flat_map(|map| map.values()));
    children.for_each(|child| descend(child, into));
}

/// A name, in which a backslash protects the next character, and what follows it.
fn field_name(text: &str) -> (String, &str) {
    let (mut name, mut characters) = (String::new(), text.chars());
    while !characters.as_str().starts_with(['.', '[', ' ']) {
        match characters.next() {
            Some('\\') => name.extend(characters.next()),
            Some(character) => name.push(character),
            None => break,
        }
    }
    (name, characters.as_str())
}

/// Splits at the first `delimiter` that is outside quotes and brackets.
fn split_outside_quotes(text: &str, delimiter: char) -> Option<(&str, &str)> {
    let (mut quote, mut brackets, mut characters) = (None, 0_usize, text.char_indices());
    while let Some((at, character)) = characters.next() {
        match (quote, character) {
            (_, '\\') => drop(characters.next()),
            (Some(open), _) if open == character => quote = None,
            (Some(_), _) => {}
            (None, _) if character == delimiter && brackets == 0 => {
                return Some((text.get(..at)?, characters.as_str()));
            }
            (None, '"' | '\'') => quote = Some(character),
            (None, '[') => brackets += 1,
            (None, ']') => brackets = brackets.saturating_sub(1),
            _ => {}
        }
    }
    None
}

fn unquote(text: &str) -> Result<String, String> {
    let as_json = match text
        .strip_prefix('\'')
        .and_then(|text| text.strip_suffix('\''))
    {
        Some(inside) => format!("\"{}\"", inside.replace("\\'", "'").replace('"', "\\\"")),
        None => text.to_owned(),
    };
    serde_json::from_str(&as_json.replace('\t', "\\t"))
        .map_err(|_| format!("{text} is not a valid quoted string"))
}
