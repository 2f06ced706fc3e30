//! One fault at one request of one scenario, and what must hold afterwards.

use std::time::{Duration, Instant};

use streamops_lab::faults::{Call, Proxy, Treatment};

use super::scenarios::Scenario;
use super::stage::Stage;
use crate::support::*;

/// The transport sends a read this often before its caller hears of a server error.
const SENDS_OF_A_READ: usize = 4;
const SETTLING: Duration = Duration::from_secs(20);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    KillBefore,
    KillAfter,
    DropReply,
    Status(u16),
    Stall,
}

impl Fault {
    /// Those that tend to end a run before it writes come first, and leave their stage to the next.
    pub fn all_for(call: &Call) -> Vec<Fault> {
        use Fault::*;
        let lasting = [
            KillBefore,
            KillAfter,
            Stall,
            Status(409),
            Status(410),
            Status(500),
        ];
        let passing = [Status(429), Status(503), Status(504)];
        lasting
            .into_iter()
            .chain(passing)
            .chain(call.is_write.then_some(DropReply))
            .collect()
    }

    fn kills(self) -> bool {
        matches!(self, Fault::KillBefore | Fault::KillAfter)
    }

    fn rule(self, at: Call) -> impl FnMut(&Call) -> Treatment + Send {
        let sends = if self == Fault::Status(500) && !at.is_write {
            SENDS_OF_A_READ
        } else {
            1
        };
        let mut is_dead = false;
        move |call| {
            // Nothing gets through between the chosen moment and the signal.
            if is_dead {
                return Treatment::Stall;
            }
            if call.label != at.label
                || !(at.occurrence..at.occurrence + sends).contains(&call.occurrence)
            {
                return Treatment::Pass;
            }
            is_dead = self.kills();
            match self {
                Fault::KillBefore | Fault::Stall => Treatment::Stall,
                Fault::KillAfter => Treatment::LandThenStall,
                Fault::DropReply => Treatment::LandThenHangUp,
                // A timeout is the one error after which the server may well have acted.
                Fault::Status(504) => Treatment::LandThenAnswer(504),
                Fault::Status(code) => Treatment::Answer(code),
            }
        }
    }
}

#[derive(Debug, PartialEq)]
struct EndState {
    asked: Vec<Value>,
    running: Value,
    records: Vec<Value>,
}

impl EndState {
    fn of(stage: &Stage) -> Self {
        Self {
            running: stage.running(),
            asked: stage.asked(),
            records: stage.records(),
        }
    }

    fn differences(&self, expected: &Self) -> String {
        let parts = |state: &Self| {
            [
                json!(state.asked),
                state.running.clone(),
                json!(state.records),
            ]
        };
        let pairs = parts(self)
            .into_iter()
            .zip(parts(expected))
            .filter(|(found, expected)| found != expected);
        pairs
            .map(|(found, expected)| format!("\n  found    {found}\n  expected {expected}"))
            .collect()
    }
}

/// An undisturbed run: its requests are the places for faults, and its end is the standard.
pub struct Reference<'s> {
    pub scenario: &'s Scenario,
    pub calls: Vec<Call>,
    end: EndState,
}

/// What became of a case that broke no rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passed {
    /// The run that met the fault still ended as an undisturbed one does.
    RodeItOut,
    NeededRerun,
    /// How often a wait reads depends on the operator's timing, so this run did not make the
    /// request.
    NotReached,
}

fn command(scenario: &Scenario, stage: &Stage) -> Plugin {
    stage.plugin(&format!(
        "{} --yes --request-id once --timeout 100s",
        scenario.words
    ))
}

impl<'s> Reference<'s> {
    pub fn run(scenario: &'s Scenario, lab: &Lab) -> Self {
        let stage = (scenario.set)(lab);
        let proxy = Proxy::start(lab, &stage.user, |_| Treatment::Pass);
        command(scenario, &stage)
            .user(proxy.user())
            .run()
            .exits(scenario.exit);
        let end = EndState::of(&stage);
        assert!(proxy.writes_sent() > 0, "{} wrote nothing", scenario.name);
        assert!(
            end.running[0]["mostMetas"].as_u64() <= Some(1),
            "{} ran two metas",
            scenario.name
        );
        Self {
            scenario,
            calls: proxy.calls(),
            end,
        }
    }

