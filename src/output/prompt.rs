//! Questions at a terminal.

use std::io::IsTerminal;

use console::Term;

use super::{Stream, Ui, text};
use crate::model::{Failure, FailureReason};

/// The picker's marker, and a spare column: a line that fills the width would wrap.
const PICKER_MARGIN: usize = 3;

impl Ui {
    /// Whether somebody is at a terminal to answer.
    pub fn can_ask(&self) -> bool {
        std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
    }

    /// Asks for a yes or no. It reads a whole line, so that a stray `y`, as in "not yet", agrees to
    /// nothing.
    pub fn confirm(&self, question: &str) -> Result<bool, Failure> {
        let prompt = dialoguer::Input::<String>::new()
            .with_prompt(format!("{} [y/N]", Self::plain(question)));
        let answer = self
            .bars
            .suspend(|| prompt.allow_empty(true).interact_text());
        // An unanswered question has not ended its line.
        let answer = answer.inspect_err(|_| self.print(Stream::Err, &[String::new()]));
        answer
            .map(|answer| matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
            .map_err(prompt_failure)
    }

    /// Lets the user pick a choice, or back out with `None`. Each choice is a description and a
    /// path, which is shortened to fit one line.
    pub fn pick(
        &self,
        question: &str,
        choices: &[(String, String)],
    ) -> Result<Option<usize>, Failure> {
        let width = Stream::Err.width().unwrap_or(usize::MAX);
        let line = |(description, path): &(String, String)| {
            let room =
                width.saturating_sub(console::measure_text_width(description) + PICKER_MARGIN);
            format!(
                "{}{}",
                Self::plain(description),
                text::shorten_middle(&Self::plain(path), room)
            )
        };
        let prompt = dialoguer::Select::new()
            .with_prompt(format!("{question} (arrows move, Enter picks, Esc leaves)"));
        let prompt = prompt
            .items(choices.iter().map(line))
            .default(0)
            .max_length(12)
            .report(false);
        self.bars
            .suspend(|| prompt.interact_opt())
            .map_err(prompt_failure)
    }
}

fn prompt_failure(dialoguer::Error::IO(error): dialoguer::Error) -> Failure {
    let _ = Term::stderr().show_cursor();
    match error.kind() {
        std::io::ErrorKind::Interrupted => Failure::new(
            FailureReason::Interrupted,
            "interrupted at the prompt; nothing was changed",
        ),
        _ => Failure::new(
            FailureReason::Other,
            format!("cannot ask at this terminal: {error}"),
        ),
    }
}
