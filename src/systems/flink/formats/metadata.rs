//! The `_metadata` file of a checkpoint or savepoint, in format versions 2 to 6 (Flink 1.3 to 2.3).
//!
//! Handles carry no length, so one of an unknown type ends the reading: nothing after it can be
//! found.

use super::error::{FormatError, Result, within};
use super::input::{Input, text};
use super::java::Graph;
use super::state::{Length, Operator, State, StateFile};

const MAGIC: u32 = 0x4960_672d;
const MASTER_STATE_MAGIC: u32 = 0xc96b_1696;
/// Flink nests handles three deep at most.
const MAX_NESTING: usize = 8;

/// The byte that opens each handle.
mod tag {
    pub const NONE: u8 = 0;
    pub const INLINE: u8 = 1;
    pub const FILE: u8 = 2;
    pub const KEY_GROUPS: u8 = 3;
    pub const OPERATOR: u8 = 4;
    pub const INCREMENTAL: u8 = 5;
    pub const RELATIVE_FILE: u8 = 6;
    pub const SAVEPOINT_KEY_GROUPS: u8 = 7;
    pub const CHANGELOG: u8 = 8;
    pub const INLINE_CHANGES: u8 = 9;
    pub const STORED_CHANGES: u8 = 10;
    pub const INCREMENTAL_WITH_ID: u8 = 11;
    pub const KEY_GROUPS_WITH_ID: u8 = 12;
    pub const STORED_CHANGES_WITH_STORAGE: u8 = 13;
    pub const CHANGELOG_WITH_CHECKPOINT: u8 = 14;
    pub const SEGMENT: u8 = 15;
    pub const EMPTY_SEGMENT: u8 = 16;
    pub const MERGED_OPERATOR: u8 = 17;
}

/// A checkpoint or savepoint as its `_metadata` describes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Metadata {
    pub version: i32,
    pub checkpoint_id: u64,
    /// `None` before format version 4, which does not say.
    pub is_savepoint: Option<bool>,
    pub state: State,
}

impl Metadata {
    /// `directory` is where the file lies: a savepoint names its files relative to that, so that it
    /// can be moved.
    pub fn parse(bytes: &[u8], directory: &str) -> Result<Self> {
        let mut input = Input::new(bytes)?;
        if input.u32()? != MAGIC {
            return Err(FormatError::Malformed("it is not checkpoint metadata"));
        }
        let version = input.i32()?;
        if !(2..=6).contains(&version) {
            return Err(FormatError::Unsupported(format!(
                "format version {version}"
            )));
        }
        let checkpoint_id = input.size()?;
        let mut reader = Reader {
            input,
            version,
            directory: directory.trim_end_matches('/'),
            state: State::default(),
        };
        reader.each(Reader::master_state)?;
        reader.each(Reader::operator)?;
        let is_savepoint = if version >= 4 {
            Some(is_savepoint(reader.input.rest())?)
        } else {
            None
        };
        reader.state.operators.sort_by(|a, b| a.id.cmp(&b.id));
        Ok(Self {
            version,
            checkpoint_id,
            is_savepoint,
            state: reader.state,
        })
    }
}

fn is_savepoint(properties: &[u8]) -> Result<bool> {
    let graph = Graph::parse(properties)?;
    let kind = graph
        .root()
        .ok()
        .and_then(|root| root.optional("checkpointType")?.class_name());
    Ok(kind.is_some_and(|class| class.ends_with(".SavepointType")))
}

struct Reader<'a> {
    input: Input<'a>,
    version: i32,
    directory: &'a str,
    state: State,
}

fn unknown(what: &str, tag: u8) -> FormatError {
    FormatError::Unsupported(format!("{what} of type {tag}"))
}

