//! The motions that the robot can make, and what each motion costs.
//!
//! The `motion_model` parameter is read in one place, `Vehicle::new`, which turns it into
//! `Capabilities`. All other code reads only the capabilities.

use std::f64::consts::{PI, TAU};

use nalgebra::Vector2;

use super::collision_checker::CollisionChecker;
use super::dubins_reeds_shepp::{CurveFamily, arrival_headings, for_each_curve};
use super::grid_pose::GridPose;
use super::motion_primitives::{Curve, Primitive, TurnDirection, curve_of};
use crate::grid::{GridPoint, normalize_angle};
use crate::params::{MotionModel, PlannerConfig, SteeringSettings};

/// Nav2 gives some penalties in cells. They are converted with Nav2's usual cell size.
const NAV2_CELL_SIZE_M: f64 = 0.05;
/// `rotation_penalty` is the cost of turning on the spot by one of this many parts of a full turn.
const NAV2_HEADING_COUNT: f64 = 16.0;
/// The pose spacing is one cell, but at least this length.
const MIN_POSE_SPACING_M: f64 = 0.05;
/// The pose spacing is one cell, but at most this length.
const MAX_POSE_SPACING_M: f64 = 0.1;
/// The smallest `turning_radius` of a robot that can turn on the spot, in cells.
const MIN_PREFERRED_RADIUS: f64 = 2.0;
/// The tightest turn is a primitive of its own if it is shorter than this fraction of the others.
const MAX_TIGHT_TURN_FRACTION: f64 = 0.7;
/// The extra directions of a robot that can move sideways, in the robot's frame: left, right,
/// backwards, and the two forward diagonals.
const SLIDE_DIRECTIONS: [Vector2<f64>; 5] = [
    Vector2::new(0.0, 1.0),
    Vector2::new(0.0, -1.0),
    Vector2::new(-1.0, 0.0),
    Vector2::new(0.7, 0.7),
    Vector2::new(0.7, -0.7),
];
/// Between positions that are at most this many cells apart, the bearing is only a rounding error.
const MIN_DISTANCE_FOR_BEARING: f64 = 1e-6;
/// A step that turns by at most this many radians is straight.
const STRAIGHT_TOLERANCE: f64 = 1e-9;
/// The least `weighted_length` that a step of a path is charged for. Even a free turn on the spot
/// must get an infinite cost where the cost per cell is infinite.
const MIN_WEIGHTED_LENGTH: f64 = 1e-9;
/// `estimate_added_cost` reads the cost per cell once in this many steps.
const STEPS_PER_COST_SAMPLE: f64 = 8.0;

/// The robot's motion model, together with the collision checker for its surroundings.
pub(crate) struct Vehicle<'a> {
    pub checker: CollisionChecker<'a>,
    pub(super) capabilities: Capabilities,
    /// The greatest distance between two consecutive poses of a sampled primitive, in cells.
    pub(super) pose_spacing: f64,
    penalties: Penalties,
}

/// The motions that the robot is able and allowed to make.
pub(super) struct Capabilities {
    /// The radius of the robot's Dubins and Reeds-Shepp curves, in cells. A robot that cannot turn
    /// on the spot never turns more tightly. Other robots use these curves to keep moving.
    pub turning_radius: f64,
    pub can_turn_on_the_spot: bool,
    can_move_sideways: bool,
    pub can_reverse: bool,
}

/// The costs that are added to a path's length, in cells of free space.
struct Penalties {
    /// The extra cost of each cell that is driven in reverse.
    reverse_per_cell: f64,
    /// The cost of each radian that is turned while driving.
    turn_per_radian: f64,
    /// The cost of each radian that is turned on the spot.
    turn_on_the_spot_per_radian: f64,
    /// The cost of changing between forwards and reverse.
    cusp: f64,
    /// The cost of starting to turn, or of starting to turn to the other side.
    steering_change: f64,
}

