//! The slow work. The engine hands it out, and whoever drives the engine runs it where it likes.

use super::backlog::{WorldJob, WorldUpdate};
use super::search::{Search, Searched};
use super::tables::{BuiltTables, TablesJob};
use crate::search::Stopwatch;

/// Jobs of different lanes may run at the same time. Those of one lane run in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    /// Takes changes into the costmap.
    World,
    /// Searches for the active goal.
    Goal,
    /// Searches for a request.
    Request,
    /// Builds landmark tables.
    Tables,
}

impl Lane {
    pub const ALL: [Self; 4] = [Self::World, Self::Goal, Self::Request, Self::Tables];
}

/// It owns all that it works on, so it needs no lock.
pub struct Job(pub(super) Work);

pub(super) enum Work {
    World(WorldJob),
    Goal(Search),
    Request(Search),
    Tables(TablesJob),
}

/// To be given back to the engine.
pub struct Done(pub(super) Outcome);

pub(super) enum Outcome {
    World(WorldUpdate),
    Goal(Searched),
    Request(Searched),
    Tables(BuiltTables),
}

impl Job {
    pub fn lane(&self) -> Lane {
        match self.0 {
            Work::World(_) => Lane::World,
            Work::Goal(_) => Lane::Goal,
            Work::Request(_) => Lane::Request,
            Work::Tables(_) => Lane::Tables,
        }
    }

    /// `elapsed` tells how long this call has been running.
    pub fn run(self, elapsed: Stopwatch) -> Done {
        Done(match self.0 {
            Work::World(job) => Outcome::World(job.run(elapsed)),
            Work::Goal(search) => Outcome::Goal(search.run(elapsed)),
            Work::Request(search) => Outcome::Request(search.run(elapsed)),
            Work::Tables(job) => Outcome::Tables(job.run()),
        })
    }
}
