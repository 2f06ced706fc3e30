//! Container image references, and the release numbers in their tags.

use std::fmt;
use std::str::FromStr;

/// The parts of `repository:tag@digest`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image<'t> {
    pub repository: &'t str,
    pub tag: Option<&'t str>,
    pub digest: Option<&'t str>,
}

impl<'t> Image<'t> {
    pub fn parse(reference: &'t str) -> Self {
        let (name, digest) = reference
            .split_once('@')
            .map_or((reference, None), |(name, digest)| (name, Some(digest)));
        // A colon before the last slash belongs to the registry's port.
        match name.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')) {
            Some((repository, tag)) => Self {
                repository,
                tag: Some(tag),
                digest,
            },
            None => Self {
                repository: name,
                tag: None,
                digest,
            },
        }
    }

    /// The release number in the tag, if it has one.
    pub fn version(&self) -> Option<Version> {
        self.tag?.parse().ok()
    }

    /// The same repository with another tag, and no digest.
    pub fn with_tag(&self, tag: &str) -> String {
        format!("{}:{tag}", self.repository)
    }
}

/// `major.minor.patch`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32, pub u32, pub u32);

impl FromStr for Version {
    type Err = String;

    /// Takes a leading `v` and a missing patch number, and ignores a suffix such as `-rc.1`.
    fn from_str(text: &str) -> Result<Self, String> {
        let digits = text.strip_prefix('v').unwrap_or(text);
        let digits = digits
            .split(|c: char| !c.is_ascii_digit() && c != '.')
            .next()
            .unwrap_or_default();
        let mut numbers = digits.split('.').map(|number| number.parse().ok());
        match (numbers.next().flatten(), numbers.next().flatten()) {
            (Some(major), Some(minor)) => {
                Ok(Self(major, minor, numbers.next().flatten().unwrap_or(0)))
            }
            _ => Err(format!("{text:?} is not a version such as 1.15 or v0.2.5")),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0, self.1, self.2)
    }
}
