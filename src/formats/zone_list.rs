//! Zones that a program gives as a list. They pass the same checks as those of a zones file.

use serde_yaml::{Mapping, Value as Yaml};

use super::zones::parse_zone_list;
use crate::costmap::{Zone, Zones};
use crate::grid::Point;

/// Why a list of zones was refused. The message names the zone and the cause.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct ZoneError(String);

impl Zone {
    /// A zone for [`Site::set_zones`](crate::Site::set_zones), with its corners in the map's frame.
    /// It needs at least one rule: [`keepout`](Self::keepout), [`one_way`](Self::one_way) or
    /// [`cost`](Self::cost).
    pub fn new(name: &str, polygon: &[Point]) -> Self {
        Self {
            name: name.into(),
            polygon: polygon.to_vec(),
            ..Self::default()
        }
    }

    /// Forbids the robot to enter the zone.
    #[must_use]
    pub fn keepout(mut self) -> Self {
        self.keepout = true;
        self
    }

    /// Forbids the robot to drive against `heading`, the direction of traffic in radians.
    #[must_use]
    pub fn one_way(mut self, heading: f64) -> Self {
        self.one_way = Some(heading);
        self
    }

    /// Gives every cell of the zone at least this cost, from 1 to 252.
    #[must_use]
    pub fn cost(mut self, cost: u8) -> Self {
        self.cost = Some(cost);
        self
    }

    /// The zone as it would be written in a zones file.
    fn to_yaml(&self) -> Yaml {
        let corners = self.polygon.iter().map(|corner| vec![corner.x, corner.y]);
        let mut entry = Mapping::new();
        entry.insert("name".into(), self.name.as_str().into());
        entry.insert("polygon".into(), corners.collect());
        if let Some(heading) = self.one_way {
            entry.insert("one_way".into(), heading.into());
        }
        if let Some(cost) = self.cost {
            entry.insert("cost".into(), cost.into());
        }
        if self.keepout {
            entry.insert("keepout".into(), true.into());
        }
        entry.into()
    }
}

pub(crate) fn check_zones(zones: &[Zone]) -> Result<Zones, ZoneError> {
    let entries: Vec<Yaml> = zones.iter().map(Zone::to_yaml).collect();
    parse_zone_list(&entries).map_err(ZoneError)
}
