//! Opens the files that `-f` and `--from-dump` name.

use std::fs::File;
use std::path::Path;

use crate::manifest::{self, Document, ManifestError};

/// As [`read`], on a thread of its own: a pipe may stay open for ever, and a signal must be heard
/// meanwhile.
pub async fn read_aside(path: &Path) -> Result<Vec<Document>, ManifestError> {
    let owned = path.to_owned();
    let reading = tokio::task::spawn_blocking(move || read(&owned)).await;
    reading.map_err(|cause| ManifestError::unreadable(&path.display().to_string(), cause.into()))?
}

/// Reads every object in a file; `-` is standard input.
pub fn read(path: &Path) -> Result<Vec<Document>, ManifestError> {
    if path == Path::new("-") {
        return manifest::from_reader("<stdin>", std::io::stdin().lock());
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
    manifest::from_reader(&name, file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_past_the_size_limit_is_refused() {
        let file = tempfile::NamedTempFile::new().unwrap();
        file.as_file().set_len(manifest::MAX_BYTES + 1).unwrap();
        let message = read(file.path()).unwrap_err().to_string();
        assert!(
            message.ends_with("larger than the limit of 256 MiB"),
            "{message}"
        );
    }
}
