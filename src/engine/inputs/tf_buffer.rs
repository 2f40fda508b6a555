//! The TF buffer: where the robot is, and where poses in other frames are.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use nalgebra::{Isometry3, Quaternion, Translation3, UnitQuaternion, Vector3};
use transforms::Registry;
use transforms::errors::RegistryError;
use transforms::geometry::Transform;
use transforms::time::{Stamp, Timestamp};

use crate::grid::{Point, Pose};
use crate::params::FrameSettings;

const HISTORY: Duration = Duration::from_secs(10);
/// AMCL dates its transforms up to a second ahead. One much later would hide all that follow it.
const MAX_AHEAD: Duration = Duration::from_secs(5);
/// For this long after a reset of the clock, a transform that is dated farther ahead than AMCL's is
/// one from before the reset. If no other followed it, it would never grow stale.
const AFTER_RESET: Duration = Duration::from_millis(1500);
/// How far out of order a frame's transforms may come without a break in their time line.
const MAX_DISORDER: Duration = Duration::from_millis(100);
/// A transform that has not been renewed for this long gives way to one that contradicts it.
const STALE_LINK: Duration = Duration::from_secs(2);
const MAX_FRAMES: usize = 2000;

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

/// A pose as a message gives it, which may be anything.
#[derive(Clone, Debug, Default)]
pub struct StampedPose {
    /// Empty stands for the global frame.
    pub frame: String,
    /// Zero stands for the latest time.
    pub stamp: Duration,
    pub position: Vector3<f64>,
    /// All zeros leaves the heading open.
    pub orientation: Quaternion<f64>,
}

impl StampedPose {
    /// A pose on the floor of a frame, at the latest time.
    pub fn flat(frame: &str, pose: Pose) -> Self {
        let orientation = *UnitQuaternion::from_euler_angles(0.0, 0.0, pose.yaw).quaternion();
        Self {
            frame: frame.into(),
            stamp: Duration::ZERO,
            position: [pose.x, pose.y, 0.0].into(),
            orientation,
        }
    }

    /// The pose in its own frame, whatever its tilt. A quaternion that is not finite gives such a yaw.
    pub fn seen_from_above(&self) -> Pose {
        let yaw = self.rotation().map_or(f64::NAN, |rotation| {
            rotation.unwrap_or_default().euler_angles().2
        });
        Pose::new(self.position.x, self.position.y, yaw)
    }

    /// The pose in its own frame, if it is not tilted.
    ///
    /// # Errors
    /// The cause, if it is.
    pub fn level(&self) -> Result<Pose, &'static str> {
        let rotation = self.rotation()?.unwrap_or_default();
        (rotation.i.hypot(rotation.j) <= 0.01)
            .then(|| self.seen_from_above())
            .ok_or("it is tilted, but only a yaw is supported")
    }

    /// Nothing if the quaternion is all zeros.
    fn rotation(&self) -> Result<Option<UnitQuaternion<f64>>, &'static str> {
        let is_finite = self.orientation.norm().is_finite();
        is_finite
            .then(|| UnitQuaternion::try_new(self.orientation, 1e-9))
            .ok_or("the quaternion is not finite")
    }
}

/// One transform of TF.
#[derive(Clone, Debug)]
pub struct TransformStamped {
    pub child: String,
    /// The child's pose in its parent's frame.
    pub pose: StampedPose,
    pub is_static: bool,
}

/// A pose in the global frame, whose heading may be left open.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Target {
    pub point: Point,
    pub yaw: Option<f64>,
}

impl Target {
    pub fn pose(self) -> Pose {
        Pose::new(self.point.x, self.point.y, self.yaw.unwrap_or(0.0))
    }
}

pub(crate) struct TfBuffer {
    pub(crate) settings: FrameSettings,
    now: Duration,
    /// The time to which the clock last went back.
    reset_to: Option<Duration>,
    registry: Registry,
    /// The latest transform of each child frame.
    latest: BTreeMap<String, Transform>,
    names: BTreeSet<String>,
    heard_tf: bool,
    /// Stands in for the robot while nothing has been heard on `/tf`.
    pub(crate) initial_pose: Option<Pose>,
}

