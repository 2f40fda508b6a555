//! Finds what is in the way when there is no path.
//!
//! It looks for the widest passage between the start and the goal, even if that is too narrow for
//! the robot or closed. The obstacle at the bottleneck of that passage is the blocker.

mod summary;

use nalgebra::Vector2;

use super::backend::ClearanceModel;
use super::failure::Cause;
use super::grid;
use super::one_way_conflict;
use super::problem::Problem;
use crate::block_astar::{Bottleneck, BottleneckSearch, Clearance, GoalArea, StopReason};
use crate::costmap::cost::Graph;
use crate::costmap::{Costmap, Obstacle};
use crate::grid::{Cell, GridPoint, Point, Pose, Rect, STEPS};

/// What is in the way of a plan, and where.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Blocker {
    /// The narrowest point of the widest passage to the goal, or the obstacle at a blocked start or
    /// goal.
    pub place: Point,
    /// `map`, `unknown`, `edge`, `keepout`, a zone's name or a sensor's topic.
    pub source: String,
    /// A robot would get through if its radius plus its padding were less than this many metres.
    /// It is 0 if no robot would get through.
    pub fits_radius: f64,
    /// The place and the source in words, as a clause for an error message.
    pub(crate) description: String,
    pub(super) kind: BlockerKind,
    /// The source as it is named in a sentence.
    pub(super) obstacle_name: String,
}

/// How a blocker is in the way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum BlockerKind {
    /// The widest passage is too narrow for the robot.
    Gap,
    /// There is no passage at all.
    Shut,
    /// The start, the goal or a pose of the final approach lies in the obstacle itself.
    Inside,
    /// The robot would overlap the obstacle at such a pose.
    TooNear,
    /// The passage is wide enough, but the robot cannot be steered through it.
    TightTurn,
    OneWay,
    /// The start or the goal is outside the map.
    OffMap,
}

impl Blocker {
    /// The colour of a blocker in RViz and in pictures, as red, green and blue.
    pub(crate) const COLOUR: [u8; 3] = [225, 20, 190];

    pub(super) fn of_one_way_zone(name: String, place: Point, description: String) -> Self {
        Self {
            place,
            obstacle_name: format!("the one-way zone \"{name}\""),
            source: name,
            fits_radius: 0.0,
            description,
            kind: BlockerKind::OneWay,
        }
    }
}

/// The name, for use in a sentence, of the obstacle that is nearest to the robot at a blocked pose.
pub(crate) fn name_of_obstacle_at(problem: &Problem, pose: Pose) -> Option<String> {
    let (obstacle, cell) = BlockerSearch::new(problem).obstacle_nearest_to_robot(pose)?;
    let (_source, name) = problem.costmap.names_of(obstacle, cell);
    Some(name)
}

/// Returns `None` if the cause is not an obstacle or a zone, or if the planning time runs out.
pub(super) fn find(problem: &Problem, cause: &Cause) -> Option<Blocker> {
    let search = || BlockerSearch::new(problem);
    let start = problem.request.start;
    let goal = problem.request.goal();
    match *cause {
        Cause::StartOutsideMap => nearest_map_edge(problem.costmap, start.position()),
        Cause::GoalOutsideMap => nearest_map_edge(problem.costmap, goal.point),
        Cause::StartBlocked | Cause::StartInMiddleOfObstacle | Cause::FootprintOverlapsAtStart => {
            search().at_blocked_pose(start)
        }
        Cause::GoalBlocked | Cause::FootprintOverlapsAtGoal => {
            search().at_blocked_pose(goal.pose())
        }
        Cause::StartEnclosed | Cause::GoalEnclosed => search().between_start_and_goal(),
        Cause::TooTight { at, .. } => {
            let search = search();
            search
                .between_start_and_goal()
                .or_else(|| search.at_tight_turn(at))
        }
        Cause::FinalApproachBlocked { at, .. } => one_way_conflict::on_final_approach(problem, at)
            .or_else(|| search().at_blocked_pose(at)),
        Cause::NeedsReversing(ref cause) => find(problem, cause),
        Cause::BadSettings(_)
        | Cause::StartHasNoHeading
        | Cause::ExpansionLimit
        | Cause::MappedRouteUndecided { .. }
        | Cause::Stopped(_) => None,
    }
}

