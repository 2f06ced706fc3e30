//! `-o`, and the one document that JSON, YAML and JSONPath are made from.

use std::str::FromStr;

use serde::Serialize;

use super::Ui;
use super::jsonpath::Template;
use crate::model::{
    CheckItem, DiffItem, Failure, Finding, RestorePointItem, ResultItem, RevisionItem, Skipped,
    StatusItem, Target,
};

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
}

impl Format {
    /// Whether stdout holds the document, errors included.
    pub fn is_document(&self) -> bool {
        matches!(self, Format::Json | Format::Yaml | Format::JsonPath(_))
    }

    pub fn is_for_git(&self) -> bool {
        matches!(self, Format::Patch | Format::Manifest)
    }
}

impl FromStr for Format {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text
            .split_once('=')
            .map_or((text, None), |(name, argument)| (name, Some(argument)))
        {
            ("" | "table", None) => Ok(Format::Table),
            ("wide", None) => Ok(Format::Wide),
            ("json", None) => Ok(Format::Json),
            ("yaml", None) => Ok(Format::Yaml),
            ("name", None) => Ok(Format::Name),
            ("patch", None) => Ok(Format::Patch),
            ("manifest", None) => Ok(Format::Manifest),
            ("jsonpath", None | Some("")) => {
                Err("jsonpath needs a template, as in jsonpath='{.items[0].phase}'".to_owned())
            }
            ("jsonpath", Some(template)) => {
                Template::parse(template).map(|_| Format::JsonPath(template.to_owned()))
            }
            (name, _) => Err(format!(
                "the format {name:?} is not supported; use wide, json, yaml, name or jsonpath=TEMPLATE (or, with --dry-run, patch or manifest)"
            )),
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Document<T> {
    api_version: &'static str,
    kind: &'static str,
    pub items: Vec<T>,
    pub skipped: Vec<Skipped>,
    /// What concerns the whole answer, and no one item.
    pub findings: Vec<Finding>,
    pub error: Option<Failure>,
}

impl<T: Item> Document<T> {
    pub fn new(items: Vec<T>) -> Self {
        Self {
            api_version: "streamops/v1",
            kind: T::LIST,
            items,
            skipped: Vec::new(),
            findings: Vec::new(),
            error: None,
        }
    }

    pub fn failed(failure: Failure) -> Self {
        Self {
            error: Some(failure),
            ..Self::new(Vec::new())
        }
    }

    pub fn skipping(self, skipped: Vec<Skipped>) -> Self {
        Self { skipped, ..self }
    }
}

pub trait Item: Serialize {
    const LIST: &'static str;

    fn target(&self) -> &Target;

    /// The findings, and the other free text, which may quote a secret bare.
    fn prose(&mut self) -> (&mut [Finding], Vec<&mut String>);

    /// Masks `secrets` in the prose.
    fn scrub(&mut self, secrets: &super::mask::Secrets) {
        let (findings, texts) = self.prose();
        for text in findings
            .iter_mut()
            .map(|finding| &mut finding.message)
            .chain(texts)
        {
            *text = secrets.scrub(text);
        }
    }

    fn name(&self) -> String {
        Ui::plain(&self.target().qualified())
    }
}

macro_rules! item {
    ($item:ty, $list:literal, |$this:ident| $prose:expr) => {
        impl Item for $item {
            const LIST: &'static str = $list;

            fn target(&self) -> &Target {
                &self.target
            }

            fn prose(&mut self) -> (&mut [Finding], Vec<&mut String>) {
                let $this = self;
                $prose
            }
        }
    };
}

item!(StatusItem, "StatusList", |item| {
    let details = item.status.details.iter_mut().map(|(_, text)| text);
    (
        &mut item.status.findings,
        details.chain([&mut item.status.summary]).collect(),
    )
});
item!(CheckItem, "CheckList", |item| (
    &mut item.check.findings,
    Vec::new()
));
item!(RevisionItem, "RevisionList", |item| (
    &mut [],
    item.cause.iter_mut().collect()
));
item!(RestorePointItem, "RestorePointList", |_item| (
    &mut [],
    Vec::new()
));
item!(DiffItem, "DiffList", |item| (
    &mut item.findings,
    vec![&mut item.effect]
));
item!(ResultItem, "ResultList", |item| (
    &mut item.findings,
    item.effect.iter_mut().collect()
));
