//! Files below a directory that the user mapped, and nothing outside it.

use std::fs;
use std::io::{self, Read as _};
use std::path::{Path, PathBuf};

use super::read::{
    Entries, MAX_FILE_BYTES, MAX_LISTED_FILES, Read, ReadError, too_large, too_many,
};
use crate::model::StoredFile;

/// How deep directories may nest. This limit also ends a loop of links.
const MAX_DEPTH: usize = 32;

/// A path below a mapped directory.
pub struct LocalPlace {
    pub root: PathBuf,
    pub relative: PathBuf,
}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Self::Absent,
            io::ErrorKind::PermissionDenied => Self::Forbidden,
            _ => Self::Other(error.to_string()),
        }
    }
}

impl LocalPlace {
    pub fn read(&self) -> Read<Vec<u8>> {
        let root = self.real_root()?;
        let path = confined(&root, &root.join(&self.relative))?;
        // The type is checked first, since opening a pipe would block.
        let metadata = fs::metadata(&path)?;
        if !metadata.is_file() {
            return Err(ReadError::Other("it is not a regular file".into()));
        }
        if metadata.len() > MAX_FILE_BYTES {
            return Err(too_large());
        }
        let mut bytes = Vec::new();
        fs::File::open(path)?
            .take(MAX_FILE_BYTES)
            .read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Every regular file below this path.
    pub fn list(&self) -> Read<Entries> {
        let root = self.real_root()?;
        let mut entries = Entries::new();
        let mut waiting = vec![(root.join(&self.relative), String::new(), 0)];
        let mut visited = 0;
        while let Some((path, name, depth)) = waiting.pop() {
            match visit(&root, &path) {
                Ok(Found::File(file)) if depth > 0 => entries.push((name, file)),
                Ok(Found::Directory(_)) if depth == MAX_DEPTH => {
                    return Err(ReadError::Other(format!(
                        "its directories nest more than {MAX_DEPTH} deep"
                    )));
                }
                Ok(Found::Directory(children)) => {
                    for child in children {
                        let child = child?;
                        let name = format!("{name}/{}", child.file_name().to_string_lossy());
                        waiting.push((child.path(), name, depth + 1));
                        visited += 1;
                        if visited > MAX_LISTED_FILES {
                            return Err(too_many());
                        }
                    }
                }
                // A running job deletes files while we look.
                Ok(_) | Err(ReadError::Absent) => {}
                Err(failure) => return Err(failure),
            }
        }
        Ok(entries)
    }

    /// A mistyped or unmounted directory must not make every file look lost.
    fn real_root(&self) -> Read<PathBuf> {
        let root = self.root.canonicalize().ok().filter(|root| root.is_dir());
        root.ok_or_else(|| {
            ReadError::Other(format!(
                "--storage-map leads to {}, which is no directory",
                self.root.display()
            ))
        })
    }
}

enum Found {
    File(StoredFile),
    Directory(fs::ReadDir),
    Special,
}

fn visit(root: &Path, path: &Path) -> Read<Found> {
    let path = confined(root, path)?;
    let metadata = fs::metadata(&path)?;
    Ok(if metadata.is_dir() {
        Found::Directory(fs::read_dir(path)?)
    } else if metadata.is_file() {
        let modified = metadata
            .modified()
            .ok()
            .and_then(|time| time.try_into().ok());
        Found::File(StoredFile {
            size: metadata.len(),
            modified,
        })
    } else {
        Found::Special
    })
}

/// `path` with its links resolved, provided that it stays below `root`.
fn confined(root: &Path, path: &Path) -> Read<PathBuf> {
    let outside = || {
        ReadError::Other(format!(
            "a link leads outside {}, and is not followed",
            root.display()
        ))
    };
    match path.canonicalize() {
        Ok(real) if real.starts_with(root) => Ok(real),
        Ok(_) => Err(outside()),
        // What is missing behind such a link is not known to be missing.
        Err(error) => match path
            .ancestors()
            .find_map(|ancestor| ancestor.canonicalize().ok())
        {
            Some(real) if real.starts_with(root) => Err(error.into()),
            _ => Err(outside()),
        },
    }
}
