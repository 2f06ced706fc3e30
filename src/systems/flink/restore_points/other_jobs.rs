//! The other Flink jobs in the cluster, to tell whose a path is.

use std::cmp::Reverse;

use crate::model::{Fact, Selection, StoragePath, Target};
use crate::systems::flink::checkpoints::paths::{is_at, writer_of};
use crate::systems::flink::observe::config::{
    CHECKPOINT_DIRECTORY, ENTROPY_KEY, SAVEPOINT_DIRECTORY,
};
use crate::systems::flink::observe::context::ResourceContext;
use crate::systems::flink::resource::job::{Job, ResourceType};
use crate::systems::flink::resource::kinds::{DEPLOYMENTS, SESSION_JOBS};
use crate::systems::flink::resource::settings;

/// The jobs that a path could belong to, apart from ours.
pub struct OtherJobs<'s> {
    others: Vec<Job<'s>>,
    own_ids: &'s [&'s str],
    own_directories: &'s [String],
    /// Why not even the job's own namespace could be listed. Any path might then be another job's.
    pub unseen: Option<String>,
}

/// How close `path` lies below the closest of `directories`; greater is closer. `None` if it lies
/// in none of them.
fn closeness(path: &str, directories: &[String]) -> Option<Reverse<usize>> {
    let path = StoragePath::parse(path)?;
    directories
        .iter()
        .filter_map(|directory| Some(Reverse(path.below(&StoragePath::parse(directory)?)?.len())))
        .max()
}

fn stated_directories(job: &Job) -> Vec<String> {
    let stated = &job.live.spec.settings;
    let marker = stated.get(ENTROPY_KEY).map(String::as_str);
    let keys = CHECKPOINT_DIRECTORY.iter().chain(&SAVEPOINT_DIRECTORY);
    keys.filter_map(|key| Some(settings::without_entropy(stated.get(*key)?, marker)))
        .collect()
}

impl<'s> OtherJobs<'s> {
    /// Lists the jobs of every namespace, or those of the job's own if that fails.
    pub fn around(
        context: &ResourceContext<'s>,
        own_ids: &'s [&'s str],
        own_directories: &'s [String],
    ) -> Self {
        let own = Target::of(context.job.object);
        let mut other_jobs = Self {
            others: Vec::new(),
            own_ids,
            own_directories,
            unseen: None,
        };
        for resource in [DEPLOYMENTS, SESSION_JOBS] {
            let listed = match context.facts.list(&Selection::everywhere(resource)) {
                Fact::Forbidden | Fact::Unknown(_) => context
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
                    other_jobs.others.extend(
                        others
                            .filter_map(|object| Job::read(object).ok())
                            .filter(|job| job.resource_type != ResourceType::SessionCluster),
                    );
                }
                Err(why) => other_jobs.unseen = Some(why),
            }
        }
        other_jobs
    }

    /// The other job that `path` seems to belong to, and what suggests so.
    pub fn owner_of(&self, path: &str) -> Option<(Target, &'static str)> {
        let writer = writer_of(path);
        let wrote = |id: &str| {
            writer.is_some_and(|writer| id.starts_with(writer))
                || path.split('/').any(|segment| segment == id)
        };
        let by_our_id = self.own_ids.iter().any(|id| wrote(id));
        let own_depth = closeness(path, self.own_directories);
        self.others.iter().find_map(|other| {
            let names_it = other
                .real_status_path()
                .is_some_and(|theirs| is_at(&theirs, path));
            // Old operators give every job the same ID, so a directory counts for more than an ID.
            let sign = if closeness(path, &stated_directories(other)) > own_depth {
                "it lies in that job's directory"
            } else if by_our_id {
                return None;
            } else if other.id().is_some_and(wrote) {
                "it has that job's ID"
            } else if names_it && other.live.spec.initial_path().is_none() {
                "that job's status names it"
            } else {
                return None;
            };
            Some((Target::of(other.object), sign))
        })
    }

    /// Whether no other job can have written to the directory that `path` is in.
    pub fn is_exclusive(&self, path: &str) -> bool {
        // A job that states no directory has the operator's default, which may be ours too.
        let may_share = |other: &Job| {
            stated_directories(other).is_empty()
                || closeness(path, &stated_directories(other)).is_some()
        };
        self.unseen.is_none() && !self.others.iter().any(may_share)
    }
}
