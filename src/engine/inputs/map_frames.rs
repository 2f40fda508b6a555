//! Uses TF to place maps and masks in the global frame, and moves a rolling window with the robot.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use nalgebra::Point2;

use super::tf_buffer::{FrameError, frame_name};
use crate::costmap::MaskSource;
use crate::engine::context::Context;
use crate::engine::costmap_updater::{CostmapUpdate, GridId};
use crate::engine::effects::Effects;
use crate::engine::time::Moment;
use crate::grid::{OccupancyMap, Point, Pose};
use crate::params::Params;

/// How often the transform of a grid in another frame is looked up again.
const LOOKUP_PERIOD: Duration = Duration::from_millis(500);
/// A rolling window moves when the robot is a twentieth of the window's size off its centre, or
/// this far if that is less.
const MAX_OFF_CENTRE_M: f64 = 0.5;

/// A map or a mask as it arrived.
#[derive(Clone)]
pub(crate) struct StampedGrid {
    pub topic: String,
    /// An empty frame means the global frame.
    pub frame: String,
    pub grid: Arc<OccupancyMap>,
}

impl StampedGrid {
    pub fn new(topic: &str, frame: &str, grid: Arc<OccupancyMap>) -> Self {
        Self {
            topic: topic.into(),
            frame: frame_name(frame).into(),
            grid,
        }
    }
}

#[derive(Default)]
pub(crate) struct MapFrames {
    grids_in_other_frames: BTreeMap<GridId, TrackedGrid>,
    window_centre: Option<Point>,
}

/// A grid that is not in the global frame, and so has to follow its frame's transform.
struct TrackedGrid {
    message: StampedGrid,
    arrived: Moment,
    /// `None` until TF has placed the grid for the first time.
    placement: Option<Placement>,
}

#[derive(Clone, Copy)]
struct Placement {
    /// The pose of the grid's frame that the costmap is using.
    frame_pose: Pose,
    looked_up_at: Moment,
}

impl MapFrames {
    /// A grid in the global frame goes straight to the costmap. Any other grid waits for TF, and
    /// meanwhile the costmap keeps the grid that it had.
    pub fn receive(
        &mut self,
        id: GridId,
        message: StampedGrid,
        context: &Context,
        effects: &mut Effects,
    ) {
        if context.tf_buffer.is_global(&message.frame) {
            self.grids_in_other_frames.remove(&id);
            effects.post(CostmapUpdate::global_grid(id, message.grid), context);
        } else {
            let tracked = TrackedGrid {
                message,
                arrived: context.now.moment(),
                placement: None,
            };
            self.grids_in_other_frames.insert(id, tracked);
        }
    }

    pub fn remove_mask(&mut self, source: MaskSource, context: &Context, effects: &mut Effects) {
        self.grids_in_other_frames.remove(&GridId::Mask(source));
        effects.post(CostmapUpdate::RemoveMask(source), context);
    }

    /// Whether the grid that the costmap has under `id` is in `frame`. An empty frame fits any.
    pub fn has_frame(&self, id: GridId, frame: &str, context: &Context) -> bool {
        match self.grids_in_other_frames.get(&id) {
            Some(tracked) if tracked.placement.is_some() => {
                frame.is_empty() || frame_name(frame) == tracked.message.frame
            }
            _ => context.tf_buffer.is_global(frame),
        }
    }

    /// Moves the grids and the rolling window. Returns an error if TF cannot place a keepout mask
    /// that is enabled, because the robot must not be planned for without it.
    pub fn poll(&mut self, context: &Context, effects: &mut Effects) -> Option<FrameError> {
        let mut mask_error = None;
        for (&id, tracked) in &mut self.grids_in_other_frames {
            let Err(cause) = tracked.follow_transform(id, context, effects) else {
                continue;
            };
            let topic = &tracked.message.topic;
            let waited_s = context.now.seconds_since(tracked.arrived);
            if waited_s >= context.params.frames().transform_tolerance {
                effects.reject_message(topic, format!("until TF places it: {cause}"), context);
            }
            if is_enabled_mask(id, &context.params) {
                let message = format!("the mask on {topic:?} waits: {cause}");
                mask_error = Some(FrameError::Missing(message));
            }
        }
        self.move_rolling_window(context, effects);
        mask_error
    }

    fn move_rolling_window(&mut self, context: &Context, effects: &mut Effects) {
        let area = context.params.area();
        if !area.rolling_window {
            return;
        }
        let Ok(robot) = context.tf_buffer.robot().map(Pose::position) else {
            return;
        };
        let max_offset_m = (area.width.min(area.height) / 20.0).min(MAX_OFF_CENTRE_M);
        let is_off_centre = |centre: Point| centre.distance(robot) > max_offset_m;
        if self.window_centre.is_none_or(is_off_centre) {
            self.window_centre = Some(robot);
            effects.post(CostmapUpdate::MoveWindow(robot), context);
        }
    }
}

fn is_enabled_mask(id: GridId, params: &Params) -> bool {
    match id {
        GridId::Mask(MaskSource::Filter(index)) => params.layer_config().filters[index].enabled,
        GridId::Mask(MaskSource::Topic) => true,
        GridId::Mask(MaskSource::File | MaskSource::Argument) | GridId::Map(_) => false,
    }
}

impl TrackedGrid {
    /// Passes the grid to the costmap when TF first places it, and again whenever it has moved.
    /// While its transform is missing, a grid that has been placed stays where it is.
    fn follow_transform(
        &mut self,
        id: GridId,
        context: &Context,
        effects: &mut Effects,
    ) -> Result<(), FrameError> {
        let now = context.now;
        if let Some(placement) = self.placement
            && now.since(placement.looked_up_at) < LOOKUP_PERIOD
        {
            return Ok(());
        }
        let old_pose = self.placement.map(|placement| placement.frame_pose);
        let transform = context
            .tf_buffer
            .global_from(&self.message.frame, Duration::ZERO);
        let new_pose = match transform {
            Ok(transform) => Pose::flattened(&transform),
            Err(error) => old_pose.ok_or(error)?,
        };
        let frame_pose = match old_pose {
            Some(old_pose) if !self.has_moved(old_pose, new_pose) => old_pose,
            _ => {
                let update = CostmapUpdate::Grid {
                    id,
                    grid: self.message.grid.clone(),
                    frame: new_pose,
                };
                effects.post(update, context);
                new_pose
            }
        };
        self.placement = Some(Placement {
            frame_pose,
            looked_up_at: now.moment(),
        });
        Ok(())
    }

    /// Whether a change of the frame's pose moves a corner of the grid by more than half a cell.
    fn has_moved(&self, old: Pose, new: Pose) -> bool {
        let geometry = self.message.grid.geometry();
        let corners = [geometry.origin().position(), geometry.far_corner()];
        corners.into_iter().any(|corner| {
            let corner = Point2::new(corner.x, corner.y);
            let shift = old.isometry() * corner - new.isometry() * corner;
            shift.norm() > geometry.resolution() / 2.0
        })
    }
}
