//! The buildings of missions. They are generated at random, or read from the public maps.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use fastrand::Rng;

use super::floor::Floor;
use super::geometry::{Area, CELL, random_between, xy};

const WALL_THICKNESS: f64 = 0.2;
/// The public maps that are small enough for a mission.
const PUBLIC_MAP_NAMES: [&str; 4] = [
    "depot",
    "aws_house",
    "aws_warehouse_005",
    "linorobot2_playground",
];

/// This is empty unless `ASTAR_PLANNER_MAPS` is set.
pub static PUBLIC_BUILDINGS: LazyLock<Vec<Floor>> = LazyLock::new(|| {
    let Some(folder) = std::env::var_os("ASTAR_PLANNER_MAPS") else {
        return Vec::new();
    };
    let load = |name| load_public_building(&Path::new(&folder).join("ros").join(name));
    PUBLIC_MAP_NAMES.map(load).into()
});

/// Unknown cells and the map's outermost cells become solid. The map's origin moves to zero.
pub fn load_public_building(folder: &Path) -> Floor {
    let map = crate::reference::load_main_map(folder);
    let geometry = map.geometry();
    let size = xy(geometry.width() as f64, geometry.height() as f64) * geometry.resolution();
    let map_cells_per_cell = CELL / geometry.resolution();
    let map_index = |index: i32| ((f64::from(index) + 0.5) * map_cells_per_cell) as usize;
    let mut floor = Floor::filled(size, true);
    for (x, y) in floor.cells() {
        let column = map_index(x);
        let row = map_index(y);
        let is_inside =
            x > 0 && y > 0 && column + 1 < geometry.width() && row + 1 < geometry.height();
        if is_inside && map.data()[row * geometry.width() + column] == 0 {
            floor.set((x, y), false);
        }
    }
    floor
}

/// A building of rooms and corridors on an uneven grid. `scale` multiplies their sizes, and
/// `door_widths` is in metres.
pub fn random_building(rng: &mut Rng, scale: f64, door_widths: Range<f64>) -> Floor {
    let columns = rng.usize(3..=5);
    let rows = rng.usize(2..=4);
    let layout = RoomLayout {
        wall_xs: random_wall_positions(rng, columns, scale),
        wall_ys: random_wall_positions(rng, rows, scale),
        scale,
        door_widths,
    };
    let size = xy(layout.wall_xs[columns], layout.wall_ys[rows]).add_scalar(WALL_THICKNESS / 2.0);
    let mut floor = Floor::filled(size, true);
    let mut neighbours = Vec::new();
    for column in 0..columns {
        for row in 0..rows {
            layout.add_room(&mut floor, (column, row), rng);
            if column + 1 < columns {
                neighbours.push(((column, row), (column + 1, row)));
            }
            if row + 1 < rows {
                neighbours.push(((column, row), (column, row + 1)));
            }
        }
    }

    // As in Kruskal's algorithm, doors first join all the rooms into a tree, which has dead ends.
    // Some of the remaining walls get a door too, which makes loops.
    rng.shuffle(&mut neighbours);
    let loop_probability = random_between(rng, 0.4, 1.0);
    let mut component_of_room: Vec<usize> = (0..columns * rows).collect();
    for (first, second) in neighbours {
        let first_component = component_of_room[first.0 * rows + first.1];
        let second_component = component_of_room[second.0 * rows + second.1];
        if first_component == second_component && rng.f64() > loop_probability {
            continue;
        }
        for component in &mut component_of_room {
            if *component == second_component {
                *component = first_component;
            }
        }
        floor.fill(layout.random_door(first, second, rng), false);
    }
    floor
}

/// The positions of the walls along one axis. Each gap is as wide as a corridor or as a room.
fn random_wall_positions(rng: &mut Rng, gaps: usize, scale: f64) -> Vec<f64> {
    let mut positions = vec![WALL_THICKNESS / 2.0];
    for gap in 0..gaps {
        let is_corridor = rng.f64() < 0.35;
        let width = if is_corridor {
            random_between(rng, 1.7, 2.2)
        } else {
            random_between(rng, 3.0, 5.5)
        };
        positions.push(positions[gap] + scale * width);
    }
    positions
}

/// A room's column and row in the building.
type Room = (usize, usize);

struct RoomLayout {
    /// The centre lines of the walls.
    wall_xs: Vec<f64>,
    wall_ys: Vec<f64>,
    scale: f64,
    door_widths: Range<f64>,
}

impl RoomLayout {
    fn interior(&self, (column, row): Room) -> Area {
        let between = |walls: &[f64], index: usize| {
            [
                walls[index] + WALL_THICKNESS / 2.0,
                walls[index + 1] - WALL_THICKNESS / 2.0,
            ]
        };
        Area::new(between(&self.wall_xs, column), between(&self.wall_ys, row))
    }

    /// Half of the large rooms get a pillar in their middle.
    fn add_room(&self, floor: &mut Floor, room: Room, rng: &mut Rng) {
        let interior = self.interior(room);
        floor.fill(interior, false);
        if interior.size().min() > 3.6 * self.scale && rng.bool() {
            let size = xy(random_between(rng, 0.3, 1.0), random_between(rng, 0.3, 1.0));
            let middle = (interior.low + interior.high) / 2.0;
            floor.fill(Area::around(middle, size), true);
        }
    }

    /// An opening in the wall between a room and its neighbour to the right or above.
    fn random_door(&self, room: Room, neighbour: Room, rng: &mut Rng) -> Area {
        let interior = self.interior(room);
        let through_wall = |wall: f64| [wall - WALL_THICKNESS, wall + WALL_THICKNESS];
        if neighbour.0 > room.0 {
            let along_wall = self.random_opening(interior.low.y, interior.high.y, rng);
            Area::new(through_wall(self.wall_xs[neighbour.0]), along_wall)
        } else {
            let along_wall = self.random_opening(interior.low.x, interior.high.x, rng);
            Area::new(along_wall, through_wall(self.wall_ys[neighbour.1]))
        }
    }

    /// The two ends of an opening in a wall. A wall at the end of a corridor is opened fully.
    fn random_opening(&self, wall_start: f64, wall_end: f64, rng: &mut Rng) -> [f64; 2] {
        let wall_length = wall_end - wall_start;
        let width = if wall_length < 2.1 * self.scale {
            wall_length
        } else {
            random_between(rng, self.door_widths.start, self.door_widths.end)
        };
        let start = random_between(rng, wall_start, wall_end - width);
        [start, start + width]
    }
}
