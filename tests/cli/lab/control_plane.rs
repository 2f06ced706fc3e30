use std::io::{Read, Write};
use std::net::{SocketAddrV4, TcpListener};
use std::process::{Command, Output};
use std::time::Duration;

use streamops_lab::{ApiError, User};

use crate::support::*;

fn deployment(name: &str, image: &str) -> Value {
    json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name},
        "spec": {
            "selector": {"matchLabels": {"app": name}},
            "template": {"metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": "main", "image": image}]}},
        },
    })
}

fn pod_where(ns: &Namespace, app: &str, pointer: &str, value: &str) -> Value {
    let pods = || ns.list(kind::POD, &format!("app={app}"));
    wait_for(value, || {
        pods().into_iter().find(|pod| pod.text(pointer) == value)
    })
}

fn kubectl(ns: &Namespace, user: &User, words: &str) -> Output {
    let mut command = Command::new(ns.lab().kubectl());
    command
        .args(words.split(' '))
        .env_clear()
        .env("HOME", ns.folder())
        .env("KUBECONFIG", &user.kubeconfig);
    command.output().unwrap()
}

#[test]
fn the_image_decides_a_pods_fate_until_a_test_does() {
    let ns = namespace();
    let kubelet = ns.kubelet();
    for (name, image) in [
        ("good", "crash:1"),
        ("absent", "app:2-missing"),
        ("bad", "app:crash"),
    ] {
        ns.apply(&deployment(name, image));
    }
    ns.wait_until(kind::DEPLOYMENT, "good", |it| {
        it["status"]["availableReplicas"] == 1
    });
    let waiting = "/status/containerStatuses/0/state/waiting/reason";
    pod_where(&ns, "absent", waiting, "ImagePullBackOff");
    let crashing = pod_where(&ns, "bad", waiting, "CrashLoopBackOff");
    assert_eq!(ns.events(crashing.name())[0]["count"], 4);

    kubelet.set_fate("bad-", Fate::Ready);
    ns.wait_until(kind::DEPLOYMENT, "bad", |it| {
        it["status"]["availableReplicas"] == 1
    });
}

#[test]
fn a_bound_pod_spends_time_terminating() {
    let ns = namespace();
    let kubelet = ns.run(Kubelet::default().terminating_for(Duration::from_secs(3600)));
    ns.apply(&deployment("app", "app:1"));
    let pod = pod_where(&ns, "app", "/status/phase", "Running");
    ns.delete(kind::DEPLOYMENT, "app");
    ns.wait_until(kind::POD, pod.name(), Value::is_deleting);
    kubelet.set_termination(Duration::ZERO);
    ns.wait_until_gone(kind::POD, pod.name());
}

#[test]
fn a_user_has_only_the_given_rights_and_its_requests_are_logged() {
    let ns = namespace();
    let user = ns.user(&[("list", "pods deployments.apps")]);
    let mark = ns.lab().request_mark();
    let [pods, secrets] = [kind::POD, kind::SECRET].map(|kind| kind.path(ns.name()));
    assert!(
        kubectl(&ns, &user, &format!("get --raw {pods}"))
            .status
            .success()
    );
    assert!(
        String::from_utf8_lossy(&kubectl(&ns, &user, &format!("get --raw {secrets}")).stderr)
            .contains("Forbidden")
    );
    let requests = ns.lab().requests(&user.name, mark..ns.lab().request_mark());
    let listed: Vec<_> = requests
        .iter()
        .filter(|it| it.verb == "list")
        .map(|it| it.resource.as_str())
        .collect();
    assert_eq!(listed, ["pods", "secrets"]);
}

#[test]
fn the_service_proxy_reaches_registered_ports_only() {
    let ns = namespace();
    let _kubelet = ns.kubelet();
    ns.apply(&deployment("web", "app:1"));
    ns.apply_yaml(
        "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, \
         ports: [{name: rest, port: 80}]}}",
    );
    let endpoints = ns.wait_until(kind::ENDPOINTS, "web", |it| {
        !it.items("/subsets/0/addresses").is_empty()
    });
    let pod = SocketAddrV4::new(
        endpoints.text("/subsets/0/addresses/0/ip").parse().unwrap(),
        80,
    );
    let get = || {
        ns.api()
            .get_path(&ns.api().path(kind::SERVICE, "web:rest/proxy/hello"))
    };
    assert_eq!(ApiError::code_of(&get().unwrap_err()), Some(503));

    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    ns.lab()
        .network()
        .forward(pod, listener.local_addr().unwrap().port());
    std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        assert!(stream.read(&mut [0; 4096]).unwrap() > 0);
        stream
            .write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 2\r\nconnection: close\r\n\r\n42")
            .unwrap();
    });
    assert_eq!(get().unwrap(), 42);
}

#[test]
fn an_old_crd_prunes_what_its_release_lacks() {
    let job = json!({
        "apiVersion": "flink.apache.org/v1beta1", "kind": "FlinkDeployment", "metadata": {"name": "job"},
        "spec": {"job": {"parallelism": 1, "savepointRedeployNonce": 1}},
    });
    let old = Lab::shared_with(&[Crds::Flink1_6]).namespace();
    assert_eq!(
        old.api().create(&job).unwrap()["spec"]["job"],
        json!({"parallelism": 1})
    );
    assert_eq!(namespace().apply(&job)["spec"], job["spec"]);
}

#[test]
fn a_lab_of_its_own_takes_newer_crds_and_a_restart() {
    let lab = Lab::start(&[Crds::Flink1_0]);
    let ns = lab.namespace();
    let job = json!({
        "apiVersion": "flink.apache.org/v1beta1", "kind": "FlinkDeployment", "metadata": {"name": "job"},
        "spec": {"image": "app:1", "mode": "native"},
    });
    assert_eq!(
        ns.api().create(&job).unwrap()["spec"],
        json!({"image": "app:1"})
    );

    lab.install(&[Crds::Flink1_15]);
    lab.stop_api_server();
    assert!(ns.api().get(kind::FLINK_DEPLOYMENT, "job").is_err());
    lab.start_api_server();
    let patch = || ns.api().patch(kind::FLINK_DEPLOYMENT, "job", &job).ok();
    assert_eq!(
        wait_for("the API server to take a write", patch)["spec"],
        job["spec"]
    );
}
