//! Makes sense of a command line that is still being typed, which clap would only reject.

use clap::{Arg, Command, Parser};

use crate::cli::flags::connection::ConnectionFlags;

/// The words before the cursor, sorted into commands, flags and positional arguments.
pub struct Line<'a> {
    /// The innermost command named so far.
    pub command: &'a Command,
    pub positionals: Vec<&'a str>,
    flags: Vec<(&'a Arg, Option<&'a str>)>,
    pub wanted: Wanted<'a>,
    /// What has been typed of the wanted word, without any `--flag=` before it.
    pub partial: &'a str,
}

/// What the word under the cursor is to be.
#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    /// A command or a positional argument.
    Word,
    Flag,
    ValueOf(&'a Arg),
}

impl<'a> Line<'a> {
    /// `root` must have been built. The last word is the one to complete, and may be empty.
    pub fn read(root: &'a Command, words: &'a [String]) -> Self {
        let (partial, before) = words
            .split_last()
            .map_or(("", words), |(last, before)| (last.as_str(), before));
        let mut line = Self {
            command: root,
            positionals: Vec::new(),
            flags: Vec::new(),
            wanted: Wanted::Word,
            partial,
        };
        before.iter().for_each(|word| line.take(word));
        if matches!(line.wanted, Wanted::Word) && partial.starts_with('-') {
            (line.wanted, line.partial) = match line.flag_in(partial) {
                Some((flag, Some(value))) if partial.contains('=') => {
                    (Wanted::ValueOf(flag), value)
                }
                _ => (Wanted::Flag, partial),
            };
        }
        line
    }

    fn take(&mut self, word: &'a str) {
        if let Wanted::ValueOf(flag) = std::mem::replace(&mut self.wanted, Wanted::Word) {
            self.flags.push((flag, Some(word)));
        } else if word.starts_with('-') {
            match self.flag_in(word) {
                Some((flag, None)) if needs_value(flag) => self.wanted = Wanted::ValueOf(flag),
                flag => self.flags.extend(flag),
            }
        } else if let Some(command) = self.command.find_subcommand(word) {
            self.command = command;
        } else {
            self.positionals.push(word);
        }
    }

    /// The flag in `--name`, `--name=value`, `-n`, `-nvalue` or `-yn=value`, and the value that is
    /// attached to it.
    fn flag_in(&self, word: &'a str) -> Option<(&'a Arg, Option<&'a str>)> {
        if let Some(long) = word.strip_prefix("--") {
            let (name, value) = long
                .split_once('=')
                .map_or((long, None), |(name, value)| (name, Some(value)));
            return Some((
                self.command
                    .get_arguments()
                    .find(|flag| flag.get_long() == Some(name))?,
                value,
            ));
        }
        let mut letters = word.strip_prefix('-')?.chars();
        loop {
            let letter = letters.next()?;
            let flag = self
                .command
                .get_arguments()
                .find(|flag| flag.get_short() == Some(letter))?;
            let rest = letters.as_str();
            match rest.strip_prefix('=') {
                Some(value) => return Some((flag, Some(value))),
                None if rest.is_empty() => return Some((flag, None)),
                None if needs_value(flag) => return Some((flag, Some(rest))),
                None => {}
            }
        }
    }

    /// The value of each use of a flag; a bare one is `true`.
    pub fn values_of(&self, long: &str) -> impl Iterator<Item = &'a str> {
        self.flags
            .iter()
            .filter(move |(flag, _)| flag.get_long() == Some(long))
            .map(|(_, value)| value.unwrap_or("true"))
    }

    /// The connection flags typed so far, so that candidates come from the cluster that the command
    /// would use. `None` if one of them is malformed.
    pub fn connection(&self) -> Option<ConnectionFlags> {
        #[derive(Parser)]
        #[command(no_binary_name = true, args_override_self = true)]
        struct Only {
            #[command(flatten)]
            flags: ConnectionFlags,
        }
        let typed = self
            .flags
            .iter()
            .filter(|(flag, _)| flag.get_help_heading() == Some("Connection"));
        let words = typed.filter_map(|(flag, value)| {
            Some(format!(
                "--{}={}",
                flag.get_long()?,
                value.unwrap_or("true")
            ))
        });
        Only::try_parse_from(words).ok().map(|only| only.flags)
    }
}

/// Whether the next word is this flag's value. A Go boolean takes one only after `=`.
fn needs_value(flag: &Arg) -> bool {
    flag.get_action().takes_values() && !flag.is_require_equals_set()
}
