//! Reads an incident, and checks everything in it.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;

use super::archive::{self, Files, MAX_PACKED_BYTES};
use super::document::{
    Document, GoalRecord, GridRecord, KeptPathRecord, LandmarkRecord, MarkRecord, ParametersRecord,
    PoseRecord, ResultRecord, TrackRecord, ValueRecord,
};
use super::{
    DOCUMENT_FILE, FORMAT_VERSION, LANDMARK_COSTS_FILE, LANDMARK_ZONES_FILE, MAP_FILE, MARKS_FILE,
    PARAMETERS_FILE, TRACK_FILE, ZONES_FILE, mask_file, pgm,
};
use crate::costmap::{CostmapContents, KeepoutMask, MAX_MARK_SOURCES, Zones};
use crate::engine::{History, SearchRequest};
use crate::formats::{FileError, expand_home, parse_zones};
use crate::grid::{Cell, Geometry, OccupancyMap, Point, Pose};
use crate::params::{Params, SavedParams, Value, parse_yaml};
use crate::planner::{GearChange, Goal, KeptPath, Plan};

/// The greatest value of the parameter `landmarks`.
const MAX_LANDMARK_TABLES: usize = 32;

/// An incident that has been read from its file.
pub struct SavedIncident {
    pub(crate) params: Params,
    pub(crate) contents: CostmapContents,
    pub(crate) request: SearchRequest,
    /// The robot's poses in the minute before the incident.
    pub(crate) track: Vec<Pose>,
    pub(super) planner_version: String,
    pub(super) result: ResultRecord,
    pub(super) landmarks: Option<SavedLandmarks>,
}

/// What the search's landmark tables were built from.
pub(super) struct SavedLandmarks {
    pub settings: LandmarkRecord,
    /// One cost for each cell of the map, row by row.
    pub costs: Vec<u8>,
    pub zones: Zones,
}

impl SavedIncident {
    /// # Errors
    /// If the file cannot be read, is too large, is cut off, has been edited, or has a later format.
    pub fn load(file: &Path) -> Result<Self, FileError> {
        read_archive(&expand_home(file))
            .and_then(|files| Self::from_files(&Reader(files)))
            .map_err(|cause| FileError::new(file, cause))
    }

    fn from_files(files: &Reader) -> Result<Self, String> {
        // A later format may have other checksums, so the version is checked first.
        let version_result = files.parse(DOCUMENT_FILE, format_version);
        if let Ok(version) = version_result
            && version > FORMAT_VERSION
        {
            return Err(format!(
                "the incident has format version {version}, and this program reads only up to \
                 version {FORMAT_VERSION}; use a newer astar-planner"
            ));
        }
        files.bytes(DOCUMENT_FILE)?;
        archive::check_checksums(&files.0)?;

        let document: Document = files.parse(DOCUMENT_FILE, serde_json::from_slice)?;
        let contents = read_contents(files, &document)?;
        let request = files.parse(DOCUMENT_FILE, |_| search_request(&document))?;
        let landmarks = document
            .landmarks
            .map(|settings| read_landmarks(files, settings, contents.map.geometry()));
        Ok(Self {
            params: files.parse(PARAMETERS_FILE, decode_parameters)?,
            track: files.parse(TRACK_FILE, decode_track)?,
            landmarks: landmarks.transpose()?,
            planner_version: document.planner_version,
            result: document.result,
            contents,
            request,
        })
    }
}

fn read_archive(path: &Path) -> Result<Files, String> {
    let file = File::open(path).map_err(|error| error.to_string())?;
    let metadata = file.metadata().map_err(|error| error.to_string())?;
    if metadata.is_dir() {
        return Err(
            "this is a folder; give one of the .tar.gz files that the node has saved".into(),
        );
    }
    if metadata.len() > MAX_PACKED_BYTES {
        let limit_mib = MAX_PACKED_BYTES >> 20;
        return Err(format!(
            "the incident is too large: it has over {limit_mib} MiB"
        ));
    }
    archive::unpack(BufReader::new(file))
}

/// The files of an incident.
struct Reader(Files);

impl Reader {
    fn bytes(&self, name: &str) -> Result<&[u8], String> {
        let bytes = self.0.get(name).map(Vec::as_slice);
        bytes.ok_or_else(|| format!("this is not a whole incident: it has no {name}"))
    }

    /// An error of `parse` gets the file's name in front.
    fn parse<'a, T, E: Display>(
        &'a self,
        name: &str,
        parse: impl FnOnce(&'a [u8]) -> Result<T, E>,
    ) -> Result<T, String> {
        parse(self.bytes(name)?).map_err(|cause| format!("{name}: {cause}"))
    }
}

fn format_version(bytes: &[u8]) -> serde_json::Result<u64> {
    #[derive(Deserialize)]
    struct Version {
        format_version: u64,
    }
    serde_json::from_slice(bytes).map(|version: Version| version.format_version)
}

fn read_contents(files: &Reader, document: &Document) -> Result<CostmapContents, String> {
    let map = files.parse(MAP_FILE, |bytes| occupancy_map(bytes, &document.map))?;
    let mut keepout_masks = Vec::new();
    for (index, mask) in document.masks.iter().enumerate() {
        keepout_masks.push(KeepoutMask {
            mask: files.parse(&mask_file(index), |bytes| occupancy_map(bytes, &mask.grid))?,
            is_graded: mask.is_graded,
            is_inflated: mask.is_inflated,
        });
    }
    Ok(CostmapContents {
        zones: files.parse(ZONES_FILE, decode_zones)?,
        marks: files.parse(MARKS_FILE, |bytes| decode_marks(bytes, map.geometry()))?,
        keepout_masks,
        map,
    })
}

