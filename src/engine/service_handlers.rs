//! The engine's inputs from services, actions and the lifecycle manager.

use std::time::Duration;

use super::costmap_updater::{CostmapUpdate, Region};
use super::engine::Engine;
use super::incidents::Incident;
use super::inputs::stamped_pose::StampedPose;
use super::inputs::tf_buffer::FrameError;
use super::lifecycle::{State, Transition};
use super::navigation::action::{ActionGoal, RequestId};
use super::navigation::path_monitor::steps_within;
use super::navigation::pending_changes::PathAhead;
use super::snapshot::DEFAULT_PLANNER_ID;
use super::status::diagnostic_status::DiagnosticStatus;
use crate::config::Level;
use crate::costmap::KeptMarks;
use crate::grid::{Point, Pose};
use crate::planner::path_checker_for;

/// For this long after a jump of localisation, a path that the robot is far from is not valid.
/// Nav2's behaviour trees ask once a second.
const DOUBT_AFTER_JUMP: Duration = Duration::from_secs(5);

/// Which marks to clear. Each number is the side of a square, in metres.
pub enum ClearRequest {
    Everything,
    AroundRobot(f64),
    ExceptAroundRobot(f64),
    Around(StampedPose, f64),
}

impl Engine {
    /// Stops the robot. Returns true if it had a goal.
    pub fn cancel_goal(&mut self) -> bool {
        self.active_goal.cancel(&mut self.effects)
    }

