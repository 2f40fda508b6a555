//! The rule of Nav2's `DenoiseLayer`: a connected group of too few obstacle cells is noise.

use crate::grid::{Cell, STEPS};
use crate::params::Denoise;

/// Whether the group that an obstacle cell belongs to is too small. The flood fill stops as soon as
/// the group is known to be large enough.
pub(crate) fn is_noise_group(
    cell: Cell,
    denoise: Denoise,
    is_obstacle: impl Fn(Cell) -> bool,
) -> bool {
    // In `STEPS`, straight and diagonal steps alternate.
    let step_spacing = if denoise.diagonals { 1 } else { 2 };
    let mut group = vec![cell];
    let mut expanded_count = 0;
    while group.len() < denoise.minimal_group_size {
        let Some(&member) = group.get(expanded_count) else {
            return true;
        };
        for &(dx, dy) in STEPS.iter().step_by(step_spacing) {
            let neighbour = member.shifted(dx, dy);
            if is_obstacle(neighbour) && !group.contains(&neighbour) {
                group.push(neighbour);
            }
        }
        expanded_count += 1;
    }
    false
}
