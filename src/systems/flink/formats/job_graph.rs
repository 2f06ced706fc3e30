//! A `submittedJobGraph*` or `submittedExecutionPlan*` file. It embeds the job's configuration,
//! credentials included, so only ids are taken from it.

use super::error::{FormatError, Result, within};
use super::java::Graph;

/// What a stored job graph tells about the files that its job needs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JobGraph {
    pub job_id: String,
    /// The file names of the job's uploaded jars, in the HA store's `blob/job_<id>` directory.
    pub jar_blobs: Vec<String>,
}

impl JobGraph {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let graph = Graph::parse(bytes)?;
        let root = graph.root()?;
        let job_id = root.field("jobID").or_else(|_| root.field("jobId"))?.id()?;
        let mut jar_blobs = Vec::new();
        for key in root.field("userJarBlobKeys")?.walk() {
            if key.class_name() != Some("org.apache.flink.runtime.blob.PermanentBlobKey") {
                continue;
            }
            let digest = key.field("key")?.bytes()?;
            if digest.len() > 64 {
                return Err(FormatError::Malformed(
                    "a blob key is too long to be a digest",
                ));
            }
            let digest: String = digest.iter().map(|byte| format!("{byte:02x}")).collect();
            jar_blobs.push(format!("blob_p-{digest}-{}", key.field("random")?.id()?));
            within(jar_blobs.len(), 10_000, "jars")?;
        }
        Ok(Self { job_id, jar_blobs })
    }
}
