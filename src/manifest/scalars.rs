//! What kubectl makes of an unquoted word: YAML 1.1 as go-yaml reads it, then JSON as Go writes it.

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::{Number, Value};

use super::error::Problem;

/// What an unquoted word stands for.
#[derive(Clone, Copy, PartialEq)]
pub enum Word {
    Null,
    Bool(bool),
    Integer(i128),
    Float(f64),
    Text,
}

pub fn classify(text: &str) -> Word {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Word::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => {
            Word::Bool(true)
        }
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => {
            Word::Bool(false)
        }
        ".nan" | ".NaN" | ".NAN" => Word::Float(f64::NAN),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Word::Float(f64::INFINITY),
        "-.inf" | "-.Inf" | "-.INF" => Word::Float(f64::NEG_INFINITY),
        _ if text.starts_with(|c: char| c.is_ascii_digit() || c == '+' || c == '-') => {
            let digits = text.replace('_', "");
            integer(&digits)
                .map(Word::Integer)
                .or_else(|| float(&digits))
                .unwrap_or(Word::Text)
        }
        // After a leading point, an underscore counts only between two digits.
        _ if text.starts_with('.') && underscores_join_digits(text) => {
            float(&text.replace('_', "")).unwrap_or(Word::Text)
        }
        _ => Word::Text,
    }
}

fn underscores_join_digits(text: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    text.split('_')
        .zip(text.split('_').skip(1))
        .all(|(left, right)| left.ends_with(is_digit) && right.starts_with(is_digit))
}

/// Go's `ParseInt` with base 0, or `ParseUint` for a word without a sign.
fn integer(text: &str) -> Option<i128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (16, digits),
        Some(("0o" | "0O", digits)) => (8, digits),
        // go-yaml lets a sign follow this one prefix.
        Some(("0b", digits)) if unsigned == text && digits.starts_with(['+', '-']) => {
            return i64::from_str_radix(digits, 2).ok().map(i128::from);
        }
        Some(("0b" | "0B", digits)) => (2, digits),
        _ if unsigned.starts_with('0') => (8, unsigned),
        _ => (10, unsigned),
    };
    // Rust would accept a sign here too.
    if digits.starts_with('+') {
        return None;
    }
    let size = i128::from(u64::from_str_radix(digits, radix).ok()?);
    let value = if text.starts_with('-') { -size } else { size };
    (unsigned == text || i64::try_from(value).is_ok()).then_some(value)
}

fn float(text: &str) -> Option<Word> {
    text.parse()
        .ok()
        .filter(|value: &f64| value.is_finite())
        .map(Word::Float)
}

/// A float as the server would get it: Go writes `1.0` as `1`.
pub fn number(value: f64) -> Option<Value> {
    match value.to_string().parse::<i64>() {
        Ok(whole) => Some(whole.into()),
        Err(_) => Number::from_f64(value).map(Value::Number),
    }
}

/// The value of an unquoted, untagged word.
pub fn plain(text: &str) -> Result<Value, Problem> {
    let finite = |value| {
        number(value).ok_or_else(|| Problem::Syntax("JSON has no infinity or NaN; quote it".into()))
    };
    match classify(text) {
        Word::Null => Ok(Value::Null),
        Word::Bool(value) => Ok(value.into()),
        Word::Integer(value) => i64::try_from(value)
            .map(Value::from)
            .or_else(|_| finite(value as f64)),
        Word::Float(value) => finite(value),
        Word::Text => Ok(text.into()),
    }
}

/// The value of a word under one of YAML's own tags, such as `!!str`.
pub fn tagged(tag: &str, text: &str) -> Result<Value, Problem> {
    let mismatch = || Problem::Syntax(format!("the value does not fit its !!{tag} tag"));
    match (tag, classify(text)) {
        ("null", Word::Null) | ("bool", Word::Bool(_)) => plain(text),
        ("int" | "float", Word::Integer(_)) | ("float", Word::Float(_)) => plain(text),
        ("null" | "bool" | "int" | "float", _) => Err(mismatch()),
        ("binary", _) => {
            let bytes = STANDARD
                .decode(text.replace(['\r', '\n'], ""))
                .map_err(|_| mismatch())?;
            Ok(String::from_utf8_lossy(&bytes).into())
        }
        _ => Ok(text.into()),
    }
}

/// An unquoted key. It is read like a value and then made a string again, so `on:` becomes
/// `"true"`.
pub fn key(text: &str) -> Result<String, Problem> {
    match classify(text) {
        Word::Text => Ok(text.to_owned()),
        Word::Bool(value) => Ok(value.to_string()),
        Word::Integer(value) if i64::try_from(value).is_ok() => Ok(value.to_string()),
        Word::Float(value) => Ok(float_key(value as f32)),
        Word::Null | Word::Integer(_) => Err(Problem::Syntax("this key needs quotes".into())),
    }
}

/// Go's `%g` at single precision.
fn float_key(value: f32) -> String {
    let scientific = format!("{value:e}");
    match scientific
        .split_once('e')
        .and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?)))
    {
        Some((_, -4..6)) => value.to_string(),
        Some((digits, exponent)) => format!("{digits}e{exponent:+03}"),
        None => scientific
            .to_lowercase()
            .replace("inf", ".inf")
            .replace("nan", ".nan"),
    }
}
