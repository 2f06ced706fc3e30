//! Nothing from the cluster leaks through the output, or acts on whoever reads it.

use kubectl_streamops::model::Suggestion;
use kubectl_streamops::secrets::mask::{Secrets, quote};
use proptest::prelude::*;
use proptest::sample::select;

use super::for_all;
use crate::flink::*;

/// One of the names that secrets go by, in one of the ways of writing it.
fn secret_name() -> impl Strategy<Value = Vec<String>> {
    let names = [
        "password",
        "secret key",
        "access key",
        "api key",
        "auth token",
        "client secret",
        "sasl jaas config",
        "db pass",
        "private key",
        "credentials",
    ];
    (
        select(vec!["", "s3 ", "fs azure ", "my app "]),
        select(names.to_vec()),
    )
        .prop_map(|(prefix, name)| {
            format!("{prefix}{name}")
                .split(' ')
                .map(str::to_owned)
                .collect()
        })
}

fn spell(words: &[String], style: usize) -> String {
    let capitalised = || {
        words
            .iter()
            .map(|word| word[..1].to_uppercase() + &word[1..])
            .collect::<String>()
    };
    [
        words.join("."),
        words.join("-"),
        words.join("_").to_uppercase(),
        capitalised(),
    ][style]
        .clone()
}

#[test]
fn a_planted_secret_is_masked_in_every_spelling_and_place() {
    for_all(
        500,
        (secret_name(), 0..4usize, "Zq[a-zA-Z0-9+_.!-]{6,20}"),
        |(words, style, secret)| {
            let name = spell(&words, style);
            let spec = json!({
                "flinkConfiguration": {&name: secret, "nested": words.iter().rev().fold(json!(secret), |inner, word| json!({word: inner})), "opts": format!("-Xmx1g -D{name}={secret} -ea")},
                "env": [{"name": name, "value": secret}, {"name": "URL", "value": format!("jdbc:x://user:{secret}@host/db?a=1&{name}={secret}")}],
                "args": [format!("--{name}"), secret, format!("--{name}={secret}")],
            });
            let object = json!({"spec": spec, "status": {"lastStableSpec": spec.to_string()}, "annotations": {"applied": format!("{spec}\n")}});
            let mut secrets = Secrets::default();
            let shown = format!(
                "{} {}",
                secrets.masked(&object),
                secrets.scrub(&format!("login as '{secret}' failed"))
            );
            prop_assert!(!shown.contains(&secret), "{}", shown);
            let unknown = quote(&format!(
                "cannot use {name}: {secret}, or {{\"{name}\":\"{secret}\"}}"
            ));
            prop_assert!(!unknown.contains(&secret), "{}", unknown);
            Ok(())
        },
    );
}

#[test]
fn a_suggested_command_gives_a_shell_back_its_words() {
    for_all(20, prop::collection::vec("[ -~é]{0,12}", 40), |words| {
        let command = Suggestion::program("printf", ["%s\\n"])
            .args(&words)
            .to_string();
        let folder = tempfile::tempdir().unwrap();
        let printed = std::process::Command::new("/bin/sh")
            .args(["-c", &command])
            .current_dir(&folder)
            .output()
            .unwrap()
            .stdout;
        prop_assert_eq!(String::from_utf8(printed).unwrap(), words.join("\n") + "\n");
        Ok(())
    });
}

