//! Finds the passwords in URLs, and in the addresses of databases that are no URLs.

use std::ops::Range;

/// Under these a lone word before the `@` is a token. Elsewhere it is a user, or in Azure's schemes
/// a container.
const TOKEN_SCHEMES: [&str; 8] = [
    "http", "https", "ws", "wss", "nats", "tls", "redis", "rediss",
];
/// Under these a path may well hold an `@`.
const PATH_SCHEMES: [&str; 5] = ["http", "https", "hdfs", "docker", "oci"];

pub fn passwords(text: &str) -> Vec<Range<usize>> {
    let (mut places, mut start) = (Vec::new(), 0);
    for word in text.split_inclusive(|c: char| c.is_whitespace() || c == '"') {
        if word.contains('@') {
            let found = in_urls(word).into_iter().chain(in_other_address(word));
            places.extend(found.map(|place| start + place.start..start + place.end));
        }
        start += word.len();
    }
    places
}

/// A word may be a whole list of URLs.
fn in_urls(word: &str) -> Vec<Range<usize>> {
    let parts: Vec<_> = word.split("://").collect();
    let (mut places, mut start) = (Vec::new(), 0);
    for (before, url) in parts.iter().zip(parts.iter().skip(1)) {
        start += before.len() + "://".len();
        let scheme = before.rsplit(|c: char| !c.is_ascii_alphanumeric()).next();
        let place = in_url(scheme.unwrap_or_default(), url);
        places.extend(place.map(|place| start + place.start..start + place.end));
    }
    places
}

/// The secret part of what stands before the `@`. `url` begins after the `://`.
fn in_url(scheme: &str, url: &str) -> Option<Range<usize>> {
    let authority = url.split('/').next()?;
    // Passwords are pasted with their slashes unescaped, and then pass for a port.
    let may_be_cut_short = authority.split_once(':').is_some_and(|(_, port)| {
        !port.starts_with(|c: char| c.is_ascii_digit())
            || !(PATH_SCHEMES.contains(&scheme) || url.contains('='))
    });
    let user_info = match authority.rsplit_once('@') {
        Some((user_info, _)) => user_info,
        None if may_be_cut_short => url.rsplit_once('@')?.0,
        None => return None,
    };
    match user_info.find(':') {
        Some(colon) => Some(colon + 1..user_info.len()),
        None => TOKEN_SCHEMES
            .contains(&scheme)
            .then_some(0..user_info.len()),
    }
}

/// Oracle's `jdbc:oracle:thin:user/password@host`, and Go's `user:password@tcp(host)`.
fn in_other_address(word: &str) -> Option<Range<usize>> {
    if let Some(start) = word.find("jdbc:oracle:") {
        let login = &word[start..word.rfind('@')?.max(start)];
        return Some(start + login.find('/')? + 1..start + login.len());
    }
    let end = word.find("@tcp(").or_else(|| word.find("@unix("))?;
    Some(word[..end].find(':')? + 1..end)
}
