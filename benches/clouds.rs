//! Times how long a depth camera's point cloud takes to become a new costmap snapshot. The baseline
//! is the time that nalgebra takes only to transform the same points into the map's frame.

#[path = "../tests/reference/mod.rs"]
mod reference;

use std::hint::black_box;
use std::time::{Duration, Instant};

use astar_planner::internal::engine::{
    Engine, Now, Output, PointCloud, PointField, SensorData, SensorMessage, StampedPose,
    TransformStamped,
};
use astar_planner::{Pose, Value};
use nalgebra::{Isometry3, Point3, Translation3, UnitQuaternion, Vector3};
use reference::{map_of, params, quantile};

/// An axis-aligned cuboid: its lowest and its highest corner, each as `[x, y, z]` in metres.
type Cuboid = [[f32; 3]; 2];

/// A sensor's pose, the points in its frame, and those points as a message.
type View = (Isometry3<f32>, Vec<Point3<f32>>, PointCloud);
/// A row of the table: its name, the map's side in cells, the clouds, and further parameters.
type Case<'a> = (&'a str, i32, &'a [View], &'a [(&'a str, Value)]);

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
    let room: Vec<View> = (0..8).map(render_room).collect();
    let fixed_height = [("camera.min_obstacle_height", 0.05.into())];
    let marked_ground = [
        ("camera.min_obstacle_height", (-0.1).into()),
        ("camera.obstacle_max_range", 10.0.into()),
        ("camera.raytrace_max_range", 10.0.into()),
    ];
    let open_ground: Vec<View> = (0..8).map(scatter_over_ground).collect();
    let cases: [Case; 4] = [
        ("A room, 400 × 400 cells", 400, &room, &[]),
        ("A room, 10,000 × 10,000 cells", 10_000, &room, &[]),
        ("A room, with a fixed height", 400, &room, &fixed_height),
        (
            "Ground that is marked for 10 m",
            400,
            &open_ground,
            &marked_ground,
        ),
    ];
    for (name, side_cells, views, values) in cases {
        let [engine_ms, baseline_ms] = median_ms(side_cells, views, values);
        println!(
            "| {name} | {engine_ms:.2} | {baseline_ms:.2} | {:.1} |",
            engine_ms / baseline_ms
        );
    }
}

/// Sends 200 clouds to an engine with a square map. Returns the engine's median time for a cloud,
/// and then the baseline's.
fn median_ms(side_cells: i32, views: &[View], values: &[(&str, Value)]) -> [f64; 2] {
    let camera = [
        ("observation_sources", "camera".into()),
        ("camera.data_type", "PointCloud2".into()),
        ("landmarks", 0.into()),
    ];
    let mut engine = Engine::new(params(&[&camera, values].concat()).into());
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
    let table_edge = costmap.rows().nth(46).unwrap()[48];
    let under_second_sensor = costmap.rows().nth(200).unwrap()[200];
    assert!(
        table_edge == LETHAL || under_second_sensor == LETHAL,
        "nothing is marked"
    );
    [engine_ms, baseline_ms].map(|times| quantile(&times, 0.5))
}

/// Ray-casts one 640 × 480 depth image.
///
/// The camera pans as `index` rises, and the small box is present only in every other image, so
/// that each cloud both marks and clears cells.
fn render_room(index: u8) -> View {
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
    view_of(
        map_from_camera,
        (0..640 * 480).map(point_at_pixel).collect(),
    )
}

/// As many points as the camera has, scattered at random over the ground within 10 m of the sensor.
/// Each cloud misses some of the cells that the last one marked, so it has to clear them.
fn scatter_over_ground(index: u8) -> View {
    let mut rng = fastrand::Rng::with_seed(index.into());
    let point = |_| {
        let (sin, cos) = (rng.f32() * std::f32::consts::TAU).sin_cos();
        let range_m = 10.0 * rng.f32();
        Point3::new(range_m * cos, range_m * sin, -0.9)
    };
    view_of(
        Isometry3::translation(10.0, 10.0, 0.9),
        (0..640 * 480).map(point).collect(),
    )
}

fn view_of(map_from_camera: Isometry3<f32>, points: Vec<Point3<f32>>) -> View {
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
