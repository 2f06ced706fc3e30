//! Records as Secrets or ConfigMaps: their names, labels and encoding, and the writes that keep
//! them.

use std::io::{Read, Write};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::record::Record;
use crate::model::{Action, Address, Object, Resource, Selection, Target, json, resources};

/// The version of the format in which records are written.
pub const FORMAT: u32 = 1;
const SECRET_TYPE: &str = "streamops/revision";
pub const RESOURCE_LABEL: &str = "streamops/resource";
const REVISION_LABEL: &str = "streamops/revision";
const FORMAT_LABEL: &str = "streamops/format";
const STAGE_LABEL: &str = "streamops/stage";
const STATE_LABEL: &str = "streamops/state";
const DATA_KEY: &str = "record";
/// The limit on an unpacked record. The API server keeps no object anywhere near this size, so only
/// damage or mischief reaches it.
const LARGEST_RECORD: u64 = 32 << 20;

/// The kind of object that records are kept in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Store {
    #[default]
    Secret,
    ConfigMap,
}

/// A record's object in the cluster.
#[derive(Clone, Debug, PartialEq)]
pub struct Stored {
    pub store: Store,
    pub address: Address,
    pub uid: String,
    pub number: u32,
    /// The record, or why it cannot be opened. Its number stays taken either way.
    pub record: Result<Record, String>,
}

/// What a dump holds in place of packed data, under [`Plain::FIELD`]. No Secret or ConfigMap in a
/// cluster has that field.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Plain {
    Content(Value),
    Unreadable(String),
}

impl Plain {
    pub const FIELD: &str = "unpacked";

    pub(super) fn of(opened: Result<impl Serialize, String>) -> Self {
        opened.map_or_else(Self::Unreadable, |content| {
            Self::Content(serde_json::to_value(content).unwrap_or_default())
        })
    }
}

/// The content that a dump holds for `object`. `None` for an object that is not from a dump.
pub(super) fn read_plain<T: DeserializeOwned>(object: &Object) -> Option<Result<T, String>> {
    let damaged = || "it is damaged in the dump".to_owned();
    let plain = Plain::deserialize(object.value().get(Plain::FIELD)?);
    Some(match plain {
        Ok(Plain::Content(content)) => serde_json::from_value(content).map_err(|_| damaged()),
        Ok(Plain::Unreadable(why)) => Err(why),
        Err(_) => Err(damaged()),
    })
}

impl Store {
    pub const ALL: [Store; 2] = [Store::Secret, Store::ConfigMap];

    pub fn resource(self) -> Resource {
        match self {
            Store::Secret => resources::SECRETS,
            Store::ConfigMap => resources::CONFIG_MAPS,
        }
    }

