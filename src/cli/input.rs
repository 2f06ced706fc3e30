//! Opens the files that `-f` and `--from-dump` name.

use std::fs::File;
use std::path::{Path, PathBuf};

use crate::cluster::Saved;
use crate::manifest::{self, Documents, ManifestError};
use crate::model::{Failure, FailureReason};

/// Does the reading on a thread of its own: a pipe may stay open for ever, a large file takes
/// seconds, and a signal must be heard meanwhile.
pub async fn aside<T: Send + 'static>(
    reading: impl FnOnce() -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    tokio::task::spawn_blocking(reading).await.map_err(bad)?
}

/// The failure for something that is wrong with a file.
pub fn bad(what: impl std::fmt::Display) -> Failure {
    Failure::new(FailureReason::Input, what)
}

/// The objects in a file; `-` is standard input.
pub fn read(path: &Path) -> Result<Documents, ManifestError> {
    if path == Path::new("-") {
        return manifest::one_by_one("<stdin>", std::io::stdin().lock());
    }
    let name = path.display().to_string();
    let file = File::open(path).map_err(|cause| ManifestError::unreadable(&name, cause))?;
    // Where the size is known, a file that is too large is refused before it costs any memory.
    if file
        .metadata()
        .is_ok_and(|metadata| metadata.len() > manifest::MAX_BYTES)
    {
        return Err(ManifestError::TooLarge { file: name });
    }
    manifest::one_by_one(&name, file)
}

/// All that the `--from-dump` files hold.
pub fn saved(paths: &[PathBuf]) -> Result<Saved, Failure> {
    let mut saved = Saved::new(crate::systems::view_of);
    for path in paths {
        let mut documents = read(path).map_err(bad)?.peekable();
        if documents.peek().is_none() {
            return Err(bad(format!("{} holds no objects", path.display())));
        }
        for document in documents {
            let document = document.map_err(bad)?;
            let origin = document.origin.clone();
            saved
                .add(document)
                .map_err(|why| bad(format!("{origin}: {why}")))?;
        }
    }
    Ok(saved)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_past_the_size_limit_is_refused() {
        let file = tempfile::NamedTempFile::new().unwrap();
        file.as_file().set_len(manifest::MAX_BYTES + 1).unwrap();
        let message = read(file.path()).err().unwrap().to_string();
        assert!(
            message.ends_with("larger than the limit of 256 MiB"),
            "{message}"
        );
    }
}
