//! Tells from the name of a key, variable or flag whether its value is a secret.

/// These mark a secret anywhere in a name, once its case and separators are gone.
#[rustfmt::skip]
const SECRET_PARTS: &[&str] = &[
    "password", "passwd", "passphrase", "secret", "token", "apikey", "accesskey", "accountkey",
    "privatekey", "servicekey", "sharedkey", "credential", "jaas", "authparam", "basicauth",
    "authorization", "httpheaders", "otlpheaders", "userinfo", "connectionstring", "licensekey",
    "signature", "keytabdata", "authenticationparam", "azuresas", "keypem",
];
/// These mark a secret only as the last word of a name.
#[rustfmt::skip]
const SECRET_ENDINGS: &[&str] = &[
    "pass", "dbpass", "pwd", "pw", "auth", "sas", "sig", "dsn", "cookie", "jwt", "pat",
    "requirepass", "masterauth", "nkey",
];
/// A key of one of these kinds names a column, a label or a place in a path, and unlocks nothing.
#[rustfmt::skip]
const KEYS_OF_DATA: &[&str] = &[
    "entropy", "foreign", "partition", "shard", "sharding", "sort", "topology", "unique", "row",
    "message", "record", "group", "join", "bucket", "distribution", "upsert", "chunk",
    "split", "public", "grouping",
];
/// A name with one of these endings says where a secret is or how it is used, and holds none.
#[rustfmt::skip]
const HARMLESS_ENDINGS: &[&str] = &[
    "name", "ref", "path", "file", "dir", "provider", "class", "enabled", "type", "mode", "seconds",
    "timeout", "interval", "secrets", "backoff", "period", "ratio", "ttl", "ms", "size", "length",
    "count", "algorithm", "endpoint", "location", "source", "mechanism", "duration", "arn",
    "region", "version", "format", "method", "impl", "enable", "providers", "keyprovider", "binding",
    "iterations", "claim", "encoding", "regex", "module", "loader", "expiration", "command",
];
/// These tell one credential from another, and say nothing of what it is.
#[rustfmt::skip]
const VARIANTS: &[&str] = &[
    "prod", "production", "staging", "dev", "test", "old", "new", "hex", "base64", "b64",
];

/// Whether a value of this name is a secret, in any case and with any separators.
pub fn is_secret_name(name: &str) -> bool {
    let mut words = words(name);
    while words.len() > 1 && words.pop_if(|last| is_variant(last)).is_some() {}
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let Some(last) = words.last() else {
        return false;
    };
    if HARMLESS_ENDINGS.contains(last) || words.contains(&"ref") {
        return false;
    }
    let joined = words.concat();
    // `ssl.keystore.key` and `SIGNING_KEY`, but not Kubernetes' own `key`.
    let is_key = match words[..] {
        // Azure alone calls a credential so.
        [.., "primary", "key"] => ["azure", "cosmos", "account"]
            .iter()
            .any(|it| joined.contains(it)),
        [.., kind, "key"] => !KEYS_OF_DATA.contains(&kind),
        _ => false,
    };
    is_key || SECRET_ENDINGS.contains(last) || SECRET_PARTS.iter().any(|part| joined.contains(part))
}

/// As in `DB_PASS_PROD` and `KEY_V2`.
fn is_variant(word: &str) -> bool {
    let number = word.strip_prefix('v').unwrap_or(word);
    VARIANTS.contains(&word) || number.parse::<u8>().is_ok()
}

/// Splits at separators and at camel-case humps.
fn words(name: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut after_lower = false;
    for c in name.chars() {
        if !c.is_alphanumeric() || (after_lower && c.is_uppercase()) {
            words.push(String::new());
        }
        after_lower = c.is_lowercase();
        if c.is_alphanumeric()
            && let Some(word) = words.last_mut()
        {
            word.extend(c.to_lowercase());
        }
    }
    words.retain(|word| !word.is_empty());
    words
}
