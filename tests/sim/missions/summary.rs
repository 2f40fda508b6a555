//! Prints the statistics of a run of many missions, and checks the targets for the run as a whole.

use std::collections::BTreeSet;

use crate::outcome::Outcome;
use crate::sim::building::PUBLIC_BUILDINGS;
use crate::sim::chassis::Chassis;
use crate::sim::generator::TROUBLE_PROBABILITIES;
use crate::sim::judge::{ContactCause, Fault};
use crate::sim::mission::{Mode, Trouble};
use crate::sim::setup::Setup;

/// With fewer missions than this, the statistics are printed but the targets are not checked.
const MIN_MISSIONS_FOR_TARGETS: usize = 300;

/// Returns true if every mission passed and the run met its targets. The target for the distance
/// applies only to the disc, because the reference robot is a disc.
pub fn print(outcomes: &[Outcome], chassis: Chassis) -> bool {
    let total = outcomes.len();
    let mut summary = Summary {
        outcomes,
        missed_targets: Vec::new(),
    };
    if total > 1 {
        summary.print_table();
        summary.print_distance(chassis);
        summary.print_route_changes();
        summary.print_replays();
        summary.print_endings();
        summary.print_contacts();
        summary.print_failures();
    }
    if total < MIN_MISSIONS_FOR_TARGETS {
        summary.missed_targets.clear();
    }
    for target in &summary.missed_targets {
        println!("MISSED: {target}");
    }
    let passed = summary.count(Outcome::has_passed);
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
        for mode in [Mode::ActiveGoal, Mode::Tree, Mode::ValidatingTree] {
            self.print_row(&format!("{mode:?}"), |outcome| outcome.mode == mode);
        }
        for setup in [Setup::Tuned, Setup::Defaults, Setup::Nav2File] {
            self.print_row(&format!("{setup:?}"), |outcome| outcome.setup == setup);
        }
        if self.count(|outcome| outcome.is_forward_only_car) > 0 {
            self.print_row("Cannot reverse", |outcome| outcome.is_forward_only_car);
        }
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
        let passed = self.count(|outcome| is_in_row(outcome) && outcome.has_passed());
        let arrived = self.count(|outcome| is_in_row(outcome) && outcome.arrived);
        println!("| {name} | {all} | {passed} | {arrived} |");
        all
    }

    fn print_distance(&mut self, chassis: Chassis) {
        let outcomes = self.outcomes.iter();
        let ratios: Vec<f64> = outcomes.filter_map(|one| one.distance_ratio).collect();
        let count = ratios.len();
        let mean = ratios.iter().sum::<f64>() / count.max(1) as f64;
        println!(
            "\nWhere nothing moves, {count} robots drove {mean:.3} times as far as the reference."
        );
        if mean > 1.1 && !chassis.has_footprint() {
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

    fn print_replays(&self) {
        let replays: Vec<_> = self
            .outcomes
            .iter()
            .filter_map(|one| one.replayed)
            .collect();
        let kept = replays.iter().filter(|one| one.had_kept_path).count();
        let failures = replays.iter().filter(|one| one.was_failure).count();
        println!(
            "{} random searches were replayed exactly; {kept} had a kept path, and {failures} gave \
             no path.",
            replays.len()
        );
    }

    /// Prints how many missions are of a kind, with their seeds.
    fn print_seeds(&self, name: &str, is_of_kind: impl Fn(&Outcome) -> bool) {
        let of_kind = self.outcomes.iter().filter(|&outcome| is_of_kind(outcome));
        let seeds: Vec<String> = of_kind.map(|outcome| outcome.seed.to_string()).collect();
        println!("| {name} | {} | {} |", seeds.len(), seeds.join(" "));
    }

    fn print_contacts(&self) {
        println!("\n| Contact | missions | seeds |\n| --- | --- | --- |");
        let causes = [
            (ContactCause::NotInView, "Not in any sensor's view in time"),
            (ContactCause::PoseJump, "During an uncorrected pose jump"),
            (ContactCause::HitWhileStanding, "Hit while standing still"),
        ];
        for (cause, name) in causes {
            self.print_seeds(name, |outcome| outcome.excused_contacts.contains(&cause));
        }
        self.print_seeds("With no excuse", |outcome| {
            outcome.fault == Some(Fault::Contact)
        });
    }

    fn print_failures(&self) {
        let faults: BTreeSet<Fault> = self.outcomes.iter().filter_map(|one| one.fault).collect();
        if !faults.is_empty() {
            println!("\n| Failure | missions | seeds |\n| --- | --- | --- |");
        }
        for fault in faults {
            self.print_seeds(&format!("{fault:?}"), |outcome| {
                outcome.fault == Some(fault)
            });
        }
        println!();
    }

    fn print_endings(&self) {
        let aborted = self.count(|outcome| outcome.has_aborted);
        println!("In {aborted} missions the tree aborted with good reason, and was started again.");
        let deadlocks = self.count(|outcome| outcome.had_deadlock);
        println!("In {deadlocks} missions two robots shut each other's only way.");
        let cut_off = self.count(|outcome| outcome.was_cut_off);
        println!("In {cut_off} missions the robot was shut in, or could not turn round.");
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
