//! A robot with a 3D sensor and a lidar, which a test places on a `Terrain`.

use astar_planner::Value;
use astar_planner::internal::engine::{
    PointCloud, PointField, Scan, SensorData, StampedPose, TransformStamped,
};
use fastrand::Rng;
use nalgebra::{Isometry3, Point3, Translation3, UnitQuaternion, Vector3};

use super::terrain::Terrain;
use crate::fixture::{Fixture, hall};
use crate::sim::geometry::{Area, Xy, direction, noise, xy};

const LIDAR_HEIGHT: f64 = 0.2;
const HALF_WHEELBASE: f64 = 0.2;
const MAX_RANGE: f64 = 8.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CloudSensor {
    /// A depth camera of 87° × 58°, which looks down by this many degrees.
    Camera { pitch_deg: f64 },
    /// A lidar with 16 rings from 15° below the horizon to 15° above it.
    Lidar3d,
}

#[derive(Clone, Debug)]
pub struct Mounting {
    pub sensor: CloudSensor,
    /// The cloud sensor's height above the floor.
    pub height: f64,
    /// How far it is ahead of the robot's origin.
    pub ahead: f64,
    /// The roll and the pitch by which that sensor is off its transform, in degrees.
    pub error_deg: [f64; 2],
    /// The base frame's height above the floor.
    pub axle_height: f64,
    /// The z of the base frame in the map, on the level floor.
    pub base_z: f64,
    /// Whether TF has the robot's height and tilt on a ramp. Most robots are localised in 2D.
    pub is_localised_in_3d: bool,
}

impl Default for Mounting {
    fn default() -> Self {
        Self {
            sensor: CloudSensor::Camera { pitch_deg: 15.0 },
            height: 0.45,
            ahead: 0.0,
            error_deg: [0.0; 2],
            axle_height: 0.0,
            base_z: 0.0,
            is_localised_in_3d: false,
        }
    }
}

pub struct Rig {
    pub fixture: Fixture,
    pub terrain: Terrain,
    pub mounting: Mounting,
    pub position: Xy,
    pub yaw: f64,
    /// How far the wheels are above the floor. TF does not show it.
    pub height_in_air: f64,
    /// The sources that get each cloud, and the source that gets each scan.
    pub cloud_sources: Vec<usize>,
    pub scan_source: Option<usize>,
    rng: Rng,
}

impl Rig {
    /// A robot whose camera is declared with only its type, and with these further parameters.
    pub fn new(terrain: Terrain, mounting: Mounting, values: &[(&str, Value)]) -> Self {
        let camera = [
            ("observation_sources", "camera".into()),
            ("camera.data_type", "PointCloud2".into()),
        ];
        let fixture = Fixture::new(&hall([]), &[&camera, values].concat());
        Self::on(fixture, terrain, mounting)
    }

    /// The robot stands at (2, 4) and faces along x. Its clouds go to the first source.
    pub fn on(mut fixture: Fixture, terrain: Terrain, mounting: Mounting) -> Self {
        fixture.robot = None;
        Self {
            fixture,
            terrain,
            mounting,
            position: xy(2.0, 4.0),
            yaw: 0.0,
            height_in_air: 0.0,
            cloud_sources: vec![0],
            scan_source: None,
            rng: Rng::with_seed(1),
        }
    }

    /// The pose of the point on the floor under the robot.
    fn true_pose(&self) -> Isometry3<f64> {
        let wheels = |angle| {
            [1.0, -1.0].map(|side| {
                let offset = direction(self.yaw + angle) * side * HALF_WHEELBASE;
                self.terrain.floor_z(self.position + offset)
            })
        };
        let [front, rear] = wheels(0.0);
        let [left, right] = wheels(std::f64::consts::FRAC_PI_2);
        let roll = (left - right).atan2(2.0 * HALF_WHEELBASE);
        let pitch = (rear - front).atan2(2.0 * HALF_WHEELBASE);
        Translation3::from(
            self.position
                .push(f64::midpoint(front, rear) + self.height_in_air),
        ) * UnitQuaternion::from_euler_angles(roll, pitch, self.yaw)
    }

    fn send_transform(&mut self, parent: &str, child: &str, pose: Isometry3<f64>) {
        let pose = StampedPose {
            frame: parent.into(),
            stamp: self.fixture.stamp(),
            position: pose.translation.vector,
            orientation: pose.rotation.into_inner(),
        };
        self.fixture.engine.handle_transform(&TransformStamped {
            child: child.into(),
            pose,
            is_static: parent != "map",
        });
    }

