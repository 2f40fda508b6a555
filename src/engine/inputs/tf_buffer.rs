//! The TF buffer: where the robot is, and where poses in other frames are.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use nalgebra::{Isometry3, Quaternion, Translation3, UnitQuaternion};
use transforms::Registry;
use transforms::errors::RegistryError;
use transforms::geometry::Transform;
use transforms::time::{Stamp, Timestamp};

use super::stamped_pose::{StampedPose, TransformStamped};
use crate::engine::time::is_clock_reset;
use crate::grid::Pose;
use crate::params::FrameSettings;
use crate::planner::Goal;

/// How long transforms are kept.
const HISTORY: Duration = Duration::from_secs(10);
/// A transform that is stamped farther into the future than this is refused, because it would hide
/// all the transforms that follow it. AMCL stamps its transforms up to a second ahead.
const MAX_STAMP_AHEAD: Duration = Duration::from_secs(5);
/// For this long after the clock has been reset, a transform that is stamped more than this far
/// ahead is ignored. It was sent before the reset, and would otherwise look fresh for too long.
const CLOCK_RESET_WINDOW: Duration = Duration::from_millis(1500);
/// A frame's transforms may arrive this far out of order and still belong to the same history.
const MAX_OUT_OF_ORDER: Duration = Duration::from_millis(100);
/// A transform that has not been renewed for this long is removed if it is part of a cycle.
const STALE_TRANSFORM_AGE: Duration = Duration::from_secs(2);
const MAX_FRAMES: usize = 2000;
/// A full buffer looks for expired frames at most this often, because that visits every frame.
const EXPIRY_CHECK_PERIOD: Duration = Duration::from_secs(1);
/// An error message lists at most this many of the known frames.
const MAX_LISTED_FRAMES: usize = 40;

#[derive(Clone, Debug, thiserror::Error)]
pub enum FrameError {
    #[error("{0}")]
    Missing(String),
    #[error(
        "the robot's pose on TF is {age:.1} s old, more than max_pose_age ({limit} s); check that \
         odometry and localisation are running, and that use_sim_time is the same on every node"
    )]
    Stale { age: f64, limit: f64 },
    #[error("pose.orientation: {0}")]
    Malformed(&'static str),
}

pub(crate) struct TfBuffer {
    pub settings: FrameSettings,
    /// The pose from `initialpose`. It is the robot's pose until a message arrives on `/tf` or from
    /// a sensor. Either shows that there is a real robot, which will not stay at that pose.
    pub initial_pose: Option<Pose>,
    pub has_received_sensor_message: bool,
    now: Duration,
    /// The time to which the clock was last reset.
    clock_reset_to: Option<Duration>,
    registry: Registry,
    /// The latest transform of each child frame.
    latest: BTreeMap<String, Transform>,
    frame_names: BTreeSet<String>,
    /// When expired frames were last looked for.
    expiry_checked_at: Duration,
    has_received_tf: bool,
}

/// Removes the slash that ROS 1 put in front of frame names, and that some tools still add.
pub(crate) fn frame_name(name: &str) -> &str {
    name.trim_start_matches('/')
}

impl TfBuffer {
    pub fn new(settings: &FrameSettings) -> Self {
        Self {
            settings: settings.clone(),
            initial_pose: None,
            has_received_sensor_message: false,
            now: Duration::ZERO,
            clock_reset_to: None,
            registry: Registry::with_max_age(HISTORY),
            latest: BTreeMap::new(),
            frame_names: BTreeSet::new(),
            expiry_checked_at: Duration::ZERO,
            has_received_tf: false,
        }
    }

    /// If the clock has been reset, as when a simulation restarts, only static transforms are kept.
    pub fn set_time(&mut self, now: Duration) {
        if is_clock_reset(self.now, now) {
            self.clock_reset_to = Some(now);
            self.latest.retain(|child, transform| {
                let is_static = transform.timestamp() == Stamp::Static;
                if !is_static {
                    self.registry.remove_frame(child);
                }
                is_static
            });
        }
        self.now = now;
    }

    /// Stores a transform, or returns why it is refused.
    pub fn add(&mut self, message: &TransformStamped) -> Result<(), String> {
        let parent = frame_name(&message.pose.frame);
        let child = frame_name(&message.child);
        self.try_add(parent, child, message)
            .map_err(|cause| format!("{parent:?} to {child:?}: {cause}"))
    }