    /// Answers `save_incident` with the incident of the last search. The caller must write it, and
    /// then call `handle_incident_written`.
    ///
    /// # Errors
    /// Why there is no incident to save.
    pub fn incident_on_request(&mut self) -> Result<Incident, &'static str> {
        let folder = &self.context.params.node().incident_dir;
        self.incidents.incident_of_last_search(folder)
    }

    /// Takes the path of the file that an incident was written to, or the cause of the failure.
    pub fn handle_incident_written(&mut self, result: &Result<String, String>) {
        if let Some((level, text)) = self.incidents.handle_written(result) {
            self.log(level, text);
        }
    }

    /// Stops the robot if it has a goal, because nothing will monitor its path from now on.
    pub fn shut_down(&mut self) {
        if self.active_goal.has_goal() {
            self.cancel_goal();
        }
        self.state = State::Finalized;
    }

    /// Removes the marks in a region before any later plan is made. What the working sensors saw
    /// last stays marked. Returns false if TF cannot place the region.
    pub fn clear(&mut self, request: &ClearRequest) -> bool {
        let region = match self.region_to_clear(request) {
            Ok(region) => region,
            Err(cause) => {
                let cause = format!("TF does not place its region: {cause}");
                self.reject_message("a clear service", cause);
                return false;
            }
        };
        self.clear_marks_in(region);
        true
    }

    pub(super) fn clear_marks_in(&mut self, region: Region) {
        let mut kept = KeptMarks::default();
        for (source, sensor) in self.sensors.iter().enumerate() {
            if sensor.is_relied_on(&self.context) {
                kept.protected_of.push(source);
                if sensor.is_live(self.context.now) {
                    kept.latest_of.push(source);
                }
            }
        }
        let update = CostmapUpdate::ClearMarks { region, kept };
        self.effects.post_and_commit(update, &self.context);
    }

    fn region_to_clear(&self, request: &ClearRequest) -> Result<Region, FrameError> {
        let tf_buffer = &self.context.tf_buffer;
        Ok(match *request {
            ClearRequest::Everything => Region::Everywhere,
            ClearRequest::AroundRobot(side_m) => Region::InsideSquare {
                centre: tf_buffer.robot()?.position(),
                side_m,
            },
            ClearRequest::ExceptAroundRobot(side_m) => Region::OutsideSquare {
                centre: tf_buffer.robot()?.position(),
                side_m,
            },
            ClearRequest::Around(ref pose, side_m) => Region::InsideSquare {
                centre: tf_buffer.to_global(pose)?.point,
                side_m,
            },
        })
    }

    /// The result comes later as an `Output::ActionResult`, unless the action is cancelled.
    pub fn handle_action_goal(&mut self, goal: ActionGoal) -> RequestId {
        let request_id = self.actions.add(goal, &self.context, &self.effects.updates);
        if !self.is_active() {
            self.actions.deactivate(&mut self.effects);
        }
        request_id
    }

    pub fn cancel_action_goal(&mut self, request_id: RequestId) {
        self.actions.cancel(request_id);
    }

    /// Answers `is_path_valid`. Returns the indices of the blocked poses within `lookahead_m` along
    /// the path, from the pose that is nearest to the robot. It is `None` if the path cannot be
    /// checked, or if the costmap is behind with a change that may block those poses.
    pub fn blocked_ahead(
        &mut self,
        frame: &str,
        path: &[Pose],
        lookahead_m: f64,
    ) -> Option<Vec<usize>> {
        self.actions.handle_path_check(self.context.now);
        let snapshot = self.context.ready_snapshot().ok()?;
        let tf_buffer = &self.context.tf_buffer;
        let frame = Pose::flattened(&tf_buffer.global_from(frame, Duration::ZERO).ok()?);
        let path: Vec<Pose> = path.iter().map(|&pose| frame.compose(pose)).collect();
        let first_pose = *path.first()?;
        let robot = match tf_buffer.robot() {
            // While the pose is stale, no sensor message can be placed, so the costmap is stale too.
            Err(FrameError::Stale { .. }) => return None,
            pose => pose.unwrap_or(first_pose),
        };

        let config = snapshot.config(Some(DEFAULT_PLANNER_ID));
        let checker = path_checker_for(config, snapshot.params.robot_shape());
        let position = checker.locate(&path, robot, 0);
        // Nothing has checked the way back to a path that a jump has left the robot far from.
        let has_just_jumped = self
            .last_jump
            .is_some_and(|at| self.context.now.since(at) < DOUBT_AFTER_JUMP);
        if has_just_jumped
            && position.deviation_m > self.context.params.navigation().max_path_deviation
        {
            return None;
        }
        let first = position.index;
        let last = first + steps_within(&path[first..], lookahead_m);
        let costmap = &snapshot.costmap;
        let sent_escapes = &self.effects.sent_escapes;
        let keepout_cells = sent_escapes.max_keepout_length_cells(path[0], costmap.geometry());
        let mut blocked = checker.blocked_poses(costmap, config, &path, keepout_cells);
        blocked.retain(|index| (first..=last).contains(index));
        if !blocked.is_empty() {
            return Some(blocked);
        }

        let ahead = PathAhead {
            poses: &path[first..=last],
            snapshot,
            config,
        };
        let is_in_doubt =
            ahead.may_be_blocked_by_late_update(&self.effects.updates, self.context.now);
        // A client that checks its path still needs the costmap to reach the path's end.
        let ends = [robot.position(), path[path.len() - 1].position()];
        self.effects.grow_to_include(ends, &self.context);
        (!is_in_doubt).then_some(blocked)
    }

    /// Answers `get_cost`. Returns the cost at a pose or, with `use_footprint`, the highest cost
    /// along the edges of the padded footprint there. It is `None` if TF cannot place the pose, or
    /// if a single point is asked for and lies outside the map.
    pub fn cost_at(&self, pose: &StampedPose, use_footprint: bool) -> Option<u8> {
        let snapshot = self.context.snapshot.as_ref()?;
        let pose = self.context.tf_buffer.to_global(pose).ok()?.pose();
        if !use_footprint {
            return snapshot.costmap.cost_at(pose.position());
        }
        let footprint = snapshot.params.robot_shape().padded_footprint();
        let corners: Vec<Point> = footprint
            .into_iter()
            .map(|corner| pose.isometry() * corner)
            .map(|corner| Point::new(corner.x, corner.y))
            .collect();
        Some(snapshot.costmap.cost_along_edges(&corners))
    }

    /// Makes the lifecycle transition with this label or, if the label is empty, with this id.
    /// Returns `None` if the transition is refused.
    pub fn change_state(&mut self, id: u8, label: &str) -> Option<&'static Transition> {
        let Some(transition) = self.state.find_transition(id, label) else {
            let state = self.state.label();
            let text = format!("there is no transition {id} {label:?} from {state}");
            self.log(Level::Warning, text);
            return None;
        };
        match transition.through {
            State::Configuring => {
                if let Err(cause) = self.context.readiness.check_configure_transition() {
                    self.log(Level::Error, format!("cannot configure: {cause}"));
                    return None;
                }
            }
            // The map is kept, because a latched topic would not send it again.
            State::CleaningUp => self
                .effects
                .post_and_commit(CostmapUpdate::clear_all_marks(), &self.context),
            _ => self.actions.deactivate(&mut self.effects),
        }
        self.state = transition.to;
        let status = DiagnosticStatus::ok(self.state.label());
        self.effects.diagnostics.set_and_log("lifecycle", status);
        Some(transition)
    }
}
