//! Estimates of the cost to the goal.

use super::landmarks::Bounds;
use crate::costmap::model::{DIAGONAL, STRAIGHT};
use crate::grid::Cell;
use crate::params::Heuristic;

/// The chosen distance on free cells, raised to the landmark bound wherever that is larger.
pub(super) struct Estimate<'a> {
    pub kind: Heuristic,
    pub goal: Cell,
    pub landmarks: Option<Bounds<'a>>,
}

impl Estimate<'_> {
    #[expect(clippy::inline_always, reason = "it runs for every node that is queued")]
    #[inline(always)]
    pub fn from(&self, node: usize, cell: Cell) -> u64 {
        let (dx, dy) = (i64::from((cell.x - self.goal.x).abs()), i64::from((cell.y - self.goal.y).abs()));
        let (straight, diagonal) = (i64::from(STRAIGHT), i64::from(DIAGONAL));
        let distance = match self.kind {
            Heuristic::Euclidean => (((dx * dx + dy * dy) as f64).sqrt() * f64::from(STRAIGHT)) as i64,
            Heuristic::Octile => dx.max(dy) * straight + dx.min(dy) * (diagonal - straight),
            Heuristic::Manhattan => (dx + dy) * straight,
        };
        match &self.landmarks {
            Some(bounds) => bounds.from(node).max(distance as u64),
            None => distance as u64,
        }
    }
}
