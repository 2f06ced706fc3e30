//! Reads manifests as people keep them and as kubectl understands them, and writes YAML that kubectl reads back.
//!
//! No other module reads manifests. Errors give the file and line but never quote the file, which may hold credentials.

mod emit;
mod encoding;
mod json;
mod scalars;
mod yaml;

use std::{
    fmt,
    fs::File,
    io::{self, Read},
    path::Path,
    sync::Arc,
};

use serde_json::Value;

pub use emit::to_yaml;

/// The largest file that is read.
pub const MAX_BYTES: u64 = 256 << 20;
/// How deep maps and lists may nest.
pub const MAX_DEPTH: usize = 100;
/// How many values one file may hold.
pub const MAX_VALUES: usize = 10_000_000;
/// Roughly how much memory the copies that YAML anchors and aliases stand for may take.
pub const MAX_ALIAS_BYTES: usize = 32 << 20;

/// One object of a file: a document, or an item of a List.
#[derive(Clone)]
pub struct Document {
    pub value: Value,
    pub origin: Origin,
    /// Lines are found again when asked for, which is rare, rather than kept for every field of a large dump.
    text: Arc<String>,
    root: Root,
    /// The way from the root to this object, through Lists.
    prefix: Vec<String>,
}

/// Where in its file a top-level document is.
#[derive(Clone, Copy)]
enum Root {
    Json { offset: usize },
    Yaml { index: usize },
}