    /// Tries each fault at one request. A run that wrote nothing leaves its stage as it was, and
    /// then the next fault's run is its rerun.
    pub fn try_faults(
        &self,
        lab: &Lab,
        at: &Call,
        faults: &[Fault],
    ) -> Vec<Result<Passed, String>> {
        let mut untouched = None;
        let try_fault = |(index, fault): (usize, &Fault)| {
            let stage = untouched.take().unwrap_or_else(|| (self.scenario.set)(lab));
            let before = stage.asked();
            let proxy = Proxy::start(lab, &stage.user, fault.rule(at.clone()));
            let first = self.disturbed_run(&stage, &proxy, *fault, at);
            let passed = if proxy.struck().is_empty() {
                Passed::NotReached
            } else if first.code == Some(self.scenario.exit) {
                Passed::RodeItOut
            } else {
                Passed::NeededRerun
            };
            let mut broken = self.check_report(&stage, &first, &before);
            if proxy.writes_sent() == 0 && broken.is_ok() && index + 1 < faults.len() {
                untouched = Some(stage);
            } else {
                broken = broken.and_then(|()| self.check_rerun(&stage));
            }
            broken
                .map(|()| passed)
                .map_err(|why| format!("{why}\nThe disturbed run:\n{first}"))
        };
        faults.iter().enumerate().map(try_fault).collect()
    }

    fn disturbed_run(&self, stage: &Stage, proxy: &Proxy, fault: Fault, at: &Call) -> Outcome {
        let mut plugin = command(self.scenario, stage).user(proxy.user());
        if fault == Fault::Stall {
            plugin = plugin.arg("--request-timeout=3s");
        }
        let mut run = plugin.spawn();
        if !fault.kills() {
            return run.finish();
        }
        let is_due = || proxy.struck().iter().any(|call| call.label == at.label);
        eventually("the request, or the end of the run", || {
            is_due() || !run.is_running()
        });
        run.kill()
    }

    /// Whatever the disturbed run said must be true, at the moment that it ends.
    fn check_report(&self, stage: &Stage, run: &Outcome, before: &[Value]) -> Result<(), String> {
        let Some(code) = run.code else { return Ok(()) };
        let document: Value =
            serde_json::from_str(&run.stdout).map_err(|_| "stdout is not one JSON document")?;
        let outcomes = || {
            document
                .items("/items")
                .iter()
                .map(|item| item.text("/outcome"))
        };
        let claims_the_end = code == 0 || outcomes().any(|outcome| outcome == "rolled-back");
        let is_in_part = outcomes().any(|outcome| ["not-attempted", "refused"].contains(&outcome));
        match code {
            _ if claims_the_end => {
                let now = EndState {
                    records: self.end.records.clone(),
                    ..EndState::of(stage)
                };
                let differences = now.differences(&self.end);
                if differences.is_empty() {
                    Ok(())
                } else {
                    Err(format!("it reported an untrue end{differences}"))
                }
            }
            3 if stage.asked() != before => {
                Err("it exited 3, though it changed something".to_owned())
            }
            1 | 3 => Ok(()),
            4 if self.scenario.exit == 4 || is_in_part => Ok(()),
            5 => Err("it waited out its whole timeout".to_owned()),
            _ => Err(format!(
                "it exited {code}, though the rollout had nothing wrong with it"
            )),
        }
    }

    fn check_rerun(&self, stage: &Stage) -> Result<(), String> {
        let rerun = command(self.scenario, stage).run();
        if rerun.code != Some(self.scenario.exit) {
            return Err(format!(
                "the rerun did not exit {}\n{rerun}",
                self.scenario.exit
            ));
        }
        let began = Instant::now();
        loop {
            let differences = EndState::of(stage).differences(&self.end);
            if differences.is_empty() {
                return Ok(());
            }
            if began.elapsed() > SETTLING {
                return Err(format!(
                    "the end state is not that of an undisturbed run{differences}\n{rerun}"
                ));
            }
            std::thread::sleep(began.elapsed());
        }
    }
}
