//! `astar-planner plan`: plans one path.

use std::io::{self, Write};

use super::args::PlanArgs;
use super::error::Error;
use super::load::{Inputs, load};
use super::output::{result_json, result_sentence};
use crate::formats::Picture;
use crate::planner::path_checker_for;
use crate::{Plan, Planner, Request};

/// Returns true if there is a path.
pub(super) fn run(args: &PlanArgs) -> Result<bool, Error> {
    if !args.via.is_empty() && args.goal.len() > 1 {
        let cause = "--via cannot be combined with several goals; give one --goal";
        return Err(Error::Parameters(cause.into()));
    }
    let places = [&args.via[..], &args.goal[..]].concat();
    let inputs = load(&args.common, args.png.as_deref(), &[args.start], &places)?;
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

    if let Some(file) = &args.png {
        draw(args, &inputs, &planner, result.as_ref().ok()).save(inputs.row_order, file)?;
    }
    let line = if args.common.json {
        let mut object = result_json(&result, &planner, true);
        object["goal_index"] = goal_index.into();
        object.to_string()
    } else {
        let sentence = result_sentence(&result, &planner);
        match goal_index {
            _ if other_goals.is_empty() => sentence,
            Some(index) => format!("{sentence}; goal_index {index} is the cheapest"),
            None => format!("{sentence}; none of the other goals was reached either"),
        }
    };
    writeln!(io::stdout(), "{line}")?;
    Ok(result.is_ok())
}

fn draw(args: &PlanArgs, inputs: &Inputs, planner: &Planner, plan: Option<&Plan>) -> Picture {
    let params = &inputs.params;
    let mut picture = Picture::from_costmap(&inputs.costmap);
    let mut poses = &[][..];
    let mut requested_ends = Vec::new();
    if let Some(plan) = plan {
        // A search that fails stops as soon as it knows that, so its area would be misleading.
        picture.tint_searched(planner.searched_cells(&inputs.costmap, params));
        poses = &plan.poses;
    } else {
        requested_ends.push(args.start.pose());
        if args.goal[0].heading.is_some() {
            requested_ends.push(args.goal[0].pose());
        }
    }
    if path_checker_for(params.planner(), params.robot_shape()).uses_heading() {
        picture.draw_footprints(params.robot_shape(), poses, requested_ends.into_iter());
    }
    picture.draw_path(poses);
    for goal in args.via.iter().chain(&args.goal) {
        picture.draw_start_and_goal(args.start.point, goal.point);
    }
    if let Some(blocker) = planner.blocker() {
        picture.draw_blocker(blocker);
    }
    picture
}
