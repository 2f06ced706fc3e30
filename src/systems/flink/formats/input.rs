//! Big-endian values as Java's `DataOutput` writes them.

use super::error::{FormatError, Result, within};

/// The largest file that any reader takes.
pub const MAX_INPUT_BYTES: usize = 256 << 20;

/// A cursor over bytes. Reading past the end is an error, and never a panic.
pub struct Input<'a>(&'a [u8]);

impl<'a> Input<'a> {
    pub fn new(bytes: &'a [u8]) -> Result<Self> {
        within(bytes.len(), MAX_INPUT_BYTES, "bytes")?;
        Ok(Self(bytes))
    }

    /// The bytes that have not been read yet.
    pub fn rest(&self) -> &'a [u8] {
        self.0
    }

    pub fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.0.split_off(..length).ok_or(FormatError::Truncated)
    }

    fn fixed<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (head, rest) = self.0.split_first_chunk().ok_or(FormatError::Truncated)?;
        self.0 = rest;
        Ok(*head)
    }

    pub fn u8(&mut self) -> Result<u8> {
        self.fixed().map(u8::from_be_bytes)
    }

    pub fn u16(&mut self) -> Result<u16> {
        self.fixed().map(u16::from_be_bytes)
    }

    pub fn u32(&mut self) -> Result<u32> {
        self.fixed().map(u32::from_be_bytes)
    }

    pub fn i32(&mut self) -> Result<i32> {
        self.fixed().map(i32::from_be_bytes)
    }

    pub fn i64(&mut self) -> Result<i64> {
        self.fixed().map(i64::from_be_bytes)
    }

    /// A 64-bit size or id, which is never negative.
    pub fn size(&mut self) -> Result<u64> {
        u64::try_from(self.i64()?).map_err(|_| FormatError::Malformed("a size or id is negative"))
    }

    /// A 32-bit count of things that follow. Each takes at least a byte, so a larger claim fails at
    /// once.
    pub fn count(&mut self) -> Result<usize> {
        let count = usize::try_from(self.i32()?)
            .map_err(|_| FormatError::Malformed("a count is negative"))?;
        if count > self.0.len() {
            Err(FormatError::Truncated)
        } else {
            Ok(count)
        }
    }

    /// A count, then that many elements of `width` bytes.
    pub fn counted(&mut self, width: usize) -> Result<&'a [u8]> {
        let count = self.count()?;
        self.take(count.saturating_mul(width))
    }

    /// A string, still encoded: see [`text`].
    pub fn utf(&mut self) -> Result<&'a [u8]> {
        let length = self.u16()?;
        self.take(length.into())
    }
}

/// Decodes Java's modified UTF-8, which spells NUL in two bytes and writes each half of a surrogate
/// pair by itself.
pub fn text(bytes: &[u8]) -> Result<String> {
    const INVALID: FormatError = FormatError::Malformed("a string is not valid UTF-8");
    if let Ok(plain) = std::str::from_utf8(bytes) {
        return Ok(plain.to_owned());
    }
    let mut units = Vec::new();
    let mut rest = bytes;
    let low = |byte: u8| u16::from(byte & 0x3f);
    while !rest.is_empty() {
        let (unit, tail) = match *rest {
            [a @ 0..0x80, ref tail @ ..] => (u16::from(a), tail),
            [a @ 0xc0..0xe0, b @ 0x80..0xc0, ref tail @ ..] => {
                (u16::from(a & 0x1f) << 6 | low(b), tail)
            }
            [
                a @ 0xe0..0xf0,
                b @ 0x80..0xc0,
                c @ 0x80..0xc0,
                ref tail @ ..,
            ] => (u16::from(a & 0x0f) << 12 | low(b) << 6 | low(c), tail),
            _ => return Err(INVALID),
        };
        units.push(unit);
        rest = tail;
    }
    Ok(String::from_utf16_lossy(&units))
}
