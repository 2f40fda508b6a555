//! Saves an incident once in each mission, and checks that its replay has the node's result.

use astar_planner::internal::engine::Incident;
use astar_planner::internal::{SavedIncident, save_incident_in};

use crate::sim::judge::{Fault, Verdict, Violation};
use crate::sim::virtual_node::VirtualNode;

/// The incident is saved at a time up to this many seconds, or at the end of a shorter mission.
const LATEST_TIME: u64 = 30;

/// What the replayed search was like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Replayed {
    pub had_kept_path: bool,
    pub was_failure: bool,
}

pub struct ReplayCheck {
    due_at: f64,
    pub replayed: Option<Replayed>,
}

impl ReplayCheck {
    pub fn new(seed: u64) -> Self {
        let due_at_ms = seed.wrapping_mul(7919) % (LATEST_TIME * 1000);
        Self {
            due_at: due_at_ms as f64 / 1000.0,
            replayed: None,
        }
    }

    /// Replays the node's last search when that is due, and every incident that a failure has saved.
    pub fn check(&mut self, node: &mut VirtualNode, is_mission_over: bool) -> Verdict {
        if let Some(incident) = node.last_incident.take() {
            check_replay(&incident)?;
        }
        let is_due = self.replayed.is_none() && (is_mission_over || node.time >= self.due_at);
        if is_due && let Ok(incident) = node.engine.incident_on_request() {
            node.engine.handle_incident_written(&Ok("FILE".into()));
            self.replayed = Some(check_replay(&incident)?);
        }
        Ok(())
    }
}

fn check_replay(incident: &Incident) -> Result<Replayed, Violation> {
    let folder = tempfile::tempdir().unwrap();
    let file = save_incident_in(folder.path(), incident).unwrap();
    let saved = SavedIncident::load(&file).unwrap();
    if let Some(difference) = saved.replay().difference {
        Fault::WrongReplay.because(difference)?;
    }
    Ok(Replayed {
        had_kept_path: saved.has_kept_path(),
        was_failure: saved.recorded_status() != "ok",
    })
}
