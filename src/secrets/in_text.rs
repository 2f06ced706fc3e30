//! Finds the secrets that the form of a text gives away: `password=…`, `--token …`, a URL's user
//! part.

use std::borrow::Cow;
use std::ops::Range;

use super::names::is_secret_name;
use crate::model::MASK;

/// Masks the secrets that the form of `text` gives away.
pub fn scrub(text: &str) -> Cow<'_, str> {
    cover(text, secret_places(text))
}

/// Where the form of a string in a spec gives secrets away.
pub(super) fn places_in_value(text: &str) -> Vec<Range<usize>> {
    let mut places = secret_places(text);
    // An argument is one word however many spaces its value has.
    if let Some((name, _)) = text.split_once('=')
        && name.chars().all(is_name_char)
        && is_secret_name(name)
    {
        places.push(name.len() + 1..text.len());
    }
    places
}

/// Puts the mask in each of these places.
pub(super) fn cover(text: &str, places: Vec<Range<usize>>) -> Cow<'_, str> {
    replace(text, places, |_| MASK.to_owned())
}

/// Puts a label in place of each stretch. Stretches that touch count as one.
pub(super) fn replace(
    text: &str,
    mut places: Vec<Range<usize>>,
    mut label: impl FnMut(&str) -> String,
) -> Cow<'_, str> {
    places.retain(|place| !place.is_empty());
    if places.is_empty() {
        return Cow::Borrowed(text);
    }
    places.sort_by_key(|place| place.start);
    places.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    let (mut covered, mut done) = (String::new(), 0);
    for place in places {
        covered.push_str(&text[done..place.start]);
        covered.push_str(&label(&text[place.clone()]));
        done = place.end;
    }
    Cow::Owned(covered + &text[done..])
}

/// Where the form of free text gives secrets away.
pub(super) fn secret_places(text: &str) -> Vec<Range<usize>> {
    let mut places: Vec<_> = text
        .match_indices("://")
        .filter_map(|(at, _)| url_password(text, at))
        .collect();
    let mut start = 0;
    while let Some(offset) = text[start..].find(is_name_char) {
        start += offset;
        let end = text[start..]
            .find(|c| !is_name_char(c))
            .map_or(text.len(), |length| start + length);
        // In `org/token-service:1.2` the name is part of an image or a path.
        let in_path = text[..start].ends_with('/');
        places.extend(
            named_value(&text[start..end], &text[end..], in_path)
                .map(|value| end + value.start..end + value.end),
        );
        start = end;
    }
    places
}

/// The secret part of what stands before the `@` of the URL whose `://` is at `at`.
fn url_password(text: &str, at: usize) -> Option<Range<usize>> {
    let start = at + "://".len();
    let url = text[start..]
        .split(|c: char| c.is_whitespace() || c == '"')
        .next()?;
    let authority = url.split('/').next()?;
    // Passwords are pasted with their slashes unescaped. A colon that no port follows shows that
    // one has begun.
    let cut_short = authority
        .split_once(':')
        .is_some_and(|(_, port)| !port.starts_with(|c: char| c.is_ascii_digit()));
    let user_info = match authority.rsplit_once('@') {
        Some((user_info, _)) => user_info,
        None if cut_short => url.rsplit_once('@')?.0,
        None => return None,
    };
    match user_info.find(':') {
        Some(colon) => Some(start + colon + 1..start + user_info.len()),
        // A lone word is a token on the web, but a container's name in Azure's schemes.
        None => (text[..at].ends_with("http") || text[..at].ends_with("https"))
            .then(|| start..start + user_info.len()),
    }
}

/// Where in `rest` the value of `name` is, if it is a secret: `name=v`, `name: v`, `"name":"v"`,
/// `--name v`, `Bearer v`.
fn named_value(name: &str, rest: &str, in_path: bool) -> Option<Range<usize>> {
    let unquoted = rest.trim_start_matches(['\\', '"', '\'']);
    let value = match unquoted.trim_start_matches(' ').split_at_checked(1) {
        Some(("=", value)) => value,
        // Without a space or a quote after it, a colon is a port's or a tag's.
        Some((":", value)) if !in_path && value.starts_with([' ', '"', '\\', '\'']) => value,
        _ if name.starts_with("--") || name == "Bearer" => rest
            .strip_prefix(' ')
            .filter(|value| !value.starts_with('-'))?,
        _ => return None,
    };
    if name != "Bearer" && !is_secret_name(name) {
        return None;
    }
    let value = value.trim_start_matches(' ');
    let value = value
        .strip_prefix("Bearer ")
        .or_else(|| value.strip_prefix("Basic "))
        .unwrap_or(value);
    let start = rest.len() - value.len();
    let word_length = |text: &str| {
        text.find(|c: char| c.is_whitespace() || "&\"".contains(c))
            .unwrap_or(text.len())
    };
    if let Some(quote) = ["\\\"", "\"", "'"]
        .into_iter()
        .find(|quote| value.starts_with(quote))
    {
        let inside = &value[quote.len()..];
        return Some(
            start + quote.len()..start + quote.len() + inside.find(quote).unwrap_or(inside.len()),
        );
    }
    // The Flink operator's events report a change as `name : old -> new`.
    let mut length = word_length(value);
    if let Some(new) = value[length..].strip_prefix(" -> ") {
        length = value.len() - new.len() + word_length(new);
    }
    Some(start..start + length)
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || "._-".contains(c)
}

pub(super) fn is_flag(word: &str) -> bool {
    word.starts_with('-') && word.chars().all(is_name_char)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_in_text_are_masked_and_the_rest_is_left() {
        for (text, expected) in [
            (
                "jdbc:mysql://db:3306/x?user=a&password=p4ss&ssl=1",
                "jdbc:mysql://db:3306/x?user=a&password=<masked>&ssl=1",
            ),
            (
                "get s3://AKIA:ab/cd@bucket/x failed",
                "get s3://AKIA:<masked>@bucket/x failed",
            ),
            (
                "https://ghp_abc@host/job.jar",
                "https://<masked>@host/job.jar",
            ),
            (
                r#"required username="a" password="x y";"#,
                r#"required username="a" password="<masked>";"#,
            ),
            (
                r#"{\"s3.secret-key\":\"abc\"}"#,
                r#"{\"s3.secret-key\":\"<masked>\"}"#,
            ),
            (
                "s3.secret.key : old -> new, image : a -> b",
                "s3.secret.key : <masked> image : a -> b",
            ),
            (
                "run --db-pass abc --topic t",
                "run --db-pass <masked> --topic t",
            ),
            (
                "Authorization: Bearer abc.def",
                "Authorization: Bearer <masked>",
            ),
        ] {
            assert_eq!(scrub(text), expected);
        }
        for plain in [
            "abfs://data@acct.dfs.core.windows.net/x",
            "org/token-service:1.2",
            "token-service:1.2",
            "é: ü=1",
        ] {
            assert_eq!(scrub(plain), plain);
        }
    }
}
