//! The simulated world of the demo: the warehouse's map, and a pallet that is not on the map.
//! The lidar is simulated by casting rays through the grid.

use std::f64::consts::TAU;

use r2r::sensor_msgs::msg::LaserScan;
use r2r::std_msgs::msg::Header;

use crate::formats::{Picture, RowOrder};
use crate::grid::{Cell, walk};
use crate::{Costmap, OccupancyMap, Params, Point, Pose};

// These are two opposite corners of the pallet. It blocks the aisle that the first path uses.
const PALLET_MIN: Point = Point::new(2.6, 2.5);
const PALLET_MAX: Point = Point::new(3.4, 3.4);
const PALLET_COLOUR: [u8; 3] = [150, 60, 170];
const PALLET_OPACITY: f64 = 0.85;

const BEAM_COUNT: u32 = 360;
const LIDAR_RANGE_M: f64 = 6.0;

pub struct Warehouse {
    map: OccupancyMap,
}

impl Warehouse {
    pub fn new(map: OccupancyMap) -> Self {
        Self { map }
    }

    /// What a lidar at the robot's centre measures.
    pub fn scan_message(&self, header: Header, robot: Pose) -> LaserScan {
        let angle_increment = (TAU / f64::from(BEAM_COUNT)) as f32;
        LaserScan {
            header,
            angle_max: angle_increment * (BEAM_COUNT - 1) as f32,
            angle_increment,
            range_max: LIDAR_RANGE_M as f32,
            ranges: self.ranges_m(robot).map(|range| range as f32).collect(),
            ..LaserScan::default()
        }
    }

    /// The distance from the robot's centre to the nearest obstacle.
    pub fn clearance_m(&self, robot: Pose) -> f64 {
        self.ranges_m(robot).fold(f64::INFINITY, f64::min)
    }

    /// Draws the costmap of the map, and the pallet on top of it.
    pub fn picture(&self, params: &Params) -> Picture {
        let mut picture = Picture::new(&Costmap::new(&self.map, params), RowOrder::BottomUp, &[]);
        let cells = self.map.geometry().bounds().cells();
        let pallet_cells: Vec<Cell> = cells.filter(|&cell| self.is_on_pallet(cell)).collect();
        picture.tint_cells(
            &pallet_cells,
            PALLET_COLOUR,
            PALLET_OPACITY,
            "pallet, not on the map",
        );
        picture
    }

    fn ranges_m(&self, robot: Pose) -> impl Iterator<Item = f64> {
        (0..BEAM_COUNT).map(move |beam| {
            let angle_rad = robot.yaw + TAU * f64::from(beam) / f64::from(BEAM_COUNT);
            self.cast_ray(robot.position(), angle_rad)
        })
    }

    /// The distance in metres to the first obstacle in a direction, or infinity if there is none
    /// in range. The ray ends halfway through the cell that it hits.
    fn cast_ray(&self, from: Point, angle_rad: f64) -> f64 {
        let geometry = self.map.geometry();
        let to = Point::new(
            from.x + LIDAR_RANGE_M * angle_rad.cos(),
            from.y + LIDAR_RANGE_M * angle_rad.sin(),
        );
        let mut range_cells = 0.0;
        let visit = |cell, length_cells: f64| {
            let is_free = self.is_free(cell);
            range_cells += if is_free {
                length_cells
            } else {
                length_cells / 2.0
            };
            is_free
        };
        let hit_nothing = walk(geometry.grid_point(from), geometry.grid_point(to), visit);
        if hit_nothing {
            f64::INFINITY
        } else {
            range_cells * geometry.resolution()
        }
    }

    fn is_free(&self, cell: Cell) -> bool {
        let geometry = self.map.geometry();
        geometry.contains(cell)
            && self.map.data()[geometry.offset(cell)] == 0
            && !self.is_on_pallet(cell)
    }

    fn is_on_pallet(&self, cell: Cell) -> bool {
        let centre = self.map.geometry().world_point(cell.centre());
        (PALLET_MIN.x..PALLET_MAX.x).contains(&centre.x)
            && (PALLET_MIN.y..PALLET_MAX.y).contains(&centre.y)
    }
}
