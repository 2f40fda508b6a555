//! Puts the cause of a failure into words. Each message gives the place and says what to try.

use super::blocker::Blocker;
use super::error::PlanError;
use super::failure::Cause;
use super::problem::Problem;
use crate::block_astar::StopReason;
use crate::costmap::{LETHAL, UNKNOWN};
use crate::grid::{GridPoint, Point};

/// The error for a cause. It names the blocker too, if one is given.
pub(super) fn describe(problem: &Problem, cause: &Cause, blocker: Option<&Blocker>) -> PlanError {
    MessageWriter::new(problem, cause, blocker).error_for(cause)
}

/// The error for a robot that could be steered to the goal, if it were not for this one-way zone.
pub(super) fn describe_one_way_conflict(
    problem: &Problem,
    cause: &Cause,
    zone: &Blocker,
) -> PlanError {
    MessageWriter::new(problem, cause, Some(zone)).one_way_conflict()
}

/// Has one method for each message, and below them the phrases that several messages share.
struct MessageWriter<'a> {
    problem: &'a Problem<'a>,
    start: Point,
    goal: Point,
    /// A semicolon and the description of the blocker. It is empty if no blocker is known.
    blocker_clause: String,
    /// Whether a search that may reverse has found a path.
    would_reversing_help: bool,
}

impl<'a> MessageWriter<'a> {
    fn new(problem: &'a Problem<'a>, cause: &Cause, blocker: Option<&Blocker>) -> Self {
        Self {
            problem,
            start: problem.request.start.position(),
            goal: problem.request.goal,
            blocker_clause: blocker
                .map(|blocker| format!("; {}", blocker.description))
                .unwrap_or_default(),
            would_reversing_help: matches!(cause, Cause::NeedsReversing(_)),
        }
    }

    fn error_for(&self, cause: &Cause) -> PlanError {
        match *cause {
            Cause::BadSettings(ref text) => PlanError::BadSettings(text.clone()),
            Cause::StartOutsideMap => self.start_outside_map(),
            Cause::GoalOutsideMap => self.goal_outside_map(),
            Cause::StartHasNoHeading => self.start_has_no_heading(),
            Cause::StartBlocked => self.start_blocked(),
            Cause::StartInMiddleOfObstacle => self.start_in_middle_of_obstacle(),
            Cause::FootprintOverlapsAtStart => self.footprint_overlaps_at_start(),
            Cause::GoalBlocked => self.goal_blocked(),
            Cause::FootprintOverlapsAtGoal => self.footprint_overlaps_at_goal(),
            Cause::StartEnclosed => {
                self.no_path("nothing that the start can reach is near the goal")
            }
            Cause::GoalEnclosed => self.no_path("the goal is in an area that is closed off"),
            Cause::TooTight { from_start, at } => self.too_tight(from_start, at),
            Cause::FinalApproachBlocked { at, is_at_goal } => {
                self.final_approach_blocked(at.position(), is_at_goal)
            }
            Cause::NeedsReversing(ref cause) => self.error_for(cause),
            Cause::ExpansionLimit => self.expansion_limit(),
            Cause::MappedRouteUndecided { unknown_length_m } => {
                self.mapped_route_undecided(unknown_length_m)
            }
            Cause::Stopped(StopReason::Timeout) => self.timeout(),
            Cause::Stopped(StopReason::Cancelled) => PlanError::Cancelled,
        }
    }

    fn start_outside_map(&self) -> PlanError {
        PlanError::StartOutsideMap(format!(
            "the start {}; check the robot's localisation",
            self.is_outside_the_map(self.start)
        ))
    }

    fn goal_outside_map(&self) -> PlanError {
        PlanError::GoalOutsideMap(format!(
            "the goal {}; choose a goal on the map",
            self.is_outside_the_map(self.goal)
        ))
    }

    fn start_has_no_heading(&self) -> PlanError {
        PlanError::StartOutsideMap(format!(
            "the start {} has the heading {}; check the robot's localisation",
            self.start, self.problem.request.start.yaw
        ))
    }

    fn start_blocked(&self) -> PlanError {
        PlanError::StartOccupied(format!(
            "the start {} is {}, with no way out within max_escape_distance ({} m){}; check the \
             robot's localisation, move the robot or raise that distance",
            self.start,
            self.why_cell_is_blocked(self.start),
            self.problem.config.search.max_escape_distance,
            self.blocker_clause,
        ))
    }

    fn start_in_middle_of_obstacle(&self) -> PlanError {
        PlanError::StartOccupied(format!(
            "the start {} is in the middle of an obstacle, with no nearer side to leave by{}; \
             check the robot's localisation",
            self.start, self.blocker_clause,
        ))
    }

    fn footprint_overlaps_at_start(&self) -> PlanError {
        PlanError::StartOccupied(format!(
            "at the start {} the robot's padded outline overlaps {}, with no way out within \
             max_escape_distance ({} m) that goes no deeper{}; check the robot's \
             localisation, move the robot, or raise max_escape_distance{}",
            self.start,
            self.what_blocks_a_footprint(),
            self.problem.config.search.max_escape_distance,
            self.blocker_clause,
            self.reversing_clause(),
        ))
    }

