//! All that is known of the robot's surroundings. It takes changes in order, and gives snapshots.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::inputs::sensor_msgs::LocatedMessage;
use crate::block_astar::Landmarks;
use crate::costmap::{Costmap, Keepout, MasterGrid, StaticCosts, StaticLayer, Zones};
use crate::grid::{OccupancyMap, Patch, Point, Pose, Rect};
use crate::hybrid_astar::can_rejoin;
use crate::params::{Params, PlannerConfig};

/// Counts the changes that have been made to the world.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Revision(pub(crate) u64);

/// Costs, with the settings and the tables that belong to them. It never changes.
#[derive(Clone)]
pub struct Snapshot {
    pub costmap: Arc<Costmap>,
    /// The costmap was made with these, so the two cannot disagree on the robot's size.
    pub(crate) params: Arc<Params>,
    pub(crate) landmarks: Option<Arc<Landmarks>>,
    /// Every change up to this one is in it.
    pub(crate) revision: Revision,
    /// The last revision at which a cost changed.
    pub(crate) costs_revision: Revision,
    /// The last revision at which marks were forgotten so that the robot would go and look.
    pub(crate) forgot_at: Revision,
}

impl Snapshot {
    /// The settings of a planner id, or with none those of the active goal.
    pub(crate) fn config(&self, planner_id: Option<&str>) -> &PlannerConfig {
        planner_id
            .and_then(|id| self.params.layer_config().config(id))
            .unwrap_or(self.params.planner())
    }

    /// The poses of a path that are blocked for a planner id's robot. An escape at the start is exempt,
    /// if it runs at most `max_keepout_cells` cells through a keepout zone.
    pub(crate) fn blocked(
        &self,
        planner_id: Option<&str>,
        path: &[Pose],
        max_keepout_cells: f64,
    ) -> Vec<usize> {
        self.costmap
            .blocked_for(self.config(planner_id), path, max_keepout_cells)
    }

    /// Whether a robot with a shape is too far off a path to steer back onto it in safety.
    pub(crate) fn cannot_rejoin(
        &self,
        planner_id: Option<&str>,
        path: &[Pose],
        robot: Pose,
    ) -> bool {
        let config = self.config(planner_id);
        config.steering.has_shape() && !can_rejoin(&self.costmap, config, path, robot)
    }

    /// Those that most plans are made with.
    pub(crate) fn usual_profile(&self) -> &PlannerConfig {
        self.config(self.params.node().managed.then_some(""))
    }
}

pub(crate) enum CostmapUpdate {
    /// A map or a mask, with the pose of its frame in the global one. No grid takes a mask away.
    Grid(GridId, Option<Arc<OccupancyMap>>, Pose),
    /// For the static layer of that index.
    Patch(usize, Patch),
    Zones(Zones),
    SensorMessage(Box<LocatedMessage>),
    /// Removes the marks in a region, but not what the listed sources last saw.
    Clear(Region, Vec<usize>),
    /// Removes the marks that have been unseen for that many seconds.
    Forget(f64),
    Settings(Arc<Params>),
    /// Moves a rolling window's centre.
    Window(Point),
    /// The places beyond the map's edge that the costmap must reach to.
    Cover(Vec<Point>),
}

/// Where a grid goes. The zones of all the masks apply together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum GridId {
    /// By the index of its static layer.
    Map(usize),
    KeepoutFile,
    /// The mask on `keepout_filter_mask`, where no keepout filter is declared.
    KeepoutTopic,
    /// By its index among the filters.
    KeepoutFilter(usize),
}

/// A square is given by its centre and its side.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Region {
    Everywhere,
    Inside(Point, f64),
    Outside(Point, f64),
}

impl Region {
    fn contains(self, place: Point) -> bool {
        match self {
            Self::Everywhere => true,
            Self::Inside(centre, side) => {
                (place.x - centre.x).abs().max((place.y - centre.y).abs()) <= side / 2.0
            }
            Self::Outside(centre, side) => !Self::Inside(centre, side).contains(place),
        }
    }
}

pub(crate) struct World {
    params: Arc<Params>,
    ground: StaticLayer,
    /// Whether the ground must be composed anew before it is next used.
    has_moved: bool,
    masks: BTreeMap<GridId, Arc<OccupancyMap>>,
    zones: Zones,
    live: Option<MasterGrid>,
    /// Whether a map that is required is missing, or the ground could not be composed.
    is_incomplete: bool,
    revision: Revision,
    costs_revision: Revision,
    forgot_at: Revision,
    /// What had to be ignored, by topic or parameter.
    pub complaints: Vec<(String, String)>,
}

impl World {
    pub fn new(params: Arc<Params>) -> Self {
        let [revision, costs_revision, forgot_at] = [Revision::default(); 3];
        let (ground, masks, complaints) = (StaticLayer::default(), BTreeMap::new(), Vec::new());
        Self {
            params,
            ground,
            has_moved: true,
            masks,
            zones: Zones::default(),
            live: None,
            is_incomplete: true,
            revision,
            costs_revision,
            forgot_at,
            complaints,
        }
    }

