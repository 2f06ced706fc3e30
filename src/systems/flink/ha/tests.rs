//! Restarts under another Flink version. The keys are those of a real 1.20 cluster, relabelled as
//! each version would have written them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::*;
use crate::model::{Object, Verdict, resources};
use crate::systems::flink::resource::version::FlinkVersion;

const JOB: &str = "000000006e6b13320000000000000000";
const ZEROS: &str = "00000000000000000000000000000000";

fn config_map(job: &str, written_by: FlinkVersion) -> Object {
    let saved =
        include_str!("../../../../tests/fixtures/flink-ha/1.20/running-killed/configmaps.yaml");
    let mut map = serde_yaml::from_str::<Value>(saved).unwrap()["items"][0].take();
    map["metadata"]["name"] = json!(format!("orders-120-{job}-config-map"));
    for (_, value) in map["data"]
        .as_object_mut()
        .unwrap()
        .iter_mut()
        .filter(|(key, _)| *key != "counter")
    {
        let mut key = STANDARD.decode(value.as_str().unwrap()).unwrap();
        let name = b"WithDeleteMarker";
        let at = key
            .windows(name.len())
            .position(|window| window == name)
            .unwrap()
            + name.len();
        if written_by < FlinkVersion(1, 19) {
            key[at..][..8].copy_from_slice(&(-6_953_210_432_246_692_993_i64).to_be_bytes());
        }
        *value = STANDARD.encode(key).into();
    }
    Object::new(resources::CONFIG_MAPS, map).unwrap()
}

fn subject(job: &str, from: FlinkVersion, to: FlinkVersion) -> HaSubject<'_> {
    HaSubject {
        namespace: "streaming",
        cluster: "orders-120",
        job_id: Some(job),
        session_job: false,
        written_by: Some(from),
        restarted_by: Some(to),
        operator_requires_type_label: None,
        running: false,
        has_job_manager: false,
        quorum: None,
        storage_dir: None,
        ha_cluster_id: None,
        job_result_store: None,
        application_result_store: None,
    }
}

#[test]
fn a_change_of_version_is_safe_only_where_it_is_known_to_work() {
    for (job, from, to, verdict, code) in [
        (JOB, "1.18", "1.18", Verdict::Safe, "ha-pointer"),
        (JOB, "1.20", "2.3", Verdict::Safe, "ha-version-change"),
        (
            JOB,
            "1.18",
            "1.20",
            Verdict::Unsafe,
            "ha-version-incompatible",
        ),
        (
            JOB,
            "1.20",
            "1.18",
            Verdict::Unsafe,
            "ha-version-incompatible",
        ),
        (
            ZEROS,
            "1.15",
            "1.18",
            Verdict::Unsafe,
            "ha-version-incompatible",
        ),
        (JOB, "1.15", "1.18", Verdict::Unknown, "ha-version-change"),
        (JOB, "2.3", "1.20", Verdict::Unknown, "ha-version-change"),
        (JOB, "1.20", "2.4", Verdict::Unknown, "ha-version-change"),
    ] {
        let (from, to) = (
            FlinkVersion::parse(from).unwrap(),
            FlinkVersion::parse(to).unwrap(),
        );
        let judged = inspect::judge(
            &subject(job, from, to),
            &[keys::holder(&config_map(job, from), "orders-120")],
        );
        assert_eq!(
            (judged.verdict, judged.findings[0].code.name),
            (verdict, code),
            "{from} to {to}"
        );
        assert_eq!(judged.checkpoint.is_some(), verdict != Verdict::Unsafe);
        assert!(judged.operator_sees);
    }
}

#[test]
fn an_operator_up_to_1_10_does_not_see_metadata_without_its_label() {
    let version = FlinkVersion(2, 3);
    let mut map = config_map(JOB, version);
    map.meta.labels.remove("configmap-type");
    for (requires, sees) in [(Some(true), false), (Some(false), true), (None, true)] {
        let subject = HaSubject {
            operator_requires_type_label: requires,
            ..subject(JOB, version, version)
        };
        assert_eq!(
            inspect::judge(&subject, &[keys::holder(&map, "orders-120")]).operator_sees,
            sees
        );
    }
}
