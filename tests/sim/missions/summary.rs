//! What many missions show together.

use crate::sim::building::PUBLIC;
use crate::sim::chassis::Chassis;
use crate::sim::floor::cell_of;
use crate::sim::mission::{Mission, Mode, Trouble};
use crate::sim::reference::distance_driven;
use crate::sim::run::Run;
use crate::sim::trouble::KINDS;

/// With fewer missions than this, shares and means are printed but not judged.
const ENOUGH: usize = 300;

#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "each is counted by itself")]
pub struct Record {
    passed: bool,
    arrived: bool,
    is_tree: bool,
    troubles: Vec<Trouble>,
    seconds: f64,
    /// Its first path was blocked, and it took another route.
    was_diverted: bool,
    route_changes: usize,
    undone: usize,
    /// The distance driven over the reference robot's, where nothing moves.
    detour: Option<f64>,
    touched_after_a_jump: bool,
    touched_the_unseen: bool,
}

impl Record {
    pub fn of(run: &Run) -> Self {
        let (mission, end) = (run.mission, run.mission.in_the_end());
        let is_comparable =
            |trouble: &Trouble| !trouble.moves_something() && *trouble != Trouble::CoveredGoal;
        let reference = (run.arrived && mission.troubles.iter().all(is_comparable))
            .then(|| distance_driven(mission));
        let blocked = end
            .with(mission.obstacles.iter().map(|obstacle| obstacle.area))
            .grown(0.2);
        let first_was_blocked = run
            .routes
            .taken
            .iter()
            .take(1)
            .flatten()
            .any(|&point| blocked.is_solid(cell_of(point)));
        Self {
            passed: run.verdict.is_ok(),
            arrived: run.arrived,
            seconds: run.rig.time,
            was_diverted: first_was_blocked && run.routes.changes > 0,
            route_changes: run.routes.changes,
            undone: run.routes.undone,
            detour: reference
                .flatten()
                .map(|reference| run.robot.driven / reference),
            touched_after_a_jump: run.judge.contacts_after_a_jump > 0,
            touched_the_unseen: run.judge.contacts_with_the_unseen > 0,
            ..Self::of_a_panic(mission)
        }
    }

    pub fn of_a_panic(mission: &Mission) -> Self {
        Self {
            is_tree: mission.mode == Mode::Tree,
            troubles: mission.troubles.clone(),
            ..Self::default()
        }
    }
}

/// Returns whether every mission passed, and the set as a whole.
/// The reference is a disc, so the set is judged only for that.
pub fn print(records: &[Record], chassis: Chassis) -> bool {
    let (total, mut missed) = (records.len(), Vec::new());
    let count =
        |chosen: &dyn Fn(&Record) -> bool| records.iter().filter(|record| chosen(record)).count();
    let row = |name: &str, chosen: &dyn Fn(&Record) -> bool| {
        let [all, passed, arrived] = [
            count(chosen),
            count(&|r| chosen(r) && r.passed),
            count(&|r| chosen(r) && r.arrived),
        ];
        println!("| {name} | {all} | {passed} | {arrived} |");
        all
    };
    if total > 1 {
        println!("| | missions | passed | arrived |\n| --- | --- | --- | --- |");
        row("ActiveGoal", &|record| !record.is_tree);
        row("Tree", &|record| record.is_tree);
        for (kind, _) in KINDS {
            if row(&format!("{kind:?}"), &|record| {
                record.troubles.contains(&kind)
            }) * 10
                < total
            {
                missed.push(format!("{kind:?} is in under a tenth of the missions"));
            }
        }
        let diverted = row("Forced to change route", &|record| record.was_diverted);
        let detours: Vec<f64> = records.iter().filter_map(|record| record.detour).collect();
        let detour = detours.iter().sum::<f64>() / detours.len().max(1) as f64;
        let among_people = || {
            records
                .iter()
                .filter(|record| record.troubles.contains(&Trouble::People))
        };
        let (changes, undone) = among_people().fold((0, 0), |(all, undone), r| {
            (all + r.route_changes, undone + r.undone)
        });
        println!(
            "\nWhere nothing moves, {} robots drove {detour:.3} times as far as the reference.",
            detours.len()
        );
        println!("Among people, {undone} of {changes} changes of route were undone within 3 s.");
        println!(
            "Missions with contact that is counted apart: {} after a pose jump, {} with something not yet seen.",
            count(&|record| record.touched_after_a_jump),
            count(&|record| record.touched_the_unseen),
        );
        let hours = records.iter().map(|record| record.seconds).sum::<f64>() / 3600.0;
        println!(
            "{hours:.1} hours of driving, {} the public maps.",
            if PUBLIC.is_empty() { "without" } else { "with" }
        );
        let targets = [
            (
                diverted * 4 >= total,
                "under a quarter of the missions force a change of route",
            ),
            (
                detour <= 1.1,
                "the robot drives over 1.1 times as far as the reference",
            ),
            (
                undone * 10 <= changes,
                "over a tenth of the changes of route among people are undone",
            ),
        ];
        missed.extend(
            targets
                .iter()
                .filter(|(is_met, _)| !is_met)
                .map(|(_, miss)| (*miss).to_string()),
        );
    }
    missed.retain(|_| total >= ENOUGH && !chassis.has_shape());
    for miss in &missed {
        println!("MISSED: {miss}");
    }
    let passed = count(&|record| record.passed);
    println!("{passed} of {total} missions passed");
    passed == total && missed.is_empty()
}
