//! The heartbeat that tells Nav2's lifecycle manager that the node is alive. It runs on wall time.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use r2r::bond::msg::Status;

use crate::ros::driver::Hub;
use crate::ros::executor::{Fatal, Outlet, Wiring, lock, reliable};

pub struct Bond {
    hub: Arc<Hub>,
    id: String,
    outlet: Outlet<Status>,
    /// A fresh id for each bond, while there is one.
    instance: Mutex<Option<String>>,
}

impl Bond {
    pub fn new(wiring: &mut Wiring, hub: &Arc<Hub>) -> Result<Arc<Self>, Fatal> {
        let (id, outlet) = (
            wiring.node().name()?,
            wiring.advertise("bond", reliable(5))?,
        );
        let bond = Arc::new(Self {
            hub: hub.clone(),
            id,
            outlet,
            instance: Mutex::default(),
        });
        tokio::spawn(bond.clone().keep_beating());
        Ok(bond)
    }

    /// Breaks the bond that there is, and forms a new one if `held`.
    pub fn hold(&self, held: bool) {
        let mut instance = lock(&self.instance);
        instance.take().inspect(|broken| self.send(broken, false));
        *instance = held.then(|| r2r::uuid::Uuid::new_v4().to_string());
    }

    async fn keep_beating(self: Arc<Self>) {
        loop {
            lock(&self.instance)
                .as_ref()
                .inspect(|instance| self.send(instance, true));
            let period = self.hub.params().node().bond_heartbeat_period;
            tokio::time::sleep(Duration::from_secs_f64(if period > 0.0 {
                period
            } else {
                1.0
            }))
            .await;
        }
    }

    fn send(&self, instance: &str, active: bool) {
        let heartbeat_period = self.hub.params().node().bond_heartbeat_period as f32;
        if heartbeat_period > 0.0 {
            let (header, id, instance_id) = (self.hub.header(), self.id.clone(), instance.into());
            self.outlet.send(&Status {
                header,
                id,
                instance_id,
                active,
                heartbeat_timeout: 4.0,
                heartbeat_period,
            });
        }
    }
}
