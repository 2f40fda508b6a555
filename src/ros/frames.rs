//! The TF buffer: where the robot is, and where poses in other frames are.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use nalgebra::{Isometry3, Quaternion, Translation3, UnitQuaternion};
use r2r::geometry_msgs::msg::{self as geometry, TransformStamped};
use r2r::std_msgs::msg::Header;
use r2r::tf2_msgs::msg::TFMessage;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout_at};
use transforms::Registry;
use transforms::errors::RegistryError;
use transforms::geometry::{Transform, Vector3};
use transforms::time::{Stamp, Timestamp};

use super::log::Log;
use super::wiring::{Clock, Wiring, latched, reliable};
use super::{Fatal, convert, lock};
use crate::grid::{Point, Pose};
use crate::params::Params;

const HISTORY: Duration = Duration::from_secs(10);
/// AMCL dates its transforms up to a second ahead. One much later would hide all that follow it.
const MAX_AHEAD: Duration = Duration::from_secs(5);
const MAX_FRAMES: usize = 2000;

#[derive(Debug, thiserror::Error)]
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

/// A pose in the global frame, whose heading may be left open.
#[derive(Clone, Copy, PartialEq)]
pub struct Target {
    pub point: Point,
    pub yaw: Option<f64>,
}

impl Target {
    pub fn pose(self) -> Pose {
        Pose::new(self.point.x, self.point.y, self.yaw.unwrap_or(0.0))
    }
}

pub struct Frames {
    global: String,
    base: String,
    clock: Clock,
    buffer: Mutex<Buffer>,
    pub changed: Notify,
}

#[derive(Default)]
struct Buffer {
    registry: Registry,
    /// Kept apart too, because they outlive a reset of the clock.
    statics: BTreeMap<String, Transform>,
    names: BTreeSet<String>,
    last_now: Duration,
    heard_tf: bool,
    initial_pose: Option<Pose>,
}

impl Frames {
    pub fn listen(
        wiring: &mut Wiring,
        clock: &Clock,
        log: &Arc<Log>,
        params: &Params,
    ) -> Result<Arc<Self>, Fatal> {
        let frames = Arc::new(Self {
            global: convert::frame(&params.global_frame).into(),
            base: convert::frame(&params.robot_base_frame).into(),
            clock: clock.clone(),
            buffer: Mutex::new(Buffer { registry: Registry::with_max_age(HISTORY), ..Buffer::default() }),
            changed: Notify::new(),
        });
        for (topic, qos, is_static) in [("/tf", reliable(100), false), ("/tf_static", latched(100), true)] {
            let (frames, log) = (frames.clone(), log.clone());
            wiring.subscribe(topic, qos, move |message: TFMessage| {
                let mut refused = None;
                for link in &message.transforms {
                    refused =
                        frames.buffer().add(link, is_static).err().map(|cause| (link, cause)).or(refused);
                }
                if let Some((link, cause)) = refused {
                    log.refuse(
                        topic,
                        format!("{:?} to {:?}: {cause}", link.header.frame_id, link.child_frame_id),
                    );
                }
                frames.changed.notify_waiters();
            })?;
        }
        Ok(frames)
    }

    /// A header for a message in the global frame, stamped now.
    pub fn header(&self) -> Header {
        Header { stamp: self.clock.stamp(), frame_id: self.global.clone() }
    }

    /// Stands in for the robot while nothing has been heard on `/tf`.
    pub fn set_initial_pose(&self, pose: Pose) {
        self.buffer().initial_pose = Some(pose);
    }

    pub fn robot(&self, params: &Params) -> Result<Pose, FrameError> {
        self.timed_robot(params).map(|(pose, _)| pose)
    }

    /// The robot's latest pose, and when it was there.
    pub fn timed_robot(&self, params: &Params) -> Result<(Pose, Duration), FrameError> {
        let buffer = self.buffer();
        if let Some(pose) = buffer.initial_pose.filter(|_| !buffer.heard_tf) {
            return Ok((pose, buffer.last_now));
        }
        let (map_from_base, at) = buffer.lookup(&self.global, &self.base, None)?;
        let at = at.unwrap_or(buffer.last_now);
        let age = buffer.last_now.saturating_sub(at).as_secs_f64();
        if age > params.max_pose_age && params.max_pose_age > 0.0 {
            return Err(FrameError::Stale { age, limit: params.max_pose_age });
        }
        Ok((convert::flatten(&map_from_base), at))
    }

    /// At exactly the header's time, unless that is zero.
    pub fn map_from(&self, header: &Header) -> Result<Isometry3<f64>, FrameError> {
        let at = Some(convert::time(&header.stamp)).filter(|at| !at.is_zero());
        let name = Some(convert::frame(&header.frame_id)).filter(|name| !name.is_empty());
        Ok(self.buffer().lookup(&self.global, name.unwrap_or(&self.global), at)?.0)
    }

    /// At the latest time, whatever the header's is.
    pub fn latest_map_from(&self, header: &Header) -> Result<Isometry3<f64>, FrameError> {
        self.map_from(&Header { frame_id: header.frame_id.clone(), ..Header::default() })
    }

