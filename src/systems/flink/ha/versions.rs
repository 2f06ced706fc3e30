//! Whether one Flink version can use the HA metadata of another. Flink promises that for savepoints only.

use super::super::formats::KeyDialect;
use super::super::version::FlinkVersion;
use super::HaSubject;

/// The newest release whose HA metadata has been looked at.
const NEWEST_KNOWN: FlinkVersion = FlinkVersion(2, 3);

impl HaSubject<'_> {
    pub(super) fn reader(&self) -> Option<FlinkVersion> {
        self.restarted_by.or(self.written_by)
    }

    /// From and to, if they are known to differ.
    pub(super) fn version_change(&self) -> Option<(FlinkVersion, FlinkVersion)> {
        self.written_by
            .zip(self.restarted_by)
            .filter(|(from, to)| from != to)
    }
}

/// Whether `reader` is known to take such a key for corrupt.
pub fn rejects(reader: FlinkVersion, dialect: KeyDialect) -> bool {
    let own = match reader {
        version if version < FlinkVersion(1, 15) => KeyDialect::Bare,
        version if version < FlinkVersion(1, 19) => KeyDialect::Before119,
        _ => KeyDialect::Since119,
    };
    // A vendor's build or a newer release may have a dialect of its own, and reads what it wrote.
    dialect != own && !matches!(dialect, KeyDialect::Other(_))
}

/// Up to 1.15 an application that is given no job ID runs under all zeros; later ones derive an ID.
pub fn changes_default_job_id(job_id: &str, from: FlinkVersion, to: FlinkVersion) -> bool {
    job_id.bytes().all(|digit| digit == b'0')
        && from <= FlinkVersion(1, 15)
        && to > FlinkVersion(1, 15)
}

/// A restart by 2.3 from the metadata of 1.20 restores, and the releases between share their formats.
pub fn is_known_to_work(from: FlinkVersion, to: FlinkVersion) -> bool {
    FlinkVersion(1, 20) <= from && from < to && to <= NEWEST_KNOWN
}
