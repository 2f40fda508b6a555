//! Runs one mission, step by step.

use std::collections::VecDeque;
use std::time::Duration;

use astar_planner::internal::engine::{SensorData, Worker};
use fastrand::Rng;
use nalgebra::Vector3;

use super::building::between;
use super::client::Client;
use super::floor::{Floor, Xy};
use super::judge::{Judge, Verdict};
use super::mission::{Event, Mission, STEP, Trouble};
use super::rig::{Rig, cloud, points};
use super::robot::{Beam, Placement, Robot};
use super::routes::Routes;
use super::scene::Scene;
use super::slam::{Grid, Slam};

/// Seconds.
const TIME_LIMIT: f64 = 1500.0;

pub struct Run<'a> {
    pub mission: &'a Mission,
    pub rig: Rig,
    pub robot: Robot,
    pub scene: Scene<'a>,
    pub judge: Judge<'a>,
    pub routes: Routes,
    pub trail: Vec<Xy>,
    pub arrived: bool,
    pub verdict: Verdict,
    client: Client<'a>,
    slam: Option<Slam<'a>>,
    events: Vec<&'a (f64, Event)>,
    /// Poses on their way to the engine, with the scans that wait for them.
    in_transit: VecDeque<Measurement>,
    rng: Rng,
}

struct Measurement {
    time: f64,
    stamp: Duration,
    belief: Placement,
    scan: Option<Vec<Beam>>,
    /// The robot's true placement, and what the camera saw from there.
    image: Option<(Placement, Vec<Vector3<f64>>)>,
}

/// Returns when the robot has arrived or rightly given up, or a rule is broken.
pub fn run(mission: &Mission) -> Run<'_> {
    let mut run = Run::new(mission);
    for step in 0.. {
        let time = f64::from(step) * STEP;
        run.verdict = run.step(step, time);
        run.arrived = run.client.has_arrived(&run.rig, &run.robot);
        let has_given_up =
            step % 100 == 0 && run.judge.has_given_up(time) && !run.judge.has_way(&run.robot);
        if run.arrived {
            run.verdict = run
                .verdict
                .and_then(|()| run.judge.check_arrival(&run.robot));
        } else if time > TIME_LIMIT && run.judge.has_way(&run.robot) {
            run.verdict = Err("a way stays open, but the robot has not arrived".into());
        } else if time > TIME_LIMIT {
            run.verdict = Err("there is no way, but the robot has not come to stand".into());
        }
        if run.arrived || has_given_up || run.verdict.is_err() {
            break;
        }
    }
    run
}

impl<'a> Run<'a> {
    fn new(mission: &'a Mission) -> Self {
        let mut rng = Rng::with_seed(mission.seed);
        let mut rig = Rig::new(crate::reference::params(&mission.params));
        let (mut dice, is_slow) = (rng.fork(), mission.has(Trouble::SlowSearches));
        rig.delay = Box::new(move |worker| match worker {
            Worker::Landmarks => 2.0,
            Worker::Costmap if is_slow => between(&mut dice, 0.0, 0.3).powi(2) * 3.0,
            // Past the default `max_planning_time`.
            Worker::Goal | Worker::Action if is_slow && dice.f64() < 0.02 => 2.1,
            Worker::Goal | Worker::Action if is_slow => between(&mut dice, 0.1, 0.8),
            _ => STEP * f64::from(dice.f64() < 0.3),
        });
        let slam = mission
            .has(Trouble::Slam)
            .then(|| Slam::new(&mission.building, mission.goal));
        if slam.is_none() {
            rig.map(Grid::of(&mission.building));
        }
        Self {
            mission,
            rig,
            robot: Robot::new(
                mission.start,
                mission.chassis,
                mission.has(Trouble::PoseJitter),
                rng.fork(),
            ),
            scene: Scene::new(mission),
            judge: Judge::new(mission),
            routes: Routes::default(),
            trail: Vec::new(),
            arrived: false,
            verdict: Ok(()),
            client: Client::new(mission, rng.fork()),
            slam,
            events: mission.events.iter().collect(),
            in_transit: VecDeque::new(),
            rng,
        }
    }

