//! Ground removal, for a cloud that is declared with only its topic and its type.

use astar_planner::internal::engine::Worker;
use fastrand::Rng;

use super::rig::{CloudSensor, Mounting, Rig};
use super::terrain::Terrain;
use crate::fixture::{hall, nav2};
use crate::sim::geometry::{Area, Xy, direction, random_between, xy};

const PLUGINS: [&str; 3] = ["VoxelLayer", "ObstacleLayer", "SpatioTemporalVoxelLayer"];

fn low_box() -> Terrain {
    Terrain::with_box(Area::new([3.5, 3.9], [3.8, 4.2]), 0.1)
}

/// Any sensor and mounting that ground removal is meant for.
fn random_mounting(rng: &mut Rng) -> Mounting {
    let camera = CloudSensor::Camera {
        pitch_deg: random_between(rng, 0.0, 25.0),
    };
    let (sensor, height) = if rng.u8(..3) == 0 {
        (CloudSensor::Lidar3d, random_between(rng, 0.3, 0.5))
    } else {
        (camera, random_between(rng, 0.25, 0.9))
    };
    Mounting {
        sensor,
        height,
        error_deg: (direction(random_between(rng, 0.0, 6.3)) * 2.0).into(),
        axle_height: rng.choice([0.0, 0.08, 0.15]).unwrap(),
        base_z: rng.choice([0.0, 3.0, -0.3]).unwrap(),
        is_localised_in_3d: rng.bool(),
        ahead: rng.choice([0.0, 0.2, 0.5]).unwrap(),
    }
}

fn random_ramp(rng: &mut Rng) -> Terrain {
    let slope = rng.choice([0.1, -0.1, 1.0 / 12.0, 0.05, -0.05]).unwrap();
    Terrain::with_ramp(5.0, random_between(rng, 1.0, 3.0), slope)
}