impl Penalties {
    /// `turning_radius` is in cells, and `resolution` is the side of a cell in metres.
    fn new(steering: &SteeringSettings, turning_radius: f64, resolution: f64) -> Self {
        let cost_per_heading = steering.rotation_penalty * NAV2_CELL_SIZE_M / resolution;
        Self {
            reverse_per_cell: steering.reverse_penalty - 1.0,
            turn_per_radian: (steering.non_straight_penalty - 1.0) * turning_radius,
            turn_on_the_spot_per_radian: cost_per_heading * NAV2_HEADING_COUNT / TAU,
            cusp: steering.cusp_penalty / resolution,
            // The unit of `change_penalty` is two of Nav2's cells.
            steering_change: steering.change_penalty * 2.0 * NAV2_CELL_SIZE_M / resolution,
        }
    }
}

/// The direction of travel relative to the robot's heading. The difference between two values is
/// the number of half cusps that a change between them costs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Gear {
    Reverse = -1,
    OnTheSpot = 0,
    Forward = 1,
}

/// The properties of a step on which the cost of the next step depends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct DriveState {
    pub(super) gear: Gear,
    /// A turn on the spot counts as `Straight`, so that it is not charged as a change of steering.
    turn: TurnDirection,
}

/// The terms of the cost of a step or a primitive, before its place on the map is known. The cost
/// is `weighted_length * cost_per_cell + fixed_cost`.
#[derive(Clone, Copy)]
pub(super) struct StepCost {
    pub state: DriveState,
    /// The length, plus the penalties for reversing and for turning on the spot.
    pub weighted_length: f64,
    /// The penalty for turning while driving.
    pub fixed_cost: f64,
}

/// A step at its place on the map.
#[derive(Clone, Copy)]
pub(super) struct EvaluatedStep {
    /// The cost does not include the change from the previous step's state.
    pub cost: f64,
    pub state: DriveState,
}

/// A curve that has not been checked against the map.
pub(super) struct CandidateCurve {
    pub free_space_cost: f64,
    pub curve: Curve,
}

impl<'a> Vehicle<'a> {
    pub fn new(checker: CollisionChecker<'a>, config: &PlannerConfig) -> Self {
        let steering = &config.steering;
        let resolution = checker.costmap.geometry().resolution();
        let preferred_radius = checker
            .footprint
            .circumscribed_radius
            .max(MIN_PREFERRED_RADIUS);
        let capabilities = match steering.motion_model {
            MotionModel::Round | MotionModel::Differential => Capabilities {
                turning_radius: preferred_radius,
                can_turn_on_the_spot: true,
                can_move_sideways: false,
                can_reverse: steering.allow_reverse,
            },
            MotionModel::Omni => Capabilities {
                turning_radius: preferred_radius,
                can_turn_on_the_spot: true,
                can_move_sideways: true,
                can_reverse: steering.allow_reverse,
            },
            MotionModel::Ackermann => Capabilities {
                turning_radius: steering.minimum_turning_radius / resolution,
                can_turn_on_the_spot: false,
                can_move_sideways: false,
                can_reverse: steering.allow_reverse,
            },
        };
        Self {
            checker,
            pose_spacing: resolution.clamp(MIN_POSE_SPACING_M, MAX_POSE_SPACING_M) / resolution,
            penalties: Penalties::new(steering, capabilities.turning_radius, resolution),
            capabilities,
        }
    }
}

