//! Places maps and masks by TF, and moves a rolling window with the robot.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::tf_buffer::{FrameError, frame_name};
use crate::costmap::MaskSource;
use crate::engine::context::Context;
use crate::engine::costmap_updater::{CostmapUpdate, GridId};
use crate::engine::time::Moment;
use crate::grid::{OccupancyMap, Point, Pose};

/// How often a grid in another frame is held against TF.
const CHECK_PERIOD: Duration = Duration::from_millis(500);
/// A window is centred again when the robot is off its centre by a twentieth of it, or this many metres.
const MAX_OFF_CENTRE: f64 = 0.5;

#[derive(Default)]
pub(crate) struct MapFrames {
    foreign: BTreeMap<GridId, Foreign>,
    centre: Option<Point>,
}

/// A grid that is not in the global frame.
struct Foreign {
    topic: String,
    frame: String,
    grid: Arc<OccupancyMap>,
    arrived: Moment,
    /// When it was last held against TF, and where the costmap has its frame.
    placed: Option<(Moment, Pose)>,
}

impl MapFrames {
    /// An empty frame stands for the global one. Until TF places another, the last grid stays.
    pub fn receive(
        &mut self,
        slot: GridId,
        topic: &str,
        (frame, grid): (&str, Arc<OccupancyMap>),
        context: &mut Context,
    ) {
        if context.frames.is_global(frame) {
            self.foreign.remove(&slot);
            context.post(CostmapUpdate::global_grid(slot, grid));
        } else {
            let (topic, frame, arrived) =
                (topic.into(), frame_name(frame).into(), context.now.moment());
            self.foreign.insert(
                slot,
                Foreign {
                    topic,
                    frame,
                    grid,
                    arrived,
                    placed: None,
                },
            );
        }
    }

    pub fn remove_mask(&mut self, source: MaskSource, context: &mut Context) {
        self.foreign.remove(&GridId::Mask(source));
        context.post(CostmapUpdate::RemoveMask(source));
    }

    /// Whether a patch in a frame belongs to the slot's map.
    pub fn is_frame_of(&self, slot: GridId, frame: &str, context: &Context) -> bool {
        match self
            .foreign
            .get(&slot)
            .filter(|foreign| foreign.placed.is_some())
        {
            Some(foreign) => frame.is_empty() || frame_name(frame) == foreign.frame,
            None => context.frames.is_global(frame),
        }
    }

    pub fn advance(&mut self, context: &mut Context) {
        context.health.unplaced_mask = None;
        for (&slot, foreign) in &mut self.foreign {
            let Err(cause) = foreign.place(slot, context) else {
                continue;
            };
            if context.now.seconds_since(foreign.arrived)
                >= context.params.frames().transform_tolerance
            {
                context.reject_message(&foreign.topic, format_args!("until TF places it: {cause}"));
            }
            let is_in_force = match slot {
                GridId::Mask(MaskSource::Filter(index)) => {
                    context.params.layer_config().filters[index].enabled
                }
                _ => slot == GridId::Mask(MaskSource::Topic),
            };
            if is_in_force {
                context.health.unplaced_mask = Some(FrameError::Missing(format!(
                    "the mask on {:?} waits: {cause}",
                    foreign.topic
                )));
            }
        }

        let area = context.params.area();
        let slack = (area.width.min(area.height) / 20.0).min(MAX_OFF_CENTRE);
        if let Some(robot) = area
            .rolling_window
            .then(|| context.frames.robot().ok())
            .flatten()
            .map(Pose::position)
            && self
                .centre
                .is_none_or(|centre| centre.distance(robot) > slack)
        {
            self.centre = Some(robot);
            context.post(CostmapUpdate::MoveWindow(robot));
        }
    }
}

impl Foreign {
    /// Once placed it stays while TF is missing, and moves only when a corner would by half a cell.
    fn place(&mut self, slot: GridId, context: &mut Context) -> Result<(), FrameError> {
        let now = context.now;
        if self
            .placed
            .is_some_and(|(checked, _)| now.since(checked) < CHECK_PERIOD)
        {
            return Ok(());
        }
        let found = context
            .frames
            .map_from(&self.frame, Duration::ZERO)
            .map(|frame| Pose::flattened(&frame));
        let (geometry, old) = (self.grid.geometry(), self.placed.map(|(_, old)| old));
        let new = found.or_else(|error| old.ok_or(error))?;
        let has_moved = |old: Pose| {
            let corners = [geometry.origin().position(), geometry.far_corner()]
                .map(|at| nalgebra::Point2::new(at.x, at.y));
            corners.iter().any(|corner| {
                (old.isometry() * corner - new.isometry() * corner).norm()
                    > geometry.resolution() / 2.0
            })
        };
        let kept = old.filter(|&old| !has_moved(old));
        if kept.is_none() {
            context.post(CostmapUpdate::Grid {
                id: slot,
                grid: self.grid.clone(),
                frame: new,
            });
        }
        self.placed = Some((now.moment(), kept.unwrap_or(new)));
        Ok(())
    }
}
