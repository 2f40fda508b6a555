//! Buildings: drawn from a seed, or read from the public maps.

use std::path::Path;
use std::sync::LazyLock;

use fastrand::Rng;

use super::floor::{Area, CELL, Floor, xy};

const WALL: f64 = 0.2;

/// The smaller ones of `ASTAR_PLANNER_MAPS`, if that is set.
pub static PUBLIC: LazyLock<Vec<Floor>> = LazyLock::new(|| {
    let maps = [
        "depot",
        "aws_house",
        "aws_warehouse_005",
        "linorobot2_playground",
    ];
    let folder = std::env::var_os("ASTAR_PLANNER_MAPS");
    folder
        .iter()
        .flat_map(|folder| maps.map(|name| public(&Path::new(folder).join("ros").join(name))))
        .collect()
});

/// All that is not free is solid, and the origin moves to zero.
pub fn public(folder: &Path) -> Floor {
    let map = crate::reference::load_main_map(folder);
    let (geometry, scale) = (map.geometry(), CELL / map.geometry().resolution());
    let mut floor = Floor::filled(
        xy(geometry.width() as f64, geometry.height() as f64) * geometry.resolution(),
        true,
    );
    for (x, y) in floor.cells().filter(|&(x, y)| x > 0 && y > 0) {
        let [column, row] = [x, y].map(|index| ((f64::from(index) + 0.5) * scale) as usize);
        let is_inside = column + 1 < geometry.width() && row + 1 < geometry.height();
        floor.set(
            (x, y),
            !is_inside || map.data()[row * geometry.width() + column] != 0,
        );
    }
    floor
}

pub fn between(rng: &mut Rng, low: f64, high: f64) -> f64 {
    low + (high - low) * rng.f64()
}

/// Rooms and corridors on an uneven grid. Doors make a tree, which has dead ends, and then loops.
pub fn draw(rng: &mut Rng, scale: f64) -> Floor {
    let [xs, ys] = [rng.usize(3..=5), rng.usize(2..=4)].map(|rooms| {
        let mut edges = vec![WALL / 2.0];
        for room in 0..rooms {
            let is_corridor = rng.f64() < 0.35;
            edges.push(
                edges[room]
                    + scale
                        * if is_corridor {
                            between(rng, 1.7, 2.2)
                        } else {
                            between(rng, 3.0, 5.5)
                        },
            );
        }
        edges
    });
    let (across, up) = (xs.len() - 1, ys.len() - 1);
    let inside = |edges: &[f64], i: usize| [edges[i] + WALL / 2.0, edges[i + 1] - WALL / 2.0];
    let mut floor = Floor::filled(xy(xs[across], ys[up]).add_scalar(WALL / 2.0), true);
    let mut walls = Vec::new();
    for (i, j) in (0..across).flat_map(|i| (0..up).map(move |j| (i, j))) {
        let room = Area::new(inside(&xs, i), inside(&ys, j));
        floor.fill(room, false);
        if (room.high - room.low).min() > 3.6 * scale && rng.bool() {
            let size = xy(between(rng, 0.3, 1.0), between(rng, 0.3, 1.0));
            floor.fill(Area::around((room.low + room.high) / 2.0, size), true);
        }
        walls.extend((i + 1 < across).then_some(((i, j), (i + 1, j))));
        walls.extend((j + 1 < up).then_some(((i, j), (i, j + 1))));
    }

    rng.shuffle(&mut walls);
    let (mut group, loops): (Vec<usize>, _) = ((0..across * up).collect(), between(rng, 0.4, 1.0));
    for ((i, j), (k, l)) in walls {
        let (a, b) = (group[i * up + j], group[k * up + l]);
        if a == b && rng.f64() > loops {
            continue;
        }
        group
            .iter_mut()
            .filter(|group| **group == b)
            .for_each(|group| *group = a);
        let [from, to] = if k > i {
            inside(&ys, j)
        } else {
            inside(&xs, i)
        };
        // A corridor runs on with no door.
        let width = if to - from < 2.1 * scale {
            to - from
        } else {
            scale * between(rng, 1.2, 1.8)
        };
        let first = between(rng, from, to - width);
        let (along, through) = ([first, first + width], |edge: f64| {
            [edge - WALL, edge + WALL]
        });
        floor.fill(
            if k > i {
                Area::new(through(xs[k]), along)
            } else {
                Area::new(along, through(ys[l]))
            },
            false,
        );
    }
    floor
}