    fn try_add(
        &mut self,
        parent: &str,
        child: &str,
        message: &TransformStamped,
    ) -> Result<(), String> {
        if !message.is_static {
            self.has_received_tf = true;
            let ahead = message.pose.stamp.saturating_sub(self.now);
            if self.should_ignore_stamp(ahead) {
                return Ok(());
            }
            if ahead > MAX_STAMP_AHEAD {
                let cause =
                    "the stamp is far in the future; is use_sim_time the same on every node?";
                return Err(cause.into());
            }
        }
        self.break_stale_cycle(parent, child);
        if self.lacks_room_for(parent, child) {
            self.remove_expired_frames();
        }
        let transform = self.checked_transform(parent, child, message)?;
        if let Some(old) = self.latest.get(child)
            && self.invalidates_history(&transform, old)
        {
            self.remove_frame(child);
        }
        self.registry
            .add_transform(transform.clone())
            .map_err(|error| error.to_string())?;
        let is_not_newer = |old: &Transform| stamp_of(old) <= stamp_of(&transform);
        if self.latest.get(child).is_none_or(is_not_newer) {
            self.latest.insert(child.into(), transform);
        }
        self.frame_names.extend([parent, child].map(String::from));
        Ok(())
    }

    /// Whether a stamp that is this far ahead of the clock is to be expected, and so is no error.
    fn should_ignore_stamp(&self, ahead: Duration) -> bool {
        let has_just_reset = self
            .clock_reset_to
            .is_some_and(|reset| self.now < reset + CLOCK_RESET_WINDOW);
        // Simulated time is zero until the first message on /clock.
        let awaits_clock = self.now.is_zero();
        (has_just_reset && ahead > CLOCK_RESET_WINDOW) || (awaits_clock && ahead > MAX_STAMP_AHEAD)
    }

    /// The latest transforms from `frame` up to the root of its tree.
    fn chain_above(&self, frame: &str) -> impl Iterator<Item = &Transform> {
        std::iter::successors(self.latest.get(frame), |transform| {
            self.latest.get(transform.parent())
        })
    }

    /// If a transform from `parent` to `child` would close a cycle, removes a stale transform of
    /// that cycle. Otherwise one wrong transform that came first would shut out the right ones.
    fn break_stale_cycle(&mut self, parent: &str, child: &str) {
        let reaches_child = |transform: &Transform| transform.parent() == child;
        let Some(last_index) = self.chain_above(parent).position(reaches_child) else {
            return;
        };
        let stale_frame = self
            .chain_above(parent)
            .take(last_index + 1)
            .find(|old| stamp_of(old).is_some_and(|at| at + STALE_TRANSFORM_AGE < self.now))
            .map(|stale| stale.child().to_string());
        if let Some(frame) = stale_frame {
            self.remove_frame(&frame);
        }
    }

    /// Whether a transform between these frames would add a frame to a buffer that is full.
    fn lacks_room_for(&self, parent: &str, child: &str) -> bool {
        self.frame_names.len() >= MAX_FRAMES
            && !(self.frame_names.contains(parent) && self.frame_names.contains(child))
    }

    /// Removes the frames that have not been published for longer than `HISTORY`. Some programs
    /// publish a new frame for each object that they detect, and those would fill the buffer.
    fn remove_expired_frames(&mut self) {
        if self.now.abs_diff(self.expiry_checked_at) < EXPIRY_CHECK_PERIOD {
            return;
        }
        self.expiry_checked_at = self.now;
        let expired: Vec<String> = self
            .latest
            .values()
            .filter(|old| stamp_of(old).is_some_and(|at| at + HISTORY < self.now))
            .map(|old| old.child().into())
            .collect();
        for child in &expired {
            self.remove_frame(child);
        }
        self.frame_names = self
            .latest
            .values()
            .flat_map(|transform| [transform.parent(), transform.child()])
            .map(String::from)
            .collect();
    }

    fn remove_frame(&mut self, child: &str) {
        self.registry.remove_frame(child);
        self.latest.remove(child);
    }

    fn checked_transform(
        &self,
        parent: &str,
        child: &str,
        message: &TransformStamped,
    ) -> Result<Transform, String> {
        let position = message.pose.position;
        let rotation = message.pose.rotation()?;
        let rotation = rotation.ok_or("the quaternion is all zeros")?;
        if parent.is_empty() || child.is_empty() || parent == child {
            return Err("frame_id and child_frame_id must be two different names".into());
        }
        if !position.iter().all(|coordinate| coordinate.abs() <= 1e9) {
            return Err("the translation is not finite, or beyond 1e9 m".into());
        }
        if self.lacks_room_for(parent, child) {
            return Err(format!("there are {MAX_FRAMES} frames already"));
        }
        if self.chain_above(parent).any(|old| old.parent() == child) {
            return Err("it would make a cycle in the tree of frames".into());
        }

        let translation = transforms::geometry::Vector3::new(position.x, position.y, position.z);
        let rotation = transforms::geometry::Quaternion::from_wxyz(
            rotation.w, rotation.i, rotation.j, rotation.k,
        );
        let stamp = if message.is_static {
            Stamp::Static
        } else {
            Stamp::At(timestamp(message.pose.stamp))
        };
        Transform::new(parent, child, translation, rotation, stamp)
            .map_err(|error| error.to_string())
    }

