//! Resources that Argo CD or Flux deploy. Both are only objects of minimal CRDs here, and a
//! stand-in that reverts.

use streamops_lab::flink::manifests::application;
use streamops_lab::flink::{FlinkOperator, Release};
use streamops_lab::gitops::SelfHealer;
use streamops_lab::object::{merged, parse};
use streamops_lab::{Kind, Running};

use crate::support::*;

const ARGO: &str = "argocd-controller";
const UPGRADE: &str = "upgrade flink/job --image app:2 -o json --dry-run";

/// A namespace in the lab that has Argo CD's, Flux's and other operators' CRDs.
pub fn among_neighbours() -> Namespace {
    Lab::shared_with(&[Crds::Flink1_15, Crds::Neighbours]).namespace()
}

struct Site {
    ns: Namespace,
    flink: Running<FlinkOperator>,
    _kubelet: Running<Kubelet>,
    manifest: Value,
}

/// A running job that `manager` applied with this metadata.
fn deploy(ns: Namespace, manager: &str, metadata: impl FnOnce(&str) -> Value) -> Site {
    let manifest = merged(
        application("job", "app:1", "savepoint"),
        json!({"metadata": metadata(ns.name())}),
    );
    let (_kubelet, flink) = (ns.kubelet(), ns.run(FlinkOperator::new(Release::V1_15)));
    ns.api().apply_as(manager, &manifest).unwrap();
    flink.settled("job");
    Site {
        ns,
        flink,
        _kubelet,
        manifest,
    }
}

fn tracked(application: &str, group_kind: &str, namespace: &str, name: &str) -> Value {
    let id = format!("{application}:{group_kind}:{namespace}/{name}");
    json!({"annotations": {"argocd.argoproj.io/tracking-id": id}})
}

/// Its Application has the name of the namespace, since tests share the lab.
fn under_argo() -> Site {
    deploy(among_neighbours(), ARGO, |ns| {
        tracked(ns, "flink.apache.org/FlinkDeployment", ns, "job")
    })
}

fn create(ns: &Namespace, kind: Kind, name: &str, rest: Value) -> Value {
    ns.apply(&merged(
        json!({"apiVersion": kind.api_version, "kind": kind.kind, "metadata": {"name": name}}),
        rest,
    ))
}

fn self_healing() -> Value {
    json!({"spec": {"syncPolicy": {"automated": {"prune": true, "selfHeal": true}}}})
}

fn flux_labels(group: &'static str) -> impl FnOnce(&str) -> Value {
    move |ns| {
        let key = |name| format!("{group}.toolkit.fluxcd.io/{name}");
        json!({"labels": {key("name"): "shop", key("namespace"): ns}})
    }
}

fn owner_codes(outcome: &Outcome) -> Vec<String> {
    outcome
        .finding_codes()
        .into_iter()
        .filter(|code| code.starts_with("gitops-") || code == "helm-owned")
        .collect()
}

#[test]
fn a_rollback_that_argo_cd_would_undo_is_refused_until_its_owners_are_paused() {
    let Site { ns, flink, .. } = &under_argo();
    let set = create(
        ns,
        kind::ARGO_APPLICATION_SET,
        "jobs",
        json!({
            "metadata": tracked(&format!("{}_root", ns.name()), "argoproj.io/ApplicationSet", ns.name(), "jobs"),
            "spec": {"ignoreApplicationDifferences": [{"jsonPointers": ["/spec/source/targetRevision"]}]},
        }),
    );
    let manages_itself = json!({"metadata": tracked(&format!("{}_root", ns.name()), "argoproj.io/Application", ns.name(), "root")});
    create(
        ns,
        kind::ARGO_APPLICATION,
        "root",
        merged(self_healing(), manages_itself),
    );
    let generated = json!({"metadata": {"ownerReferences": [set.owner_reference()]}});
    create(
        ns,
        kind::ARGO_APPLICATION,
        ns.name(),
        merged(self_healing(), generated),
    );
    flink.change("job", json!({"image": "app:2-crash"}));
    flink.wait_for(
        "job",
        "/status/reconciliationStatus/lastReconciledSpec",
        "app:2-crash",
    );
    flink.wait_for("job", "/status/reconciliationStatus/state", "DEPLOYED");

    let refused = ns
        .streamops("rollback job --yes -o json")
        .exits(3)
        .writes_nothing();
    let [blocker] = &refused.findings_of("gitops-will-revert")[..] else {
        panic!("{refused}")
    };
    assert!(
        blocker
            .text("/message")
            .contains(&format!("Application {0}/{0} will undo", ns.name())),
        "{refused}"
    );

    let patch = pasted_plugin(ns, &refused.findings_of("commit-instead")[0])
        .run()
        .succeeds()
        .writes_nothing();
    assert_eq!(
        parse(&patch.stdout).unwrap()[0]["spec"],
        json!({"image": "app:1"}),
        "{patch}"
    );

    let parents = refused.findings_of("gitops-parent");
    let [root, set] = &parents[..] else {
        panic!("{refused}")
    };
    assert!(
        root.text("/message").contains("/root manages")
            && set.text("/message").contains("/jobs manages")
    );
    [root, set, blocker]
        .into_iter()
        .for_each(|finding| paste_kubectl(ns, finding));
    assert_eq!(
        ns.get(kind::ARGO_APPLICATION_SET, "jobs")
            .items("/spec/ignoreApplicationDifferences")
            .len(),
        2
    );
    let done = ns
        .streamops("rollback job --yes -o json")
        .succeeds()
        .item_has("/version", "app:1");
    assert_eq!(owner_codes(&done), ["gitops-owned"]);
}

