//! What is kept of one mission for the statistics.

use crate::sim::geometry::cell_of;
use crate::sim::judge::{ContactCause, Fault};
use crate::sim::mission::{Mission, Mode, RADIUS, Trouble};
use crate::sim::reference_robot;
use crate::sim::setup::Setup;
use crate::sim::simulation::replay::Replayed;
use crate::sim::simulation::{Ending, Simulation};

#[expect(clippy::struct_excessive_bools, reason = "each is counted separately")]
pub struct Outcome {
    pub seed: u64,
    pub mode: Mode,
    pub setup: Setup,
    pub is_forward_only_car: bool,
    pub troubles: Vec<Trouble>,
    /// `None` if the mission passed.
    pub fault: Option<Fault>,
    pub arrived: bool,
    pub seconds: f64,
    /// Whether the robot's first path was blocked, and it took another route.
    pub was_diverted: bool,
    /// Whether the robot rightly gave up, although there is a way from its start to the goal.
    pub was_cut_off: bool,
    /// Whether two robots shut each other's only way.
    pub had_deadlock: bool,
    /// Whether the behaviour tree aborted with good reason.
    pub has_aborted: bool,
    pub route_changes: usize,
    pub undone_route_changes: usize,
    /// The distance driven, divided by that of the reference robot. `None` unless the robot arrived
    /// in a world that does not change.
    pub distance_ratio: Option<f64>,
    pub excused_contacts: Vec<ContactCause>,
    /// The search that was saved as an incident at a random time, and replayed.
    pub replayed: Option<Replayed>,
}

impl Outcome {
    pub fn of(simulation: &Simulation) -> Self {
        let mission = simulation.mission;
        let violation = simulation.verdict.as_ref().err();
        Self {
            fault: violation.map(|violation| violation.fault),
            arrived: simulation.arrived,
            seconds: simulation.node.time,
            was_diverted: was_first_path_blocked(simulation) && simulation.routes.changes > 0,
            was_cut_off: simulation.ending == Some(Ending::NoPath)
                && mission.has_clear_way(&mission.final_floor(), mission.start_pose()),
            had_deadlock: (simulation.drives.iter())
                .any(|drive| drive.ending == Some(Ending::TakenAway)),
            has_aborted: simulation.judge.aborts > 0,
            route_changes: simulation.routes.changes,
            undone_route_changes: simulation.routes.undone,
            distance_ratio: distance_ratio(simulation),
            excused_contacts: simulation.excused_contacts(),
            replayed: simulation.replay_check.replayed,
            ..Self::panicked(mission)
        }
    }

    /// The outcome of a mission that could not be run to its end.
    pub fn panicked(mission: &Mission) -> Self {
        Self {
            seed: mission.seed,
            mode: mission.mode,
            setup: mission.setup,
            is_forward_only_car: mission.can_be_trapped(),
            troubles: mission.troubles.clone(),
            fault: Some(Fault::Panic),
            arrived: false,
            seconds: 0.0,
            was_diverted: false,
            was_cut_off: false,
            had_deadlock: false,
            has_aborted: false,
            route_changes: 0,
            undone_route_changes: 0,
            distance_ratio: None,
            excused_contacts: Vec::new(),
            replayed: None,
        }
    }

    pub fn has_passed(&self) -> bool {
        self.fault.is_none()
    }
}

fn was_first_path_blocked(simulation: &Simulation) -> bool {
    let world = simulation.mission.floor_with_all_obstacles();
    let blocked = world.inflated(RADIUS);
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
