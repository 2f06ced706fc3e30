//! What `Probe.java` is told, and what it answers. The answer comes from a pod that ran the user's
//! code, so it is only ever compared and shown.

use serde::{Deserialize, Serialize};

use crate::health::log;
use crate::model::ProbeEnd;
use crate::systems::flink::resource::settings::Settings;

pub const SCRIPT: &str = include_str!("probe.sh");
pub const SOURCE: &str = include_str!("Probe.java");
const STARTED: &str = "STREAMOPS-PROBE-STARTED";
const REPORT: &str = "STREAMOPS-PROBE ";

/// The program to build, and the state to read.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Input {
    pub jar: Option<String>,
    /// Standalone mode and PyFlink find the program without the jar.
    pub jar_is_optional: bool,
    pub entry_class: Option<String>,
    pub args: Vec<String>,
    pub parallelism: i64,
    pub settings: Settings,
    /// The image must have a file system for each of these.
    pub directories: Vec<String>,
    /// A running job's directory of checkpoints, of which the latest is read.
    pub latest_in: Option<String>,
    /// What is read if that has none.
    pub state_path: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Report {
    /// The version of Flink in the image.
    pub flink: String,
    pub operators: Option<Vec<GraphOperator>>,
    pub program_error: Option<String>,
    pub settings_error: Option<String>,
    /// Why there is no graph, if that is no fault of the program's.
    pub not_tried: Option<String>,
    pub state: Option<StoredState>,
    pub state_error: Option<String>,
}

/// An operator in the graph that `main()` builds.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct GraphOperator {
    pub id: String,
    /// From `setUidHash`. Flink looks for state under this id first.
    pub uid_hash: Option<String>,
    pub name: Option<String>,
    /// The chain that it runs in.
    pub vertex: String,
    pub parallelism: i64,
    /// Negative if nothing sets it.
    max_parallelism: i64,
    pub key_serializer: Option<String>,
}

impl GraphOperator {
    /// The maximum parallelism, if the program or the settings fix it.
    pub fn fixed_maximum(&self) -> Option<i64> {
        (self.max_parallelism > 0).then_some(self.max_parallelism)
    }
}

/// The state that the new job would be given.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredState {
    pub path: Option<String>,
    pub checkpoint_id: Option<u64>,
    pub operators: Vec<StoredOperator>,
}

/// An operator's entry in a checkpoint. Something is unknown only where the old job's graph stands
/// in for the checkpoint's files.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredOperator {
    pub id: String,
    pub name: Option<String>,
    pub max_parallelism: Option<i64>,
    pub bytes: Option<u64>,
    pub has_state: Option<bool>,
    /// A stateless operator has empty subtasks if it is chained to a stateful one, and else none.
    pub has_subtasks: bool,
}

/// What became of one probe.
#[derive(Debug)]
pub enum Outcome {
    Reported(Box<Report>),
    /// A JobManager would not start from this pod either.
    CannotStart {
        why: String,
        is_the_image: bool,
    },
    NotTried(String),
}

impl Outcome {
    pub fn of(end: &ProbeEnd) -> Self {
        let (exit_code, text) = match end {
            ProbeEnd::Exited { code, log } => (code, log),
            ProbeEnd::CannotStart { why, is_the_image } => {
                return Self::CannotStart {
                    why: why.clone(),
                    is_the_image: *is_the_image,
                };
            }
            ProbeEnd::NotTried(why) => return Self::NotTried(why.clone()),
        };
        if let Some(line) = text.lines().rev().find_map(|it| it.strip_prefix(REPORT)) {
            // serde's message would quote the line.
            return serde_json::from_str(line).map_or_else(
                |_| Self::NotTried("the probe's answer cannot be read".to_owned()),
                Self::Reported,
            );
        }
        let said = log::excerpt(&text.replace(STARTED, "")).unwrap_or("is empty".to_owned());
        // The log's beginning may be cut off, so a long one cannot show that the probe never began.
        let has_begun = text.contains(STARTED) || log::may_be_cut(text);
        if text.contains("ClassNotFoundException: org.codehaus.janino") {
            Self::NotTried(
                "the image lacks Flink's flink-table-runtime jar, whose compiler the probe needs"
                    .to_owned(),
            )
        } else if has_begun || *exit_code == 0 {
            Self::NotTried(format!(
                "the probe exited with {exit_code} and no answer; its log {said}"
            ))
        } else {
            Self::CannotStart {
                why: format!("the image's entry point exits with {exit_code}; its log {said}"),
                is_the_image: false,
            }
        }
    }

    pub fn report(&self) -> Option<&Report> {
        match self {
            Self::Reported(report) => Some(report),
            Self::CannotStart { .. } | Self::NotTried(_) => None,
        }
    }

    pub fn graph(&self) -> Option<&[GraphOperator]> {
        self.report()?.operators.as_deref()
    }

    /// Why it has no graph.
    pub fn obstacle(&self) -> String {
        match self {
            Self::Reported(report) => [
                &report.program_error,
                &report.not_tried,
                &report.settings_error,
            ]
            .into_iter()
            .find_map(Option::as_deref)
            .map_or("the probe's answer has no graph".to_owned(), log::gist),
            Self::CannotStart { why, .. } | Self::NotTried(why) => why.clone(),
        }
    }
}
