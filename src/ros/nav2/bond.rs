//! The bond with Nav2's lifecycle manager: a heartbeat that shows that the node is alive.
//!
//! The heartbeat uses wall time, even if `use_sim_time` is set. A `bond_heartbeat_period` of 0 or
//! less turns it off.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use r2r::bond::msg::Status;

use crate::ros::driver::Driver;
use crate::ros::executor::Executor;
use crate::ros::publisher::Publisher;
use crate::ros::qos::reliable;
use crate::ros::{FatalError, lock};

const HEARTBEAT_TIMEOUT_S: f32 = 4.0;
/// While the heartbeat is turned off, its parameter is read again at this period.
const DISABLED_CHECK_PERIOD: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, Eq)]
enum BondState {
    Alive,
    Broken,
}

pub struct Bond {
    driver: Arc<Driver>,
    node_name: String,
    publisher: Publisher<Status>,
    /// The id of the current bond, or `None` if there is no bond. Each bond has a new id.
    instance_id: Mutex<Option<String>>,
}

impl Bond {
    /// Starts the heartbeat task. It publishes nothing until `form_bond` is called.
    pub fn new(executor: &mut Executor, driver: &Arc<Driver>) -> Result<Arc<Self>, FatalError> {
        let bond = Arc::new(Self {
            driver: driver.clone(),
            node_name: executor.node().name()?,
            publisher: executor.advertise("bond", reliable(5))?,
            instance_id: Mutex::default(),
        });
        tokio::spawn(bond.clone().publish_heartbeats());
        Ok(bond)
    }

    /// Forms a new bond. Any current bond is broken first.
    pub fn form_bond(&self) {
        self.replace_bond(Some(r2r::uuid::Uuid::new_v4().to_string()));
    }

    /// Breaks the current bond, if there is one.
    pub fn break_bond(&self) {
        self.replace_bond(None);
    }

    fn replace_bond(&self, new_id: Option<String>) {
        let mut instance_id = lock(&self.instance_id);
        if let Some(old_id) = instance_id.as_ref() {
            self.publish_status(old_id, BondState::Broken);
        }
        *instance_id = new_id;
    }

    async fn publish_heartbeats(self: Arc<Self>) {
        loop {
            if let Some(instance_id) = lock(&self.instance_id).as_ref() {
                self.publish_status(instance_id, BondState::Alive);
            }
            let period_s = self.driver.params().node().bond_heartbeat_period;
            let delay = if period_s > 0.0 {
                Duration::from_secs_f64(period_s)
            } else {
                DISABLED_CHECK_PERIOD
            };
            tokio::time::sleep(delay).await;
        }
    }

    fn publish_status(&self, instance_id: &str, state: BondState) {
        let heartbeat_period = self.driver.params().node().bond_heartbeat_period as f32;
        if heartbeat_period > 0.0 {
            self.publisher.publish(&Status {
                header: self.driver.header(),
                id: self.node_name.clone(),
                instance_id: instance_id.into(),
                active: state == BondState::Alive,
                heartbeat_timeout: HEARTBEAT_TIMEOUT_S,
                heartbeat_period,
            });
        }
    }
}
