//! Connections, proxies, retries, deadlines and headers.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::SeqCst},
};

use futures::future::join_all;
use http::Request;
use kubectl_streamops::cluster::connect::{Overrides, TransportError, connect};

use super::{
    servers::{OK, Reply, Server},
    *,
};

impl Desk {
    fn scripted(&self, script: impl Fn(&str, usize) -> Reply + Send + Sync + 'static) -> Server {
        let server = Server::scripted(script);
        self.configure(
            json!({"server": server.url("https")}),
            json!({"token": self.token()}),
        );
        server
    }

    /// Runs `work` on the plugin's own client, for requests that no single command makes.
    fn with_client<T>(&self, timeout_ms: u64, work: impl AsyncFnOnce(kube::Client) -> T) -> T {
        let overrides = Overrides {
            kubeconfig: Some(self.path("config").into()),
            request_timeout: Some(std::time::Duration::from_millis(timeout_ms)),
            ..Overrides::default()
        };
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .unwrap();
        runtime.block_on(async {
            work(connect(&overrides, Arc::new(|_| ())).await.unwrap().client).await
        })
    }
}

#[test]
fn concurrent_first_requests_share_one_http2_connection() {
    let desk = Desk::new();
    let relay = Server::relay();
    let flags = format!("status -v 6 --server {}", relay.url("https"));
    let run = desk.plugin(&flags).succeeds();
    assert!(run.stderr.matches("200 OK (HTTP/2.0)").count() > 1, "{run}");
    assert_eq!(relay.heads().len(), 1);
    desk.env("DISABLE_HTTP2", "1")
        .plugin(&flags)
        .succeeds()
        .stderr_has("200 OK (HTTP/1.1)")
        .never_says("HTTP/2");
}

#[test]
fn requests_name_the_plugin_keep_a_path_prefix_and_accept_gzip() {
    let desk = Desk::new();
    let server = Server::scripted(|_, _| OK);
    let flags = format!("--server {}/k8s/clusters/c-1/", server.url("https"));
    desk.status(&flags).succeeds();
    desk.status(&format!("{flags} --disable-compression"))
        .succeeds();
    let heads = server.heads();
    assert!(
        heads[0].starts_with("get /k8s/clusters/c-1/apis/"),
        "{heads:?}"
    );
    assert!(
        heads[0].contains(concat!(
            "user-agent: kubectl-streamops/",
            env!("CARGO_PKG_VERSION")
        )),
        "{heads:?}"
    );
    assert!(
        heads[0].contains("accept-encoding: gzip") && !heads.last().unwrap().contains("gzip"),
        "{heads:?}"
    );
}

#[test]
fn a_compressed_answer_is_unpacked() {
    let desk = Desk::new();
    // The server compresses from 128 KiB up.
    let data = json!({"text": "a".repeat(200_000)});
    desk.namespace.apply(&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "big"}, "data": data}));
    let request = Request::get(format!(
        "/api/v1/namespaces/{}/configmaps/big",
        desk.namespace.name()
    ))
    .body(vec![]);
    let answer = desk.with_client(0, async |client| {
        client.request::<Value>(request.unwrap()).await.unwrap()
    });
    assert!(answer["data"] == data);
}

#[test]
fn each_warning_is_shown_once() {
    let desk = Desk::new();
    let server =
        desk.scripted(|_, _| Reply::With(200, "Warning: 299 - \"v1beta1 is \\\"old\\\"\"\r\n"));
    let run = desk.plugin("status").succeeds();
    assert!(server.heads().len() > 1);
    assert_eq!(
        run.stderr.matches("Warning: v1beta1 is \"old\"\n").count(),
        1,
        "{run}"
    );
    desk.both_fail("--warnings-as-errors", "Warning: v1beta1");
}

#[test]
fn the_kubeconfigs_proxy_wins_over_no_proxy() {
    let desk = Desk::new().env("NO_PROXY", "*");
    for (proxy, scheme, login) in [
        (Server::http_proxy(), "http", "basic bwu6cebzcw=="),
        (Server::socks_proxy(), "socks5", "me:p@ss"),
    ] {
        let url = format!("{scheme}://me:p%40ss@127.0.0.1:{}", proxy.port);
        desk.configure(json!({"proxy-url": url}), json!({"token": desk.token()}));
        desk.both_connect("").never_says("p%40ss");
        assert_eq!(
            proxy
                .heads()
                .iter()
                .filter(|head| head.contains(login))
                .count(),
            2,
            "{:?}",
            proxy.heads()
        );
    }
}

