//! Where the robot is, for a program that has no engine.

use std::sync::{Arc, Mutex};

use tokio::sync::Notify;

use crate::Pose;
use crate::engine::TfBuffer;
use crate::params::FrameSettings;
use crate::ros::executor::{Clock, Fatal, Wiring, lock};
use crate::ros::topics::listen_to_tf;

pub struct Whereabouts {
    clock: Clock,
    frames: Mutex<TfBuffer>,
    pub changed: Notify,
}

impl Whereabouts {
    pub fn listen(
        wiring: &mut Wiring,
        clock: Clock,
        settings: &FrameSettings,
    ) -> Result<Arc<Self>, Fatal> {
        let shared = Arc::new(Self {
            clock,
            frames: Mutex::new(TfBuffer::new(settings)),
            changed: Notify::new(),
        });
        let this = shared.clone();
        listen_to_tf(wiring, move |links| {
            let mut frames = lock(&this.frames);
            frames.set_time(this.clock.now());
            for link in links {
                // The planner hears the same transforms, and says what is wrong with them.
                let _ = frames.add(link);
            }
            this.changed.notify_waiters();
        })?;
        Ok(shared)
    }

    pub fn robot(&self) -> Option<Pose> {
        let mut frames = lock(&self.frames);
        frames.set_time(self.clock.now());
        frames.robot().ok()
    }
}
