//! An entry of the job result store: Flink's note that a job has ended for good.

use serde::Deserialize;

use super::error::{FormatError, Result};

/// Which job ended, and how.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct JobResult {
    #[serde(rename = "id")]
    pub job_id: String,
    /// `SUCCEEDED`, `CANCELED` or `FAILED`.
    #[serde(rename = "application-status")]
    pub status: String,
}

impl JobResult {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Entry {
            result: JobResult,
        }
        match serde_json::from_slice::<Entry>(bytes) {
            Ok(entry) => Ok(entry.result),
            Err(error) if error.is_eof() => Err(FormatError::Truncated),
            Err(_) => Err(FormatError::Malformed("it is not a job result")),
        }
    }
}
