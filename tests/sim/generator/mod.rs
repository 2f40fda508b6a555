//! Generates a random mission from a seed.

mod builder;
mod events;
mod obstacles;
mod openings;

use builder::MissionBuilder;
use fastrand::Rng;
use openings::MIN_OPEN_WIDTH;

use super::building::{PUBLIC_BUILDINGS, random_building};
use super::chassis::Chassis;
use super::floor::Floor;
use super::mission::{Mission, Mode, Trouble};
use super::setup::Setup;

/// The probability with which a mission has each kind of trouble, if that kind is possible in it.
pub const TROUBLE_PROBABILITIES: [(Trouble, f64); 19] = [
    (Trouble::FloorChange, 0.16),
    (Trouble::UnmappedBoxes, 0.55),
    (Trouble::LowAndOverhanging, 0.3),
    (Trouble::Ramp, 0.18),
    (Trouble::CoveredGoal, 0.28),
    (Trouble::Doors, 0.25),
    (Trouble::People, 0.22),
    (Trouble::PoseJitter, 0.5),
    (Trouble::PoseJumps, 0.17),
    (Trouble::TfDropouts, 0.2),
    (Trouble::SensorDropouts, 0.2),
    (Trouble::DeadSensor, 0.16),
    (Trouble::ZeroRanges, 0.16),
    (Trouble::ClockResets, 0.17),
    (Trouble::Slam, 0.19),
    (Trouble::SlowSearches, 0.35),
    (Trouble::GoalStream, 0.35),
    (Trouble::SettingsChanged, 0.25),
    (Trouble::SecondRobot, 0.35),
];

/// What is chosen for a mission before its building is.
struct Outline {
    seed: u64,
    chassis: Chassis,
    mode: Mode,
    setup: Setup,
    may_reverse: bool,
}

/// In the end, the mission's goal is either clearly reachable or clearly unreachable.
pub fn random_mission(seed: u64, chassis: Chassis) -> Mission {
    let mut rng = Rng::with_seed(seed);
    let outline = random_outline(seed, chassis, &mut rng);
    let troubles = random_troubles(&outline, &mut rng);
    let may_be_unreachable = rng.f64() < 0.25;
    // The public maps have openings of every width, so only a tuned robot drives in them.
    let is_public =
        rng.f64() < 0.2 && outline.setup == Setup::Tuned && !PUBLIC_BUILDINGS.is_empty();
    // Missions are drawn until one fits all of its troubles, and is a clear case.
    loop {
        let building = if is_public {
            PUBLIC_BUILDINGS[rng.usize(..PUBLIC_BUILDINGS.len())].clone()
        } else {
            building_for(outline.setup, chassis, &mut rng)
        };
        let Some(mut builder) = MissionBuilder::new(&outline, building, &mut rng) else {
            continue;
        };
        builder.mission.troubles.clone_from(&troubles);
        let all_fit = troubles
            .iter()
            .all(|&trouble| builder.add(trouble).is_some());
        if all_fit && is_clear_case(&builder.mission, may_be_unreachable) {
            return builder.mission;
        }
    }
}

/// An even seed has an active goal, and an odd seed a behaviour tree. Every third seed runs the
/// defaults.
fn random_outline(seed: u64, chassis: Chassis, rng: &mut Rng) -> Outline {
    let mode = if seed.is_multiple_of(2) {
        Mode::ActiveGoal
    } else if rng.f64() < 0.3 {
        Mode::ValidatingTree
    } else {
        Mode::Tree
    };
    let setup = if seed.is_multiple_of(3) {
        Setup::Defaults
    } else if mode != Mode::ActiveGoal && rng.f64() < 0.35 {
        Setup::Nav2File
    } else {
        Setup::Tuned
    };
    let may_reverse = match chassis {
        Chassis::Disc => false,
        Chassis::Cart => setup == Setup::Tuned,
        Chassis::Car => rng.f64() < 0.8,
    };
    Outline {
        seed,
        chassis,
        mode,
        setup,
        may_reverse,
    }
}

fn random_troubles(outline: &Outline, rng: &mut Rng) -> Vec<Trouble> {
    let mut troubles = Vec::new();
    for (trouble, probability) in TROUBLE_PROBABILITIES {
        let has_lift = troubles.contains(&Trouble::FloorChange);
        let is_possible = match trouble {
            // Nav2's stock file has no camera.
            Trouble::LowAndOverhanging | Trouble::Ramp => outline.setup != Setup::Nav2File,
            // To stop beside a box, the robot needs a larger `tolerance`.
            Trouble::CoveredGoal => outline.setup == Setup::Tuned,
            Trouble::Slam => !has_lift,
            // Under a tree, it is Nav2's controller that keeps two robots apart between requests.
            Trouble::SecondRobot => outline.mode == Mode::ActiveGoal && !has_lift,
            _ => true,
        };
        if rng.f64() < probability && is_possible {
            troubles.push(trouble);
        }
    }
    troubles
}

/// The rooms are larger for the cart and the car. An untuned robot has little padding, so its doors
/// are narrower.
fn building_for(setup: Setup, chassis: Chassis, rng: &mut Rng) -> Floor {
    let scale = if chassis.has_footprint() { 1.3 } else { 1.0 };
    let door_widths = if setup == Setup::Tuned {
        1.2 * scale..1.8 * scale
    } else {
        MIN_OPEN_WIDTH + 0.01..1.4 * scale
    };
    random_building(rng, scale, door_widths)
}

fn is_clear_case(mission: &Mission, may_be_unreachable: bool) -> bool {
    let floor = mission.final_floor();
    if mission.has_clear_way(&floor, mission.start_pose()) {
        return true;
    }
    let any_passages = floor.inflated(mission.clearly_shut_radius());
    may_be_unreachable
        && mission.tolerance() == 0.0
        && !mission.has_path(&any_passages, mission.start)
}