/// ROS 1 put a slash in front of frame names, and some tools still do.
pub(crate) fn frame_name(name: &str) -> &str {
    name.trim_start_matches('/')
}

impl TfBuffer {
    pub fn new(settings: &FrameSettings) -> Self {
        Self {
            settings: settings.clone(),
            now: Duration::ZERO,
            reset_to: None,
            registry: Registry::with_max_age(HISTORY),
            latest: BTreeMap::new(),
            names: BTreeSet::new(),
            heard_tf: false,
            initial_pose: None,
        }
    }

    /// Forgets all but the static transforms if the clock has gone back, as when a simulation is reset.
    pub fn set_time(&mut self, now: Duration) {
        if std::mem::replace(&mut self.now, now) > now {
            self.reset_to = Some(now);
            self.latest.retain(|child, transform| {
                let is_static = transform.timestamp() == Stamp::Static;
                if !is_static {
                    self.registry.remove_frame(child);
                }
                is_static
            });
        }
    }

    /// A refused transform changes nothing.
    pub fn add(&mut self, link: &TransformStamped) -> Result<(), String> {
        self.heard_tf |= !link.is_static;
        let (parent, child) = (frame_name(&link.pose.frame), frame_name(&link.child));
        let refuse = |cause: &dyn std::fmt::Display| format!("{parent:?} to {child:?}: {cause}");
        let lead = if link.is_static {
            Duration::ZERO
        } else {
            link.pose.stamp.saturating_sub(self.now)
        };
        if lead > AFTER_RESET
            && self
                .reset_to
                .is_some_and(|reset| self.now < reset + AFTER_RESET)
        {
            return Ok(());
        } else if lead > MAX_AHEAD {
            // Sim time stands at zero until the first message on /clock.
            let cause = "the stamp is far in the future; is use_sim_time the same on every node?";
            return if self.now.is_zero() {
                Ok(())
            } else {
                Err(refuse(&cause))
            };
        }
        self.drop_stale_cycle(parent, child);
        let transform = self
            .check(parent, child, link)
            .map_err(|cause| refuse(&cause))?;
        if self
            .latest
            .get(child)
            .is_some_and(|old| self.supersedes(&transform, old))
        {
            self.registry.remove_frame(child);
            self.latest.remove(child);
        }
        self.registry
            .add_transform(transform.clone())
            .map_err(|error| refuse(&error))?;
        if self
            .latest
            .get(child)
            .is_none_or(|old| old.timestamp().at() <= transform.timestamp().at())
        {
            self.latest.insert(child.into(), transform);
        }
        self.names.extend([parent, child].map(String::from));
        Ok(())
    }

    /// If a stray transform came first, the good ones would close a cycle for ever.
    fn drop_stale_cycle(&mut self, parent: &str, child: &str) {
        let above = std::iter::successors(self.latest.get(parent), |link| {
            self.latest.get(link.parent())
        });
        let Some(length) = above.clone().position(|link| link.parent() == child) else {
            return;
        };
        let is_stale = |link: &&Transform| {
            link.timestamp()
                .at()
                .is_some_and(|at| duration(at) + STALE_LINK < self.now)
        };
        if let Some(stale) = above
            .take(length + 1)
            .find(is_stale)
            .map(|link| link.child().to_string())
        {
            self.registry.remove_frame(&stale);
            self.latest.remove(&stale);
        }
    }

