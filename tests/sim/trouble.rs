//! Makes a mission from a seed.

use std::f64::consts::TAU;
use std::ops::Range;

use fastrand::Rng;

use super::building::{self, PUBLIC, between};
use super::chassis::Chassis;
use super::floor::{Area, Floor, Xy, cell_of, heading, length, xy};
use super::mission::{Event, Mission, Mode, Obstacle, SPEED, SURELY_SHUT, Trouble, Walker};

/// How likely each kind is.
pub const KINDS: [(Trouble, f64); 14] = [
    (Trouble::UnmappedBoxes, 0.55),
    (Trouble::LowAndOverhanging, 0.3),
    (Trouble::CoveredGoal, 0.16),
    (Trouble::Doors, 0.25),
    (Trouble::People, 0.22),
    (Trouble::PoseJitter, 0.5),
    (Trouble::PoseJumps, 0.17),
    (Trouble::TfDropouts, 0.2),
    (Trouble::SensorDropouts, 0.2),
    (Trouble::ClockResets, 0.17),
    (Trouble::Slam, 0.17),
    (Trouble::SlowSearches, 0.35),
    (Trouble::GoalStream, 0.35),
    (Trouble::SettingsChanged, 0.25),
];

/// Its way is either open or shut in the end, never too close to call.
pub fn mission(seed: u64, chassis: Chassis) -> Mission {
    let mut rng = Rng::with_seed(seed);
    let mode = if seed.is_multiple_of(2) {
        Mode::ActiveGoal
    } else {
        Mode::Tree
    };
    let mut troubles: Vec<Trouble> = KINDS
        .iter()
        .filter(|(_, share)| rng.f64() < *share)
        .map(|(kind, _)| *kind)
        .collect();
    // A camera that looks ahead cannot guard a robot that reverses, or swings its corners.
    troubles.retain(|&kind| !(chassis.has_shape() && kind == Trouble::LowAndOverhanging));
    let (open, scale) = (
        chassis.surely_open(),
        if chassis.has_shape() { 1.3 } else { 1.0 },
    );
    let (may_be_shut, is_public) = (rng.f64() < 0.25, rng.f64() < 0.12 && !PUBLIC.is_empty());
    loop {
        let building = if is_public {
            PUBLIC[rng.usize(..PUBLIC.len())].clone()
        } else {
            building::draw(&mut rng, scale)
        };
        let roomy = building.grown(open + 0.1);
        let [start, goal] = [(); 2].map(|()| free_spot(&roomy, &mut rng));
        let is_cramped = |&end: &Xy| {
            chassis.offset() > 0.0 && building.contact(end, open + chassis.offset()).is_some()
        };
        if [start, goal].iter().any(is_cramped) {
            continue;
        }
        let Some(route) = roomy
            .route(start, goal, 0.0)
            .filter(|route| (8.0..35.0).contains(&length(route)))
        else {
            continue;
        };
        let mission = Mission {
            seed,
            troubles: troubles.clone(),
            ..Mission::plain(mode, building, start, goal)
        };
        let mut draft = Draft {
            mission,
            route,
            rng: &mut rng,
        };
        draft.vary_the_robot();
        if chassis.has_shape() {
            let goal_yaw = draft.between(0.0, TAU);
            draft.mission.set_chassis(chassis, goal_yaw);
        }
        if troubles.iter().all(|&trouble| draft.add(trouble).is_some()) {
            let (mission, end) = (&draft.mission, draft.mission.in_the_end());
            let has_way = |room| mission.has_way(&end.grown(room), start);
            if has_way(open) || may_be_shut && mission.tolerance() == 0.0 && !has_way(SURELY_SHUT) {
                return draft.mission;
            }
        }
    }
}

fn free_spot(floor: &Floor, rng: &mut Rng) -> Xy {
    let spots = std::iter::repeat_with(|| floor.size().component_mul(&xy(rng.f64(), rng.f64())));
    spots
        .into_iter()
        .find(|&spot| !floor.is_solid(cell_of(spot)))
        .unwrap()
}

struct Draft<'a> {
    mission: Mission,
    /// The shortest way past what has been added so far. Trouble is put on it.
    route: Vec<Xy>,
    rng: &'a mut Rng,
}

