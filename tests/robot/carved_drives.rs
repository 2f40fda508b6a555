//! Drives that are known to exist, because the map is a tunnel that was carved out of rock along them.

use std::f64::consts::PI;

use astar_planner::{Geometry, OccupancyMap, Pose};
use fastrand::Rng;
use geo::{BoundingRect, Coord, Distance, Euclidean, MapCoords, Polygon, Rect};

use crate::reference::driving::{Robot, angle_between, rectangle};
use crate::reference::with;
use crate::rooms::plan;

/// Every cell that comes within this many metres of the footprint is carved out.
const SPARE: f64 = 0.1;
/// The most that the robot moves between two poses of a carved drive, in metres.
const STEP_LENGTH: f64 = 0.02;
/// The most that the robot turns between two poses of a carved drive, in radians.
const STEP_TURN: f64 = 0.01;
/// The rock extends this many metres beyond the robot's origin, on every side of the drive.
const ROCK_MARGIN: f64 = 3.5;

fn between(rng: &mut Rng, low: f64, high: f64) -> f64 {
    low + (high - low) * rng.f64()
}

/// A truck that is 3 m long and 1.2 m wide.
fn truck(rng: &mut Rng) -> Robot {
    Robot {
        corners: rectangle([-0.5, 2.5], 0.6),
        model: "ackermann",
        radius: between(rng, 2.0, 4.0),
        may_reverse: rng.bool(),
    }
}

/// A rectangle, a wedge or an L, from 0.4 to 3 m long, with any motion model.
fn any_robot(rng: &mut Rng) -> Robot {
    let length = between(rng, 0.4, 3.0);
    let back = -length * between(rng, 0.1, 0.5);
    let front = back + length;
    let side = between(rng, 0.15, 0.7);
    let corners = match rng.u8(..4) {
        0 => vec![
            [back, -side],
            [front, -side / 3.0],
            [front, side / 3.0],
            [back, side],
        ],
        1 => {
            let notch = front - length / 3.0;
            vec![
                [back, -side],
                [front, -side],
                [front, 0.0],
                [notch, 0.0],
                [notch, side],
                [back, side],
            ]
        }
        _ => rectangle([back, front], side),
    };
    Robot {
        corners,
        model: ["ackermann", "ackermann", "differential", "omni"][rng.usize(..4)],
        radius: length * between(rng, 0.6, 2.0),
        may_reverse: rng.bool(),
    }
}

/// The poses along a few straights and arcs, and along turns on the spot if the robot can make them.
/// Half of the arcs are as tight as the robot's turning radius.
fn random_drive(robot: &Robot, rng: &mut Rng) -> Vec<Pose> {
    let mut pose = Pose::new(rng.f64(), rng.f64(), between(rng, -PI, PI));
    let mut poses = vec![pose];
    let mut gear = 1.0;
    for _ in 0..rng.u8(3..=6) {
        if robot.may_reverse && rng.f64() < 0.3 {
            gear = -gear;
        }
        let mut distance = gear * between(rng, 1.0, 4.0);
        let steering = between(rng, -2.0, 2.0).clamp(-1.0, 1.0);
        let mut turn = steering * distance / robot.radius;
        match rng.u8(..4) {
            0 => turn = 0.0,
            1 if robot.model != "ackermann" => {
                distance = 0.0;
                turn = between(rng, -2.0, 2.0);
            }
            _ => {}
        }
        let step_count = f64::max(distance.abs() / STEP_LENGTH, turn.abs() / STEP_TURN).ceil();
        for _ in 0..step_count as u32 {
            let (sin, cos) = (pose.yaw + turn / step_count / 2.0).sin_cos();
            pose.x += cos * distance / step_count;
            pose.y += sin * distance / step_count;
            pose.yaw = angle_between(0.0, pose.yaw + turn / step_count);
            poses.push(pose);
        }
    }
    poses
}

