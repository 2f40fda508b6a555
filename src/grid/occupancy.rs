//! A map as `nav_msgs/OccupancyGrid` holds it.

use super::{Cell, Geometry, GridPoint, MapError, Point, Pose, Rect};

/// Occupancy from 0 to 100, or -1 for unknown, row by row from the origin.
#[derive(Clone, Debug, PartialEq)]
pub struct OccupancyMap {
    geometry: Geometry,
    data: Vec<i8>,
}

impl OccupancyMap {
    /// # Errors
    /// If `data` does not hold one value for each cell.
    pub fn new(geometry: Geometry, data: Vec<i8>) -> Result<Self, MapError> {
        let cells = geometry.width() * geometry.height();
        if data.len() != cells {
            return Err(MapError::DataLength(data.len(), cells));
        }
        Ok(Self { geometry, data })
    }

    /// The map's size and place.
    pub fn geometry(&self) -> &Geometry {
        &self.geometry
    }

    /// The occupancy values.
    pub fn data(&self) -> &[i8] {
        &self.data
    }

    pub(crate) fn row(&self, y: usize, area: Rect) -> &[i8] {
        &self.data[y * self.geometry.width()..][area.x0..area.x1]
    }

    /// The map, whose frame has this pose in another.
    pub(crate) fn placed(&self, frame: Pose) -> Result<Self, MapError> {
        Ok(Self {
            geometry: self.geometry.placed(frame)?,
            data: self.data.clone(),
        })
    }

    pub(crate) fn value_at(&self, point: Point) -> Option<i8> {
        self.geometry
            .cell_at(point)
            .map(|cell| self.data[self.geometry.offset(cell)])
    }

    /// Calls `visit` with each cell of another grid and each chosen value that lies on it, when this
    /// map is laid out as `own`. It samples both ways, so that a coarse map leaves no holes and a fine
    /// one loses no thin line. Beyond a quick look at each value, it costs what the chosen ones cover.
    pub(crate) fn project(
        &self,
        own: &Geometry,
        onto: &Geometry,
        chosen: impl Fn(i8) -> bool + Copy,
        mut visit: impl FnMut(Cell, i8),
    ) {
        let corners = [
            GridPoint::origin(),
            GridPoint::new(own.width() as f64, own.height() as f64),
        ];
        let shifts = corners.map(|corner| onto.grid_point(own.world_point(corner)) - corner);
        let whole = shifts[0].map(f64::round);
        let is_aligned = shifts.iter().all(|shift| (shift - whole).amax() < 1e-3);
        let area = own.under(onto);
        for y in area.y0..area.y1 {
            for (x, value) in sparse(self.row(y, area), chosen) {
                let source = Cell::new((area.x0 + x) as i32, y as i32);
                if is_aligned {
                    let cell = Cell::new(
                        source.x.saturating_add(whole.x as i32),
                        source.y.saturating_add(whole.y as i32),
                    );
                    onto.contains(cell).then(|| visit(cell, value));
                    continue;
                }
                let covered = onto.under_area(own, Rect::of(source)).cells();
                let is_on_source =
                    |cell: &Cell| own.cell_at(onto.world_point(cell.centre())) == Some(source);
                let under_centre = onto
                    .cell_at(own.world_point(source.centre()))
                    .filter(|_| value != 0);
                covered
                    .filter(is_on_source)
                    .chain(under_centre)
                    .for_each(|cell| visit(cell, value));
            }
        }
    }

    /// The cells that a patch covers, if it would change any of them.
    pub(crate) fn changed_by(&self, patch: &Patch) -> Result<Option<Rect>, MapError> {
        let (
            Patch {
                corner: [x, y],
                size: [width, height],
                data,
            },
            bounds,
        ) = (patch, self.geometry.bounds());
        let (x0, y0) = (*x.max(&0) as usize, *y.max(&0) as usize);
        let area = Rect {
            x0,
            y0,
            x1: x0 + *width as usize,
            y1: y0 + *height as usize,
        };
        if *x < 0 || *y < 0 || area.union(bounds) != bounds {
            return Err(MapError::PatchOutside(bounds.x1, bounds.y1));
        }
        if data.len() != area.len() {
            return Err(MapError::DataLength(data.len(), area.len()));
        }
        Ok((!(area.y0..area.y1).flat_map(|y| self.row(y, area)).eq(data)).then_some(area))
    }

    pub(crate) fn overwrite(&mut self, area: Rect, data: &[i8]) {
        for (y, row) in (area.y0..area.y1).zip(data.chunks(area.width())) {
            self.data[y * self.geometry.width()..][area.x0..area.x1].copy_from_slice(row);
        }
    }
}

/// The chosen values of a row, and their places. It passes quickly over stretches that have none.
pub(crate) fn sparse<T: Copy>(
    row: &[T],
    chosen: impl Fn(T) -> bool + Copy,
) -> impl Iterator<Item = (usize, T)> {
    const STRETCH: usize = 64;
    let has_any = move |(_, values): &(usize, &[T])| {
        values.iter().fold(false, |any, &value| any | chosen(value))
    };
    let stretches = (0..)
        .step_by(STRETCH)
        .zip(row.chunks(STRETCH))
        .filter(has_any);
    stretches
        .flat_map(|(start, values)| (start..).zip(values.iter().copied()))
        .filter(move |&(_, value)| chosen(value))
}

/// New values for a rectangle of a map.
#[derive(Clone, Debug)]
pub struct Patch {
    /// The column and row of its first cell.
    pub corner: [i32; 2],
    /// Its width and height in cells.
    pub size: [u32; 2],
    /// Occupancy, row by row.
    pub data: Vec<i8>,
}
