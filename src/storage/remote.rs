//! Reads from an object store, and what its errors mean.

use std::error::Error;

use futures::TryStreamExt;
use jiff::Timestamp;
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt};

use super::read::{
    Entries, MAX_FILE_BYTES, MAX_LISTED_FILES, Read, ReadError, too_large, too_many,
};
use crate::model::{StoragePath, StoredFile};

pub async fn read(store: &dyn ObjectStore, path: &StoragePath) -> Read<Vec<u8>> {
    let reply = store.get(&key(path)?).await?;
    if reply.meta.size > MAX_FILE_BYTES {
        return Err(too_large());
    }
    let mut chunks = reply.into_stream();
    let mut bytes = Vec::new();
    while let Some(chunk) = chunks.try_next().await? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(too_large());
        }
    }
    Ok(bytes)
}

pub async fn list(
    store: &dyn ObjectStore,
    prefix: &StoragePath,
    progress: &dyn Fn(u64),
) -> Read<Entries> {
    let prefix = key(prefix)?;
    let mut objects = store.list(Some(&prefix));
    let mut entries = Entries::new();
    // A prefix with nothing below it lists as empty, so a 404 is about the bucket.
    let failed = |error| match ReadError::from(error) {
        ReadError::Absent => ReadError::Other(NO_BUCKET.into()),
        failure => failure,
    };
    while let Some(object) = objects.try_next().await.map_err(failed)? {
        let Some(relative) = object.location.as_ref().strip_prefix(prefix.as_ref()) else {
            continue;
        };
        let modified = Timestamp::from_millisecond(object.last_modified.timestamp_millis()).ok();
        entries.push((
            relative.to_owned(),
            StoredFile {
                size: object.size,
                modified,
            },
        ));
        if entries.len() > MAX_LISTED_FILES {
            return Err(too_many());
        }
        if entries.len().is_multiple_of(1000) {
            progress(entries.len() as u64);
        }
    }
    Ok(entries)
}

fn key(path: &StoragePath) -> Read<Path> {
    Path::parse(path.segments.join("/"))
        .map_err(|_| ReadError::Other("it is not a valid name for an object".into()))
}

/// A missing bucket does not count as absence: the endpoint or account is more likely to be wrong.
const NO_BUCKET: &str =
    "the endpoint has no such bucket; check that your settings lead to the storage that Flink uses";

/// The library's own messages quote the URL and the reply, and either can hold a credential. Only
/// the status, the service's error code and the innermost cause are passed on.
impl From<object_store::Error> for ReadError {
    fn from(error: object_store::Error) -> Self {
        let text = error.to_string();
        let word_after = |mark: &str| {
            let (_, rest) = text.split_once(mark)?;
            rest.split(|c: char| !c.is_ascii_alphanumeric())
                .next()
                .filter(|word| word.len() <= 64)
        };
        let code = word_after("<Code>").unwrap_or_default();
        let reason = match (word_after("status code: "), code) {
            (_, "NoSuchBucket" | "ContainerNotFound") => NO_BUCKET.to_owned(),
            _ if matches!(error, object_store::Error::NotFound { .. }) => return Self::Absent,
            (
                _,
                "InvalidAccessKeyId"
                | "SignatureDoesNotMatch"
                | "ExpiredToken"
                | "AuthenticationFailed",
            ) => {
                format!("the storage service does not accept your credentials ({code})")
            }
            (Some("403"), _) => return Self::Forbidden,
            (Some(status), _) => format!("the storage service answered {status} {code}")
                .trim_end()
                .to_owned(),
            _ if text.contains("redirect without LOCATION") => {
                "the bucket is in another region; set AWS_REGION".into()
            }
            _ if text.contains("error response: ") => {
                format!("the storage service reported an error {code}")
            }
            _ => innermost_cause(&error),
        };
        Self::Other(reason)
    }
}

/// The first words of the root cause, without any URL, since that can hold a credential.
pub fn innermost_cause(error: &(dyn Error + 'static)) -> String {
    let cause = std::iter::successors(Some(error), |error| (*error).source())
        .last()
        .unwrap_or(error)
        .to_string();
    let words = cause
        .split_whitespace()
        .filter(|word| !word.contains("://"))
        .take(40);
    words.collect::<Vec<_>>().join(" ")
}
