//! The value of a `checkpointID-*`, `jobGraph-*` or `executionPlan-*` key in an HA ConfigMap: a
//! pointer to a file.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;

use super::error::{FormatError, Result};
use super::java::Graph;
use super::state::StateFile;

const WRAPPER: &str = "KubernetesStateHandleStore$StateHandleWithDeleteMarker";

/// Flink declares no `serialVersionUID` for the class that wraps a key's value, so Java derives one
/// from the class's shape. A release that changes the shape takes the keys of earlier releases for
/// corrupt, and ignores them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyDialect {
    /// No wrapper, as in Flink 1.14.
    Bare,
    /// Flink 1.15 to 1.18.
    Before119,
    /// Flink 1.19 to 2.3.
    Since119,
    Other(i64),
}

/// The decoded value of a key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HaKey {
    pub dialect: KeyDialect,
    pub marked_for_deletion: bool,
    pub file: StateFile,
}

impl HaKey {
    /// Reads the base64 text in the ConfigMap.
    pub fn decode(value: &str) -> Result<Self> {
        let bytes = STANDARD_PAD_INDIFFERENT
            .decode(value)
            .map_err(|_| FormatError::Malformed("it is not base64"))?;
        Self::parse(&bytes)
    }

    /// Reads the Java stream that the text encodes.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let graph = Graph::parse(bytes)?;
        let root = graph.root()?;
        let (dialect, marked_for_deletion, retrievable) =
            match (root.class_name(), root.serial_version()) {
                (Some(class), Some(version)) if class.ends_with(WRAPPER) => {
                    let dialect = match version {
                        -6_953_210_432_246_692_993 => KeyDialect::Before119,
                        1_994_325_530_560_040_316 => KeyDialect::Since119,
                        other => KeyDialect::Other(other),
                    };
                    (
                        dialect,
                        root.number("markedForDeletion")? != 0,
                        root.field("inner")?,
                    )
                }
                _ => (KeyDialect::Bare, false, root),
            };
        let handle = retrievable.field("wrappedStreamStateHandle")?;
        match handle.class_name() {
            Some("org.apache.flink.runtime.state.filesystem.FileStateHandle") => Ok(Self {
                dialect,
                marked_for_deletion,
                file: StateFile::of_handle(handle)?,
            }),
            Some(class) => Err(FormatError::Unsupported(format!("the handle type {class}"))),
            None => Err(FormatError::Malformed("it holds no handle")),
        }
    }
}
