//! A box that the start tree could not leave. If all other goals within the tolerance lie outside
//! it, the second search is skipped.

use nalgebra::Vector2;

use super::search::HybridError;
use super::tree::Tree;
use crate::grid::GridPoint;

/// A box around all the positions that the robot can reach from the starts, known because the tree
/// from the starts could not grow any farther.
#[derive(Clone, Copy)]
pub(crate) struct Enclosure {
    min: GridPoint,
    max: GridPoint,
    /// The error of the search that found the enclosure.
    pub(super) error: HybridError,
}

impl Enclosure {
    /// The box extends `margin` cells beyond the tree's nodes.
    pub(super) fn around(tree: &Tree, margin: f64, error: HybridError) -> Self {
        let first = tree.node(0).pose.at;
        let positions = || (0..tree.node_count()).map(|node| tree.node(node).pose.at);
        Self {
            min: positions().fold(first, |min, at| min.inf(&at)) - Vector2::repeat(margin),
            max: positions().fold(first, |max, at| max.sup(&at)) + Vector2::repeat(margin),
            error,
        }
    }

    pub(super) fn contains(&self, point: GridPoint) -> bool {
        (self.min.x..=self.max.x).contains(&point.x) && (self.min.y..=self.max.y).contains(&point.y)
    }
}
