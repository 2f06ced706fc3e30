//! FlinkBlueGreenDeployment. Its template is a FlinkDeployment's spec, and its two sides are
//! FlinkDeployments, so each decision here is a side's own, with what the operator adds for the pair.
//! Only the parent is ever written to.

mod abort;
mod follow;
mod history;
mod pair;
mod plan;
mod status;

pub use follow::follow;
pub use history::{judge_run, observed_revisions, restore_points, run};
pub use pair::{check_spec, trial};
pub use plan::plan;
pub use status::{check, status};

#[cfg(test)]
mod tests;
