//! Applies updates to the layered costmap in order, and makes snapshots of the result.

use std::sync::Arc;

use super::inputs::localisation_jumps::Jump;
use super::inputs::sensor_msgs::LocatedMessage;
use super::snapshot::{Revision, Snapshot};
use crate::costmap::{KeptMarks, LayeredCostmap, MaskSource, StaticCosts, Zones};
use crate::grid::{OccupancyMap, Patch, Point, Pose, Rect};
use crate::params::Params;

/// One change to what the costmap is made from.
pub(crate) enum CostmapUpdate {
    /// A map or a keepout mask has arrived.
    Grid {
        id: GridId,
        grid: Arc<OccupancyMap>,
        /// The pose of the grid's frame in the global frame.
        frame: Pose,
    },
    RemoveMask(MaskSource),
    /// Overwrites a rectangle in the map of the static layer with this index.
    Patch {
        layer: usize,
        patch: Patch,
    },
    Zones(Zones),
    Observation(Box<LocatedMessage>),
    /// Removes the marks in a region, except for those that `kept` names.
    ClearMarks {
        region: Region,
        kept: KeptMarks,
    },
    /// Removes the marks that no sensor has seen for this many seconds.
    ForgetMarks {
        age_s: f64,
    },
    /// Moves the marks near the robot after a jump of localisation, and removes the others.
    MoveMarksWithRobot(Jump),
    /// A plan has failed with `start_occupied` because of the obstacle at `blocker`. If that is a
    /// slim object within the padding, such objects are taken for parts of the robot.
    AcceptSlimObjectsAsOwnParts {
        blocker: Point,
    },
    /// Gives the robot's pose to a static layer that has `footprint_clearing_enabled`.
    ClearMapUnderRobot(Pose),
    Params(Arc<Params>),
    /// Moves the centre of a rolling window.
    MoveWindow(Point),
    /// Makes the costmap reach these points beyond the edge of the map.
    GrowToInclude(Vec<Point>),
}

impl CostmapUpdate {
    pub fn clear_all_marks() -> Self {
        Self::ClearMarks {
            region: Region::Everywhere,
            kept: KeptMarks::default(),
        }
    }

    /// A map or a mask that is in the global frame.
    pub fn global_grid(id: GridId, grid: Arc<OccupancyMap>) -> Self {
        let frame = Pose::default();
        Self::Grid { id, grid, frame }
    }
}

/// Names one of the occupancy grids that the costmap is made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum GridId {
    /// The map of the static layer with this index.
    Map(usize),
    Mask(MaskSource),
}

/// The part of the world in which marks are cleared.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Region {
    Everywhere,
    InsideSquare { centre: Point, side_m: f64 },
    OutsideSquare { centre: Point, side_m: f64 },
}

impl Region {
    fn contains(self, point: Point) -> bool {
        match self {
            Self::Everywhere => true,
            Self::InsideSquare { centre, side_m } => {
                let offset = (point.x - centre.x).abs().max((point.y - centre.y).abs());
                offset <= side_m / 2.0
            }
            Self::OutsideSquare { centre, side_m } => {
                !Self::InsideSquare { centre, side_m }.contains(point)
            }
        }
    }
}

/// An update that could not be applied.
pub(crate) struct RejectedUpdate {
    /// The topic that the update came on, or a few words for what it was.
    pub source: String,
    pub cause: String,
}

/// Owns the layered costmap, and counts its revisions. It runs inside a costmap job.
pub(crate) struct CostmapUpdater {
    layered: LayeredCostmap,
    /// These three are copied into each snapshot, where they are explained.
    revision: Revision,
    costs_revision: Revision,
    marks_forgotten_at: Revision,
    rejected: Vec<RejectedUpdate>,
}

impl CostmapUpdater {
    pub fn new(params: Arc<Params>) -> Self {
        Self {
            layered: LayeredCostmap::new(params),
            revision: Revision::default(),
            costs_revision: Revision::default(),
            marks_forgotten_at: Revision::default(),
            rejected: Vec::new(),
        }
    }

