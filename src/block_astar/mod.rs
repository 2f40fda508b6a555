//! Finds the cheapest path of cells on a costmap, with Block A* (Yap et al.) and ALT landmarks
//! (Goldberg and Harrelson).
//!
//! Plain A* expands one cell at a time. Block A* expands a block of cells at a time, which suits
//! SIMD and needs far fewer queue operations. The path costs the same as that of plain A*. Each
//! technique has its own file. The headers of `frontier`, `tile_sweep`, `bucket_queue` and
//! `landmarks` say why the path is still optimal.
//!
//! # Terms
//!
//! - A **tile** is a block of 8 × 8 cells. Neighbouring tiles overlap by one row or column, so
//!   every step between two cells lies inside one tile. A **local cell** is a cell in the
//!   coordinates of its tile. A tile is **uniform** if all its cells are passable, have the same
//!   costmap value, and forbid the same directions. See [`crate::grid::tiles`].
//! - A **side** is one of the four outer rows and columns of a tile: south, north, west or east.
//!   The tile shares each side with one neighbour, and a path passes from tile to tile only through
//!   sides. The 8 cells of a side fill one SIMD vector, so a cell's index on a side is its
//!   **lane**.
//! - A **source** is a cell at which a search starts. The **cost** of a cell is that of the
//!   cheapest path found so far from a source: the *g* of A*. Costs are integers, and a straight
//!   step on free cells costs [`STRAIGHT`](crate::costmap::cost::STRAIGHT).
//! - The **frontier** is the state of one search: the costs on the sides of the tiles that it has
//!   reached, and the queue of open tiles. A tile is **open** if a neighbour has lowered a cost on
//!   one of its sides since the tile was last expanded. Its **key** in the queue is the least cost
//!   plus heuristic among the lowered cells: the *f* of A*.
//! - To **expand** a tile is to compute the cheapest paths across it, and to pass every side that
//!   became cheaper to the neighbour that shares the side.
//! - A **landmark** is a cell whose exact path costs to or from all side cells are computed in
//!   advance. By the triangle inequality they give a heuristic that accounts for walls.
//!
//! # Files
//!
//! Read `astar` first, and then `frontier`.
//!
//! | File | Purpose |
//! | --- | --- |
//! | `astar` | The entry points and the main loop of the search |
//! | `frontier` | Expands open tiles in the order of their keys |
//! | `tile_records` | Stores the costs on the sides of the reached tiles |
//! | `bucket_queue` | The priority queue of open tiles |
//! | `tile_sweep` | Computes the costs inside any tile |
//! | `uniform_tile` | Computes the costs across a uniform tile more quickly |
//! | `backtrack` | Recovers the path from the stored costs |
//! | `heuristic` | Estimates the cost from a side to the goal |
//! | `landmarks` | The landmark tables, and the lower bounds that they give |
//! | `landmark_selection` | Chooses the landmarks and fills their tables |
//! | `dijkstra` | Costs from one cell to many, with no heuristic |
//! | `goal_area` | The cells within the goal's tolerance |
//! | `start_escape` | Paths out of a blocked start cell |
//! | `exit_distances` | Guides such a path out of a large keepout zone |
//! | `reachability` | Checks cheaply whether an unreachable goal is still unreachable |
//! | `bottleneck` | Finds the gap or obstacle that explains why there is no path |
//! | `limits` | Timeouts, cancellation and the errors of a search |

mod astar;
mod backtrack;
mod bottleneck;
mod bucket_queue;
mod dijkstra;
mod exit_distances;
mod frontier;
mod goal_area;
mod heuristic;
mod landmark_selection;
mod landmarks;
mod limits;
mod reachability;
mod start_escape;
mod tile_records;
mod tile_sweep;
mod uniform_tile;

pub(crate) use astar::BlockAStar;
pub(crate) use bottleneck::{Bottleneck, BottleneckSearch, Clearance};
pub(crate) use bucket_queue::BucketQueue;
pub(crate) use dijkstra::{Dijkstra, PathMeasures};
pub(crate) use goal_area::GoalArea;
pub(crate) use landmarks::Landmarks;
pub use limits::Stopwatch;
pub(crate) use limits::{Limits, SearchError, StopReason};
pub(crate) use reachability::GoalRegion;
pub(crate) use start_escape::{EscapeError, escapes};