    fn goal_blocked(&self) -> PlanError {
        PlanError::GoalOccupied(format!(
            "the goal {} is {}, with no free cell within tolerance ({} m){}; move the goal or \
             raise tolerance",
            self.goal,
            self.why_cell_is_blocked(self.goal),
            self.problem.config.search.tolerance,
            self.blocker_clause,
        ))
    }

    fn footprint_overlaps_at_goal(&self) -> PlanError {
        PlanError::GoalOccupied(format!(
            "at the goal {} the robot's outline overlaps {}, and it fits nowhere within tolerance \
             ({} m){}; move or turn the goal, or raise tolerance",
            self.goal,
            self.what_blocks_a_footprint(),
            self.problem.config.search.tolerance,
            self.blocker_clause,
        ))
    }

    fn no_path(&self, reason: &str) -> PlanError {
        let advice = if self.blocker_clause.is_empty() {
            &self.what_to_look_for()
        } else {
            &self.blocker_clause
        };
        PlanError::NoValidPath(format!(
            "there is no path from {} to {}: {reason}{advice}",
            self.start, self.goal
        ))
    }

    fn too_tight(&self, from_start: bool, at: GridPoint) -> PlanError {
        let reason = if from_start {
            "the robot's outline cannot be steered past"
        } else {
            "the robot's outline cannot be steered to the goal's pose by way of"
        };
        let other_advice = match self.problem.request.heading {
            Some(_) => ", or give the goal another heading",
            None => "",
        };
        PlanError::NoValidPath(format!(
            "there is no path from {} to {}: {reason} {}, where it is too tight{}; make room \
             there{other_advice}{}",
            self.start,
            self.goal,
            self.problem.costmap.geometry().world_point(at),
            self.blocker_clause,
            self.reversing_clause(),
        ))
    }

    fn one_way_conflict(&self) -> PlanError {
        PlanError::NoValidPath(format!(
            "there is no path from {} to {}: the robot cannot be steered there with the traffic{}; \
             turn the robot or the goal to follow the traffic, or change the zone{}",
            self.start,
            self.goal,
            self.blocker_clause,
            self.reversing_clause(),
        ))
    }

    fn final_approach_blocked(&self, at: Point, is_at_goal: bool) -> PlanError {
        let message = format!(
            "the final approach to the goal {}, a straight of {:.2} m, cannot be driven at {at}{}; \
             make room there, move or turn the goal, or change final_approach_distance",
            self.goal,
            self.problem.config.path.final_approach_distance.abs(),
            self.blocker_clause,
        );
        if is_at_goal {
            PlanError::GoalOccupied(message)
        } else {
            PlanError::NoValidPath(message)
        }
    }

    fn expansion_limit(&self) -> PlanError {
        PlanError::Timeout(format!(
            "the search for {} has used up its memory; give a waypoint on the way",
            self.goal
        ))
    }

    fn mapped_route_undecided(&self, unknown_length_m: f64) -> PlanError {
        PlanError::Timeout(format!(
            "the cheapest path to {} crosses {unknown_length_m:.1} m of unknown space, and the \
             search for a mapped route ran out of time or memory; raise max_planning_time, give a \
             waypoint on the way, or set prefer_mapped_routes to false to take that path",
            self.goal
        ))
    }

    fn timeout(&self) -> PlanError {
        PlanError::Timeout(format!(
            "the search for {} did not finish within max_planning_time ({} s); raise it, or use a \
             coarser map",
            self.goal, self.problem.config.search.max_planning_time,
        ))
    }

    /// General advice, for when the blocker is not known.
    fn what_to_look_for(&self) -> String {
        let unknown_space = if self.problem.config.travel.allow_unknown {
            ""
        } else {
            "unknown space (allow_unknown is false), "
        };
        let robot = self.problem.backend().clearance_model(self.problem);
        format!(
            "; look in the costmap for a closed door, a keepout zone, old scan marks, \
             {unknown_space}or a gap narrower than the robot ({:.2} m)",
            2.0 * robot.inscribed_radius_m()
        )
    }

    fn what_blocks_a_footprint(&self) -> &'static str {
        if self.problem.config.travel.allow_unknown {
            "an obstacle, a keepout zone or the map's edge"
        } else {
            "an obstacle, a keepout zone, the map's edge or unknown space (allow_unknown is false)"
        }
    }

    fn reversing_clause(&self) -> &'static str {
        let steering = &self.problem.config.steering;
        if self.would_reversing_help {
            "; reversing would help, so set allow_reverse if the controller can drive backwards"
        } else if steering.can_move_backwards() {
            ""
        } else {
            "; it may not reverse (allow_reverse is false)"
        }
    }

    fn is_outside_the_map(&self, point: Point) -> String {
        let geometry = self.problem.costmap.geometry();
        let origin = geometry.origin().position();
        let far_corner = geometry.far_corner();
        format!("{point} is outside the map, whose opposite corners are {origin} and {far_corner}")
    }

    fn why_cell_is_blocked(&self, point: Point) -> String {
        let costmap = self.problem.costmap;
        match costmap.cost_at(point) {
            Some(LETHAL) => "inside an obstacle or a keepout zone".into(),
            Some(UNKNOWN) => "in unknown space while allow_unknown is false".into(),
            _ => format!(
                "within the robot's radius ({:.2} m) of an obstacle",
                costmap.robot_radius()
            ),
        }
    }
}
