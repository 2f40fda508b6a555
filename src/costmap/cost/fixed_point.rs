//! The cost of a step between neighbouring cells, in fixed point.
//!
//! A step consists of two half steps: one in the cell where it starts, and one in the cell where it
//! ends. The cost of a half step is a linear function of the cell's cost byte. It is computed and
//! not looked up in a table, so that SIMD code can handle eight cells at once.

use fearless_simd::prelude::*;
use fearless_simd::u32x8;

use super::cost_model::CostModel;
use crate::costmap::cost_values::{FREE, INSCRIBED, MAX_NON_OBSTACLE, UNKNOWN};

/// The cost of a straight step between free cells. Rounding the cost of any step to this scale
/// gives an error below 0.005 %.
pub(crate) const STRAIGHT: u32 = 27_720;
/// The cost of a diagonal step between free cells. `DIAGONAL / STRAIGHT` is √2 to nine digits.
pub(crate) const DIAGONAL: u32 = 39_202;
/// The cost of a blocked step, which is more than the cost of any allowed step. Its low 30 bits are
/// all ones, so `step_cost | BLOCKED` equals `BLOCKED`.
pub(crate) const BLOCKED: u32 = (1 << 30) - 1;
/// The number of fractional bits in the coefficients of a `HalfStepFormula`.
const FRACTION_BITS: u32 = 10;

/// Whether a step runs along an axis of the grid or diagonally.
#[derive(Clone, Copy)]
pub(super) enum StepKind {
    Straight = 0,
    Diagonal = 1,
}

/// The cost of a half step is `(base + per_cost_byte * cost_byte) >> FRACTION_BITS`.
#[derive(Clone, Copy)]
struct HalfStepFormula {
    /// The cost on a free cell, plus one half so that the shift rounds to the nearest integer.
    base: u32,
    /// The cost that each unit of the cost byte adds.
    per_cost_byte: u32,
}

impl HalfStepFormula {
    /// `free_step_cost` is the cost of a whole step between free cells. `slope` is the increase in
    /// the cost per length for each unit of the cost byte.
    fn new(free_step_cost: u32, slope: f64) -> Self {
        let free_half_step_cost = (free_step_cost / 2) << FRACTION_BITS;
        let one_half = 1 << (FRACTION_BITS - 1);
        Self {
            base: free_half_step_cost + one_half,
            per_cost_byte: (f64::from(free_half_step_cost) * slope + 0.5) as u32,
        }
    }
}

/// A `CostModel` in fixed point.
#[derive(Clone, Copy)]
pub(crate) struct FixedPointCosts {
    /// The formula for each `StepKind`, indexed by the kind.
    formulas: [HalfStepFormula; 2],
    /// How many consecutive cost bytes are blocked, starting at `INSCRIBED`. `INSCRIBED` and
    /// `LETHAL` are always blocked. `UNKNOWN` follows them, and is blocked unless unknown cells are
    /// allowed.
    blocked_byte_count: u8,
    /// A mask that is combined by `|` with the cost of a diagonal half step. It is `BLOCKED` on a
    /// 4-connected grid, and 0 on an 8-connected grid.
    diagonal_mask: u32,
}

/// The costs of the half steps in several cells. `T` is a vector with one lane for each cell.
pub(crate) struct HalfStepCosts<T> {
    /// The cost of half a straight step, even if the cell is blocked.
    pub straight: T,
    /// The cost of half a diagonal step, even if the cell is blocked. It is `BLOCKED` on a
    /// 4-connected grid.
    pub diagonal: T,
    /// `BLOCKED` for a blocked cell, and 0 for a passable cell.
    pub blocked: T,
}

impl FixedPointCosts {
    pub(super) fn new(model: CostModel) -> Self {
        let slope = (model.cost_per_length(MAX_NON_OBSTACLE) - model.cost_per_length(FREE))
            / f64::from(MAX_NON_OBSTACLE);
        let is_unknown_blocked = model.cost_per_length(UNKNOWN).is_infinite();
        Self {
            formulas: [
                HalfStepFormula::new(STRAIGHT, slope),
                HalfStepFormula::new(DIAGONAL, slope),
            ],
            blocked_byte_count: UNKNOWN - INSCRIBED + u8::from(is_unknown_blocked),
            diagonal_mask: if model.diagonals { 0 } else { BLOCKED },
        }
    }

    /// Whether no path may enter a cell with this cost byte.
    #[inline]
    pub(super) fn is_blocked(&self, cost_byte: u8) -> bool {
        // A byte below `INSCRIBED` wraps around to 3 or more, so one comparison is enough.
        cost_byte.wrapping_sub(INSCRIBED) < self.blocked_byte_count
    }

    /// The cost of a half step in a cell. This does not check that the step is allowed.
    #[inline]
    pub(super) fn half_step_cost(&self, kind: StepKind, cost_byte: u8) -> u32 {
        let formula = self.formulas[kind as usize];
        let graded = u32::from(cost_byte.min(MAX_NON_OBSTACLE));
        (formula.base + formula.per_cost_byte * graded) >> FRACTION_BITS
    }

    /// The SIMD form of `half_step_cost` and `is_blocked`, for eight cells at once.
    #[expect(
        clippy::inline_always,
        reason = "vector code is compiled into its caller, for each processor"
    )]
    #[inline(always)]
    pub fn halves<S: Simd>(&self, cost_bytes: u32x8<S>) -> HalfStepCosts<u32x8<S>> {
        let [straight, diagonal] = self.formulas;
        let graded = cost_bytes.min(u32::from(MAX_NON_OBSTACLE));
        let straight_cost = (graded * straight.per_cost_byte + straight.base) >> FRACTION_BITS;
        let diagonal_cost = (graded * diagonal.per_cost_byte + diagonal.base) >> FRACTION_BITS;
        let is_blocked =
            (cost_bytes - u32::from(INSCRIBED)).simd_le(u32::from(self.blocked_byte_count - 1));
        HalfStepCosts {
            straight: straight_cost,
            diagonal: diagonal_cost | self.diagonal_mask,
            blocked: is_blocked.to_vector().cast_unsigned() & BLOCKED,
        }
    }
}
