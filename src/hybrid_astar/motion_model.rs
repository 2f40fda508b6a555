//! How the robot can move, and what that costs.

use std::f64::consts::{PI, TAU};

use nalgebra::Vector2;

use super::collision_checker::CollisionChecker;
use super::dubins_reeds_shepp::{arrivals, curves};
use super::grid_pose::GridPose;
use super::motion_primitives::{Piece, Way, way_of};
use crate::grid::{GridPoint, normalize_angle};
use crate::params::{MotionModel, PlannerConfig};

/// Nav2 gives some penalties in cells, and its usual cell is this many metres.
const USUAL_CELL: f64 = 0.05;

/// A robot in its surroundings.
pub(crate) struct Vehicle<'a> {
    pub checker: CollisionChecker<'a>,
    model: MotionModel,
    may_reverse: bool,
    /// Of its curves. A robot that can turn on the spot still prefers to keep moving.
    pub(super) radius: f64,
    /// The longest step between two poses.
    pub(super) spacing: f64,
    penalties: Penalties,
}

/// In cells of free space.
struct Penalties {
    /// More for each unit of length in reverse.
    reversing: f64,
    /// For each radian on the move, and on the spot.
    turning: f64,
    spinning: f64,
    cusp: f64,
    change: f64,
}

/// What a step does, as far as the cost of the next depends on it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Gear {
    /// 1 forwards, -1 in reverse, 0 on the spot.
    pub direction: i8,
    steering: i8,
}

/// A step's cost is `per_rate` times the room's rate, plus `fixed`.
#[derive(Clone, Copy)]
pub(super) struct Fare {
    pub gear: Gear,
    pub per_rate: f64,
    pub fixed: f64,
}

impl<'a> Vehicle<'a> {
    pub fn new(checker: CollisionChecker<'a>, config: &PlannerConfig) -> Self {
        let (steering, resolution) = (&config.steering, checker.costmap.geometry().resolution());
        let radius = match steering.motion_model {
            MotionModel::Ackermann => steering.minimum_turning_radius / resolution,
            _ => checker.outline.outer.max(2.0),
        };
        let penalties = Penalties {
            reversing: steering.reverse_penalty - 1.0,
            turning: (steering.non_straight_penalty - 1.0) * radius,
            spinning: steering.rotation_penalty * USUAL_CELL / resolution * 16.0 / TAU,
            cusp: steering.cusp_penalty / resolution,
            change: steering.change_penalty * 2.0 * USUAL_CELL / resolution,
        };
        let (model, spacing) = (
            steering.motion_model,
            resolution.clamp(0.05, 0.1) / resolution,
        );
        Self {
            checker,
            model,
            may_reverse: steering.allow_reverse,
            radius,
            spacing,
            penalties,
        }
    }

    pub(super) fn can_spin(&self) -> bool {
        self.model != MotionModel::Ackermann
    }

    /// Each either runs `run`, or turns by about `turn`, or both.
    pub(super) fn moves(&self, run: f64, turn: f64) -> Vec<Piece> {
        let (tightest, bend) = if self.can_spin() {
            (0.0, turn)
        } else {
            (self.radius, turn.min(run / self.radius))
        };
        let mut moves = Vec::new();
        for gear in if self.may_reverse {
            &[1.0, -1.0][..]
        } else {
            &[1.0]
        } {
            moves.extend([0.0, bend, -bend].map(|turn| Piece::Arc {
                run: gear * run,
                turn,
            }));
            if tightest * turn < 0.7 * run && !(self.can_spin() && *gear < 0.0) {
                moves.extend([turn, -turn].map(|signed| Piece::Arc {
                    run: gear * tightest * turn,
                    turn: signed,
                }));
            }
        }
        if self.model == MotionModel::Omni {
            let ways = [
                [0.0, 1.0],
                [0.0, -1.0],
                [-1.0, 0.0],
                [0.7, 0.7],
                [0.7, -0.7],
            ];
            moves.extend(ways.map(|way| Piece::Slide {
                by: Vector2::from(way) * run,
                turn: 0.0,
            }));
        }
        moves
    }

    /// The ways between two poses that cost under `cost_limit_cells` in free space, cheapest first.
    pub(super) fn ways(
        &self,
        from: &GridPose,
        to: &GridPose,
        cost_limit_cells: f64,
    ) -> Vec<(f64, Way)> {
        let goal = GridPose {
            at: from.unrotate(to.at - from.at).into(),
            yaw: from.turn_to(to),
            facing: from.unrotate(to.facing),
        };
        let (mut ways, distance) = (Vec::new(), goal.at.coords.norm());
        if distance >= cost_limit_cells {
            return ways;
        }
        let mut offer = |way: Way| {
            ways.extend(
                Some((self.free_cost(&way), way)).filter(|(cost, _)| *cost < cost_limit_cells),
            )
        };
        curves(&goal, self.radius, self.may_reverse, &mut offer);
        let spin = |turn: f64| Piece::Arc {
            run: 0.0,
            turn: normalize_angle(turn),
        };
        if self.can_spin() && distance == 0.0 {
            offer(way_of(&[spin(goal.yaw)]));
        } else if self.can_spin() && distance > 1e-6 {
            for (run, flip) in [(distance, 0.0), (-distance, PI)]
                .into_iter()
                .take(1 + usize::from(self.may_reverse))
            {
                let bearing = goal.at.y.atan2(goal.at.x) + flip;
                offer(way_of(&[
                    spin(bearing),
                    Piece::Arc { run, turn: 0.0 },
                    spin(goal.yaw - bearing),
                ]));
            }
        }
        if self.model == MotionModel::Omni {
            offer(way_of(&[Piece::Slide {
                by: goal.at.coords,
                turn: goal.yaw,
            }]));
        }
        ways.sort_by(|a, b| a.0.total_cmp(&b.0));
        ways
    }

