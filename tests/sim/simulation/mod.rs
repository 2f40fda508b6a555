//! Runs one mission, step by step.

mod drive;
mod job_times;
mod planted_fault;
pub mod replay;
mod sensing;

use std::ops::Deref;

pub use drive::{Drive, Ending};
pub use planted_fault::PlantedFault;
use replay::ReplayCheck;

use super::judge::{ContactCause, Verdict};
use super::mission::{Mission, STEP};
use super::scene::Scene;

/// Two robots are in a deadlock when both have stood with no path for this many seconds.
const DEADLOCK_TIME: f64 = 5.0;
const STEPS_PER_DEADLOCK_CHECK: u32 = 100;

/// It dereferences to the drive of the mission's own robot.
pub struct Simulation<'a> {
    pub scene: Scene<'a>,
    /// The mission's own robot, and then the second robot if there is one.
    pub drives: Vec<Drive<'a>>,
    pub arrived: bool,
    pub replay_check: ReplayCheck,
    pub verdict: Verdict,
}

/// Runs a mission until each robot has arrived or has rightly given up, a robot has run into
/// something, or a rule is broken.
pub fn simulate(mission: &Mission) -> Simulation<'_> {
    Simulation::new(mission, None).run()
}

/// Like `simulate`, with a fault between the engine and the mission's own robot.
pub fn simulate_with_fault(mission: &Mission, fault: PlantedFault) -> Simulation<'_> {
    Simulation::new(mission, Some(fault)).run()
}

impl<'a> Simulation<'a> {
    fn new(mission: &'a Mission, fault: Option<PlantedFault>) -> Self {
        let mut drives = vec![Drive::new(mission, fault)];
        if let Some(second) = &mission.second_robot {
            drives.push(Drive::new(second, None));
        }
        let mut scene = Scene::new(mission);
        scene.robots = drives.iter().map(Drive::robot_in_scene).collect();
        Self {
            scene,
            drives,
            arrived: false,
            replay_check: ReplayCheck::new(mission.seed),
            verdict: Ok(()),
        }
    }

    fn run(mut self) -> Self {
        let mut step = 0;
        while self.verdict.is_ok() && !self.is_over() {
            self.verdict = self.step(step).and_then(|()| self.check_replay());
            step += 1;
        }
        self.arrived = self.ending == Some(Ending::Arrived);
        self
    }

    fn check_replay(&mut self) -> Verdict {
        let is_over = self.is_over();
        self.replay_check.check(&mut self.drives[0].node, is_over)
    }

    fn is_over(&self) -> bool {
        let mut endings = self.drives.iter().map(|drive| drive.ending);
        endings.clone().all(|ending| ending.is_some())
            || endings.any(|ending| ending == Some(Ending::Contact))
    }

    fn step(&mut self, step: u32) -> Verdict {
        let has_floor_changed = self.scene.advance(f64::from(step) * STEP);
        for (index, drive) in self.drives.iter_mut().enumerate() {
            if drive.ending.is_some() {
                continue;
            }
            if has_floor_changed {
                drive.judge.knowledge.keep_only(&self.scene.floor);
            }
            if self.scene.bumped_robots.contains(&index) {
                drive.judge.note_hit_while_standing();
            }
            drive.run_due_events(step);
            // An event may have moved the robot.
            self.scene.robots[index] = drive.robot_in_scene();
            let mut verdict = drive.step(step, &self.scene);
            self.scene.robots[index] = drive.robot_in_scene();
            if let Err(violation) = &mut verdict
                && index > 0
            {
                violation.description.push_str(" (for the second robot)");
            }
            verdict?;
        }
        if step.is_multiple_of(STEPS_PER_DEADLOCK_CHECK) {
            self.resolve_deadlock();
        }
        Ok(())
    }

    /// If each of two robots stands in the other's only way, neither planner has a path to give. An
    /// operator then takes the second robot away.
    fn resolve_deadlock(&mut self) {
        let is_stuck = |drive: &Drive| {
            let mission = drive.mission;
            let pose = drive.robot.true_pose;
            let other_robots = self.scene.robots_apart_from(pose.position);
            let other_robots = other_robots.map(|other| other.chassis.bounds(other.pose));
            drive.ending.is_none()
                && drive.judge.seconds_without_path(drive.node.time) >= DEADLOCK_TIME
                && !mission.has_clear_way(&mission.final_floor().with(other_robots), pose)
        };
        if self.drives.len() == 2 && self.drives.iter().all(is_stuck) {
            self.drives[1].ending = Some(Ending::TakenAway);
            self.scene.robots[1] = None;
        }
    }

    /// The causes of the contacts that have not failed the mission, for both robots.
    pub fn excused_contacts(&self) -> Vec<ContactCause> {
        let judges = self.drives.iter().map(|drive| &drive.judge);
        judges
            .flat_map(|judge| judge.excused_contacts.iter().copied())
            .collect()
    }
}

impl<'a> Deref for Simulation<'a> {
    type Target = Drive<'a>;

    fn deref(&self) -> &Drive<'a> {
        &self.drives[0]
    }
}