    /// Whether the stored transforms of a frame must be dropped before `new` is added.
    fn invalidates_history(&self, new: &Transform, old: &Transform) -> bool {
        if new.parent() != old.parent() {
            return true;
        }
        match (stamp_of(new), stamp_of(old)) {
            // A stored transform that is ahead of both the clock and its own sender was sent before
            // the clock was reset.
            (Some(new), Some(old)) => old > self.now && old > new + MAX_OUT_OF_ORDER,
            (None, None) => false,
            // The frame has changed from static to dynamic, or the other way.
            _ => true,
        }
    }

    /// An empty name also means the global frame.
    pub fn is_global(&self, frame: &str) -> bool {
        let frame = frame_name(frame);
        frame.is_empty() || frame == frame_name(&self.settings.global_frame)
    }

    /// The robot's latest pose in the global frame.
    pub fn robot(&self) -> Result<Pose, FrameError> {
        self.robot_with_stamp().map(|(pose, _)| pose)
    }

    /// The robot's latest pose, and the time at which it was there.
    pub fn robot_with_stamp(&self) -> Result<(Pose, Duration), FrameError> {
        if let Some(pose) = self.clicked_pose() {
            return Ok((pose, self.now));
        }
        let (transform, stamp) = self
            .look_up(&self.settings.robot_base_frame, Duration::ZERO)
            .map_err(|error| self.with_namespace_advice(error))?;
        let stamp = stamp.unwrap_or(self.now);
        let age = self.now.saturating_sub(stamp).as_secs_f64();
        let limit = self.settings.max_pose_age;
        if limit > 0.0 && age > limit {
            return Err(FrameError::Stale { age, limit });
        }
        Ok((Pose::flattened(&transform), stamp))
    }

    /// The pose from `initialpose`, if that is in use as the robot's pose.
    fn clicked_pose(&self) -> Option<Pose> {
        self.initial_pose.filter(|_| self.would_use_initial_pose())
    }

    /// Whether nothing has shown yet that there is a real robot.
    pub fn would_use_initial_pose(&self) -> bool {
        !self.has_received_tf && !self.has_received_sensor_message
    }

    /// Whether the robot's pose is known, and comes from TF rather than from a click.
    pub fn gives_robot_pose(&self) -> bool {
        self.clicked_pose().is_none() && self.robot().is_ok()
    }

    fn with_namespace_advice(&self, error: FrameError) -> FrameError {
        if self.has_received_tf || !self.has_received_sensor_message {
            return error;
        }
        FrameError::Missing(format!(
            "{error}; a sensor is publishing, but nothing has arrived on the tf topic, so if this \
             node has a namespace and /tf is global, launch it with namespace_tf:=false"
        ))
    }

    /// The stamp of the robot's latest pose on TF, however old it is. `None` if TF has no pose.
    pub fn robot_stamp(&self) -> Option<Duration> {
        let (_, stamp) = self
            .look_up(&self.settings.robot_base_frame, Duration::ZERO)
            .ok()?;
        Some(stamp.unwrap_or(self.now))
    }

    /// The latest pose of a child of the global frame, such as `odom`, and its stamp. The stamp of
    /// a static transform is zero. `None` for any other frame.
    pub fn odom_pose(&self, frame: &str) -> Option<(Pose, Duration)> {
        let transform = self.latest.get(frame_name(frame))?;
        let pose = || Pose::flattened(&isometry(transform));
        self.is_global(transform.parent())
            .then(|| (pose(), stamp_of(transform).unwrap_or_default()))
    }

    /// The robot's latest pose in a frame above it in the tree. `None` if the robot cannot move in
    /// that frame, as in `base_footprint`, or if the frame is not above it.
    pub fn robot_in(&self, frame: &str) -> Option<Pose> {
        let mut frame_from_base = Isometry3::identity();
        let mut can_move = false;
        for transform in self.chain_above(frame_name(&self.settings.robot_base_frame)) {
            frame_from_base = isometry(transform) * frame_from_base;
            can_move |= stamp_of(transform).is_some();
            if transform.parent() == frame_name(frame) {
                return can_move.then(|| Pose::flattened(&frame_from_base));
            }
        }
        None
    }