impl Reader<'_> {
    /// A count, then that many of something.
    fn each(&mut self, mut read: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        (0..self.input.count()?).try_for_each(|_| read(self))
    }

    fn skip(&mut self, bytes: usize) -> Result<()> {
        self.input.take(bytes).map(drop)
    }

    fn skip_text(&mut self) -> Result<()> {
        self.input.utf().map(drop)
    }

    /// Flink writes an empty string for a name that is not set.
    fn optional_text(&mut self) -> Result<Option<String>> {
        let text = text(self.input.utf()?)?;
        Ok((!text.is_empty()).then_some(text))
    }

    fn skip_offsets(&mut self) -> Result<()> {
        self.input.counted(8).map(drop)
    }

    fn inline(&mut self) -> Result<()> {
        self.state.add_inline(self.input.counted(1)?);
        Ok(())
    }

    fn master_state(&mut self) -> Result<()> {
        if self.input.u32()? != MASTER_STATE_MAGIC {
            return Err(FormatError::Malformed("a master state has no header"));
        }
        self.input.counted(1).map(drop)
    }

    fn operator(&mut self) -> Result<()> {
        let (name, uid) = if self.version >= 5 {
            (self.optional_text()?, self.optional_text()?)
        } else {
            (None, None)
        };
        self.state.begin_operator(Operator {
            id: format!("{:016x}{:016x}", self.input.i64()?, self.input.i64()?),
            name,
            uid,
            parallelism: self.input.u32()?,
            max_parallelism: self.input.u32()?,
            ..Operator::default()
        })?;
        if self.version == 2 {
            self.skip(4)?; // chain length
        } else {
            self.stream(0)?; // the coordinator's state
        }
        // The count is negative for an operator that has finished, and the index is negative for a
        // subtask that has.
        for _ in 0..self.input.i32()? {
            if self.input.i32()? >= 0 {
                self.state.add_subtask();
                self.subtask()?;
            }
        }
        Ok(())
    }

    fn subtask(&mut self) -> Result<()> {
        if self.version == 2 {
            self.skip(8)?; // duration
            if self.input.i32()? > 0 {
                return Err(FormatError::Unsupported("state from Flink 1.1".into()));
            }
        }
        // Each kind of state comes twice: managed, then raw.
        for _ in 0..2 {
            if self.input.i32()? != 0 {
                self.operator_state()?;
            }
        }
        self.keyed(0)?;
        self.keyed(0)?;
        if self.version >= 3 {
            self.each(Self::channel)?; // inputs
            self.each(Self::channel)?; // outputs
        }
        Ok(())
    }

    fn operator_state(&mut self) -> Result<()> {
        let tag = self.input.u8()?;
        match tag {
            tag::NONE => return Ok(()),
            tag::OPERATOR | tag::MERGED_OPERATOR => {}
            _ => return Err(unknown("an operator state handle", tag)),
        }
        self.each(|this| {
            this.skip_text()?; // name
            this.skip(1)?; // mode of distribution
            this.skip_offsets()
        })?;
        if tag == tag::MERGED_OPERATOR {
            self.skip_text()?; // task-owned directory
            self.skip_text()?; // shared directory
            self.skip(1)?; // whether it is empty
        }
        self.stream(0)
    }

    /// Records in flight, which an unaligned checkpoint keeps.
    fn channel(&mut self) -> Result<()> {
        // Before version 6 there is only one kind of handle, and it has no tag.
        let tag = if self.version >= 6 {
            self.input.u8()?
        } else {
            1
        };
        match tag {
            1 | 2 => {
                self.skip(12)?; // subtask, gate, channel
                self.skip_offsets()?;
                self.skip(8)?; // size
                self.stream(0)
            }
            3 | 4 => {
                self.skip(12)?; // subtask, size
                self.stream(0)?;
                self.input.counted(1).map(drop) // the offsets of all channels
            }
            _ => Err(unknown("a channel state handle", tag)),
        }
    }

    fn keyed(&mut self, depth: usize) -> Result<()> {
        within(depth, MAX_NESTING, "levels of nesting")?;
        let tag = self.input.u8()?;
        match tag {
            tag::NONE => Ok(()),
            tag::KEY_GROUPS | tag::SAVEPOINT_KEY_GROUPS => self.key_groups(depth),
            tag::KEY_GROUPS_WITH_ID => self.key_groups(depth).and_then(|()| self.skip_text()),
            tag::INCREMENTAL => self.incremental(0, depth),
            tag::INCREMENTAL_WITH_ID => self.incremental(8, depth).and_then(|()| self.skip_text()),
            tag::CHANGELOG | tag::CHANGELOG_WITH_CHECKPOINT => {
                self.skip(16)?; // key groups, size
                self.each(|this| this.keyed(depth + 1))?; // the materialized base
                self.each(|this| this.keyed(depth + 1))?; // the changes since
                // The materialization's id, and in the newer handle the checkpoint's.
                self.skip(if tag == tag::CHANGELOG { 8 } else { 16 })?;
                self.skip_text()
            }
            tag::INLINE_CHANGES => {
                self.skip(24)?; // key groups, range of sequence numbers
                self.each(|this| this.skip(4).and_then(|()| this.input.counted(1).map(drop)))?;
                self.skip_text()
            }
            tag::STORED_CHANGES | tag::STORED_CHANGES_WITH_STORAGE => {
                self.skip(8)?; // key groups
                self.each(|this| this.skip(8).and_then(|()| this.stream(depth + 1)))?;
                self.skip(16)?; // sizes
                self.skip_text()?;
                if tag == tag::STORED_CHANGES {
                    Ok(())
                } else {
                    self.skip_text()
                }
            }
            _ => Err(unknown("a keyed state handle", tag)),
        }
    }

    fn key_groups(&mut self, depth: usize) -> Result<()> {
        self.skip(4)?; // first key group
        self.skip_offsets()?;
        self.stream(depth + 1)
    }

    fn incremental(&mut self, size_width: usize, depth: usize) -> Result<()> {
        self.skip(8)?; // checkpoint
        self.skip_text()?; // backend
        self.skip(8 + size_width)?; // key groups, uploaded size
        self.stream(depth + 1)?;
        // Shared files, then private ones, each after its local name.
        (0..2).try_for_each(|_| {
            self.each(|this| this.skip_text().and_then(|()| this.stream(depth + 1)))
        })
    }

    fn stream(&mut self, depth: usize) -> Result<()> {
        within(depth, MAX_NESTING, "levels of nesting")?;
        let file = match self.input.u8()? {
            tag::NONE | tag::EMPTY_SEGMENT => return Ok(()),
            tag::INLINE => return self.skip_text().and_then(|()| self.inline()),
            tag::KEY_GROUPS => return self.key_groups(depth),
            tag::FILE => {
                let length = Length::Exactly(self.input.size()?);
                StateFile {
                    path: text(self.input.utf()?)?,
                    length,
                }
            }
            tag::RELATIVE_FILE => {
                let path = format!("{}/{}", self.directory, text(self.input.utf()?)?);
                StateFile {
                    path,
                    length: Length::Exactly(self.input.size()?),
                }
            }
            tag::SEGMENT => {
                let length = Length::AtLeast(self.input.size()?.saturating_add(self.input.size()?));
                self.skip(4)?; // scope
                let path = text(self.input.utf()?)?;
                self.skip_text()?; // logical file
                StateFile { path, length }
            }
            tag => return Err(unknown("a stream state handle", tag)),
        };
        self.state.add_file(file)
    }
}
