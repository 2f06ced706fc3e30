//! The other Flink jobs in the cluster, to tell whose a path is.

use std::cmp::Reverse;

use super::config::{CHECKPOINT_DIRECTORY, SAVEPOINT_DIRECTORY};
use super::job::{Job, Shape};
use super::paths::{same_path, writer_of};
use super::situation::Situation;
use super::{DEPLOYMENTS, SESSION_JOBS};
use crate::model::{Fact, Selection, StoragePath, Target};

pub struct Siblings<'s> {
    others: Vec<Job<'s>>,
    own_ids: &'s [&'s str],
    own_directories: &'s [String],
    /// The job's own namespace could not be listed, so no path can be cleared.
    pub unseen: Option<String>,
}

/// Greater, the fewer segments lie between `path` and the closest of `directories`.
fn closeness<'d>(
    path: &str,
    directories: impl Iterator<Item = &'d String>,
) -> Option<Reverse<usize>> {
    let path = StoragePath::parse(path)?;
    directories
        .filter_map(|directory| Some(Reverse(path.below(&StoragePath::parse(directory)?)?.len())))
        .max()
}

fn stated_directories<'j>(job: &'j Job) -> impl Iterator<Item = &'j String> {
    CHECKPOINT_DIRECTORY
        .iter()
        .chain(&SAVEPOINT_DIRECTORY)
        .filter_map(|key| job.live.spec.settings.get(*key))
}

impl<'s> Siblings<'s> {
    pub fn around(
        situation: &Situation<'s>,
        own_ids: &'s [&'s str],
        own_directories: &'s [String],
    ) -> Self {
        let own = Target::of(situation.job.object);
        let mut siblings = Self {
            others: Vec::new(),
            own_ids,
            own_directories,
            unseen: None,
        };
        for resource in [DEPLOYMENTS, SESSION_JOBS] {
            let listed = match situation.facts.list(&Selection::everywhere(resource)) {
                Fact::Forbidden | Fact::Unknown(_) => situation
                    .facts
                    .list(&Selection::within(resource, &own.namespace)),
                everywhere => everywhere,
            };
            match listed.known() {
                Ok(objects) => {
                    let others = objects
                        .into_iter()
                        .flatten()
                        .filter(|object| Target::of(object) != own);
                    siblings.others.extend(
                        others
                            .filter_map(|object| Job::read(object).ok())
                            .filter(|job| job.shape != Shape::SessionCluster),
                    );
                }
                Err(why) => siblings.unseen = Some(why),
            }
        }
        siblings
    }

    /// The other job that `path` seems to belong to, and what suggests so.
    pub fn owner_of(&self, path: &str) -> Option<(Target, &'static str)> {
        let writer = writer_of(path);
        let wrote = |id: &str| {
            writer.is_some_and(|writer| id.starts_with(writer))
                || path.split('/').any(|segment| segment == id)
        };
        let by_our_id = self.own_ids.iter().any(|id| wrote(id));
        let own_depth = closeness(path, self.own_directories.iter());
        self.others.iter().find_map(|other| {
            let names_it = other
                .real_status_path()
                .and_then(|point| point.path)
                .is_some_and(|theirs| same_path(&theirs, path));
            let sign = match () {
                // Old operators give every job the same ID, so a directory counts for more.
                () if closeness(path, stated_directories(other)) > own_depth => {
                    "it lies in that job's directory"
                }
                () if by_our_id => return None,
                () if other.id().is_some_and(wrote) => "it has that job's ID",
                () if names_it && other.live.spec.initial_path().is_none() => {
                    "that job's status names it"
                }
                () => return None,
            };
            Some((Target::of(other.object), sign))
        })
    }

    /// Whether no other job can have written to the directory that `path` is in.
    pub fn is_exclusive(&self, path: &str) -> bool {
        // A job that states no directory has the operator's default, which may be ours too.
        let may_share = |other: &Job| {
            stated_directories(other).next().is_none()
                || closeness(path, stated_directories(other)).is_some()
        };
        self.unseen.is_none() && !self.others.iter().any(may_share)
    }
}
