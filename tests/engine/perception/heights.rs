//! Heights count from the floor under the robot.

use astar_planner::Pose;
use astar_planner::internal::engine::{StampedPose, TransformStamped};

use super::rig::{Mounting, Rig};
use super::terrain::Terrain;
use crate::fixture::{Fixture, hall, nav2};
use crate::sim::geometry::Area;

fn pallet(height: f64) -> Terrain {
    Terrain::with_box(Area::new([3.52, 4.3], [3.4, 4.59]), height)
}

fn lidar_marks(fixture: Fixture, mounting: Mounting) -> usize {
    let mut rig = Rig::on(fixture, pallet(0.5), mounting);
    rig.cloud_sources.clear();
    rig.scan_source = Some(0);
    rig.look();
    rig.marks().len()
}

#[test]
fn a_lidar_sees_the_same_wherever_the_map_has_its_zero_and_however_high_the_base_frame_is() {
    let layers = "obstacle_layer: {observation_sources: scan, scan: {max_obstacle_height: 2.0}}";
    for (base_z, axle_height) in [(0.0, 0.0), (3.0, 0.0), (-0.3, 0.0), (-5.0, 0.0), (0.0, 0.3)] {
        let mounting = Mounting {
            axle_height,
            base_z,
            ..Mounting::default()
        };
        for fixture in [
            Fixture::new(&hall([]), &[]),
            nav2(layers).with_map(&hall([])),
        ] {
            assert_eq!(lidar_marks(fixture, mounting.clone()), 13, "{mounting:?}");
        }
    }
}

#[test]
fn the_heights_in_a_nav2_file_count_from_the_maps_zero_while_the_base_frame_is_near_it() {
    // The lidar is 0.2 m above the base frame.
    let layers = "obstacle_layer: {observation_sources: scan, scan: {min_obstacle_height: 0.3}}";
    for (base_z, marks) in [(0.0, 0), (0.2, 13), (0.4, 0)] {
        let mounting = Mounting {
            base_z,
            ..Mounting::default()
        };
        assert_eq!(
            lidar_marks(nav2(layers).with_map(&hall([])), mounting),
            marks,
            "{base_z}"
        );
    }
}

#[test]
fn a_low_pallet_is_marked_with_the_base_frame_at_the_axle() {
    for values in [&[][..], &[("camera.min_obstacle_height", 0.05.into())]] {
        let mounting = Mounting {
            axle_height: 0.15,
            ..Mounting::default()
        };
        let mut rig = Rig::new(pallet(0.14), mounting, values);
        rig.look();
        assert!(
            rig.marks().len() > 100 && rig.false_marks().is_empty(),
            "{values:?}"
        );
    }
}

#[test]
fn a_lidar_that_is_mounted_above_the_default_height_limit_marks() {
    let mut fixture = Fixture::new(&hall([]), &[]);
    let mut pose = StampedPose::flat("base_link", Pose::default());
    pose.position.z = 2.4;
    fixture.engine.handle_transform(&TransformStamped {
        child: "laser".into(),
        pose,
        is_static: true,
    });
    fixture.send_scan(0, [1.5]);
    fixture.step();
    assert_eq!(
        fixture.lethal_in(Area::new([2.0, 3.0], [0.5, 1.5])).len(),
        1
    );
}
