//! One request, with all that it is planned on.

use std::f64::consts::PI;

use super::request::Request;
use crate::costmap::Costmap;
use crate::costmap::model::{CostModel, Graph, Terrain};
use crate::grid::wrapped;
use crate::params::{HeadingMode, Profile};
use crate::search::{Limits, Stopwatch};
use crate::steering::{Room, Vehicle};

#[derive(Clone, Copy)]
pub(crate) struct Task<'a> {
    pub costmap: &'a Costmap,
    pub profile: &'a Profile,
    pub request: Request<'a>,
    /// It started with the request, so every search for that shares one deadline.
    pub elapsed: Stopwatch<'a>,
}

impl<'a> Task<'a> {
    pub fn graph(&self) -> Graph<'a> {
        Graph::new(self.costmap, CostModel::new(&self.profile.travel))
    }

    pub fn terrain(&self) -> Terrain<'a> {
        Terrain::new(self.costmap, CostModel::new(&self.profile.travel))
    }

    pub(super) fn vehicle(&self) -> Vehicle<'a> {
        Vehicle::new(Room::new(self.costmap, &self.profile.travel), self.profile)
    }

    /// Those with which a robot that has a shape may arrive. Nothing if any will do.
    pub fn headings(&self) -> Option<Vec<f64>> {
        let yaw = self.request.heading.filter(|_| self.profile.minds_heading())?;
        let opposite = (self.profile.steering.goal_heading_mode == HeadingMode::Bidirectional)
            .then(|| wrapped(yaw + PI));
        Some([yaw].into_iter().chain(opposite).collect())
    }

    pub fn limits(&self) -> Limits<'a> {
        let max_seconds = self.profile.search.max_planning_time;
        Limits { elapsed: self.elapsed, max_seconds, cancel: self.request.cancel }
    }
}