    /// The poses at a point that are easiest to reach, where any heading will do.
    pub fn arrivals(&self, from: &GridPose, point: GridPoint) -> Vec<GridPose> {
        let offset = from.unrotate(point - from.at);
        let backwards = arrivals(-offset, self.radius).filter(|_| self.may_reverse);
        let direct = self.can_spin().then(|| offset.y.atan2(offset.x));
        let turns = arrivals(offset, self.radius)
            .chain(backwards)
            .chain(direct)
            .chain([0.0]);
        turns
            .map(|turn| GridPose::new(point, from.yaw + turn))
            .collect()
    }

    /// Roughly what it adds that the robot has `to_go` left, in a direction at this cosine to its heading.
    pub(super) fn cost_of_facing(&self, cosine: f64, to_go: f64) -> f64 {
        let Penalties {
            reversing,
            turning,
            spinning,
            cusp,
            ..
        } = self.penalties;
        let on_the_move = PI * (self.radius + turning);
        let about_turn = if self.can_spin() {
            on_the_move.min(PI * spinning + cusp / 2.0)
        } else {
            on_the_move
        };
        let share = |cosine: f64| {
            Some(f64::midpoint(1.0, -cosine).max(0.0)).map_or(0.0, |half| half * half.sqrt())
        };
        let forwards = about_turn * share(cosine);
        match self.model {
            MotionModel::Omni => forwards.min(reversing * to_go * f64::midpoint(1.0, -cosine)),
            _ if self.may_reverse => forwards.min(about_turn * share(-cosine) + reversing * to_go),
            _ => forwards,
        }
    }

    /// `ahead` is the part of `length` that is along the heading.
    fn fare(&self, length: f64, ahead: f64, turn: f64) -> Fare {
        let sign = |v: f64| i8::from(v > 1e-9) - i8::from(v < -1e-9);
        if length == 0.0 {
            let gear = Gear {
                direction: 0,
                steering: 0,
            };
            return Fare {
                gear,
                per_rate: self.penalties.spinning * turn.abs(),
                fixed: 0.0,
            };
        }
        let gear = Gear {
            direction: if ahead < -length / 2.0 { -1 } else { 1 },
            steering: sign(turn),
        };
        let per_rate = length + self.penalties.reversing * (length - ahead) / 2.0;
        Fare {
            gear,
            per_rate,
            fixed: self.penalties.turning * turn.abs(),
        }
    }

    pub(super) fn fare_of(&self, piece: Piece) -> Fare {
        match piece {
            Piece::Arc { run, turn } => self.fare(run.abs(), run, turn),
            Piece::Slide { by, turn } => self.fare(by.norm(), by.x, turn),
        }
    }

    /// The cost of a step, without that of changing to its gear.
    #[inline]
    pub(super) fn step_cost(&self, from: &GridPose, to: &GridPose) -> (f64, Gear) {
        let step = to.at - from.at;
        let fare = self.fare(step.norm(), step.dot(&to.facing), from.turn_to(to));
        // A free turn on the spot must not hide that it cannot be made.
        (
            fare.per_rate.max(1e-9) * self.checker.rate(to) + fare.fixed,
            fare.gear,
        )
    }

    /// A stop for a turn on the spot costs half a cusp, and so does setting off again.
    pub(super) fn cost_of_change(&self, from: Option<Gear>, to: Gear) -> f64 {
        from.map_or(0.0, |from| {
            self.penalties.cusp * f64::from(from.direction.abs_diff(to.direction)) / 2.0
                + if to.steering != 0 && to.steering != from.steering {
                    self.penalties.change
                } else {
                    0.0
                }
        })
    }

    fn free_cost(&self, way: &Way) -> f64 {
        let fares = way
            .iter()
            .filter(|piece| !piece.is_none())
            .map(|&piece| self.fare_of(piece));
        let add = |(cost, gear), fare: Fare| {
            (
                cost + fare.per_rate + fare.fixed + self.cost_of_change(gear, fare.gear),
                Some(fare.gear),
            )
        };
        fares.fold((0.0, None), add).0
    }

    /// The cost of a track between two gears, or infinity as soon as that reaches `cost_limit_cells`.
    pub(super) fn cost_between(
        &self,
        track: &[GridPose],
        [mut gear, next]: [Option<Gear>; 2],
        cost_limit_cells: f64,
    ) -> f64 {
        let mut cost = 0.0;
        for w in track.windows(2) {
            let (step, new) = self.step_cost(&w[0], &w[1]);
            cost += step + self.cost_of_change(gear.replace(new), new);
            if cost >= cost_limit_cells {
                return f64::INFINITY;
            }
        }
        cost + next.map_or(0.0, |next| self.cost_of_change(gear, next))
    }

    pub fn cost(&self, track: &[GridPose]) -> f64 {
        self.cost_between(track, [None; 2], f64::INFINITY)
    }
}
