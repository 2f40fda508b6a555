//! Tells where an obstacle in the costmap comes from, so that a failure can name it.

use super::cost_values::{INSCRIBED, LETHAL, UNKNOWN};
use super::costmap::Costmap;
use crate::grid::Cell;

/// The kinds of obstacle, ordered from the hardest for a user to remove to the easiest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Obstacle {
    Map,
    /// The cell is outside the map.
    Edge,
    Unknown,
    Keepout,
    /// A sensor has marked the cell.
    Mark,
}

impl Costmap {
    /// The obstacle in a cell, which may be outside the map. Inflation does not count as one.
    pub(crate) fn obstacle_at(&self, cell: Cell, allow_unknown: bool) -> Option<Obstacle> {
        if !self.geometry().contains(cell) {
            return Some(Obstacle::Edge);
        }
        match self.cost(cell) {
            LETHAL if self.mark_topic(cell).is_some() => Some(Obstacle::Mark),
            LETHAL if self.is_only_zone(cell) => Some(Obstacle::Keepout),
            LETHAL if self.hidden_unknown.has(cell) => Some(Obstacle::Unknown),
            LETHAL => Some(Obstacle::Map),
            INSCRIBED if !allow_unknown && self.hidden_unknown.has(cell) => Some(Obstacle::Unknown),
            UNKNOWN if !allow_unknown => Some(Obstacle::Unknown),
            _ => None,
        }
    }

    /// Returns two names for the obstacle in a cell. The first is for programs, as in the
    /// diagnostics' `blocker_source`. The second is for use in a sentence.
    pub(crate) fn names_of(&self, obstacle: Obstacle, cell: Cell) -> (String, String) {
        let names = |source: &str, words: &str| (source.to_string(), words.to_string());
        match obstacle {
            Obstacle::Map => names("map", "the map"),
            Obstacle::Edge => names("edge", "the map's edge"),
            Obstacle::Unknown => names("unknown", "unknown space"),
            Obstacle::Mark => {
                let topic = self.mark_topic(cell).unwrap_or_default();
                names(topic, topic)
            }
            Obstacle::Keepout => {
                let mut zones = self.zones().iter();
                match zones.find(|zone| zone.keepout && zone.contains(cell, self.geometry())) {
                    Some(zone) => names(&zone.name, &format!("the keepout zone \"{}\"", zone.name)),
                    None => names("keepout", "a keepout mask"),
                }
            }
        }
    }
}
