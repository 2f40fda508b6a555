//! Turns what the engine has recorded into the files of an incident.

use std::error::Error;
use std::fmt::Write;
use std::time::Duration;

use serde::Serialize;

use super::archive::Files;
use super::document::{
    BlockerRecord, Document, GearChangeRecord, GoalRecord, GridRecord, KeptPathRecord,
    LandmarkRecord, MarkRecord, MaskRecord, ParametersRecord, PoseRecord, RequestRecord,
    ResultRecord, StateRecord, TrackRecord, ValueRecord, ZoneRecord, ZonesRecord,
};
use super::{
    DOCUMENT_FILE, FORMAT_VERSION, LANDMARK_COSTS_FILE, LANDMARK_ZONES_FILE, LOG_FILE, MAP_FILE,
    MAP_YAML_FILE, MARKS_FILE, PARAMETERS_FILE, TRACK_FILE, ZONES_FILE, mask_file, pgm,
};
use crate::costmap::{CostmapContents, Zone};
use crate::engine::{Incident, LogLine, Outcome, RecordedSearch, SearchRequest};
use crate::grid::{Geometry, OccupancyMap, Pose};
use crate::params::{Params, Value};
use crate::planner::{Goal, KeptPath};

type EncodeResult = Result<Vec<u8>, Box<dyn Error>>;

pub(super) fn files_of(incident: &Incident) -> Result<Files, Box<dyn Error>> {
    let search = &incident.search;
    let contents = CostmapContents::of(&search.costmap, &search.static_costs);
    let geometry = contents.map.geometry();
    let track = incident.track.iter().map(|(time, pose)| TrackRecord {
        time_s: time.as_secs_f64(),
        x: pose.x,
        y: pose.y,
        yaw: pose.yaw,
    });

    let mut files = Files::new();
    let mut add = |name: &str, bytes: Vec<u8>| files.insert(name.into(), bytes);
    add(
        DOCUMENT_FILE,
        serde_json::to_vec_pretty(&document(search, &contents))?,
    );
    add(PARAMETERS_FILE, encode_parameters(&search.params)?);
    add(MAP_FILE, occupancy_image(&contents.map)?);
    add(MAP_YAML_FILE, map_yaml(geometry).into_bytes());
    add(ZONES_FILE, encode_zones(&contents.zones)?);
    add(MARKS_FILE, encode_marks(&contents)?);
    add(LOG_FILE, encode_log(&incident.log)?);
    add(TRACK_FILE, csv_of(track)?);
    for (index, mask) in contents.keepout_masks.iter().enumerate() {
        add(&mask_file(index), occupancy_image(&mask.mask)?);
    }
    if let Some(source) = &search.landmark_source {
        let costs = source.costs.rows().collect::<Vec<_>>().concat();
        add(LANDMARK_COSTS_FILE, pgm::encode(&costs, geometry)?);
        add(LANDMARK_ZONES_FILE, encode_zones(source.costs.zones())?);
    }
    Ok(files)
}

fn document(search: &RecordedSearch, contents: &CostmapContents) -> Document {
    let request = &search.request;
    let masks = contents.keepout_masks.iter().map(|mask| MaskRecord {
        grid: grid_record(mask.mask.geometry()),
        is_graded: mask.is_graded,
        is_inflated: mask.is_inflated,
    });
    let landmarks = search.landmark_source.as_ref();
    Document {
        format_version: FORMAT_VERSION,
        planner_version: env!("CARGO_PKG_VERSION").into(),
        time_s: search.began_at.as_secs_f64(),
        request: RequestRecord {
            start: pose_record(request.start),
            goal: goal_record(request.goal),
            via: request.via.iter().copied().map(goal_record).collect(),
            planner_id: request.planner_id.clone(),
        },
        result: result_record(&search.outcome),
        map: grid_record(contents.map.geometry()),
        masks: masks.collect(),
        landmarks: landmarks.map(|source| LandmarkRecord {
            table_count: source.table_count,
            allow_unknown: source.allow_unknown,
        }),
        kept_path: request.kept_path.as_ref().map(kept_path_record),
        state: state_record(request),
    }
}

pub(super) fn result_record(outcome: &Outcome) -> ResultRecord {
    let poses = outcome.plan().map_or(&[][..], |plan| &plan.poses);
    ResultRecord {
        status: outcome.status().into(),
        message: outcome.message(),
        blocker: outcome.blocker().map(|blocker| BlockerRecord {
            x: blocker.place.x,
            y: blocker.place.y,
            source: blocker.source.clone(),
            fits_radius: blocker.fits_radius,
        }),
        poses: poses.iter().copied().map(pose_record).collect(),
    }
}

