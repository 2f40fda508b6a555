//! The colours of a picture.

use crate::costmap::{FREE, INSCRIBED, LETHAL, MAX_NON_OBSTACLE, UNKNOWN};

/// Red, green and blue.
pub(crate) type Colour = [u8; 3];

pub(super) const PAPER: Colour = [255, 255, 255];
pub(super) const TEXT: Colour = [30, 33, 40];
pub(super) const GRID_LINE: Colour = [110, 120, 135];
pub(super) const OUTSIDE_MAP: Colour = [234, 238, 246];
pub(super) const KEEPOUT_CELL: Colour = [225, 140, 140];
pub(super) const SEARCHED: Colour = [70, 200, 190];
pub(super) const FORWARDS: Colour = [20, 100, 220];
pub(super) const REVERSING: Colour = [235, 85, 0];
pub(super) const FOOTPRINT: Colour = [120, 160, 225];
pub(super) const TRACK: Colour = [105, 110, 125];
pub(super) const START: Colour = [20, 150, 80];
pub(super) const WAYPOINT: Colour = [15, 55, 130];
pub(super) const GOAL: Colour = [215, 40, 60];
pub(super) const STATION: Colour = [20, 100, 220];
pub(super) const CUT_OFF_STATION: Colour = [215, 40, 60];

const SENSORS: [Colour; 6] = [
    [150, 40, 190],
    [0, 165, 215],
    [120, 170, 0],
    [140, 80, 30],
    [255, 100, 165],
    [0, 115, 115],
];

/// The colour of the marks of the sensor with this index. When the list of colours runs out, it
/// is used again in a darker shade.
pub(super) fn of_sensor(index: usize) -> Colour {
    let repetition = (index / SENSORS.len()) as f64;
    let darkening = repetition / (repetition + 2.0);
    interpolate(SENSORS[index % SENSORS.len()], [0, 0, 0], darkening)
}

/// Free cells are white, lethal cells nearly black, and unknown cells grey. All other cells are
/// orange, and darker where the cost is higher.
pub(super) fn of_cost(cost: u8) -> Colour {
    const LOWEST_COST: Colour = [255, 250, 240];
    const HIGHEST_COST: Colour = [250, 205, 150];
    match cost {
        FREE => PAPER,
        INSCRIBED => [240, 170, 120],
        LETHAL => [40, 44, 52],
        UNKNOWN => [205, 208, 214],
        _ => {
            let fraction = f64::from(cost) / f64::from(MAX_NON_OBSTACLE);
            interpolate(LOWEST_COST, HIGHEST_COST, fraction)
        }
    }
}

/// Linear interpolation between two colours: a `fraction` of 0 gives `from`, and 1 gives `to`.
pub(super) fn interpolate(from: Colour, to: Colour, fraction: f64) -> Colour {
    std::array::from_fn(|channel| {
        let from = f64::from(from[channel]);
        let to = f64::from(to[channel]);
        (from + (to - from) * fraction).round() as u8
    })
}
