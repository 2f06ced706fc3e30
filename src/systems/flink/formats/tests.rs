//! The readers against files that real Flink wrote, and against those files after damage.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use base64::Engine;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::Value;

use super::input::MAX_INPUT_BYTES;
use super::java::Graph;
use super::*;

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures")
}

/// Every file below `directory` whose name starts with `prefix`.
fn find(directory: &Path, prefix: &str) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for path in fs::read_dir(directory)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        if path.is_dir() {
            found.extend(find(&path, prefix));
        } else if path
            .file_name()
            .unwrap()
            .to_str()
            .unwrap()
            .starts_with(prefix)
        {
            found.push(path);
        }
    }
    found.sort();
    found
}

/// One stopped cluster's ConfigMaps and storage.
struct Capture(PathBuf);

impl Capture {
    fn all() -> Vec<Self> {
        let lists = find(&fixtures().join("flink-ha"), "files.txt");
        lists
            .iter()
            .map(|list| Self(list.parent().unwrap().to_owned()))
            .collect()
    }

    fn read(&self, path: &str) -> Vec<u8> {
        fs::read(self.0.join(path.strip_prefix("file:/tmp/").unwrap())).unwrap()
    }

    fn sizes(&self) -> BTreeMap<String, u64> {
        let list = fs::read_to_string(self.0.join("files.txt")).unwrap();
        let entry = |line: &str| {
            let mut words = line.split(' ');
            Some((
                format!("file:{}", words.next()?),
                words.next()?.parse().ok()?,
            ))
        };
        list.lines().filter_map(entry).collect()
    }

    fn keys(&self, prefix: &str) -> Vec<(String, String)> {
        let list: Value =
            serde_yaml::from_slice(&fs::read(self.0.join("configmaps.yaml")).unwrap()).unwrap();
        let data = list["items"]
            .as_array()
            .unwrap()
            .iter()
            .filter_map(|item| item["data"].as_object())
            .flatten();
        data.filter(|(key, _)| key.starts_with(prefix))
            .map(|(k, v)| (k.clone(), v.as_str().unwrap().into()))
            .collect()
    }
}

#[test]
fn every_key_leads_to_the_checkpoint_that_flink_reported() {
    let mut compared = 0;
    for capture in Capture::all() {
        let truth: Value =
            serde_json::from_slice(&fs::read(capture.0.join("truth.json")).unwrap()).unwrap();
        let sizes = capture.sizes();
        for (name, value) in capture.keys("checkpointID-") {
            let key = HaKey::decode(&value).unwrap();
            let bare = truth["flink_version"] == "1.14.6";
            assert_eq!(
                key.dialect,
                if bare {
                    KeyDialect::Bare
                } else {
                    KeyDialect::Since119
                }
            );
            assert!(!key.marked_for_deletion);
            assert_eq!(key.file.length, Length::Exactly(sizes[&key.file.path]));

            let checkpoint = CompletedCheckpoint::parse(&capture.read(&key.file.path)).unwrap();
            assert_eq!(name, format!("checkpointID-{:019}", checkpoint.id));
            assert!(
                checkpoint.unknown_handles.is_empty(),
                "{:?}",
                checkpoint.unknown_handles
            );
            let job = truth["jobs"]
                .as_array()
                .unwrap()
                .iter()
                .find(|job| job["job_id"] == checkpoint.job_id)
                .unwrap();
            let latest = &job["latest_completed"];
            if latest["id"] != checkpoint.id {
                continue;
            }
            assert_eq!(latest["external_path"], checkpoint.external_pointer);
            assert_eq!(
                latest["trigger_timestamp"].as_i64(),
                checkpoint.triggered_at
            );
            // Flink's figure leaves out the 16 bytes of the source's coordinator.
            assert_eq!(
                latest["state_size"].as_u64().unwrap() + 16,
                checkpoint.state.total_bytes()
            );
            assert_eq!(checkpoint.state.max_parallelism(), Some(12));
            for (path, length) in &checkpoint.state.files {
                assert_eq!(*length, Length::Exactly(sizes[path]));
            }
            let bytes = capture.read(&format!("{}/_metadata", checkpoint.external_pointer));
            let metadata = Metadata::parse(&bytes, &checkpoint.external_pointer).unwrap();
            assert_eq!(metadata.checkpoint_id, checkpoint.id);
            assert_eq!(metadata.state.files, checkpoint.state.files);
            assert_eq!(metadata.state.inline_bytes, checkpoint.state.inline_bytes);
            assert_eq!(metadata.state.operators, checkpoint.state.operators);
            compared += 1;
        }
    }
    assert_eq!(compared, 8);
}

