//! The flags of every command that judges health.

use std::time::Duration;

use super::duration::parse_duration;
use crate::model::Tolerance;

#[derive(clap::Args)]
pub struct ToleranceFlags {
    /// How long an error that can pass, such as a failed mount or pull, may stand before it is a
    /// failure
    #[arg(long, value_name = "DURATION", default_value = "2m", value_parser = parse_duration, hide_short_help = true)]
    error_grace: Duration,

    /// Count a job as degraded when its last checkpoint is older [default: three of its intervals]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration, hide_short_help = true)]
    max_checkpoint_age: Option<Duration>,
}

impl From<ToleranceFlags> for Tolerance {
    fn from(flags: ToleranceFlags) -> Self {
        Self {
            error_grace: flags.error_grace,
            max_checkpoint_age: flags.max_checkpoint_age,
        }
    }
}