#[test]
fn a_sync_back_to_an_older_nonce_would_rewind_the_state() {
    let Site { ns, flink, .. } = &under_argo();
    create(ns, kind::ARGO_APPLICATION, ns.name(), self_healing());
    let [old, new] =
        ["old", "new"].map(|name| format!("file:///flink-data/job/savepoints/savepoint-{name}"));
    flink.add_savepoint(&old, 1, 10);
    let restore = format!("restore job --from {new} --yes -o json");
    ns.streamops(&restore)
        .exits(3)
        .finds("gitops-will-revert")
        .never_says("sync-back-loses-state");

    flink.change(
        "job",
        json!({"job": {"savepointRedeployNonce": 1, "initialSavepointPath": old}}),
    );
    flink.settled("job");
    let refused = ns
        .streamops(&restore)
        .exits(3)
        .writes_nothing()
        .finds("sync-back-loses-state");
    assert!(
        refused.findings_of("sync-back-loses-state")[0]
            .text("/message")
            .contains(&old),
        "{refused}"
    );
}

#[test]
fn an_application_blocks_only_while_it_would_sync() {
    let Site { ns, .. } = &under_argo();
    ns.streamops(UPGRADE)
        .exits(3)
        .finds("gitops-may-revert")
        .says("not in this cluster");
    for (automated, code) in [
        (json!({"selfHeal": true}), "gitops-will-revert"),
        (json!({"selfHeal": true, "enabled": false}), "gitops-owned"),
        (json!(null), "gitops-owned"),
        (json!({"prune": true}), "gitops-owned"),
    ] {
        create(
            ns,
            kind::ARGO_APPLICATION,
            ns.name(),
            json!({"spec": {"project": "p", "syncPolicy": {"retry": {}, "automated": automated}}}),
        );
        let outcome = ns
            .streamops(UPGRADE)
            .exits(if code == "gitops-owned" { 0 } else { 3 });
        assert_eq!(owner_codes(&outcome), [code], "{automated}");
    }
    let status =
        json!({"sync": {"revision": "b"}, "operationState": {"syncResult": {"revision": "a"}}});
    ns.set_status(kind::ARGO_APPLICATION, ns.name(), status);
    ns.streamops(UPGRADE)
        .exits(3)
        .says("has not synced its latest commit");

    let user = ns.user(&[(
        "*",
        "pods events secrets configmaps services/proxy *.apps *.flink.apache.org",
    )]);
    ns.plugin(UPGRADE)
        .user(&user)
        .run()
        .exits(3)
        .finds("gitops-may-revert")
        .says("forbidden");
    ns.streamops("savepoint flink/job --dry-run").succeeds();
}

#[test]
fn the_common_instance_label_counts_only_where_an_application_deploys_the_resource() {
    let label = |ns: &str| json!({"labels": {"app.kubernetes.io/instance": ns}});
    let rights = [(
        "*",
        "pods events secrets configmaps services/proxy *.apps *.flink.apache.org",
    )];
    let Site { ns, .. } = &deploy(namespace(), "kubectl", label);
    for user in [ns.admin(), &ns.user(&rights)] {
        assert_eq!(
            owner_codes(&ns.plugin(UPGRADE).user(user).run().succeeds()),
            [""; 0]
        );
    }

    let Site { ns, .. } = &deploy(among_neighbours(), "kubectl", label);
    create(ns, kind::ARGO_APPLICATION, ns.name(), self_healing());
    assert_eq!(owner_codes(&ns.streamops(UPGRADE).succeeds()), [""; 0]);
    let deployed = json!({"group": "flink.apache.org", "kind": "FlinkDeployment", "namespace": ns.name(), "name": "job"});
    ns.set_status(
        kind::ARGO_APPLICATION,
        ns.name(),
        json!({"resources": [deployed]}),
    );
    ns.streamops(UPGRADE).exits(3).finds("gitops-will-revert");
    ns.plugin(UPGRADE)
        .user(&ns.user(&rights))
        .run()
        .exits(3)
        .finds("gitops-may-revert");

    // With a tracking label of another name, the field manager is all there is to go by.
    ns.patch(
        kind::FLINK_DEPLOYMENT,
        "job",
        json!({"metadata": {"labels": null}}),
    );
    ns.api()
        .apply_as(ARGO, &application("job", "app:1", "savepoint"))
        .unwrap();
    ns.streamops(UPGRADE).exits(3).finds("gitops-will-revert");
}

