//! `HitHeights`: the heights at which a cloud has hit a cell, and what they show of the obstacle.

/// Heights are recorded in levels that are this many metres high, counted from the floor.
const LEVEL_HEIGHT_M: f32 = 0.05;
const TOP_LEVEL: u32 = u64::BITS - 1;
/// The hits on one upright surface are up to this many levels apart, as the rings of a 3D lidar are.
/// The lowest of them is this near to the floor too.
const MAX_LEVEL_STEP: u32 = 3;
/// An obstacle counts as standing on the floor only if it reaches this level. A lower one may be
/// the tine of a fork.
const MIN_STANDING_LEVEL: u32 = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct HitHeights {
    /// The height of the lowest hit above the floor.
    pub lowest_m: f32,
    /// One bit for each level that has a hit. Higher hits count for the top level.
    levels: u64,
}

impl HitHeights {
    pub fn of_one_hit(height_m: f64) -> Self {
        Self {
            lowest_m: height_m as f32,
            levels: 1 << level_at(height_m as f32),
        }
    }

    pub fn joined_with(self, other: Self) -> Self {
        Self {
            lowest_m: self.lowest_m.min(other.lowest_m),
            levels: self.levels | other.levels,
        }
    }

    /// Whether there are hits both just below and just above a height. A 2D lidar at that height
    /// then sees the obstacle too.
    pub fn has_surface_at(self, height_m: f32) -> bool {
        let level = level_at(height_m);
        let mut below = level.saturating_sub(MAX_LEVEL_STEP - 1)..=level;
        let mut above = level + 1..level + MAX_LEVEL_STEP;
        below.any(|level| self.has_hit_in(level)) && above.any(|level| self.has_hit_in(level))
    }

    /// The height up to which the hits show one obstacle that stands on the floor. `None` if they
    /// show no such obstacle.
    pub fn standing_height_m(self) -> Option<f32> {
        let mut top_level = 0;
        while let Some(next) =
            (top_level + 1..=top_level + MAX_LEVEL_STEP).find(|&level| self.has_hit_in(level))
        {
            top_level = next;
        }
        (top_level >= MIN_STANDING_LEVEL).then(|| (top_level + 1) as f32 * LEVEL_HEIGHT_M)
    }

    /// The bottom of the lowest level that has a hit and begins at or above `height_m`. It is
    /// infinite if there is none.
    pub fn first_hit_above_m(self, height_m: f32) -> f32 {
        (0..=TOP_LEVEL)
            .filter(|&level| self.has_hit_in(level))
            .map(|level| level as f32 * LEVEL_HEIGHT_M)
            .find(|&bottom_m| bottom_m >= height_m)
            .unwrap_or(f32::INFINITY)
    }

    fn has_hit_in(self, level: u32) -> bool {
        level <= TOP_LEVEL && self.levels >> level & 1 == 1
    }
}

fn level_at(height_m: f32) -> u32 {
    ((height_m / LEVEL_HEIGHT_M) as u32).min(TOP_LEVEL)
}
