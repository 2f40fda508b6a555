//! Times how long a depth camera's point cloud takes to become a new costmap snapshot. The baseline
//! is the time that nalgebra takes only to transform the same points into the map's frame.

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

/// An axis-aligned cuboid: its lowest and its highest corner, each as `[x, y, z]` in metres.
type Cuboid = [[f32; 3]; 2];

/// A table top, its four legs, a sofa, a shelf and, last, a small box.
const FURNITURE: [Cuboid; 8] = [
    [[2.4, 1.6, 0.7], [3.4, 3.0, 0.75]],
    [[2.4, 1.6, 0.0], [2.46, 1.66, 0.7]],
    [[2.4, 2.94, 0.0], [2.46, 3.0, 0.7]],
    [[3.34, 1.6, 0.0], [3.4, 1.66, 0.7]],
    [[3.34, 2.94, 0.0], [3.4, 3.0, 0.7]],
    [[2.2, 3.6, 0.0], [4.2, 4.5, 0.8]],
    [[2.6, 0.6, 0.0], [4.4, 1.0, 1.9]],
    [[1.9, 2.7, 0.0], [2.2, 3.1, 0.25]],
];
/// The room that contains the furniture and the camera.
const ROOM: Cuboid = [[0.0; 3], [6.0, 5.0, 2.6]];
const FOCAL_LENGTH_PX: f32 = 340.0;
/// The time between two clouds, for a camera at about 15 Hz.
const CLOUD_PERIOD_MS: u64 = 66;
/// The `datatype` of a 32-bit float in `sensor_msgs/PointField`.
const FLOAT32: u8 = 7;
/// The cost of a cell that contains an obstacle.
const LETHAL: u8 = 254;

fn main() {
    println!(
        "\n| A 640 × 480 cloud in a voxel layer, ms | to a snapshot | nalgebra's transform | ratio |"
    );
    println!("| --- | --- | --- | --- |");
    for side_cells in [400, 10_000] {
        let [engine_ms, baseline_ms] = median_ms(side_cells);
        println!(
            "| {side_cells} × {side_cells} cells | {engine_ms:.2} | {baseline_ms:.2} | {:.1} |",
            engine_ms / baseline_ms
        );
    }
}

/// Sends 200 clouds to an engine with a square map. Returns the engine's median time for a cloud,
/// and then the baseline's.
fn median_ms(side_cells: i32) -> [f64; 2] {
    let mut engine = Engine::new(
        params(&[
            ("observation_sources", "camera".into()),
            ("camera.data_type", "PointCloud2".into()),
            ("landmarks", 0.into()),
        ])
        .into(),
    );
    engine.handle_map(
        0,
        "map",
        map_of(side_cells, side_cells, |x, y| x % 125 == 0 && y % 100 < 50),
    );
    let pose = StampedPose::flat("map", Pose::new(1.0, 2.5, 0.0));
    engine.handle_transform(&TransformStamped {
        child: "base_link".into(),
        pose,
        is_static: true,
    });
    let views: Vec<_> = (0..8u8).map(render_view).collect();
    let mut engine_ms = Vec::new();
    let mut baseline_ms = Vec::new();
    let mut transformed = Vec::new();
    for (index, (map_from_camera, points, cloud)) in (0..).zip(views.iter().cycle().take(200)) {
        let stamp = Duration::from_millis(1 + CLOUD_PERIOD_MS * index);
        let position = map_from_camera.translation.vector.cast();
        let orientation = map_from_camera.rotation.cast().into_inner();
        let message = SensorMessage {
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

        let started = Instant::now();
        engine.handle_sensor_message(0, message);
        for output in engine.poll() {
            if let Output::Run(job) = output {
                engine.handle_job_result(job.run(&Duration::default));
            }
        }
        engine_ms.push(started.elapsed().as_secs_f64() * 1e3);

        transformed.clear();
        let started = Instant::now();
        transformed.extend(
            black_box(points)
                .iter()
                .map(|point| map_from_camera * point),
        );
        black_box(&transformed);
        baseline_ms.push(started.elapsed().as_secs_f64() * 1e3);
    }
    let costmap = &engine.snapshot().unwrap().costmap;
    assert_eq!(
        costmap.rows().nth(46).unwrap()[48],
        LETHAL,
        "the table's edge is marked"
    );
    [engine_ms, baseline_ms].map(|times| quantile(&times, 0.5))
}

/// Ray-casts one 640 × 480 depth image. Returns the camera's pose, the points in the camera's
/// frame, and those points as a message.
///
/// The camera pans as `index` rises, and the small box is present only in every other image, so
/// that each cloud both marks and clears cells.
fn render_view(index: u8) -> (Isometry3<f32>, Vec<Point3<f32>>, PointCloud) {
    // In a camera's optical frame, z points forwards, x to the right and y down.
    let body_from_optical =
        UnitQuaternion::from_quaternion(nalgebra::Quaternion::new(0.5, -0.5, 0.5, -0.5));
    let tilt_and_pan = UnitQuaternion::from_euler_angles(0.0, 0.15, 0.03 * f32::from(index) - 0.1);
    let map_from_camera = Translation3::new(1.0, 2.5, 0.9) * tilt_and_pan * body_from_optical;
    let camera_position = map_from_camera.translation.vector;
    let furniture = &FURNITURE[..7 + usize::from(index % 2)];
    let point_at_pixel = |pixel: u32| {
        let ray = Vector3::new(
            (pixel % 640) as f32 - 319.5,
            (pixel / 640) as f32 - 239.5,
            FOCAL_LENGTH_PX,
        ) / FOCAL_LENGTH_PX;
        // The slab method gives the depths at which the ray enters and leaves a cuboid.
        let entry_and_exit = |corners: &Cuboid| {
            let [a, b] = corners.map(|corner| {
                (Vector3::from(corner) - camera_position).component_div(&(map_from_camera * ray))
            });
            (a.inf(&b).max(), a.sup(&b).min())
        };
        let hits = furniture
            .iter()
            .map(entry_and_exit)
            .filter(|&(enters, leaves)| 0.0 < enters && enters <= leaves);
        // The ray ends at the nearest piece of furniture, or else where it leaves the room.
        Point3::from(
            ray * hits
                .map(|(enters, _)| enters)
                .fold(entry_and_exit(&ROOM).1, f32::min),
        )
    };
    let points: Vec<Point3<f32>> = (0..640 * 480).map(point_at_pixel).collect();
    let fields = [("x", 0), ("y", 4), ("z", 8)].map(|(name, offset)| PointField {
        name: name.into(),
        offset,
        datatype: FLOAT32,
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
