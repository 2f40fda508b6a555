//! How much virtual time the engine's jobs take.

use astar_planner::internal::engine::Worker;
use fastrand::Rng;

use crate::sim::geometry::random_between;
use crate::sim::mission::{Mission, STEP, Trouble};
use crate::sim::virtual_node::VirtualNode;

/// The seconds that a search takes for one batch of a few hundred expansions.
const SECONDS_PER_BATCH: f64 = 0.001;
/// With `Trouble::SlowSearches`, the computer is this many times slower.
const SLOW_COMPUTER_FACTOR: f64 = 3.0;

/// A search takes time in proportion to its work. Any job may also have to wait for the processor.
pub fn set_job_times(node: &mut VirtualNode, mission: &Mission, mut rng: Rng) {
    let is_slow = mission.has(Trouble::SlowSearches);
    node.seconds_per_batch = SECONDS_PER_BATCH;
    if is_slow {
        node.seconds_per_batch *= SLOW_COMPUTER_FACTOR;
    }
    node.job_duration = Box::new(move |worker| random_delay(worker, is_slow, &mut rng));
}

/// How many seconds a job takes apart from its searches. Most take no time, or one step.
fn random_delay(worker: Worker, is_slow: bool, rng: &mut Rng) -> f64 {
    match worker {
        Worker::Landmarks => 2.0,
        Worker::Costmap if is_slow => random_between(rng, 0.0, 0.3).powi(2) * 3.0,
        // A few searches run past the default `max_planning_time`.
        Worker::Goal | Worker::Action if is_slow && rng.f64() < 0.02 => 2.1,
        Worker::Goal | Worker::Action if is_slow => random_between(rng, 0.1, 0.8),
        _ if rng.f64() < 0.3 => STEP,
        _ => 0.0,
    }
}