    /// Uses the latest transform where there is none at the pose's time.
    pub fn locate(&self, header: &Header, pose: &geometry::Pose) -> Result<Target, FrameError> {
        let rotation = convert::rotation(&pose.orientation).map_err(FrameError::Malformed)?;
        let map_from_frame = self.map_from(header).or_else(|_| self.latest_map_from(header))?;
        let geometry::Point { x, y, z } = pose.position;
        // Only the position's own NaN may spoil it, and the planner names that.
        let position = Translation3::new(x, y, if z.is_finite() { z } else { 0.0 });
        let pose = convert::flatten(&(map_from_frame * position * rotation.unwrap_or_default()));
        Ok(Target { point: pose.position(), yaw: rotation.map(|_| pose.yaw) })
    }

    /// Tries a lookup again whenever a transform arrives, until the deadline.
    pub async fn wait_for<T>(
        &self,
        deadline: Instant,
        lookup: impl Fn(&Self) -> Result<T, FrameError>,
    ) -> Result<T, FrameError> {
        loop {
            let changed = self.changed.notified();
            let outcome = lookup(self);
            if outcome.is_ok() || Instant::now() >= deadline || timeout_at(deadline, changed).await.is_err() {
                return outcome;
            }
        }
    }

    /// Forgets the history if the clock has gone back, as when a simulation is reset.
    fn buffer(&self) -> MutexGuard<'_, Buffer> {
        let mut buffer = lock(&self.buffer);
        let now = self.clock.now();
        if std::mem::replace(&mut buffer.last_now, now) > now {
            buffer.registry = Registry::with_max_age(HISTORY);
            for transform in buffer.statics.clone().into_values() {
                // They were accepted together before.
                let _ = buffer.registry.add_transform(transform);
            }
        }
        buffer
    }
}

impl Buffer {
    fn add(&mut self, link: &TransformStamped, is_static: bool) -> Result<(), String> {
        self.heard_tf |= !is_static;
        let (parent, child) = (convert::frame(&link.header.frame_id), convert::frame(&link.child_frame_id));
        let at = convert::time(&link.header.stamp);
        let geometry::Vector3 { x, y, z } = link.transform.translation;
        let q = convert::rotation(&link.transform.rotation)?.ok_or("the quaternion is all zeros")?;
        if parent.is_empty() || child.is_empty() || parent == child {
            return Err("frame_id and child_frame_id must be two different names".into());
        } else if ![x, y, z].iter().all(|v| v.abs() <= 1e9) {
            return Err("the translation is not finite, or beyond 1e9 m".into());
        } else if self.names.len() >= MAX_FRAMES
            && !(self.names.contains(parent) && self.names.contains(child))
        {
            return Err(format!("there are {MAX_FRAMES} frames already"));
        } else if !is_static && at > self.last_now + MAX_AHEAD {
            // Sim time stands at zero until the first message on /clock.
            let cause = "the stamp is far in the future; is use_sim_time the same on every node?";
            return if self.last_now.is_zero() { Ok(()) } else { Err(cause.into()) };
        }

        let rotation = transforms::geometry::Quaternion::from_wxyz(q.w, q.i, q.j, q.k);
        let stamp = if is_static { Stamp::Static } else { Stamp::At(timestamp(at)) };
        let transform = Transform::new(parent, child, Vector3::new(x, y, z), rotation, stamp)
            .map_err(|e| e.to_string())?;
        match self.registry.add_transform(transform.clone()) {
            Err(RegistryError::ReparentingNotSupported { .. } | RegistryError::StaticDynamicConflict) => {
                self.registry.remove_frame(child);
                self.registry.add_transform(transform.clone())
            }
            added => added,
        }
        .map_err(|error| error.to_string())?;

        self.names.extend([parent, child].map(String::from));
        if is_static {
            self.statics.insert(child.into(), transform)
        } else {
            self.statics.remove(child)
        };
        Ok(())
    }

    /// `target_from_source` at a time or at the latest one, and that time unless the chain is static.
    fn lookup(
        &self,
        target: &str,
        source: &str,
        at: Option<Duration>,
    ) -> Result<(Isometry3<f64>, Option<Duration>), FrameError> {
        let missing = |error: RegistryError| {
            let known: Vec<&str> = self.names.iter().map(String::as_str).take(40).collect();
            let cause = match error {
                _ if known.is_empty() => "no usable transform has been received".into(),
                RegistryError::UnknownFrame(_) | RegistryError::Disconnected { .. } => {
                    format!("{error}; the known frames are {}", known.join(", "))
                }
                _ => "TF does not cover the time; if this lasts, check the stamps, use_sim_time and transform_tolerance".into(),
            };
            FrameError::Missing(format!("there is no transform from {source:?} to {target:?}: {cause}"))
        };
        if target == source {
            return Ok((Isometry3::identity(), None));
        }
        let at = match at {
            Some(at) => Some(timestamp(at)),
            None => self.registry.latest_common_time(target, source).map_err(missing)?.at(),
        };
        let found =
            self.registry.get_transform(target, source, at.unwrap_or(Timestamp::zero())).map_err(missing)?;
        let (t, q) = (found.translation(), found.rotation());
        let rotation = UnitQuaternion::new_normalize(Quaternion::new(q.w, q.x, q.y, q.z));
        Ok((Translation3::new(t.x, t.y, t.z) * rotation, at.map(|at| Duration::from_nanos(at.as_nanos()))))
    }
}

fn timestamp(time: Duration) -> Timestamp {
    Timestamp::from_nanos(time.as_nanos() as u64)
}
