//! `inspect`: what a `_metadata` file says.

use crate::model::{InspectedOperator, InspectionItem};
use crate::systems::flink::formats::{Metadata, Operator};

/// The error says what is wrong with the file.
pub fn inspect(path: &str, bytes: &[u8]) -> Result<InspectionItem, String> {
    let metadata = Metadata::parse(bytes, path).map_err(|error| {
        if error.is_damage() {
            format!("the file is damaged, or is no _metadata of Flink's: {error}")
        } else {
            error.to_string()
        }
    })?;
    let describe = |operator: Operator| InspectedOperator {
        id: operator.id,
        name: operator.name,
        uid: operator.uid,
        parallelism: operator.parallelism,
        max_parallelism: operator.max_parallelism,
        state_bytes: operator.state_bytes,
    };
    Ok(InspectionItem {
        path: path.to_owned(),
        checkpoint_id: metadata.checkpoint_id,
        savepoint: metadata.is_savepoint,
        state_bytes: metadata.state.total_bytes(),
        operators: metadata.state.operators.into_iter().map(describe).collect(),
    })
}