/// A map that is solid except for the cells within `SPARE` of the footprint along `drive`.
fn carve(robot: &Robot, drive: &[Pose], resolution: f64) -> OccupancyMap {
    let positions: geo::LineString = drive.iter().map(|pose| (pose.x, pose.y)).collect();
    let bounds = positions.bounding_rect().unwrap();
    let origin = bounds.min() - Coord::from([ROCK_MARGIN; 2]);
    let cells_across = |metres: f64| ((metres + 2.0 * ROCK_MARGIN) / resolution) as usize;
    let width = cells_across(bounds.width());
    let height = cells_across(bounds.height());
    let mut data = vec![100; width * height];

    let footprint = Polygon::new(robot.corners.clone().into(), Vec::new());
    let own_bounds = footprint.bounding_rect().unwrap();
    let reach = SPARE + resolution;
    for pose in drive {
        let (sin, cos) = pose.yaw.sin_cos();
        // The origin of these coordinates is the map's lower left corner.
        let position = Coord::from([pose.x, pose.y]) - origin;
        let outline = footprint.map_coords(|Coord { x, y }| {
            position + Coord::from([x * cos - y * sin, x * sin + y * cos])
        });
        // This quick test spares most cells the exact one.
        let may_be_near = |centre: Coord| {
            let Coord { x, y } = centre - position;
            let ahead = x * cos + y * sin - own_bounds.center().x;
            let left = y * cos - x * sin - own_bounds.center().y;
            ahead.abs() < own_bounds.width() / 2.0 + reach
                && left.abs() < own_bounds.height() / 2.0 + reach
        };
        let area = outline.bounding_rect().unwrap();
        let indices = |low: f64, high: f64| {
            ((low - reach) / resolution) as usize..=((high + reach) / resolution) as usize
        };
        for row in indices(area.min().y, area.max().y) {
            for column in indices(area.min().x, area.max().x) {
                let value = &mut data[row * width + column];
                let corner = Coord::from([column as f64, row as f64]) * resolution;
                let cell = Rect::new(corner, corner + Coord::from([resolution; 2]));
                if *value != 0
                    && may_be_near(cell.center())
                    && Euclidean.distance(&outline, &cell.to_polygon()) <= SPARE
                {
                    *value = 0;
                }
            }
        }
    }
    let origin = Pose::new(origin.x, origin.y, 0.0);
    OccupancyMap::new(
        Geometry::new(width, height, resolution as f32, origin).unwrap(),
        data,
    )
    .unwrap()
}

/// The same map with only the rock that borders on the tunnel. A path cannot touch the other rock
/// without touching this first, and the reference checks this map far more quickly.
fn tunnel_walls(map: &OccupancyMap) -> OccupancyMap {
    let width = map.geometry().width();
    let mut data = vec![0; map.data().len()];
    for index in (0..data.len()).filter(|&index| map.data()[index] == 0) {
        for neighbour in [index - width, index - 1, index + 1, index + width] {
            data[neighbour] = map.data()[neighbour];
        }
    }
    OccupancyMap::new(*map.geometry(), data).unwrap()
}

/// Checks that a drivable path is found through the tunnel of each seed. `PROPTEST_CASES` sets how
/// many seeds are tried in addition to `hard_seeds`.
fn check_carved_drives(make_robot: fn(&mut Rng) -> Robot, hard_seeds: &[u64]) {
    let count = std::env::var("PROPTEST_CASES").map_or(20, |cases| cases.parse().unwrap());
    let mut faults = Vec::new();
    for seed in (0..count).chain(hard_seeds.iter().copied()) {
        let mut rng = Rng::with_seed(seed);
        let robot = make_robot(&mut rng);
        let resolution = [0.025, 0.05, 0.05, 0.1][rng.usize(..4)];
        let drive = random_drive(&robot, &mut rng);
        let map = carve(&robot, &drive, resolution);
        let ends = [drive[0], drive[drive.len() - 1]];
        let params = with(&robot.params(), "max_planning_time", 0);
        let result = plan(&map, &params, ends)
            .map_err(|error| error.to_string())
            .and_then(|plan| robot.check(&tunnel_walls(&map), &plan.poses, ends));
        if let Err(fault) = result {
            faults.push(format!(
                "seed {seed}, cells of {resolution} m, {robot:?}: {fault}"
            ));
        }
    }
    assert!(faults.is_empty(), "{} faults: {faults:#?}", faults.len());
}

#[test]
fn a_truck_finds_every_drive_that_has_a_tenth_of_a_metre_to_spare() {
    check_carved_drives(truck, &[607, 681]);
}

#[test]
fn any_robot_finds_every_drive_that_has_a_tenth_of_a_metre_to_spare() {
    check_carved_drives(any_robot, &[]);
}