#[test]
fn no_command_shows_a_secret_or_an_escape_no_read_writes_and_no_mask_is_written() {
    const ESCAPES: &str = "\u{1b}]0;title\u{7}\u{1b}[2J\r\u{9b}31m\u{202e}";
    let site = Site::new();
    let planted = |round: &str| {
        json!({
            "flinkConfiguration": {"s3.secret-key": format!("PLANTED-key-{round}"), "pipeline.name": format!("{ESCAPES}{round}"), "copy": format!("PLANTED-key-{round}")},
            "job": {"args": ["--password", format!("PLANTED-arg-{round}")], "jarURI": format!("https://me:PLANTED-url-{round}@repo.example.com/a.jar")},
            "podTemplate": {"spec": {"containers": [{"name": "flink-main-container", "volumeMounts": [{"name": "state", "mountPath": "/flink-data"}], "env": [{"name": "API_TOKEN", "value": format!("PLANTED-env-{round}")}]}]}},
        })
    };
    site.job("job", "last-state");
    site.flink.change("job", planted("one"));
    let before = site.flink.settled("job")["spec"].clone();
    let annotations = json!({"example.com/token": "PLANTED-note", "kubernetes.io/change-cause": format!("{ESCAPES} with PLANTED-key-two")});
    site.ns.patch(kind::FLINK_DEPLOYMENT, "job", json!({"metadata": {"annotations": annotations}, "spec": merged(planted("two"), json!({"image": "app:2-missing"}))}));
    site.flink.wait_for("job", ERROR, "ImagePullBackOff");
    site.flink.pause();
    let error =
        json!({"type": "X", "message": format!("{ESCAPES} PLANTED-env-two and PLANTED-arg-one, token=PLANTED-new")})
            .to_string();
    site.ns.patch_status(
        kind::FLINK_DEPLOYMENT,
        "job",
        json!({"error": error, "jobStatus": {"jobName": ESCAPES, "upgradeSavepointPath": format!("s3://b/{ESCAPES}")}}),
    );

    let is_clean = |run: Outcome| {
        let raw = run
            .stdout
            .chars()
            .chain(run.stderr.chars())
            .find(|c| (c.is_control() && *c != '\n') || *c == '\u{202e}');
        assert_eq!(raw, None, "{run}");
        assert!(matches!(run.code, Some(0 | 3 | 4)), "{run}");
        run.never_says("PLANTED")
    };
    let reads = [
        "status job",
        "status flink",
        "history job",
        "history job --revision 1",
        "diff job",
        "check job",
        "check flink",
        "wait job",
        "restore-points job",
        "rollback job --dry-run=server",
        "restore job --from latest --dry-run",
        "upgrade job --set spec.job.tpyo=1 --set spec.flinkConfiguration.my.password=PLANTED-set \
         --dry-run",
        "upgrade job --set spec.job.upgradeMode=stateless \
         --set=spec.podTemplate.spec.containers[0].env[name=DB_PASS].value=PLANTED --dry-run",
    ];
    for read in reads {
        for format in ["wide", "json", "yaml"] {
            is_clean(site.ns.streamops(&format!("{read} -o {format} -v 9"))).writes_nothing();
        }
    }
    is_clean(site.ns.streamops("dump job")).writes_nothing();
    let manifest = is_clean(site.ns.streamops("rollback job --dry-run -o manifest"))
        .says("<masked>")
        .stdout;
    site.ns
        .plugin("upgrade -f - --yes -o json")
        .stdin(manifest)
        .run()
        .exits(3)
        .finds("masked-value")
        .writes_nothing();
    site.flink.resume();
    is_clean(site.ns.streamops("rollback job --yes -v 9")).succeeds();
    assert_eq!(site.spec("job"), before);
}

#[test]
fn json_within_json_and_endless_names_are_shown_quickly() {
    // Written out again the plain way, each level would double the size.
    let wrap = |inner: String, _| {
        format!(
            "[\"{}\"]",
            inner.replace('\\', r"\u005c").replace('"', r"\u0022")
        )
    };
    let nested = (0..40).fold(r#"{"password":"PLANTED"}"#.to_owned(), wrap);
    let site = Site::new();
    site.job_with("job", "savepoint", settings(json!({"nested": nested})));
    for read in ["history job --revision 1", "dump job"] {
        site.ns.streamops(read).succeeds().never_says("PLANTED");
    }

    let groups = json!({"compute": {"nodeGroups": [{"name": "n".repeat(70_000), "replicas": 1}]}});
    let cluster = merged(
        streamops_lab::risingwave::cluster("db", "v2.0.0"),
        json!({"spec": {"components": groups}}),
    );
    let saved = merged(cluster, json!({"metadata": {"namespace": "default"}})).to_string();
    Plugin::offline("status risingwave/db --from-dump -")
        .stdin(saved)
        .run()
        .succeeds();
}
