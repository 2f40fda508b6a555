//! What the engine can be told and asked.

use std::sync::Arc;
use std::time::Duration;

use super::filters::FilterInfo;
use super::frames::{Link, StampedPose};
use super::lifecycle::{State, Transition};
use super::machine::{Engine, Output};
use super::reading::Reading;
use super::report::{Level, Report};
use super::requests::{Query, Ticket};
use super::world::{Change, Region, Revision, Slot, Snapshot};
use crate::grid::{OccupancyMap, Patch, Point, Pose};
use crate::params::Params;
use crate::steering::Progress;

/// Which marks to clear. A square is given by its side in metres.
pub enum Clearing {
    Everything,
    AroundRobot(f64),
    ExceptAroundRobot(f64),
    Around(StampedPose, f64),
}

/// Messages.
impl Engine {
    pub fn add_transform(&mut self, link: &Link) {
        if let Err(cause) = self.situation.frames.add(link) {
            self.complain(if link.is_static { "/tf_static" } else { "/tf" }, cause);
        }
    }

    /// `layer` is the static layer's index. `frame` is the message's, and empty stands for the global one.
    pub fn set_map(&mut self, layer: usize, frame: &str, map: impl Into<Arc<OccupancyMap>>) {
        let topic = self.situation.params.layout().maps[layer].topic.clone().unwrap_or_default();
        self.grids.receive(Slot::Map(layer), &topic, (frame, map.into()), &mut self.situation);
    }

    pub fn patch_map(&mut self, layer: usize, frame: &str, patch: Patch) {
        if self.grids.is_frame_of(Slot::Map(layer), frame, &self.situation) {
            return self.situation.post(Change::Patch(layer, patch));
        }
        let topic = self.situation.params.layout().maps[layer].topic.clone().unwrap_or_default();
        self.complain(
            &format!("{topic}_updates"),
            format!("header.frame_id is {frame:?}, which is not the map's frame"),
        );
    }

    pub fn set_mask(&mut self, topic: &str, frame: &str, mask: OccupancyMap) {
        self.filters.set_mask(topic, frame, mask, &mut self.grids, &mut self.situation);
    }

    /// `filter` is the index among the declared filters.
    pub fn set_filter_info(&mut self, filter: usize, info: FilterInfo) {
        self.outputs.extend(
            self.filters.set_info(filter, info, &mut self.grids, &mut self.situation).map(Output::Listen),
        );
    }

    /// The sources that have never been heard, whose topics may have another type.
    pub fn unheard_sources(&self) -> Vec<usize> {
        (0..self.sensors.len())
            .filter(|&source| self.sensors[source].is_unheard(&self.situation.params))
            .collect()
    }

    /// The types that a source's topic has besides the one that it should.
    pub fn note_other_types(&mut self, source: usize, types: &[String]) {
        if !types.is_empty() {
            self.sensors[source].note_types(types, &mut self.situation);
        }
    }

    /// `source` is the index among the declared sources.
    pub fn add_reading(&mut self, source: usize, reading: Reading) {
        self.sensors[source].receive(reading, &mut self.situation);
    }

    pub fn set_goal(&mut self, goal: StampedPose) {
        // After the last stop, nothing would watch the path.
        if self.is_active() {
            self.pursuit.set_goal(goal, &self.situation);
        }
    }

    /// Stands in for the robot while nothing has been heard on `/tf`.
    pub fn set_initial_pose(&mut self, pose: &StampedPose) {
        let frames = &mut self.situation.frames;
        match frames.locate(pose) {
            Ok(start) if (start.point.x + start.point.y).is_finite() => {
                frames.initial_pose = Some(start.pose());
                if let Err(cause) = frames.robot() {
                    self.say(
                        Level::Warning,
                        format!("initialpose is not used once /tf is heard, and {cause}"),
                    );
                }
            }
            Ok(_) => self.complain("initialpose", "pose.position is not finite"),
            Err(cause) => self.complain("initialpose", cause),
        }
    }

    /// Says that a message on `topic` was ignored, and why.
    pub fn complain(&mut self, topic: &str, cause: impl std::fmt::Display) {
        self.situation.complain(topic, cause);
    }

    pub fn say(&mut self, level: Level, text: impl std::fmt::Display) {
        self.situation.journal.say(level, text);
    }
}

/// Services and actions.
impl Engine {
    /// Stops the robot. True if it had a goal.
    pub fn cancel_goal(&mut self) -> bool {
        self.pursuit.cancel(&mut self.situation)
    }

    /// Stops the robot if it has a goal, which nothing would watch from now on.
    pub fn shut_down(&mut self) {
        if self.pursuit.has_goal() {
            self.cancel_goal();
        }
        self.state = State::Finalized;
    }

