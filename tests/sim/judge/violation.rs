//! The judge's rules, and what it says when one is broken.

/// An error says which rule was broken.
pub type Verdict = Result<(), Violation>;

/// The ways in which a mission can fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    /// The robot touched something, and nothing excuses that.
    Contact,
    /// The robot was given a blocked path, or was not stopped on one in time.
    BlockedPath,
    PathThroughZone,
    /// The robot cannot steer along its path.
    UndrivablePath,
    /// The robot drove on with a stale pose or an unusable goal.
    MissedStop,
    /// The robot drove on although a sensor had fallen silent.
    DroveBlind,
    /// The marks of another floor stayed in the costmap.
    MarksOfOtherFloor,
    /// A request failed with a status that no mission can cause.
    WrongStatus,
    /// The behaviour tree aborted, although one of its tries could have succeeded.
    NeedlessAbort,
    FalseArrival,
    TooSlow,
    /// The replay of an incident has another result than the node had.
    WrongReplay,
    Panic,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    pub fault: Fault,
    pub description: String,
}

impl Fault {
    /// The verdict for a mission that has this fault.
    pub fn because(self, description: impl Into<String>) -> Verdict {
        Err(Violation {
            fault: self,
            description: description.into(),
        })
    }
}
