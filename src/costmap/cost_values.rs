//! The cost bytes that have a name. They are Nav2's.

pub(crate) const FREE: u8 = 0;
pub(crate) const MAX_GRADED: u8 = 252;
pub(crate) const INSCRIBED: u8 = 253;
pub(crate) const LETHAL: u8 = 254;
pub(crate) const UNKNOWN: u8 = 255;

/// Bytes after the last row of costs, so that eight can be read from any cell on.
pub(super) const SPARE: usize = 8;
