//! Times a depth camera's cloud, from its message to a new snapshot, beside nalgebra's transform of
//! the same points.

#[path = "../tests/reference/mod.rs"]
mod reference;

use std::hint::black_box;
use std::time::{Duration, Instant};

use astar_planner::Pose;
use astar_planner::internal::engine::{
    Engine, Now, Output, PointCloud, PointField, SensorData, SensorMessage, StampedPose,
    TransformStamped,
};
use nalgebra::{Isometry3, Point3, Translation3, UnitQuaternion, Vector3};
use reference::{map_of, params, quantile};

/// The corners of a table and its legs, a sofa, a shelf and a box, in a room of 6 × 5 × 2.6 m.
const FURNITURE: [[[f32; 3]; 2]; 8] = [
    [[2.4, 1.6, 0.7], [3.4, 3.0, 0.75]],
    [[2.4, 1.6, 0.0], [2.46, 1.66, 0.7]],
    [[2.4, 2.94, 0.0], [2.46, 3.0, 0.7]],
    [[3.34, 1.6, 0.0], [3.4, 1.66, 0.7]],
    [[3.34, 2.94, 0.0], [3.4, 3.0, 0.7]],
    [[2.2, 3.6, 0.0], [4.2, 4.5, 0.8]],
    [[2.6, 0.6, 0.0], [4.4, 1.0, 1.9]],
    [[1.9, 2.7, 0.0], [2.2, 3.1, 0.25]],
];
const ROOM: [[f32; 3]; 2] = [[0.0; 3], [6.0, 5.0, 2.6]];

fn main() {
    println!(
        "\n| A 640 × 480 cloud in a voxel layer, ms | to a snapshot | nalgebra's transform | ratio |"
    );
    println!("| --- | --- | --- | --- |");
    for side in [400, 10_000] {
        let [ours, theirs] = median_ms(side);
        println!(
            "| {side} × {side} cells | {ours:.2} | {theirs:.2} | {:.1} |",
            ours / theirs
        );
    }
}

/// The camera pans, and the box is there in every other image, so that each one marks and clears.
fn median_ms(side: i32) -> [f64; 2] {
    let mut engine = Engine::new(
        params(&[
            ("observation_sources", "camera".into()),
            ("camera.data_type", "PointCloud2".into()),
            ("camera.min_obstacle_height", 0.05.into()),
            ("landmarks", 0.into()),
        ])
        .into(),
    );
    engine.handle_map(
        0,
        "map",
        map_of(side, side, |x, y| x % 125 == 0 && y % 100 < 50),
    );
    let pose = StampedPose::flat("map", Pose::new(1.0, 2.5, 0.0));
    engine.handle_transform(&TransformStamped {
        child: "base_link".into(),
        pose,
        is_static: true,
    });
    let views: Vec<_> = (0..8u8).map(view).collect();
    let (mut times, mut transformed) = ([Vec::new(), Vec::new()], Vec::new());
    for (number, (map_from_camera, points, cloud)) in (0..).zip(views.iter().cycle().take(200)) {
        let stamp = Duration::from_millis(1 + 66 * number);
        let (position, orientation) = (
            map_from_camera.translation.vector.cast(),
            map_from_camera.rotation.cast().into_inner(),
        );
        let reading = SensorMessage {
            frame: "camera".into(),
            stamp,
            data: SensorData::PointCloud(cloud.clone()),
        };
        engine.set_time(Now {
            ros: stamp,
            steady: stamp,
        });
        let pose = StampedPose {
            frame: "map".into(),
            stamp,
            position,
            orientation,
        };
        engine.handle_transform(&TransformStamped {
            child: "camera".into(),
            pose,
            is_static: false,
        });

        let began = Instant::now();
        engine.handle_sensor_message(0, reading);
        for output in engine.poll() {
            if let Output::Run(job) = output {
                engine.handle_job_result(job.run(&Duration::default));
            }
        }
        times[0].push(began.elapsed().as_secs_f64() * 1e3);

        transformed.clear();
        let began = Instant::now();
        transformed.extend(
            black_box(points)
                .iter()
                .map(|point| map_from_camera * point),
        );
        black_box(&transformed);
        times[1].push(began.elapsed().as_secs_f64() * 1e3);
    }
    let costmap = &engine.snapshot().unwrap().costmap;
    assert_eq!(
        costmap.rows().nth(46).unwrap()[48],
        254,
        "the table's edge is marked"
    );
    times.map(|times| quantile(&times, 0.5))
}

fn view(number: u8) -> (Isometry3<f32>, Vec<Point3<f32>>, PointCloud) {
    let optical = UnitQuaternion::from_quaternion(nalgebra::Quaternion::new(0.5, -0.5, 0.5, -0.5));
    let turn = UnitQuaternion::from_euler_angles(0.0, 0.15, 0.03 * f32::from(number) - 0.1);
    let map_from_camera = Translation3::new(1.0, 2.5, 0.9) * turn * optical;
    let (eye, furniture) = (
        map_from_camera.translation.vector,
        &FURNITURE[..7 + usize::from(number % 2)],
    );
    let point = |pixel: u32| {
        let ray = Vector3::new(
            (pixel % 640) as f32 - 319.5,
            (pixel / 640) as f32 - 239.5,
            340.0,
        ) / 340.0;
        let span = |corners: &[[f32; 3]; 2]| {
            let [a, b] = corners.map(|corner| {
                (Vector3::from(corner) - eye).component_div(&(map_from_camera * ray))
            });
            (a.inf(&b).max(), a.sup(&b).min())
        };
        let hits = furniture
            .iter()
            .map(span)
            .filter(|&(enters, leaves)| 0.0 < enters && enters <= leaves);
        Point3::from(ray * hits.map(|(enters, _)| enters).fold(span(&ROOM).1, f32::min))
    };
    let points: Vec<Point3<f32>> = (0..640 * 480).map(point).collect();
    let fields = [("x", 0), ("y", 4), ("z", 8)].map(|(name, offset)| PointField {
        name: name.into(),
        offset,
        datatype: 7,
    });
    let data = points
        .iter()
        .flat_map(|point| [point.x, point.y, point.z, 0.0])
        .flat_map(f32::to_le_bytes)
        .collect();
    let cloud = PointCloud {
        width: 640,
        height: 480,
        fields: fields.into(),
        is_bigendian: false,
        point_step: 16,
        row_step: 16 * 640,
        data,
    };
    (map_from_camera, points, cloud)
}
