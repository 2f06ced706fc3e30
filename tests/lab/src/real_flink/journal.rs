//! Reads what the counter job wrote, to tell from outside what became of its state.

use std::io::ErrorKind;
use std::path::Path;
use std::time::Duration;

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
    /// Since the epoch.
    pub time: Duration,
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

    /// For how long the job has done no work that lasted, since `earlier` was read: the pauses between
    /// its completed checkpoints, of which one is due at each `interval`.
    pub fn downtime_since(&self, earlier: &Journal, interval: Duration) -> Duration {
        let from = earlier.last(Event::Completed).map(|entry| entry.time);
        let mut completed: Vec<_> = self.0.iter().collect();
        completed.retain(|entry| entry.event == Event::Completed && Some(entry.time) >= from);
        completed.dedup_by_key(|entry| entry.count);
        let gaps = completed
            .windows(2)
            .map(|pair| pair[1].time.saturating_sub(pair[0].time));
        // A checkpoint can be late on a busy machine.
        gaps.filter(|gap| *gap > 3 * interval)
            .map(|gap| gap - interval)
            .sum()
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
    let [event, release, lineage, checkpoint, count, millis] =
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
        time: Duration::from_millis(millis.parse()?),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gives each whole line a time.
    fn timeless(lines: &str) -> Journal {
        Journal::parse(&lines.replace('\n', " 0\n")).unwrap()
    }

    #[test]
    fn downtime_is_the_long_pauses_between_checkpoints_that_got_further() {
        let at = |(count, second): (u64, u64)| format!("completed v1 a 1 {count} {second}000\n");
        let journal =
            |lines: &[_]| Journal::parse(&lines.iter().copied().map(at).collect::<String>());
        let lines = [(1, 1), (2, 50), (3, 52), (4, 57), (4, 70), (5, 89), (6, 91)];
        let (earlier, all) = (journal(&lines[..2]).unwrap(), journal(&lines).unwrap());
        let downtime = all.downtime_since(&earlier, Duration::from_secs(2));
        assert_eq!(downtime, Duration::from_secs(30));
    }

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
            let journal = timeless(&format!("{before}{after}"));
            assert_eq!(
                journal.continuity_since(&timeless(before)),
                expected,
                "{after}"
            );
        }
    }
}
