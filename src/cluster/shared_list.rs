//! One list that answers the same question for every target of a fleet.

use std::borrow::Cow;
use std::collections::HashMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::api::parse;
use super::{ApiError, ApiServer};
use crate::model::{Key, Object, Resource, Selection};

/// Enough for one of each sort of object that a job has.
const DICTIONARY_SIZE: usize = 4 << 10;

/// Objects by namespace and key. Each is kept compressed against the first few, since a fleet's
/// objects are nearly alike: that is what keeps ten thousand jobs' ConfigMaps within a few
/// megabytes.
pub struct SharedList {
    resource: Resource,
    dictionary: Vec<u8>,
    packed: HashMap<(String, String), Vec<Packed>>,
}

struct Packed {
    bytes: Box<[u8]>,
    /// How much of the dictionary there was at the time.
    dictionary_length: usize,
}

/// As much of an object as it takes to file it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Heading<'j> {
    #[serde(borrow)]
    metadata: Metadata<'j>,
    involved_object: Option<Involved>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata<'j> {
    name: String,
    namespace: String,
    labels: HashMap<String, String>,
    #[serde(borrow)]
    managed_fields: Option<&'j RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Involved {
    kind: String,
    name: String,
}

impl SharedList {
    /// `selection` without its key's value, in `namespace`: the same for all targets that one list
    /// serves.
    pub fn shape(selection: &Selection, namespace: Option<&str>) -> Option<Selection> {
        selection.namespace.as_ref()?;
        let key = selection.key.as_ref().map(|key| match key {
            Key::Name(_) => Key::Name(String::new()),
            Key::Label(label, _) => Key::Label(label, String::new()),
            Key::About(kind, _) => Key::About(kind, String::new()),
        });
        let (resource, labels) = (selection.resource, selection.labels.clone());
        Some(Selection {
            resource,
            namespace: namespace.map(str::to_owned),
            labels,
            key,
        })
    }

    /// Lists everything that has this `shape`, and files it by key.
    pub async fn fill(api: &ApiServer, shape: &Selection) -> Result<Self, ApiError> {
        let mut list = Self {
            resource: shape.resource,
            dictionary: Vec::new(),
            packed: HashMap::new(),
        };
        let mut wide = Selection {
            key: None,
            ..shape.clone()
        };
        if let Some(Key::Label(label, _)) = shape.key {
            wide = wide.having_label(label);
        }
        api.each_item(&wide, async |item| list.add(shape, item))
            .await?;
        Ok(list)
    }

    fn add(&mut self, shape: &Selection, json: &str) -> Result<(), ApiError> {
        let Heading {
            mut metadata,
            involved_object,
        } = serde_json::from_str(json).map_err(|_| ApiError::garbled())?;
        let key = match &shape.key {
            None => Some(String::new()),
            Some(Key::Name(_)) => Some(metadata.name),
            Some(Key::Label(label, _)) => metadata.labels.remove(*label),
            Some(Key::About(kind, _)) => involved_object
                .filter(|about| about.kind == *kind)
                .map(|about| about.name),
        };
        let Some(key) = key else { return Ok(()) };
        // Field owners are much of an object, and matter only on the target itself.
        let json = metadata
            .managed_fields
            .and_then(|owners| nulled(json, owners.get()))
            .map_or(json.into(), Cow::Owned);
        let bytes =
            lz4_flex::block::compress_prepend_size_with_dict(json.as_bytes(), &self.dictionary)
                .into();
        let packed = Packed {
            bytes,
            dictionary_length: self.dictionary.len(),
        };
        self.packed
            .entry((metadata.namespace, key))
            .or_default()
            .push(packed);
        self.dictionary
            .extend(json.bytes().take(DICTIONARY_SIZE - self.dictionary.len()));
        Ok(())
    }

    /// One target's part of the list.
    pub fn objects(&self, selection: &Selection) -> Result<Vec<Object>, ApiError> {
        let key = selection
            .key
            .as_ref()
            .map(Key::value)
            .unwrap_or_default()
            .to_owned();
        let packed = self
            .packed
            .get(&(selection.namespace.clone().unwrap_or_default(), key));
        let unpack = |packed: &Packed| {
            let dictionary = self
                .dictionary
                .get(..packed.dictionary_length)
                .unwrap_or_default();
            let json =
                lz4_flex::block::decompress_size_prepended_with_dict(&packed.bytes, dictionary);
            parse(self.resource, &json.map_err(|_| ApiError::garbled())?)
        };
        packed.into_iter().flatten().map(unpack).collect()
    }
}

/// `json` with `null` in place of `part`, which is a slice of it.
fn nulled(json: &str, part: &str) -> Option<String> {
    let (before, rest) =
        json.split_at_checked(part.as_ptr().addr().checked_sub(json.as_ptr().addr())?)?;
    Some([before, "null", rest.get(part.len()..)?].concat())
}
