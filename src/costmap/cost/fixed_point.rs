//! The price of a cell in fixed point, as a formula that a vector of cells can take at once.

use fearless_simd::prelude::*;
use fearless_simd::u32x8;

use super::cost_model::CostModel;
use crate::costmap::cost_values::{FREE, INSCRIBED, MAX_GRADED, UNKNOWN};

/// The cost of a straight step on free cells. `DIAGONAL / STRAIGHT` is √2 to nine digits, and
/// rounding a graded step to this scale errs by under 0.005 %.
pub(crate) const STRAIGHT: u32 = 27_720;
pub(crate) const DIAGONAL: u32 = 39_202;
/// More than any real step. It is all ones, so that `|` blocks a step.
pub(crate) const BLOCKED: u32 = (1 << 30) - 1;
/// The binary places of a rate.
const PLACES: u32 = 10;

/// A step costs one half from the cell at each end.
#[derive(Clone, Copy)]
pub(crate) struct FixedPointCosts {
    /// For a straight and for a diagonal half: what it costs on a free cell, and for each unit of cost.
    rates: [[u32; 2]; 2],
    /// How many cost bytes from `INSCRIBED` on are blocked.
    blocked_bytes: u8,
    /// `BLOCKED` with four neighbours, and otherwise 0.
    no_diagonals: u32,
}

pub(crate) struct Halves<T> {
    pub straight: T,
    pub diagonal: T,
    /// `BLOCKED` or 0.
    pub blocked: T,
}

impl FixedPointCosts {
    pub(super) fn new(model: CostModel) -> Self {
        let slope = (model.price(MAX_GRADED) - model.price(FREE)) / f64::from(MAX_GRADED);
        let rates = [STRAIGHT, DIAGONAL].map(|step| {
            let free = (step / 2) << PLACES;
            [
                free + (1 << (PLACES - 1)),
                (f64::from(free) * slope + 0.5) as u32,
            ]
        });
        let blocked_bytes = UNKNOWN - INSCRIBED + u8::from(model.price(UNKNOWN).is_infinite());
        Self {
            rates,
            blocked_bytes,
            no_diagonals: if model.diagonals { 0 } else { BLOCKED },
        }
    }

    #[inline]
    pub(super) fn is_blocked(&self, cost: u8) -> bool {
        cost.wrapping_sub(INSCRIBED) < self.blocked_bytes
    }

    /// Whether or not the step is allowed.
    #[inline]
    pub(super) fn half(&self, is_diagonal: bool, cost: u8) -> u32 {
        let [free, each] = self.rates[usize::from(is_diagonal)];
        (free + each * u32::from(cost.min(MAX_GRADED))) >> PLACES
    }

    /// The same for eight cost bytes.
    #[expect(
        clippy::inline_always,
        reason = "vector code is compiled into its caller, for each processor"
    )]
    #[inline(always)]
    pub fn halves<S: Simd>(&self, costs: u32x8<S>) -> Halves<u32x8<S>> {
        let ([straight, diagonal], graded) = (self.rates, costs.min(u32::from(MAX_GRADED)));
        let is_blocked = (costs - u32::from(INSCRIBED)).simd_le(u32::from(self.blocked_bytes - 1));
        Halves {
            straight: (graded * straight[1] + straight[0]) >> PLACES,
            diagonal: (graded * diagonal[1] + diagonal[0]) >> PLACES | self.no_diagonals,
            blocked: is_blocked.to_vector().cast_unsigned() & BLOCKED,
        }
    }
}
