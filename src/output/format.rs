//! The values of `-o`.

use std::str::FromStr;

use super::jsonpath::Template;

/// How an answer is printed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Table,
    Wide,
    Json,
    Yaml,
    Name,
    /// The template's text, already found to parse.
    JsonPath(String),
    Patch,
    Manifest,
    /// A comment for a pull request.
    Markdown,
}

impl Format {
    /// Whether stdout holds the document, errors included.
    pub fn is_document(&self) -> bool {
        matches!(self, Format::Json | Format::Yaml | Format::JsonPath(_))
    }

    /// Whether stdout holds tables and sentences.
    pub fn is_for_people(&self) -> bool {
        matches!(self, Format::Table | Format::Wide)
    }

    /// Whether stdout holds something to commit to Git, in place of an answer.
    pub fn is_for_git(&self) -> bool {
        matches!(self, Format::Patch | Format::Manifest)
    }
}

impl FromStr for Format {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, argument) = match text.split_once('=') {
            Some((name, argument)) => (name, Some(argument)),
            None => (text, None),
        };
        match (name, argument) {
            ("" | "table", None) => Ok(Format::Table),
            ("wide", None) => Ok(Format::Wide),
            ("json", None) => Ok(Format::Json),
            ("yaml", None) => Ok(Format::Yaml),
            ("name", None) => Ok(Format::Name),
            ("patch", None) => Ok(Format::Patch),
            ("manifest", None) => Ok(Format::Manifest),
            ("markdown", None) => Ok(Format::Markdown),
            ("jsonpath", None | Some("")) => {
                Err("jsonpath needs a template, as in jsonpath='{.items[0].phase}'".to_owned())
            }
            ("jsonpath", Some(template)) => {
                Template::parse(template).map(|_| Format::JsonPath(template.to_owned()))
            }
            _ => Err(format!(
                "the format {name:?} is not supported; use wide, json, yaml, name or \
                 jsonpath=TEMPLATE (or, with --dry-run, patch or manifest)"
            )),
        }
    }
}
