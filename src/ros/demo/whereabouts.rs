//! Where the robot is, for a program that has no engine.

use std::sync::{Arc, Mutex};

use tokio::sync::Notify;

use crate::Pose;
use crate::engine::Frames;
use crate::params::FrameSettings;
use crate::ros::topics::listen_to_tf;
use crate::ros::wiring::{Clock, Fatal, Wiring, lock};

pub struct Whereabouts {
    clock: Clock,
    frames: Mutex<Frames>,
    pub changed: Notify,
}

impl Whereabouts {
    pub fn listen(wiring: &mut Wiring, clock: Clock, settings: &FrameSettings) -> Result<Arc<Self>, Fatal> {
        let shared =
            Arc::new(Self { clock, frames: Mutex::new(Frames::new(settings)), changed: Notify::new() });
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
