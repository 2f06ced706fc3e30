//! Finds the secrets that the form of a text gives away: `password=…`, `--token …`, a URL's user
//! part.

use std::borrow::Cow;
use std::ops::Range;

use super::addresses;
use super::names::is_secret_name;
use crate::model::MASK;

/// The words before the credential in an `Authorization` header.
const SCHEMES: [&str; 5] = ["Bearer ", "Basic ", "Token ", "ApiKey ", "Negotiate "];

/// The marks around what a message quotes from an operator, a log or a server.
pub const QUOTES: [char; 2] = ['“', '”'];

/// Masks the secrets that the form of `text` gives away. It is for text that others wrote.
pub fn scrub(text: &str) -> Cow<'_, str> {
    cover(text, places_in(text, Genre::Prose))
}

/// The way by which what others wrote enters a message of ours: masked, and in quotation marks.
pub fn quote(text: &str) -> String {
    let [open, close] = QUOTES;
    format!("{open}{}{close}", scrub(text).replace(QUOTES, "\""))
}

/// A message of ours with each [quotation](quote) emptied, for readers who may not see what others wrote.
pub fn without_quotations(message: &str) -> String {
    let [open, close] = QUOTES;
    let mut parts = message.split(open);
    let mut kept = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        // A quotation that was cut short has no closing mark.
        let after = part.split_once(close).map_or("", |(_, after)| after);
        kept.push_str(&format!("{open}…{close}{after}"));
    }
    kept
}

/// Masks the credentials in the paths, URLs and assignments of a line of ours, and none of its words.
pub fn scrub_values(text: &str) -> Cow<'_, str> {
    cover(text, places_in_message(text))
}

/// What a text is, which decides what names a value, and where one without quotes ends.
#[derive(Clone, Copy, PartialEq)]
enum Genre {
    /// In a sentence of ours, what follows a colon or a flag is no value. Only `name=value` is.
    Message,
    /// A sentence goes on after a value, so that ends at a space.
    Prose,
    /// In a setting, a value may have spaces.
    Setting,
}

/// Where the form of a string in a spec gives secrets away.
pub(super) fn places_in_value(text: &str) -> Vec<Range<usize>> {
    let mut places = places_in(text, Genre::Setting);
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

/// Where the values in a line of ours give secrets away.
pub(super) fn places_in_message(text: &str) -> Vec<Range<usize>> {
    places_in(text, Genre::Message)
}

/// Each search goes on where its last find ended, so the time is linear in the text.
fn places_in(text: &str, genre: Genre) -> Vec<Range<usize>> {
    let mut places = addresses::passwords(text);
    places.extend(between_markers(text, "PRIVATE KEY-----", "-----END"));
    let mut start = 0;
    while let Some(offset) = text[start..].find(is_name_char) {
        start += offset;
        let end = start + length_until(&text[start..], |c| !is_name_char(c));
        let word = Word {
            before: &text[..start],
            name: &text[start..end],
            after: &text[end..],
        };
        start = end;
        if let Some(value) = word.secret(genre) {
            places.push(end + value.start..end + value.end);
            start += value.end;
        }
    }
    places
}

/// What follows each `opening` up to `closing`, or to the end if a message was cut short.
fn between_markers(text: &str, opening: &str, closing: &str) -> Vec<Range<usize>> {
    let (mut places, mut start) = (Vec::new(), 0);
    while let Some(offset) = text[start..].find(opening) {
        start += offset + opening.len();
        let end = text[start..]
            .find(closing)
            .map_or(text.len(), |length| start + length);
        places.push(start..end);
        // The closing line names the key too.
        start = text[end..]
            .find(opening)
            .map_or(text.len(), |at| end + at + opening.len());
    }
    places
}

fn length_until(text: &str, is_end: impl Fn(char) -> bool) -> usize {
    text.find(is_end).unwrap_or(text.len())
}

/// A word of a text, which may be the name of what follows it.
struct Word<'t> {
    before: &'t str,
    name: &'t str,
    after: &'t str,
}

impl<'t> Word<'t> {
    /// Where in `after` the secret is that this word names.
    fn secret(&self, genre: Genre) -> Option<Range<usize>> {
        let is_value = self.after.starts_with(['=', '"', '\\']);
        if genre == Genre::Message && !is_value {
            return None;
        }
        let value = self.value()?;
        let value = SCHEMES
            .iter()
            .find_map(|scheme| value.strip_prefix(scheme))
            .unwrap_or(value);
        let start = self.after.len() - value.len();
        if let Some(inside) = within_quotes(value) {
            return Some(start + inside.start..start + inside.end);
        }
        let mut length = self.length_of(value, genre);
        // The Flink operator's events report a change as `name : old -> new`.
        if let Some(new) = value[length..].strip_prefix(" -> ") {
            length = value.len() - new.len() + self.length_of(new, genre);
        }
        Some(start..start + length)
    }

