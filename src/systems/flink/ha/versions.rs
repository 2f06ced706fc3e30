//! Whether one Flink version can use the HA metadata of another. Flink promises that for savepoints
//! only.

use super::metadata::HaSubject;
use crate::systems::flink::formats::KeyDialect;
use crate::systems::flink::resource::version::FlinkVersion;

/// The newest release whose HA metadata has been looked at.
const NEWEST_KNOWN: FlinkVersion = FlinkVersion(2, 3);

impl HaSubject<'_> {
    /// The Flink version that would read the metadata.
    pub(super) fn reader(&self) -> Option<FlinkVersion> {
        self.restarted_by.or(self.written_by)
    }

    /// The versions that wrote and would read the metadata, if they are known to differ.
    pub(super) fn version_change(&self) -> Option<(FlinkVersion, FlinkVersion)> {
        self.written_by
            .zip(self.restarted_by)
            .filter(|(from, to)| from != to)
    }
}

/// Whether `reader` is known to take such a key for corrupt.
pub fn rejects(reader: FlinkVersion, dialect: KeyDialect) -> bool {
    let own = if reader < FlinkVersion(1, 15) {
        KeyDialect::Bare
    } else if reader < FlinkVersion(1, 19) {
        KeyDialect::Before119
    } else {
        KeyDialect::Since119
    };
    // A vendor's build or a newer release may have a dialect of its own, and reads what it wrote.
    dialect != own && !matches!(dialect, KeyDialect::Other(_))
}

/// Whether the job would get another ID. Up to Flink 1.15 an application that is given none runs
/// under all zeros; later versions derive one.
pub fn changes_default_job_id(job_id: &str, from: FlinkVersion, to: FlinkVersion) -> bool {
    job_id.bytes().all(|digit| digit == b'0')
        && from <= FlinkVersion(1, 15)
        && to > FlinkVersion(1, 15)
}

/// Whether `to` is known to restore from the metadata of `from`. Flink 2.3 does from that of 1.20,
/// and the releases between them share their formats.
pub fn is_known_to_work(from: FlinkVersion, to: FlinkVersion) -> bool {
    FlinkVersion(1, 20) <= from && from < to && to <= NEWEST_KNOWN
}
