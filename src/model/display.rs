//! How an enum is spelt in tables and messages.

/// Implements `Display` as the name that the enum has in JSON, so that tables and JSON cannot
/// disagree.
macro_rules! display_as_serialized {
    ($($name:ty),+) => {$(
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                serde::Serialize::serialize(self, f)
            }
        }
    )+};
}

pub(crate) use display_as_serialized;
