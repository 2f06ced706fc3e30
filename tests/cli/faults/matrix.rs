//! Every fault at every request of every write: a seeded sample, or all of it.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use streamops_lab::faults::Call;

use super::case::{Fault, Passed, Reference};
use super::scenarios::{self, Scenario};
use crate::support::*;

/// Cases mostly wait, for an operator or a retry.
const WORKERS: usize = 8;
/// A lab keeps every namespace, and has only so many users.
const REQUESTS_PER_LAB: usize = 120;

/// Some faults at one request of one scenario.
struct Batch<'r> {
    reference: &'r Reference<'r>,
    at: &'r Call,
    faults: Vec<Fault>,
}

impl Batch<'_> {
    fn name(&self, fault: Fault) -> String {
        format!("{} {fault:?} at {}", self.reference.scenario.name, self.at)
    }
}

#[derive(Default)]
struct Tally {
    passed: Vec<(String, Passed)>,
    failures: Vec<String>,
}

impl Tally {
    fn run(
        &mut self,
        batches: &[Batch],
        lab_for: impl Fn(&Scenario) -> Lab + Sync,
        until: Option<Instant>,
    ) {
        let tally = Mutex::new(self);
        in_parallel(batches, |batch| {
            if until.is_some_and(|until| Instant::now() > until) {
                return;
            }
            let Batch {
                reference,
                at,
                faults,
            } = batch;
            let tried = catch_unwind(AssertUnwindSafe(|| {
                reference.try_faults(&lab_for(reference.scenario), at, faults)
            }));
            let panicked = "one of the cases at this request panicked: see above";
            let results = tried.unwrap_or_else(|_| vec![Err(panicked.to_owned()); faults.len()]);
            let mut tally = tally.lock().unwrap();
            for (fault, result) in faults.iter().zip(results) {
                let name = batch.name(*fault);
                match result {
                    Ok(passed) => {
                        println!("ok {name}: {passed:?}");
                        tally.passed.push((reference.scenario.name.clone(), passed));
                    }
                    Err(why) => {
                        println!("FAILED {name}: {why}");
                        tally.failures.push(name);
                    }
                }
            }
        });
    }

    fn conclude(&self, planned: usize) {
        let mut by_scenario = BTreeMap::<_, Vec<_>>::new();
        for (scenario, passed) in &self.passed {
            by_scenario
                .entry(scenario.as_str())
                .or_default()
                .push(*passed);
            by_scenario.entry("~ all").or_default().push(*passed);
        }
        println!(
            "{:32}{:>12}{:>14}{:>13}",
            "SCENARIO", "RODE IT OUT", "NEEDED RERUN", "NOT REACHED"
        );
        for (scenario, all) in by_scenario {
            let [rode, rerun, missed] =
                [Passed::RodeItOut, Passed::NeededRerun, Passed::NotReached]
                    .map(|kind| all.iter().filter(|passed| **passed == kind).count());
            println!("{scenario:32}{rode:>12}{rerun:>14}{missed:>13}");
        }
        println!(
            "{} of {planned} cases ran, and {} failed",
            self.passed.len() + self.failures.len(),
            self.failures.len()
        );
        assert!(self.failures.is_empty(), "failed: {:#?}", self.failures);
        assert!(
            self.passed
                .iter()
                .any(|(_, passed)| *passed != Passed::NotReached),
            "no fault was injected"
        );
    }
}

fn in_parallel<'i, I: Sync, T: Send>(items: &'i [I], work: impl Fn(&'i I) -> T + Sync) -> Vec<T> {
    let (waiting, done) = (
        Mutex::new(items.iter().enumerate()),
        Mutex::new(BTreeMap::new()),
    );
    std::thread::scope(|scope| {
        for _ in 0..WORKERS {
            scope.spawn(|| {
                while let Some((index, item)) =
                    { waiting.lock().map(|mut waiting| waiting.next()).unwrap() }
                {
                    let result = work(item);
                    done.lock().unwrap().insert(index, result);
                }
            });
        }
    });
    done.into_inner().unwrap().into_values().collect()
}

