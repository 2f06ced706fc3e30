//! What a release stored must open, whole, in every later one. The fixtures are such records: never
//! rewrite them.

use std::io::Read;

use base64::Engine;
use kubectl_streamops::history::Store;

use crate::support::*;

fn stored(format: u32) -> Vec<Value> {
    serde_json::from_str(
        &std::fs::read_to_string(fixture(&format!("records/format-{format}.json"))).unwrap(),
    )
    .unwrap()
}

fn is_part_of(part: &Value, whole: &Value) -> bool {
    match (part, whole) {
        (Value::Object(part), _) => part
            .iter()
            .all(|(key, member)| whole.get(key).is_some_and(|kept| is_part_of(member, kept))),
        (Value::Array(part), Value::Array(whole)) => {
            part.len() == whole.len() && part.iter().zip(whole).all(|(a, b)| is_part_of(a, b))
        }
        _ => part == whole,
    }
}

#[test]
fn every_field_of_every_format_is_read() {
    for object in (1..=kubectl_streamops::history::FORMAT).flat_map(stored) {
        assert_opens_whole(&object);
    }
}

/// `object` is a record's Secret or ConfigMap.
pub fn assert_opens_whole(object: &Value) {
    let (store, field) = if object["kind"] == "Secret" {
        (Store::Secret, "data")
    } else {
        (Store::ConfigMap, "binaryData")
    };
    let packed = base64::prelude::BASE64_STANDARD
        .decode(object[field].text("/record"))
        .unwrap();
    let mut json = String::new();
    flate2::read::GzDecoder::new(&packed[..])
        .read_to_string(&mut json)
        .unwrap();
    let opened = store
        .open(&kubectl_streamops::model::Object::new(store.resource(), object.clone()).unwrap())
        .unwrap();
    let read = serde_json::to_value(opened.record.unwrap()).unwrap();
    assert!(
        is_part_of(&serde_json::from_str(&json).unwrap(), &read),
        "{} lost something: {json}\n{read}",
        object.name()
    );
}

#[test]
fn format_1_is_found_listed_and_restored_from() {
    let site = crate::flink::Site::new();
    for record in stored(1) {
        site.ns.apply(&streamops_lab::object::merged(
            record,
            json!({"metadata": {"namespace": null}}),
        ));
    }
    let expected = [
        "1 app:1 good",
        "2 app:2 rolled-back",
        "3 app:2 rolled-back",
        "4 app:1 good",
        "5 app:1 good",
    ];
    assert_eq!(site.history("flinkdeployment/orders"), expected);
    let verbs: Vec<_> = site
        .read("history risingwave/db")
        .items()
        .iter()
        .map(|item| item["verb"].clone())
        .collect();
    assert_eq!(
        verbs,
        [Value::Null, "migrate-prepare".into(), "migrate".into()]
    );

    let path = site
        .read("history orders --revision 3")
        .item()
        .text("/restorePoints/0/path")
        .to_owned();
    site.flink.add_savepoint(&path, 7, 70);
    site.write(&format!(
        "restore orders --from {path} --accept already-restored"
    ))
    .succeeds()
    .item_has("/revision", 6)
    .item_has("/version", "app:1");
}
