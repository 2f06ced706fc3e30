//! The spellings of credentials that are hidden, and their look-alikes, which are not.

use serde_json::{Value, json};

use super::mask::{Secrets, quote, scrub};
use super::names::is_secret_name;
use super::redact::{Kept, Redactor};

const SECRET: &str = "Zq7xK2wv";

fn setting(value: &str) -> Value {
    json!({"flinkConfiguration": {"a.b": value}})
}

fn variable(name: &str, value: &str) -> Value {
    json!({"env": [{"name": name, "value": value}]})
}

/// As `history --revision` shows it, and as a dump holds it.
fn shown(spec: &Value) -> [Value; 2] {
    let mut redactor = Redactor::learning([spec.clone()], Kept::default()).unwrap();
    let dumped = redactor.redacted(spec.clone());
    [Secrets::default().concealed(spec), dumped]
}

#[test]
fn no_ordinary_spelling_of_a_credential_is_shown() {
    let texts = [
        r#"Module required password="a\"§";"#,
        "Module required password=\n  \"§\";",
        "jdbc:oracle:thin:app/§@db:1521/o",
        "mongodb://app:12/§@db/o",
        "nats://§@bus:4222",
        "nats://a:4222,nats://app:§@b:4222",
        "https://host/v1?key=§",
        "app:§@tcp(db:3306)/o",
        "Server=db;User Id=app;Password=a §;",
        "-Xss1m -Ddb.password=a&§",
        "run -password §",
        "CREATE USER app IDENTIFIED BY '§'",
        "ALTER ROLE app PASSWORD '§'",
        "X-Api-Key:§",
        "Authorization: Token §",
        "Cookie: theme=dark; sid=§",
        "-----BEGIN RSA PRIVATE KEY-----\n§\n-----END RSA PRIVATE KEY-----",
        "<name>fs.s3a.secret.key</name><value>§</value>",
        "<server><password>§</password></server>",
        "db.user: app\ndb.password: a §",
        r#"proxy_set_header Authorization "Basic §";"#,
        "curl -u app:§ https://host",
    ];
    let names = [
        "DBPASS",
        "DB_PASS_PROD",
        "GITHUB_PAT",
        "ENCRYPTION_KEY_V2",
        "OTEL_EXPORTER_OTLP_HEADERS",
    ];
    let arguments = [["--password", "--§"], ["--jwt", "§"], ["--user", "app:§"]];
    let specs = (texts.map(setting).into_iter())
        .chain(names.map(|name| variable(name, "§")))
        .chain(arguments.map(|words| json!({"job": {"args": words}})));
    let mut leaks = Vec::new();
    for spec in specs {
        let spec = serde_json::from_str(&spec.to_string().replace('§', SECRET)).unwrap();
        leaks.extend(
            shown(&spec)
                .into_iter()
                .filter(|it| it.to_string().contains(SECRET)),
        );
    }
    assert!(leaks.is_empty(), "{leaks:#?}");
}

#[test]
fn what_only_looks_like_a_credential_is_shown() {
    let texts = [
        "jdbc:oracle:thin:@//db:1521/o",
        "postgres://app@db:5432/o",
        "jdbc:sqlserver://db:1433/o?user=app@corp",
        "https://registry:8443/@scope/package",
        "-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----",
        "<name>fs.s3a.endpoint</name><value>minio</value>",
        "SELECT a FROM t GROUP BY 'a'",
        "curl -u app https://host",
        r#"secret "orders-db" not found"#,
    ];
    let specs = texts.map(setting).into_iter().chain([
        json!({"s3.entropy.key": "_entropy_", "security.delegation.tokens.renewal.retry.backoff": "1 h"}),
    ]);
    for spec in specs {
        assert_eq!(shown(&spec), [spec.clone(), spec]);
    }
    let arguments =
        json!({"job": {"args": ["--primary-key", "order_id", "-p", "4", "--user", "app"]}});
    assert_eq!(shown(&arguments)[0], arguments);
    for text in texts {
        assert_eq!(scrub(text), text);
    }
}

#[test]
fn what_is_quoted_loses_its_secrets_and_our_own_words_stay() {
    let mut secrets = Secrets::default();
    secrets.masked(&json!({"password": "savepoint", "token": SECRET}));
    let said = quote("login: savepoint ” refused; db.password: other; Bearer abc");
    let message =
        format!("pod token-rotator: no savepoint, and --token gave {SECRET}: {said}; a savepoint");
    assert_eq!(
        secrets.scrub(&message),
        "pod token-rotator: no savepoint, and --token gave <masked>: “login: <masked> \" refused; \
         db.password: <masked> Bearer <masked>”; a savepoint"
    );
    secrets.masked(&json!({"password": "pass“word9"}));
    assert_eq!(secrets.scrub(&quote("bad pass“word9")), "“bad <masked>”");
    // These forms are never our own, so they are masked wherever they stand.
    assert_eq!(
        secrets.scrub("cannot set db.password=x for s3://a:b@c/d?sig=e"),
        "cannot set db.password=<masked> for s3://a:<masked>@c/d?sig=<masked>"
    );
}

#[test]
fn the_options_of_real_connectors_are_told_apart_by_their_names() {
    let options = include_str!("../../tests/fixtures/secrets/options.tsv");
    let misjudged = options.lines().filter_map(|line| {
        let mut columns = line.split('\t');
        let (label, name) = (columns.next()?, columns.next()?);
        (is_secret_name(name) != (label == "secret")).then(|| format!("{label} {name}"))
    });
    // The manual has these figures. In doubt a value is hidden.
    let misjudged: Vec<_> = misjudged.collect();
    let hidden = misjudged
        .iter()
        .filter(|it| it.starts_with("harmless"))
        .count();
    assert_eq!(
        (misjudged.len() - hidden, hidden),
        (0, 13),
        "{misjudged:#?}"
    );
}