#[test]
fn a_resource_without_an_owner_costs_no_request() {
    let copied = |ns: &str| {
        tracked(
            "shop",
            "flink.apache.org/FlinkDeployment",
            ns,
            "another-job",
        )
    };
    let Site { ns, .. } = &deploy(among_neighbours(), "kubectl", copied);
    let outcome = ns.streamops(UPGRADE).succeeds();
    assert_eq!(owner_codes(&outcome), [""; 0]);
    let requests = outcome.requests();
    let is_about_owners = |uri: &str| {
        ["argoproj", "fluxcd", "helm"]
            .iter()
            .any(|word| uri.contains(word))
    };
    assert!(
        !requests.is_empty() && !requests.iter().any(|request| is_about_owners(&request.uri)),
        "{requests:#?}"
    );
}

#[test]
fn a_forced_change_that_flux_undoes_is_reported_as_reverted() {
    let Site {
        ns,
        flink,
        manifest,
        ..
    } = &deploy(
        among_neighbours(),
        "kustomize-controller",
        flux_labels("kustomize"),
    );
    create(
        ns,
        kind::FLUX_KUSTOMIZATION,
        "shop",
        json!({"spec": {"interval": "10m"}}),
    );
    let upgrade = "upgrade job --image app:2 --yes -o json";
    let owner = format!("Flux Kustomization {}/shop will undo", ns.name());
    let refused = ns
        .streamops(upgrade)
        .exits(3)
        .writes_nothing()
        .says(&owner)
        .says("every 10m");

    flink.pause();
    let healer = SelfHealer {
        manager: "kustomize-controller",
        kind: kind::FLINK_DEPLOYMENT,
        manifest: manifest.clone(),
    };
    let healer = ns.run(healer);
    let forced = ns
        .streamops(&format!("{upgrade} --accept gitops-will-revert"))
        .exits(4)
        .says(&owner);
    forced
        .item_has("/outcome", "superseded")
        .finds("reverted")
        .says("reverted by kustomize-controller");
    drop(healer);
    flink.resume();
    let history = ns.streamops("history job -o json").succeeds().items();
    assert!(
        history
            .iter()
            .any(|revision| revision["accepted"] == json!(["gitops-will-revert"])),
        "{history:#?}"
    );
    assert_eq!(history.last().unwrap()["version"], "app:1");

    paste_kubectl(ns, &refused.findings_of("gitops-will-revert")[0]);
    assert_eq!(
        owner_codes(&ns.streamops(upgrade).succeeds()),
        ["gitops-owned"]
    );
}

#[test]
fn a_helm_release_of_flux_blocks_only_with_drift_correction() {
    let Site { ns, .. } = &deploy(among_neighbours(), "helm-controller", |ns| {
        merged(
            flux_labels("helm")(ns),
            json!({"annotations": {"meta.helm.sh/release-name": "shop"}}),
        )
    });
    ns.streamops(UPGRADE).exits(3).finds("gitops-may-revert");
    create(
        ns,
        kind::FLUX_HELM_RELEASE,
        "shop",
        json!({"spec": {"driftDetection": {"mode": "warn"}}}),
    );
    assert_eq!(
        owner_codes(&ns.streamops(UPGRADE).succeeds()),
        ["gitops-owned"]
    );
    create(
        ns,
        kind::FLUX_HELM_RELEASE,
        "shop",
        json!({"spec": {"driftDetection": {"mode": "enabled"}}}),
    );
    let refused = ns.streamops(UPGRADE).exits(3).says("Flux HelmRelease");
    paste_kubectl(ns, &refused.findings_of("gitops-will-revert")[0]);
    ns.streamops(UPGRADE).succeeds().says("it is suspended");
}