/// Unaligned checkpoints, the changelog, file merging and ForSt, in a directory whose name a URI
/// has to escape.
#[test]
fn both_descriptions_of_rarer_state_name_the_files_that_were_there() {
    let captures = find(&fixtures().join("flink-state"), "sizes.txt");
    assert_eq!(captures.len(), 5);
    for list in captures {
        let read = |name| fs::read(list.with_file_name(name)).unwrap();
        let listed = fs::read_to_string(&list).unwrap();
        let sizes = listed.lines().map(|line| line.split_once(' ').unwrap());
        let sizes: BTreeMap<_, u64> = sizes
            .map(|(size, path)| (format!("file:{path}"), size.parse().unwrap()))
            .collect();

        let checkpoint = CompletedCheckpoint::parse(&read("completedCheckpoint")).unwrap();
        let metadata = Metadata::parse(&read("_metadata"), &checkpoint.external_pointer).unwrap();
        assert!(
            checkpoint.unknown_handles.is_empty(),
            "{list:?}: {:?}",
            checkpoint.unknown_handles
        );
        assert_eq!(metadata.state.files, checkpoint.state.files, "{list:?}");
        assert_eq!(metadata.state.max_parallelism(), Some(12));
        assert!(checkpoint.state.files.len() >= 2, "{list:?}");
        for (path, length) in &checkpoint.state.files {
            assert!(
                sizes.get(path).is_some_and(|size| length.admits(*size)),
                "{path} should have {length} bytes"
            );
        }
    }
}

#[test]
fn a_savepoint_finds_its_files_wherever_it_was_moved() {
    let mut savepoints = 0;
    for path in find(&fixtures().join("flink-ha"), "_metadata") {
        let directory = path.parent().unwrap().to_str().unwrap();
        let metadata = Metadata::parse(&fs::read(&path).unwrap(), directory).unwrap();
        let is_savepoint = directory.contains("/savepoints/");
        assert_eq!(
            metadata.is_savepoint,
            (metadata.version >= 4).then_some(is_savepoint)
        );
        if is_savepoint {
            assert_eq!(metadata.state.files.len(), 2);
            for (file, length) in &metadata.state.files {
                assert_eq!(*length, Length::Exactly(fs::metadata(file).unwrap().len()));
            }
            savepoints += 1;
        }
    }
    assert!(savepoints >= 5);
}

#[test]
fn a_job_graph_names_its_job_and_its_jars() {
    let mut jars = 0;
    for capture in Capture::all() {
        for (name, value) in [capture.keys("jobGraph-"), capture.keys("executionPlan-")].concat() {
            let graph =
                JobGraph::parse(&capture.read(&HaKey::decode(&value).unwrap().file.path)).unwrap();
            assert!(name.ends_with(&graph.job_id));
            let directory = format!("/blob/job_{}/", graph.job_id);
            let sizes = capture.sizes();
            let stored: Vec<_> = sizes
                .keys()
                .filter_map(|path| Some(path.split_once(&directory)?.1))
                .collect();
            assert_eq!(graph.jar_blobs, stored);
            jars += stored.len();
        }
    }
    assert_eq!(jars, 2);
}

#[test]
fn a_job_result_says_how_the_job_ended() {
    let entries = find(
        &fixtures().join("flink-ha"),
        "000000006e6b13320000000000000000_DIRTY",
    );
    assert_eq!(entries.len(), 2);
    for entry in entries {
        let bytes = fs::read(entry).unwrap();
        assert_eq!(JobResult::parse(&bytes).unwrap().status, "CANCELED");
        assert_eq!(JobResult::parse(&bytes[..20]), Err(FormatError::Truncated));
    }
}

#[test]
fn strings_are_read_as_java_writes_them() {
    assert_eq!(
        input::text(b"a\xc0\x80\xc3\xa9\xed\xa0\xbd\xed\xb8\x80").unwrap(),
        "a\0é😀"
    );
    assert!(input::text(b"\xff").unwrap_err().is_damage());
}

/// The start of a stream whose root is an object of class `A`, with one field `next` that refers to
/// an object.
const LINK: &[u8] =
    b"\xac\xed\x00\x05\x73\x72\x00\x01A\0\0\0\0\0\0\0\x01\x02\x00\x01L\x00\x04next\x74\x00\x03LA;\x78\x70";
const ANOTHER_LINK: &[u8] = b"\x73\x71\x00\x7e\x00\x00";
const BACK_TO_ROOT: &[u8] = b"\x71\x00\x7e\x00\x02";

#[test]
fn a_long_cycle_is_walked_once_on_a_small_stack() {
    let stream = [LINK, &ANOTHER_LINK.repeat(50_000), BACK_TO_ROOT].concat();
    let walk = move || {
        Graph::parse(&stream)
            .unwrap()
            .root()
            .unwrap()
            .walk()
            .count()
    };
    assert_eq!(
        std::thread::Builder::new()
            .stack_size(128 << 10)
            .spawn(walk)
            .unwrap()
            .join()
            .unwrap(),
        50_001
    );
}

#[test]
fn input_past_a_limit_is_refused_and_is_not_called_damage() {
    let deep = [LINK, &ANOTHER_LINK.repeat(100_001), BACK_TO_ROOT].concat();
    let huge = vec![0; MAX_INPUT_BYTES + 1];
    let mut nested = operator_with_coordinator();
    nested.extend(b"\x03\0\0\0\0\0\0\0\0".repeat(10_000));
    for error in [
        Graph::parse(&deep).err(),
        Graph::parse(&huge).err(),
        Metadata::parse(&nested, "/").err(),
    ] {
        assert!(
            matches!(error, Some(FormatError::TooLarge { .. })),
            "{error:?}"
        );
        assert!(!error.unwrap().is_damage());
    }
}

