//! A copy of Nav2's costs, which is brought up to date while Nav2's lock is held.
//!
//! Nav2 does not say what has changed since the last plan, so the costs are compared with the copy.
//! That only reads memory. All further work is done for the changed cells alone.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::view::{AlignedLayers, CostmapView, LayerView};
use crate::costmap::cost_values::{INSCRIBED, LETHAL, UNKNOWN};
use crate::costmap::sparse_rows::SparseRows;
use crate::grid::{Cell, Geometry, MapError, Rect, sparse};

/// A row that has changed is compared again in segments of this many cells.
const SEGMENT_CELLS: usize = 64;
/// A `BlockedBy` is stored in one byte, which leaves room for this many sensor layers.
const MAX_SENSOR_LAYERS: usize = 250;

/// Why a cell has the cost `INSCRIBED` or `LETHAL`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum BlockedBy {
    /// No layer knows the cell, but the inflation has replaced its cost `UNKNOWN`.
    InflatedUnknown,
    /// The cell is an obstacle in a static layer.
    Wall,
    /// The cell is an obstacle, but not in any layer's own grid. It may come from a filter, from a
    /// layer that writes straight into the master grid, or from a static layer in a rolling window.
    Unidentified,
    /// The cell is an obstacle in the sensor layer with this index.
    SensorLayer(u8),
}

impl BlockedBy {
    /// The byte 0 is left for a cell that has no cause.
    fn to_byte(self) -> u8 {
        match self {
            Self::InflatedUnknown => 1,
            Self::Wall => 2,
            Self::Unidentified => 3,
            Self::SensorLayer(index) => 4 + index,
        }
    }

    fn from_byte(byte: u8) -> Self {
        match byte {
            1 => Self::InflatedUnknown,
            2 => Self::Wall,
            3 => Self::Unidentified,
            _ => Self::SensorLayer(byte - 4),
        }
    }
}

/// What stays the same while only costs change. If any of it changes, the copy is made anew.
#[derive(Clone, PartialEq)]
pub(super) struct Layout {
    pub geometry: Geometry,
    pub sensor_layer_names: Vec<String>,
    pub has_static_layer: bool,
    pub has_keepout_filter: bool,
    pub is_rolling: bool,
    /// How many layers are compared in addition to the master grid. That is all of them if
    /// `allow_unknown` is false, and otherwise none.
    compared_layer_count: usize,
}

pub(crate) struct CostsCopy {
    pub(super) layout: Layout,
    costs: Vec<u8>,
    /// The costs of each layer that is compared.
    layer_costs: Vec<Vec<u8>>,
    causes: SparseRows,
    /// The cells whose cause is a sensor layer.
    sensor_marks: FxHashSet<Cell>,
    /// The parts of rows that have changed since `take_changes` was last called.
    changes: Vec<Rect>,
}

impl CostsCopy {
    /// Returns a copy of `view`. It reuses `earlier` if that has the same layout.
    ///
    /// Beside an obstacle, a cell can become known or unknown with no change of its cost. That
    /// matters only if unknown cells are forbidden, so only then are the layers compared too.
    pub fn updated(
        earlier: Option<Self>,
        view: &CostmapView,
        allow_unknown: bool,
    ) -> Result<Self, MapError> {
        let mut layers = view.aligned_layers();
        layers.sensor_layers.truncate(MAX_SENSOR_LAYERS);
        let sensor_layers = layers.sensor_layers.iter();
        let layout = Layout {
            geometry: view.geometry()?,
            sensor_layer_names: sensor_layers.map(|layer| layer.name.into()).collect(),
            has_static_layer: !layers.static_layers.is_empty(),
            has_keepout_filter: view.has_keepout_filter(),
            is_rolling: view.is_rolling,
            compared_layer_count: if allow_unknown {
                0
            } else {
                layers.iter().count()
            },
        };
        let Some(mut copy) = earlier.filter(|earlier| earlier.layout == layout) else {
            return Ok(Self::new(layout, view.costs, &layers));
        };
        copy.copy_changed_segments(view.costs, &layers);
        copy.find_marks_that_became_walls(view.costs, &layers);
        Ok(copy)
    }

    fn new(layout: Layout, costs: &[u8], layers: &AlignedLayers) -> Self {
        let geometry = layout.geometry;
        let mut copy = Self {
            costs: vec![0; costs.len()],
            layer_costs: vec![vec![0; costs.len()]; layout.compared_layer_count],
            layout,
            causes: SparseRows::new(&geometry),
            sensor_marks: FxHashSet::default(),
            changes: Vec::new(),
        };
        for row in rows_of(geometry.bounds()) {
            copy.copy_row_part(row, costs, layers);
        }
        copy
    }

    /// Whether the costmap is a window that moves with the robot.
    pub fn is_rolling(&self) -> bool {
        self.layout.is_rolling
    }

