//! Prints the statistics of a run of many missions, and checks the targets for the run as a whole.

use crate::sim::building::PUBLIC_BUILDINGS;
use crate::sim::chassis::Chassis;
use crate::sim::generator::TROUBLE_PROBABILITIES;
use crate::sim::geometry::cell_of;
use crate::sim::mission::{Mission, Mode, RADIUS, Trouble};
use crate::sim::reference_robot;
use crate::sim::simulation::Simulation;

/// With fewer missions than this, the statistics are printed but the targets are not checked.
const MIN_MISSIONS_FOR_TARGETS: usize = 300;

/// What is kept of one mission for the statistics.
#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "each is counted separately")]
pub struct Outcome {
    passed: bool,
    arrived: bool,
    has_tree: bool,
    troubles: Vec<Trouble>,
    seconds: f64,
    /// Whether the robot's first path was blocked, and it took another route.
    was_diverted: bool,
    route_changes: usize,
    undone_route_changes: usize,
    /// The distance driven, divided by that of the reference robot. `None` unless the robot arrived
    /// in a world that does not change.
    distance_ratio: Option<f64>,
    touched_after_a_jump: bool,
    touched_the_unseen: bool,
}

impl Outcome {
    pub fn of(simulation: &Simulation) -> Self {
        Self {
            passed: simulation.verdict.is_ok(),
            arrived: simulation.arrived,
            seconds: simulation.node.time,
            was_diverted: was_first_path_blocked(simulation) && simulation.routes.changes > 0,
            route_changes: simulation.routes.changes,
            undone_route_changes: simulation.routes.undone,
            distance_ratio: distance_ratio(simulation),
            touched_after_a_jump: simulation.judge.contacts_after_a_jump > 0,
            touched_the_unseen: simulation.judge.contacts_with_the_unseen > 0,
            ..Self::failed(simulation.mission)
        }
    }

    /// The outcome of a mission that could not be run to its end.
    pub fn failed(mission: &Mission) -> Self {
        Self {
            has_tree: mission.mode == Mode::Tree,
            troubles: mission.troubles.clone(),
            ..Self::default()
        }
    }
}

fn was_first_path_blocked(simulation: &Simulation) -> bool {
    let mission = simulation.mission;
    let all_obstacles = mission.obstacles.iter().map(|obstacle| obstacle.area);
    let blocked = mission.final_floor().with(all_obstacles).inflated(RADIUS);
    let first_path = simulation.routes.taken.first();
    first_path.is_some_and(|path| path.iter().any(|&point| blocked.is_solid(cell_of(point))))
}

fn distance_ratio(simulation: &Simulation) -> Option<f64> {
    let mission = simulation.mission;
    let world_changes = mission.troubles.iter().any(|kind| kind.changes_the_world());
    if !simulation.arrived || world_changes || mission.has(Trouble::CoveredGoal) {
        return None;
    }
    Some(simulation.robot.distance_driven / reference_robot::distance_driven(mission)?)
}

/// Returns true if every mission passed and the run met its targets. The targets apply only to the
/// disc, because the reference robot is a disc.
pub fn print(outcomes: &[Outcome], chassis: Chassis) -> bool {
    let total = outcomes.len();
    let mut summary = Summary {
        outcomes,
        missed_targets: Vec::new(),
    };
    if total > 1 {
        summary.print_table();
        summary.print_distance();
        summary.print_route_changes();
        summary.print_contacts_and_hours();
    }
    if total < MIN_MISSIONS_FOR_TARGETS || chassis.has_footprint() {
        summary.missed_targets.clear();
    }
    for target in &summary.missed_targets {
        println!("MISSED: {target}");
    }
    let passed = summary.count(|outcome| outcome.passed);
    println!("{passed} of {total} missions passed");
    passed == total && summary.missed_targets.is_empty()
}

struct Summary<'a> {
    outcomes: &'a [Outcome],
    missed_targets: Vec<String>,
}

impl Summary<'_> {
    fn count(&self, is_counted: impl Fn(&Outcome) -> bool) -> usize {
        self.outcomes.iter().filter(|&one| is_counted(one)).count()
    }

    fn print_table(&mut self) {
        let total = self.outcomes.len();
        println!("| | missions | passed | arrived |\n| --- | --- | --- | --- |");
        self.print_row("ActiveGoal", |outcome| !outcome.has_tree);
        self.print_row("Tree", |outcome| outcome.has_tree);
        for (trouble, _) in TROUBLE_PROBABILITIES {
            let name = format!("{trouble:?}");
            let count = self.print_row(&name, |outcome| outcome.troubles.contains(&trouble));
            if count * 10 < total {
                self.miss(format!("{name} is in under a tenth of the missions"));
            }
        }
        let diverted = self.print_row("Forced to change route", |outcome| outcome.was_diverted);
        if diverted * 4 < total {
            self.miss("under a quarter of the missions force a change of route");
        }
    }

    /// Returns the number of missions in the row.
    fn print_row(&self, name: &str, is_in_row: impl Fn(&Outcome) -> bool) -> usize {
        let all = self.count(&is_in_row);
        let passed = self.count(|outcome| is_in_row(outcome) && outcome.passed);
        let arrived = self.count(|outcome| is_in_row(outcome) && outcome.arrived);
        println!("| {name} | {all} | {passed} | {arrived} |");
        all
    }

    fn print_distance(&mut self) {
        let outcomes = self.outcomes.iter();
        let ratios: Vec<f64> = outcomes.filter_map(|one| one.distance_ratio).collect();
        let count = ratios.len();
        let mean = ratios.iter().sum::<f64>() / count.max(1) as f64;
        println!(
            "\nWhere nothing moves, {count} robots drove {mean:.3} times as far as the reference."
        );
        if mean > 1.1 {
            self.miss("the robot drives over 1.1 times as far as the reference");
        }
    }

    fn print_route_changes(&mut self) {
        let mut changes = 0;
        let mut undone = 0;
        for outcome in self.outcomes {
            if outcome.troubles.contains(&Trouble::People) {
                changes += outcome.route_changes;
                undone += outcome.undone_route_changes;
            }
        }
        println!("Among people, {undone} of {changes} changes of route were undone within 3 s.");
        if undone * 10 > changes {
            self.miss("over a tenth of the changes of route among people are undone");
        }
    }

    fn print_contacts_and_hours(&self) {
        let after_a_jump = self.count(|outcome| outcome.touched_after_a_jump);
        let unseen = self.count(|outcome| outcome.touched_the_unseen);
        println!(
            "Missions with contact that is counted apart: {after_a_jump} after a pose jump, \
             {unseen} with something not yet seen."
        );
        let seconds: f64 = self.outcomes.iter().map(|outcome| outcome.seconds).sum();
        let with_or_without = if PUBLIC_BUILDINGS.is_empty() {
            "without"
        } else {
            "with"
        };
        println!(
            "{:.1} hours of driving, {with_or_without} the public maps.",
            seconds / 3600.0
        );
    }

    fn miss(&mut self, target: impl Into<String>) {
        self.missed_targets.push(target.into());
    }
}
