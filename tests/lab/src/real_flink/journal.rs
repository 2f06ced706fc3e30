//! Reads what the counter job wrote, to tell from outside what became of its state.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, bail};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Event {
    Started,
    Snapshot,
    Completed,
}

/// One line of the journal.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    pub event: Event,
    pub release: String,
    /// A random name, made at an empty start and then kept in the state.
    pub lineage: String,
    /// The checkpoint restored, taken or completed; 0 for an empty start.
    pub checkpoint: u64,
    pub count: u64,
}

/// What happened to the state, from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Continuity {
    /// The job was not started again.
    Undisturbed,
    /// Every start held all that had been checkpointed before it.
    CarriedOn,
    /// A start restored an earlier state of the same counter.
    Rewound,
    StartedEmpty,
}

#[derive(Debug, Clone, Default)]
pub struct Journal(Vec<Entry>);

impl Journal {
    /// A job that has not written yet has an empty journal.
    pub fn read(path: &Path) -> Result<Self> {
        match std::fs::read_to_string(path) {
            Ok(text) => Self::parse(&text),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            Err(error) => Err(error).with_context(|| format!("reading {}", path.display())),
        }
    }

    pub fn parse(text: &str) -> Result<Self> {
        // The last line may be half written.
        let lines = text
            .split_inclusive('\n')
            .filter(|line| line.ends_with('\n'));
        lines.map(parse_entry).collect::<Result<_>>().map(Self)
    }

    pub fn entries(&self) -> &[Entry] {
        &self.0
    }

    pub fn last(&self, event: Event) -> Option<&Entry> {
        self.0.iter().rfind(|entry| entry.event == event)
    }

    /// The worst that any start did to the state since `earlier` was read.
    pub fn continuity_since(&self, earlier: &Journal) -> Continuity {
        let starts = self
            .0
            .iter()
            .enumerate()
            .skip(earlier.0.len())
            .filter(|(_, entry)| entry.event == Event::Started);
        starts
            .map(|(index, start)| judge(start, &self.0[..index]))
            .max()
            .unwrap_or(Continuity::Undisturbed)
    }
}

fn judge(start: &Entry, before: &[Entry]) -> Continuity {
    // What a start restored is as durable as a completed checkpoint.
    match before.iter().rfind(|entry| entry.event != Event::Snapshot) {
        _ if start.checkpoint == 0 => Continuity::StartedEmpty,
        Some(durable) if durable.lineage != start.lineage || start.count < durable.count => {
            Continuity::Rewound
        }
        _ => Continuity::CarriedOn,
    }
}

fn parse_entry(line: &str) -> Result<Entry> {
    let [event, release, lineage, checkpoint, count] =
        line.split_whitespace().collect::<Vec<_>>()[..]
    else {
        bail!("not a journal line: {line:?}");
    };
    let event = match event {
        "started" => Event::Started,
        "snapshot" => Event::Snapshot,
        "completed" => Event::Completed,
        other => bail!("unknown journal event {other:?}"),
    };
    let (checkpoint, count) = (checkpoint.parse()?, count.parse()?);
    Ok(Entry {
        event,
        release: release.into(),
        lineage: lineage.into(),
        checkpoint,
        count,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_worst_start_decides() {
        let before =
            "started v1 a 0 0\nsnapshot v1 a 1 10\ncompleted v1 a 1 10\nsnapshot v1 a 2 20\n";
        for (after, expected) in [
            (
                "completed v1 a 2 20\nstarted v2 b 0",
                Continuity::Undisturbed,
            ),
            ("started v2 a 1 10\n", Continuity::CarriedOn),
            ("started v2 a 2 20\n", Continuity::CarriedOn),
            (
                "completed v1 a 2 20\nstarted v2 a 1 10\n",
                Continuity::Rewound,
            ),
            ("started v2 b 7 70\n", Continuity::Rewound),
            (
                "started v2 b 0 0\nstarted v1 a 2 20\n",
                Continuity::StartedEmpty,
            ),
        ] {
            let journal = Journal::parse(&format!("{before}{after}")).unwrap();
            assert_eq!(
                journal.continuity_since(&Journal::parse(before).unwrap()),
                expected,
                "{after}"
            );
        }
    }
}
