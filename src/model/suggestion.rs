//! A command that works when pasted into a shell.

use std::fmt;

use super::Target;

/// A command that the user could run next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suggestion {
    words: Vec<String>,
    /// The command already has the flags that chose the cluster.
    aimed: bool,
}

impl Suggestion {
    /// `kubectl streamops VERB KIND/NAME -n NAMESPACE`. A verb may be two words.
    pub fn plugin(verb: &str, target: &Target) -> Self {
        Self::program("kubectl", ["streamops"])
            .args(verb.split(' '))
            .args([target.to_string().as_str(), "-n", &target.namespace])
    }

    /// `kubectl WORDS… -n NAMESPACE`.
    pub fn kubectl<W: Into<String>>(namespace: &str, words: impl IntoIterator<Item = W>) -> Self {
        Self::program("kubectl", words).args(["-n", namespace])
    }

    /// A command of any program.
    pub fn program<W: Into<String>>(program: &str, words: impl IntoIterator<Item = W>) -> Self {
        Self {
            words: vec![program.to_owned()],
            aimed: false,
        }
        .args(words)
    }

    /// The command that the user typed.
    pub fn again(arguments: Vec<String>) -> Self {
        Self {
            aimed: true,
            ..Self::program("kubectl", ["streamops"]).args(arguments)
        }
    }

    /// Appends arguments.
    pub fn args<W: Into<String>>(mut self, words: impl IntoIterator<Item = W>) -> Self {
        self.words.extend(words.into_iter().map(Into::into));
        self
    }

    /// The words, each quoted for a POSIX shell where it needs that.
    pub fn quoted_words(&self) -> Vec<String> {
        let quote = |word: &String| {
            let plain = !word.is_empty()
                && word
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "-_./:=@,+".contains(c));
            if plain {
                word.clone()
            } else {
                format!("'{}'", word.replace('\'', r"'\''"))
            }
        };
        self.words.iter().map(quote).collect()
    }

    /// The unquoted words, so that secrets in them can be masked.
    pub fn words_mut(&mut self) -> &mut [String] {
        &mut self.words
    }

    /// Adds the flags that chose the cluster, so that the pasted command reaches the same one.
    pub fn aim(&mut self, flags: &[String]) {
        let is_kubectl = self
            .words
            .first()
            .is_some_and(|program| program == "kubectl");
        if is_kubectl && !self.aimed {
            self.words.extend_from_slice(flags);
        }
        self.aimed = true;
    }
}

impl fmt::Display for Suggestion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.quoted_words().join(" "))
    }
}

impl serde::Serialize for Suggestion {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
