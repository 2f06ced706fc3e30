//! Says whether what is wrong is a failure yet.

use std::time::Duration;

use jiff::Timestamp;

use super::log;
use crate::model::{Facts, Finding, LogRequest, Severity, codes, time};

/// A rollout in which nothing has changed for this long will not move without a person.
pub const STALL: Duration = Duration::from_secs(600);

/// Something that is wrong now. One whose cause has gone is no symptom.
#[derive(Clone, Debug, PartialEq)]
pub struct Symptom {
    /// A few words for a summary line, without times that tick.
    pub summary: String,
    pub course: Course,
    /// `None` where the system has shown the evidence already.
    pub finding: Option<Finding>,
    /// The log of the container that failed. It is read only when the symptom is shown.
    pub log: Option<LogRequest>,
}

/// Whether a symptom can pass, and so when it becomes a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Course {
    /// It cannot pass.
    Final,
    /// It may pass, and has stood since then. It is a failure once `--error-grace` is over.
    Since(Timestamp),
    /// It withholds `Ready`, but waiting alone never makes it a failure.
    Inconclusive,
}

impl Symptom {
    pub fn new(summary: impl Into<String>, course: Course, finding: Finding) -> Self {
        Self {
            summary: summary.into(),
            course,
            finding: Some(finding),
            log: None,
        }
    }

    /// Its finding, and for a single target an excerpt of its log.
    pub fn into_findings(self, facts: &Facts) -> Vec<Finding> {
        let last_words = match self.log {
            Some(request) if !facts.in_set => log::last_words(request, facts),
            _ => None,
        };
        self.finding.into_iter().chain(last_words).collect()
    }

    /// Whether it cannot pass, or has outlasted `--error-grace`.
    pub fn is_failure(&self, facts: &Facts) -> bool {
        match self.course {
            Course::Final => true,
            Course::Since(since) => {
                facts.has_passed(time::after(since, facts.tolerance.error_grace))
            }
            Course::Inconclusive => false,
        }
    }
}

/// What a system sees of one resource at one moment.
#[derive(Debug, Default)]
pub struct Sample {
    /// The most telling first.
    pub symptoms: Vec<Symptom>,
    /// When something last moved in a rollout that is under way. `None` at rest, and where that
    /// cannot be seen.
    pub last_change: Option<Timestamp>,
    /// How long the operator itself would wait, where that is longer than usual.
    pub deadline: Duration,
}

/// What a [`Sample`] amounts to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Well,
    /// Something is wrong that may still pass; with its summary.
    Ailing(String),
    /// Something is wrong that cannot pass, or that has lasted; with its summary.
    Failed(String),
    /// Nothing shows a failure, but nothing moves either.
    Stalled,
}

/// A verdict with its evidence.
#[derive(Debug)]
pub struct Judgement {
    pub verdict: Verdict,
    pub findings: Vec<Finding>,
}

/// A failure outranks a stall, and a stall outranks a symptom that may still pass.
pub fn judge(sample: Sample, facts: &Facts) -> Judgement {
    // A user who raises `--error-grace` would not want a silent rollout to count as stalled sooner.
    let limit = STALL.max(sample.deadline).max(facts.tolerance.error_grace);
    let failure = sample
        .symptoms
        .iter()
        .find(|symptom| symptom.is_failure(facts));
    let stalled_since = sample
        .last_change
        .filter(|change| facts.has_passed(time::after(*change, limit)));
    let mut findings = Vec::new();
    let verdict = if let Some(failure) = failure {
        Verdict::Failed(failure.summary.clone())
    } else if let Some(since) = stalled_since {
        let message = format!(
            "nothing has moved since {since:.0}, which is more than {}",
            time::brief(limit)
        );
        findings.push(Finding::hard_blocker(codes::STALLED, message));
        Verdict::Stalled
    } else if let Some(symptom) = sample.symptoms.first() {
        Verdict::Ailing(symptom.summary.clone())
    } else {
        Verdict::Well
    };
    findings.extend(
        sample
            .symptoms
            .into_iter()
            .flat_map(|symptom| symptom.into_findings(facts)),
    );
    Judgement { verdict, findings }
}

impl Judgement {
    /// Makes blockers of the warnings about pods, for a system in which nothing else says that the
    /// rollout failed.
    pub fn blaming_pods(mut self) -> Self {
        for finding in self
            .findings
            .iter_mut()
            .filter(|finding| finding.code == codes::POD_FAILING)
        {
            finding.severity = Severity::Blocker;
        }
        self
    }
}