    /// While a goal is pursued no mark expires, or the robot would turn back to a blocked way.
    pub fn apply(&mut self, revision: Revision, change: &CostmapUpdate, is_pursuing: bool) {
        self.revision = revision;
        let lifetime = Some(self.params.sensors().obstacle_lifetime)
            .filter(|&seconds| seconds > 0.0 && !is_pursuing);
        match change {
            CostmapUpdate::Grid(GridId::Map(layer), map, frame) => {
                self.has_moved |= map
                    .as_ref()
                    .is_some_and(|map| self.ground.set_map(*layer, map, *frame));
            }
            CostmapUpdate::Grid(slot, mask, frame) => self.set_mask(*slot, mask.as_ref(), *frame),
            CostmapUpdate::Patch(layer, patch) => self.patch(*layer, patch),
            CostmapUpdate::Zones(zones) => {
                self.zones = zones.clone();
                self.pass_on_masks();
            }
            CostmapUpdate::Window(centre) => {
                (self.ground.centre, self.has_moved) = (Some(*centre), true)
            }
            CostmapUpdate::Cover(places) => {
                (self.ground.beyond, self.has_moved) = (places.clone(), true)
            }
            CostmapUpdate::Settings(params) => {
                self.has_moved |= self.params.diff(params).invalidates_static_layer();
                self.params = params.clone();
                self.pass_on_masks();
                self.live
                    .iter_mut()
                    .for_each(|live| live.set_params(params));
            }
            CostmapUpdate::SensorMessage(placed) => self.with_live(|live| {
                live.observe(&placed.observation());
                lifetime.map(|lifetime| live.forget_marks(lifetime));
            }),
            CostmapUpdate::Clear(region, spared) => {
                self.with_live(|live| live.clear_marks(|at| region.contains(at), spared))
            }
            CostmapUpdate::Forget(unseen_for) => {
                if self
                    .live
                    .as_mut()
                    .is_some_and(|live| live.forget_marks(*unseen_for))
                {
                    self.forgot_at = revision;
                }
            }
        }
    }

    fn set_mask(&mut self, slot: GridId, mask: Option<&Arc<OccupancyMap>>, frame: Pose) {
        let placed = mask.map(|mask| {
            if frame == Pose::default() {
                Ok(mask.clone())
            } else {
                mask.placed(frame).map(Arc::new)
            }
        });
        match placed {
            None => drop(self.masks.remove(&slot)),
            Some(Ok(mask)) => drop(self.masks.insert(slot, mask)),
            Some(Err(error)) => self
                .complaints
                .push(("a keepout mask".into(), error.to_string())),
        }
        self.pass_on_masks();
    }

    fn pass_on_masks(&mut self) {
        let (filters, is_inflated) = (
            &self.params.layer_config().filters,
            self.params.costs().inflate_keepout,
        );
        let keepout = |(slot, mask): (&GridId, &Arc<OccupancyMap>)| match *slot {
            GridId::KeepoutFilter(index) => filters[index].enabled.then(|| Keepout {
                mask: mask.clone(),
                is_graded: true,
                is_inflated,
            }),
            _ => Some(Keepout {
                mask: mask.clone(),
                is_graded: false,
                is_inflated: is_inflated || *slot == GridId::KeepoutFile,
            }),
        };
        if let Some(live) = &mut self.live {
            live.set_keepouts(self.masks.iter().filter_map(keepout).collect());
            live.set_zones(&self.zones);
        }
    }

    /// Where the ground is just that map, only the patch's own area is inflated again.
    fn patch(&mut self, layer: usize, patch: &Patch) {
        let outcome = match (self.ground.patch(layer, patch), &mut self.live) {
            (None, _) => Err("there is no map to patch yet".to_string()),
            (Some(Ok(true)), Some(live))
                if self.ground.is_plain && layer == 0 && !self.has_moved =>
            {
                live.patch(patch).map_err(|error| error.to_string())
            }
            (Some(changed), _) => changed
                .map(|changed| self.has_moved |= changed)
                .map_err(|error| error.to_string()),
        };
        let topic = self.params.layer_config().maps[layer]
            .topic
            .as_deref()
            .unwrap_or_default();
        self.complaints.extend(
            outcome
                .err()
                .map(|cause| (format!("{topic}_updates"), cause)),
        );
    }

    fn with_live(&mut self, work: impl FnOnce(&mut MasterGrid)) {
        if std::mem::take(&mut self.has_moved) {
            match (self.ground.compose(&self.params), &mut self.live) {
                (Err(error), _) => self
                    .complaints
                    .push(("the costmap's area".into(), error.to_string())),
                (Ok(None), _) => self.is_incomplete = true,
                (Ok(Some(map)), live) => {
                    live.get_or_insert_with(|| MasterGrid::new(map.clone(), &self.params))
                        .set_map(map);
                    self.is_incomplete = false;
                }
            }
            self.pass_on_masks();
        }
        self.live.as_mut().map(work);
    }

    /// Nothing until the ground is complete. The area is where its costs differ from the last snapshot's.
    pub fn snapshot(&mut self) -> Option<(Snapshot, Option<Rect>)> {
        self.with_live(|_| ());
        let live = self.live.as_mut().filter(|_| !self.is_incomplete)?;
        let (costmap, changed) = (live.snapshot(), live.take_changed());
        if changed.is_some() {
            self.costs_revision = self.revision;
        }
        let Self {
            revision,
            costs_revision,
            forgot_at,
            ..
        } = *self;
        let params = self.params.clone();
        Some((
            Snapshot {
                costmap,
                params,
                landmarks: None,
                revision,
                costs_revision,
                forgot_at,
            },
            changed,
        ))
    }

    pub fn static_costs(&self) -> Option<StaticCosts> {
        self.live.as_ref().map(MasterGrid::static_costs)
    }
}
