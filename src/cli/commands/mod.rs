//! One file for each command: its flags, its help, and what it asks of the driver.

pub mod check;
pub mod completion;
pub mod diff;
pub mod dump;
pub mod export;
pub mod history;
pub mod inspect;
pub mod jobs;
pub mod migrate;
pub mod options;
pub mod record;
pub mod rehearse;
pub mod restore;
pub mod restore_points;
pub mod rollback;
pub mod status;
pub mod upgrade;
pub mod version;
pub mod wait;
