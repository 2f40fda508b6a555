//! `astar-planner batch`: plans every query of a file, and compares it with its known optimal cost.

use std::io::{self, Write};
use std::time::Duration;

use indicatif::ProgressBar;

use super::args::BatchArgs;
use super::error::Error;
use super::load::load;
use super::output::{Report, milliseconds};
use crate::formats::{Query, read_queries};
use crate::{Goal, Plan, Planner};

#[derive(Default)]
struct Totals {
    solved: usize,
    /// Of the solved queries that have a known optimal cost, how many match it, and how many not.
    optimal: usize,
    not_optimal: usize,
    time: Duration,
}

/// Returns true if every query has a path, and no cost differs from a known optimal cost.
pub(super) fn run(args: &BatchArgs) -> Result<bool, Error> {
    let queries = read_queries(&args.queries)?;
    let start_of = |query: &Query| Goal {
        point: query.start,
        heading: query.start_yaw,
    };
    let starts: Vec<Goal> = queries.iter().map(start_of).collect();
    let goals: Vec<Goal> = queries.iter().map(|query| query.request().goal()).collect();
    let inputs = load(&args.common, &[], &starts, &goals)?;

    let progress = ProgressBar::new(queries.len() as u64);
    progress.tick();
    let mut planner = Planner::default();
    planner.prepare(&inputs.costmap, &inputs.params);
    let mut totals = Totals::default();
    for query in progress.wrap_iter(queries.iter()) {
        let result = planner.plan(&inputs.costmap, &inputs.params, &query.request());
        let line = if args.common.json {
            Report::new(&result, &planner)
                .json(!args.no_poses)
                .to_string()
        } else {
            Report::new(&result, &planner).sentence()
        };
        progress.suspend(|| writeln!(io::stdout(), "{line}"))?;
        totals.time += planner.effort().total_time;
        if let Ok(plan) = result {
            totals.add_plan(&plan, query, &progress);
        }
    }
    progress.finish_and_clear();
    totals.print(&queries);
    Ok(totals.solved == queries.len() && totals.not_optimal == 0)
}

impl Totals {
    fn add_plan(&mut self, plan: &Plan, query: &Query, progress: &ProgressBar) {
        self.solved += 1;
        let Some(known) = query.optimal_cost else {
            return;
        };
        if known.matches(plan.grid_cost) {
            self.optimal += 1;
            return;
        }
        self.not_optimal += 1;
        progress.suspend(|| {
            eprintln!(
                "line {}: the cost is {:.6}, but the known optimum is {}",
                query.line, plan.grid_cost, known.cost
            );
        });
    }

    fn print(&self, queries: &[Query]) {
        let comparison = if queries.iter().any(|query| query.optimal_cost.is_some()) {
            format!(
                "{} at the known optimum, {} not",
                self.optimal, self.not_optimal
            )
        } else {
            "no optimal_cost to check".into()
        };
        let count = queries.len();
        let mean_ms = milliseconds(self.time) / count as f64;
        eprintln!(
            "{} of {count} solved, {comparison}; {mean_ms:.3} ms a plan",
            self.solved
        );
    }
}
