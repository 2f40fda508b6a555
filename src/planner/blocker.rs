//! What is in the way, when there is no path.

use nalgebra::Vector2;

use super::cause::Cause;
use super::problem::Problem;
use super::survey::Survey;
use crate::block_astar::{Bottleneck, Clearance, EscapeError, SearchError};
use crate::grid::{Cell, GridPoint, Point, Pose, STEPS};
use crate::hybrid_astar::HybridError;

/// Where the widest way is tightest, and what stands there.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Blocker {
    /// The tightest place on the widest way, or the obstacle at a blocked start or goal.
    pub place: Point,
    /// `map`, `unknown`, `edge`, `keepout`, a zone's name or a sensor's topic.
    pub source: String,
    /// A robot whose radius and padding add up to less would get through. It is 0 if none would.
    pub fits_radius: f64,
    /// The same, as part of a sentence.
    pub(crate) words: String,
}

impl Blocker {
    pub(crate) const COLOUR: [u8; 3] = [225, 20, 190];
}

/// Nothing if the cause is no obstacle, or the time runs out.
pub(super) fn find(problem: &Problem, cause: &Cause) -> Option<Blocker> {
    let survey = Survey::new(problem);
    let (start, goal) = (problem.request.start, problem.request.goal);
    match *cause {
        Cause::StartOutside => survey.beyond_edge(start.position()),
        Cause::GoalOutside => survey.beyond_edge(goal),
        Cause::Trapped(why) | Cause::Wedged(why) if !matches!(why, EscapeError::Stopped(_)) => {
            survey.at_end(start)
        }
        Cause::NoPath(why) | Cause::HybridError(HybridError::Search(why)) => match why {
            SearchError::GoalBlocked => survey.at_end(Pose::new(
                goal.x,
                goal.y,
                problem.request.heading.unwrap_or(0.0),
            )),
            SearchError::StartEnclosed | SearchError::GoalEnclosed => survey.on_the_way(),
            SearchError::Stopped(_) => None,
        },
        Cause::HybridError(HybridError::TooTight { at, .. }) => {
            survey.on_the_way().or_else(|| survey.at_corner(at))
        }
        _ => None,
    }
}

impl Survey<'_> {
    fn beyond_edge(&self, point: Point) -> Option<Blocker> {
        let geometry = self.costmap.geometry();
        let far = GridPoint::new(geometry.width() as f64, geometry.height() as f64);
        let place = geometry.world_point(
            geometry
                .grid_point(point)
                .sup(&GridPoint::origin())
                .inf(&far),
        );
        let blocker = Blocker {
            place,
            source: "edge".into(),
            fits_radius: 0.0,
            words: String::new(),
        };
        (point.x + point.y).is_finite().then_some(blocker)
    }

    fn at_end(&self, pose: Pose) -> Option<Blocker> {
        let (obstacle, cell) = self.nearest_obstacle(pose)?;
        let ((source, name), place) = (self.costmap.names_of(obstacle, cell), self.place(cell));
        let ends = self.ends()?;
        let is_shut = ends
            .iter()
            .any(|end| end.iter().all(|&cell| self.obstacle_at(cell).is_some()));
        let width = if is_shut {
            None
        } else {
            self.bottleneck(&ends, false)
                .ok()?
                .map(|bottleneck| bottleneck.width)
        };
        let fits_radius = width.map_or(0.0, |width| self.radius_of(width));
        Some(Blocker {
            place,
            source,
            fits_radius,
            words: format!("it is blocked at {place} by {name}"),
        })
    }

    fn on_the_way(&self) -> Option<Blocker> {
        let ends = self.ends()?;
        let bottleneck = self.bottleneck(&ends, false).ok()?;
        if bottleneck.is_some_and(|bottleneck| bottleneck.width == Clearance::Open) {
            return None;
        }
        let by_obstacle = bottleneck.and_then(|bottleneck| self.at_neck(bottleneck));
        let against = if self.graph.is_directed() {
            self.bottleneck(&ends, true).ok()?
        } else {
            None
        };
        let Some(by_zone) = against.and_then(|bottleneck| self.against_traffic(bottleneck)) else {
            return by_obstacle.or_else(|| self.against_traffic(self.forbidden_step(&ends)?));
        };
        // A way through the map's walls is not worth a word beside one that only a rule forbids.
        let Some(by_obstacle) =
            by_obstacle.filter(|blocker| blocker.fits_radius > 0.0 || blocker.source != "map")
        else {
            return Some(by_zone);
        };
        let words = format!(
            "{}, and {}",
            by_obstacle.words,
            by_zone.words.replacen("only", "other", 1)
        );
        Some(Blocker {
            words,
            ..if by_obstacle.fits_radius > 0.0 {
                by_obstacle
            } else {
                by_zone
            }
        })
    }

    /// Where the widest circle gets through, and the outline does not.
    fn at_corner(&self, at: GridPoint) -> Option<Blocker> {
        let cell = Cell::containing(at);
        let (obstacle, nearest) = self
            .around(cell, 2.0 * self.reach())
            .min_by_key(|(_, at)| at.squared_distance(cell))?;
        let (source, name) = self.costmap.names_of(obstacle, nearest);
        let words = format!("the nearest obstacle there is {name}");
        Some(Blocker {
            place: self.place(cell),
            source,
            fits_radius: self.radius_of(Clearance::Open),
            words,
        })
    }

    fn at_neck(&self, Bottleneck { width, cell, .. }: Bottleneck) -> Option<Blocker> {
        let (place, fits_radius) = (self.place(cell), self.radius_of(width));
        let (obstacle, at) = match width {
            Clearance::Shut(obstacle) => self
                .around(cell, 1.0)
                .filter(|&(kind, _)| kind == obstacle)
                .min_by_key(|(_, at)| at.squared_distance(cell))?,
            // A gap has two sides, and the one that is easier to move is named.
            _ => self
                .around(
                    cell,
                    fits_radius / self.costmap.geometry().resolution() + 1.5,
                )
                .filter(|&(_, at)| {
                    self.checker.is_some()
                        || self.costmap.geometry().contains(at) && self.costmap.is_inflated(at)
                        || at.squared_distance(cell) <= 1
                })
                .max_by_key(|&(obstacle, _)| obstacle)?,
        };
        let (source, name) = self.costmap.names_of(obstacle, at);
        let words = if fits_radius > 0.0 {
            let (has, needs) = (2.0 * fits_radius, 2.0 * self.radius_of(Clearance::Open));
            format!(
                "the widest way is {has:.2} m at {place}, narrowed by {name}; the robot needs over {needs:.2} m"
            )
        } else {
            format!("the way is shut at {place} by {name}")
        };
        Some(Blocker {
            place,
            source,
            fits_radius,
            words,
        })
    }

    fn against_traffic(
        &self,
        Bottleneck {
            width,
            cell,
            direction,
        }: Bottleneck,
    ) -> Option<Blocker> {
        let (one_way, (dx, dy)) = (
            self.costmap
                .one_way()
                .filter(|_| width == Clearance::Against)?,
            STEPS[direction],
        );
        // The zone is at one end of the step, which came from either side.
        let ends = [cell, cell.shifted(-dx, -dy), cell.shifted(dx, dy)];
        let zone = ends
            .into_iter()
            .find_map(|end| one_way.against(end, Vector2::new(dx, dy).cast()))?;
        let (source, place) = (self.costmap.zones()[zone].name.clone(), self.place(cell));
        let words = format!("the only way runs against the one-way zone {source:?} at {place}");
        Some(Blocker {
            place,
            source,
            fits_radius: 0.0,
            words,
        })
    }
}
