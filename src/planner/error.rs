//! Why there is no plan, in words that an operator can act on.

use super::blocker::Blocker;
use super::cause::Cause;
use super::problem::Problem;
use crate::block_astar::{EscapeError, SearchError, StopReason};
use crate::costmap::{LETHAL, UNKNOWN};
use crate::grid::Point;
use crate::hybrid_astar::HybridError;
use crate::params::MotionModel;

/// The cause of a failed plan. Each text gives the place and what to try.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum PlanError {
    /// The start is off the map, or not a number.
    #[error("{0}")]
    StartOutsideMap(String),
    /// The goal is off the map, or not a number.
    #[error("{0}")]
    GoalOutsideMap(String),
    /// The start is blocked, and has no way out within `max_escape_distance`.
    #[error("{0}")]
    StartOccupied(String),
    /// The goal and all cells within `tolerance` of it are blocked.
    #[error("{0}")]
    GoalOccupied(String),
    /// Nothing connects the start to the goal or a cell within `tolerance` of it.
    #[error("{0}")]
    NoValidPath(String),
    /// `max_planning_time` ran out.
    #[error("{0}")]
    Timeout(String),
    /// The `motion_model` cannot plan for the robot that the costmap was made for.
    #[error("{0}")]
    BadSettings(String),
    /// The request's cancel flag was set.
    #[error("the request was cancelled")]
    Cancelled,
}

impl PlanError {
    /// The cause as one word, such as `no_valid_path`.
    pub fn status(&self) -> &'static str {
        match self {
            Self::StartOutsideMap(_) => "start_outside_map",
            Self::GoalOutsideMap(_) => "goal_outside_map",
            Self::StartOccupied(_) => "start_occupied",
            Self::GoalOccupied(_) => "goal_occupied",
            Self::NoValidPath(_) => "no_valid_path",
            Self::Timeout(_) => "timeout",
            Self::BadSettings(_) => "bad_settings",
            Self::Cancelled => "cancelled",
        }
    }
}

/// Words the search's failures for one request.
pub(super) struct Explain<'a>(pub &'a Problem<'a>, pub Option<&'a Blocker>);

