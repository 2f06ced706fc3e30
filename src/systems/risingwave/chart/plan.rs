//! A write to a chart's release is judged like any other, and then left to Helm: a patch of the
//! workloads would be undone by its next upgrade, which after a migration is a downgrade.

use serde_json::Value;

use crate::model::image::Image;
use crate::model::{self, Facts, Finding, Object, Plan, Request, Revision, Severity, Suggestion};
use crate::systems::planning::Planning;
use crate::systems::risingwave::cluster::Cluster;
use crate::systems::risingwave::schema::Direction;
use crate::systems::risingwave::spec::Spec;
use crate::systems::risingwave::stores::Store;
use crate::systems::risingwave::{change, codes};

/// The plan for an upgrade or a rollback. It is always refused.
pub fn plan(planning: &Planning, cluster: &Cluster, facts: &Facts) -> Plan {
    let live = cluster.live;
    let (mut plan, command) = match planning.request {
        Request::Upgrade { wanted } => (
            change::upgrade(wanted, cluster, facts),
            upgrade_command(live, wanted),
        ),
        Request::Rollback(_) => rollback(planning, cluster, facts),
        _ => return planning.unsupported(),
    };
    // The spec shows only some of what replaces a pod, so any deploy may do that.
    for loss in Store::BOTH.map(|store| store.volatility(cluster.spec)) {
        let Some(loss) = loss else { continue };
        plan.findings.retain(|finding| finding.code != loss.code);
        plan.findings.push(loss);
    }
    let restarts =
        Spec(plan.spec.as_ref().unwrap_or(live.spec())).images() != cluster.spec.images();
    plan.restarts = restarts.then_some(true);
    plan.effect = if restarts {
        "Helm restarts every component; streaming stops until the cluster has recovered"
    } else {
        "Helm restarts each workload whose pods it changes; only meta's image, replicas and stores \
         are compared here"
    }
    .to_owned();
    plan.findings.extend(left_to_helm(live, command));
    plan
}

fn rollback(planning: &Planning, cluster: &Cluster, facts: &Facts) -> (Plan, Suggestion) {
    let (live, choice) = (cluster.live, &planning.choice);
    let history = helm(live, "history", []);
    let is_earlier = |revision: &&Revision| {
        revision.is_in_line() && Spec(revision.spec()).images() != cluster.spec.images()
    };
    let Some(target) = choice
        .revision
        .or(planning.past.timeline.iter().rfind(is_earlier))
    else {
        return (Plan::refused(choice.findings.clone()), history);
    };
    let wanted = match &target.seen.spec {
        model::KnownSpec::Whole(spec) => spec.clone(),
        model::KnownSpec::Program(program) => {
            let mut wanted = live.spec().clone();
            Spec(program).images().write_to(&mut wanted);
            wanted
        }
    };
    let mut plan = change::plan(&wanted, Direction::Back, cluster, facts);
    plan.findings
        .retain(|finding| ![codes::META_BACKUP, codes::VERSION_UNKNOWN].contains(&finding.code));
    // Helm goes back on all of a release's values, and not on the images alone.
    plan.findings
        .extend(change::moved_stores(Spec(&wanted), cluster));
    let objections = choice.findings.iter().cloned();
    plan.findings
        .extend(objections.map(|finding| finding.softened(Severity::Warning)));
    plan.toward = Some(target.number);
    let command = match target.seen.helm_revision {
        Some(number) => helm(live, "rollback", [number.to_string()]),
        None => history,
    };
    (plan, command)
}

/// The chart may be part of another, so which one to install is for the user to say.
fn upgrade_command(live: &Object, wanted: &Value) -> Suggestion {
    let command = helm(live, "upgrade", ["CHART".to_owned()]).args(["--reuse-values"]);
    let [from, to] = [live.spec(), wanted].map(|spec| Spec(spec).version().map(Image::parse));
    match (from, to) {
        (Some(from), Some(to @ Image { tag: Some(tag), .. }))
            if from.repository == to.repository && from != to =>
        {
            command.args(["--set".to_owned(), format!("image.tag={tag}")])
        }
        _ => command,
    }
}

fn helm<const N: usize>(live: &Object, verb: &str, more: [String; N]) -> Suggestion {
    Suggestion::program("helm", [verb, live.name()])
        .args(more)
        .args(["-n", live.namespace()])
}

/// The refusal, and what to run in place of the write.
fn left_to_helm(live: &Object, command: Suggestion) -> [Finding; 2] {
    let code = model::codes::HELM_CHART;
    // Argo CD renders the chart by itself, and leaves no release for Helm to work on.
    let refusal = if live.annotation("meta.helm.sh/release-name").is_some() {
        let message = "RisingWave's Helm chart installed it, so make the change with Helm, or in \
                       Git if a tool runs Helm for you";
        Finding::hard_blocker(code, message).next(command)
    } else {
        let message = "it was rendered from RisingWave's Helm chart, so change the chart's values \
                       and deploy them as before";
        Finding::hard_blocker(code, message)
    };
    let wait = Suggestion::plugin("wait", &model::Target::of(live));
    let message = "Helm does not see whether it comes up, so follow the change afterwards";
    [refusal, Finding::info(code, message).next(wait)]
}
