//! Whether the files that a checkpoint names are there. Directories are listed; state is never
//! downloaded.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::paths::is_job_id;
use crate::model::{Fact, Facts, Finding, Listing, StoragePath};
use crate::systems::flink::codes::{FORMAT_UNKNOWN, STATE_FILES_DAMAGED, STORAGE_UNREADABLE};
use crate::systems::flink::formats::{FormatError, Length, State};

/// Entropy injection gives every file a directory of its own, and each directory takes a request.
const MAX_DIRECTORIES: usize = 2000;
const MAX_NAMED: usize = 3;

/// What is wrong with a file.
pub enum Damage {
    Missing,
    WrongLength { expected: Length, actual: u64 },
    Corrupt(FormatError),
}

impl Damage {
    /// Compares a file's length with the expected one. `actual` is `None` for a missing file.
    pub fn of(expected: Length, actual: Option<u64>) -> Option<Self> {
        match actual {
            None => Some(Self::Missing),
            Some(actual) => {
                (!expected.admits(actual)).then_some(Self::WrongLength { expected, actual })
            }
        }
    }
}

/// Completes a sentence that starts with the file.
impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => f.write_str("is missing"),
            Self::WrongLength { expected, actual } => {
                write!(f, "has {actual} bytes instead of {expected}")
            }
            Self::Corrupt(error) => write!(f, "is corrupt ({error})"),
        }
    }
}

/// One pass over files in storage, and what it has found so far.
pub struct StorageCheck<'f> {
    facts: &'f Facts,
    afresh: bool,
    /// Directories that are listed anyway, and so answer for everything below them.
    roots: &'f [StoragePath],
    /// Blockers, each with the files that it is about.
    pub damage: Vec<(BTreeSet<String>, Finding)>,
    /// Why we cannot tell.
    pub doubts: Vec<Finding>,
    /// Findings that do not bear on the verdict.
    pub notes: Vec<Finding>,
    /// The reasons that `doubts` already gives for unreadable storage.
    unreadable_for: BTreeSet<String>,
}

impl<'f> StorageCheck<'f> {
    pub fn new(facts: &'f Facts) -> Self {
        Self::below(&[], facts)
    }

    /// A pass that takes what it needs from the listings of `roots`, where they cover it.
    pub fn below(roots: &'f [StoragePath], facts: &'f Facts) -> Self {
        let (damage, doubts, notes, unreadable_for) = Default::default();
        Self {
            facts,
            afresh: false,
            roots,
            damage,
            doubts,
            notes,
            unreadable_for,
        }
    }

    /// A second pass, which lists directories again. Files never change, so they are not read
    /// again.
    pub fn afresh(facts: &'f Facts) -> Self {
        Self {
            afresh: true,
            ..Self::new(facts)
        }
    }

    /// Records a blocker about the file at `path`.
    pub fn damaged(&mut self, path: &str, finding: Finding) {
        self.damage.push(([path.to_owned()].into(), finding));
    }

    pub fn is_damaged(&self, path: &str) -> bool {
        self.damage.iter().any(|(paths, _)| paths.contains(path))
    }

    /// Records that a file is beyond our readers.
    pub fn unknown_format(&mut self, path: &str, error: FormatError) {
        self.doubts.push(Finding::warning(
            FORMAT_UNKNOWN,
            format!("cannot verify {path}: {error}"),
        ));
    }

    /// Records a doubt, but only one for each reason, however many files it hides.
    fn unreadable(&mut self, path: &str, reason: String) {
        let message = format!("cannot verify {path}: {reason}");
        if self.unreadable_for.insert(reason) {
            self.doubts
                .push(Finding::warning(STORAGE_UNREADABLE, message));
        }
    }