    fn data_field(self) -> &'static str {
        match self {
            Store::Secret => "data",
            Store::ConfigMap => "binaryData",
        }
    }

    /// The records of one resource in this store.
    pub fn selection(self, target: &Target) -> Selection {
        Selection::within(self.resource(), &target.namespace)
            .keyed(RESOURCE_LABEL, &resource_hash(target))
    }

    /// Those of the resource's records whose run is without its state. A set can afford this list.
    pub fn losses(self, target: &Target) -> Selection {
        self.selection(target).label(STATE_LABEL, "lost")
    }

    /// A list that is short or empty, to learn whether records may be listed at all.
    pub fn all_losses(self, namespace: Option<String>) -> Selection {
        self.all_records(namespace).label(STATE_LABEL, "lost")
    }

    /// The records of every resource, in one namespace or in all.
    pub fn all_records(self, namespace: Option<String>) -> Selection {
        let everywhere = Selection::everywhere(self.resource()).having_label(RESOURCE_LABEL);
        Selection {
            namespace,
            ..everywhere
        }
    }

    /// Decodes a record's object. `None` for an object that only happens to carry our label.
    pub fn open(self, object: &Object) -> Option<Stored> {
        let number = object.label(REVISION_LABEL)?.parse().ok()?;
        let record = self.decode(object).map(|record| Record {
            revision: number,
            ..record
        });
        Some(Stored {
            store: self,
            address: Address::of(object),
            uid: object.meta.uid.clone(),
            number,
            record,
        })
    }

    fn decode(self, object: &Object) -> Result<Record, String> {
        if let Some(record) = read_plain(object) {
            return record;
        }
        match object
            .label(FORMAT_LABEL)
            .and_then(|format| format.parse().ok())
        {
            Some(FORMAT) => {}
            Some(later) if later > FORMAT => {
                return Err(format!(
                    "it has format {later}, from a later release of this plugin"
                ));
            }
            _ => return Err("it is damaged (no format version)".to_owned()),
        }
        let text =
            json::get(object.value(), &[self.data_field(), DATA_KEY]).and_then(Value::as_str);
        let packed = text
            .and_then(|text| BASE64_STANDARD.decode(text).ok())
            .ok_or("it is damaged (no data)")?;
        let mut unpacked = Vec::new();
        let read = flate2::read::GzDecoder::new(packed.as_slice())
            .take(LARGEST_RECORD)
            .read_to_end(&mut unpacked);
        read.map_err(|_| "it is damaged (not gzip, or cut short)")?;
        serde_json::from_slice(&unpacked).map_err(|_| "it is damaged (not a record)".to_owned())
    }

    /// The write that stores a new record, and so claims its number. The object has no owner and
    /// none of the resource's labels, so that nothing prunes it.
    pub fn create(self, target: &Target, record: &Record) -> Action {
        let address = self.address(target, record.revision);
        let labels = json!({
            "app.kubernetes.io/managed-by": "kubectl-streamops",
            RESOURCE_LABEL: resource_hash(target),
            REVISION_LABEL: record.revision.to_string(),
            FORMAT_LABEL: FORMAT.to_string(),
            STAGE_LABEL: stage(record),
            STATE_LABEL: state(record),
        });
        let mut body = json!({
            "apiVersion": "v1",
            "kind": self.resource().kind,
            "metadata": {"name": address.name, "namespace": address.namespace, "labels": labels},
            self.data_field(): {DATA_KEY: encode(record)},
        });
        if self == Store::Secret {
            json::set(&mut body, &["type"], SECRET_TYPE.into());
        }
        Action::Create {
            object: address,
            body,
        }
    }

    /// The write that replaces a stored record. With `was`, it lands only if the stored one is
    /// still at the same stage, so that a slower run cannot reopen a closed record.
    pub fn update(self, target: &Target, record: &Record, was: Option<&Record>) -> Action {
        let stage_path = json::pointer(&["metadata", "labels", STAGE_LABEL]);
        let mut operations = Vec::from_iter(
            was.map(|was| json!({"op": "test", "path": stage_path, "value": stage(was)})),
        );
        operations.push(json!({"op": "add", "path": stage_path, "value": stage(record)}));
        let state_path = json::pointer(&["metadata", "labels", STATE_LABEL]);
        operations.push(json!({"op": "add", "path": state_path, "value": state(record)}));
        let data_path = json::pointer(&[self.data_field(), DATA_KEY]);
        operations.push(json!({"op": "add", "path": data_path, "value": encode(record)}));
        Action::Patch {
            object: self.address(target, record.revision),
            operations,
        }
    }

    fn address(self, target: &Target, number: u32) -> Address {
        let readable: String = target
            .name
            .chars()
            .map(|c| if c == '.' { '-' } else { c })
            .take(40)
            .collect();
        let name = format!(
            "streamops.{readable}-{}.v{number}",
            &resource_hash(target)[..10]
        );
        Address {
            resource: self.resource(),
            namespace: target.namespace.clone(),
            name,
        }
    }
}

/// What labels a resource's records. Its name will not do, since that can be four times as long as
/// a label's value.
pub fn resource_hash(target: &Target) -> String {
    json::hash_text(
        &format!("{}/{}", target.resource.qualified_plural(), target.name),
        32,
    )
}

fn stage(record: &Record) -> &'static str {
    match &record.write {
        Some(write) if write.outcome.is_none() && write.applied => "applied",
        Some(write) if write.outcome.is_none() => "intended",
        _ => "closed",
    }
}

fn state(record: &Record) -> &'static str {
    match &record.run {
        Some(run) if run.is_lost() => "lost",
        _ => "not-lost",
    }
}

fn encode(record: &Record) -> String {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    // Neither can fail: the record has only string keys, and the sink is memory.
    let json = serde_json::to_vec(record).unwrap_or_default();
    BASE64_STANDARD.encode(
        packer
            .write_all(&json)
            .and_then(|()| packer.finish())
            .unwrap_or_default(),
    )
}