/// The blocker of a point outside the map: the nearest point on the map's edge.
fn nearest_map_edge(costmap: &Costmap, point: Point) -> Option<Blocker> {
    if !(point.x + point.y).is_finite() {
        return None;
    }
    let geometry = costmap.geometry();
    let far_corner = GridPoint::new(geometry.width() as f64, geometry.height() as f64);
    let clamped = geometry
        .grid_point(point)
        .sup(&GridPoint::origin())
        .inf(&far_corner);
    Some(Blocker {
        place: geometry.world_point(clamped),
        source: "edge".into(),
        fits_radius: 0.0,
        description: String::new(),
        kind: BlockerKind::OffMap,
        obstacle_name: "the map's edge".into(),
    })
}

/// The cells at which a passage may start, and those at which it may end.
struct PassageEnds {
    starts: Vec<Cell>,
    goals: Vec<Cell>,
}

/// Whether a passage may run the wrong way through one-way zones.
#[derive(Clone, Copy, PartialEq)]
enum OneWayZones {
    Obey,
    MayViolate,
}

struct BlockerSearch<'a> {
    problem: &'a Problem<'a>,
    costmap: &'a Costmap,
    graph: Graph<'a>,
    robot: Box<dyn ClearanceModel + 'a>,
}

impl<'a> BlockerSearch<'a> {
    fn new(problem: &'a Problem<'a>) -> Self {
        Self {
            problem,
            costmap: problem.costmap,
            graph: grid::graph(problem.costmap, problem.config),
            robot: problem.backend().clearance_model(problem),
        }
    }

    /// The blocker of a start or a goal at which the robot does not fit.
    fn at_blocked_pose(&self, pose: Pose) -> Option<Blocker> {
        let (obstacle, cell) = self.obstacle_nearest_to_robot(pose)?;
        let (source, name) = self.costmap.names_of(obstacle, cell);
        let place = self.centre_of(cell);
        let ends = self.passage_ends()?;
        let are_all_obstacles =
            |cells: &[Cell]| cells.iter().all(|&cell| self.obstacle_at(cell).is_some());
        let bottleneck = if are_all_obstacles(&ends.starts) || are_all_obstacles(&ends.goals) {
            None
        } else {
            self.bottleneck(&ends, OneWayZones::Obey).ok()?
        };
        Some(Blocker {
            place,
            source,
            fits_radius: bottleneck.map_or(0.0, |found| self.radius_that_fits(found.width)),
            description: format!("it is blocked at {place} by {name}"),
            kind: if self.costmap.geometry().cell_at(pose.position()) == Some(cell) {
                BlockerKind::Inside
            } else {
                BlockerKind::TooNear
            },
            obstacle_name: name,
        })
    }

    /// The obstacle or the one-way zone that separates the start from the goal. `None` if the
    /// robot's inscribed circle does get through.
    fn between_start_and_goal(&self) -> Option<Blocker> {
        let ends = self.passage_ends()?;
        let bottleneck = self.bottleneck(&ends, OneWayZones::Obey).ok()?;
        if bottleneck.is_some_and(|found| found.width == Clearance::Open) {
            return None;
        }
        let obstacle = bottleneck.and_then(|found| self.obstacle_at_bottleneck(found));
        let zone = if self.graph.is_directed() {
            let bottleneck = self.bottleneck(&ends, OneWayZones::MayViolate).ok()?;
            bottleneck.and_then(|found| self.one_way_zone_at(found))
        } else {
            None
        };
        match (obstacle, zone) {
            (Some(obstacle), Some(zone)) => Some(combine(obstacle, zone)),
            (Some(blocker), None) | (None, Some(blocker)) => Some(blocker),
            (None, None) => self.one_way_zone_at(self.unavoidable_violation(&ends)?),
        }
    }

    /// The blocker of a place that the inscribed circle gets through, but the footprint does not.
    fn at_tight_turn(&self, at: GridPoint) -> Option<Blocker> {
        let cell = Cell::containing(at);
        let (obstacle, nearest) = self
            .obstacles_within(cell, 2.0 * self.circumscribed_radius_cells())
            .min_by_key(|(_, other)| other.squared_distance(cell))?;
        let (source, name) = self.costmap.names_of(obstacle, nearest);
        Some(Blocker {
            place: self.centre_of(cell),
            source,
            fits_radius: self.robot.inscribed_radius_m(),
            description: format!("the nearest obstacle there is {name}"),
            kind: BlockerKind::TightTurn,
            obstacle_name: name,
        })
    }

