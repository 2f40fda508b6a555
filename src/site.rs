//! `Site`: a map that changes, for a program that embeds the planner as a library.

use std::sync::Arc;

use nalgebra::{Point3, Vector3};

use crate::block_astar::Limits;
use crate::config::Settings;
use crate::costmap::{CostFloor, Costmap, KeptMarks, LayeredCostmap, Observation, Zone};
use crate::formats::{FileError, ZoneError, check_zones};
use crate::grid::{MapError, OccupancyMap, Patch, Pose};
use crate::params::Params;
use crate::planner::{Planner, build_landmarks};

/// A map with its zones, its patches and what sensors have seen on it.
///
/// ```
/// use astar_planner::{MapFile, Params, Planner, Point, Pose, Request, Sighting, Site};
///
/// let params = Params::load("config/planner.yaml")?;
/// let mut site = Site::new(MapFile::load("config/sim/warehouse.yaml")?.map, &params)?;
/// let mut planner = Planner::default();
/// let robot = Pose::new(1.0, 0.8, 0.0);
/// let request = Request::new(robot, Point::new(8.0, 0.8));
/// let first = planner.plan(&site.costmap(), &params, &request)?;
///
/// // The lidar hits something on that path.
/// let hit = first.poses[40];
/// let lidar = [1.0, 0.8, 0.2];
/// site.observe("scan", &Sighting::new(0.0, robot, lidar).hits(&[[hit.x, hit.y, 0.2]]))?;
/// let costmap = site.costmap();
/// assert_eq!(costmap.cost_at(hit.position()), Some(254));
/// assert!(costmap.blocked_poses(&params, &first.poses).contains(&40));
///
/// let second = planner.plan(&costmap, &params, &request)?;
/// assert!(costmap.blocked_poses(&params, &second.poses).is_empty());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Site {
    layered: LayeredCostmap,
    /// The topic of each observation source.
    topics: Vec<String>,
}

/// One reading of a sensor. Its points are x, y and height in the map's frame, in metres.
#[derive(Clone, Copy, Debug)]
pub struct Sighting<'a> {
    seconds: f64,
    robot: Pose,
    sensor: [f64; 3],
    hits: &'a [[f64; 3]],
    misses: &'a [[f64; 3]],
}

/// Why a sighting was refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct SightingError(String);

impl<'a> Sighting<'a> {
    /// A reading with no rays yet. `seconds` is its time, on any clock that all sightings share.
    /// `robot` and `sensor` are where those were at that time.
    pub fn new(seconds: f64, robot: Pose, sensor: [f64; 3]) -> Self {
        Self {
            seconds,
            robot,
            sensor,
            hits: &[],
            misses: &[],
        }
    }

    /// Sets the points at which rays hit something. Points that are not finite are skipped.
    #[must_use]
    pub fn hits(self, hits: &'a [[f64; 3]]) -> Self {
        Self { hits, ..self }
    }

    /// Sets the far ends of the rays that hit nothing.
    #[must_use]
    pub fn misses(self, misses: &'a [[f64; 3]]) -> Self {
        Self { misses, ..self }
    }

    fn check(&self) -> Result<(), SightingError> {
        let Self {
            seconds,
            robot,
            sensor,
            ..
        } = self;
        let mut coordinates = [robot.x, robot.y, robot.yaw].into_iter().chain(*sensor);
        if seconds.is_finite() && coordinates.all(|coordinate| coordinate.abs() <= 1e9) {
            return Ok(());
        }
        Err(SightingError(format!(
            "the time {seconds}, the robot {robot:?} and the sensor {sensor:?} must be finite, and \
             places within 1e9 m of zero"
        )))
    }

    /// The vector from the sensor to each of the points that is finite.
    fn rays_to(&self, points: &[[f64; 3]]) -> Vec<Vector3<f32>> {
        points
            .iter()
            .map(|&point| (Point3::from(point) - Point3::from(self.sensor)).cast::<f32>())
            .filter(|ray| ray.norm().is_finite())
            .collect()
    }
}