/// Runs `failure` for each seed, and reports all the seeds that fail. `GROUND_SEEDS` sets their
/// number.
fn for_each_seed(failure: impl Fn(&mut Rng) -> Option<String>) {
    let count = std::env::var("GROUND_SEEDS").map_or(20, |count| count.parse().unwrap());
    let failures: Vec<String> = (0..count)
        .filter_map(|seed| {
            Some(format!(
                "seed {seed}: {}",
                failure(&mut Rng::with_seed(seed))?
            ))
        })
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn an_empty_floor_is_not_marked_and_a_low_box_is_in_every_kind_of_layer() {
    for plugin in PLUGINS {
        for error_deg in [[0.0, 0.0], [0.0, 1.5], [0.0, -2.0], [2.0, 0.0]] {
            let mounting = Mounting {
                error_deg,
                ..Mounting::default()
            };
            let mut rig = Rig::new(
                Terrain::default(),
                mounting,
                &[("camera.plugin", plugin.into())],
            );
            rig.look();
            assert_eq!(rig.marks(), [] as [Xy; 0], "{plugin}, {error_deg:?}");
            assert!(rig.fixture.compute_path(6.0, 4.0).is_ok());
            rig.terrain = low_box();
            rig.look();
            assert!(
                rig.marks().len() >= 8 && rig.false_marks().is_empty(),
                "{plugin}, {error_deg:?}"
            );
        }
    }
}

#[test]
fn the_flat_height_of_an_old_file_and_a_nav2_file_with_no_height_both_remove_the_ground() {
    let old_file = Rig::new(
        low_box(),
        Mounting::default(),
        &[("min_obstacle_height", 0.0.into())],
    );
    let layers = "plugins: [static_layer, voxels], voxels: {plugin: 'nav2_costmap_2d::VoxelLayer', \
                  observation_sources: camera scan, camera: {data_type: PointCloud2}, \
                  scan: {min_obstacle_height: 0.15}}";
    let on_axle = Mounting {
        axle_height: 0.12,
        ..Mounting::default()
    };
    let nav2_file = Rig::on(nav2(layers).with_map(&hall([])), low_box(), on_axle);
    for mut rig in [old_file, nav2_file] {
        rig.look();
        assert!(rig.marks().len() >= 8 && rig.false_marks().is_empty());
    }
}

#[test]
fn a_ramp_is_never_marked_while_the_robot_drives_over_it() {
    for_each_seed(|rng| {
        let mut rig = Rig::new(random_ramp(rng), random_mounting(rng), &[]);
        rig.yaw = random_between(rng, -0.5, 0.5);
        let mut first_failure = None;
        rig.drive_to(8.5, |rig| {
            if first_failure.is_none() && !rig.marks().is_empty() {
                let Rig {
                    position,
                    terrain,
                    mounting,
                    ..
                } = rig;
                first_failure = Some(format!(
                    "{:.2?} from {position:.2?}, {terrain:.2?}, {mounting:.2?}",
                    rig.marks()[0]
                ));
            }
        });
        first_failure
    });
}

#[test]
fn an_object_of_ten_centimetres_is_marked_before_the_robot_reaches_it_and_stays_marked() {
    for_each_seed(|rng| {
        let mounting = random_mounting(rng);
        // The rings of a 3D lidar are too far apart to tell so low a box from a bend in the floor.
        let mut terrain = if rng.bool() && mounting.sensor != CloudSensor::Lidar3d {
            random_ramp(rng)
        } else {
            Terrain::default()
        };
        // On a ramp, the uphill edge of a longer box would be less than 0.10 m above the floor.
        let max_length = if terrain.slope == 0.0 { 1.2 } else { 0.3 };
        let size = xy(
            random_between(rng, 0.2, max_length),
            random_between(rng, 0.2, 2.0),
        );
        let area = Area::around(xy(random_between(rng, 5.3, 8.0), 4.0), size);
        terrain.boxes.push((area, 0.1));
        let mut rig = Rig::new(terrain, mounting, &[]);
        let mut first_failure = None;
        rig.drive_to(area.low.x - 0.6, |rig| {
            let is_marked = rig
                .marks()
                .iter()
                .any(|mark| (mark.y - 4.0).abs() < 0.1 && (mark.x - area.low.x).abs() < 0.25);
            let is_missed = !is_marked && area.low.x - rig.position.x < 1.0;
            // A box can hide so much of a ramp that the ground behind it is marked for a while.
            let may_be_marked = |mark: &Xy| rig.terrain.slope != 0.0 && mark.x > area.high.x;
            let has_false_marks = !rig.false_marks().iter().all(may_be_marked);
            if first_failure.is_none() && (is_missed || has_false_marks) {
                let Rig {
                    position,
                    terrain,
                    mounting,
                    ..
                } = rig;
                first_failure = Some(format!(
                    "{:.2?}, missed: {is_missed}, from {position:.2?}, {terrain:.2?}, {mounting:.2?}", rig.false_marks().first()
                ));
            }
        });
        first_failure
    });
}

#[test]
fn a_camera_marks_a_low_object_anywhere_in_its_marking_range_at_first_sight() {
    for_each_seed(|rng| {
        let mut mounting = random_mounting(rng);
        mounting.sensor = CloudSensor::Camera { pitch_deg: 20.0 };
        mounting.ahead = 0.0;
        let centre = xy(2.0, 4.0)
            + direction(random_between(rng, -0.5, 0.5)) * random_between(rng, 1.0, 2.35);
        let mut rig = Rig::new(
            Terrain::with_box(Area::square_around(centre, 0.2), 0.1),
            mounting,
            &[],
        );
        rig.look();
        let is_right = !rig.marks().is_empty() && rig.false_marks().is_empty();
        (!is_right).then(|| format!("{centre:.2?}, {:.2?}", rig.mounting))
    });
}

#[test]
fn a_low_pallet_that_fills_the_view_is_not_the_floor() {
    let pallet = Terrain::with_box(Area::new([2.35, 9.0], [0.5, 7.5]), 0.12);
    for (axle_height, error_deg) in [(0.0, [0.0, 0.0]), (0.0, [0.0, -2.0]), (0.13, [0.0, 2.0])] {
        let mounting = Mounting {
            error_deg,
            axle_height,
            ..Mounting::default()
        };
        let mut rig = Rig::new(Terrain::default(), mounting, &[]);
        // If the base frame is at the axle, only a sight of the floor tells how far down that is.
        if axle_height > 0.0 {
            (0..30).for_each(|_| rig.look());
        }
        rig.terrain = pallet.clone();
        for _ in 0..50 {
            rig.look();
        }
        assert!(rig.marks().len() > 500, "{:?}", rig.mounting);
    }
}

#[test]
fn rays_that_end_on_the_ground_clear_a_box_that_is_taken_away() {
    for plugin in ["VoxelLayer", "ObstacleLayer"] {
        let mut rig = Rig::new(
            low_box(),
            Mounting::default(),
            &[("camera.plugin", plugin.into())],
        );
        rig.look();
        assert!(!rig.marks().is_empty());
        rig.terrain = Terrain::default();
        rig.look();
        rig.look();
        assert_eq!(rig.marks().len(), 0, "{plugin}");
    }
}

#[test]
fn rays_that_pass_over_a_box_below_the_view_do_not_clear_it() {
    for plugin in ["VoxelLayer", "ObstacleLayer"] {
        let mounting = Mounting {
            height: 0.8,
            ..Mounting::default()
        };
        let mut rig = Rig::new(low_box(), mounting, &[("camera.plugin", plugin.into())]);
        rig.drive_to(3.2, |rig| {
            let face = rig.fixture.lethal_in(Area::new([3.45, 3.6], [3.8, 4.2]));
            assert!(face.len() >= 8, "{plugin} at {}", rig.position.x);
        });
    }
}

#[test]
fn a_clearing_source_with_the_floor_in_it_clears_what_a_marking_source_above_the_floor_saw() {
    for plugin in ["VoxelLayer", "ObstacleLayer"] {
        let layers = format!(
            "plugins: [static_layer, layer], layer: {{plugin: 'nav2_costmap_2d::{plugin}', \
             min_obstacle_height: -0.2, origin_z: -0.1, observation_sources: marks clears, \
             marks: {{topic: points, data_type: PointCloud2, min_obstacle_height: 0.05}}, \
             clears: {{topic: points, data_type: PointCloud2, min_obstacle_height: -0.2, \
             marking: false, clearing: true}}}}"
        );
        let tall_box = Terrain::with_box(Area::new([3.0, 3.2], [3.8, 4.2]), 0.25);
        let mut rig = Rig::on(
            nav2(&layers).with_map(&hall([])),
            tall_box,
            Mounting::default(),
        );
        rig.cloud_sources = vec![0, 1];
        rig.look();
        assert!(rig.marks().len() >= 8, "{plugin}");
        rig.terrain = Terrain::default();
        rig.look();
        assert_eq!(rig.marks().len(), 0, "{plugin}");
    }
}

#[test]
fn a_level_lidar_does_not_mark_a_ramp_that_the_camera_shows_but_marks_a_crate_on_it() {
    for (slope, is_localised_in_3d) in [(0.1, false), (-0.1, false), (0.1, true), (-0.1, true)] {
        let mounting = Mounting {
            is_localised_in_3d,
            ..Mounting::default()
        };
        let mut rig = Rig::new(Terrain::with_ramp(4.0, 3.0, slope), mounting, &[]);
        rig.scan_source = Some(1);
        rig.drive_to(7.5, |rig| {
            assert_eq!(rig.marks().len(), 0, "{slope} at {}", rig.position.x)
        });
        rig.position.x = 4.5;
        (0..30).for_each(|_| rig.look());
        // Only the lidar sees the crate, while the camera's last cloud still shows the ramp.
        rig.cloud_sources.clear();
        rig.terrain
            .boxes
            .push((Area::new([6.0, 6.3], [3.8, 4.4]), 0.4));
        rig.look();
        assert!(
            rig.marks().len() >= 6 && rig.false_marks().is_empty(),
            "{slope}"
        );
    }
}

#[test]
fn while_the_costmap_is_behind_a_cloud_stops_the_robot_for_a_box_but_not_for_the_floor() {
    for (terrain, stops) in [
        (Terrain::with_ramp(3.0, 2.0, 0.1), false),
        (low_box(), true),
    ] {
        let mut rig = Rig::new(Terrain::default(), Mounting::default(), &[]);
        rig.look();
        rig.fixture.send_goal(9.0, 4.0);
        rig.fixture.job_duration =
            Box::new(|worker| if worker == Worker::Costmap { 0.6 } else { 0.0 });
        rig.terrain = terrain;
        for _ in 0..4 {
            rig.look();
        }
        assert_eq!(
            (rig.marks().len(), rig.fixture.path().is_empty()),
            (0, stops)
        );
    }
}

#[test]
fn a_camera_that_is_over_a_ramp_while_the_wheels_are_not_marks_nothing() {
    for start_x in [3.8, 4.0, 4.2, 4.4, 4.6, 4.8] {
        let mounting = Mounting {
            sensor: CloudSensor::Camera { pitch_deg: 23.0 },
            ahead: 0.5,
            ..Mounting::default()
        };
        let mut rig = Rig::new(Terrain::with_ramp(5.0, 1.5, 0.1), mounting, &[]);
        rig.position.x = start_x;
        // The steps are those of a slow camera, whose last cloud helps little as the robot tilts.
        while rig.position.x < 7.0 {
            rig.look();
            assert_eq!(
                rig.marks().len(),
                0,
                "from {start_x}, at {}",
                rig.position.x
            );
            rig.position.x += 0.15;
        }
    }
}

#[test]
fn a_cloud_that_does_not_mark_hides_no_hit_of_the_lidar() {
    let values = [("camera.marking", false.into())];
    let mut rig = Rig::new(
        Terrain::with_ramp(2.3, 3.0, 0.1),
        Mounting::default(),
        &values,
    );
    rig.scan_source = Some(1);
    rig.look();
    assert!(!rig.marks().is_empty());
}

#[test]
fn a_3d_lidar_that_stands_still_clears_a_person_who_has_left_from_close_by() {
    for plugin in ["VoxelLayer", "ObstacleLayer"] {
        let person = Terrain::with_box(Area::new([3.3, 3.6], [3.8, 4.2]), 1.8);
        let mounting = Mounting {
            sensor: CloudSensor::Lidar3d,
            height: 0.5,
            ..Mounting::default()
        };
        let mut rig = Rig::new(person, mounting, &[("camera.plugin", plugin.into())]);
        // The rays that are above the horizon need this wall to end on.
        rig.terrain
            .boxes
            .push((Area::new([7.0, 7.1], [0.0, 8.0]), 3.0));
        rig.look();
        assert!(!rig.marks().is_empty());
        rig.terrain.boxes.remove(0);
        (0..30).for_each(|_| rig.look());
        assert_eq!(rig.marks().len(), 0, "{plugin}");
    }
}

#[test]
fn a_robot_that_is_dropped_into_its_world_does_not_mark_the_floor() {
    let mut rig = Rig::new(Terrain::default(), Mounting::default(), &[]);
    rig.height_in_air = 0.2;
    rig.look();
    rig.height_in_air = 0.0;
    rig.look();
    assert_eq!(rig.marks().len(), 0);
}

#[test]
fn a_low_box_keeps_its_marks_while_the_robot_stops_beside_it_and_drives_around_it() {
    for_each_seed(|rng| {
        let area = Area::new([4.6, 5.0], [3.75, 4.25]);
        let mounting = Mounting {
            sensor: CloudSensor::Camera { pitch_deg: 23.0 },
            height: 0.5,
            ahead: 0.45,
            ..Mounting::default()
        };
        let mut rig = Rig::new(Terrain::with_box(area, 0.12), mounting, &[]);
        let swerve_x = random_between(rng, 2.8, 3.4);
        let mut stop_x = random_between(rng, 3.3, 4.2);
        let mut marked: Vec<Xy> = Vec::new();
        while rig.position.x < 5.2 {
            rig.look();
            if rig.position.x > stop_x {
                (0..30).for_each(|_| rig.look());
                stop_x = f64::INFINITY;
            }
            let marks = rig.fixture.lethal_in(Area::new([4.65, 4.95], [3.8, 4.2]));
            if let Some(lost) = marked.iter().find(|mark| !marks.contains(mark)) {
                return Some(format!("{lost:.2?} is lost at {:.2?}", rig.position));
            }
            marked = marks;
            let is_swerving = rig.position.x > swerve_x && rig.position.y > 3.2;
            let target_yaw = if is_swerving { -0.7 } else { 0.0 };
            rig.yaw += (target_yaw - rig.yaw).clamp(-0.15, 0.15);
            rig.position += direction(rig.yaw) * 0.1;
        }
        (marked.len() < 40).then(|| format!("only {} cells are marked", marked.len()))
    });
}
