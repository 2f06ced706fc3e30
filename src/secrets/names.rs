//! Tells from the name of a key, variable or flag whether its value is a secret.

/// These mark a secret anywhere in a name, once its case and separators are gone.
const SECRET_PARTS: [&str; 22] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "apikey",
    "accesskey",
    "accountkey",
    "privatekey",
    "servicekey",
    "sharedkey",
    "credential",
    "jaas",
    "authparams",
    "basicauth",
    "authorization",
    "httpheaders",
    "userinfo",
    "connectionstring",
    "licensekey",
    "signature",
    "keytabdata",
];
/// These mark a secret only as the last word of a name.
const SECRET_ENDINGS: [&str; 8] = ["pass", "pwd", "pw", "auth", "sas", "sig", "dsn", "cookie"];
/// A key of one of these kinds names a column, a label or a place in a path, and unlocks nothing.
const KEYS_OF_DATA: [&str; 6] = [
    "entropy",
    "foreign",
    "partition",
    "shard",
    "sort",
    "topology",
];
/// A name with one of these endings says where a secret is or how it is used, and holds none.
const HARMLESS_ENDINGS: [&str; 14] = [
    "name", "ref", "path", "file", "dir", "provider", "class", "enabled", "type", "mode",
    "seconds", "timeout", "interval", "secrets",
];

/// Whether a value of this name is a secret, in any case and with any separators.
pub fn is_secret_name(name: &str) -> bool {
    let words = words(name);
    let Some(last) = words.last().map(String::as_str) else {
        return false;
    };
    if HARMLESS_ENDINGS.contains(&last) || words.iter().any(|word| word == "ref") {
        return false;
    }
    let joined = words.concat();
    // `ssl.keystore.key` and `SIGNING_KEY`, but not Kubernetes' own `key`.
    let is_key = last == "key"
        && matches!(&words[..], [.., kind, _] if !KEYS_OF_DATA.contains(&kind.as_str()));
    is_key
        || SECRET_ENDINGS.contains(&last)
        || SECRET_PARTS.iter().any(|part| joined.contains(part))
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