    fn obstacle_at_bottleneck(&self, bottleneck: Bottleneck) -> Option<Blocker> {
        let cell = bottleneck.cell;
        let place = self.centre_of(cell);
        let fits_radius = self.radius_that_fits(bottleneck.width);
        let (obstacle, obstacle_cell) = if let Clearance::Shut(closed_by) = bottleneck.width {
            self.obstacles_within(cell, 1.0)
                .filter(|&(obstacle, _)| obstacle == closed_by)
                .min_by_key(|(_, other)| other.squared_distance(cell))?
        } else {
            // A gap has two sides. The greater `Obstacle` is the one that is easier to remove.
            let radius_cells = fits_radius / self.costmap.geometry().resolution() + 1.5;
            self.obstacles_within(cell, radius_cells)
                .filter(|&(_, other)| {
                    self.robot.keeps_whole_robot_clear(other) || other.squared_distance(cell) <= 1
                })
                .max_by_key(|&(obstacle, _)| obstacle)?
        };
        let (source, name) = self.costmap.names_of(obstacle, obstacle_cell);
        let description = if fits_radius > 0.0 {
            let gap_width = 2.0 * fits_radius;
            let robot_width = 2.0 * self.robot.inscribed_radius_m();
            format!(
                "the widest way is {gap_width:.2} m at {place}, narrowed by {name}; the robot \
                 needs over {robot_width:.2} m"
            )
        } else {
            format!("the way is shut at {place} by {name}")
        };
        Some(Blocker {
            place,
            source,
            fits_radius,
            description,
            kind: if fits_radius > 0.0 {
                BlockerKind::Gap
            } else {
                BlockerKind::Shut
            },
            obstacle_name: name,
        })
    }

    /// `None` unless the bottleneck is a step against a one-way zone.
    fn one_way_zone_at(&self, bottleneck: Bottleneck) -> Option<Blocker> {
        if bottleneck.width != Clearance::Against {
            return None;
        }
        let one_way = self.costmap.one_way()?;
        let cell = bottleneck.cell;
        let (dx, dy) = STEPS[bottleneck.direction];
        // The zone holds one end of the step, and `cell` may be either end.
        let zone_index = [cell, cell.shifted(-dx, -dy), cell.shifted(dx, dy)]
            .into_iter()
            .find_map(|end| one_way.forbidding_zone(end, Vector2::new(dx, dy).cast()))?;
        let source = self.costmap.zones()[zone_index].name.clone();
        let place = self.centre_of(cell);
        let description =
            format!("the only way runs against the one-way zone \"{source}\" at {place}");
        Some(Blocker::of_one_way_zone(source, place, description))
    }

    /// The narrowest point of the widest passage.
    fn bottleneck(
        &self,
        ends: &PassageEnds,
        zones: OneWayZones,
    ) -> Result<Option<Bottleneck>, StopReason> {
        self.find_bottleneck(ends, zones, &|cell| self.clearance_at(cell))
    }

    /// A step against a one-way zone that would be needed even if there were no obstacles.
    fn unavoidable_violation(&self, ends: &PassageEnds) -> Option<Bottleneck> {
        self.find_bottleneck(ends, OneWayZones::MayViolate, &|_| Clearance::Open)
            .ok()?
    }

    fn find_bottleneck(
        &self,
        ends: &PassageEnds,
        zones: OneWayZones,
        clearance_at: &dyn Fn(Cell) -> Clearance,
    ) -> Result<Option<Bottleneck>, StopReason> {
        let search = BottleneckSearch {
            graph: &self.graph,
            width_at: clearance_at,
            may_go_against: zones == OneWayZones::MayViolate,
            limits: self.problem.limits(),
        };
        search.bottleneck([&ends.starts, &ends.goals])
    }

