//! `inspect`, on files that real Flink wrote.

use super::*;

fn inspect(path: impl AsRef<std::ffi::OsStr>) -> Outcome {
    Plugin::offline("inspect -o json").arg(path).run()
}

#[test]
fn it_shows_each_operator_and_its_name_where_flink_stored_one() {
    for (version, name) in [("1.20", Value::Null), ("2.3", json!("count"))] {
        let directory = fixture(&format!("state-fit/{version}/state/orders-savepoint"));
        let item = inspect(&directory)
            .succeeds()
            .item_has("/savepoint", true)
            .item();
        let operators = item.items("/operators");
        let count = operators
            .iter()
            .find(|it| it["id"] == "b71731f1c0df9c3076c4a455334d0ad6")
            .unwrap();
        assert_eq!(operators.len(), 7);
        assert_eq!(
            [
                &count["name"],
                &count["parallelism"],
                &count["maxParallelism"]
            ],
            [&name, &json!(2), &json!(4)]
        );
        let sizes = operators
            .iter()
            .map(|it| it["stateBytes"].as_u64().unwrap());
        assert_eq!(sizes.clone().filter(|bytes| *bytes > 0).count(), 3);
        assert_eq!(item["stateBytes"], sizes.sum::<u64>());
        assert_eq!(
            inspect(directory.join("_metadata")).item()["operators"],
            item["operators"]
        );
    }
    let checkpoint = fixture("state-fit/2.3/state/orders-checkpoint");
    let table = Plugin::offline("inspect").arg(checkpoint).run();
    table
        .succeeds()
        .stdout_has("checkpoint")
        .stdout_has("Source: numbers");
}

#[test]
fn a_path_on_the_pods_disk_is_read_only_through_a_map() {
    let map = format!("file:///data={}", fixture("state-fit/1.20/state").display());
    let plugin = || Plugin::offline("inspect file:/data/sql-savepoint -o json");
    plugin().run().exits(1).says("--storage-map");
    plugin()
        .arg("--storage-map")
        .arg(map)
        .run()
        .succeeds()
        .item_has("/savepoint", true);
}

#[test]
fn a_damaged_or_missing_file_gets_a_clear_error() {
    let whole = std::fs::read(fixture("state-fit/1.20/state/orders-savepoint/_metadata")).unwrap();
    let folder = tempfile::tempdir().unwrap();
    inspect(folder.path()).exits(1).says("no _metadata");
    inspect(folder.path().join("typo"))
        .exits(1)
        .says("no _metadata");
    for (bytes, cause) in [
        (&whole[..whole.len() / 2], "ends too early"),
        (&[][..], "ends too early"),
        (&b"kind: FlinkDeployment"[..], "not checkpoint metadata"),
    ] {
        std::fs::write(folder.path().join("_metadata"), bytes).unwrap();
        inspect(folder.path()).exits(1).says("damaged").says(cause);
    }
}
