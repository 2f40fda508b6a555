//! What each command does and prints.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::args::{Cli, Command, Common, Place};
use clap::Parser;
use indicatif::ProgressBar;
use serde_json::json;

use super::check::check;
use super::error::Error;
use crate::costmap::Ground;
use crate::engine::{Level, Settings};
use crate::formats::{Picture, SettingsReader, read_queries, save_costs};
use crate::{Costmap, Effort, FileError, MapFile, Params, Plan, PlanError, Planner, Point, Pose, Request};

/// A Moving AI map is for a point robot, whatever a parameter file says.
const POINT_ROBOT: [&str; 4] =
    ["robot_radius:=0", "footprint:=[]", "footprint_padding:=0", "inflation_radius:=0"];

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    let succeeded = match Cli::parse().command {
        Command::Plan { common, start, goal, png } => plan(&common, start, goal, png.as_deref()),
        Command::Batch { common, queries } => batch(&common, &queries),
        Command::Costmap { common, out } => costmap(&common, &out),
        Command::Check { nav2_params, json } => check(&nav2_params, json),
    };
    match succeeded {
        Ok(succeeded) => ExitCode::from(u8::from(!succeeded)),
        Err(Error::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}

/// What every command starts from.
struct Loaded {
    params: Params,
    costmap: Costmap,
    top_down: bool,
    load_time: Duration,
    inflate_time: Duration,
}

/// `out` is the file that the command will write, and `places` are its starts and goals.
fn load(common: &Common, out: Option<&Path>, places: Vec<Point>) -> Result<Loaded, Error> {
    let began = Instant::now();
    let mut file = MapFile::load(&common.map)?;
    if let (Some(image), Some(out)) = (&file.image, out)
        && image.canonicalize().ok() == out.canonicalize().ok()
    {
        return Err(FileError::new(out, "this is the map's own image; choose another name").into());
    }
    let is_moving_ai = file.image.is_none();
    let Settings { params, keepout, .. } = load_settings(common, is_moving_ai)?;
    if params.flat.area.allow_outside_map {
        let mut ground = Ground::default();
        ground.set_map(0, &Arc::new(file.map.clone()), Pose::default());
        ground.beyond = places;
        file.map = ground.compose(&params).ok().flatten().map_or(file.map, Arc::unwrap_or_clone);
    }
    let load_time = began.elapsed();
    let costmap = match keepout {
        Some(keepout) => Costmap::with_keepout(&file.map, &keepout, &params),
        None => Costmap::new(&file.map, &params),
    };
    let inflate_time = began.elapsed().saturating_sub(load_time);
    for warning in &file.warnings {
        eprintln!("warning: {warning}");
    }
    Ok(Loaded { params, costmap, top_down: is_moving_ai, load_time, inflate_time })
}

fn load_settings(common: &Common, point_robot: bool) -> Result<Settings, Error> {
    let mut settings = SettingsReader::for_node(None, "astar_planner");
    common.params_file.iter().for_each(|file| settings.add_file(file));
    let implied = POINT_ROBOT.into_iter().filter(|_| point_robot);
    implied
        .chain(common.param.iter().map(String::as_str))
        .for_each(|assignment| settings.add_assignment(assignment));
    let mut settings = settings.finish();
    let keepout = settings.load("keepout_file");
    for (level, note) in settings.notes.iter().chain(&settings.unsupported) {
        eprintln!("{}{note}", if *level == Level::Info { "" } else { "warning: " });
    }
    match settings.refusals.first() {
        Some(refusal) => Err(Error::Parameters(refusal.cause.clone())),
        None => Ok(keepout.map(|()| settings)?),
    }
}

fn plan(common: &Common, start: Place, goal: Place, png: Option<&Path>) -> Result<bool, Error> {
    let Loaded { params, costmap, top_down, .. } = load(common, png, vec![start.point, goal.point])?;
    let from = Pose::new(start.point.x, start.point.y, start.yaw.unwrap_or(0.0));
    let mut planner = Planner::default();
    let outcome = planner.plan(&costmap, &params, &Request::new(from, goal.point).heading(goal.yaw));
    if let Some(file) = png {
        let mut picture = Picture::of(&costmap);
        picture.searched(planner.searched_cells(&costmap, &params));
        let poses = outcome.as_ref().map_or(&[][..], |plan| &plan.poses);
        if params.flat.profile.steering.has_shape() {
            let asked =
                [from].into_iter().chain(goal.yaw.map(|yaw| Pose::new(goal.point.x, goal.point.y, yaw)));
            picture.outlines(&params.flat.body, poses, asked.filter(|_| poses.is_empty()));
        }
        picture.path(poses);
        picture.ends(start.point, goal.point);
        picture.save(top_down, file)?;
    }
    print_outcome(&outcome, planner.effort(), common.json)?;
    Ok(outcome.is_ok())
}

fn batch(common: &Common, file: &Path) -> Result<bool, Error> {
    let queries = read_queries(file)?;
    let Loaded { params, costmap, .. } =
        load(common, None, queries.iter().flat_map(|query| [query.start, query.goal]).collect())?;
    let progress = ProgressBar::new(queries.len() as u64);
    progress.tick();
    let mut planner = Planner::default();
    planner.prepare(&costmap, &params);

    let (mut solved, mut optimal, mut differing, mut time) = (0, 0, 0, Duration::ZERO);
    for query in progress.wrap_iter(queries.iter()) {
        let outcome = planner.plan(&costmap, &params, &query.request());
        progress.suspend(|| print_outcome(&outcome, planner.effort(), common.json))?;
        time += planner.effort().total_time;
        let Ok(plan) = outcome else { continue };
        solved += 1;
        match query.optimum {
            Some(optimum) if optimum.matches(plan.grid_cost) => optimal += 1,
            Some(optimum) => {
                differing += 1;
                let (line, found, known) = (query.line, plan.grid_cost, optimum.cost);
                progress.suspend(|| {
                    eprintln!("line {line}: the cost is {found:.6}, but the known optimum is {known}")
                });
            }
            None => {}
        }
    }
    progress.finish_and_clear();
    let (total, mean) = (queries.len(), milliseconds(time) / queries.len() as f64);
    let checked = if queries.iter().any(|query| query.optimum.is_some()) {
        format!("{optimal} at the known optimum, {differing} not")
    } else {
        "no optimal_cost to check".into()
    };
    eprintln!("{solved} of {total} solved, {checked}; {mean:.3} ms a plan");
    Ok(solved == total && differing == 0)
}

fn costmap(common: &Common, out: &Path) -> Result<bool, Error> {
    let loaded = load(common, Some(out), Vec::new())?;
    save_costs(&loaded.costmap, loaded.top_down, out)?;
    let (width, height) = (loaded.costmap.geometry().width(), loaded.costmap.geometry().height());
    let (load_ms, inflate_ms) = (milliseconds(loaded.load_time), milliseconds(loaded.inflate_time));
    if common.json {
        writeln!(io::stdout(), "{}", json!({"load_ms": load_ms, "inflate_ms": inflate_ms}))?;
    } else {
        writeln!(
            io::stdout(),
            "wrote {width} x {height} costs to {}, inflated in {inflate_ms:.1} ms",
            out.display()
        )?;
    }
    Ok(true)
}

fn print_outcome(outcome: &Result<Plan, PlanError>, effort: Effort, as_json: bool) -> io::Result<()> {
    let total_ms = milliseconds(effort.total_time);
    let line = match outcome {
        _ if as_json => {
            let plan = outcome.as_ref().ok();
            let poses = plan.iter().flat_map(|plan| &plan.poses).map(|pose| [pose.x, pose.y, pose.yaw]);
            let object = json!({
                "status": outcome.as_ref().map_or_else(PlanError::status, |_| "ok"),
                "message": outcome.as_ref().map_or_else(PlanError::to_string, Plan::to_string),
                "grid_cost": plan.map(|plan| plan.grid_cost),
                "length": plan.map(|plan| plan.length),
                "poses": poses.collect::<Vec<_>>(),
                "expansions": effort.expansions,
                "search_ms": milliseconds(effort.search_time),
                "total_ms": total_ms,
                "unknown_length": plan.map(|plan| plan.unknown_length),
                "goal_offset": plan.map(|plan| plan.goal_offset),
            });
            object.to_string()
        }
        Ok(plan) => {
            format!("ok: {plan} (cost {:.6}, {} poses, {total_ms:.2} ms)", plan.grid_cost, plan.poses.len())
        }
        Err(error) => format!("{}: {error}", error.status()),
    };
    writeln!(io::stdout(), "{line}")
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}