/// The motions that the robot can make.
impl Vehicle<'_> {
    /// The primitives by which a search expands a pose. Each primitive moves the robot by about
    /// `length` cells, or turns it by `turn` radians, or does both.
    pub(super) fn primitives(&self, length: f64, turn: f64) -> Vec<Primitive> {
        let capabilities = &self.capabilities;
        let tightest_radius = if capabilities.can_turn_on_the_spot {
            0.0
        } else {
            capabilities.turning_radius
        };
        // The tightest turn must always be among the primitives, because a tight place may need it.
        let has_tight_turns = tightest_radius * turn < MAX_TIGHT_TURN_FRACTION * length;
        let full_length_turn = if has_tight_turns {
            turn
        } else {
            length / tightest_radius
        };
        let gears: &[Gear] = if capabilities.can_reverse {
            &[Gear::Forward, Gear::Reverse]
        } else {
            &[Gear::Forward]
        };

        let mut primitives = Vec::new();
        let mut add_arc = |distance, turn| primitives.push(Primitive::Arc { distance, turn });
        for &gear in gears {
            let sign = f64::from(gear as i8);
            add_arc(sign * length, 0.0);
            add_arc(sign * length, full_length_turn);
            add_arc(sign * length, -full_length_turn);
            // A turn on the spot is the same in both gears, so it is added only once.
            let is_duplicate = capabilities.can_turn_on_the_spot && gear == Gear::Reverse;
            if has_tight_turns && !is_duplicate {
                add_arc(sign * tightest_radius * turn, turn);
                add_arc(sign * tightest_radius * turn, -turn);
            }
        }
        if capabilities.can_move_sideways {
            primitives.extend(SLIDE_DIRECTIONS.map(|direction| Primitive::Slide {
                offset: direction * length,
                turn: 0.0,
            }));
        }
        primitives
    }

    /// The curves between two poses that cost less than `cost_limit_cells` in free space. The
    /// cheapest curve is first.
    pub(super) fn candidate_curves(
        &self,
        from: &GridPose,
        to: &GridPose,
        cost_limit_cells: f64,
    ) -> Vec<CandidateCurve> {
        let capabilities = &self.capabilities;
        let goal = from.motion_to(to);
        let distance = goal.at.coords.norm();
        let mut candidates = Vec::new();
        if distance >= cost_limit_cells {
            return candidates;
        }
        let mut offer = |curve: Curve| {
            let free_space_cost = self.free_space_cost(&curve);
            if free_space_cost < cost_limit_cells {
                candidates.push(CandidateCurve {
                    free_space_cost,
                    curve,
                });
            }
        };

        let family = if capabilities.can_reverse {
            CurveFamily::ReedsShepp
        } else {
            CurveFamily::Dubins
        };
        for_each_curve(
            &goal,
            capabilities.turning_radius,
            family,
            cost_limit_cells,
            1.0 + self.penalties.reverse_per_cell,
            &mut offer,
        );
        if capabilities.can_turn_on_the_spot {
            self.for_each_curve_with_turns_on_the_spot(&goal, distance, &mut offer);
        }
        if capabilities.can_move_sideways {
            offer(curve_of(&[Primitive::Slide {
                offset: goal.at.coords,
                turn: goal.yaw,
            }]));
        }
        candidates.sort_by(|a, b| a.free_space_cost.total_cmp(&b.free_space_cost));
        candidates
    }

    /// Calls `visit` with each curve that turns on the spot, drives straight to `goal`, and turns
    /// on the spot again. The goal is in the robot's frame, `distance` cells away.
    fn for_each_curve_with_turns_on_the_spot(
        &self,
        goal: &GridPose,
        distance: f64,
        mut visit: impl FnMut(Curve),
    ) {
        let turn_by = |angle: f64| Primitive::turn_on_the_spot(normalize_angle(angle));
        if distance == 0.0 {
            visit(curve_of(&[turn_by(goal.yaw)]));
        } else if distance > MIN_DISTANCE_FOR_BEARING {
            let bearing = goal.at.y.atan2(goal.at.x);
            let turn_drive_turn = |signed_distance: f64, angle_to_bearing: f64| {
                let heading = bearing + angle_to_bearing;
                curve_of(&[
                    turn_by(heading),
                    Primitive::straight(signed_distance),
                    turn_by(goal.yaw - heading),
                ])
            };
            visit(turn_drive_turn(distance, 0.0));
            if self.capabilities.can_reverse {
                visit(turn_drive_turn(-distance, PI));
            }
        }
    }

    /// The poses at `point` that are easiest to reach from the pose `from`. They are the goal poses
    /// to try when any heading is acceptable.
    pub fn arrivals(&self, from: &GridPose, point: GridPoint) -> Vec<GridPose> {
        let capabilities = &self.capabilities;
        let offset = from.rotate_to_robot(point - from.at);
        let pose_after = |turn: f64| GridPose::new(point, from.yaw + turn);

        let mut poses = Vec::new();
        poses.extend(arrival_headings(offset, capabilities.turning_radius).map(pose_after));
        if capabilities.can_reverse {
            poses.extend(arrival_headings(-offset, capabilities.turning_radius).map(pose_after));
        }
        if capabilities.can_turn_on_the_spot {
            poses.push(pose_after(offset.y.atan2(offset.x)));
        }
        poses.push(pose_after(0.0));
        poses
    }
}