impl Site {
    /// Reads the `keepout_file` and the `zones_file` that `params` name. The robot's size, the
    /// inflation and the sensors are fixed here.
    ///
    /// # Errors
    /// If either file cannot be used.
    pub fn new(map: OccupancyMap, params: &Params) -> Result<Self, FileError> {
        let settings = Settings::with_zones(params)?;
        let layered = settings.layered_costmap(Arc::new(map));
        Ok(Self {
            layered,
            topics: params
                .layer_config()
                .sources
                .iter()
                .map(|source| source.topic.clone())
                .collect(),
        })
    }

    /// Replaces the map and its patches. Zones and marks stay where they are in the world.
    pub fn set_map(&mut self, map: OccupancyMap) {
        self.layered.replace_single_map(Arc::new(map));
    }

    /// Overwrites a rectangle of the map.
    ///
    /// # Errors
    /// If the rectangle is not inside the map, or the data has another size.
    pub fn patch(&mut self, patch: &Patch) -> Result<(), MapError> {
        // The result is `None` only for a layer with no map, and a site always has one.
        self.layered.patch_map(0, patch).unwrap_or(Ok(()))
    }

    /// Replaces all zones, including those of `zones_file`. The mask of `keepout_file` stays.
    ///
    /// ```
    /// use astar_planner::{MapFile, Params, Point, Site, Zone};
    ///
    /// let mut site = Site::new(MapFile::load("config/sim/warehouse.yaml")?.map, &Params::default())?;
    /// let corners = [Point::new(3.0, 0.5), Point::new(5.0, 0.5), Point::new(4.0, 1.2)];
    /// site.set_zones(&[Zone::new("spill", &corners).keepout()])?;
    /// assert_eq!(site.costmap().cost_at(Point::new(4.0, 0.8)), Some(254));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If a zones file with these zones would be refused. The old zones then stay.
    pub fn set_zones(&mut self, zones: &[Zone]) -> Result<(), ZoneError> {
        self.layered.set_zones(&check_zones(zones)?);
        Ok(())
    }

    /// Marks the hits and clears what the rays pass through, by the settings of the source that has
    /// this topic. The default one is `scan`. Marks do not expire by themselves.
    ///
    /// # Errors
    /// If no source has the topic, or the time, the robot or the sensor is not a number in range.
    pub fn observe(&mut self, topic: &str, sighting: &Sighting) -> Result<(), SightingError> {
        sighting.check()?;
        if !self.topics.iter().any(|known| known == topic) {
            return Err(SightingError(format!(
                "no source has the topic {topic:?}; the topics are {:?}",
                self.topics
            )));
        }
        let observation = Observation {
            time: sighting.seconds,
            origin: sighting.sensor.into(),
            robot: sighting.robot,
            hits: sighting.rays_to(sighting.hits),
            misses: sighting.rays_to(sighting.misses),
            ..Observation::default()
        };
        for (source, source_topic) in self.topics.iter().enumerate() {
            if source_topic == topic {
                let observation = observation.clone();
                self.layered.observe(Observation {
                    source,
                    ..observation
                });
            }
        }
        Ok(())
    }

    /// Removes all that sensors have seen.
    pub fn clear_marks(&mut self) {
        self.layered.clear_marks(|_| true, &KeptMarks::default());
    }

    /// Like [`Planner::prepare`], for a site that has marks. The tables account for those marks, which
    /// makes plans among them faster. They serve this site's later costmaps, with any new marks, until
    /// one of the present marks is cleared or another cost falls.
    pub fn prepare(&mut self, planner: &mut Planner, params: &Params) {
        let snapshot = self.costmap();
        let tables = self.layered.static_costs().and_then(|static_costs| {
            let mut costs = static_costs.costs();
            let floor = CostFloor::build_and_apply(&mut costs, vec![snapshot]);
            build_landmarks(&costs, floor, params, Limits::NONE)
        });
        planner.use_landmarks(tables);
    }

    /// The costs as they are now. They never change, so any thread can plan on them. Only what
    /// has changed since the last call is inflated again.
    pub fn costmap(&mut self) -> Arc<Costmap> {
        self.layered.costmap_of_single_map()
    }
}
