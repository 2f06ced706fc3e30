//! What the operator will do, in the words of a plan.

use super::predict::JobUpgrade;
use crate::systems::flink::resource::diff::DiffType;
use crate::systems::flink::resource::spec::{self, ParsedSpec, Spec};
use serde_json::Value;

impl JobUpgrade {
    /// Describes the upgrade for a plan. With `suspending`, the job is only stopped.
    pub fn effect(&self, suspending: bool) -> String {
        let (stop, start) = match self {
            JobUpgrade::Nothing => {
                return "no restart: the operator has nothing to deploy".to_owned();
            }
            JobUpgrade::OnResume => {
                return "none yet: the job stays suspended, and the change takes effect when it \
                        is resumed"
                    .to_owned();
            }
            JobUpgrade::InPlace => return "scale: the job is rescaled in place".to_owned(),
            JobUpgrade::First => return "the first deployment".to_owned(),
            JobUpgrade::SessionRestart => {
                return "upgrade: the session cluster is deleted and created again, with no \
                        savepoints of its jobs"
                    .to_owned();
            }
            JobUpgrade::Waits(why) => return format!("none for now: {why}"),
            JobUpgrade::Stuck(why) => {
                return format!("none: the operator would not start the job again, because {why}");
            }
            JobUpgrade::Unknown(why) => return format!("cannot tell: {why}"),
            JobUpgrade::Redeploy => (
                "stops the job with no savepoint and deletes its HA metadata",
                "from initialSavepointPath",
            ),
            JobUpgrade::Empty | JobUpgrade::ResumeEmpty => {
                ("stops the job and drops its state", "empty")
            }
            JobUpgrade::Savepoint => ("stops the job with a savepoint", "from that savepoint"),
            JobUpgrade::HaState => (
                "deletes the cluster and keeps its HA metadata",
                "from the latest checkpoint there",
            ),
            JobUpgrade::Cancel => ("cancels the job", "from its latest checkpoint"),
            JobUpgrade::Path(Some(_)) => ("finds the job stopped", "from the path in its status"),
            JobUpgrade::Path(None) => {
                ("finds the job stopped, with no path in its status", "empty")
            }
        };
        if suspending {
            format!("suspend: the operator {stop}; a resume starts it {start}")
        } else if *self == JobUpgrade::Redeploy {
            format!("savepoint redeploy: the operator {stop}, then starts it {start}")
        } else {
            format!("upgrade: the operator {stop}, then starts it {start}")
        }
    }
}

/// The kind of restart that going from one spec to another causes, in words. No status is
/// consulted.
pub fn effect_between(from: &Value, to: &Value) -> String {
    let Some((from, to)) = ParsedSpec::of(from.clone()).zip(ParsedSpec::of(to.clone())) else {
        return "cannot tell".to_owned();
    };
    // Recorded specs carry the nonces of their day, which a rollback would not bring back.
    let content = if spec::canonical(&from.raw) == spec::canonical(&to.raw) {
        DiffType::Ignore
    } else {
        from.change_to(&to).min(DiffType::Upgrade)
    };
    match content {
        DiffType::Ignore => JobUpgrade::Nothing.effect(false),
        DiffType::Scale => JobUpgrade::InPlace.effect(false),
        _ if to.spec.job.is_none() => {
            "upgrade: the session cluster is deleted and created again".to_owned()
        }
        _ => "upgrade: the job is stopped and started again, with the state that the live upgrade \
          mode keeps"
            .to_owned(),
    }
}

/// What would be lost if a GitOps tool put `synced` back. The operator redeploys on any nonce that
/// differs from the recorded one, even an older one.
pub fn sync_back_hazard(written: &Value, synced: &Value) -> Option<String> {
    let (written, synced) = (Spec::of(written)?, Spec::of(synced)?);
    let nonce = synced
        .redeploy_nonce()
        .filter(|nonce| Some(*nonce) != written.redeploy_nonce())?;
    Some(format!(
        "a sync back to savepointRedeployNonce {nonce} redeploys the job from {}, and discards \
         all state since; commit the new nonce and path before syncing resumes",
        synced.initial_path().unwrap_or("no savepoint")
    ))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::{assert_rows, merged, spec};

    fn redeploy(nonce: i64) -> Value {
        json!({"job": {"savepointRedeployNonce": nonce, "initialSavepointPath": "s3://b/savepoint-1"}})
    }

    #[test]
    fn the_effect_between_two_revisions_leaves_their_nonces_out() {
        let effect = |patch| {
            let effect = effect_between(&spec("app:1"), &merged(spec("app:1"), patch));
            effect.split(':').next().unwrap().to_owned()
        };
        assert_rows([
            ("an image", effect(json!({"image": "app:2"})), "upgrade"),
            (
                "a restart nonce",
                effect(json!({"restartNonce": 1})),
                "no restart",
            ),
            ("a redeploy nonce", effect(redeploy(1)), "no restart"),
            ("a garbled spec", effect(json!({"job": 1})), "cannot tell"),
        ]);
    }

    #[test]
    fn a_sync_back_costs_state_only_with_another_redeploy_nonce() {
        let written = merged(spec("app:1"), redeploy(2));
        let costs = |patch| sync_back_hazard(&written, &merged(spec("app:1"), patch)).is_some();
        assert_rows([
            ("an older nonce", costs(redeploy(1)), true),
            ("the same nonce", costs(redeploy(2)), false),
            ("no nonce", costs(json!({})), false),
        ]);
    }
}