/// A top-level document, before Lists are flattened.
struct Parsed {
    value: Value,
    root: Root,
    line: usize,
    /// The line of each entry of a top-level `items`.
    item_lines: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    pub file: String,
    /// Counted from 1.
    pub line: usize,
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.file, self.line)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ManifestError {
    #[error("cannot read {file}: {cause}")]
    Read { file: String, cause: io::Error },
    #[error("{file} is larger than the limit of {} MiB", MAX_BYTES >> 20)]
    TooLarge { file: String },
    #[error("{origin}: {problem}")]
    Invalid { origin: Origin, problem: Problem },
    #[error("the value is not valid YAML: {0}")]
    Value(Problem),
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Problem {
    #[error("not UTF-8 or UTF-16 text")]
    Encoding,
    #[error("{0}")]
    Syntax(String),
    #[error("expected an object, with fields such as apiVersion and kind")]
    NotAnObject,
    #[error("a second object begins without a `---` line before it")]
    MissingSeparator,
    #[error("nested deeper than the limit of {MAX_DEPTH} levels")]
    TooDeep,
    #[error("more values than the limit of {MAX_VALUES}")]
    TooManyValues,
    #[error("anchors and aliases expand past the limit of {} MiB", MAX_ALIAS_BYTES >> 20)]
    TooManyAliases,
}

/// A problem and its line, before the file's name is added.
struct Fault(usize, Problem);

/// Reads every object in a file; `-` is standard input.
pub fn read(path: &Path) -> Result<Vec<Document>, ManifestError> {
    if path == Path::new("-") {
        read_from("<stdin>", io::stdin().lock())
    } else {
        read_file(path)
    }
}

/// Like [`read`], but `-` is just a name.
pub fn read_file(path: &Path) -> Result<Vec<Document>, ManifestError> {
    let name = path.display().to_string();
    let file = File::open(path).map_err(|cause| ManifestError::Read {
        file: name.clone(),
        cause,
    })?;
    if file
        .metadata()
        .is_ok_and(|metadata| metadata.len() > MAX_BYTES)
    {
        return Err(ManifestError::TooLarge { file: name });
    }
    read_from(&name, file)
}

fn read_from(name: &str, source: impl Read) -> Result<Vec<Document>, ManifestError> {
    let mut bytes = Vec::new();
    let read = source.take(MAX_BYTES + 1).read_to_end(&mut bytes);
    read.map_err(|cause| ManifestError::Read {
        file: name.to_owned(),
        cause,
    })?;
    parse_owned(name, bytes)
}

/// Reads every object in YAML or JSON. Empty documents are skipped and Lists are replaced by their items.
pub fn parse(name: &str, bytes: &[u8]) -> Result<Vec<Document>, ManifestError> {
    parse_owned(name, bytes.to_vec())
}

fn parse_owned(name: &str, bytes: Vec<u8>) -> Result<Vec<Document>, ManifestError> {
    if bytes.len() as u64 > MAX_BYTES {
        return Err(ManifestError::TooLarge {
            file: name.to_owned(),
        });
    }
    let origin = |line| Origin {
        file: name.to_owned(),
        line,
    };
    let invalid = |Fault(line, problem)| ManifestError::Invalid {
        origin: origin(line),
        problem,
    };
    let text = Arc::new(encoding::decode(bytes).map_err(invalid)?);
    let mut documents = Vec::new();
    for Parsed {
        value,
        root,
        line,
        item_lines,
    } in load(&text).map_err(invalid)?
    {
        if !value.is_null() {
            let document = Document {
                value,
                origin: origin(line),
                text: text.clone(),
                root,
                prefix: Vec::new(),
            };
            document
                .flatten(&item_lines, &mut documents)
                .map_err(invalid)?;
        }
    }
    Ok(documents)
}

fn load(text: &str) -> Result<Vec<Parsed>, Fault> {
    let Some(rest) = text.trim_start().strip_prefix('{') else {
        return yaml::load(text);
    };
    match json::load(text) {
        // A brace may also open YAML's flow style, or JSON that has comments or `---` lines in it.
        Err(as_json @ Fault(_, Problem::Syntax(_))) => yaml::load(text).map_err(|as_yaml| {
            if rest.trim_start().starts_with('"') {
                as_json
            } else {
                as_yaml
            }
        }),
        loaded => loaded,
    }
}

/// Reads the VALUE of `--set PATH=VALUE` as it would be read after `PATH:` in a manifest.
///
/// Only quotes and brackets are syntax here, so `a: b`, `#1` and `*` are the strings that they look like.
pub fn scalar(text: &str) -> Result<Value, ManifestError> {
    if text.is_empty() {
        return Ok(Value::from(""));
    }
    if !text.starts_with(['"', '\'', '[', '{']) {
        return scalars::plain(text).map_err(ManifestError::Value);
    }
    let mut documents =
        yaml::load(text).map_err(|Fault(_, problem)| ManifestError::Value(problem))?;
    match (documents.pop(), documents.is_empty()) {
        (Some(only), true) => Ok(only.value),
        _ => Err(ManifestError::Value(Problem::Syntax(
            "expected one value".into(),
        ))),
    }
}

impl Document {
    /// The line of a field, if the object has it. A list's entries are named `"0"`, `"1"` and so on. For a field that
    /// comes from an alias or a `<<`, this is the line of the nearest field around it.
    pub fn line_of(&self, path: &[&str]) -> Option<usize> {
        path.iter()
            .try_fold(&self.value, |value, &step| match value {
                Value::Array(items) => items.get(step.parse::<usize>().ok()?),
                value => value.get(step),
            })?;
        let path: Vec<&str> = self
            .prefix
            .iter()
            .map(String::as_str)
            .chain(path.iter().copied())
            .collect();
        let line = match self.root {
            Root::Json { offset } => json::line_of(&self.text, offset, &path),
            Root::Yaml { index } => yaml::line_of(&self.text, index, &path),
        };
        line.or(Some(self.origin.line))
    }

    fn flatten(mut self, item_lines: &[usize], into: &mut Vec<Document>) -> Result<(), Fault> {
        let Value::Object(fields) = &mut self.value else {
            return Err(Fault(self.origin.line, Problem::NotAnObject));
        };
        let item_kind = fields
            .get("kind")
            .and_then(Value::as_str)
            .and_then(|kind| kind.strip_suffix("List"));
        let (Some(item_kind), Some(Value::Array(_) | Value::Null)) =
            (item_kind.map(str::to_owned), fields.get("items"))
        else {
            into.push(self);
            return Ok(());
        };
        let Some(Value::Array(items)) = fields.remove("items") else {
            return Ok(());
        };
        for (index, mut value) in items.into_iter().enumerate() {
            // The server leaves the type out of the items of a typed list.
            if let Some(item) = value
                .as_object_mut()
                .filter(|item| !item_kind.is_empty() && !item.contains_key("kind"))
            {
                item.insert("kind".into(), item_kind.as_str().into());
                if let Some(version) = fields.get("apiVersion") {
                    item.entry("apiVersion").or_insert_with(|| version.clone());
                }
            }
            let origin = Origin {
                line: item_lines.get(index).copied().unwrap_or(self.origin.line),
                ..self.origin.clone()
            };
            let prefix = [
                self.prefix.as_slice(),
                &["items".to_owned(), index.to_string()],
            ]
            .concat();
            Document {
                value,
                origin,
                text: self.text.clone(),
                root: self.root,
                prefix,
            }
            .flatten(&[], into)?;
        }
        Ok(())
    }
}

/// Leaves the content out: it may be a Secret.
impl fmt::Debug for Document {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Document({})", self.origin)
    }
}

fn count_lines(text: &[u8]) -> usize {
    text.iter().filter(|&&byte| byte == b'\n').count()
}

#[cfg(test)]
mod tests;
