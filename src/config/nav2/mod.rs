//! The `planner_server` and `global_costmap` sections of a `nav2_params.yaml`.

mod import;
mod planners;
mod section;
mod support;

pub(super) use import::{Import, read};
pub(crate) use support::{Finding, KeySupport};
