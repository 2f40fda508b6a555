//! Drops the moves that a node's parent can match without it, as in jump point search for
//! weighted grids (Carlson et al., 2023).
//!
//! Node x was entered from p. Its move to n is dropped if another way from p to n is cheaper, or
//! costs the same and ends in a straight step where the move is diagonal.
//!
//! Why it is exact: among the neighbours from which n is reached optimally, take x to be a straight
//! one if there is any. Whichever optimal parent x has, no way to n is cheaper, and an equal way
//! that ends straight would contradict the choice of x. So that move survives, and by induction
//! every node gets its optimal cost.
//!
//! The other way only takes directions between those of the two steps, and a one-way zone that
//! allows both allows those too. So it is enough to drop nothing at a zone's border.

use crate::costmap::model::{BLOCKED, Direction, Graph, Moves};

/// The turns of 45°, 90° and 135°, to the left and to the right.
const SIDES: [[usize; 3]; 2] = [[1, 2, 3], [7, 6, 5]];

/// The moves worth making from a node that has a parent, with 8 neighbours.
#[expect(clippy::inline_always, reason = "this is most of the search's inner loop")]
#[inline(always)]
pub(super) fn useful_moves(graph: &Graph, node: usize, arrival: Direction) -> Moves {
    if !graph.is_directed() {
        unmatched_moves(graph, node, arrival)
    } else if graph.is_at_zone_border(node) {
        graph.legal_moves(node)
    } else {
        Moves(unmatched_moves(graph, node, arrival).0 & !graph.banned_moves(node))
    }
}

#[expect(clippy::inline_always, reason = "as above")]
#[inline(always)]
fn unmatched_moves(graph: &Graph, node: usize, arrival: Direction) -> Moves {
    let [straight, diagonal] = &graph.halves;
    // The cost byte of the neighbour that is `turn` eighths to the left of dead ahead.
    let at = |turn: usize| usize::from(graph.costs[graph.towards(node, arrival + turn, 1)]);
    let open = |cost: usize| straight[cost] < BLOCKED;
    let (here, ahead, parent) = (usize::from(graph.costs[node]), at(0), at(4));

    // The three moves that turn back are always dropped. `&` keeps the tests free of branches.
    let mut turns;
    if arrival.is_multiple_of(2) {
        let arrived = straight[parent] + straight[here];
        turns = u8::from(open(ahead));
        for [slant, square, behind] in SIDES {
            let (slant_cost, square_cost) = (at(slant), at(square));
            let bypass = diagonal[parent] + diagonal[square_cost] + (straight[at(behind)] & BLOCKED);
            let keep_square = arrived + straight[here] + straight[square_cost] <= bypass;
            let keep_slant = arrived + diagonal[here] + diagonal[slant_cost]
                < bypass + straight[square_cost] + straight[slant_cost];
            turns |= u8::from(open(square_cost) & keep_square) << square;
            turns |= u8::from(open(square_cost) & open(ahead) & open(slant_cost) & keep_slant) << slant;
        }
    } else {
        let arrived = diagonal[parent] + diagonal[here];
        turns = u8::from(open(ahead) & open(at(1)) & open(at(7)));
        for [slant, square, behind] in SIDES {
            let (slant_cost, square_cost) = (at(slant), at(square));
            let keep_square = arrived + diagonal[here] + diagonal[square_cost]
                < straight[parent] + 2 * straight[at(behind)] + straight[square_cost];
            turns |= u8::from(open(slant_cost)) << slant;
            turns |= u8::from(open(slant_cost) & open(square_cost) & keep_square) << square;
        }
    }
    Moves(turns.rotate_left(arrival as u32))
}
