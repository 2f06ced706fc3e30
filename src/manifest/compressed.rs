//! An object while nobody looks at it. Parsed, it takes ten to eighty times the memory of its text.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

/// A value as compressed JSON.
#[derive(Clone)]
pub struct Compressed(Box<[u8]>);

impl Compressed {
    pub fn of(value: &Value) -> Self {
        let bytes = lz4_flex::compress_prepend_size(value.to_string().as_bytes());
        // A copy, since shrinking the buffer in place would leave a hole after each object.
        Self(bytes.as_slice().into())
    }

    pub fn value(&self) -> Value {
        // These bytes were made above, from a value within the limit of nesting.
        let json = lz4_flex::decompress_size_prepended(&self.0).unwrap_or_default();
        serde_json::from_slice(&json).unwrap_or_default()
    }
}

impl Serialize for Compressed {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.value().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Compressed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Value::deserialize(deserializer).map(|value| Self::of(&value))
    }
}
