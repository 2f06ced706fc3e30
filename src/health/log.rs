//! The few lines of a log or a stack trace that say what failed, masked and in quotation marks.

use crate::model::{Fact, Facts, Finding, LogRequest, codes};
use crate::secrets::mask::quote;

const LAST_LINES: usize = 5;
/// In bytes, for one line of a log.
const LONGEST_LINE: usize = 300;
const LONGEST_MESSAGE: usize = 600;

/// The root exception and the last lines in a container's log. Where logs may not be read, it says
/// so.
pub fn last_words(request: LogRequest, facts: &Facts) -> Option<Finding> {
    let whose = format!("container {} in pod {}", request.container, request.pod);
    match facts.log(request) {
        Fact::Present(bytes) => {
            let excerpt = excerpt(&String::from_utf8_lossy(bytes))?;
            Some(Finding::warning(
                codes::CONTAINER_LOG,
                format!("the log of {whose} {excerpt}"),
            ))
        }
        Fact::Forbidden => Some(Finding::info(
            codes::CONTAINER_LOG,
            format!("the log of {whose} is not shown: you may not get pods/log"),
        )),
        Fact::Absent | Fact::Unknown(_) | Fact::Pending => None,
    }
}

/// The part of a finding that quotes a log, or `None` for a log with nothing in it.
pub fn excerpt(log: &str) -> Option<String> {
    // The kubelet answers with this sentence, and with success, once it has removed the container.
    if log.starts_with("unable to retrieve container logs") {
        return None;
    }
    let telling = log
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !is_stack_frame(line));
    let mut last: Vec<&str> = telling.rev().take(LAST_LINES).collect();
    if last.is_empty() {
        return None;
    }
    last.reverse();
    let tail = last
        .iter()
        .map(|line| shortened(line, LONGEST_LINE))
        .collect::<Vec<_>>()
        .join(" | ");
    let tail = quote(&tail);
    match root_exception(log) {
        Some(root) if !last.iter().any(|line| line.ends_with(root)) => Some(format!(
            "has the exception {} and ends with {tail}",
            quote(&shortened(root, LONGEST_LINE))
        )),
        _ => Some(format!("ends with {tail}")),
    }
}

/// Whether a log is so long that only its end was read.
pub fn may_be_cut(log: &str) -> bool {
    // The kubelet counts each part of a very long line.
    log.lines().count() >= usize::from(LogRequest::LINES) / 2
}

/// A message that may be a whole stack trace, as its root cause alone.
pub fn gist(message: &str) -> String {
    let is_trace = message.lines().any(|line| is_stack_frame(line.trim()));
    let root = if is_trace {
        root_exception(message)
    } else {
        None
    };
    quote(&shortened(root.unwrap_or(message), LONGEST_MESSAGE))
}

/// The innermost cause of the last exception in `text`. Java prints that last, and so does Python.
fn root_exception(text: &str) -> Option<&str> {
    let headings = text
        .lines()
        .map(|line| line.trim_end())
        .map(|line| line.strip_prefix("Caused by: ").unwrap_or(line));
    headings.rev().find(|line| {
        let class = line.split(": ").next().unwrap_or(line);
        let is_class = class
            .chars()
            .all(|c| c.is_alphanumeric() || "._$".contains(c));
        is_class
            && class.len() > "Exception".len()
            && ["Exception", "Error"]
                .iter()
                .any(|end| class.ends_with(end))
    })
}

fn is_stack_frame(line: &str) -> bool {
    (line.starts_with("at ") && line.contains('('))
        || (line.starts_with("... ") && line.ends_with(" more"))
}

/// Cuts a long text at a space or a quote, so that masking still finds the password in a URL.
fn shortened(text: &str, longest: usize) -> String {
    if text.len() <= longest {
        return text.to_owned();
    }
    let spaces = text
        .char_indices()
        .take_while(|(at, _)| *at <= longest)
        .filter(|(_, c)| c.is_whitespace() || *c == '"');
    match spaces.last() {
        Some((end, _)) => format!("{} …", &text[..end]),
        None => "…".to_owned(),
    }
}
