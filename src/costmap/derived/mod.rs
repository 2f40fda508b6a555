//! Data that is computed from the costs and kept beside them, to make planning faster or to add
//! what a cost byte cannot say.

pub(super) mod cache;
pub(super) mod hidden_unknown;
pub(super) mod uniform_tiles;
