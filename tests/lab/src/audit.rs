//! What a user asked of the API server, from its audit log.

use std::fmt;
use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use crate::Object;
use crate::credentials::LAB_USER;

/// A request is logged before it is served, so the log is complete by the time its client has
/// ended.
pub(crate) fn policy() -> Value {
    json!({
        "apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["ResponseStarted", "ResponseComplete"],
        "rules": [{"level": "None", "users": [LAB_USER, "system:apiserver"]}, {"level": "Metadata"}],
    })
}

#[derive(Clone, PartialEq, Eq)]
pub struct Request {
    /// `get`, `list`, `watch`, `create`, `update`, `patch`, `delete` or `deletecollection`.
    pub verb: String,
    /// Path and query.
    pub uri: String,
    /// The plural, such as `secrets`. Empty for discovery and other paths that name no resource.
    pub resource: String,
}

impl Request {
    /// Whether it could change something. Dry runs, and asking who one is or what one may do,
    /// cannot.
    pub fn is_write(&self) -> bool {
        !matches!(self.verb.as_str(), "get" | "list" | "watch")
            && !self.resource.starts_with("selfsubject")
            && !self.uri.contains("dryRun=All")
    }
}

impl fmt::Debug for Request {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.verb, self.uri)
    }
}

/// The user's requests between two byte offsets of the log.
pub(crate) fn read(log: &Path, user: &str, span: std::ops::Range<u64>) -> Result<Vec<Request>> {
    let mut file = File::open(log)?;
    file.seek(SeekFrom::Start(span.start))?;
    let mark = format!(r#""user":{{"username":"{user}""#);
    let mut requests = Vec::new();
    for line in BufReader::new(std::io::Read::take(file, span.end - span.start)).lines() {
        // Someone else's line may be half written, and then does not parse.
        let line = line?;
        if line.contains(&mark)
            && let Ok(event) = serde_json::from_str::<Value>(&line)
        {
            requests.push(Request {
                verb: event.text("/verb").into(),
                uri: event.text("/requestURI").into(),
                resource: event.text("/objectRef/resource").into(),
            });
        }
    }
    Ok(requests)
}