    fn step(&mut self, step: u32, time: f64) -> Verdict {
        self.rig.set_time(time);
        if self.scene.advance(time, self.robot.truth) {
            self.judge.keep_only(&self.scene.floor);
        }
        for (at, event) in std::mem::take(&mut self.events)
            .into_iter()
            .map(|event| (event, &event.1))
        {
            if at.0 > time || !self.happen(event, time) {
                self.events.push(at);
            }
        }
        if let Some(slam) = self.slam.as_mut().filter(|_| step.is_multiple_of(60)) {
            self.rig
                .map(slam.update(self.robot.truth.at, &mut self.rng));
            self.judge.note_map(time, &slam.known);
        }
        self.measure(step, time);
        self.client.send(step, &mut self.rig, &self.robot);
        self.rig.settle();

        for delivery in self.client.receive(&mut self.rig) {
            self.routes.note(&points(&delivery.path), time);
            self.robot.follow(&delivery.path);
            self.judge.check_delivery(time, &delivery)?;
            if delivery.failure.is_some_and(|(_, has_cleared)| has_cleared) {
                self.judge.note_clearing();
            }
        }
        self.judge
            .check_stop_rule(time, &self.robot, self.rig.status("goal"))?;
        self.trail.push(self.robot.truth.at);
        self.robot.drive(&self.scene).map_or(Ok(()), |cell| {
            self.judge.check_contact(time, cell, &self.robot)
        })
    }

    /// False if it has to wait for the robot to move on.
    fn happen(&mut self, event: &Event, time: f64) -> bool {
        match *event {
            Event::PoseError(at, yaw) => {
                self.robot.jump = Placement { at, yaw };
                self.judge.note_jump(time);
            }
            Event::ClockReset { returns_to_start } => {
                self.rig.epoch = time - STEP;
                self.rig.set_time(time);
                // One transform from before the reset is still on its way.
                let late = Measurement {
                    time,
                    stamp: Duration::from_secs(4),
                    belief: self.robot.belief(),
                    scan: None,
                    image: None,
                };
                self.in_transit = VecDeque::from([late]);
                self.judge.note_clearing();
                if returns_to_start {
                    self.robot.truth.at = self.mission.start;
                    self.judge.note_jump(time);
                    self.client.ask_again();
                }
            }
            Event::Set(name, ref value) => self.rig.set(name, value.clone()),
            Event::Keepout(zone) if zone.distance(self.robot.truth.at) < 1.5 => return false,
            Event::Keepout(zone) => {
                self.rig
                    .keep_out(&Floor::filled(self.mission.building.size(), false).with([zone]));
                self.judge.note_zone(time, zone);
                self.client.ask_again();
            }
        }
        true
    }

    fn measure(&mut self, step: u32, time: f64) {
        let is_out = |spans: &[std::ops::Range<f64>]| spans.iter().any(|span| span.contains(&time));
        let scans =
            step.is_multiple_of(self.mission.steps_per_scan) && !is_out(&self.mission.no_scans);
        let scan = scans.then(|| self.robot.scan(&self.scene));
        if let Some(beams) = &scan {
            self.rig.scan(0, beams.iter().map(|(range, _)| *range));
        }
        let looks = self.mission.has(Trouble::LowAndOverhanging)
            && step % 5 == 1
            && !is_out(&self.mission.no_scans);
        let image = looks.then(|| (self.robot.truth, self.robot.depth_image(&self.scene)));
        if let Some((_, points)) = &image {
            self.rig
                .send(1, "camera", SensorData::PointCloud(cloud(points)));
        }
        if !is_out(&self.mission.no_tf) {
            self.in_transit.push_back(Measurement {
                time,
                stamp: self.rig.stamp(),
                belief: self.robot.belief(),
                scan,
                image,
            });
        }
        let sent_by = time - self.mission.tf_lag as f64 * STEP + 1e-6;
        while self
            .in_transit
            .front()
            .is_some_and(|next| next.time <= sent_by)
        {
            let pose = self.in_transit.pop_front().unwrap();
            self.rig.transform(pose.stamp, pose.belief);
            self.judge.note_pose(pose.time);
            if let Some(beams) = pose.scan {
                self.judge.note_scan(time, pose.belief, &beams);
            }
            if let Some((truth, points)) = pose.image {
                self.judge
                    .note_image(time, [truth, pose.belief], &points, &self.scene.floor);
            }
        }
    }
}