    /// The robot's pose at `stamp` in the odometry frame, which is the frame between it and the
    /// global frame. `None` if there is no such frame.
    pub fn robot_in_odom(&self, stamp: Duration) -> Option<Pose> {
        let base = &self.settings.robot_base_frame;
        let mut chain = self.chain_above(frame_name(base));
        let odom = chain.find(|link| self.is_global(link.parent()))?.child();
        self.robot_in(odom)?;
        let global_from_odom = self.global_from(odom, stamp).ok()?;
        let global_from_base = self.global_from(base, stamp).ok()?;
        Some(Pose::flattened(
            &global_from_odom.inv_mul(&global_from_base),
        ))
    }

    /// The transform from `frame` into the global frame at `stamp`. A zero stamp gives the latest.
    pub fn global_from(&self, frame: &str, stamp: Duration) -> Result<Isometry3<f64>, FrameError> {
        self.look_up(frame, stamp).map(|(transform, _)| transform)
    }

    /// Transforms a pose into the global frame. If TF does not cover the pose's stamp, the latest
    /// transform is used.
    pub fn to_global(&self, pose: &StampedPose) -> Result<Goal, FrameError> {
        let rotation = pose.rotation().map_err(FrameError::Malformed)?;
        let transform = self
            .global_from(&pose.frame, pose.stamp)
            .or_else(|_| self.global_from(&pose.frame, Duration::ZERO))?;
        // A z that is not finite would spread to x and y in the rotation, so it is replaced. If x
        // or y is not finite, the planner reports that later.
        let [x, y, z] = pose.position.into();
        let position = Translation3::new(x, y, if z.is_finite() { z } else { 0.0 });
        let global = Pose::flattened(&(transform * position * rotation.unwrap_or_default()));
        Ok(Goal {
            point: global.position(),
            heading: rotation.is_some().then_some(global.yaw),
        })
    }

    /// The transform into the global frame, and its stamp. A chain that is all static has no stamp.
    fn look_up(
        &self,
        frame: &str,
        stamp: Duration,
    ) -> Result<(Isometry3<f64>, Option<Duration>), FrameError> {
        if self.is_global(frame) {
            return Ok((Isometry3::identity(), None));
        }
        let target = frame_name(&self.settings.global_frame);
        let source = frame_name(frame);
        let missing = |error| {
            let cause = self.explain(&error);
            FrameError::Missing(format!(
                "there is no transform from {source:?} to {target:?}: {cause}"
            ))
        };
        let time = if stamp.is_zero() {
            let latest = self.registry.latest_common_time(target, source);
            latest.map_err(missing)?.at()
        } else {
            Some(timestamp(stamp))
        };
        let transform = self
            .registry
            .get_transform(target, source, time.unwrap_or(Timestamp::zero()))
            .map_err(missing)?;
        Ok((isometry(&transform), time.map(duration)))
    }

    fn explain(&self, error: &RegistryError) -> String {
        if self.frame_names.is_empty() {
            return "no usable transform has been received".into();
        }
        match error {
            RegistryError::UnknownFrame(_) | RegistryError::Disconnected { .. } => {
                let names = self.frame_names.iter().take(MAX_LISTED_FRAMES);
                let names: Vec<&str> = names.map(String::as_str).collect();
                format!("{error}; the known frames are {}", names.join(", "))
            }
            _ => "TF does not cover the time; if this lasts, check the stamps, use_sim_time and \
                  transform_tolerance"
                .into(),
        }
    }
}

fn isometry(transform: &Transform) -> Isometry3<f64> {
    let translation = transform.translation();
    let rotation = transform.rotation();
    let rotation = Quaternion::new(rotation.w, rotation.x, rotation.y, rotation.z);
    Translation3::new(translation.x, translation.y, translation.z)
        * UnitQuaternion::new_normalize(rotation)
}

/// `None` for a static transform.
fn stamp_of(transform: &Transform) -> Option<Duration> {
    transform.timestamp().at().map(duration)
}

fn timestamp(time: Duration) -> Timestamp {
    Timestamp::from_nanos(time.as_nanos() as u64)
}