    /// `is_navigating` is true while the robot is on its way to a goal. `obstacle_lifetime` is not
    /// applied then, because the robot would turn back to a passage that it has found blocked.
    pub fn apply(&mut self, revision: Revision, update: &CostmapUpdate, is_navigating: bool) {
        self.revision = revision;
        match update {
            CostmapUpdate::Grid { id, grid, frame } => match *id {
                GridId::Map(layer) => self.layered.set_map(layer, grid, *frame),
                GridId::Mask(source) => self.set_mask(source, grid, *frame),
            },
            CostmapUpdate::RemoveMask(source) => self.layered.set_mask(*source, None),
            CostmapUpdate::Patch { layer, patch } => self.patch_map(*layer, patch),
            CostmapUpdate::Zones(zones) => self.layered.set_zones(zones),
            CostmapUpdate::ClearMapUnderRobot(robot) => self.layered.set_robot(*robot),
            CostmapUpdate::MoveWindow(centre) => self.layered.move_window(*centre),
            CostmapUpdate::GrowToInclude(points) => self.layered.grow_to_include(points.clone()),
            CostmapUpdate::Params(params) => self.layered.set_params(params.clone()),
            CostmapUpdate::MoveMarksWithRobot(jump) => {
                self.layered
                    .move_marks_with_robot(jump.old_pose, jump.new_pose);
            }
            CostmapUpdate::AcceptSlimObjectsAsOwnParts { blocker } => {
                self.layered.accept_slim_objects_as_own_parts(*blocker);
            }
            CostmapUpdate::Observation(message) => {
                self.layered.observe(message.observation(usize::MAX));
                let lifetime_s = self.layered.params().sensors().obstacle_lifetime;
                if lifetime_s > 0.0 && !is_navigating {
                    self.layered.forget_marks(lifetime_s);
                }
            }
            CostmapUpdate::ClearMarks { region, kept } => self
                .layered
                .clear_marks(|point| region.contains(point), kept),
            CostmapUpdate::ForgetMarks { age_s } => {
                if self.layered.forget_marks(*age_s) {
                    self.marks_forgotten_at = revision;
                }
            }
        }
    }

    /// A snapshot of the costs, and the area in which they differ from the last snapshot. The
    /// result is `None` while a required map is missing, or while a rolling window has no centre.
    pub fn snapshot(&mut self) -> Option<(Snapshot, Option<Rect>)> {
        let costmap = self.layered.costmap();
        if let Some(error) = self.layered.take_merge_error() {
            self.reject("the costmap's area", error);
        }
        let costmap = costmap?;
        let changed_area = self.layered.take_changed_area();
        if changed_area.is_some() {
            self.costs_revision = self.revision;
        }
        let params = self.layered.params().clone();
        let saves_incidents = !params.node().incident_dir.is_empty();
        let static_costs = self.static_costs().filter(|_| saves_incidents);
        let snapshot = Snapshot {
            preprocessor: self.layered.preprocessor(),
            static_costs: static_costs.map(Arc::new),
            revision: self.revision,
            costs_revision: self.costs_revision,
            marks_forgotten_at: self.marks_forgotten_at,
            ..Snapshot::new(costmap, params)
        };
        Some((snapshot, changed_area))
    }

    /// The updates that have been rejected since the last call.
    pub fn take_rejected(&mut self) -> Vec<RejectedUpdate> {
        std::mem::take(&mut self.rejected)
    }

    pub fn static_costs(&self) -> Option<StaticCosts> {
        self.layered.static_costs()
    }

    fn set_mask(&mut self, source: MaskSource, mask: &Arc<OccupancyMap>, frame: Pose) {
        if frame == Pose::default() {
            self.layered.set_mask(source, Some(mask.clone()));
            return;
        }
        match mask.placed(frame) {
            Ok(mask) => self.layered.set_mask(source, Some(Arc::new(mask))),
            Err(error) => self.reject("a keepout mask", error),
        }
    }

    fn patch_map(&mut self, layer: usize, patch: &Patch) {
        let cause = match self.layered.patch_map(layer, patch) {
            Some(Ok(())) => return,
            Some(Err(error)) => error.to_string(),
            None => "there is no map to patch yet".to_string(),
        };
        let topic = self.layered.params().layer_config().maps[layer].updates_topic();
        self.reject(&topic, cause);
    }

    fn reject(&mut self, source: &str, cause: impl std::fmt::Display) {
        self.rejected.push(RejectedUpdate {
            source: source.into(),
            cause: cause.to_string(),
        });
    }
}
