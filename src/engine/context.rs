//! What the parts of the engine may read. Only the `Engine` itself changes it.

use std::sync::Arc;

use super::inputs::gear_changes::GearChanges;
use super::inputs::localisation_jumps::LocalisationJumps;
use super::inputs::tf_buffer::TfBuffer;
use super::navigation::map_activity::MapActivity;
use super::snapshot::Snapshot;
use super::status::readiness::{NotReady, Readiness};
use super::time::{Moment, Now};
use crate::params::Params;

pub(crate) struct Context {
    pub now: Now,
    /// The newest parameters. The snapshot may still have older ones.
    pub params: Arc<Params>,
    pub tf_buffer: TfBuffer,
    pub jumps: LocalisationJumps,
    pub gear_changes: GearChanges,
    pub readiness: Readiness,
    /// `None` until the required maps have arrived.
    pub snapshot: Option<Snapshot>,
    /// When the engine received the oldest of the updates that went into the newest snapshot.
    pub oldest_update_arrived: Moment,
    map_activity: MapActivity,
}

impl Context {
    pub fn new(params: Arc<Params>) -> Self {
        Self {
            now: Now::default(),
            tf_buffer: TfBuffer::new(params.frames()),
            jumps: LocalisationJumps::default(),
            gear_changes: GearChanges::default(),
            readiness: Readiness::default(),
            snapshot: None,
            oldest_update_arrived: Moment::default(),
            map_activity: MapActivity::default(),
            params,
        }
    }

    /// Takes the snapshot that the costmap's job has made.
    pub fn set_snapshot(&mut self, snapshot: Option<Snapshot>) {
        if let Some(snapshot) = &snapshot {
            self.map_activity.update(snapshot, self.now);
        }
        self.snapshot = snapshot;
    }

    /// Whether the map has changed repeatedly of late, as it does under SLAM.
    pub fn map_keeps_changing(&self) -> bool {
        self.map_activity.keeps_changing(self.now)
    }

    /// The snapshot to plan on, or the reason why planning is not possible now.
    pub fn ready_snapshot(&self) -> Result<&Snapshot, NotReady> {
        self.readiness.check_settings()?;
        let snapshot = self
            .snapshot
            .as_ref()
            .ok_or_else(|| self.why_no_snapshot())?;
        self.readiness.check_inputs()?;
        Ok(snapshot)
    }

    pub fn why_no_snapshot(&self) -> NotReady {
        let maps = &self.params.layer_config().maps;
        let required_topics: Vec<String> = maps
            .iter()
            .filter(|map| map.enabled && map.is_required)
            .filter_map(|map| map.topic.as_ref())
            .map(|topic| format!("{topic:?}"))
            .collect();
        // A costmap that needs no map is a rolling window, which waits for the robot's pose.
        if required_topics.is_empty()
            && let Err(error) = self.tf_buffer.robot()
        {
            return error.into();
        }
        NotReady::NoMap(required_topics.join(" and "))
    }
}