    fn copy_changed_segments(&mut self, costs: &[u8], layers: &AlignedLayers) {
        if !self.differs_at(0..costs.len(), costs, layers) {
            return;
        }
        for row in rows_of(self.layout.geometry.bounds()) {
            if !self.differs_at(self.offsets_of(row), costs, layers) {
                continue;
            }
            for x0 in (0..row.x1).step_by(SEGMENT_CELLS) {
                let x1 = row.x1.min(x0 + SEGMENT_CELLS);
                let segment = Rect { x0, x1, ..row };
                if self.differs_at(self.offsets_of(segment), costs, layers) {
                    self.copy_row_part(segment, costs, layers);
                }
            }
        }
    }

    /// Under SLAM, a sensor marks a wall before the map has it. The cost is the same afterwards, so
    /// the comparison of the costs cannot show that.
    fn find_marks_that_became_walls(&mut self, costs: &[u8], layers: &AlignedLayers) {
        let geometry = self.layout.geometry;
        let is_wall = |cell: &Cell| {
            index_of_lethal_layer(&layers.static_layers, geometry.offset(*cell)).is_some()
        };
        let new_walls: Vec<Cell> = self.sensor_marks.iter().copied().filter(is_wall).collect();
        for cell in new_walls {
            self.copy_row_part(Rect::of(cell), costs, layers);
        }
    }

    fn differs_at(&self, offsets: Range<usize>, costs: &[u8], layers: &AlignedLayers) -> bool {
        let differ = |old: &[u8], new: &[u8]| old[offsets.clone()] != new[offsets.clone()];
        let mut compared_layers = self.layer_costs.iter().zip(layers.iter());
        differ(&self.costs, costs) || compared_layers.any(|(old, layer)| differ(old, layer.costs))
    }

    fn copy_row_part(&mut self, part: Rect, costs: &[u8], layers: &AlignedLayers) {
        let offsets = self.offsets_of(part);
        let new_costs = &costs[offsets.clone()];
        self.costs[offsets.clone()].copy_from_slice(new_costs);
        for (copy, layer) in self.layer_costs.iter_mut().zip(layers.iter()) {
            copy[offsets.clone()].copy_from_slice(&layer.costs[offsets.clone()]);
        }

        let old_causes: Vec<(Cell, BlockedBy)> = self.causes_in(part).collect();
        for (cell, cause) in old_causes {
            self.causes.set(cell, 0);
            if matches!(cause, BlockedBy::SensorLayer(_)) {
                self.sensor_marks.remove(&cell);
            }
        }
        for (index, cost) in sparse(new_costs, |cost| matches!(cost, INSCRIBED | LETHAL)) {
            let Some(cause) = cause_of(cost, offsets.start + index, layers) else {
                continue;
            };
            let cell = cell_in(part, index);
            self.causes.set(cell, cause.to_byte());
            if matches!(cause, BlockedBy::SensorLayer(_)) {
                self.sensor_marks.insert(cell);
            }
        }
        self.changes.push(part);
    }

    /// The parts of rows that have changed since the last call.
    pub(super) fn take_changes(&mut self) -> Vec<Rect> {
        std::mem::take(&mut self.changes)
    }

    /// The costs in a part of one row.
    pub(super) fn row_part(&self, part: Rect) -> &[u8] {
        &self.costs[self.offsets_of(part)]
    }

    /// The cells that have a cause, in a part of one row.
    pub(super) fn causes_in(&self, part: Rect) -> impl Iterator<Item = (Cell, BlockedBy)> {
        sparse(self.causes.row(part.y0, part), |byte| byte != 0)
            .map(move |(index, byte)| (cell_in(part, index), BlockedBy::from_byte(byte)))
    }

    fn offsets_of(&self, part: Rect) -> Range<usize> {
        let row_start = part.y0 * self.layout.geometry.width();
        row_start + part.x0..row_start + part.x1
    }
}

/// The cause of a cell whose cost is `INSCRIBED` or `LETHAL`. `None` for ordinary inflation.
fn cause_of(cost: u8, offset: usize, layers: &AlignedLayers) -> Option<BlockedBy> {
    if cost == INSCRIBED {
        let is_unknown = !layers.static_layers.is_empty()
            && layers.iter().all(|layer| layer.costs[offset] == UNKNOWN);
        return is_unknown.then_some(BlockedBy::InflatedUnknown);
    }
    if index_of_lethal_layer(&layers.static_layers, offset).is_some() {
        return Some(BlockedBy::Wall);
    }
    match index_of_lethal_layer(&layers.sensor_layers, offset) {
        Some(index) => Some(BlockedBy::SensorLayer(index as u8)),
        None => Some(BlockedBy::Unidentified),
    }
}

/// The first of `layers` that has an obstacle in the cell at `offset`.
fn index_of_lethal_layer(layers: &[LayerView], offset: usize) -> Option<usize> {
    layers
        .iter()
        .position(|layer| layer.costs[offset] == LETHAL)
}

/// Each row of an area, as a rectangle that is one cell high.
pub(super) fn rows_of(area: Rect) -> impl Iterator<Item = Rect> {
    (area.y0..area.y1).map(move |y0| Rect {
        y0,
        y1: y0 + 1,
        ..area
    })
}

/// The cell with this index in a part of one row.
pub(super) fn cell_in(part: Rect, index: usize) -> Cell {
    Cell::new((part.x0 + index) as i32, part.y0 as i32)
}