    /// A file's bytes. `None` if we cannot tell, and `Some(None)` if it does not exist.
    pub fn file(&mut self, path: &str) -> Option<Option<&'f [u8]>> {
        self.facts
            .file(path)
            .known()
            .map_err(|reason| self.unreadable(path, reason))
            .ok()
    }

    fn list(&self, directory: &StoragePath) -> Fact<&'f Listing> {
        static EMPTY: Listing = Listing {
            files: BTreeMap::new(),
        };
        let root = self
            .roots
            .iter()
            .find(|root| root.scheme == directory.scheme && directory.below(root).is_some());
        // Facts holds one answer for each spelling, so another spelling of the same directory is a
        // new read.
        let prefix = format!(
            "{}{}",
            root.unwrap_or(directory),
            if self.afresh { "/" } else { "" }
        );
        match self.facts.listing(&prefix) {
            Fact::Absent => Fact::Present(&EMPTY),
            fact => fact,
        }
    }

    /// The files below `directory`. `None`, with a doubt recorded, if it cannot be listed.
    pub fn listing(&mut self, directory: &StoragePath) -> Option<&'f Listing> {
        self.list(directory)
            .known()
            .map_err(|reason| self.unreadable(&directory.to_string(), reason))
            .ok()?
    }

    /// Whether a listing shows that the file is absent. A listing that fails records no doubt.
    pub fn is_known_missing(&self, path: &str) -> bool {
        let Some(path) = StoragePath::parse(path) else {
            return false;
        };
        self.list(&path.parent())
            .present()
            .is_some_and(|listing| listing.get(&path).is_none())
    }

    fn parse(&mut self, path: &str) -> Option<StoragePath> {
        let parsed = StoragePath::parse(path);
        if parsed.is_none() {
            self.unreadable(path, "it is neither an absolute path nor a URI".into());
        }
        parsed
    }

    /// Checks a file against its directory's listing, without reading it.
    pub fn damage_by_length(&mut self, path: &str, expected: Length) -> Option<Damage> {
        let path = self.parse(path)?;
        Damage::of(
            expected,
            self.listing(&path.parent())?
                .get(&path)
                .map(|file| file.size),
        )
    }

    /// Checks every file of `state`, and returns whether all were seen to be whole. `owner` is what
    /// messages call the checkpoint.
    pub fn state_files(&mut self, owner: &str, state: &State) -> bool {
        let mut listings = BTreeMap::new();
        let (mut seen, mut damaged, mut named) = (0, BTreeSet::new(), Vec::new());
        for (text, expected) in &state.files {
            let Some(path) = self.parse(text) else {
                continue;
            };
            if listings.len() == MAX_DIRECTORIES {
                self.unreadable(
                    owner,
                    format!(
                        "its files lie in {MAX_DIRECTORIES} directories or more, too many to list"
                    ),
                );
                break;
            }
            let listing = listings
                .entry(directory_to_list(&path))
                .or_insert_with_key(|key| self.listing(key));
            let Some(listing) = listing else { continue };
            match Damage::of(*expected, listing.get(&path).map(|file| file.size)) {
                None => seen += 1,
                Some(Damage::WrongLength {
                    expected: Length::UnlessCompressed(_),
                    actual: 1..,
                }) => {
                    self.unreadable(
                        text,
                        "a changelog file of another length is either compressed or cut short"
                            .into(),
                    );
                }
                Some(damage) => {
                    damaged.insert(text.clone());
                    if named.len() < MAX_NAMED {
                        named.push(format!("{text} {damage}"));
                    }
                }
            }
        }
        if !damaged.is_empty() {
            let (count, total, named) = (damaged.len(), state.files.len(), named.join("; "));
            let more = if count > MAX_NAMED { "; and more" } else { "" };
            let message = format!(
                "{owner} cannot be restored, with {count} of its {total} state files unusable: \
                 {named}{more}"
            );
            self.damage.push((
                damaged,
                Finding::acceptable_blocker(STATE_FILES_DAMAGED, message),
            ));
        }
        seen == state.files.len()
    }
}

/// The directory whose listing should show `file`. File merging and ForSt make a directory for each
/// subtask inside a job's `shared` and `taskowned` ones, so those two are listed whole.
fn directory_to_list(file: &StoragePath) -> StoragePath {
    let mut directory = file.parent();
    let is_common = |pair: &[String]| match pair {
        [job, kind] => is_job_id(job) && (kind == "shared" || kind == "taskowned"),
        _ => false,
    };
    if let Some(at) = directory.segments.windows(2).rposition(is_common) {
        directory.segments.truncate(at + 2);
    }
    directory
}
