//! A migration under Flux's real kustomize-controller, which removes what a field manager of
//! kubectl's has added. The test stands in for Flux's source controller.

use std::path::Path;

use streamops_lab::process::{self, Supervised};
use streamops_lab::risingwave::wait_until_rolled_out;
use streamops_lab::{Kind, object::merged};

use super::rig::*;
use crate::connection::servers::Server;
use crate::support::*;

const PREPARE: &str = "migrate meta rw/db --prepare --yes -o json";
const SOURCES: &str = "source.toolkit.fluxcd.io";

fn source_crd(kind: &str, plural: &str) -> Value {
    let anything = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let version = json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": anything}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{SOURCES}")},
        "spec": {"group": SOURCES, "scope": "Namespaced", "names": {"kind": kind, "plural": plural}, "versions": [version]},
    })
}

/// Starts the controller, and has it deploy `manifest`.
fn deploy_by_flux(ns: &Namespace, manifest: &Value) -> Supervised {
    let controller =
        std::env::var_os("STREAMOPS_KUSTOMIZE_CONTROLLER").expect("the controller's path");
    ns.lab().install(&[Crds::Neighbours]);
    for (kind, plural) in [
        ("GitRepository", "gitrepositories"),
        ("OCIRepository", "ocirepositories"),
        ("Bucket", "buckets"),
        ("ExternalArtifact", "externalartifacts"),
    ] {
        ns.apply(&source_crd(kind, plural));
    }
    std::fs::write(ns.folder().join("db.yaml"), manifest.to_string()).unwrap();
    run_tool(ns, Path::new("/bin/tar"), &["czf", "source.tgz", "db.yaml"]);
    let digest = run_tool(ns, Path::new("/usr/bin/sha256sum"), &["source.tgz"]);
    let server = Server::serving(std::fs::read(ns.folder().join("source.tgz")).unwrap());
    let artifact = json!({
        "url": server.url("http"), "path": "source.tgz", "revision": "main@sha1:1",
        "digest": format!("sha256:{}", &digest[..64]), "lastUpdateTime": "2026-01-01T00:00:00Z",
    });
    let source = json!({
        "apiVersion": format!("{SOURCES}/v1"), "kind": "GitRepository", "metadata": {"name": "shop"},
        "spec": {"url": server.url("http"), "interval": "1h"}, "status": {"artifact": artifact},
    });
    let path = format!(
        "/apis/{SOURCES}/v1/namespaces/{}/gitrepositories",
        ns.name()
    );
    eventually("the source to be stored", || {
        ns.api()
            .request(
                http::Method::POST,
                &path,
                Some(("application/json", &source)),
            )
            .is_ok()
    });
    let Kind {
        api_version, kind, ..
    } = kind::FLUX_KUSTOMIZATION;
    ns.apply(&json!({
        "apiVersion": api_version, "kind": kind, "metadata": {"name": "shop"},
        "spec": {"interval": "1h", "prune": true, "targetNamespace": ns.name(), "sourceRef": {"kind": "GitRepository", "name": "shop"}},
    }));
    let mut command = process::command(controller);
    command
        .env_clear()
        .env("KUBECONFIG", ns.lab().kubeconfig())
        .env("RUNTIME_NAMESPACE", ns.name())
        .args([
            "--metrics-addr=127.0.0.1:0",
            "--health-addr=127.0.0.1:0",
            "--watch-all-namespaces=false",
        ]);
    let running = Supervised::spawn_logged(&mut command, &ns.folder().join("flux.log")).unwrap();
    eventually("Flux to deploy it", || {
        ns.find(kind::RISINGWAVE, "db").is_some()
    });
    running
}

/// Has Flux apply its source again, and returns when it has.
fn reconcile(ns: &Namespace) {
    let token = process::random().to_string();
    let request = json!({"metadata": {"annotations": {"reconcile.fluxcd.io/requestedAt": token}}});
    ns.patch(kind::FLUX_KUSTOMIZATION, "shop", request);
    ns.wait_until(kind::FLUX_KUSTOMIZATION, "shop", |it| {
        it["status"]["lastHandledReconcileAt"] == *token
            && it
                .condition("Ready")
                .is_some_and(|ready| ready["status"] == "True")
    });
}

#[test]
#[ignore = "needs Flux's kustomize-controller, at the path in STREAMOPS_KUSTOMIZE_CONTROLLER"]
fn the_real_controller_leaves_the_pause_alone_unless_kubectl_owns_it() {
    let rig = Rig::old();
    let _flux = deploy_by_flux(&rig, &old_cluster("db"));
    wait_until_rolled_out(&rig, "db");
    let is_prepared_after_a_sync = || {
        // The first pass takes the fields over, and the second could remove them.
        reconcile(&rig);
        reconcile(&rig);
        [PAUSE, NOTE].map(|key| rig.db().annotation(key).is_some())
    };
    rig.streamops(PREPARE).succeeds();
    assert_eq!(is_prepared_after_a_sync(), [true, true]);
    rig.streamops("migrate meta rw/db --abort --yes").succeeds();

    // An earlier release wrote under this name.
    let as_kubectl = format!("{PREPARE} --field-manager kubectl-streamops");
    rig.streamops(&as_kubectl)
        .exits(3)
        .finds("gitops-will-revert")
        .writes_nothing();
    rig.streamops(&format!("{as_kubectl} --accept gitops-will-revert"))
        .succeeds();
    rig.streamops(PREPARE).exits(3).finds("gitops-will-revert");
    assert_eq!(is_prepared_after_a_sync(), [false, false]);

    // A mark that is only on the live object protects nothing.
    let mark =
        json!({"metadata": {"annotations": {"kustomize.toolkit.fluxcd.io/ssa": "IfNotPresent"}}});
    rig.patch(kind::RISINGWAVE, "db", mark);
    let (before, change) = (
        rig.db()["spec"].take(),
        "upgrade rw/db --to-version v0.1.16 --yes -o json",
    );
    rig.streamops(change).exits(3).finds("gitops-will-revert");
    rig.streamops(&format!(
        "{change} --accept gitops-will-revert --wait=false"
    ))
    .succeeds();
    assert_ne!(rig.db()["spec"], before);
    reconcile(&rig);
    assert_eq!(rig.db()["spec"], before);
}

#[test]
fn a_migration_that_an_earlier_release_prepared_is_warned_of_and_finished() {
    let mut rig = Rig::old();
    let labels = json!({"kustomize.toolkit.fluxcd.io/name": "shop", "kustomize.toolkit.fluxcd.io/namespace": rig.name()});
    rig.install(
        merged(old_cluster("db"), json!({"metadata": {"labels": labels}})),
        json!({}),
    );
    rig.streamops(&format!("{PREPARE} --dry-run"))
        .succeeds()
        .never_says("gitops");
    let as_kubectl = format!("{PREPARE} --field-manager kubectl-streamops");
    rig.streamops(&as_kubectl)
        .exits(3)
        .finds("gitops-may-revert");
    rig.streamops(&format!("{as_kubectl} --accept gitops-may-revert"))
        .succeeds();
    rig.operator.replace(Release::V0_2_5);
    rig.streamops("migrate meta rw/db --yes -o json")
        .succeeds()
        .finds("gitops-may-revert");
    assert_eq!(rig.db().annotation(PAUSE), None);
}