    fn check(
        &self,
        parent: &str,
        child: &str,
        link: &TransformStamped,
    ) -> Result<Transform, String> {
        let (t, q) = (
            link.pose.position,
            link.pose.rotation()?.ok_or("the quaternion is all zeros")?,
        );
        let mut ancestors = std::iter::successors(Some(parent), |&frame| {
            Some(self.latest.get(frame)?.parent())
        });
        if parent.is_empty() || child.is_empty() || parent == child {
            return Err("frame_id and child_frame_id must be two different names".into());
        } else if !t.iter().all(|v| v.abs() <= 1e9) {
            return Err("the translation is not finite, or beyond 1e9 m".into());
        } else if self.names.len() >= MAX_FRAMES
            && !(self.names.contains(parent) && self.names.contains(child))
        {
            return Err(format!("there are {MAX_FRAMES} frames already"));
        } else if ancestors.any(|frame| frame == child) {
            return Err("it would make a cycle in the tree of frames".into());
        }
        let translation = transforms::geometry::Vector3::new(t.x, t.y, t.z);
        let rotation = transforms::geometry::Quaternion::from_wxyz(q.w, q.i, q.j, q.k);
        let stamp = if link.is_static {
            Stamp::Static
        } else {
            Stamp::At(timestamp(link.pose.stamp))
        };
        Transform::new(parent, child, translation, rotation, stamp)
            .map_err(|error| error.to_string())
    }

    /// Whether a frame's history is void: it has a new parent or kind, or what is stored is from
    /// the future of both the clock and the sender, as a late message from before a reset is.
    fn supersedes(&self, new: &Transform, old: &Transform) -> bool {
        new.parent() != old.parent()
            || match (
                new.timestamp().at().map(duration),
                old.timestamp().at().map(duration),
            ) {
                (Some(new), Some(old)) => old > self.now && old > new + MAX_DISORDER,
                (new, old) => new.is_some() != old.is_some(),
            }
    }

    /// An empty name stands for it.
    pub(crate) fn is_global(&self, frame: &str) -> bool {
        [frame_name(&self.settings.global_frame), ""].contains(&frame_name(frame))
    }

    pub fn robot(&self) -> Result<Pose, FrameError> {
        self.timed_robot().map(|(pose, _)| pose)
    }

    /// The robot's latest pose, and when it was there.
    pub fn timed_robot(&self) -> Result<(Pose, Duration), FrameError> {
        if let Some(pose) = self.initial_pose.filter(|_| !self.heard_tf) {
            return Ok((pose, self.now));
        }
        let (map_from_base, at) = self.lookup(&self.settings.robot_base_frame, Duration::ZERO)?;
        let at = at.unwrap_or(self.now);
        let (age, limit) = (
            self.now.saturating_sub(at).as_secs_f64(),
            self.settings.max_pose_age,
        );
        if age > limit && limit > 0.0 {
            return Err(FrameError::Stale { age, limit });
        }
        Ok((Pose::flattened(&map_from_base), at))
    }

    /// At exactly the stamp, unless that is zero.
    pub(crate) fn map_from(
        &self,
        frame: &str,
        stamp: Duration,
    ) -> Result<Isometry3<f64>, FrameError> {
        Ok(self.lookup(frame, stamp)?.0)
    }

    /// Uses the latest transform where there is none at the pose's time.
    pub(crate) fn locate(&self, pose: &StampedPose) -> Result<Target, FrameError> {
        let rotation = pose.rotation().map_err(FrameError::Malformed)?;
        let map_from_frame = self
            .map_from(&pose.frame, pose.stamp)
            .or_else(|_| self.map_from(&pose.frame, Duration::ZERO))?;
        // Only the position's own NaN may spoil it, and the planner names that.
        let [x, y, z] = pose.position.into();
        let position = Translation3::new(x, y, if z.is_finite() { z } else { 0.0 });
        let pose = Pose::flattened(&(map_from_frame * position * rotation.unwrap_or_default()));
        Ok(Target {
            point: pose.position(),
            yaw: rotation.map(|_| pose.yaw),
        })
    }

