//! The file that `dump` writes: objects, and how each query for them was answered.
//! `docs/guides/offline.md` describes it.

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::ApiError;
use crate::manifest::{Compressed, Document};
use crate::model::{Fact, Key, Selection, ServiceCall, ZnodeRequest};

pub const API_VERSION: &str = "streamops/v1";
pub const KIND: &str = "Dump";
pub const FORMAT: u32 = 1;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Dump {
    pub api_version: String,
    pub kind: String,
    pub format: u32,
    pub context: String,
    /// The namespace that reads mean when they name none.
    pub namespace: String,
    pub objects: Vec<Compressed>,
    pub queries: Vec<Asked>,
    pub replies: Vec<Replied>,
    pub time: Timestamp,
    /// Last in the file. Without it, a dump that lost some objects would say that they did not
    /// exist.
    pub total_objects: usize,
}

/// One query of a dump, with how it was answered.
#[derive(Serialize, Deserialize)]
pub struct Asked {
    #[serde(flatten)]
    pub question: Question,
    #[serde(flatten)]
    pub result: Answered,
}

/// A [`Selection`] as text.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Question {
    pub api_version: String,
    pub kind: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub labels: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "answer", content = "reason", rename_all = "lowercase")]
pub enum Answered {
    /// The dump holds every object that matched, which may be none.
    Present,
    /// The server does not have the type.
    Absent,
    Forbidden,
    Unknown(String),
}

/// A GET on a Service, such as a JobManager's, or a read of ZooKeeper.
#[derive(Serialize, Deserialize)]
pub struct Replied {
    pub call: String,
    #[serde(flatten)]
    pub result: Answered,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub body: String,
}

impl Dump {
    pub fn read(mut document: Document) -> Result<Self, String> {
        if let Some(later) = document.value["format"].as_u64()
            && later > u64::from(FORMAT)
        {
            return Err(format!(
                "the dump has format {later}, from a later release of this plugin"
            ));
        }
        let mut dump: Self = typed(document.value.take())?;
        dump.objects.extend(document.take_bulk("objects"));
        for asked in document.take_bulk("queries") {
            dump.queries.push(typed(asked.value())?);
        }
        for replied in document.take_bulk("replies") {
            dump.replies.push(typed(replied.value())?);
        }
        match dump.objects.len() {
            held if held == dump.total_objects => Ok(dump),
            held => Err(format!(
                "the dump is cut short or edited: it holds {held} objects of {}",
                dump.total_objects
            )),
        }
    }
}

fn typed<T: DeserializeOwned>(value: Value) -> Result<T, &'static str> {
    // The parser's own message could quote a value.
    serde_json::from_value(value).map_err(|_| "the dump is cut short or damaged")
}

impl Question {
    pub fn of(selection: &Selection) -> Self {
        let key = selection.key.as_ref().map(|key| match key {
            Key::Name(name) => format!("named {name}"),
            Key::Label(label, value) => format!("labelled {label} {value}"),
            Key::About(kind, name) => format!("about {kind} {name}"),
        });
        let uses_labels =
            !selection.labels.is_empty() && !matches!(selection.key, Some(Key::Name(_)));
        Self {
            api_version: selection.resource.api_version(),
            kind: selection.resource.kind.to_owned(),
            namespace: selection.namespace.clone(),
            labels: uses_labels.then(|| selection.labels.to_string()),
            key,
        }
    }

    /// Itself, then the questions whose answers include its own.
    pub fn widenings(self) -> Vec<Self> {
        let mut all = vec![self];
        all.extend(all.clone().into_iter().map(|question| Self {
            key: None,
            ..question
        }));
        all.extend(all.clone().into_iter().map(|question| Self {
            labels: None,
            ..question
        }));
        all.extend(all.clone().into_iter().map(|question| Self {
            namespace: None,
            ..question
        }));
        all
    }
}

impl Answered {
    pub fn of<T>(fact: &Fact<T>) -> Self {
        match fact.as_ref() {
            Fact::Present(_) => Self::Present,
            Fact::Absent => Self::Absent,
            Fact::Forbidden => Self::Forbidden,
            other => Self::Unknown(other.known().err().unwrap_or_default()),
        }
    }

    pub fn to_result(&self) -> Result<(), ApiError> {
        match self {
            Self::Present => Ok(()),
            Self::Absent => Err(ApiError::NotServed),
            Self::Forbidden => Err(ApiError::Forbidden(
                "it was forbidden when the dump was taken".to_owned(),
            )),
            Self::Unknown(why) => Err(ApiError::Unavailable(why.clone())),
        }
    }
}

/// The key under which a dump keeps the reply to a call.
pub fn describe_call(call: &ServiceCall) -> String {
    format!(
        "{}/{}:{}/{}",
        call.namespace,
        call.service,
        call.port,
        call.path.join("/")
    )
}

/// The key under which a dump keeps znodes, as a reply that lists them in JSON.
pub fn describe_znodes(request: &ZnodeRequest) -> String {
    format!("{}/zookeeper:{}", request.namespace, request.root)
}
