//! `astar-planner replay`: repeats the search of an incident.

use std::io::{self, Write};
use std::path::Path;

use super::args::ReplayArgs;
use super::drawing::{PlanDrawing, draw_plan};
use super::error::Error;
use super::load::refuse_to_overwrite;
use super::output::Report;
use crate::FileError;
use crate::formats::RowOrder;
use crate::incident::{Replay, SavedIncident};

/// Returns true if there is a path.
pub(super) fn run(args: &ReplayArgs) -> Result<bool, Error> {
    refuse_to_overwrite(&args.incident, "the incident", args.png.as_deref())?;
    let mut incident = SavedIncident::load(&args.incident)?;
    let warnings = incident
        .change_settings(&args.param)
        .map_err(Error::Parameters)?;
    for warning in warnings {
        eprintln!("warning: {warning}");
    }

    let replay = incident.replay();
    let report = Report::of_outcome(&replay.outcome, replay.effort);
    if let Some(file) = &args.png {
        draw(&incident, &replay, &report.sentence(), file)?;
    }
    let mut stdout = io::stdout();
    if args.json {
        let mut object = report.json(true);
        object["recorded_status"] = incident.recorded_status().into();
        object["difference"] = replay.difference.into();
        writeln!(stdout, "{object}")?;
    } else {
        writeln!(stdout, "{}", report.sentence())?;
        let same = "the result is the same as the recorded one";
        writeln!(stdout, "{}", replay.difference.as_deref().unwrap_or(same))?;
    }
    Ok(replay.outcome.plan().is_some())
}

fn draw(
    incident: &SavedIncident,
    replay: &Replay,
    sentence: &str,
    file: &Path,
) -> Result<(), FileError> {
    let request = &incident.request;
    let drawing = PlanDrawing {
        costmap: &replay.costmap,
        params: &incident.params,
        start: request.start.into(),
        waypoints: &request.via,
        goals: &[request.goal],
        path: replay.outcome.plan().map(|plan| &plan.poses[..]),
        blocker: replay.outcome.blocker(),
        searched: None,
        track: Some(&incident.track),
        sentence,
        row_order: RowOrder::BottomUp,
    };
    draw_plan(&drawing, file)
}
