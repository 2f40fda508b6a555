//! All that is known of the robot's surroundings. It takes changes in order, and gives snapshots.

use std::sync::Arc;

use super::reading::Placed;
use crate::costmap::model::CostModel;
use crate::costmap::{Costmap, LiveCostmap, StaticLayers};
use crate::grid::{OccupancyMap, Patch, Point, Rect};
use crate::params::Params;
use crate::search::Landmarks;

/// Counts the changes that have been made to the world.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Revision(pub(super) u64);

/// Costs, with the settings and the tables that belong to them. It never changes.
#[derive(Clone)]
pub struct Snapshot {
    pub costmap: Arc<Costmap>,
    /// The costmap was made with these, so the two cannot disagree on the robot's size.
    pub(crate) params: Arc<Params>,
    pub(super) landmarks: Option<Arc<Landmarks>>,
    /// Every change up to this one is in it.
    pub(super) revision: Revision,
    /// The last revision at which a cost changed.
    pub(super) costs_revision: Revision,
    /// The last revision at which marks were forgotten so that the robot would go and look.
    pub(super) forgot_at: Revision,
}

impl Snapshot {
    pub(super) fn model(&self) -> CostModel {
        CostModel::new(&self.params.profile.travel)
    }
}

pub(super) enum Change {
    Map(Arc<OccupancyMap>),
    Patch(Patch),
    Keepout(KeepoutSource, Option<Arc<OccupancyMap>>),
    Reading(Placed),
    /// Removes the marks in a region, but not what the listed sources last saw.
    Clear(Region, Vec<usize>),
    /// Removes the marks that have been unseen for that many seconds.
    Forget(f64),
    Settings(Arc<Params>),
}

/// The zones of each apply together.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum KeepoutSource {
    File,
    Topic,
}

/// A square is given by its centre and its side.
#[derive(Clone, Copy, Debug)]
pub(super) enum Region {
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

pub(super) struct World {
    params: Arc<Params>,
    /// As it was received, without patches.
    map: Option<Arc<OccupancyMap>>,
    keepouts: [Option<Arc<OccupancyMap>>; 2],
    live: Option<LiveCostmap>,
    revision: Revision,
    costs_revision: Revision,
    forgot_at: Revision,
}

impl World {
    pub fn new(params: Arc<Params>) -> Self {
        let [revision, costs_revision, forgot_at] = [Revision::default(); 3];
        Self { params, map: None, keepouts: [None, None], live: None, revision, costs_revision, forgot_at }
    }

    /// While a goal is pursued no mark expires, or the robot would turn back to a blocked way.
    /// Only a patch can be refused.
    pub fn apply(&mut self, revision: Revision, change: &Change, is_pursuing: bool) -> Result<(), String> {
        self.revision = revision;
        match (change, &mut self.live) {
            (Change::Map(map), _) => self.set_map(map),
            (Change::Keepout(source, mask), _) => {
                self.keepouts[*source as usize].clone_from(mask);
                self.pass_on_keepouts();
            }
            (Change::Settings(params), live) => {
                self.params = params.clone();
                live.iter_mut().for_each(|live| live.set_params(params));
            }
            (Change::Patch(patch), Some(live)) => live.patch(patch).map_err(|error| error.to_string())?,
            (Change::Patch(_), None) => return Err("there is no map to patch yet".into()),
            (Change::Reading(placed), Some(live)) => {
                live.observe(&placed.observation());
                let lifetime = self.params.sensing.obstacle_lifetime;
                if lifetime > 0.0 && !is_pursuing {
                    live.forget_marks(lifetime);
                }
            }
            (Change::Clear(region, spared), Some(live)) => live.clear_marks(|at| region.contains(at), spared),
            (Change::Forget(unseen_for), Some(live)) => {
                if live.forget_marks(*unseen_for) {
                    self.forgot_at = revision;
                }
            }
            (_, None) => {}
        }
        Ok(())
    }

    fn set_map(&mut self, map: &Arc<OccupancyMap>) {
        if self.map.as_ref() != Some(map) {
            self.map = Some(map.clone());
            match &mut self.live {
                Some(live) => live.set_map(map.clone()),
                None => self.live = Some(LiveCostmap::new(map.clone(), &self.params)),
            }
            self.pass_on_keepouts();
        }
    }

    fn pass_on_keepouts(&mut self) {
        if let Some(live) = &mut self.live {
            live.set_keepouts(self.keepouts.iter().flatten().cloned().collect());
        }
    }

    /// Nothing until there is a map. The area is where its costs differ from the last snapshot's.
    pub fn snapshot(&mut self) -> Option<(Snapshot, Option<Rect>)> {
        let live = self.live.as_mut()?;
        let (costmap, changed) = (live.snapshot(), live.take_changed());
        if changed.is_some() {
            self.costs_revision = self.revision;
        }
        let Self { revision, costs_revision, forgot_at, .. } = *self;
        let params = self.params.clone();
        Some((Snapshot { costmap, params, landmarks: None, revision, costs_revision, forgot_at }, changed))
    }

    pub fn static_layers(&self) -> Option<StaticLayers> {
        self.live.as_ref().map(LiveCostmap::static_layers)
    }
}
