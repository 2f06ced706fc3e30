//! `status.error`: JSON from operator 1.3, and plain text before that or at times since.

use serde::Deserialize;

const LONGEST: usize = 500;
/// The operator's words for the states that it will not leave by itself. They vary by release around these parts.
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
pub const STATE_REJECTIONS: [&str; 3] = [
    "Cannot map checkpoint/savepoint state",
    "There is no operator for the state",
    "StateMigrationException",
];

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OperatorError {
    #[serde(rename = "type")]
    class: Option<String>,
    message: Option<String>,
    throwable_list: Option<Vec<OperatorError>>,
}

impl OperatorError {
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

    pub fn mentions(&self, fragment: &str) -> bool {
        self.chain().any(|error| {
            error
                .message
                .as_ref()
                .is_some_and(|message| message.contains(fragment))
        })
    }

    pub fn is_fatal(&self) -> bool {
        FATAL.iter().any(|fragment| self.mentions(fragment))
    }

    pub fn is_hopeless(&self) -> bool {
        let texts = self
            .chain()
            .flat_map(|error| [&error.class, &error.message])
            .flatten();
        texts.into_iter().any(|text| {
            is_state_rejection(text) || HOPELESS.iter().any(|words| text.contains(words))
        })
    }

    /// What the operator copied from the JobManager's pod, or from its Deployment.
    pub fn is_about_pod(&self) -> bool {
        !self.is_fatal()
            && self
                .class
                .as_ref()
                .is_some_and(|class| class.ends_with("DeploymentFailedException"))
    }

    /// It reports what the operator saw, and not something that it tried.
    pub fn is_observation(&self) -> bool {
        self.mentions(JOB_NOT_FOUND) || self.mentions(JOB_MANAGER_MISSING)
    }

    /// The one rejection that can pass: the operator looks a `jarURI`'s host up, and DNS may answer next time.
    pub fn is_unresolved_host(&self) -> bool {
        self.is_validation() == Some(true) && self.mentions("cannot be resolved")
    }

    /// Raised before the operator looks at the spec, so that not even a redeploy nonce gets past it.
    pub fn blocks_redeploy(&self) -> bool {
        self.mentions(NOT_ADDRESSABLE)
    }

    /// `None` for plain text, which does not say.
    pub fn is_validation(&self) -> Option<bool> {
        self.class
            .as_ref()
            .map(|class| class.ends_with("ValidationException"))
    }

    /// The messages of the error and its causes, each once.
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
            .filter(|(at, c)| *at >= LONGEST && c.is_whitespace())
            .map(|(at, _)| at)
            .next()
        {
            Some(end) => format!("{} …", &text[..end]),
            None => text,
        }
    }
}

/// Whether `text` is Flink saying that a checkpoint holds state that the program has no place for.
pub fn is_state_rejection(text: &str) -> bool {
    STATE_REJECTIONS
        .iter()
        .any(|fragment| text.contains(fragment))
}
