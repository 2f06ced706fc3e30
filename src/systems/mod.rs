//! What each streaming system's operator does. Pure: facts in, findings and plans out.

mod crd;
mod diagnosis;
pub mod evidence;
pub mod flink;
mod planning;
pub mod pravega;
mod registry;
pub mod risingwave;
mod traits;

pub use planning::{Choice, Past, Planning, Predecessors};
pub use registry::{SYSTEMS, derived_from, kinds, system_of, view_of, views, why_not_a_target};
pub use traits::{Inspector, Kinds, Planner, SpecRules, System};