impl Draft<'_> {
    fn vary_the_robot(&mut self) {
        let (mission, rng) = (&mut self.mission, &mut *self.rng);
        (mission.steps_per_scan, mission.tf_lag) =
            (if rng.f64() < 0.25 { 2 } else { 4 }, rng.usize(..3));
        // Under a Nav2 file marks have no lifetime.
        let lifetime = if mission.mode == Mode::Tree && rng.bool() {
            0.0
        } else {
            [10.0, 30.0][rng.usize(..2)]
        };
        mission
            .params
            .push(("obstacle_lifetime", f64::into(lifetime)));
        mission
            .params
            .push(("landmarks", if rng.f64() < 0.2 { 2 } else { 0 }.into()));
        mission.params.push((
            "heuristic",
            if rng.bool() { "octile" } else { "euclidean" }.into(),
        ));
    }

    /// Nothing if it does not fit.
    fn add(&mut self, trouble: Trouble) -> Option<()> {
        match trouble {
            Trouble::UnmappedBoxes => {
                (0..self.rng.usize(1..=3)).try_for_each(|_| self.add_box(Obstacle::TALL))?
            }
            Trouble::LowAndOverhanging => {
                self.mission.add_camera(self.rng.bool());
                for _ in 0..self.rng.usize(1..=2) {
                    let heights = if self.rng.bool() {
                        Obstacle::LOW
                    } else {
                        Obstacle::OVERHANGING
                    };
                    self.add_box(heights)?;
                }
            }
            Trouble::CoveredGoal => {
                let size = xy(self.between(0.3, 0.6), self.between(0.3, 0.6));
                self.mission.add_box(Area::around(self.mission.goal, size));
                self.mission.params.push((
                    "tolerance",
                    if self.mission.chassis.has_shape() {
                        1.5
                    } else {
                        1.0
                    }
                    .into(),
                ));
                self.mission
                    .params
                    .push(("square_tolerance", self.rng.bool().into()));
            }
            Trouble::Doors => (0..self.rng.usize(1..=2)).try_for_each(|_| self.add_door())?,
            Trouble::People => (0..self.rng.usize(1..=4)).try_for_each(|_| self.add_walker())?,
            Trouble::PoseJumps => {
                for span in self.spans(1.0, 4.0) {
                    let (shift, turn) = (
                        heading(self.between(0.0, TAU)) * self.between(0.15, 0.45),
                        self.between(-0.08, 0.08),
                    );
                    self.mission
                        .events
                        .push((span.start, Event::PoseError(shift, turn)));
                    self.mission
                        .events
                        .push((span.end, Event::PoseError(Xy::zeros(), 0.0)));
                }
            }
            Trouble::TfDropouts => self.mission.no_tf = self.spans(0.3, 3.5),
            Trouble::SensorDropouts => self.mission.no_scans = self.spans(0.5, 4.0),
            Trouble::ClockResets => {
                let reset = (
                    self.moment().max(2.0),
                    Event::ClockReset {
                        returns_to_start: self.rng.bool(),
                    },
                );
                self.mission.events.push(reset);
            }
            Trouble::GoalStream => {
                self.mission.steps_per_goal = [1, 1, 10][self.rng.usize(..3)];
                if self.rng.f64() < 0.3 {
                    self.mission.bad_goals = self.spans(0.6, 1.5);
                }
            }
            Trouble::SettingsChanged => self.change_settings()?,
            Trouble::PoseJitter | Trouble::Slam | Trouble::SlowSearches => {}
        }
        Some(())
    }

    fn add_box(&mut self, heights: [f64; 2]) -> Option<()> {
        let size = xy(self.between(0.3, 1.0), self.between(0.3, 1.0));
        let area = if self.rng.f64() < 0.65 {
            self.barrier()?.0
        } else {
            Area::around(self.spot().0, size)
        };
        let area = self.clear_of_the_ends(area)?;
        self.mission.obstacles.push(Obstacle {
            area,
            heights,
            during: 0.0..f64::INFINITY,
        });
        let Mission { start, goal, .. } = self.mission;
        if let Some(route) = self
            .mission
            .in_the_end()
            .grown(self.mission.chassis.surely_open())
            .route(start, goal, 0.0)
        {
            self.route = route;
        }
        Some(())
    }

    /// It shuts before the robot gets there. Most open again.
    fn add_door(&mut self) -> Option<()> {
        let (area, arrival) = self.barrier()?;
        let shuts = (arrival - self.between(2.0, 8.0)).max(0.0);
        let opens = if self.rng.f64() < 0.8 {
            arrival + self.between(1.0, 40.0)
        } else {
            f64::INFINITY
        };
        self.mission
            .obstacles
            .push(Obstacle::tall(self.clear_of_the_ends(area)?, shuts..opens));
        Some(())
    }

    /// Across the route, as far as there is room.
    fn add_walker(&mut self) -> Option<()> {
        let ((spot, arrival), angle) = (self.spot(), self.between(0.0, TAU));
        let room = self.mission.in_the_end().grown(0.25);
        let line = |turn: f64| {
            [heading(angle + turn), -heading(angle + turn)].map(|way| {
                spot + way
                    * room
                        .cast(spot, way, 4.0, |_| ())
                        .map_or(4.0, |(_, range)| range)
            })
        };
        let ends = [0.0, 0.8, 1.6, 2.4]
            .map(line)
            .into_iter()
            .find(|[a, b]| (a - b).norm() > 2.0)?;
        let during =
            (arrival - self.between(3.0, 12.0)).max(0.0)..arrival + self.between(3.0, 20.0);
        let (speed, rest) = (self.between(0.6, 1.4), self.between(0.0, 3.0));
        self.mission.walkers.push(Walker {
            ends,
            speed,
            rest,
            during,
        });
        Some(())
    }

    fn change_settings(&mut self) -> Option<()> {
        let choices = [
            ("inflation_radius", self.between(0.4, 1.2)),
            ("cost_travel_multiplier", self.between(1.0, 5.0)),
            ("cost_scaling_factor", self.between(2.0, 8.0)),
            ("footprint_padding", self.between(0.15, 0.17)),
        ];
        let ((name, value), time) = (choices[self.rng.usize(..choices.len())], self.moment());
        self.mission
            .events
            .push((time, Event::Set(name, value.into())));
        if self.rng.f64() < 0.7 {
            let (zone, arrival) = self.barrier()?;
            let time = (arrival - self.between(4.0, 8.0)).max(1.0);
            self.mission
                .events
                .push((time, Event::Keepout(self.clear_of_the_ends(zone)?)));
        }
        Some(())
    }

    /// From wall to wall at a narrow place, and when the robot would get there.
    fn barrier(&mut self) -> Option<(Area, f64)> {
        let mut tries: Vec<(Area, f64)> = Vec::new();
        for _ in 0..12 {
            let ((spot, arrival), thickness) = (self.spot(), self.between(0.1, 0.5));
            for way in [xy(1.0, 0.0), xy(0.0, 1.0)] {
                let reach = |way| {
                    self.mission
                        .building
                        .cast(spot, way, 2.5, |_| ())
                        .map(|(_, range)| spot + way * range)
                };
                if let (Some(low), Some(high)) = (reach(-way), reach(way)) {
                    let margin = way.yx() * thickness / 2.0;
                    tries.push((
                        Area {
                            low: low - margin,
                            high: high + margin,
                        },
                        arrival,
                    ));
                }
            }
        }
        tries.into_iter().take(4).min_by(|a, b| {
            (a.0.high - a.0.low)
                .max()
                .total_cmp(&(b.0.high - b.0.low).max())
        })
    }

    fn clear_of_the_ends(&self, area: Area) -> Option<Area> {
        (area
            .distance(self.mission.start)
            .min(area.distance(self.mission.goal))
            > 1.2)
            .then_some(area)
    }

    /// A place on the route, and when the robot would get there.
    fn spot(&mut self) -> (Xy, f64) {
        let index = (self.route.len() as f64 * self.between(0.2, 0.85)) as usize;
        (self.route[index], length(&self.route[..=index]) / SPEED)
    }

    fn moment(&mut self) -> f64 {
        self.between(0.0, 0.9 * length(&self.route) / SPEED)
    }

    /// One to three, which do not overlap.
    fn spans(&mut self, shortest: f64, longest: f64) -> Vec<Range<f64>> {
        let (mut end, count) = (0.0, self.rng.usize(1..=3));
        let span = |_| {
            let start = end + 1.0 + self.moment() / 1.5;
            end = start + self.between(shortest, longest);
            start..end
        };
        (0..count).map(span).collect()
    }

    fn between(&mut self, low: f64, high: f64) -> f64 {
        between(self.rng, low, high)
    }
}
