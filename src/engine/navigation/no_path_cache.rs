//! The memory of a search that found no way, which spares the next until a way could have opened.

use std::time::Duration;

use crate::block_astar::GoalRegion;
use crate::engine::snapshot::Revision;
use crate::engine::time::{Moment, Now};
use crate::grid::{Point, Pose, normalize_angle};
use crate::planner::{PlanError, Problem};

/// A search over poses rests this long for each expansion, which is some ten times what it took.
const REST: Duration = Duration::from_micros(10);

pub(crate) struct NoPathCache {
    pub error: PlanError,
    from: Pose,
    to: (Point, Option<f64>),
    costs: Revision,
    at: Moment,
    expansions: u64,
    enclosure: Option<GoalRegion>,
}

impl NoPathCache {
    pub fn new(
        error: PlanError,
        problem: &Problem,
        (costs, now): (Revision, Now),
        expansions: u64,
    ) -> Self {
        let (from, to) = (
            problem.request.start,
            (problem.request.goal, problem.request.heading),
        );
        Self {
            error,
            from,
            to,
            costs,
            at: now.moment(),
            expansions,
            enclosure: None,
        }
    }

    /// For a round robot, the rim of the closed region tells.
    pub fn still_encloses(&mut self, problem: &Problem, max_move: f64) -> bool {
        // The cause names the start.
        if self
            .from
            .position()
            .distance(problem.request.start.position())
            > max_move
        {
            return false;
        }
        let graph = problem.graph();
        let Ok((escapes, goal)) = problem.ends(&graph) else {
            return false;
        };
        let exits = escapes.iter().filter_map(|escape| escape.last().copied());
        let enclosure = self
            .enclosure
            .get_or_insert_with(|| GoalRegion::new(&graph));
        enclosure.may_be_open(&graph.undirected(), exits, goal, problem.limits()) != Ok(true)
    }

    /// For a robot with a shape any change could open a way. One that `may_wait` does so for a while.
    pub fn still_holds(
        &self,
        problem: &Problem,
        (costs, now): (Revision, Now),
        may_wait: bool,
    ) -> bool {
        let (robot, request) = (problem.request.start, &problem.request);
        let has_moved = self
            .from
            .position()
            .distance(robot.position())
            .max(normalize_angle(self.from.yaw - robot.yaw).abs())
            > 0.02;
        let is_the_same =
            costs == self.costs && !has_moved && self.to == (request.goal, request.heading);
        is_the_same || may_wait && now.since(self.at) < REST * self.expansions as u32
    }
}
