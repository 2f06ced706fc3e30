//! The stable names of findings, and the macro that declares them.

use serde::Serialize;

/// A finding's public name, with the manual's entry for it. Declared with
/// [`crate::finding_codes!`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Code {
    pub name: &'static str,
    pub meaning: &'static str,
}

impl Serialize for Code {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}

/// Declares codes as constants, and `ALL`, from which the manual, `--accept` and completion are
/// made.
#[macro_export]
macro_rules! finding_codes {
    ($($constant:ident = $name:literal: $meaning:literal;)+) => {
        $(
            pub const $constant: $crate::model::Code =
                $crate::model::Code { name: $name, meaning: $meaning };
        )+
        pub const ALL: &[$crate::model::Code] = &[$($constant),+];
    };
}
