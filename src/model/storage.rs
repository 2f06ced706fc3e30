//! Paths in checkpoint storage, and what a listing of it says.

use std::collections::BTreeMap;
use std::fmt;

use jiff::Timestamp;

/// Every file below a prefix, by its full path as [`StoragePath`] prints it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Listing {
    pub files: BTreeMap<String, StoredFile>,
}

impl Listing {
    pub fn get(&self, path: &StoragePath) -> Option<&StoredFile> {
        self.files.get(&path.to_string())
    }
}

/// What a listing says of one file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StoredFile {
    pub size: u64,
    pub modified: Option<Timestamp>,
}

/// A path as Flink understands it: nothing in it is escaped, and doubled or trailing slashes mean
/// nothing.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct StoragePath {
    /// In lower case. A path that has none is a `file:` path.
    pub scheme: String,
    /// The bucket, or Azure's `container@host`. Empty for a file.
    pub authority: String,
    pub segments: Vec<String>,
}

impl StoragePath {
    /// `None` unless the text is an absolute path or a URI.
    pub fn parse(text: &str) -> Option<Self> {
        let (scheme, rest) = if text.starts_with('/') {
            ("file", text)
        } else {
            text.split_once(':')?
        };
        let is_scheme = scheme.starts_with(|c: char| c.is_ascii_alphabetic())
            && scheme
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c));
        if !is_scheme || !rest.starts_with('/') {
            return None;
        }
        let (authority, path) = match rest.strip_prefix("//") {
            Some(rest) => rest.split_once('/').unwrap_or((rest, "")),
            None => ("", rest),
        };
        let segments = path
            .split('/')
            .filter(|segment| !matches!(*segment, "" | "."))
            .map(str::to_owned)
            .collect();
        Some(Self {
            scheme: scheme.to_ascii_lowercase(),
            authority: authority.to_owned(),
            segments,
        })
    }

    /// The scheme, but the same for those that are only different clients of one service.
    pub fn service(&self) -> &str {
        match self.scheme.as_str() {
            "s3a" | "s3p" => "s3",
            "abfss" | "wasb" | "wasbs" => "abfs",
            other => other,
        }
    }

    /// The segments that follow `prefix`, if this path is `prefix` or lies below it.
    pub fn below(&self, prefix: &Self) -> Option<&[String]> {
        if self.service() != prefix.service() || self.authority != prefix.authority {
            return None;
        }
        self.segments.strip_prefix(prefix.segments.as_slice())
    }

    /// Whether two spellings, such as `s3a://b/x/` and `s3://b/x`, name one place.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.below(other).is_some_and(<[String]>::is_empty)
    }

    /// The last segment, which is empty for the root.
    pub fn name(&self) -> &str {
        self.segments.last().map_or("", String::as_str)
    }

    /// The root is its own parent.
    pub fn parent(&self) -> Self {
        let mut parent = self.clone();
        parent.segments.pop();
        parent
    }

    pub fn join(&self, relative: &str) -> Self {
        let mut joined = self.clone();
        joined.segments.extend(
            relative
                .split('/')
                .filter(|segment| !segment.is_empty())
                .map(str::to_owned),
        );
        joined
    }
}

/// As Flink prints it: `file:/data/x`, `s3://bucket/x`.
impl fmt::Display for StoragePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slashes = if self.authority.is_empty() { "" } else { "//" };
        write!(
            f,
            "{}:{slashes}{}/{}",
            self.scheme,
            self.authority,
            self.segments.join("/")
        )
    }
}

#[cfg(test)]
mod tests {
    use super::StoragePath;

    fn path(text: &str) -> StoragePath {
        StoragePath::parse(text).unwrap()
    }

    #[test]
    fn spellings_of_one_path_are_one_path() {
        for text in ["file:/a/b c", "file:///a/b c/", "/a//./b c", "FILE:/a/b c"] {
            assert_eq!(path(text).to_string(), "file:/a/b c");
        }
        assert!(path("s3a://bucket/x/").is_same_as(&path("s3p://bucket/x")));
        assert!(!path("s3://bucket/x").is_same_as(&path("gs://bucket/x")));
        assert_eq!(path("s3://bucket/xy").below(&path("s3://bucket/x")), None);
        for text in [
            "",
            "relative/x",
            "KUBERNETES_OPERATOR_LAST_STATE",
            "s3:bucket",
            "a b:/x",
        ] {
            assert_eq!(StoragePath::parse(text), None, "{text}");
        }
    }
}
