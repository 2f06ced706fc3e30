//! RisingWave's own rules for going from one release to another. The operator knows none of them.

use std::ops::RangeInclusive;

use super::codes;
use super::spec::Spec;
use super::stores::Store;
use crate::model::Finding;
use crate::model::image::{Image, Version};

type Minor = (u32, u32);

const WITHOUT_ETCD: Version = Version(2, 1, 0);
/// The minor versions after which the numbering jumps.
const JUMPS: [(Minor, Minor); 4] = [
    ((0, 1), (0, 18)),
    ((0, 19), (1, 0)),
    ((1, 10), (2, 0)),
    ((2, 8), (3, 0)),
];
/// Runs of patch releases in which none adds a migration of the meta store.
const SAME_MIGRATIONS: [(Minor, RangeInclusive<u32>); 12] = [
    ((1, 9), 0..=1),
    ((1, 10), 0..=2),
    ((2, 0), 1..=7),
    ((2, 1), 0..=5),
    ((2, 2), 0..=6),
    ((2, 3), 0..=4),
    ((2, 4), 1..=4),
    ((2, 5), 0..=3),
    ((2, 6), 0..=3),
    ((2, 7), 0..=4),
    ((2, 8), 0..=5),
    ((3, 0), 1..=3),
];
const MOST_LISTED: usize = 16;

/// The release that an image's tag names.
pub fn version_of(image: &str) -> Option<Version> {
    Image::parse(image).version()
}

/// Whether both images are of releases that are known to migrate the meta store alike.
pub fn have_same_migrations(a: &str, b: &str) -> bool {
    let Some((a, b)) = version_of(a).zip(version_of(b)) else {
        return false;
    };
    SAME_MIGRATIONS.iter().any(|(minor, patches)| {
        [a, b]
            .iter()
            .all(|version| (version.0, version.1) == *minor && patches.contains(&version.2))
    })
}

/// What speaks against moving meta from one image to another. Going down is judged by `schema`.
pub fn findings(from: &str, to: &str, wanted: Spec) -> Vec<Finding> {
    let mut findings = Vec::new();
    let backend = Store::Meta.backend(wanted);
    if backend == "etcd" && version_of(to).is_some_and(|version| version >= WITHOUT_ETCD) {
        let message = format!(
            "{to} cannot use the etcd meta store, which ends with 2.0: go to the last 2.0 \
             release, back up meta, stop the cluster, copy the metadata to a SQL meta store with \
             `risingwave ctl meta migration`, and switch to it"
        );
        findings.push(Finding::acceptable_blocker(
            codes::ETCD_UNSUPPORTED,
            message,
        ));
    }
    match version_of(from).zip(version_of(to)) {
        Some((old, new)) if new < old => return findings,
        Some((old, new)) => findings.extend(skipped(old, new)),
        None => {
            let message =
                format!("cannot tell whether {to} is newer than {from}, or by how many releases");
            findings.push(Finding::warning(codes::VERSION_UNKNOWN, message));
        }
    }
    if Store::Meta.volatility(wanted).is_none() {
        let message = format!(
            "once meta has started on {to}, the way back may need a meta backup: take one first, \
             with `risingwave ctl meta backup-meta` in a meta pod, where RW_META_ADDR must be \
             http://127.0.0.1:5690"
        );
        findings.push(Finding::warning(codes::META_BACKUP, message));
    }
    findings
}

/// The blocker for an upgrade that passes over minor versions.
fn skipped(from: Version, to: Version) -> Option<Finding> {
    let target = (to.0, to.1);
    let next = |&(major, minor): &Minor| {
        let last = JUMPS.iter().rfind(|(last, _)| last.0 == major);
        match JUMPS.iter().find(|(last, _)| *last == (major, minor)) {
            Some((_, first)) if *first <= target => Some(*first),
            // The last minor version of this major version is not known, so the next major follows.
            _ if major < target.0 && last.is_none_or(|(last, _)| minor > last.1) => {
                Some((major.checked_add(1)?, 0))
            }
            _ => Some((major, minor.checked_add(1)?)),
        }
    };
    let between = std::iter::successors(Some((from.0, from.1)), next)
        .skip(1)
        .take_while(|minor| *minor < target);
    let listed: Vec<_> = between
        .take(MOST_LISTED)
        .map(|(major, minor)| format!("{major}.{minor}"))
        .collect();
    let more = if listed.len() == MOST_LISTED {
        " and so on"
    } else {
        ""
    };
    let message = format!(
        "going from {from} to {to} skips {}{more}: pass through the last patch of each",
        listed.join(", ")
    );
    (!listed.is_empty()).then(|| Finding::acceptable_blocker(codes::SKIPPED_MINOR, message))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn skipped_minors_are_listed_across_major_versions() {
        for (from, to, expected) in [
            ("2.0.5", "2.4.0", Some("skips 2.1, 2.2, 2.3:")),
            ("1.9.1", "2.1.0", Some("skips 1.10, 2.0:")),
            ("0.1.17", "1.0.0", Some("skips 0.18, 0.19:")),
            ("3.1.0", "4.1.0", Some("skips 4.0:")),
            ("3.0.0", "3.4000000000.0", Some("3.16 and so on")),
            ("2.3.0", "2.3.4", None),
            ("2.3.0", "2.4.1", None),
            ("1.10.2", "2.0.0", None),
            ("2.8.0", "3.0.2", None),
        ] {
            let message =
                skipped(from.parse().unwrap(), to.parse().unwrap()).map(|finding| finding.message);
            assert_eq!(
                message.is_some(),
                expected.is_some(),
                "{from} to {to}: {message:?}"
            );
            assert!(
                message
                    .unwrap_or_default()
                    .contains(expected.unwrap_or_default()),
                "{from} to {to}"
            );
        }
    }
}
