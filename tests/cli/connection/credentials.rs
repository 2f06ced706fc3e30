//! Certificates, tokens, credential plugins and impersonation.

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};

use super::{
    servers::{OK, Reply, Server},
    *,
};

const EXEC_API: &str = "client.authentication.k8s.io/v1";

impl Desk {
    /// Logs in through a plugin whose nth run issues the nth of `statuses`, and that notes each
    /// run's input.
    fn use_credential_plugin(&self, statuses: &[Value], settings: Value) {
        let credential = |status| {
            format!(
                "{}\n",
                json!({"apiVersion": EXEC_API, "kind": "ExecCredential", "status": status})
            )
        };
        self.write(
            "answers",
            statuses.iter().map(credential).collect::<String>(),
        );
        self.write("runs", "");
        self.write(
            "login.sh",
            r#"cd "$DESK"; printf '%s\n' "$KUBERNETES_EXEC_INFO" >>runs; sed -n "$(grep -c . runs)p" answers"#,
        );
        let exec = json!({
            "apiVersion": EXEC_API, "command": "/bin/sh", "args": [self.path("login.sh")], "interactiveMode": "IfAvailable",
            "env": [{"name": "DESK", "value": self.path("")}, {"name": "EMPTY", "value": ""}],
        });
        self.configure(json!({}), json!({"exec": merged(exec, settings)}));
    }

    fn plugin_runs(&self) -> Vec<Value> {
        let runs = fs::read_to_string(self.path("runs")).unwrap();
        serde_json::Deserializer::from_str(&runs)
            .into_iter()
            .map(Result::unwrap)
            .collect()
    }
}

#[test]
fn a_client_certificate_works_inline_from_files_and_from_flags() {
    let desk = Desk::new();
    let (certificate, key) = desk.lab().client_certificate("holder", "system:masters");
    let [certificate_data, key_data] = [&certificate, &key].map(|pem| BASE64_STANDARD.encode(pem));
    desk.configure(
        json!({}),
        json!({"client-certificate-data": certificate_data, "client-key-data": key_data}),
    );
    desk.both_connect("");
    let (certificate, key) = (desk.write("me.crt", certificate), desk.write("me.key", key));
    desk.configure(
        json!({}),
        json!({"client-certificate": "me.crt", "client-key": "me.key"}),
    );
    desk.both_connect("");
    desk.configure(json!({}), json!({}));
    desk.both_connect(&format!(
        "--client-certificate {certificate} --client-key {key}"
    ));
    desk.both_fail(
        &format!("--client-certificate {certificate}"),
        "needs its client key",
    );
}

#[test]
fn a_credential_plugin_runs_once_and_is_told_what_kubectl_tells_it() {
    let desk = Desk::new();
    desk.use_credential_plugin(
        &vec![json!({"token": desk.token()}); 2],
        json!({"provideClusterInfo": true}),
    );
    // Without a kind, `status` sends several requests at once.
    desk.plugin("status").succeeds();
    assert_eq!(desk.plugin_runs().len(), 1);
    assert_eq!(desk.kubectl_error(""), None);
    let runs = desk.plugin_runs();
    assert_eq!(runs[0], runs[1]);
}

#[test]
fn a_rejected_credential_is_renewed_once_for_all_requests() {
    let desk = Desk::new();
    let (certificate, key) = desk.lab().client_certificate("issued", "system:masters");
    for renewed in [
        json!({"token": desk.token()}),
        json!({"clientCertificateData": certificate, "clientKeyData": key}),
    ] {
        desk.use_credential_plugin(&[json!({"token": "revoked"}), renewed], json!({}));
        desk.plugin("status").succeeds().never_says("nauthorized");
        assert_eq!(desk.plugin_runs().len(), 2);
    }
    desk.use_credential_plugin(
        &[json!({"token": "revoked"}), json!({"token": "no better"})],
        json!({}),
    );
    desk.status("").exits(1).stderr_has("nauthorized");
    assert_eq!(desk.plugin_runs().len(), 2);
}

