//! The special values of costs and of occupancies. They are the same as in Nav2.

pub(crate) const FREE: u8 = 0;
/// The highest cost that the robot's centre may drive over.
pub(crate) const MAX_NON_OBSTACLE: u8 = 252;
/// The cell is within the robot's inscribed radius of an obstacle.
pub(crate) const INSCRIBED: u8 = 253;
/// The cell is an obstacle.
pub(crate) const LETHAL: u8 = 254;
pub(crate) const UNKNOWN: u8 = 255;

/// The occupancy of a cell that is certainly an obstacle.
pub(crate) const OCCUPIED: i8 = 100;
/// The value of an unknown cell in an occupancy grid.
pub(crate) const UNKNOWN_OCCUPANCY: i8 = -1;

/// The cost array has this many extra bytes at its end, so that vector code can read eight bytes
/// starting at any cell.
pub(super) const SPARE_BYTES: usize = 8;

/// Whether a map's cell is an obstacle. As in Nav2, the occupancy is read as an unsigned byte. So
/// a value that is out of range, such as -5 or 120, counts as an obstacle.
#[inline]
pub(crate) fn is_occupied(occupancy: i8, threshold: u8) -> bool {
    (threshold..u8::MAX).contains(&(occupancy as u8))
}