#[test]
fn the_environments_proxy_spares_loopback_and_no_proxy() {
    let proxy = Server::http_proxy();
    let desk = Desk::new().env("https_proxy", &proxy.url("http"));
    desk.both_connect("");
    // This address leads to the lab as well, but does not count as loopback.
    let flags = format!(
        "-s {} --tls-server-name localhost",
        desk.lab().server().replace("127.0.0.1", "0.0.0.0")
    );
    let desk = desk.env("NO_PROXY", "other.test, 0.0.0.0/32,");
    desk.both_connect(&flags);
    assert_eq!(proxy.heads().len(), 0);
    desk.env("NO_PROXY", "other.test,").both_connect(&flags);
    assert_eq!(proxy.heads().len(), 2);
}

#[test]
fn a_read_is_retried_a_few_times() {
    let desk = Desk::new();
    let faults = [
        Reply::Drop,
        Reply::With(503, ""),
        Reply::With(429, "Retry-After: 0\r\n"),
    ];
    desk.scripted(move |_, earlier| faults.get(earlier).copied().unwrap_or(OK));
    desk.status("").succeeds();

    let server = desk.scripted(|_, _| Reply::With(500, "Retry-After: 0\r\n"));
    desk.status("").exits(1);
    assert_eq!(server.heads().len(), 4);
}

#[test]
fn a_write_is_resent_only_if_it_cannot_have_landed() {
    let desk = Desk::new();
    for (fault, sent) in [
        (Reply::With(429, "Retry-After: 0\r\n"), 2),
        (Reply::With(500, "Retry-After: 0\r\n"), 1),
        (Reply::With(503, "Retry-After: 0\r\n"), 1),
        (Reply::With(504, "Retry-After: 0\r\n"), 1),
        (Reply::Drop, 1),
    ] {
        let server = desk.scripted(move |_, earlier| if earlier == 0 { fault } else { OK });
        let request = Request::patch("/api/v1/namespaces/a/configmaps/b")
            .body(b"{}".to_vec())
            .unwrap();
        let result = desk.with_client(0, async |client| client.request_text(request).await);
        assert_eq!((server.heads().len(), result.is_ok()), (sent, sent == 2));
        if let Reply::Drop = fault {
            assert!(
                TransportError::within(&result.unwrap_err())
                    .unwrap()
                    .may_have_landed()
            );
        }
    }
}

#[test]
fn the_deadline_covers_head_and_body() {
    let desk = Desk::new();
    for stall in [Reply::Silence, Reply::HalfBody] {
        desk.scripted(move |_, _| stall);
        desk.status("--request-timeout 300ms")
            .exits(1)
            .stderr_has("did not answer within 300ms");
    }
}

#[test]
fn a_watch_outlives_the_deadline() {
    let desk = Desk::new();
    let watch = format!(
        "/api/v1/namespaces/{}/secrets?watch=true&resourceVersion=0&timeoutSeconds=4",
        desk.namespace.name()
    );
    desk.with_client(3000, async |client| {
        client
            .request_text(Request::get(watch).body(vec![]).unwrap())
            .await
            .unwrap()
    });
}

#[test]
fn requests_in_flight_are_capped() {
    let desk = Desk::new();
    let (waiting, most, arrived) = (
        AtomicUsize::new(0),
        Arc::new(AtomicUsize::new(0)),
        AtomicUsize::new(0),
    );
    let most_seen = most.clone();
    desk.scripted(move |_, _| {
        most.fetch_max(waiting.fetch_add(1, SeqCst) + 1, SeqCst);
        arrived.fetch_add(1, SeqCst);
        eventually("a full set of requests", || arrived.load(SeqCst) >= 32);
        waiting.fetch_sub(1, SeqCst);
        OK
    });
    let request = || Request::get("/api").body(vec![]).unwrap();
    let results = desk.with_client(0, async |client| {
        join_all((0..100).map(|_| client.request_text(request()))).await
    });
    assert!(results.iter().all(Result::is_ok));
    assert_eq!(most_seen.load(SeqCst), 32);
}

#[test]
fn a_dead_server_is_named_at_once() {
    let desk = Desk::new();
    // Bound, so that nobody else gets the port, but not listening.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let server = format!("https://{}", socket.local_addr().unwrap());
    desk.both_fail(
        &format!("-s {server}"),
        &format!("cannot connect to {server}: connection refused"),
    );
}

#[test]
fn a_redirect_is_followed_only_within_the_server() {
    let desk = Desk::new();
    let near = Server::scripted(|head, _| {
        if head.starts_with("get /moved") {
            OK
        } else {
            Reply::With(307, "Location: /moved\r\n")
        }
    });
    desk.configure(
        json!({"server": near.url("https")}),
        json!({"token": desk.token()}),
    );
    desk.both_connect("");

    let elsewhere = Server::scripted(|_, _| OK);
    let location: &str = format!("Location: {}/moved\r\n", elsewhere.url("https")).leak();
    let far = Server::scripted(move |_, _| Reply::With(307, location));
    desk.configure(
        json!({"server": far.url("https")}),
        json!({"token": desk.token()}),
    );
    desk.status("").exits(1).stderr_has(&elsewhere.url("https"));
    assert_eq!(elsewhere.heads(), [""; 0]);
}
