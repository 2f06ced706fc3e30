//! Which cluster, user and namespace the files and flags select.

use super::{
    servers::{OK, Server},
    *,
};

#[test]
fn listed_files_merge_and_absent_ones_are_skipped() {
    let desk = Desk::new();
    let wrong = Server::unencrypted();
    let mut first = desk.kubeconfig(json!({"certificate-authority": "../ca.crt"}), json!({}));
    (first["current-context"], first["users"], first["contexts"]) =
        (json!(""), json!(null), json!([]));
    let second = desk.kubeconfig(
        json!({"server": wrong.url("http")}),
        json!({"tokenFile": "token"}),
    );
    desk.write("b/token", format!("{}\n", desk.token()));
    let files = [
        desk.path("absent"),
        desk.write("empty", ""),
        desk.write("a/1", first.to_string()),
        desk.write("b/2", second.to_string()),
    ];

    let desk = desk.env("KUBECONFIG", &format!(":{}:", files.join(":")));
    desk.both_connect("")
        .stderr_has(&format!("/namespaces/{}/", desk.namespace.name()));
    assert_eq!(wrong.heads().len(), 0);
}

#[test]
fn the_flag_names_one_file_which_must_exist() {
    let desk = Desk::new();
    desk.both_fail(
        &format!("--kubeconfig {}", desk.path("absent")),
        "absent: No such file",
    );
    let working = desk.path("config");
    let broken = desk.write("broken", "a: b: c");
    desk.env("KUBECONFIG", &broken)
        .both_connect(&format!("--kubeconfig {working}"));
}

#[test]
fn the_home_folder_is_the_default() {
    let desk = Desk::new();
    desk.write(
        "home/.kube/config",
        fs::read(desk.namespace.kubeconfig()).unwrap(),
    );
    let home = desk.path("home");
    desk.env("KUBECONFIG", "")
        .env("HOME", &home)
        .both_connect("");
}

#[test]
fn extensions_and_unknown_fields_are_passed_over() {
    let desk = Desk::new();
    let extensions = json!([{"name": "bare"}, {"name": "tool", "extension": {"version": 1}}]);
    desk.configure(
        json!({"extensions": extensions, "unknown": 1}),
        json!({"token": desk.token(), "extensions": extensions, "unknown": 1}),
    );
    desk.both_connect("");
}

#[test]
fn a_file_saved_by_powershell_reads_like_a_clean_one() {
    let desk = Desk::new();
    let text = format!(
        "\u{feff}{}",
        fs::read_to_string(desk.namespace.kubeconfig())
            .unwrap()
            .replace('\n', "\r\n")
    );
    desk.write(
        "config",
        text.encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    );
    desk.both_connect("");
}

#[test]
fn flags_choose_context_cluster_user_and_namespace() {
    let desk = Desk::new();
    let mut config = desk.kubeconfig(json!({}), json!({"token": desk.token()}));
    let mut add = |list: &str, entry| config[list].as_array_mut().unwrap().push(entry);
    add(
        "users",
        json!({"name": "stranger", "user": {"token": "wrong"}}),
    );
    add(
        "contexts",
        json!({"name": "other", "context": {"cluster": "lab", "user": "stranger", "namespace": ""}}),
    );
    add(
        "contexts",
        json!({"name": "bare", "context": {"cluster": "", "user": ""}}),
    );
    desk.write("config", config.to_string());

    desk.both_connect("--context other --user me")
        .stderr_has("/namespaces/default/");
    desk.both_connect("--context bare --cluster lab --user me -n picked")
        .stderr_has("/namespaces/picked/");
    desk.both_connect("--context other --context main --user=");
    desk.both_fail("--context other", "nauthorized");
    for what in ["context", "cluster", "user"] {
        desk.both_fail(
            &format!("--{what} typo"),
            &format!("{what} \"typo\" does not exist"),
        );
    }
    desk.status("-n ../secrets")
        .exits(1)
        .stderr_has("cannot be a namespace");
}

#[test]
fn flags_alone_are_enough() {
    let desk = Desk::new();
    let (server, token, authority) = (
        desk.lab().server().to_owned(),
        desk.token().to_owned(),
        desk.path("ca.crt"),
    );
    let absent = desk.path("absent");
    let desk = desk.env("KUBECONFIG", &absent);
    let login = format!("-s {server} --token {token}");
    desk.both_connect(&format!(
        "{login} --certificate-authority {authority} --cache-dir {absent}"
    ));
    desk.both_connect(&format!("{login} --insecure-skip-tls-verify"));
    desk.both_fail(
        &format!("{login} --insecure-skip-tls-verify=false"),
        "unknown authority",
    );
}