    /// Every later plan is made without the marks, except for what live sensors last saw.
    /// False if TF does not place the region.
    pub fn clear(&mut self, clearing: &Clearing) -> bool {
        let frames = &self.situation.frames;
        let region = match *clearing {
            Clearing::Everything => Ok(Region::Everywhere),
            Clearing::AroundRobot(side) => frames.robot().map(|at| Region::Inside(at.position(), side)),
            Clearing::ExceptAroundRobot(side) => {
                frames.robot().map(|at| Region::Outside(at.position(), side))
            }
            Clearing::Around(ref pose, side) => frames.locate(pose).map(|at| Region::Inside(at.point, side)),
        };
        let live = (0..self.sensors.len()).filter(|&source| self.sensors[source].is_live(self.situation.now));
        match region {
            Ok(region) => self.situation.promise(Change::Clear(region, live.collect())),
            Err(ref cause) => {
                self.complain("a clear service", format!("TF does not place its region: {cause}"))
            }
        }
        region.is_ok()
    }

    /// The answer comes as an output, unless the request is withdrawn.
    pub fn request(&mut self, query: Query) -> Ticket {
        let ticket = self.requests.add(query, &self.situation);
        if !self.is_active() {
            self.requests.deactivate(&mut self.situation);
        }
        ticket
    }

    pub fn withdraw(&mut self, ticket: Ticket) {
        self.requests.withdraw(ticket);
    }

    /// The blocked poses of a path, from the one nearest the robot on for `lookahead` metres.
    /// Nothing if the path cannot be checked.
    pub fn blocked_ahead(&mut self, frame: &str, path: &[Pose], lookahead: f64) -> Option<Vec<usize>> {
        self.requests.prolong_pursuit(self.situation.now);
        let (snapshot, frames) = (self.situation.ready().ok()?, &self.situation.frames);
        let frame = Pose::flattened(&frames.map_from(frame, Duration::ZERO).ok()?);
        let path: Vec<Pose> = path.iter().map(|&pose| frame.compose(pose)).collect();

        let (robot, mut progress) = (frames.robot().unwrap_or(*path.first()?), Progress::default());
        if snapshot.profile(Some("")).steering.has_shape() {
            progress.advance(&path, robot);
        } else {
            progress.index = robot.position().nearest_of(path.iter().map(|pose| pose.position()))?.0;
        }
        let (first, mut to_go) = (progress.index, lookahead);
        let is_in_sight = |step: &&[Pose]| {
            to_go -= step[0].position().distance(step[1].position());
            to_go >= 0.0 || to_go.is_nan()
        };
        let ahead = first..=first + path[first..].windows(2).take_while(is_in_sight).count();
        Some(
            snapshot
                .blocked(Some(""), &path, f64::INFINITY)
                .into_iter()
                .filter(|index| ahead.contains(index))
                .collect(),
        )
    }

    /// The cost byte at a pose, or the greatest under the robot's padded outline there. Nothing if
    /// the pose cannot be placed, or the point is off the map.
    pub fn cost_at(&self, pose: &StampedPose, use_footprint: bool) -> Option<u8> {
        let (snapshot, pose) =
            (self.situation.snapshot.as_ref()?, self.situation.frames.locate(pose).ok()?.pose());
        if !use_footprint {
            return snapshot.costmap.cost_at(pose.position());
        }
        let corners =
            snapshot.params.flat.body.padded_outline().into_iter().map(|corner| pose.isometry() * corner);
        Some(snapshot.costmap.cost_of_outline(&corners.map(|at| Point::new(at.x, at.y)).collect::<Vec<_>>()))
    }

    /// Takes the transition with that label or, if it is empty, that id. Nothing if it is refused.
    pub fn change_state(&mut self, id: u8, label: &str) -> Option<&'static Transition> {
        let is_wanted = |t: &&Transition| if label.is_empty() { t.id == id } else { t.label == label };
        let Some(transition) = self.state.transitions().find(is_wanted) else {
            self.say(
                Level::Warning,
                format!("there is no transition {id} {label:?} from {}", self.state.label()),
            );
            return None;
        };
        match transition.through {
            State::Configuring => {
                let allowed = self.situation.health.allows_configuring();
                allowed
                    .inspect_err(|cause| self.say(Level::Error, format!("cannot configure: {cause}")))
                    .ok()?;
            }
            // The map stays, because a latched one would not be sent again.
            State::CleaningUp => self.situation.promise(Change::Clear(Region::Everywhere, Vec::new())),
            _ => self.requests.deactivate(&mut self.situation),
        }
        self.state = transition.to;
        self.situation.journal.announce("lifecycle", Report::ok(self.state.label()));
        Some(transition)
    }
}

/// What can be read.
impl Engine {
    pub fn params(&self) -> Arc<Params> {
        self.situation.params.clone()
    }

    pub fn snapshot(&self) -> Option<&Snapshot> {
        self.situation.snapshot.as_ref()
    }

    /// Once an update has reached this revision, all that was acknowledged so far is in force.
    pub fn promised(&self) -> Revision {
        self.situation.backlog.promised
    }

    /// The robot's pose, and when it was there.
    pub fn robot(&self) -> Option<(Pose, Duration)> {
        self.situation.frames.timed_robot().ok()
    }

    /// A node that is not managed is always active.
    pub fn state(&self) -> State {
        self.state
    }

    pub fn is_active(&self) -> bool {
        self.state == State::Active
    }
}
