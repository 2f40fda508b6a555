//! A layer of probabilities, as Nav2's `RangeSensorLayer`: each reading of a sonar is evidence for
//! an obstacle along the arc of its echo, and against one in the cone before that.

use super::marks::{Evidence, Marks};
use super::raytracer::Raytracer;
use crate::grid::{Cell, Rect};
use crate::params::RangeConfig;

/// What one echo makes of the cell on its axis.
const ECHO: f64 = 233.0 / 254.0;
/// Certainty could never be argued with.
const MOST: f64 = 0.99;

pub(super) fn observe(marks: &mut Marks, view: &Raytracer, cones: RangeConfig, field_of_view: f64) {
    let (seen, geometry) = (view.marking.seen, view.geometry);
    let Some(&ray) = seen.hits.first().or(seen.misses.first()) else {
        return;
    };
    let (axis, is_echo) = (
        ray.xy().cast::<f64>(),
        seen.hits.iter().any(|&hit| view.marking.marks(hit)),
    );
    let (range, cell_size) = (axis.norm(), geometry.resolution());
    let near = view.marking.source.clearing_range.min;
    let far = view.marking.source.clearing_range.max;
    let reach = if is_echo {
        range * (1.0 + cell_size)
    } else {
        range.min(far)
    } + cell_size;
    // Only a cell that is more likely taken than free is kept, so with no echo only those can change.
    let cells: Vec<Cell> = if is_echo {
        let eye = Cell::containing(geometry.grid_point(seen.end_of(nalgebra::Vector3::zeros())));
        Rect::around(eye, (reach / cell_size) as usize + 1, geometry.bounds())
            .cells()
            .collect()
    } else {
        marks.cells().collect()
    };
    let on_axis = view.cell_of(ray).filter(|_| is_echo);
    for cell in cells {
        let offset = view.towards(cell).cast::<f64>();
        // A cell counts as in the cone if any of it is.
        let distance = offset.norm();
        let aside = (offset.angle(&axis) - cell_size / 2.0 / distance).max(0.0)
            / (field_of_view / 2.0).max(1e-6);
        if Some(cell) != on_axis && (distance > reach || aside > 1.0) {
            continue;
        }
        let trust =
            (1.0 - aside * aside).max(0.0) * (1.0 - (2.0 * (distance - cones.phi)).tanh()) / 2.0;
        let prior =
            if let Some(Evidence::Probability(p)) = marks.get(cell).map(|mark| &mark.evidence) {
                *p
            } else {
                0.5
            };
        let is_before_hit = seen.hits.is_empty() || distance < range - 2.0 * cell_size;
        let posterior = match (is_echo, is_before_hit) {
            _ if Some(cell) == on_axis => prior.max(ECHO),
            (true, _) => bayes(
                prior,
                0.5 + trust * (likeness_to_echo(distance, range, range * cell_size) - 0.5),
            ),
            (false, true) if seen.hits.is_empty() && cones.clear_on_max_reading => 0.0,
            (false, true) => bayes(prior, 0.5 - trust / 2.0),
            (false, false) => prior,
        };
        let (evidence, is_lethal) = (
            Evidence::Probability(posterior),
            posterior > cones.mark_threshold,
        );
        if posterior > prior || Some(cell) == on_axis {
            marks.hit(cell, geometry.world_point(cell.centre()), |_, _| {
                (evidence, is_lethal)
            });
        } else if posterior < prior && view.marking.source.clearing && distance >= near {
            marks.weaken(cell, |old| {
                *old = evidence;
                (posterior > 0.5).then_some(is_lethal)
            });
        }
    }
}

/// 0 well before the echo, 1 at it, and a half behind it, where nothing is known.
fn likeness_to_echo(distance: f64, range: f64, blur: f64) -> f64 {
    match (distance - range) / blur {
        ..-2.0 => 0.0,
        beyond @ ..-1.0 => (beyond + 2.0).powi(2) / 2.0,
        beyond @ ..1.0 => 1.0 - beyond * beyond / 2.0,
        _ => 0.5,
    }
}

fn bayes(prior: f64, evidence: f64) -> f64 {
    (prior * evidence / (prior * evidence + (1.0 - prior) * (1.0 - evidence))).min(MOST)
}