    /// The text from its value on, if that is a secret.
    fn value(&self) -> Option<&'t str> {
        let (name, next_word) = (self.name, self.after.strip_prefix(' '));
        if let Some(value) = self.assigned().or_else(|| self.in_xml()) {
            let is_in_query = name == "key" && self.before.ends_with(['?', '&']);
            return (is_in_query || is_secret_name(name)).then_some(value);
        }
        let next_word = next_word?;
        match name {
            "Bearer" => Some(next_word),
            _ if takes_user(name) => {
                let user = length_until(next_word, |c| c == ':' || c.is_whitespace());
                next_word[user..].strip_prefix(':')
            }
            _ if is_flag(name) => {
                (is_secret_name(name) && !next_word.starts_with('-')).then_some(next_word)
            }
            // SQL and nginx. Kubernetes' own messages quote the name of a `secret`.
            "BY" | "by" => {
                let verb = self.before.rsplit(' ').nth(1)?;
                verb.eq_ignore_ascii_case("identified").then_some(next_word)
            }
            "PASSWORD" | "Authorization" => next_word.starts_with(['\'', '"']).then_some(next_word),
            _ => None,
        }
    }

    /// The value of `name=v`, `name: v`, `"name":"v"` or `Header:v`.
    fn assigned(&self) -> Option<&'t str> {
        let unquoted = self.after.trim_start_matches(['\\', '"', '\'']);
        let (sign, value) = unquoted.trim_start_matches(' ').split_at_checked(1)?;
        // In `org/token-service:1.2` the name is part of an image or a path. Without a space or a
        // quote after it, a colon is a port's or a tag's, and those follow no capital letter.
        let is_header = self.name.starts_with(char::is_uppercase) && !value.starts_with(':');
        let is_key =
            !self.before.ends_with('/') && (is_header || value.starts_with([' ', '"', '\\', '\'']));
        if sign != "=" && !(sign == ":" && is_key) {
            return None;
        }
        // A value in quotes may stand on the next line.
        let quoted = value.trim_start();
        Some(if quoted.starts_with(['"', '\'']) {
            quoted
        } else {
            value.trim_start_matches(' ')
        })
    }

    /// The value of `<name>v</name>`, or of Hadoop's `<name>n</name><value>v</value>`.
    fn in_xml(&self) -> Option<&'t str> {
        match self.after.strip_prefix("</name>") {
            Some(rest) => rest.trim_start().strip_prefix("<value>"),
            None if self.before.ends_with('<') && !MASK.contains(self.name) => {
                let value = self.after.strip_prefix('>')?;
                value[length_until(value, |c| c == '<')..]
                    .starts_with("</")
                    .then_some(value)
            }
            None => None,
        }
    }

    /// How much of `value`, which has no quotes, belongs to it.
    fn length_of(&self, value: &str, genre: Genre) -> usize {
        let is_line_end = |c| c == '\n' || c == '\r';
        let before = self.before.trim_end_matches(' ');
        let is_word_end =
            |c: char| c.is_whitespace() || c == '"' || (genre == Genre::Message && c == QUOTES[1]);
        if self.in_xml().is_some() {
            length_until(value, |c| c == '<')
        } else if self.before.ends_with(['?', '&']) {
            length_until(value, |c| is_word_end(c) || c == '&')
        } else if self.name.to_ascii_lowercase().ends_with("cookie") {
            length_until(value, |c| is_line_end(c) || c == '"')
        } else if genre != Genre::Setting || is_flag(self.name) {
            length_until(value, is_word_end)
        } else if before.is_empty() || before.ends_with('\n') {
            length_until(value, is_line_end)
        } else if before.ends_with(';') {
            length_until(value, |c| is_line_end(c) || c == ';')
        } else {
            length_until(value, is_word_end)
        }
    }
}

/// What stands between the quotes with which `value` begins.
fn within_quotes(value: &str) -> Option<Range<usize>> {
    let quote = ["\\\"", "\"", "'"]
        .into_iter()
        .find(|quote| value.starts_with(quote))?;
    let inside = &value[quote.len()..];
    let mut closings = inside.match_indices(quote).map(|(at, _)| at);
    let end = closings.find(|at| !inside[..*at].ends_with('\\'));
    Some(quote.len()..quote.len() + end.unwrap_or(inside.len()))
}

/// Whether the flag's value is `USER:PASSWORD`, as with curl.
pub(super) fn takes_user(flag: &str) -> bool {
    flag == "-u" || flag == "--user"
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
