//! Findings that every system gives in the same words.

use crate::model::image::Version;
use crate::model::{CheckOptions, Finding, Object, codes};

/// The finding for a resource that is on its way out.
pub fn being_deleted(live: &Object) -> Finding {
    let held = match live.meta.finalizers.as_slice() {
        [] => String::new(),
        finalizers => format!("; waiting for finalizer {}", finalizers.join(", ")),
    };
    Finding::hard_blocker(codes::BEING_DELETED, format!("it is being deleted{held}"))
}

/// The finding for a read that did not answer. `what` is a noun phrase, `reason` comes from
/// `Fact::known`.
pub fn unreadable(what: impl std::fmt::Display, reason: &str) -> Finding {
    Finding::acceptable_blocker(
        codes::NOT_READABLE,
        format!("{what} could not be read: {reason}"),
    )
}

/// The finding that `--deep` adds nothing, for a system whose storage the plugin cannot read.
pub fn storage_not_read(options: &CheckOptions) -> Option<Finding> {
    let message =
        "--deep reads only Flink's checkpoints, so this verdict says nothing of the stored data";
    options
        .deep
        .then(|| Finding::info(codes::UNSUPPORTED, message))
}

/// The finding for an operator release that came after the rules for upgrading to it.
pub fn newer_operator(release: Version, newest: Version) -> Finding {
    let message = format!(
        "the rules know the operator up to {}.{}, so what {release} changes was not checked; read \
         its release notes",
        newest.0, newest.1
    );
    Finding::warning(codes::NEWER_THAN_RULES, message)
}
