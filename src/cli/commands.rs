//! What each command does and prints.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use indicatif::ProgressBar;
use serde_json::json;

use super::args::{Cli, Command, Common};
use super::check::check;
use super::error::Error;
use super::load::{Loaded, load};
use super::matrix::matrix;
use crate::formats::{Picture, read_queries, save_costs};
use crate::{Goal, Plan, PlanError, Planner, Request};

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    let succeeded = match Cli::parse().command {
        Command::Plan {
            common,
            start,
            goal,
            png,
        } => plan(&common, start, &goal, png.as_deref()),
        Command::Batch {
            common,
            queries,
            no_poses,
        } => batch(&common, &queries, no_poses),
        Command::Matrix {
            common,
            stations,
            out,
        } => matrix(&common, &stations, out.as_deref()),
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

fn plan(common: &Common, start: Goal, goals: &[Goal], png: Option<&Path>) -> Result<bool, Error> {
    let Loaded {
        params,
        costmap,
        top_down,
        ..
    } = load(common, png, &[start], goals)?;
    let (request, mut planner) = (
        Request::new(start.pose(), goals[0].point).heading(goals[0].heading),
        Planner::default(),
    );
    let outcome = planner.plan_to_cheapest(&costmap, &params, &request, &goals[1..]);
    if let Some(file) = png {
        let mut picture = Picture::of(&costmap);
        // A search that fails stops as soon as it knows, so its area would not show what can be reached.
        if outcome.is_ok() {
            picture.searched(planner.searched_cells(&costmap, &params));
        }
        let poses = outcome.as_ref().map_or(&[][..], |(_, plan)| &plan.poses);
        if crate::planner::path_checker_for(params.planner()).uses_heading() {
            let asked = [start.pose()]
                .into_iter()
                .chain(goals[0].heading.map(|_| goals[0].pose()));
            picture.outlines(
                params.robot_shape(),
                poses,
                asked.filter(|_| poses.is_empty()),
            );
        }
        picture.path(poses);
        goals
            .iter()
            .for_each(|goal| picture.ends(start.point, goal.point));
        planner
            .blocker()
            .inspect(|blocker| picture.blocker(blocker));
        picture.save(top_down, file)?;
    }

    let (index, outcome) = (
        outcome.as_ref().ok().map(|&(index, _)| index),
        outcome.map(|(_, plan)| plan),
    );
    let line = if common.json {
        let mut object = as_json(&outcome, &planner, true);
        object["goal_index"] = index.into();
        object.to_string()
    } else if goals.len() > 1 {
        let choice = index.map_or(
            "none of the other goals was reached either".into(),
            |index| format!("goal_index {index} is the cheapest"),
        );
        format!("{}; {choice}", as_sentence(&outcome, &planner))
    } else {
        as_sentence(&outcome, &planner)
    };
    writeln!(io::stdout(), "{line}")?;
    Ok(outcome.is_ok())
}

fn batch(common: &Common, file: &Path, no_poses: bool) -> Result<bool, Error> {
    let queries = read_queries(file)?;
    let (starts, goals): (Vec<_>, Vec<_>) = (queries.iter())
        .map(|query| {
            (
                Goal {
                    point: query.start,
                    heading: query.start_yaw,
                },
                query.request().goal(),
            )
        })
        .unzip();
    let Loaded {
        params, costmap, ..
    } = load(common, None, &starts, &goals)?;
    let progress = ProgressBar::new(queries.len() as u64);
    progress.tick();
    let mut planner = Planner::default();
    planner.prepare(&costmap, &params);

    let (mut solved, mut optimal, mut differing, mut time) = (0, 0, 0, Duration::ZERO);
    for query in progress.wrap_iter(queries.iter()) {
        let outcome = planner.plan(&costmap, &params, &query.request());
        let line = if common.json {
            as_json(&outcome, &planner, !no_poses).to_string()
        } else {
            as_sentence(&outcome, &planner)
        };
        progress.suspend(|| writeln!(io::stdout(), "{line}"))?;
        time += planner.effort().total_time;
        let Ok(plan) = outcome else { continue };
        solved += 1;
        match query.optimum {
            Some(optimum) if optimum.matches(plan.grid_cost) => optimal += 1,
            Some(optimum) => {
                differing += 1;
                let (line, found, known) = (query.line, plan.grid_cost, optimum.cost);
                progress.suspend(|| {
                    eprintln!(
                        "line {line}: the cost is {found:.6}, but the known optimum is {known}"
                    )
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
    let loaded = load(common, Some(out), &[], &[])?;
    save_costs(&loaded.costmap, loaded.top_down, out)?;
    let (width, height) = (
        loaded.costmap.geometry().width(),
        loaded.costmap.geometry().height(),
    );
    let (load_ms, inflate_ms) = (
        milliseconds(loaded.load_time),
        milliseconds(loaded.inflate_time),
    );
    if common.json {
        writeln!(
            io::stdout(),
            "{}",
            json!({"load_ms": load_ms, "inflate_ms": inflate_ms})
        )?;
    } else {
        writeln!(
            io::stdout(),
            "wrote {width} x {height} costs to {}, inflated in {inflate_ms:.1} ms",
            out.display()
        )?;
    }
    Ok(true)
}

fn as_json(
    outcome: &Result<Plan, PlanError>,
    planner: &Planner,
    with_poses: bool,
) -> serde_json::Value {
    let (plan, effort) = (outcome.as_ref().ok(), planner.effort());
    let poses = plan
        .iter()
        .filter(|_| with_poses)
        .flat_map(|plan| &plan.poses)
        .map(|pose| [pose.x, pose.y, pose.yaw]);
    let blocker = planner.blocker().map(|blocker| {
        json!({"x": blocker.place.x, "y": blocker.place.y, "source": blocker.source, "fits_radius": blocker.fits_radius})
    });
    let mut object = json!({
        "status": outcome.as_ref().map_or_else(PlanError::status, |_| "ok"),
        "message": outcome.as_ref().map_or_else(PlanError::to_string, Plan::to_string),
        "grid_cost": plan.map(|plan| plan.grid_cost),
        "length": plan.map(|plan| plan.length),
        "poses": poses.collect::<Vec<_>>(),
        "expansions": effort.expansions,
        "search_ms": milliseconds(effort.search_time),
        "total_ms": milliseconds(effort.total_time),
        "unknown_length": plan.map(|plan| plan.unknown_length),
        "goal_offset": plan.map(|plan| plan.goal_offset),
        "blocker": blocker,
    });
    object
        .as_object_mut()
        .filter(|_| !with_poses)
        .map(|fields| fields.shift_remove("poses"));
    object
}

fn as_sentence(outcome: &Result<Plan, PlanError>, planner: &Planner) -> String {
    let total_ms = milliseconds(planner.effort().total_time);
    match outcome {
        Ok(plan) => {
            format!(
                "ok: {plan} (cost {:.6}, {} poses, {total_ms:.2} ms)",
                plan.grid_cost,
                plan.poses.len()
            )
        }
        Err(error) => format!("{}: {error}", error.status()),
    }
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}
