//! The judgement of health over time. `cases` reads constructed dumps, `recorded` reads those of
//! real pods, and `rollouts` drives the stand-ins.

mod cases;
mod recorded;
mod rollouts;
