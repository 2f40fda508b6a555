//! What it is that makes a cell impassable for a robot of any size.

use super::cost_values::{INSCRIBED, LETHAL, UNKNOWN};
use super::costmap::Costmap;
use super::layers::zones::Zone;
use crate::grid::Cell;

/// From the hardest to take away to the easiest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Obstacle {
    Map,
    Edge,
    Unknown,
    Keepout,
    Mark,
}

impl Costmap {
    /// The cell may lie off the map.
    pub(crate) fn obstacle_at(&self, cell: Cell, allow_unknown: bool) -> Option<Obstacle> {
        if !self.geometry().contains(cell) {
            return Some(Obstacle::Edge);
        }
        match self.cost(cell) {
            LETHAL if self.seen_by(cell).is_some() => Some(Obstacle::Mark),
            LETHAL if self.is_only_zone(cell) => Some(Obstacle::Keepout),
            LETHAL if self.hidden_unknown.has(cell) => Some(Obstacle::Unknown),
            LETHAL => Some(Obstacle::Map),
            INSCRIBED if !allow_unknown && self.hidden_unknown.has(cell) => Some(Obstacle::Unknown),
            UNKNOWN if !allow_unknown => Some(Obstacle::Unknown),
            _ => None,
        }
    }

    /// Names the zones that hold no cell, and so do nothing.
    pub(crate) fn warning_on_zones(&self) -> Option<String> {
        let geometry = self.geometry();
        let is_empty = |zone: &Zone| zone.cells(geometry).next().is_none();
        let names = |chosen: &dyn Fn(&Zone) -> bool| {
            let names = self
                .zones()
                .iter()
                .filter(|zone| chosen(zone))
                .map(|zone| format!("{:?}", zone.name));
            names.reduce(|all, name| format!("{all}, {name}"))
        };
        let empty = names(&is_empty).map(|names| {
            format!(
                "no cell of the map has its centre in the zone {names}; polygons are in metres, in the map's frame"
            )
        });
        let thin = names(&|zone| zone.is_thin(geometry) && !is_empty(zone)).map(|names| {
            format!(
                "the zone {names} is thinner than a cell of {} m, so paths may slip through it; widen it",
                geometry.resolution() as f32
            )
        });
        empty
            .into_iter()
            .chain(thin)
            .reduce(|all, next| format!("{all}; {next}"))
    }

    /// Its name for programs, and for people.
    pub(crate) fn names_of(&self, obstacle: Obstacle, cell: Cell) -> (String, String) {
        let zone = || {
            self.zones()
                .iter()
                .find(|zone| zone.keepout && zone.holds(cell, self.geometry()))
        };
        let (source, words) = match obstacle {
            Obstacle::Map => ("map", "the map"),
            Obstacle::Edge => ("edge", "the map's edge"),
            Obstacle::Unknown => ("unknown", "unknown space"),
            Obstacle::Mark => self
                .seen_by(cell)
                .map(|topic| (topic, topic))
                .unwrap_or_default(),
            Obstacle::Keepout => match zone() {
                Some(zone) => {
                    return (
                        zone.name.clone(),
                        format!("the keepout zone {:?}", zone.name),
                    );
                }
                None => ("keepout", "a keepout mask"),
            },
        };
        (source.into(), words.into())
    }
}