#[test]
fn a_token_flag_spares_the_credential_plugin() {
    let desk = Desk::new();
    desk.use_credential_plugin(&[], json!({}));
    desk.both_connect(&format!("--token {}", desk.token()));
    assert_eq!(desk.plugin_runs().len(), 0);
}

#[test]
fn a_failing_credential_plugin_is_explained_without_its_secrets() {
    let desk = Desk::new();
    let token = desk.token();
    for (settings, message) in [
        (json!({"interactiveMode": "Always"}), "needs a terminal"),
        (
            json!({"command": "./absent", "installHint": "Get it\nfrom IT."}),
            "was not found. Get it from IT.",
        ),
        (
            json!({"args": ["-c", format!("echo {token}; exit 3")]}),
            "failed (exit status: 3)",
        ),
        (
            json!({"args": ["-c", format!("echo {token}")]}),
            "did not print a valid ExecCredential",
        ),
        (
            json!({"apiVersion": "client.authentication.k8s.io/v1alpha1"}),
            "needs the apiVersion",
        ),
    ] {
        desk.use_credential_plugin(&[json!({"token": token})], settings);
        desk.both_fail("", message);
    }
}

#[test]
fn a_rotated_token_file_is_read_again() {
    let desk = Desk::new();
    let file = desk.write("token", "old\n");
    let server = Server::scripted(move |head, _| {
        fs::write(&file, "new\n").unwrap();
        if head.contains("authorization: bearer new\r") {
            OK
        } else {
            Reply::With(401, "")
        }
    });
    desk.configure(
        json!({"server": server.url("https")}),
        json!({"tokenFile": "token"}),
    );
    desk.status("").succeeds();
    assert!(server.heads()[0].contains("authorization: bearer old\r"));
}

#[test]
fn identity_headers_are_those_of_kubectl() {
    let desk = Desk::new();
    let id_token = format!(
        "e30.{}.c2ln",
        BASE64_URL_SAFE_NO_PAD.encode(r#"{"exp":99999999999}"#)
    );
    let oidc =
        json!({"id-token": id_token, "client-id": "me", "idp-issuer-url": desk.lab().server()});
    for (user, flags, count) in [
        (
            json!({"auth-provider": {"name": "oidc", "config": oidc}}),
            "",
            1,
        ),
        (json!({}), "--username me --password secret", 1),
        (
            json!({"token": "t"}),
            "--as ann --as-uid 7 --as-group a --as-group b",
            5,
        ),
        (
            json!({"token": "t", "as": "bob", "as-groups": ["c"], "as-user-extra": {"team/name": ["x", "y"]}}),
            "",
            5,
        ),
    ] {
        let server = Server::scripted(|_, _| OK);
        desk.configure(json!({"server": server.url("https")}), user);
        desk.both_connect(flags);
        let identity = |head: &String| {
            let lines = head.lines().filter(|line| {
                line.starts_with("authorization") || line.starts_with("impersonate")
            });
            lines
                .map(str::to_owned)
                .collect::<std::collections::BTreeSet<_>>()
        };
        let heads = server.heads();
        assert_eq!(identity(heads.last().unwrap()), identity(&heads[0]));
        assert_eq!(identity(&heads[0]).len(), count);
    }
}

#[test]
fn the_server_honours_impersonation() {
    let desk = Desk::new();
    desk.both_fail("--as nobody", "orbidden");
    desk.both_connect("--as nobody --as-group system:masters");
    desk.status("--as nobody --as-group system:masters --as-user-extra reason=drill")
        .succeeds();
    desk.both_fail("--as-group system:masters", "pass --as");
}

#[test]
fn no_credential_is_sent_unencrypted() {
    let desk = Desk::new();
    let server = Server::unencrypted();
    desk.both_connect(&format!("--server {}", server.url("http")));
    assert!(
        server
            .heads()
            .iter()
            .all(|head| !head.contains("authorization")),
        "{:?}",
        server.heads()
    );
}

#[test]
fn a_credential_may_expire_at_the_end_of_time() {
    let desk = Desk::new();
    let status = json!({"token": desk.token(), "expirationTimestamp": "9999-12-31T23:59:59Z"});
    desk.use_credential_plugin(&vec![status; 2], json!({}));
    desk.both_connect("");
}
