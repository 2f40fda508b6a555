//! An occupancy grid in the form of `nav_msgs/OccupancyGrid`, patches to it, and its projection
//! onto another grid.

use nalgebra::Vector2;

use super::{Cell, Geometry, GridPoint, MapError, Point, Pose, Rect};

/// Two grids are aligned if their cells coincide to within this distance.
const ALIGNMENT_TOLERANCE_CELLS: f64 = 1e-3;
/// How many values `sparse` tests at once.
const SPARSE_CHUNK_LEN: usize = 64;

/// Occupancy from 0 to 100, or -1 for unknown, row by row from the origin.
#[derive(Clone, Debug, PartialEq)]
pub struct OccupancyMap {
    geometry: Geometry,
    data: Vec<i8>,
}

/// New values for a rectangle of a map.
#[derive(Clone, Debug)]
pub struct Patch {
    /// The column and the row of the rectangle's first cell.
    pub corner: [i32; 2],
    /// The rectangle's width and height in cells.
    pub size: [u32; 2],
    /// Occupancy, row by row.
    pub data: Vec<i8>,
}

impl OccupancyMap {
    /// Makes a map from its occupancy values, which are row by row from the origin.
    ///
    /// # Errors
    /// If `data` does not hold one value for each cell.
    pub fn new(geometry: Geometry, data: Vec<i8>) -> Result<Self, MapError> {
        let cells = geometry.width() * geometry.height();
        if data.len() != cells {
            return Err(MapError::DataLength(data.len(), cells));
        }
        Ok(Self { geometry, data })
    }

    /// The map's size, resolution and origin.
    pub fn geometry(&self) -> &Geometry {
        &self.geometry
    }

    /// The occupancy values.
    pub fn data(&self) -> &[i8] {
        &self.data
    }

    /// The values of row `y` in the columns of `area`.
    pub(crate) fn row(&self, y: usize, area: Rect) -> &[i8] {
        &self.data[y * self.geometry.width()..][area.x0..area.x1]
    }

    /// A copy of this map, expressed in another frame. `frame` is the pose of the map's current
    /// frame in that other frame. Fails if the new origin is out of range.
    pub(crate) fn placed(&self, frame: Pose) -> Result<Self, MapError> {
        Ok(Self {
            geometry: self.geometry.placed(frame)?,
            data: self.data.clone(),
        })
    }

    /// The occupancy at `point`, or `None` outside the map.
    pub(crate) fn value_at(&self, point: Point) -> Option<i8> {
        let cell = self.geometry.cell_at(point)?;
        Some(self.data[self.geometry.offset(cell)])
    }

    /// Projects the values for which `is_selected` is true onto the grid `target`. Calls `visit`
    /// with each target cell and each selected value that falls on that cell. A cell may be visited
    /// more than once.
    ///
    /// `source` is this map's geometry, expressed in the frame of `target`. Apart from one quick
    /// test of each value, the time is proportional to the area that the selected values cover.
    pub(crate) fn project(
        &self,
        source: &Geometry,
        target: &Geometry,
        is_selected: impl Fn(i8) -> bool + Copy,
        mut visit: impl FnMut(Cell, i8),
    ) {
        let aligned_offset = offset_if_aligned(source, target);
        let area = source.bounding_rect(target, target.bounds());
        for y in area.y0..area.y1 {
            for (x, value) in sparse(self.row(y, area), is_selected) {
                let source_cell = Cell::new((area.x0 + x) as i32, y as i32);
                if let Some(offset) = aligned_offset {
                    let target_cell = Cell::new(
                        source_cell.x.saturating_add(offset.x),
                        source_cell.y.saturating_add(offset.y),
                    );
                    if target.contains(target_cell) {
                        visit(target_cell, value);
                    }
                } else {
                    project_unaligned_cell(source, target, source_cell, value, &mut visit);
                }
            }
        }
    }

