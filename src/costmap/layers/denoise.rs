//! The rule of Nav2's `DenoiseLayer`: a connected group of too few obstacle cells is noise.

use crate::grid::Cell;
use crate::params::Denoise;

/// The steps to a cell's neighbours. The four diagonal ones come last.
const NEIGHBOURS: [(i32, i32); 8] = [
    (1, 0),
    (0, 1),
    (-1, 0),
    (0, -1),
    (1, 1),
    (-1, 1),
    (1, -1),
    (-1, -1),
];

/// Whether the group that an obstacle cell belongs to is too small. The flood fill stops as soon as
/// the group is known to be large enough.
pub(crate) fn is_noise_group(
    cell: Cell,
    denoise: Denoise,
    is_obstacle: impl Fn(Cell) -> bool,
) -> bool {
    let steps = &NEIGHBOURS[..if denoise.diagonals { 8 } else { 4 }];
    let mut group = vec![cell];
    let mut expanded_count = 0;
    while group.len() < denoise.minimal_group_size {
        let Some(&member) = group.get(expanded_count) else {
            return true;
        };
        for &(dx, dy) in steps {
            let neighbour = member.shifted(dx, dy);
            if is_obstacle(neighbour) && !group.contains(&neighbour) {
                group.push(neighbour);
            }
        }
        expanded_count += 1;
    }
    false
}