fn kept_path_record(kept: &KeptPath) -> KeptPathRecord {
    let plan = &kept.plan;
    KeptPathRecord {
        goal: goal_record(kept.goal),
        cost: plan.grid_cost.is_finite().then_some(plan.grid_cost),
        length_m: plan.length,
        goal_offset_m: plan.goal_offset,
        escape_pose_count: plan.escape_len,
        unknown_length_m: plan.unknown_length,
        age_at_last_progress_ns: nanoseconds(kept.age_at_last_progress),
        age_at_last_risk_search_ns: kept.age_at_last_risk_search.map(nanoseconds),
        poses: plan.poses.iter().copied().map(pose_record).collect(),
    }
}

fn state_record(request: &SearchRequest) -> StateRecord {
    let history = &request.history;
    let readings = request.stopwatch_readings.iter().copied();
    StateRecord {
        is_driving: request.is_driving,
        is_within_goal_tolerance: request.may_stop_here,
        map_keeps_changing: request.map_keeps_changing,
        kept_path_age_ns: nanoseconds(history.kept_path_age),
        gear_change: history.gear_change.map(|change| GearChangeRecord {
            x: change.place.x,
            y: change.place.y,
            is_into_reverse: change.is_into_reverse,
        }),
        wants_better_path: history.wants_better_path,
        path_changed_recently: history.is_in_hysteresis,
        wait_left_ns: history.wait_left.map(nanoseconds),
        static_costs_unchanged: history.is_same_map,
        stopwatch_readings_ns: readings.map(nanoseconds).collect(),
    }
}

fn nanoseconds(duration: Duration) -> u64 {
    duration.as_nanos() as u64
}

fn pose_record(pose: Pose) -> PoseRecord {
    [pose.x, pose.y, pose.yaw]
}

fn goal_record(goal: Goal) -> GoalRecord {
    GoalRecord {
        x: goal.point.x,
        y: goal.point.y,
        yaw: goal.heading,
    }
}

fn grid_record(geometry: &Geometry) -> GridRecord {
    GridRecord {
        width: geometry.width(),
        height: geometry.height(),
        resolution: geometry.resolution() as f32,
        origin: pose_record(geometry.origin()),
    }
}

fn encode_parameters(params: &Params) -> EncodeResult {
    let saved = params.to_saved();
    let value_record = |value: Value| match value {
        Value::Bool(value) => ValueRecord::Bool(value),
        Value::Integer(value) => ValueRecord::Integer(value),
        Value::Float(value) => ValueRecord::Float(value),
        Value::Text(value) => ValueRecord::Text(value),
        Value::List(value) => ValueRecord::List(value),
    };
    let values = saved.values.into_iter();
    let record = ParametersRecord {
        values: values
            .map(|(name, value)| (name, value_record(value)))
            .collect(),
        defaults_scaled_with_robot: saved.growing,
        nav2_sources: saved.nav2_sources,
    };
    Ok(serde_yaml::to_string(&record)?.into_bytes())
}

/// Each pixel is a cell's occupancy, and 255 is unknown.
fn occupancy_image(map: &OccupancyMap) -> EncodeResult {
    let cells: &[u8] = bytemuck::cast_slice(map.data());
    Ok(pgm::encode(cells, map.geometry())?)
}

/// With this file, `map_server` and the other commands can open the map. A replay does not read it.
fn map_yaml(geometry: &Geometry) -> String {
    let resolution = geometry.resolution() as f32;
    let origin = pose_record(geometry.origin());
    format!(
        "image: {MAP_FILE}\nmode: raw\nresolution: {resolution}\norigin: {origin:?}\nnegate: 0\n\
         occupied_thresh: 0.65\nfree_thresh: 0.196\n"
    )
}

fn encode_zones(zones: &[Zone]) -> EncodeResult {
    let zone_record = |zone: &Zone| ZoneRecord {
        name: zone.name.clone(),
        polygon: zone
            .polygon
            .iter()
            .map(|corner| [corner.x, corner.y])
            .collect(),
        one_way: zone.one_way,
        cost: zone.cost,
        keepout: zone.keepout,
    };
    let zones = zones.iter().map(zone_record).collect();
    Ok(serde_yaml::to_string(&ZonesRecord { zones })?.into_bytes())
}

fn encode_marks(contents: &CostmapContents) -> EncodeResult {
    let geometry = contents.map.geometry();
    csv_of(contents.marks.iter().flat_map(|(source, cells)| {
        cells.iter().map(|cell| {
            let centre = geometry.world_point(cell.centre());
            MarkRecord {
                source: source.clone(),
                column: cell.x,
                row: cell.y,
                x: centre.x as f32,
                y: centre.y as f32,
            }
        })
    }))
}

fn csv_of(records: impl Iterator<Item = impl Serialize>) -> EncodeResult {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for record in records {
        writer.serialize(record)?;
    }
    Ok(writer.into_inner()?)
}

fn encode_log(lines: &[LogLine]) -> EncodeResult {
    let mut text = String::new();
    for line in lines {
        let time_s = line.ros_time.as_secs_f64();
        writeln!(text, "{time_s:.3} {:?}: {}", line.level, line.text)?;
    }
    Ok(text.into_bytes())
}