impl Explain<'_> {
    pub fn cause(&self, cause: &Cause) -> PlanError {
        match *cause {
            Cause::StartOutside => self.start_outside(),
            Cause::GoalOutside => self.goal_outside(),
            Cause::Trapped(why) => self.trapped(why),
            Cause::NoPath(why) => self.failure(why),
            Cause::Wedged(why) => self.wedged(why),
            Cause::HybridError(why) => self.no_track(why),
            Cause::NoHeading => self.start_without_heading(),
            Cause::BadSettings(ref fault) => PlanError::BadSettings(fault.clone()),
        }
    }

    /// A clause to put before the advice, if the blocker is known.
    fn blocker(&self) -> String {
        self.1
            .map(|blocker| format!("; {}", blocker.words))
            .unwrap_or_default()
    }

    fn start_outside(&self) -> PlanError {
        let outside = self.outside(self.0.request.start.position());
        PlanError::StartOutsideMap(format!(
            "the start {outside}; check the robot's localisation"
        ))
    }

    fn goal_outside(&self) -> PlanError {
        PlanError::GoalOutsideMap(format!(
            "the goal {}; choose a goal on the map",
            self.outside(self.0.request.goal)
        ))
    }

    fn trapped(&self, why: EscapeError) -> PlanError {
        let (start, blocker) = (self.0.request.start.position(), self.blocker());
        PlanError::StartOccupied(match why {
            EscapeError::Stopped(stop) => return self.stopped(stop),
            EscapeError::NoNearerSide => format!(
                "the start {start} is in the middle of an obstacle, with no nearer side to leave by{blocker}; \
                 check the robot's localisation"
            ),
            EscapeError::TooDeep => format!(
                "the start {start} is {}, with no way out within max_escape_distance ({} m){blocker}; check the \
                 robot's localisation, move the robot or raise that distance",
                self.blockage(start),
                self.0.config.search.max_escape_distance,
            ),
        })
    }

    fn failure(&self, why: SearchError) -> PlanError {
        let (start, goal) = (self.0.request.start.position(), self.0.request.goal);
        let enclosed = match why {
            SearchError::Stopped(stop) => return self.stopped(stop),
            SearchError::GoalBlocked => {
                return PlanError::GoalOccupied(format!(
                    "the goal {goal} is {}, with no free cell within tolerance ({} m){}; move the goal or \
                     raise tolerance",
                    self.blockage(goal),
                    self.0.config.search.tolerance,
                    self.blocker(),
                ));
            }
            SearchError::StartEnclosed => "nothing that the start can reach is near the goal",
            SearchError::GoalEnclosed => "the goal is in an area that is closed off",
        };
        if let Some(Blocker { words, .. }) = self.1 {
            return PlanError::NoValidPath(format!(
                "there is no path from {start} to {goal}: {enclosed}; {words}"
            ));
        }
        PlanError::NoValidPath(format!(
            "there is no path from {start} to {goal}: {enclosed}; look in the costmap for a closed door, \
             a keepout zone, old scan marks, {}or a gap narrower than the robot ({:.2} m)",
            if self.0.config.travel.allow_unknown {
                ""
            } else {
                "unknown space (allow_unknown is false), "
            },
            2.0 * if self.0.config.steering.has_shape() {
                self.0.vehicle().checker.inscribed_radius()
            } else {
                self.0.costmap.robot_radius()
            },
        ))
    }

    fn start_without_heading(&self) -> PlanError {
        let start = self.0.request.start;
        PlanError::StartOutsideMap(format!(
            "the start {} has the heading {}; check the robot's localisation",
            start.position(),
            start.yaw
        ))
    }

    fn wedged(&self, why: EscapeError) -> PlanError {
        if let EscapeError::Stopped(stop) = why {
            return self.stopped(stop);
        }
        PlanError::StartOccupied(format!(
            "at the start {} the robot's outline overlaps {}, with no way out within max_escape_distance ({} m) \
             that goes no deeper{}; check the robot's localisation, or move the robot{}",
            self.0.request.start.position(),
            self.solids(),
            self.0.config.search.max_escape_distance,
            self.blocker(),
            self.reversing(),
        ))
    }

    fn no_track(&self, why: HybridError) -> PlanError {
        let (start, goal) = (self.0.request.start.position(), self.0.request.goal);
        let cause = match why {
            HybridError::Search(SearchError::GoalBlocked) => {
                return PlanError::GoalOccupied(format!(
                    "at the goal {goal} the robot's outline overlaps {}, and it fits nowhere within tolerance \
                     ({} m){}; move or turn the goal, or raise tolerance",
                    self.solids(),
                    self.0.config.search.tolerance,
                    self.blocker(),
                ));
            }
            HybridError::Search(failure) => return self.failure(failure),
            HybridError::ExpansionLimit => {
                return PlanError::Timeout(format!(
                    "the search for {goal} has used up its memory; give a waypoint on the way"
                ));
            }
            HybridError::TooTight { from_start, at } => format!(
                "{} {}",
                if from_start {
                    "the robot's outline cannot be steered past"
                } else {
                    "the robot's outline cannot be steered to the goal's pose by way of"
                },
                self.0.costmap.geometry().world_point(at),
            ),
        };
        PlanError::NoValidPath(format!(
            "there is no path from {start} to {goal}: {cause}, where it is too tight{}; make room there, or give the goal another heading{}",
            self.blocker(),
            self.reversing(),
        ))
    }

    fn solids(&self) -> &'static str {
        if self.0.config.travel.allow_unknown {
            "an obstacle, a keepout zone or the map's edge"
        } else {
            "an obstacle, a keepout zone, the map's edge or unknown space (allow_unknown is false)"
        }
    }

    fn reversing(&self) -> &'static str {
        let steering = &self.0.config.steering;
        if steering.allow_reverse || steering.motion_model == MotionModel::Omni {
            ""
        } else {
            "; it may not reverse (allow_reverse is false)"
        }
    }

    fn stopped(&self, stop: StopReason) -> PlanError {
        match stop {
            StopReason::Cancelled => PlanError::Cancelled,
            StopReason::Timeout => PlanError::Timeout(format!(
                "the search for {} did not finish within max_planning_time ({} s); raise it, or use a coarser map",
                self.0.request.goal, self.0.config.search.max_planning_time,
            )),
        }
    }

    fn outside(&self, point: Point) -> String {
        let geometry = self.0.costmap.geometry();
        let (origin, corner) = (geometry.origin().position(), geometry.far_corner());
        format!("{point} is outside the map, whose opposite corners are {origin} and {corner}")
    }

    fn blockage(&self, point: Point) -> String {
        match self.0.costmap.cost_at(point) {
            Some(LETHAL) => "inside an obstacle or a keepout zone".into(),
            Some(UNKNOWN) => "in unknown space while allow_unknown is false".into(),
            _ => {
                format!(
                    "within the robot's radius ({:.2} m) of an obstacle",
                    self.0.costmap.robot_radius()
                )
            }
        }
    }
}