    /// Sends the transforms, one cloud and one scan.
    pub fn look(&mut self) {
        self.fixture.step();
        let Mounting {
            height,
            axle_height,
            base_z,
            ..
        } = self.mounting;
        let up = |metres: f64| Isometry3::translation(0.0, 0.0, metres);
        let base = if self.mounting.is_localised_in_3d {
            up(base_z - axle_height) * self.true_pose() * up(axle_height)
        } else {
            Isometry3::new(self.position.push(base_z), Vector3::z() * self.yaw)
        };
        self.send_transform("map", "base_link", base);
        let cloud_mount = Isometry3::translation(self.mounting.ahead, 0.0, height - axle_height);
        self.send_transform("base_link", "cloud", cloud_mount);
        self.send_transform("base_link", "level_lidar", up(LIDAR_HEIGHT - axle_height));
        if !self.cloud_sources.is_empty() {
            let cloud = self.cloud();
            for &source in &self.cloud_sources {
                self.fixture.send_sensor_data(
                    source,
                    "cloud",
                    SensorData::PointCloud(cloud.clone()),
                );
            }
            self.fixture.settle();
        }
        if let Some(source) = self.scan_source {
            let scan = SensorData::Scan(self.scan());
            self.fixture.send_sensor_data(source, "level_lidar", scan);
            self.fixture.settle();
        }
    }

    /// Drives along x, and looks every 5 cm. `check` is called after each look.
    pub fn drive_to(&mut self, x: f64, mut check: impl FnMut(&Self)) {
        while self.position.x < x {
            self.look();
            check(self);
            self.position.x += 0.05;
        }
    }

    fn scan(&self) -> Scan {
        let lidar = self.true_pose() * Translation3::new(0.0, 0.0, LIDAR_HEIGHT);
        let range = |degrees: u16| {
            let beam = direction(f64::from(degrees).to_radians()).push(0.0);
            self.terrain.cast(lidar * Point3::origin(), lidar * beam) as f32
        };
        Scan {
            angle_min: 0.0,
            angle_increment: 1f32.to_radians(),
            range_min: 0.05,
            range_max: 20.0,
            // Only the beams that the camera's view covers are sent.
            ranges: (0..30).map(range).collect(),
        }
    }

    fn rays(&self) -> Vec<Vector3<f64>> {
        let mut rays = Vec::new();
        match self.mounting.sensor {
            CloudSensor::Camera { pitch_deg } => {
                let pitch = UnitQuaternion::from_euler_angles(0.0, pitch_deg.to_radians(), 0.0);
                for row in -45..45 {
                    for column in -80..80 {
                        let ray = Vector3::new(84.0, f64::from(column), f64::from(row));
                        rays.push(pitch * ray.normalize());
                    }
                }
            }
            CloudSensor::Lidar3d => {
                for bearing in (0..720).map(|step| (f64::from(step) / 2.0).to_radians()) {
                    for elevation in (-15..=15).step_by(2) {
                        let rise = f64::from(elevation).to_radians().tan();
                        rays.push(direction(bearing).push(rise).normalize());
                    }
                }
            }
        }
        rays
    }

    fn cloud(&mut self) -> PointCloud {
        let [roll, pitch] = self.mounting.error_deg.map(f64::to_radians);
        let sensor = self.true_pose()
            * Translation3::new(self.mounting.ahead, 0.0, self.mounting.height)
            * UnitQuaternion::from_euler_angles(roll, pitch, 0.0);
        let mut data = Vec::new();
        for ray in self.rays() {
            let distance = self.terrain.cast(sensor * Point3::origin(), sensor * ray);
            if distance <= MAX_RANGE {
                let sigma = match self.mounting.sensor {
                    CloudSensor::Camera { .. } => 0.01 * distance,
                    CloudSensor::Lidar3d => 0.015,
                };
                let point = (ray * (distance + noise(&mut self.rng, sigma))).cast::<f32>();
                data.extend(point.iter().flat_map(|value| value.to_le_bytes()));
            }
        }
        let fields = [("x", 0), ("y", 4), ("z", 8)].map(|(name, offset)| PointField {
            name: name.into(),
            offset,
            datatype: 7,
        });
        PointCloud {
            width: data.len() as u32 / 12,
            height: 1,
            fields: fields.into(),
            point_step: 12,
            row_step: data.len() as u32,
            is_bigendian: false,
            data,
        }
    }

    /// The marked cells inside the hall.
    pub fn marks(&self) -> Vec<Xy> {
        self.fixture.lethal_in(Area::new([0.2, 11.8], [0.2, 7.8]))
    }

    /// The marks that are on no box. The margin allows for noise and for the size of a cell.
    pub fn false_marks(&self) -> Vec<Xy> {
        let boxes = &self.terrain.boxes;
        let mut marks = self.marks();
        marks.retain(|&mark| boxes.iter().all(|(area, _)| area.distance(mark) > 0.2));
        marks
    }
}