fn read_landmarks(
    files: &Reader,
    settings: LandmarkRecord,
    geometry: &Geometry,
) -> Result<SavedLandmarks, String> {
    if settings.table_count > MAX_LANDMARK_TABLES {
        return Err(format!(
            "{DOCUMENT_FILE}: table_count is over {MAX_LANDMARK_TABLES}"
        ));
    }
    Ok(SavedLandmarks {
        settings,
        costs: files.parse(LANDMARK_COSTS_FILE, |bytes| pgm::decode(bytes, geometry))?,
        zones: files.parse(LANDMARK_ZONES_FILE, decode_zones)?,
    })
}

fn occupancy_map(bytes: &[u8], grid: &GridRecord) -> Result<Arc<OccupancyMap>, String> {
    let geometry = Geometry::new(grid.width, grid.height, grid.resolution, pose(grid.origin))
        .map_err(|error| error.to_string())?;
    let cells = bytemuck::cast_vec(pgm::decode(bytes, &geometry)?);
    let map = OccupancyMap::new(geometry, cells).map_err(|error| error.to_string())?;
    Ok(Arc::new(map))
}

fn decode_zones(bytes: &[u8]) -> Result<Zones, String> {
    let yaml = parse_yaml(&String::from_utf8_lossy(bytes)).map_err(|error| error.to_string())?;
    parse_zones(&yaml)
}

fn decode_marks(bytes: &[u8], geometry: &Geometry) -> Result<BTreeMap<String, Vec<Cell>>, String> {
    let mut marks: BTreeMap<String, Vec<Cell>> = BTreeMap::new();
    for record in csv::Reader::from_reader(bytes).deserialize() {
        let record: MarkRecord = record.map_err(|error| error.to_string())?;
        let cell = Cell::new(record.column, record.row);
        if !geometry.contains(cell) {
            return Err(format!(
                "the cell ({}, {}) is outside the map",
                cell.x, cell.y
            ));
        }
        marks.entry(record.source).or_default().push(cell);
        if marks.len() > MAX_MARK_SOURCES {
            return Err(format!("there are over {MAX_MARK_SOURCES} sources"));
        }
    }
    Ok(marks)
}

fn decode_track(bytes: &[u8]) -> csv::Result<Vec<Pose>> {
    let records = csv::Reader::from_reader(bytes).into_deserialize();
    let to_pose = |record: TrackRecord| Pose::new(record.x, record.y, record.yaw);
    records.map(|record| record.map(to_pose)).collect()
}

fn decode_parameters(bytes: &[u8]) -> Result<Params, String> {
    let record: ParametersRecord =
        parse_yaml(&String::from_utf8_lossy(bytes)).map_err(|error| error.to_string())?;
    let value = |record: ValueRecord| match record {
        ValueRecord::Bool(value) => Value::Bool(value),
        ValueRecord::Integer(value) => Value::Integer(value),
        ValueRecord::Float(value) => Value::Float(value),
        ValueRecord::Text(value) => Value::Text(value),
        ValueRecord::List(value) => Value::List(value),
    };
    let values = record.values.into_iter();
    let saved = SavedParams {
        values: values.map(|(name, record)| (name, value(record))).collect(),
        growing: record.defaults_scaled_with_robot,
        nav2_sources: record.nav2_sources,
    };
    Params::from_saved(saved).map_err(|error| error.to_string())
}

fn search_request(document: &Document) -> Result<SearchRequest, &'static str> {
    let request = &document.request;
    let state = &document.state;
    let readings = state.stopwatch_readings_ns.iter().copied();
    let gear_change = state.gear_change.as_ref();
    Ok(SearchRequest {
        start: pose(request.start),
        goal: goal(&request.goal),
        via: request.via.iter().map(goal).collect(),
        planner_id: request.planner_id.clone(),
        is_driving: state.is_driving,
        may_stop_here: state.is_within_goal_tolerance,
        map_keeps_changing: state.map_keeps_changing,
        kept_path: document.kept_path.as_ref().map(kept_path).transpose()?,
        history: History {
            kept_path_age: Duration::from_nanos(state.kept_path_age_ns),
            gear_change: gear_change.map(|change| GearChange {
                place: Point::new(change.x, change.y),
                is_into_reverse: change.is_into_reverse,
            }),
            wants_better_path: state.wants_better_path,
            is_in_hysteresis: state.path_changed_recently,
            wait_left: state.wait_left_ns.map(Duration::from_nanos),
            is_same_map: state.static_costs_unchanged,
        },
        stopwatch_readings: readings.map(Duration::from_nanos).collect(),
    })
}

fn kept_path(record: &KeptPathRecord) -> Result<KeptPath, &'static str> {
    if record.poses.is_empty() {
        return Err("kept_path has no poses");
    }
    Ok(KeptPath {
        plan: Plan {
            poses: record.poses.iter().copied().map(pose).collect(),
            grid_cost: record.cost.unwrap_or(f64::INFINITY),
            length: record.length_m,
            goal_offset: record.goal_offset_m,
            escape_len: record.escape_pose_count,
            unknown_length: record.unknown_length_m,
        },
        goal: goal(&record.goal),
        age_at_last_progress: Duration::from_nanos(record.age_at_last_progress_ns),
        age_at_last_risk_search: record.age_at_last_risk_search_ns.map(Duration::from_nanos),
    })
}

fn pose([x, y, yaw]: PoseRecord) -> Pose {
    Pose::new(x, y, yaw)
}

fn goal(record: &GoalRecord) -> Goal {
    Goal {
        point: Point::new(record.x, record.y),
        heading: record.yaw,
    }
}
