//! The flags that say how checkpoint storage is reached.

use super::switch::Switch;
use crate::storage::{Mapping, Storage};

#[derive(clap::Args, Clone, Debug, Default)]
pub struct StorageFlags {
    /// Read storage paths that start with FROM at TO instead: a local directory or another bucket.
    /// A file: path names the pod's disk, and is read only through such a map
    #[arg(long, value_name = "FROM=TO", value_parser = Mapping::parse)]
    pub storage_map: Vec<Mapping>,

    /// With no storage credentials in the environment, use those of this machine, from its cloud's
    /// metadata service
    #[arg(long, switch = false, hide_short_help = true)]
    pub storage_instance_credentials: bool,
}

impl StorageFlags {
    pub fn open(&self) -> Storage {
        Storage::new(self.storage_map.clone(), self.storage_instance_credentials)
    }
}