    /// The rectangle that `patch` covers, or `None` if the patch would change no value. Fails if
    /// the patch reaches outside the map or its data has the wrong length.
    pub(crate) fn changed_by(&self, patch: &Patch) -> Result<Option<Rect>, MapError> {
        let [x, y] = patch.corner;
        let [width, height] = patch.size;
        let bounds = self.geometry.bounds();
        let x0 = x.max(0) as usize;
        let y0 = y.max(0) as usize;
        let area = Rect {
            x0,
            y0,
            x1: x0 + width as usize,
            y1: y0 + height as usize,
        };
        if x < 0 || y < 0 || area.union(bounds) != bounds {
            return Err(MapError::PatchOutside(bounds.x1, bounds.y1));
        }
        if patch.data.len() != area.len() {
            return Err(MapError::DataLength(patch.data.len(), area.len()));
        }
        let current_values = (area.y0..area.y1).flat_map(|row| self.row(row, area));
        if current_values.eq(&patch.data) {
            Ok(None)
        } else {
            Ok(Some(area))
        }
    }

    /// Replaces the values in `area` with `data`, which is row by row.
    pub(crate) fn overwrite(&mut self, area: Rect, data: &[i8]) {
        for (y, row) in (area.y0..area.y1).zip(data.chunks(area.width())) {
            self.data[y * self.geometry.width()..][area.x0..area.x1].copy_from_slice(row);
        }
    }
}

/// The offset from a cell of `source` to the cell of `target` that coincides with it. Returns
/// `None` if the grids differ in resolution or rotation, or are shifted by a fraction of a cell.
pub(crate) fn offset_if_aligned(source: &Geometry, target: &Geometry) -> Option<Vector2<i32>> {
    let opposite_corners = [
        GridPoint::origin(),
        GridPoint::new(source.width() as f64, source.height() as f64),
    ];
    let offsets =
        opposite_corners.map(|corner| target.grid_point(source.world_point(corner)) - corner);
    let rounded_offset = offsets[0].map(f64::round);
    let is_aligned = offsets
        .iter()
        .all(|offset| (offset - rounded_offset).amax() < ALIGNMENT_TOLERANCE_CELLS);
    if is_aligned {
        Some(rounded_offset.map(|cells| cells as i32))
    } else {
        None
    }
}

/// Calls `visit` with `value` for each cell of `target` that `source_cell` falls on.
fn project_unaligned_cell(
    source: &Geometry,
    target: &Geometry,
    source_cell: Cell,
    value: i8,
    visit: &mut impl FnMut(Cell, i8),
) {
    // Every target cell whose centre is in the source cell gets the value, so that a coarse source
    // map leaves no holes.
    for target_cell in target.bounding_rect(source, Rect::of(source_cell)).cells() {
        if source.cell_at(target.world_point(target_cell.centre())) == Some(source_cell) {
            visit(target_cell, value);
        }
    }
    // The target cell under the source cell's centre also gets the value, so that a fine source map
    // loses no thin line. Free space is not spread in this way.
    let is_free = value == 0;
    if !is_free && let Some(target_cell) = target.cell_at(source.world_point(source_cell.centre()))
    {
        visit(target_cell, value);
    }
}

/// The index and the value of each element of `row` for which `is_selected` is true. This is faster
/// than a plain filter when few values are selected, because whole chunks are skipped at once.
pub(crate) fn sparse<T: Copy>(
    row: &[T],
    is_selected: impl Fn(T) -> bool + Copy,
) -> impl Iterator<Item = (usize, T)> {
    // Unlike `any`, `fold` has no early exit, so the compiler can vectorise the test.
    let has_selected_value = move |chunk: &[T]| {
        chunk
            .iter()
            .fold(false, |found, &value| found | is_selected(value))
    };
    let chunk_starts = (0..).step_by(SPARSE_CHUNK_LEN);
    chunk_starts
        .zip(row.chunks(SPARSE_CHUNK_LEN))
        .filter(move |&(_, chunk)| has_selected_value(chunk))
        .flat_map(|(start, chunk)| (start..).zip(chunk.iter().copied()))
        .filter(move |&(_, value)| is_selected(value))
}