    /// The transform into the global frame, and its time unless the chain is static.
    fn lookup(
        &self,
        frame: &str,
        stamp: Duration,
    ) -> Result<(Isometry3<f64>, Option<Duration>), FrameError> {
        let (target, source) = (frame_name(&self.settings.global_frame), frame_name(frame));
        if source.is_empty() || source == target {
            return Ok((Isometry3::identity(), None));
        }
        let missing = |error| {
            FrameError::Missing(format!(
                "there is no transform from {source:?} to {target:?}: {}",
                self.explain(&error)
            ))
        };
        let at = match stamp {
            Duration::ZERO => self
                .registry
                .latest_common_time(target, source)
                .map_err(missing)?
                .at(),
            stamp => Some(timestamp(stamp)),
        };
        let found = self
            .registry
            .get_transform(target, source, at.unwrap_or(Timestamp::zero()))
            .map_err(missing)?;
        let (t, q) = (found.translation(), found.rotation());
        let rotation = UnitQuaternion::new_normalize(Quaternion::new(q.w, q.x, q.y, q.z));
        Ok((
            Translation3::new(t.x, t.y, t.z) * rotation,
            at.map(duration),
        ))
    }

    fn explain(&self, error: &RegistryError) -> String {
        match error {
            _ if self.names.is_empty() => "no usable transform has been received".into(),
            RegistryError::UnknownFrame(_) | RegistryError::Disconnected { .. } => {
                let known: Vec<&str> = self.names.iter().map(String::as_str).take(40).collect();
                format!("{error}; the known frames are {}", known.join(", "))
            }
            _ => "TF does not cover the time; if this lasts, check the stamps, use_sim_time and \
                  transform_tolerance"
                .into(),
        }
    }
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

    fn add(
        frames: &mut TfBuffer,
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
        frames.add(&TransformStamped {
            child: child.into(),
            pose,
            is_static: seconds == 0.0,
        })
    }

    fn at(seconds: u64) -> TfBuffer {
        let mut frames = TfBuffer::new(&FrameSettings::default());
        frames.set_time(Duration::from_secs(seconds));
        frames
    }

    fn robot_x(frames: &TfBuffer) -> Option<i32> {
        frames.robot().ok().map(|pose| pose.x.round() as i32)
    }

    #[test]
    fn transforms_that_are_dated_ahead_or_out_of_order_keep_their_history() {
        let mut frames = at(10);
        for (x, seconds) in [(0.0, 9.0), (4.0, 11.0), (9.0, 10.95)] {
            add(&mut frames, "map", "odom", x, seconds).unwrap();
        }
        add(&mut frames, "odom", "base_link", 1.0, 9.0).unwrap();
        assert_eq!(robot_x(&frames), Some(1));
    }

    #[test]
    fn a_frame_may_get_a_new_parent_or_become_static_but_not_its_own_ancestor() {
        let mut frames = at(10);
        add(&mut frames, "map", "odom", 1.0, 10.0).unwrap();
        add(&mut frames, "map", "base_link", 5.0, 10.0).unwrap();
        add(&mut frames, "odom", "base_link", 2.0, 0.0).unwrap();
        assert!(add(&mut frames, "base_link", "odom", 7.0, 10.0).is_err());
        assert!(add(&mut frames, "base_link", "map", 7.0, 0.0).is_err());
        assert_eq!(robot_x(&frames), Some(3));
    }

    #[test]
    fn a_stray_transform_that_came_first_gives_way_once_it_is_stale() {
        let mut frames = at(10);
        add(&mut frames, "base_link", "map", 7.0, 10.0).unwrap();
        frames.set_time(Duration::from_secs(13));
        add(&mut frames, "map", "base_link", 2.0, 13.0).unwrap();
        assert_eq!(robot_x(&frames), Some(2));
    }

    #[test]
    fn a_reset_of_the_clock_leaves_only_the_static_transforms() {
        let mut frames = at(10);
        add(&mut frames, "map", "odom", 1.0, 10.0).unwrap();
        add(&mut frames, "odom", "base_link", 2.0, 0.0).unwrap();
        frames.set_time(Duration::from_secs(1));
        assert_eq!(robot_x(&frames), None);
        add(&mut frames, "map", "odom", 4.0, 1.0).unwrap();
        assert_eq!(robot_x(&frames), Some(6));
    }
}
