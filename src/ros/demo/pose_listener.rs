//! Tracks the robot's pose from TF, for a program that has no engine to do that.

use std::sync::{Arc, Mutex};

use tokio::sync::Notify;

use crate::Pose;
use crate::engine::{TfBuffer, TransformStamped};
use crate::params::FrameSettings;
use crate::ros::clock::Clock;
use crate::ros::executor::Executor;
use crate::ros::topics::subscribe_to_tf;
use crate::ros::{FatalError, lock};

pub struct PoseListener {
    clock: Clock,
    tf_buffer: Mutex<TfBuffer>,
    /// This is notified after each TF message.
    pub tf_received: Notify,
}

impl PoseListener {
    pub fn subscribe(
        executor: &mut Executor,
        clock: Clock,
        settings: &FrameSettings,
    ) -> Result<Arc<Self>, FatalError> {
        let listener = Arc::new(Self {
            clock,
            tf_buffer: Mutex::new(TfBuffer::new(settings)),
            tf_received: Notify::new(),
        });
        subscribe_to_tf(executor, {
            let listener = listener.clone();
            move |transforms| listener.handle_transforms(transforms)
        })?;
        Ok(listener)
    }

    fn handle_transforms(&self, transforms: &[TransformStamped]) {
        let mut tf_buffer = lock(&self.tf_buffer);
        tf_buffer.set_time(self.clock.now());
        for transform in transforms {
            // An error is ignored here. The planner receives the same transform, and reports it.
            let _ = tf_buffer.add(transform);
        }
        self.tf_received.notify_waiters();
    }

    /// The robot's pose in the global frame, or `None` if TF has no usable pose.
    pub fn robot_pose(&self) -> Option<Pose> {
        let mut tf_buffer = lock(&self.tf_buffer);
        tf_buffer.set_time(self.clock.now());
        tf_buffer.robot().ok()
    }
}
