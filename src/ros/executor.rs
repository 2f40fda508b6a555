//! Topics and services as callbacks, and the thread that spins them.
//!
//! r2r queues about ten items for each entity and drops the newest after that. Handlers run on the
//! spinning thread, straight after each take, so those queues never fill. They must be quick.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use futures::{FutureExt, Stream, StreamExt};
use r2r::{QosProfile, ServiceRequest, WrappedServiceTypeSupport, WrappedTypesupport};

/// Why a program could not start.
pub type Fatal = Box<dyn std::error::Error>;

/// All of a program's nodes stop spinning together.
static STOPPING: AtomicBool = AtomicBool::new(false);
/// After a program's last words, its outlets send nothing.
static SILENCED: AtomicBool = AtomicBool::new(false);

/// A panic ends the process, so no lock is ever seen poisoned.
pub fn lock<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}

pub fn reliable(depth: usize) -> QosProfile {
    QosProfile::default().keep_last(depth)
}

pub fn latched(depth: usize) -> QosProfile {
    reliable(depth).transient_local()
}

pub struct Wiring {
    node: r2r::Node,
    pumps: Vec<Pump>,
    chores: Vec<Chore>,
    errands: (Sender<Errand>, Receiver<Errand>),
}

/// Hands what has arrived to its handler. Dropping it ends the subscription.
pub type Pump = Box<dyn FnMut() + Send>;
type Chore = Box<dyn FnMut(&mut Wiring) + Send>;

/// Work that needs the node once that is spinning. It runs after the next round.
pub type Errand = Box<dyn FnOnce(&mut Wiring) + Send>;

impl Wiring {
    pub fn new(node: r2r::Node) -> Self {
        Self {
            node,
            pumps: Vec::new(),
            chores: Vec::new(),
            errands: channel(),
        }
    }

    pub fn errands(&self) -> Sender<Errand> {
        self.errands.0.clone()
    }

    pub fn node(&self) -> &r2r::Node {
        &self.node
    }

    pub fn clock(&mut self, use_sim_time: bool) -> r2r::Result<Clock> {
        if use_sim_time {
            self.node
                .get_time_source()
                .enable_sim_time(&mut self.node)?;
        }
        Ok(Clock(self.node.get_ros_clock()))
    }

    pub fn advertise<T: WrappedTypesupport + 'static>(
        &mut self,
        topic: &str,
        qos: QosProfile,
    ) -> Result<Outlet<T>, Fatal> {
        Ok(Outlet(Mutex::new(
            self.node
                .create_publisher(topic, qos)
                .map_err(|e| refused(topic, &e))?,
        )))
    }

    pub fn subscribe<T: WrappedTypesupport + Send + 'static>(
        &mut self,
        topic: &str,
        qos: QosProfile,
        handler: impl FnMut(T) + Send + 'static,
    ) -> Result<(), Fatal> {
        self.pump_for(topic, qos, handler)
            .map(|pump| self.pumps.push(pump))
    }

    /// A subscription that the caller keeps, and pumps after each round.
    pub fn pump_for<T: WrappedTypesupport + Send + 'static>(
        &mut self,
        topic: &str,
        qos: QosProfile,
        handler: impl FnMut(T) + Send + 'static,
    ) -> Result<Pump, Fatal> {
        Ok(pump(
            self.node
                .subscribe(topic, qos)
                .map_err(|e| refused(topic, &e))?,
            handler,
        ))
    }

    pub fn after_each_round(&mut self, chore: impl FnMut(&mut Self) + Send + 'static) {
        self.chores.push(Box::new(chore));
    }

    /// A service whose handler may keep the request and `reply` later.
    pub fn serve_later<S: WrappedServiceTypeSupport + 'static>(
        &mut self,
        name: &str,
        handler: impl FnMut(ServiceRequest<S>) + Send + 'static,
    ) -> Result<(), Fatal> {
        let requests = self
            .node
            .create_service::<S>(name, reliable(256))
            .map_err(|e| refused(name, &e))?;
        self.pumps.push(pump(requests, handler));
        Ok(())
    }

    pub fn serve<S: WrappedServiceTypeSupport + 'static>(
        &mut self,
        name: &str,
        mut handler: impl FnMut(&S::Request) -> S::Response + Send + 'static,
    ) -> Result<(), Fatal> {
        self.serve_later::<S>(name, move |request| {
            let response = handler(&request.message);
            reply(request, response);
        })
    }

    /// Spins until the result is dropped.
    pub fn spin(mut self) -> Spinning {
        let runtime = tokio::runtime::Handle::current();
        let thread = std::thread::spawn(move || {
            let (_may_spawn_tasks, mut chores) =
                (runtime.enter(), std::mem::take(&mut self.chores));
            while !STOPPING.load(Ordering::Relaxed) {
                // The timeout only bounds the wait for shutdown, and each round costs an idle node.
                self.node.spin_once(Duration::from_millis(500));
                // A latched map is older than a live one of the same round.
                chores.iter_mut().for_each(|chore| chore(&mut self));
                self.pumps.iter_mut().for_each(|pump| pump());
                while let Ok(errand) = self.errands.1.try_recv() {
                    errand(&mut self);
                }
            }
            // r2r cannot wait for acknowledgements, so the last messages get a moment to leave.
            std::thread::sleep(Duration::from_millis(100));
        });
        Spinning(Some(thread))
    }
}