#[test]
fn a_class_cannot_be_its_own_superclass() {
    let stream = [&LINK[..LINK.len() - 1], b"\x71\x00\x7e\x00\x00"].concat();
    assert!(Graph::parse(&stream).is_err_and(|error| error.is_damage()));
}

/// `_metadata` of version 3, up to the stream handle of its only operator's coordinator.
fn operator_with_coordinator() -> Vec<u8> {
    [
        b"\x49\x60\x67\x2d\0\0\0\x03".as_slice(),
        &[0; 12],
        b"\0\0\0\x01",
        &[0; 24],
    ]
    .concat()
}

#[test]
fn an_unknown_handle_or_version_is_not_called_damage() {
    let handle = [operator_with_coordinator(), vec![99]].concat();
    for bytes in [handle.as_slice(), b"\x49\x60\x67\x2d\0\0\0\x07"] {
        assert!(matches!(
            Metadata::parse(bytes, "/"),
            Err(FormatError::Unsupported(_))
        ));
    }
    let mut bytes = fs::read(
        &find(
            &fixtures().join("flink-ha/1.20/running-killed"),
            "completed",
        )[0],
    )
    .unwrap();
    let name = b"state.KeyGroupsStateHandle";
    let at = bytes
        .windows(name.len())
        .position(|window| window == name)
        .unwrap();
    bytes[at + 6] = b'X';
    let unknown = CompletedCheckpoint::parse(&bytes).unwrap().unknown_handles;
    assert_eq!(
        Vec::from_iter(unknown),
        ["org.apache.flink.runtime.state.XeyGroupsStateHandle"]
    );
}

static SAMPLES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let files = ["completedCheckpoint", "_metadata", "submitted"]
        .map(|prefix| find(&fixtures(), prefix))
        .concat();
    let keys = Capture::all()
        .into_iter()
        .flat_map(|capture| capture.keys("checkpointID-"));
    let keys = keys.map(|(_, value)| {
        base64::engine::general_purpose::STANDARD
            .decode(value)
            .unwrap()
    });
    files
        .iter()
        .map(|path| fs::read(path).unwrap())
        .chain(keys)
        .collect()
});

/// How many of the readers accept the bytes. Fails if one of them needs more memory than the size
/// warrants.
fn accepted(bytes: &[u8]) -> usize {
    let mut accepted = 0;
    let memory = allocation_counter::measure(|| {
        accepted += usize::from(HaKey::parse(bytes).is_ok());
        accepted += usize::from(CompletedCheckpoint::parse(bytes).is_ok());
        accepted += usize::from(JobGraph::parse(bytes).is_ok());
        accepted += usize::from(Metadata::parse(bytes, "s3://bucket/savepoint").is_ok());
    });
    let cap = (64 << 10) + 100 * bytes.len() as u64;
    assert!(
        memory.bytes_max <= cap,
        "{} bytes of memory for {} of input",
        memory.bytes_max,
        bytes.len()
    );
    accepted
}

#[test]
fn each_sample_is_accepted_by_its_own_reader_alone() {
    assert!(SAMPLES.len() > 50);
    assert!(SAMPLES.iter().all(|sample| accepted(sample) == 1));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_cut_file_is_an_error(sample: Index, length: Index) {
        let sample = sample.get(&SAMPLES);
        prop_assert_eq!(accepted(&sample[..length.index(sample.len())]), 0);
    }

    /// The formats have no checksum, so a flip inside a name or inline state leaves a valid file.
    #[test]
    fn flipped_bits_stay_within_the_memory_cap(sample: Index, flips: [(Index, u8); 3]) {
        let mut bytes = sample.get(&SAMPLES).clone();
        for (at, mask) in flips {
            *at.get_mut(&mut bytes) ^= mask;
        }
        prop_assert!(accepted(&bytes) <= 1);
    }

    #[test]
    fn an_oversized_count_stays_within_the_memory_cap(sample: Index, at: Index) {
        let mut bytes = sample.get(&SAMPLES).clone();
        // Counts are small, so they start with zeros.
        let counts: Vec<_> = (0..bytes.len() - 4)
            .filter(|at| bytes[*at..].starts_with(&[0, 0, 0]))
            .collect();
        bytes[*at.get(&counts)..][..4].copy_from_slice(&i32::MAX.to_be_bytes());
        prop_assert!(accepted(&bytes) <= 1);
    }

    #[test]
    fn references_bent_into_cycles_end(sample: Index, bends: [(Index, u8); 4]) {
        let mut bytes = sample.get(&SAMPLES).clone();
        let references: Vec<_> = (0..bytes.len() - 5)
            .filter(|at| bytes[*at..].starts_with(b"\x71\0\x7e\0"))
            .collect();
        if !references.is_empty() {
            for (at, target) in bends {
                bytes[at.get(&references) + 4] = target;
            }
        }
        prop_assert!(accepted(&bytes) <= 1);
    }
}