/// The costs of motions.
impl Vehicle<'_> {
    /// The cost of `path`, in cells.
    pub fn cost(&self, path: &[GridPose]) -> f64 {
        self.cost_between_states(path, None, None, f64::INFINITY)
    }

    /// The cost of `path` as part of a longer path, including the changes of state at its ends. A
    /// state is `None` if no step comes before or after the path.
    ///
    /// Returns infinity as soon as the cost of the steps reaches `cost_limit_cells`.
    pub(super) fn cost_between_states(
        &self,
        path: &[GridPose],
        state_before: Option<DriveState>,
        state_after: Option<DriveState>,
        cost_limit_cells: f64,
    ) -> f64 {
        let mut cost = 0.0;
        let mut state = state_before;
        for poses in path.windows(2) {
            let step = self.evaluate_step(&poses[0], &poses[1]);
            cost += step.cost + self.state_change_cost(state, step.state);
            state = Some(step.state);
            if cost >= cost_limit_cells {
                return f64::INFINITY;
            }
        }
        cost + state_after.map_or(0.0, |after| self.state_change_cost(state, after))
    }

    /// A quick estimate of what the map adds to the free-space cost of `curve`, which starts at
    /// `from`. The cost per cell is read only once in `STEPS_PER_COST_SAMPLE` steps. The estimate ends as
    /// soon as it reaches `limit_cells`.
    pub(super) fn estimate_added_cost(
        &self,
        curve: &Curve,
        from: &GridPose,
        limit_cells: f64,
    ) -> f64 {
        let mut added_cost = 0.0;
        let mut pose = *from;
        for &primitive in curve.iter().filter(|primitive| !primitive.is_negligible()) {
            let Primitive::Arc { distance, turn } = primitive else {
                break;
            };
            let piece_count =
                (primitive.step_count(self.pose_spacing) / STEPS_PER_COST_SAMPLE).ceil();
            let half_piece = Primitive::Arc {
                distance: distance / piece_count / 2.0,
                turn: turn / piece_count / 2.0,
            };
            let half_piece = half_piece.end_pose();
            let piece_length = self.primitive_cost(primitive).weighted_length / piece_count;
            let piece_length = piece_length.max(MIN_WEIGHTED_LENGTH);
            for _ in 0..piece_count as usize {
                let middle = pose.compose(&half_piece);
                added_cost += piece_length * (self.checker.cost_per_cell(&middle) - 1.0);
                if added_cost >= limit_cells {
                    return added_cost;
                }
                pose = middle.compose(&half_piece);
            }
        }
        added_cost
    }

    /// The cost and the state of the step between two poses, with the cost per cell taken at `to`.
    #[inline]
    pub(super) fn evaluate_step(&self, from: &GridPose, to: &GridPose) -> EvaluatedStep {
        let shift = to.at - from.at;
        let forward_length = shift.dot(&to.heading_vector);
        let terms = self.step_cost(shift.norm(), forward_length, from.turn_to(to));
        let weighted_length = terms.weighted_length.max(MIN_WEIGHTED_LENGTH);
        EvaluatedStep {
            cost: weighted_length * self.checker.cost_per_cell(to) + terms.fixed_cost,
            state: terms.state,
        }
    }

    pub(super) fn primitive_cost(&self, primitive: Primitive) -> StepCost {
        match primitive {
            Primitive::Arc { distance, turn } => self.step_cost(distance.abs(), distance, turn),
            Primitive::Slide { offset, turn } => self.step_cost(offset.norm(), offset.x, turn),
        }
    }

    /// The cost of changing from one step's state to the next step's state. `previous` is `None` at
    /// the start of a path, where any state is free.
    ///
    /// Stopping for a turn on the spot costs half a cusp, and driving on costs the other half.
    pub(super) fn state_change_cost(&self, previous: Option<DriveState>, next: DriveState) -> f64 {
        let Some(previous) = previous else {
            return 0.0;
        };
        let half_cusps = (previous.gear as i8).abs_diff(next.gear as i8);
        let gear_cost = self.penalties.cusp * f64::from(half_cusps) / 2.0;
        let starts_new_turn = next.turn != TurnDirection::Straight && next.turn != previous.turn;
        let steering_cost = if starts_new_turn {
            self.penalties.steering_change
        } else {
            0.0
        };
        gear_cost + steering_cost
    }

    /// A rough estimate of what the robot's heading adds to the obstacle heuristic's `cost_to_go`.
    /// `cosine` is the cosine of the angle between the heading and the direction of travel.
    pub(super) fn heading_cost(&self, cosine: f64, cost_to_go: f64) -> f64 {
        let capabilities = &self.capabilities;
        let penalties = &self.penalties;
        let mut u_turn_cost = PI * (capabilities.turning_radius + penalties.turn_per_radian);
        if capabilities.can_turn_on_the_spot {
            let on_the_spot = PI * penalties.turn_on_the_spot_per_radian + penalties.cusp / 2.0;
            u_turn_cost = u_turn_cost.min(on_the_spot);
        }
        // The misalignment is 0 when the robot faces the right way, and 1 when it faces away.
        let misalignment = |cosine: f64| f64::midpoint(1.0, -cosine);
        // A turn by an angle is estimated at sin³(angle / 2) times the cost of a U-turn.
        let turn_cost = |cosine: f64| {
            let sine_squared = misalignment(cosine).max(0.0);
            u_turn_cost * (sine_squared * sine_squared.sqrt())
        };

        let forwards_cost = turn_cost(cosine);
        let reverse_penalty = penalties.reverse_per_cell * cost_to_go;
        if capabilities.can_move_sideways {
            forwards_cost.min(reverse_penalty * misalignment(cosine))
        } else if capabilities.can_reverse {
            forwards_cost.min(turn_cost(-cosine) + reverse_penalty)
        } else {
            forwards_cost
        }
    }

    /// The cost terms of a motion of `length` cells that turns by `turn` radians. `forward_length`
    /// is the signed part of the length that lies along the robot's heading.
    fn step_cost(&self, length: f64, forward_length: f64, turn: f64) -> StepCost {
        if length == 0.0 {
            return StepCost {
                state: DriveState {
                    gear: Gear::OnTheSpot,
                    turn: TurnDirection::Straight,
                },
                weighted_length: self.penalties.turn_on_the_spot_per_radian * turn.abs(),
                fixed_cost: 0.0,
            };
        }
        // A motion is in reverse if it is within 60° of straight backwards.
        let gear = if forward_length < -length / 2.0 {
            Gear::Reverse
        } else {
            Gear::Forward
        };
        let turn_direction = if turn > STRAIGHT_TOLERANCE {
            TurnDirection::Left
        } else if turn < -STRAIGHT_TOLERANCE {
            TurnDirection::Right
        } else {
            TurnDirection::Straight
        };
        // The reverse penalty applies in full backwards, by half sideways, and not at all forwards.
        let reverse_penalty = self.penalties.reverse_per_cell * (length - forward_length) / 2.0;
        StepCost {
            state: DriveState {
                gear,
                turn: turn_direction,
            },
            weighted_length: length + reverse_penalty,
            fixed_cost: self.penalties.turn_per_radian * turn.abs(),
        }
    }

    /// The cost of `curve` where the cost per cell is 1.
    fn free_space_cost(&self, curve: &Curve) -> f64 {
        let mut cost = 0.0;
        let mut state = None;
        for &primitive in curve {
            if primitive.is_negligible() {
                continue;
            }
            let terms = self.primitive_cost(primitive);
            cost += terms.weighted_length;
            cost += terms.fixed_cost;
            cost += self.state_change_cost(state, terms.state);
            state = Some(terms.state);
        }
        cost
    }
}
