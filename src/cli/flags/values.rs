//! How the enums of the lower layers are spelt on the command line.

use clap::ValueEnum;
use clap::builder::PossibleValue;

use crate::history::Store;
use crate::model::{Purpose, UpgradeMode};
use crate::planning::options::DryRun;
use crate::planning::wait::Goal;

/// Lists the variants that can be typed, each with its word and its help.
macro_rules! spell {
    ($name:ident { $($variant:ident => $word:literal $(: $help:literal)?,)+ }) => {
        impl ValueEnum for $name {
            fn value_variants<'a>() -> &'a [Self] {
                &[$(Self::$variant),+]
            }

            fn to_possible_value(&self) -> Option<PossibleValue> {
                $(if *self == Self::$variant {
                    return Some(PossibleValue::new($word)$(.help($help))?);
                })+
                None
            }
        }
    };
}

spell!(DryRun {
    None => "none",
    Client => "client",
    Server => "server",
});

spell!(Goal {
    Ready => "ready": "The live spec runs and is healthy, or its job has finished",
    Suspended => "suspended": "The job is stopped, as its spec asks",
    Checkpoint => "checkpoint": "As ready, and the job has completed a checkpoint since it last started or failed over",
});

spell!(Purpose {
    Restart => "restart": "It loses its pods now",
    Upgrade => "upgrade": "Its spec is changed now",
});

spell!(Store {
    Secret => "secret",
    ConfigMap => "configmap",
});

spell!(UpgradeMode {
    Stateless => "stateless",
    Savepoint => "savepoint",
    LastState => "last-state",
});
