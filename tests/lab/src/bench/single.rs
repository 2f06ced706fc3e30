//! Commands on one resource, beside kubectl's and Helm's on a Deployment with as many revisions.

use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::measure::{Programs, Run, compare, interleave, report};
use crate::faults::SlowLink;
use crate::flink::{FlinkOperator, Release, manifests};
use crate::{Kubelet, Lab, Namespace, Running, User, kind};

const ROUNDS: usize = 31;
const SLOW_ROUNDS: usize = 11;
const REVISIONS: usize = 5;
const ROUND_TRIP: Duration = Duration::from_millis(50);
/// For the controllers to finish with one rollback before the next is timed.
const CALM: Duration = Duration::from_millis(300);
const JOB: &str = "flinkdeployment/orders";

struct Scene {
    namespace: Namespace,
    flink: Running<FlinkOperator>,
    _kubelet: Running<Kubelet>,
}

impl Scene {
    fn set(programs: &Programs, lab: &Lab) -> Result<Self> {
        let namespace = lab.namespace();
        let (_kubelet, flink) = (
            namespace.kubelet(),
            namespace.run(FlinkOperator::new(Release::V1_15)),
        );
        flink.deploy(&manifests::application("orders", "orders:1", "savepoint"));

        let chart = namespace.folder().join("web");
        std::fs::create_dir_all(chart.join("templates"))?;
        std::fs::write(
            chart.join("Chart.yaml"),
            "apiVersion: v2\nname: web\nversion: 1.0.0\n",
        )?;
        std::fs::write(
            chart.join("templates/web.yaml"),
            deployment("web", "{{ .Values.tag }}").to_string(),
        )?;
        for revision in 1..=REVISIONS {
            let release = format!(
                "upgrade --install web {} --set tag={revision}",
                chart.display()
            );
            programs.helm(namespace.admin(), &release).time()?;
            namespace.apply(&deployment("shop", &revision.to_string()));
            programs
                .plugin(
                    namespace.admin(),
                    &format!("upgrade {JOB} --image orders:{revision} --yes"),
                )
                .time()?;
        }
        Ok(Self {
            namespace,
            flink,
            _kubelet,
        })
    }

    fn reads<'p>(&self, programs: &'p Programs, user: &User, server: &str) -> Vec<Run<'p>> {
        let url = format!(
            "{server}{}",
            self.namespace.api().path(kind::FLINK_DEPLOYMENT, "orders")
        );
        vec![
            programs.curl(self.namespace.lab(), user, &[url]),
            programs.plugin(user, &format!("history {JOB}")),
            programs.plugin(user, &format!("status {JOB}")),
            programs.plugin(user, "status orders"),
            programs.kubectl(user, &format!("streamops history {JOB}")),
            programs.kubectl(user, "rollout history deployment/shop"),
            programs.helm(user, "history web"),
        ]
    }
}

fn deployment(name: &str, tag: &str) -> serde_json::Value {
    let pod = json!({"containers": [{"name": name, "image": format!("{name}:{tag}")}]});
    json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name},
        "spec": {"selector": {"matchLabels": {"app": name}}, "template": {"metadata": {"labels": {"app": name}}, "spec": pod}},
    })
}

pub fn start(programs: &Programs, lab: &Lab) -> Result<()> {
    let (user, mark) = (lab.admin(), lab.request_mark());
    let mut runs = Vec::from(
        ["--help", "completion bash", "__complete ro"].map(|words| programs.plugin(user, words)),
    );
    runs.push(programs.kubectl(user, "streamops --help"));
    compare("Help and static completion", &runs, ROUNDS)?;
    println!(
        "\nRequests: {}",
        lab.requests(&user.name, mark..lab.request_mark()).len()
    );
    Ok(())
}

pub fn reads(programs: &Programs, lab: &Lab) -> Result<()> {
    let scene = Scene::set(programs, lab)?;
    let user = scene.namespace.admin();
    let near = compare(
        "One resource",
        &scene.reads(programs, user, lab.server()),
        ROUNDS,
    )?;

    let link = SlowLink::start(lab, user, ROUND_TRIP)?;
    let runs = scene.reads(programs, &link.user, &link.server);
    let far = interleave(&runs, SLOW_ROUNDS, Run::time)?;
    // curl makes exactly two round trips, one for TLS and one for its request, and so shows what
    // one costs.
    let added = |index: usize| far[index].median() - near[index].median();
    let round_trips = |index, _: &Run| Ok(format!("{:.1}", added(index) / (added(0) / 2.0) - 1.0));
    report(
        "One resource, 50 ms away",
        &runs,
        &far,
        "Round trips after TLS",
        round_trips,
    )
}

pub fn rollback(programs: &Programs, lab: &Lab) -> Result<()> {
    let scene = Scene::set(programs, lab)?;
    let user = scene.namespace.admin();
    let words = format!("rollback {JOB} --wait=false --yes");
    let runs = [
        programs.plugin(user, &words),
        programs.kubectl(user, &format!("streamops {words}")),
        programs.kubectl(user, "rollout undo deployment/shop"),
        programs.helm(user, "rollback web"),
    ];
    let mut release = REVISIONS;
    let mut prepare = |run: &Run| {
        if run.name.contains(JOB) {
            release += 1;
            programs
                .plugin(
                    user,
                    &format!("upgrade {JOB} --image orders:{release} --yes"),
                )
                .time()?;
        }
        std::thread::sleep(CALM);
        anyhow::Ok(())
    };
    let settle = || drop(scene.flink.settled("orders"));
    let samples = interleave(&runs, ROUNDS, |run| {
        prepare(run).and_then(|()| run.time()).inspect(|_| settle())
    })?;
    report("Rollback", &runs, &samples, "Peak MiB", |_, run| {
        prepare(run)?;
        run.peak_memory()
            .map(|peak| format!("{peak:.1}"))
            .inspect(|_| settle())
    })
}