#[test]
fn the_certificate_is_checked_against_the_right_name() {
    let desk = Desk::new();
    desk.configure(
        json!({"tls-server-name": "elsewhere.test"}),
        json!({"token": desk.token()}),
    );
    desk.both_fail("", "not valid for name");
    desk.both_connect("--tls-server-name localhost");
    desk.both_connect(&format!("--server {}", desk.lab().server()));
    desk.both_connect("--insecure-skip-tls-verify");
    desk.configure(
        json!({"insecure-skip-tls-verify": true}),
        json!({"token": desk.token()}),
    );
    desk.both_fail("", "cannot be combined");
}

#[test]
fn a_server_may_present_the_configured_authority_itself_and_no_other() {
    let desk = Desk::new();
    let self_signed = |host: &str, last_year| {
        let mut params = rcgen::CertificateParams::new([host.to_owned()]).unwrap();
        params.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
        params.not_after = rcgen::date_time_ymd(last_year, 1, 1);
        let key = rcgen::KeyPair::generate().unwrap();
        let certificate = params.self_signed(&key).unwrap().pem();
        desk.write("ca.crt", &certificate);
        format!(
            "--server {}",
            Server::presenting((certificate, key.serialize_pem()), |_, _| OK).url("https")
        )
    };
    let first = self_signed("127.0.0.1", 4000);
    desk.both_connect(&first);
    desk.both_fail(&self_signed("127.0.0.1", 2000), "expired");
    desk.both_fail(&self_signed("elsewhere.test", 4000), "not valid for name");
    desk.both_fail(&first, "unknown authority");
    desk.both_fail("", "unknown authority");
}

#[test]
fn a_broken_file_is_named_but_not_quoted() {
    let desk = Desk::new();
    let token = desk.token();
    for (text, message) in [
        (
            format!("users:\n- name: me\n  user:\n    token: {token}: x\n"),
            "config:4: not valid YAML",
        ),
        (
            format!("users:\n- name: me\n  user: {token}\n"),
            "\"me\": a value in `user` should be",
        ),
        (
            "users: [{name: me}, {name: me}]".into(),
            "user \"me\" is defined twice",
        ),
        ("apiVersion: v1\nkind: Pod".into(), "its kind is not Config"),
        (
            "current-context: gone".into(),
            "context \"gone\" does not exist",
        ),
    ] {
        desk.write("config", text);
        desk.status("")
            .exits(1)
            .stderr_has(message)
            .never_says(token);
    }
}

/// kubectl would try localhost:8080 here, so it is not run.
#[test]
fn without_a_cluster_nothing_is_guessed() {
    Plugin::offline("status")
        .run()
        .exits(1)
        .stderr_has("no cluster is configured: found none in");
    let desk = Desk::new();
    desk.write(
        "config",
        merged(
            desk.kubeconfig(json!({}), json!({})),
            json!({"current-context": ""}),
        )
        .to_string(),
    );
    desk.status("").exits(1).stderr_has("no current context");
}

/// A mount namespace of our own supplies the files that a pod has.
#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a mount namespace")]
fn a_pod_uses_its_service_account_only_when_no_kubeconfig_is_named() {
    let desk = Desk::new();
    desk.write("token", desk.token());
    desk.write("namespace", desk.namespace.name());
    let lab = Server::relay();
    let in_a_pod = |kubeconfig: &str| {
        let script = r#"to=/var/run/secrets/kubernetes.io/serviceaccount
            mount -t tmpfs none /var/run && mkdir -p $to && cp ca.crt token namespace $to && exec "$@""#;
        let output = Command::new("unshare")
            .args([
                "-rm",
                "sh",
                "-c",
                script,
                "sh",
                BINARY,
                "status",
                "risingwaves",
                "-v=6",
            ])
            .current_dir(desk.path(""))
            .envs([
                ("HOME", desk.path("home")),
                ("KUBECONFIG", kubeconfig.into()),
                ("POD_NAMESPACE", String::new()),
            ])
            .envs([
                ("KUBERNETES_SERVICE_HOST", "127.0.0.1".into()),
                ("KUBERNETES_SERVICE_PORT", lab.port.to_string()),
            ])
            .output()
            .unwrap();
        (
            output.status.code(),
            String::from_utf8(output.stderr).unwrap(),
        )
    };
    for (kubeconfig, message) in [
        (desk.write("broken", "a: b: c"), "not valid YAML"),
        (desk.path("typo"), "found none"),
    ] {
        let (code, stderr) = in_a_pod(&kubeconfig);
        assert!(code == Some(1) && stderr.contains(message), "{stderr}");
    }
    assert_eq!(lab.heads().len(), 0);
    let (code, stderr) = in_a_pod("");
    assert!(
        code == Some(0) && stderr.contains(&format!("/namespaces/{}/", desk.namespace.name())),
        "{stderr}"
    );
}
