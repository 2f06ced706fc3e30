//! A command's answer: the one document that JSON, YAML and JSONPath are made from.

use serde::Serialize;

use crate::model::{
    CheckItem, DiffItem, ExportItem, Failure, Finding, InspectionItem, RehearsalItem,
    RestorePointItem, ResultItem, RevisionItem, Skipped, StatusItem, Target,
};
use crate::secrets::mask::Secrets;

/// The items that a command answers with, and what it skipped or failed at.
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

/// One entry of a [`Document`].
pub trait Item: Serialize {
    /// The `kind` of a document of such items.
    const LIST: &'static str;

    /// `None` for an item that is about no resource.
    fn target(&self) -> Option<&Target>;

    /// The findings, and the other free text, which may quote a secret bare.
    fn prose(&mut self) -> (&mut [Finding], Vec<&mut String>);

    /// Masks `secrets` in the prose.
    fn scrub(&mut self, secrets: &Secrets) {
        let (findings, texts) = self.prose();
        for text in findings
            .iter_mut()
            .map(|finding| &mut finding.message)
            .chain(texts)
        {
            *text = secrets.scrub(text);
        }
    }
}

/// Implements [`Item`], given the type, its list's kind and the body of `prose`.
macro_rules! item {
    ($item:ty, $list:literal, |$this:ident| $prose:expr) => {
        impl Item for $item {
            const LIST: &'static str = $list;

            fn target(&self) -> Option<&Target> {
                Some(&self.target)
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
    item.deploy.iter_mut().map(|it| &mut it.effect).collect()
));
item!(ExportItem, "ExportList", |item| (
    &mut item.findings,
    Vec::new()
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
item!(RehearsalItem, "RehearsalList", |item| {
    let operators = item.rehearsal.operators.iter_mut();
    (
        &mut item.rehearsal.findings,
        operators.filter_map(|it| it.name.as_mut()).collect(),
    )
});

impl Item for RevisionItem {
    const LIST: &'static str = "RevisionList";

    fn target(&self) -> Option<&Target> {
        Some(&self.target)
    }

    fn prose(&mut self) -> (&mut [Finding], Vec<&mut String>) {
        (&mut [], Vec::new())
    }

    /// A cause is what somebody else wrote, all of it.
    fn scrub(&mut self, secrets: &Secrets) {
        self.cause = self
            .cause
            .as_deref()
            .map(|cause| secrets.scrub_foreign(cause));
    }
}

impl Item for InspectionItem {
    const LIST: &'static str = "InspectionList";

    fn target(&self) -> Option<&Target> {
        None
    }

    fn prose(&mut self) -> (&mut [Finding], Vec<&mut String>) {
        (&mut [], Vec::new())
    }
}