fn duration(stamp: Timestamp) -> Duration {
    Duration::from_nanos(stamp.as_nanos())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Adds a transform that is `x` metres along the x axis. A stamp of 0 makes it static.
    fn add(
        tf_buffer: &mut TfBuffer,
        parent: &str,
        child: &str,
        x: f64,
        seconds: f64,
    ) -> Result<(), String> {
        let stamp = Duration::from_secs_f64(seconds);
        let pose = StampedPose {
            stamp,
            ..StampedPose::flat(parent, Pose::new(x, 0.0, 0.0))
        };
        tf_buffer.add(&TransformStamped {
            child: child.into(),
            pose,
            is_static: seconds == 0.0,
        })
    }

    fn at(seconds: u64) -> TfBuffer {
        let mut tf_buffer = TfBuffer::new(&FrameSettings::default());
        tf_buffer.set_time(Duration::from_secs(seconds));
        tf_buffer
    }

    fn robot_x(tf_buffer: &TfBuffer) -> Option<i32> {
        tf_buffer.robot().ok().map(|pose| pose.x.round() as i32)
    }

    #[test]
    fn transforms_that_are_dated_ahead_or_out_of_order_keep_their_history() {
        let mut tf_buffer = at(10);
        for (x, seconds) in [(0.0, 9.0), (4.0, 11.0), (9.0, 10.95)] {
            add(&mut tf_buffer, "map", "odom", x, seconds).unwrap();
        }
        add(&mut tf_buffer, "odom", "base_link", 1.0, 9.0).unwrap();
        assert_eq!(robot_x(&tf_buffer), Some(1));
    }

    #[test]
    fn a_frame_may_get_a_new_parent_or_become_static_but_not_its_own_ancestor() {
        let mut tf_buffer = at(10);
        add(&mut tf_buffer, "map", "odom", 1.0, 10.0).unwrap();
        add(&mut tf_buffer, "map", "base_link", 5.0, 10.0).unwrap();
        add(&mut tf_buffer, "odom", "base_link", 2.0, 0.0).unwrap();
        assert!(add(&mut tf_buffer, "base_link", "odom", 7.0, 10.0).is_err());
        assert!(add(&mut tf_buffer, "base_link", "map", 7.0, 0.0).is_err());
        assert_eq!(robot_x(&tf_buffer), Some(3));
    }

    #[test]
    fn a_wrong_transform_that_came_first_is_replaced_once_it_is_stale() {
        let mut tf_buffer = at(10);
        add(&mut tf_buffer, "base_link", "map", 7.0, 10.0).unwrap();
        tf_buffer.set_time(Duration::from_secs(13));
        add(&mut tf_buffer, "map", "base_link", 2.0, 13.0).unwrap();
        assert_eq!(robot_x(&tf_buffer), Some(2));
    }

    #[test]
    fn a_small_step_back_of_the_clock_keeps_the_transforms() {
        let mut tf_buffer = at(10);
        add(&mut tf_buffer, "map", "base_link", 1.0, 10.0).unwrap();
        tf_buffer.set_time(Duration::from_millis(9950));
        assert_eq!(robot_x(&tf_buffer), Some(1));
        tf_buffer.set_time(Duration::from_millis(9500));
        add(&mut tf_buffer, "map", "base_link", 2.0, 9.5).unwrap();
        assert_eq!(robot_x(&tf_buffer), Some(2));
    }

    #[test]
    fn frames_that_are_no_longer_published_make_room_for_new_ones() {
        let mut tf_buffer = at(10);
        add(&mut tf_buffer, "map", "odom", 1.0, 0.0).unwrap();
        for number in 2..MAX_FRAMES {
            add(&mut tf_buffer, "map", &format!("tag_{number}"), 0.0, 10.0).unwrap();
        }
        assert!(add(&mut tf_buffer, "odom", "base_link", 2.0, 10.0).is_err());
        tf_buffer.set_time(Duration::from_secs(21));
        add(&mut tf_buffer, "odom", "base_link", 2.0, 21.0).unwrap();
        assert_eq!(robot_x(&tf_buffer), Some(3));
    }

    #[test]
    fn a_reset_of_the_clock_leaves_only_the_static_transforms() {
        let mut tf_buffer = at(10);
        add(&mut tf_buffer, "map", "odom", 1.0, 10.0).unwrap();
        add(&mut tf_buffer, "odom", "base_link", 2.0, 0.0).unwrap();
        tf_buffer.set_time(Duration::from_secs(1));
        assert_eq!(robot_x(&tf_buffer), None);
        add(&mut tf_buffer, "map", "odom", 4.0, 1.0).unwrap();
        assert_eq!(robot_x(&tf_buffer), Some(6));
    }
}
