//! `astar-planner plan`: plans one path.

use std::io::{self, Write};

use super::args::PlanArgs;
use super::drawing::{PlanDrawing, draw_plan};
use super::error::Error;
use super::load::load;
use super::output::Report;
use crate::{Planner, Request};

/// Returns true if there is a path.
pub(super) fn run(args: &PlanArgs) -> Result<bool, Error> {
    if !args.via.is_empty() && args.goal.len() > 1 {
        let cause = "--via cannot be combined with several goals; give one --goal";
        return Err(Error::Parameters(cause.into()));
    }
    let places = [&args.via[..], &args.goal[..]].concat();
    let inputs = load(
        &args.common,
        args.png.as_deref().as_slice(),
        &[args.start],
        &places,
    )?;
    let first_goal = args.goal[0];
    let other_goals = &args.goal[1..];
    let request = Request::new(args.start.pose(), first_goal.point).heading(first_goal.heading);
    let mut planner = Planner::default();
    let cheapest = if args.via.is_empty() {
        planner.plan_to_cheapest(&inputs.costmap, &inputs.params, &request, other_goals)
    } else {
        planner
            .plan_through(&inputs.costmap, &inputs.params, &request, &args.via)
            .map(|plan| (0, plan))
            .map_err(|(leg, error)| error.in_leg(leg, args.via.len()))
    };
    let goal_index = cheapest.as_ref().ok().map(|&(index, _)| index);
    let result = cheapest.map(|(_, plan)| plan);

    let report = Report::new(&result, &planner);
    let sentence = report.sentence();
    let sentence = match goal_index {
        _ if other_goals.is_empty() => sentence,
        Some(index) => format!("{sentence}; goal_index {index} is the cheapest"),
        None => format!("{sentence}; none of the other goals was reached either"),
    };

    if let Some(file) = &args.png {
        let plan = result.as_ref().ok();
        // A search that fails stops as soon as it knows that, so its area would be misleading.
        let searched = plan.map(|_| planner.searched_cells(&inputs.costmap, &inputs.params));
        let drawing = PlanDrawing {
            costmap: &inputs.costmap,
            params: &inputs.params,
            start: args.start,
            waypoints: &args.via,
            goals: &args.goal,
            path: plan.map(|plan| &plan.poses[..]),
            blocker: planner.blocker(),
            searched: searched.as_deref(),
            track: None,
            sentence: &sentence,
            row_order: inputs.row_order,
        };
        draw_plan(&drawing, file)?;
    }
    let line = if args.common.json {
        let mut object = report.json(true);
        object["goal_index"] = goal_index.into();
        object.to_string()
    } else {
        sentence
    };
    writeln!(io::stdout(), "{line}")?;
    Ok(result.is_ok())
}
