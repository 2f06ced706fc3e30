//! `status.error`: JSON from operator 1.3, and plain text before that or at times since.

use serde::Deserialize;

use crate::secrets::mask::quote;

/// The length in bytes after which an error's text is cut.
const LONGEST: usize = 500;
/// Fragments of the errors for states that the operator will not leave by itself. The words around
/// them vary by release.
const FATAL: [&str; 4] = [
    "to make stateful upgrades",
    "last checkpoint is unknown",
    "to restore from last state",
    NOT_ADDRESSABLE,
];
const NOT_ADDRESSABLE: &str = "not externally addressable";
/// The operator tries these again, but no later attempt can go otherwise.
const HOPELESS: [&str; 3] = [
    "IllegalConfigurationException",
    "ProgramInvocationException",
    "The main method caused an error",
];
pub const JOB_NOT_FOUND: &str = "Job Not Found";
pub const JOB_MANAGER_MISSING: &str = "Missing JobManager deployment";
/// Fragments of Flink's errors for state that the program cannot take.
pub const STATE_REJECTIONS: [&str; 6] = [
    "Cannot map checkpoint/savepoint state",
    "There is no operator for the state",
    "StateMigrationException",
    MAXIMUM_MISMATCH,
    MAXIMUM_TOO_LOW,
    MAXIMUM_CHANGED,
];
/// The rejections that are about the maximum parallelism. They need not name a path.
const PARALLELISM_REJECTIONS: [&str; 3] = [MAXIMUM_MISMATCH, MAXIMUM_TOO_LOW, MAXIMUM_CHANGED];
const MAXIMUM_MISMATCH: &str = "Max parallelism mismatch between checkpoint/savepoint state";
const MAXIMUM_TOO_LOW: &str = "of the restored state is lower than the configured parallelism";
const MAXIMUM_CHANGED: &str = "with which the latest checkpoint of the execution job vertex";

/// The error that the operator reports, with its causes.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OperatorError {
    #[serde(rename = "type")]
    class: Option<String>,
    message: Option<String>,
    throwable_list: Option<Vec<OperatorError>>,
}

impl OperatorError {
    /// Text that is not the operator's JSON becomes the message.
    pub fn parse(text: &str) -> Self {
        let parsed = serde_json::from_str::<Self>(text)
            .ok()
            .filter(|error| error.class.is_some() || error.message.is_some());
        parsed.unwrap_or_else(|| Self {
            message: Some(text.to_owned()),
            ..Self::default()
        })
    }

    fn chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(self.throwable_list.iter().flatten())
    }

    /// Whether the message of the error, or of one of its causes, contains `fragment`.
    pub fn mentions(&self, fragment: &str) -> bool {
        self.chain().any(|error| {
            error
                .message
                .as_ref()
                .is_some_and(|message| message.contains(fragment))
        })
    }

    /// Whether the operator has given up, so that a person has to restore the job.
    pub fn is_fatal(&self) -> bool {
        FATAL.iter().any(|fragment| self.mentions(fragment))
    }

    /// Whether the operator will keep trying although no later attempt can succeed.
    pub fn is_hopeless(&self) -> bool {
        self.chain()
            .flat_map(|error| [&error.class, &error.message])
            .flatten()
            .any(|text| {
                is_state_rejection(text) || HOPELESS.iter().any(|words| text.contains(words))
            })
    }

    /// Whether the operator copied the error from the JobManager's pod or Deployment.
    pub fn is_about_pod(&self) -> bool {
        !self.is_fatal()
            && self
                .class
                .as_ref()
                .is_some_and(|class| class.ends_with("DeploymentFailedException"))
    }

    /// Whether the error reports something that the operator saw, and not something that it tried.
    pub fn is_observation(&self) -> bool {
        self.mentions(JOB_NOT_FOUND) || self.mentions(JOB_MANAGER_MISSING)
    }

    /// Whether the operator could not look up the host of a `jarURI`. This is the only rejection
    /// that can pass, since DNS may answer next time.
    pub fn is_unresolved_host(&self) -> bool {
        self.is_validation() == Some(true) && self.mentions("cannot be resolved")
    }

    /// Whether the operator fails before it looks at the spec, so that not even a redeploy nonce
    /// has an effect.
    pub fn blocks_redeploy(&self) -> bool {
        self.mentions(NOT_ADDRESSABLE)
    }

    /// Whether the operator's validation rejected the spec. `None` for plain text, which does not
    /// say.
    pub fn is_validation(&self) -> Option<bool> {
        self.class
            .as_ref()
            .map(|class| class.ends_with("ValidationException"))
    }

    /// The messages of the error and its causes, each once, as a quotation.
    pub fn text(&self) -> String {
        let mut text = String::new();
        for message in self
            .chain()
            .filter_map(|error| error.message.as_deref().or(error.class.as_deref()))
        {
            if !text.contains(message) {
                text = if text.is_empty() {
                    message.to_owned()
                } else {
                    format!("{text}: {message}")
                };
            }
        }
        // Cut at a space, so that no half of a secret is left for masking to miss.
        match text
            .char_indices()
            .find(|(at, c)| *at >= LONGEST && c.is_whitespace())
        {
            Some((end, _)) => quote(&format!("{} …", &text[..end])),
            None => quote(&text),
        }
    }
}

/// Whether `text` is Flink saying that a checkpoint holds state that the program cannot take.
pub fn is_state_rejection(text: &str) -> bool {
    STATE_REJECTIONS
        .iter()
        .any(|fragment| text.contains(fragment))
}

/// Whether `line` is Flink saying so of the state in the folder of this name.
pub fn is_rejection_of(folder: &str, line: &str) -> bool {
    // No state that the program wrote itself could have a parallelism that does not fit it.
    let is_of_parallelism = PARALLELISM_REJECTIONS
        .iter()
        .any(|fragment| line.contains(fragment));
    is_of_parallelism || (is_state_rejection(line) && line.contains(folder))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rejection_counts_for_the_path_that_it_names_or_for_any_if_it_names_none() {
        let of_path =
            "Failed to rollback to file:/s/savepoint-1. Cannot map checkpoint/savepoint state";
        let of_none = "The max parallelism (128) with which the latest checkpoint of the execution job vertex";
        assert!(is_rejection_of("savepoint-1", of_path) && is_rejection_of("savepoint-2", of_none));
        assert!(!is_rejection_of("savepoint-2", of_path));
        assert!(!is_rejection_of(
            "savepoint-1",
            "Restoring job from savepoint-1"
        ));
    }

    #[test]
    fn a_changed_maximum_parallelism_counts_though_flink_names_no_savepoint() {
        // Flink 1.20 prints the metadata object where the sentence has room for the path.
        let line = "java.lang.IllegalStateException: Failed to rollback to checkpoint/savepoint \
                    Checkpoint Metadata. Max parallelism mismatch between checkpoint/savepoint \
                    state and new program.";
        assert!(is_rejection_of("savepoint-1", line));
        assert!(!is_rejection_of(
            "savepoint-1",
            "Restoring job from savepoint-1 with max parallelism 4"
        ));
    }
}
