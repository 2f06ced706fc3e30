//! How a reader fails: on damage, on a format that it does not know, or at one of its limits.

/// Why some bytes could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FormatError {
    #[error("it ends too early")]
    Truncated,
    #[error("{0}")]
    Malformed(&'static str),
    #[error("it uses {0}, which this version of the plugin cannot read")]
    Unsupported(String),
    #[error("it has more than {limit} {what}, which is this plugin's limit")]
    TooLarge { what: &'static str, limit: usize },
}

impl FormatError {
    /// Whether Flink would fail on these bytes too. Any other error is a shortcoming of our reader,
    /// and says nothing about the file.
    pub fn is_damage(&self) -> bool {
        matches!(self, Self::Truncated | Self::Malformed(_))
    }
}

pub type Result<T> = std::result::Result<T, FormatError>;

/// Fails if `count` is above `limit`. `what` names the things counted, for the message.
pub fn within(count: usize, limit: usize, what: &'static str) -> Result<()> {
    if count > limit {
        Err(FormatError::TooLarge { what, limit })
    } else {
        Ok(())
    }
}