fn setting(name: &str) -> String {
    std::env::var(format!("STREAMOPS_FAULTS_{name}")).unwrap_or_default()
}

/// A case's place in the order that the seed gives.
fn rank(name: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    (setting("SEED"), name).hash(&mut hasher);
    hasher.finish()
}

fn shared_lab(scenario: &Scenario) -> Lab {
    Lab::shared_with(scenario.crds)
}

fn batches<'r>(reference: &'r Reference) -> impl Iterator<Item = Batch<'r>> {
    reference.calls.iter().map(move |at| Batch {
        reference,
        at,
        faults: Fault::all_for(at),
    })
}

/// Where a fault can do most harm, first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Change,
    Record,
    Read,
}

fn place(call: &Call) -> Place {
    match call.is_write {
        true if call.label.contains(" secrets") => Place::Record,
        true => Place::Change,
        false => Place::Read,
    }
}

/// For each scenario, one fault where it can do most harm. Every third scenario gets another,
/// anywhere.
#[test]
fn a_seeded_sample_of_faults_breaks_no_write() {
    let scenarios = scenarios::all();
    let references = in_parallel(&scenarios, |scenario| {
        Reference::run(scenario, &shared_lab(scenario))
    });
    let cases = |reference| {
        batches(reference).flat_map(
            |Batch {
                 reference,
                 at,
                 faults,
             }| {
                faults.into_iter().map(move |fault| Batch {
                    reference,
                    at,
                    faults: vec![fault],
                })
            },
        )
    };
    let drawn = |case: &Batch| rank(&case.name(case.faults[0]));
    let harmful = references
        .iter()
        .filter_map(|it| cases(it).min_by_key(|case| (place(case.at), drawn(case))));
    let anywhere = references
        .iter()
        .step_by(3)
        .filter_map(|it| cases(it).min_by_key(drawn));
    let sample: Vec<_> = harmful.chain(anywhere).collect();
    let mut tally = Tally::default();
    tally.run(&sample, shared_lab, None);
    tally.conclude(sample.len());
}

/// The places come in the order of [`Place`], and within each in the seed's, so that a run cut
/// short is a fair share.
#[test]
#[ignore = "thousands of cases: see docs/development/faults.md"]
fn every_fault_at_every_request_breaks_no_write() {
    let until = setting("MINUTES")
        .parse()
        .ok()
        .map(|minutes: u64| Instant::now() + Duration::from_secs(60 * minutes));
    let holds_any = |name: &str, words: String| words.split(',').any(|word| name.contains(word));
    let mut scenarios = scenarios::all();
    scenarios.retain(|scenario| holds_any(&scenario.name, setting("SCENARIOS")));
    let references = in_parallel(&scenarios, |scenario| {
        Reference::run(scenario, &shared_lab(scenario))
    });
    let mut all: Vec<_> = references.iter().flat_map(batches).collect();
    for batch in &mut all {
        batch.faults = batch
            .faults
            .iter()
            .copied()
            .filter(|it| holds_any(&batch.name(*it), setting("CASES")))
            .collect();
    }
    all.retain(|batch| !batch.faults.is_empty());
    all.sort_by_cached_key(|batch| (place(batch.at), rank(&batch.name(Fault::Stall))));
    let planned = all.iter().map(|batch| batch.faults.len()).sum();
    let [changes, records, reads] = [Place::Change, Place::Record, Place::Read]
        .map(|it| all.iter().filter(|batch| place(batch.at) == it).count());
    println!(
        "{planned} cases, at {changes} changes, {records} writes of records and {reads} reads"
    );

    let mut tally = Tally::default();
    let mut shares = all.chunks(REQUESTS_PER_LAB);
    tally.run(shares.next().unwrap_or_default(), shared_lab, until);
    for share in shares {
        let labs = Mutex::new(BTreeMap::new());
        let lab_for = |it: &Scenario| {
            labs.lock()
                .unwrap()
                .entry(it.crds)
                .or_insert_with(|| Lab::start(it.crds))
                .clone()
        };
        tally.run(share, lab_for, until);
    }
    tally.conclude(planned);
}
