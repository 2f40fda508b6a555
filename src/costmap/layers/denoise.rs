//! Specks: groups of obstacle cells that are too small to be believed.

use crate::grid::Cell;
use crate::params::Denoise;

/// Whether the group of an obstacle cell is too small. It looks no farther than it must.
pub(crate) fn is_noise_group(
    cell: Cell,
    denoise: Denoise,
    is_obstacle: impl Fn(Cell) -> bool,
) -> bool {
    let steps = [
        (1, 0),
        (0, 1),
        (-1, 0),
        (0, -1),
        (1, 1),
        (-1, 1),
        (1, -1),
        (-1, -1),
    ];
    let (mut group, mut spread) = (vec![cell], 0);
    while let Some(&from) = group
        .get(spread)
        .filter(|_| group.len() < denoise.minimal_group_size)
    {
        for &(dx, dy) in &steps[..if denoise.diagonals { 8 } else { 4 }] {
            let next = from.shifted(dx, dy);
            if is_obstacle(next) && !group.contains(&next) {
                group.push(next);
            }
        }
        spread += 1;
    }
    group.len() < denoise.minimal_group_size
}
