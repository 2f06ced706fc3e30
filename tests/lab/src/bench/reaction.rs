//! How soon the plugin acts on a change in the cluster.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::measure::{Programs, Run, Samples, interleave, report};
use crate::Change;
use crate::flink::{FlinkOperator, Release, manifests};
use crate::risingwave::{self, Operator, PAUSE};
use crate::{Crds, Kubelet, Lab, Object, eventually, kind};

const ROUNDS: usize = 7;
/// Long enough for a program that polled to show it.
const IDLE: Duration = Duration::from_secs(1);
/// For the rest of a program's watches to open, and for a pod to terminate while it watches.
const MOMENT: Duration = Duration::from_millis(300);

pub fn exit(programs: &Programs, lab: &Lab) -> Result<()> {
    let namespace = lab.namespace();
    let (_kubelet, flink) = (
        namespace.kubelet(),
        namespace.run(FlinkOperator::new(Release::V1_15)),
    );
    flink.deploy(&manifests::application("orders", "orders:1", "savepoint"));
    flink.pause();
    let user = namespace.admin();
    let runs = [
        programs.plugin(user, "wait flinkdeployment/orders"),
        programs.kubectl(
            user,
            "wait flinkdeployment/orders --for=jsonpath={.status.jobStatus.state}=RUNNING",
        ),
    ];
    let set_state = |state| {
        namespace.patch_status(
            kind::FLINK_DEPLOYMENT,
            "orders",
            json!({"jobStatus": {"state": state}}),
        )
    };
    let since = |mark| lab.requests(&user.name, mark..lab.request_mark());
    let mut while_idle = Vec::new();
    let samples = interleave(&runs, ROUNDS, |run| {
        set_state("CREATED");
        let (mark, mut child) = (lab.request_mark(), run.command().spawn()?);
        eventually("a watch", || {
            since(mark).iter().any(|request| request.verb == "watch")
        });
        std::thread::sleep(MOMENT);
        let mark = lab.request_mark();
        std::thread::sleep(IDLE);
        while_idle.extend(since(mark).iter().map(|_| run.name.clone()));
        ensure!(child.try_wait()?.is_none(), "{} did not wait", run.name);
        let sent = Instant::now();
        set_state("RUNNING");
        ensure!(child.wait()?.success(), "{} failed", run.name);
        Ok(sent.elapsed())
    })?;
    let polls = |_, run: &Run| {
        Ok(while_idle
            .iter()
            .filter(|name| **name == run.name)
            .count()
            .to_string())
    };
    report(
        "From sending the last status write to the exit",
        &runs,
        &samples,
        "Requests while idle",
        polls,
    )?;
    upgrade_exit(programs, lab)
}

/// A write also has its record to close.
fn upgrade_exit(programs: &Programs, lab: &Lab) -> Result<()> {
    let namespace = lab.namespace();
    let (_kubelet, recorder) = (namespace.kubelet(), risingwave::recorder(&namespace));
    let _operator = Operator::stand_in(
        std::slice::from_ref(&namespace),
        risingwave::Release::Newest,
    );
    namespace.apply(&risingwave::cluster("db", "v2.0.0"));
    risingwave::wait_until_rolled_out(&namespace, "db");
    let mut patch = 0;
    let samples = interleave(&[()], ROUNDS, |()| {
        patch += 1;
        programs
            .plugin(
                namespace.admin(),
                &format!("upgrade risingwave/db --to-version v2.0.{patch} --yes"),
            )
            .time()?;
        let ended = Instant::now();
        let is_status =
            |change: &Change| change.object["kind"] == "RisingWave" && change.seen < ended;
        Ok(ended
            - recorder
                .changes()
                .into_iter()
                .rfind(is_status)
                .context("no status write")?
                .seen)
    })?;
    say(
        "From a watch showing the last status write to the exit of `upgrade`",
        &samples[0],
    );
    Ok(())
}

/// Meta is down from when its old pod is told to stop. Only one stretch of that is the plugin's:
/// from that pod's end until the operator is let go on.
pub fn outage(programs: &Programs) -> Result<()> {
    let lab = Lab::try_start(&[Crds::RisingWave0_2, Crds::Kruise])?;
    let samples = interleave(&[()], ROUNDS, |()| {
        let namespace = lab.namespace();
        let _kubelet = namespace.run(Kubelet::default().terminating_for(MOMENT));
        let recorder = risingwave::recorder(&namespace);
        let mut operator = Operator::stand_in(
            std::slice::from_ref(&namespace),
            risingwave::Release::V0_2_4,
        );
        namespace.apply(&risingwave::old_cluster("db"));
        risingwave::wait_until_rolled_out(&namespace, "db");
        programs
            .plugin(
                namespace.admin(),
                "migrate meta risingwave/db --prepare --yes",
            )
            .time()?;
        operator.replace(risingwave::Release::V0_2_5);
        programs
            .plugin(namespace.admin(), "migrate meta risingwave/db --yes")
            .time()?;

        let is_old_meta = |change: &Change| {
            change.object["kind"] == "Pod" && change.object.name().starts_with("db-meta-")
        };
        let mut changes = recorder.changes().into_iter();
        let gone = changes
            .find(|change| change.deleted && is_old_meta(change))
            .context("no meta pod ended")?;
        let is_let_go = |change: &Change| {
            change.object["kind"] == "RisingWave" && change.object.annotation(PAUSE).is_none()
        };
        Ok(changes
            .find(is_let_go)
            .context("the pause was not lifted")?
            .seen
            - gone.seen)
    })?;
    say(
        "From the end of the old meta's pod until the pause is lifted",
        &samples[0],
    );
    Ok(())
}

fn say(what: &str, samples: &Samples) {
    println!(
        "\n{what} ({ROUNDS} runs): median {:.1} ms, range {}",
        samples.median(),
        samples.range()
    );
}