    /// The ends are those of the robot's inscribed circle, wherever its centre is on the map.
    fn passage_ends(&self) -> Option<PassageEnds> {
        let geometry = self.costmap.geometry();
        let request = &self.problem.request;
        let start = geometry
            .cell_at(self.robot.circle_centre(request.start))
            .or(geometry.cell_at(request.start.position()))?;
        let mut starts = vec![start];
        starts.extend(self.robot.escape_exits());

        let goal = request
            .heading
            .map(|_| self.robot.circle_centre(request.goal().pose()))
            .filter(|&centre| geometry.cell_at(centre).is_some())
            .unwrap_or(request.goal);
        let area = GoalArea::new(geometry, goal, &self.problem.config.search)?;
        let mut goals: Vec<Cell> = geometry.cell_at(goal).into_iter().collect();
        goals.extend(area.nearest_first(self.costmap, |_| true).flatten());
        Some(PassageEnds { starts, goals })
    }

    fn clearance_at(&self, cell: Cell) -> Clearance {
        if let Some(obstacle) = self.obstacle_at(cell) {
            return Clearance::Shut(obstacle);
        }
        match self.robot.squared_clearance_if_too_narrow(cell) {
            Some(squared) => Clearance::Narrow(squared as u32),
            None => Clearance::Open,
        }
    }

    /// The radius in metres of the largest circle that fits, up to the robot's own.
    fn radius_that_fits(&self, clearance: Clearance) -> f64 {
        match clearance {
            Clearance::Shut(_) | Clearance::Against => 0.0,
            Clearance::Narrow(squared) => {
                f64::from(squared).sqrt() * self.costmap.geometry().resolution()
            }
            Clearance::Open => self.robot.inscribed_radius_m(),
        }
    }

    /// Of the obstacles that can block the robot at a pose, the one that is nearest to it.
    fn obstacle_nearest_to_robot(&self, pose: Pose) -> Option<(Obstacle, Cell)> {
        let robot_cell = self.costmap.geometry().cell_at(pose.position())?;
        self.obstacles_within(robot_cell, self.circumscribed_radius_cells() + 2.0)
            .filter(|&(_, cell)| cell == robot_cell || self.robot.keeps_whole_robot_clear(cell))
            .min_by_key(|&(_, cell)| {
                let outside = self
                    .robot
                    .distance_outside_robot(pose, self.centre_of(cell));
                // Floats cannot be keys, but the bits of positive floats sort as the floats do.
                (outside.to_bits(), cell.squared_distance(robot_cell))
            })
    }

    /// The obstacle cells within a radius. The ring of cells just outside the map counts too.
    fn obstacles_within(
        &self,
        centre: Cell,
        radius_cells: f64,
    ) -> impl Iterator<Item = (Obstacle, Cell)> {
        // A `Rect` has no negative coordinates, so the cells are shifted by one and back again.
        let bounds = self.costmap.geometry().bounds();
        let shifted_bounds = Rect {
            x1: bounds.x1 + 2,
            y1: bounds.y1 + 2,
            ..bounds
        };
        Rect::around(centre.shifted(1, 1), radius_cells as usize, shifted_bounds)
            .cells()
            .map(|cell| cell.shifted(-1, -1))
            .filter(move |cell| cell.squared_distance(centre) as f64 <= radius_cells * radius_cells)
            .filter_map(|cell| Some((self.obstacle_at(cell)?, cell)))
    }

    fn obstacle_at(&self, cell: Cell) -> Option<Obstacle> {
        let allow_unknown = self.problem.config.travel.allow_unknown;
        self.costmap.obstacle_at(cell, allow_unknown)
    }

    fn circumscribed_radius_cells(&self) -> f64 {
        self.robot.circumscribed_radius_m() / self.costmap.geometry().resolution()
    }

    fn centre_of(&self, cell: Cell) -> Point {
        self.costmap.geometry().world_point(cell.centre())
    }
}

/// The blocker to report when one passage is blocked by an obstacle, and another by a one-way zone.
fn combine(obstacle: Blocker, zone: Blocker) -> Blocker {
    let is_gap = obstacle.fits_radius > 0.0;
    // A passage through the map's walls is of no use to anyone, so it is not mentioned.
    if !is_gap && obstacle.source == "map" {
        return zone;
    }
    let description = format!(
        "{}, and {}",
        obstacle.description,
        zone.description.replacen("only", "other", 1)
    );
    Blocker {
        description,
        ..if is_gap { obstacle } else { zone }
    }
}