#[test]
fn the_printed_patch_and_manifest_make_the_change_through_kubectl() {
    let Site {
        ns,
        flink,
        manifest,
        ..
    } = &under_argo();
    create(ns, kind::ARGO_APPLICATION, ns.name(), self_healing());
    let slots = r#"'spec.flinkConfiguration["taskmanager.numberOfTaskSlots"]=null'"#;
    let change = format!(
        "upgrade job --image app:2 --set spec.job.args=[\\\"on\\\",\\\"010\\\"] --set {slots} \
         --dry-run"
    );
    let changes = json!({"image": "app:2", "job": {"args": ["on", "010"]}, "flinkConfiguration": {"taskmanager.numberOfTaskSlots": null}});
    let wanted = merged(manifest["spec"].clone(), changes);

    let whole = ns
        .streamops(&format!("{change} -o manifest"))
        .succeeds()
        .writes_nothing();
    let metadata = json!({"name": "job", "namespace": ns.name()});
    let expected = json!({"apiVersion": manifest["apiVersion"], "kind": manifest["kind"], "metadata": metadata, "spec": wanted});
    assert_eq!(parse(&whole.stdout).unwrap(), [expected]);

    let patch = ns
        .streamops(&format!("{change} -o patch"))
        .succeeds()
        .writes_nothing();
    flink.pause();
    run_tool(
        ns,
        &ns.lab().kubectl(),
        &[
            "patch",
            "flinkdeployment/job",
            "--type",
            "merge",
            "-p",
            &patch.stdout,
        ],
    );
    assert_eq!(ns.get(kind::FLINK_DEPLOYMENT, "job")["spec"], wanted);
    let again = ns
        .streamops(&format!("{change} -o patch"))
        .succeeds()
        .stderr_has("nothing to commit");
    assert_eq!(again.stdout, "");
}

#[test]
fn a_change_that_is_unsafe_in_itself_is_not_printed_for_git() {
    let Site { ns, .. } = &under_argo();
    let unsafe_change =
        "upgrade job --image app:2 --set spec.job.upgradeMode=stateless --dry-run -o patch";
    assert_eq!(
        ns.streamops(unsafe_change)
            .exits(3)
            .stderr_has("--accept")
            .stdout,
        ""
    );
    ns.streamops("upgrade job --image app:2 --yes -o patch")
        .exits(2)
        .writes_nothing();
}

#[test]
fn an_application_that_lists_only_other_resources_is_a_namesake() {
    let Site { ns, .. } = &under_argo();
    create(ns, kind::ARGO_APPLICATION, ns.name(), self_healing());
    let listing = |name: &str| {
        let deployed = json!({"group": "flink.apache.org", "kind": "FlinkDeployment", "namespace": ns.name(), "name": name});
        ns.set_status(
            kind::ARGO_APPLICATION,
            ns.name(),
            json!({"resources": [deployed]}),
        );
        ns.streamops(UPGRADE).exits(3)
    };
    listing("other")
        .finds("gitops-may-revert")
        .never_says("kubectl patch");
    listing("job")
        .finds("gitops-will-revert")
        .says("kubectl patch");
}

#[test]
fn an_application_without_self_heal_still_syncs_a_new_source_or_for_its_set() {
    let Site { ns, .. } = &under_argo();
    let spec = json!({"source": {"path": "new"}, "syncPolicy": {"automated": {}}});
    create(ns, kind::ARGO_APPLICATION, ns.name(), json!({"spec": spec}));
    for (synced, code) in [("old", "gitops-will-revert"), ("new", "gitops-owned")] {
        let result = json!({"revision": "a", "source": {"path": synced}});
        let status = json!({"sync": {"revision": "a"}, "operationState": {"syncResult": result}});
        ns.set_status(kind::ARGO_APPLICATION, ns.name(), status);
        assert_eq!(owner_codes(&ns.streamops(UPGRADE)), [code]);
    }
    for (strategy, code) in [
        ("RollingSync", "gitops-may-revert"),
        ("AllAtOnce", "gitops-owned"),
    ] {
        let set = create(
            ns,
            kind::ARGO_APPLICATION_SET,
            "jobs",
            json!({"spec": {"strategy": {"type": strategy}}}),
        );
        let generated = json!({"metadata": {"ownerReferences": [set.owner_reference()]}, "spec": {"project": "p"}});
        create(ns, kind::ARGO_APPLICATION, ns.name(), generated);
        assert_eq!(owner_codes(&ns.streamops(UPGRADE))[0], code);
    }
}

#[test]
fn a_mark_that_flux_reads_from_its_source_counts_only_if_flux_applied_it() {
    let Site { ns, manifest, .. } = &deploy(
        among_neighbours(),
        "kustomize-controller",
        flux_labels("kustomize"),
    );
    create(
        ns,
        kind::FLUX_KUSTOMIZATION,
        "shop",
        json!({"spec": {"interval": "10m"}}),
    );
    let mark =
        json!({"metadata": {"annotations": {"kustomize.toolkit.fluxcd.io/ssa": "IfNotPresent"}}});
    ns.patch(kind::FLINK_DEPLOYMENT, "job", mark.clone());
    assert_eq!(owner_codes(&ns.streamops(UPGRADE)), ["gitops-will-revert"]);
    ns.api()
        .apply_as("kustomize-controller", &merged(manifest.clone(), mark))
        .unwrap();
    assert_eq!(owner_codes(&ns.streamops(UPGRADE)), ["gitops-owned"]);
}
