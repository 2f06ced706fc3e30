//! What people read: each answer as lines of text, in one file for each command.

mod check;
mod diff;
mod history;
mod parts;
mod recorder;
mod rehearsal;
mod release;
mod restore_points;
mod status;
mod writes;

pub use self::check::{check_detail, check_table};
pub use self::diff::diff_detail;
pub use self::history::{history_table, revision_detail, timeline_table};
pub use self::recorder::record_log;
pub use self::rehearsal::{fate_table, inspection_detail, rehearsal_detail};
pub use self::release::{release_comment, release_report};
pub use self::restore_points::{restore_point_choice, restore_point_table};
pub use self::status::{StatusLog, status_detail, status_table};
pub use self::writes::{
    news, plan_detail, plan_summary, result_lines, result_table, standing_acceptances,
};
