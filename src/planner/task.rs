//! One request, with all that it is planned on.

use super::request::Request;
use crate::costmap::Costmap;
use crate::costmap::model::{CostModel, Graph, Terrain};
use crate::params::Profile;
use crate::search::{Limits, Stopwatch};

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

    pub fn limits(&self) -> Limits<'a> {
        let max_seconds = self.profile.search.max_planning_time;
        Limits { elapsed: self.elapsed, max_seconds, cancel: self.request.cancel }
    }
}
