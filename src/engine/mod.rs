//! All that the node decides, with no ROS, thread or clock in it.
//!
//! The `Engine` is told the time and what has arrived, and answers with `Output`s. Slow work is one
//! of them: a `Job`, which its driver runs and gives back. The node drives it over DDS with a thread
//! for each `Lane`, and the mission simulator in virtual time.

mod answer;
mod backlog;
mod cloud;
mod course;
mod doubt;
mod drawing;
mod filters;
mod frames;
mod grids;
mod guard;
mod health;
mod inputs;
mod job;
mod journal;
mod lifecycle;
mod looks;
mod machine;
mod pursuit;
mod reading;
mod report;
mod requests;
mod sealed;
mod search;
mod sensor;
mod settings;
mod situation;
mod tables;
mod time;
mod world;

pub use answer::{Answer, Code, Failure};
pub use cloud::{Cloud, CloudField};
pub use drawing::{Drawing, Figure};
pub use filters::{FilterInfo, Signal, USUAL_MASK_TOPIC};
#[cfg(feature = "ros")]
pub(crate) use frames::{Frames, frame_name};
pub use frames::{Link, StampedPose};
pub(crate) use health::Refusal;
pub use inputs::Clearing;
pub use job::{Done, Job, Lane};
pub use lifecycle::{State, Transition};
pub use machine::{Engine, Output};
pub use reading::{Data, Range, Reading, Scan};
pub use report::{Level, Report};
pub use requests::{Query, Ticket};
pub use settings::Settings;
pub use time::Now;
pub use world::{Revision, Snapshot};