fn pump<T>(
    mut items: impl Stream<Item = T> + Unpin + Send + 'static,
    mut handler: impl FnMut(T) + Send + 'static,
) -> Pump {
    Box::new(move || {
        while let Some(Some(item)) = items.next().now_or_never() {
            handler(item);
        }
    })
}

fn refused(name: &str, error: &r2r::Error) -> String {
    format!("ROS refused the name {name:?}: {error}")
}

/// A reply fails only when its client has gone, and then there is no one to tell.
pub fn reply<S: WrappedServiceTypeSupport + 'static>(
    request: ServiceRequest<S>,
    response: S::Response,
) {
    let _ = request.respond(response);
}

pub struct Spinning(Option<JoinHandle<()>>);

impl Drop for Spinning {
    fn drop(&mut self) {
        STOPPING.store(true, Ordering::Relaxed);
        self.0.take().map(JoinHandle::join);
    }
}

/// A publisher that threads can share.
pub struct Outlet<T: WrappedTypesupport>(Mutex<r2r::Publisher<T>>);

impl<T: WrappedTypesupport + 'static> Outlet<T> {
    pub fn send(&self, message: &T) {
        match (!SILENCED.load(Ordering::Relaxed)).then(|| lock(&self.0).publish(message)) {
            // The node is shutting down.
            None | Some(Ok(()) | Err(r2r::Error::RCL_RET_PUBLISHER_INVALID)) => {}
            Some(Err(error)) => eprintln!(
                "could not publish a {}: {error}",
                std::any::type_name::<T>()
            ),
        }
    }

    /// A sender for a panic, which may have come with this outlet's lock held.
    pub fn for_last_words(&self) -> impl Fn(&T) + Send + Sync + use<T> {
        let spare = Mutex::new(lock(&self.0).clone());
        move |message| {
            SILENCED.store(true, Ordering::Relaxed);
            let _ = lock(&spare).publish(message);
        }
    }

    pub fn listeners(&self) -> usize {
        lock(&self.0)
            .get_inter_process_subscription_count()
            .unwrap_or(0)
    }
}

/// ROS time, which is sim time under `use_sim_time`.
#[derive(Clone)]
pub struct Clock(Arc<Mutex<r2r::Clock>>);

impl Clock {
    pub fn now(&self) -> Duration {
        lock(&self.0).get_now().unwrap_or_default()
    }

    pub fn stamp(&self) -> r2r::builtin_interfaces::msg::Time {
        r2r::Clock::to_builtin_time(&self.now())
    }
}
