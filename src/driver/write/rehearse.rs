//! Runs the probes of a rehearsal, and removes them again.

use futures::future::join_all;

use crate::cluster::ApiError;
use crate::driver::facts::deadline::{Deadline, SHORTEST_LOOK};
use crate::driver::facts::fetch::facts_with;
use crate::driver::facts::observer::Observer;
use crate::driver::handle::Driver;
use crate::manifest;
use crate::model::{
    Action, Facts, Failure, Object, ProbeEnd, Progress, Rehearsal, RehearsalItem, Step, Target,
    Trial,
};
use crate::output::{Stream, text};
use crate::planning::options::{DryRun, WriteOptions};
use crate::planning::propose::propose;
use crate::planning::request::{Intent, WriteRequest};
use crate::planning::{probe, rehearsal};
use crate::systems::System;

impl Driver<'_> {
    /// `rehearse`: tries the release that `request` would deploy, and writes nothing to `live`.
    pub async fn rehearse_request(
        &self,
        live: &Object,
        request: &WriteRequest,
        from: Option<&str>,
        options: &WriteOptions,
    ) -> Result<RehearsalItem, Failure> {
        let (target, preview) = (Target::of(live), WriteOptions::preview(options.began));
        let intent = Intent {
            target: &target,
            request,
            options: &preview,
            interactive: false,
        };
        let facts = facts_with(&target, Some(live));
        let proposal = self.decide(facts, |facts| propose(&intent, facts)).await?;
        self.ui.learn(live, proposal.wanted_spec());
        if let Some(refusal) = rehearsal::refusal(&proposal) {
            return Ok(RehearsalItem::new(target, refusal));
        }
        let trial = rehearsal::trial(&proposal, from);
        let place = format!("context {}, namespace {}", self.context, target.namespace);
        self.ui
            .note(&format!("{target} ({place}): {}.", rehearsal::STEP));
        let mut result = if options.dry_run != DryRun::None {
            self.show_probes(proposal.system, &trial, options).await;
            Rehearsal::not_tried("this is a dry run, so no probe has run")
        } else if options.yes || self.ui.confirm("Go ahead?")? {
            self.rehearse(proposal.system, &trial, options).await
        } else {
            Rehearsal::not_tried("you said no, so no probe has run")
        };
        rehearsal::add_plan(&mut result, &proposal, &trial, options);
        Ok(RehearsalItem::new(target, result))
    }

    pub(super) async fn rehearse(
        &self,
        system: &dyn System,
        trial: &Trial,
        options: &WriteOptions,
    ) -> Rehearsal {
        let creations = match self.probes(system, trial, options).await {
            Ok(creations) => creations,
            Err(why) => return Rehearsal::not_tried(why),
        };
        let deadline = Deadline::after(probe::lifetime(options));
        let ends = join_all(creations.iter().map(|it| self.run_probe(it, deadline))).await;
        let judge = |facts: &Facts| system.judge_rehearsal(trial, &ends, facts);
        self.decide(Facts::default(), judge).await
    }

    /// Prints the Jobs that a rehearsal would create. They are the data of a dry run, unless a
    /// document is.
    pub(super) async fn show_probes(
        &self,
        system: &dyn System,
        trial: &Trial,
        options: &WriteOptions,
    ) {
        let creations = match self.probes(system, trial, options).await {
            Ok(creations) => creations,
            Err(why) => return self.ui.note(&format!("It cannot be rehearsed: {why}.")),
        };
        let is_human = self.ui.format.is_for_people();
        for creation in creations {
            if let Action::Create { body, .. } = &creation.action {
                let yaml = manifest::to_yaml(&self.ui.concealed(body));
                let document = format!("---\n{}", text::escape_in_document(yaml.trim_end()));
                self.ui.print(
                    if is_human { Stream::Out } else { Stream::Err },
                    &[document],
                );
            }
        }
    }

    async fn probes(
        &self,
        system: &dyn System,
        trial: &Trial,
        options: &WriteOptions,
    ) -> Result<Vec<Step>, String> {
        let decide = |facts: &Facts| system.probes(trial, facts);
        let probes = self.decide(Facts::default(), decide).await?;
        let target = Target::of(&trial.live);
        let creation = |probe| probe::creation(probe, &target, options);
        Ok(probes.into_iter().map(creation).collect())
    }

    async fn run_probe(&self, creation: &Step, deadline: Deadline) -> ProbeEnd {
        let Some(api) = self.cluster.api() else {
            return probe::not_tried("saved objects cannot run a pod");
        };
        let job = match api.act(&creation.action, false).await {
            Ok(Some(job)) => job,
            // If it was created all the same, the cluster removes it at its deadline.
            failed => {
                let error = failed.err().unwrap_or_else(ApiError::garbled);
                return probe::not_tried(&format!("cannot {}: {error}", creation.description));
            }
        };
        // The operator's defaults and the old spec can hold secrets too, and the answer may quote them.
        self.ui.learn(&job, job.spec());
        let end = self.await_probe(&job, deadline).await;
        // If this fails, the cluster removes the Job a little later.
        let deletion = Step::delete("delete the probe", &job);
        let soon = Deadline::after(SHORTEST_LOOK);
        soon.limit(api.act(&deletion.action, false)).await;
        end
    }

    async fn await_probe(&self, job: &Object, deadline: Deadline) -> ProbeEnd {
        let mut tracker = self.ui.tracker(format!("job/{}", job.name()));
        tracker.compact = true;
        let mut observer = Observer::new(self, Facts::default());
        let mut last = Progress::new("no answer from the API server");
        while !deadline.has_passed() {
            let look = observer.look(|facts| probe::end_of(job, facts));
            match deadline.limit(look).await {
                Some(Ok(end)) => return end,
                Some(Err(progress)) => last = progress,
                None => break,
            }
            tracker.update(&last);
            if let Err(failure) = observer.changed(None, deadline).await {
                return probe::not_tried(&failure.message);
            }
        }
        probe::not_tried(&format!("its time ran out ({})", last.summary))
    }
}
