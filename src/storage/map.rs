//! `--storage-map`: where a path that the cluster names is to be read.

use std::path::PathBuf;

use super::local::LocalPlace;
use crate::model::StoragePath;

/// One FROM=TO: the paths below FROM are read at TO.
#[derive(Clone, Debug)]
pub struct Mapping {
    from: StoragePath,
    to: Destination,
}

#[derive(Clone, Debug)]
enum Destination {
    Directory(PathBuf),
    Bucket(StoragePath),
}

#[derive(Debug, thiserror::Error)]
#[error("--storage-map takes FROM=TO, as in file:///flink-data=/mnt/copy, but {0}")]
pub struct MappingError(&'static str);

/// Where a path is read, once the mappings have been applied.
pub enum Place {
    Local(LocalPlace),
    Remote(StoragePath),
}

impl Mapping {
    pub fn parse(text: &str) -> Result<Self, MappingError> {
        // Either side may hold an `=` of its own, as in `env=prod`: prefer the one that a path
        // follows.
        let splits = || {
            text.match_indices('=')
                .filter_map(|(at, _)| Some((text.get(..at)?, text.get(at + 1..)?)))
        };
        let split =
            splits().find(|(_, to)| to.starts_with('.') || StoragePath::parse(to).is_some());
        let (from, to) = split
            .or_else(|| splits().next())
            .ok_or(MappingError("there is no ="))?;
        let from = StoragePath::parse(from)
            .ok_or(MappingError("FROM is neither an absolute path nor a URI"))?;
        let to = match StoragePath::parse(to) {
            _ if to.starts_with('/') => Destination::Directory(to.into()),
            Some(uri) if uri.scheme == "file" && uri.authority.is_empty() => {
                Destination::Directory(format!("/{}", uri.segments.join("/")).into())
            }
            Some(uri) if matches!(uri.service(), "s3" | "gs" | "abfs") => Destination::Bucket(uri),
            // One letter is a Windows drive.
            Some(uri) if uri.scheme.len() > 1 => {
                return Err(MappingError(
                    "TO is neither a local directory nor in S3, GCS or Azure",
                ));
            }
            _ if to.is_empty() => return Err(MappingError("TO is empty")),
            _ => Destination::Directory(to.into()),
        };
        Ok(Self { from, to })
    }
}

/// Where `path` is read. Of the mappings that match, the one with the longest FROM decides.
pub fn resolve(mappings: &[Mapping], path: &StoragePath) -> Result<Place, String> {
    if path.segments.iter().any(|segment| segment == "..") {
        return Err("a path with .. in it is not followed".into());
    }
    let matches = mappings
        .iter()
        .filter_map(|mapping| Some((&mapping.to, path.below(&mapping.from)?)));
    match matches.min_by_key(|(_, rest)| rest.len()) {
        Some((Destination::Directory(root), rest)) => Ok(Place::Local(LocalPlace {
            root: root.clone(),
            relative: rest.iter().collect(),
        })),
        Some((Destination::Bucket(prefix), rest)) => {
            Ok(Place::Remote(prefix.join(&rest.join("/"))))
        }
        None if path.scheme == "file" => {
            let top = path.segments.first().map_or("", String::as_str);
            Err(format!(
                "it is on the pod's disk; mount or copy that, and pass --storage-map file:///{top}=DIRECTORY"
            ))
        }
        None => Ok(Place::Remote(path.clone())),
    }
}
