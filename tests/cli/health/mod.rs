//! The judgement of health over time. `cases` reads constructed dumps, and `rollouts` drives the stand-ins.

mod cases;
mod rollouts;
