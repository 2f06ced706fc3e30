//! The job's past: records, and a cluster that holds them.
//!
//! Revision N is what made generation N, so a higher live generation is somebody else's change.

use serde_json::{Value, json};

use super::command::{command, writing};
use super::job::{flink, running, spec, target};
use super::world::{World, patched, seconds_ago};
use crate::history::{Record, Store, Write, revision_id};
use crate::model::{
    Action, Health, KnownSpec, Object, Outcome, StateProof, Status, Verb, resources,
};
use crate::planning::ledger;
use crate::planning::request::WriteRequest;
use crate::planning::resource::ResourceWithHistory;
use crate::planning::status::status;

/// The UID of an earlier resource with the job's name.
pub const EARLIER_UID: &str = "uid-0";

/// The record of a command that succeeded ten minutes ago. It left the job on its `--image`, or
/// else on `v1`.
pub fn wrote(number: u32, line: &str) -> Record {
    let command = command(line);
    let wanted = match &command.request {
        WriteRequest::Upgrade(changes) => changes.apply(&spec("v1"), flink()).unwrap(),
        _ => spec("v1"),
    };
    let base = i64::from(number) - 1;
    let proposal = writing(running(&spec("v0"), base), wanted);
    let mut record = ledger::new_record(&command.intent(), &proposal, None, seconds_ago(600));
    // A savepoint is a resource of its own, and leaves the generation alone.
    let changes_spec = command.request.verb() != Verb::Savepoint;
    record.revision = number;
    record.generation = Some(base + i64::from(changes_spec));
    record.ended(Outcome::Succeeded).with_write(|write| {
        write.applied = true;
        write.changes_spec = changes_spec;
    })
}

/// The record of a successful `upgrade --image`.
pub fn upgraded(number: u32, image: &str) -> Record {
    wrote(number, &format!("upgrade --image={image}"))
}

/// The record of a version that something else deployed, and that was seen to run.
pub fn good(number: u32, image: &str) -> Record {
    Record {
        write: None,
        ..upgraded(number, image)
    }
}

impl Record {
    pub fn with_write(mut self, change: impl FnOnce(&mut Write)) -> Self {
        change(self.write.as_mut().unwrap());
        self
    }

    pub fn with_health(self, health: Health) -> Self {
        Self { health, ..self }
    }

    pub fn with_proof(self, proof: StateProof) -> Self {
        self.with_write(|write| write.proof = Some(proof))
    }

    pub fn on(self, image: &str) -> Self {
        let id = revision_id(&spec(image), flink());
        Self {
            id,
            spec: KnownSpec::Whole(spec(image)),
            ..self
        }
    }

    pub fn minutes_old(self, minutes: i64) -> Self {
        Self {
            time: Some(seconds_ago(minutes * 60)),
            ..self
        }
    }

    pub fn ended(self, outcome: Outcome) -> Self {
        let health = match outcome {
            Outcome::Succeeded => Health::Good,
            Outcome::Failed | Outcome::TimedOut => Health::Failed,
            Outcome::RolledBack => Health::RolledBack,
            _ => Health::Unknown,
        };
        self.with_health(health)
            .with_write(|write| write.outcome = Some(outcome))
    }

    /// It started well, and failed within `--stable-for`.
    pub fn relapsed(self) -> Self {
        Self {
            relapsed: true,
            ..self.ended(Outcome::Failed)
        }
    }

    /// Its run was killed after the write.
    pub fn open(self) -> Self {
        self.with_health(Health::Unknown)
            .with_write(|write| write.outcome = None)
    }

    /// Its run was killed before it could note that the write had landed, if it did.
    pub fn intended(self) -> Self {
        Self {
            generation: None,
            ..self.open().with_write(|write| write.applied = false)
        }
    }

    /// It is about an earlier resource of the same name.
    pub fn of_earlier_life(self) -> Self {
        Self {
            uid: EARLIER_UID.into(),
            ..self
        }
    }

    /// Its write deletes the earlier resource, and creates the present one.
    pub fn recreating(self) -> Self {
        self.with_write(|write| (write.recreates, write.base_uid) = (true, EARLIER_UID.into()))
    }

    /// The Secret that holds it.
    pub fn to_secret(&self) -> Object {
        let Action::Create { body, .. } = Store::Secret.create(&target(), self) else {
            panic!("a record is stored by creating it");
        };
        Object::new(resources::SECRETS, body).unwrap()
    }
}

/// A cluster where revision 1 ran `v1` and these records followed. The job runs what the last write
/// that landed asked for.
pub fn after(later: impl IntoIterator<Item = Record>) -> World {
    let records: Vec<_> = [good(1, "v1")].into_iter().chain(later).collect();
    let last = records
        .iter()
        .rfind(|record| record.generation.is_some())
        .unwrap();
    let live = running(last.spec.value(), last.generation.unwrap());
    World::of(records.iter().map(Record::to_secret).chain([live]))
}

impl World {
    pub fn with_job(self, live: Object) -> Self {
        let mut world = self.without_job();
        world.objects.push(live);
        world
    }

    pub fn without_job(mut self) -> Self {
        self.objects
            .retain(|object| object.resource != target().resource);
        self
    }

    /// The job after a JSON merge patch.
    pub fn with_job_patched(self, patch: Value) -> Self {
        let live = patched(&self.resource().live.unwrap(), patch);
        self.with_job(live)
    }

    /// The job has since come to run this image.
    pub fn now_running(self, image: &str, generation: i64) -> Self {
        self.with_job(running(&spec(image), generation))
    }

    /// The spec has since been changed to this image, and the operator has not acted on that.
    pub fn now_asking_for(self, image: &str, generation: i64) -> Self {
        self.with_job_patched(
            json!({"metadata": {"generation": generation}, "spec": {"image": image}}),
        )
    }

    /// The record with this number can no longer be opened.
    pub fn with_damaged_record(mut self, number: u32) -> Self {
        for object in &mut self.objects {
            if Store::Secret
                .open(object)
                .is_some_and(|stored| stored.number == number)
            {
                *object = patched(object, json!({"data": null}));
            }
        }
        self
    }

    /// The job's status as `wait` sees it, having first seen the job as in `earlier`.
    pub fn status_after(&self, earlier: Option<&World>) -> Status {
        let first_seen = earlier.and_then(|earlier| earlier.resource().live);
        let live = self.resource().live.unwrap();
        self.decide(|facts| status(flink(), &live, first_seen.as_ref(), facts))
    }

    /// The job with its history, as every command loads it.
    pub fn resource(&self) -> ResourceWithHistory {
        self.decide(|facts| ResourceWithHistory::load(&target(), facts))
            .unwrap()
    }
}
