//! Nav2's `RangeSensorLayer`, for sonars. Each cell has a probability of being occupied.
//!
//! A reading raises that probability along the arc of its echo, and lowers it in the cone in front
//! of the arc. Only cells with a probability above 0.5 are stored.

use nalgebra::{Vector2, Vector3};

use super::marks::{Evidence, Marks, Remainder};
use super::raytracer::Raytracer;
use crate::grid::{Cell, Rect};
use crate::params::RangeConfig;

/// The probability of a cell about which nothing is known.
const UNKNOWN_PROBABILITY: f64 = 0.5;
/// One echo gives at least this probability to the cell on the sensor's axis, as it does in Nav2.
const ECHO_PROBABILITY: f64 = 233.0 / 254.0;
/// Probabilities stay below 1, so that later readings can still lower them.
const MAX_PROBABILITY: f64 = 0.99;

pub(super) fn observe(
    marks: &mut Marks,
    raytracer: &Raytracer,
    config: RangeConfig,
    field_of_view: f64,
) {
    let Some(cone) = Cone::new(raytracer, config, field_of_view) else {
        return;
    };
    let source = raytracer.filter.source;
    for cell in cone.candidate_cells(marks, raytracer) {
        let prior = match marks.get(cell).map(|mark| &mark.evidence) {
            Some(&Evidence::Probability(probability)) => probability,
            _ => UNKNOWN_PROBABILITY,
        };
        let offset = raytracer.ray_to(cell).cast::<f64>();
        let is_echo_cell = Some(cell) == cone.echo_cell;
        let posterior = if is_echo_cell {
            prior.max(ECHO_PROBABILITY)
        } else {
            cone.posterior(prior, offset)
        };

        let evidence = Evidence::Probability(posterior);
        let is_lethal = posterior > config.mark_threshold;
        let may_clear = source.clearing && offset.norm() >= source.clearing_range.min;
        if posterior > prior || is_echo_cell {
            let centre = raytracer.geometry.world_point(cell.centre());
            let height_m = raytracer.filter.observation.origin.z;
            marks.add_hit(cell, centre, height_m, |_, _| (evidence, is_lethal));
        } else if posterior < prior && may_clear {
            marks.weaken(cell, |old| {
                *old = evidence;
                if posterior > UNKNOWN_PROBABILITY {
                    Remainder::Mark { is_lethal }
                } else {
                    Remainder::Nothing
                }
            });
        }
    }
}

/// One reading of a sonar, seen from above.
struct Cone {
    reading: Reading,
    /// The vector from the sensor to the middle of the arc.
    axis: Vector2<f64>,
    half_angle: f64,
    /// No cell that is farther than this from the sensor is changed.
    reach_m: f64,
    /// The cell in the middle of the arc, if the reading marks.
    echo_cell: Option<Cell>,
    cell_size_m: f64,
    config: RangeConfig,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reading {
    /// There is an echo that counts as an obstacle.
    Obstacle,
    /// There is an echo, but it is outside the limits for marking.
    IgnoredEcho,
    NoEcho,
}

impl Cone {
    /// `None` if the reading was invalid, and so has no ray.
    fn new(raytracer: &Raytracer, config: RangeConfig, field_of_view: f64) -> Option<Self> {
        let filter = &raytracer.filter;
        let (ray, reading) = match filter.observation.hits.first() {
            Some(&hit) if filter.is_obstacle(hit) => (hit, Reading::Obstacle),
            Some(&hit) => (hit, Reading::IgnoredEcho),
            None => (*filter.observation.misses.first()?, Reading::NoEcho),
        };
        let axis = ray.xy().cast::<f64>();
        let cell_size_m = raytracer.geometry.resolution();
        let mut echo_cell = None;
        let mut reach_m = axis.norm().min(filter.source.clearing_range.max);
        if reading == Reading::Obstacle {
            echo_cell = raytracer.cell_of(ray);
            reach_m = axis.norm() * (1.0 + cell_size_m);
        }
        Some(Self {
            reading,
            axis,
            half_angle: (field_of_view / 2.0).max(1e-6),
            reach_m: reach_m + cell_size_m,
            echo_cell,
            cell_size_m,
            config,
        })
    }

    /// The cells that the reading may change. Unless it marks, those are only the stored cells.
    fn candidate_cells(&self, marks: &Marks, raytracer: &Raytracer) -> Vec<Cell> {
        if self.reading != Reading::Obstacle {
            return marks.cells().collect();
        }
        let geometry = raytracer.geometry;
        let sensor = raytracer.filter.observation.end_of(Vector3::zeros());
        let sensor_cell = Cell::containing(geometry.grid_point(sensor));
        let reach_cells = (self.reach_m / self.cell_size_m) as usize + 1;
        Rect::around(sensor_cell, reach_cells, geometry.bounds())
            .cells()
            .collect()
    }

    /// The new probability of the cell at `offset` from the sensor.
    fn posterior(&self, prior: f64, offset: Vector2<f64>) -> f64 {
        let distance = offset.norm();
        // This is 0 on the axis and 1 at the cone's side. A cell is inside if any part of it is.
        let cell_half_angle = self.cell_size_m / 2.0 / distance;
        let off_axis = (offset.angle(&self.axis) - cell_half_angle).max(0.0) / self.half_angle;
        if distance > self.reach_m || off_axis > 1.0 {
            return prior;
        }
        // A reading has less weight towards the sides of the cone, and at distances beyond `phi`.
        let angular_weight = (1.0 - off_axis * off_axis).max(0.0);
        let weight = angular_weight * (1.0 - (2.0 * (distance - self.config.phi)).tanh()) / 2.0;
        let range = self.axis.norm();
        match self.reading {
            Reading::Obstacle => {
                let profile = echo_profile(distance, range, range * self.cell_size_m);
                bayes_update(prior, 0.5 + weight * (profile - 0.5))
            }
            Reading::NoEcho if self.config.clear_on_max_reading => 0.0,
            Reading::NoEcho => bayes_update(prior, 0.5 - weight / 2.0),
            Reading::IgnoredEcho if distance < range - 2.0 * self.cell_size_m => {
                bayes_update(prior, 0.5 - weight / 2.0)
            }
            Reading::IgnoredEcho => prior,
        }
    }
}

/// The sensor model along the axis. It is 0 well in front of the echo, 1 at the echo, and 0.5
/// behind it, where nothing is known. `width` is the distance over which it changes.
fn echo_profile(distance: f64, range: f64, width: f64) -> f64 {
    match (distance - range) / width {
        ..-2.0 => 0.0,
        beyond @ ..-1.0 => (beyond + 2.0).powi(2) / 2.0,
        beyond @ ..1.0 => 1.0 - beyond * beyond / 2.0,
        _ => 0.5,
    }
}

fn bayes_update(prior: f64, measurement: f64) -> f64 {
    let occupied = prior * measurement;
    let free = (1.0 - prior) * (1.0 - measurement);
    (occupied / (occupied + free)).min(MAX_PROBABILITY)
}
