//! A single-threaded executor. It spins one ROS node, and calls a callback for each message and
//! each service request.
//!
//! r2r queues about ten items for each subscription or service, and drops any newer ones. The
//! callbacks run on the spinning thread directly after each `spin_once`, so those queues never
//! fill. For the same reason, a callback must return quickly.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use futures::{FutureExt, Stream, StreamExt};
use r2r::{QosProfile, ServiceRequest, WrappedServiceTypeSupport, WrappedTypesupport};

use super::FatalError;
use super::publisher::Publisher;
use super::qos::reliable;

/// How long one spin waits if nothing arrives. This only limits the delay of a shutdown. It is
/// long because every spin costs an idle node some CPU time.
const SPIN_TIMEOUT: Duration = Duration::from_millis(500);
/// r2r cannot wait for acknowledgements. So a node stays alive for this long after its last spin,
/// to let its last messages be delivered.
const SHUTDOWN_DELAY: Duration = Duration::from_millis(100);
const SERVICE_QUEUE_DEPTH: usize = 256;

/// Tells all the executors of the process to stop spinning.
static IS_STOPPING: AtomicBool = AtomicBool::new(false);

/// A function that runs after every spin.
type SpinHook = Box<dyn FnMut(&mut Executor) + Send>;

/// A function that runs once, after the next spin. This is how other threads use the node while
/// it is spinning.
pub type SpinTask = Box<dyn FnOnce(&mut Executor) + Send>;

/// A node with its subscriptions and services. Set it up first, and then call `spin`.
pub struct Executor {
    node: r2r::Node,
    /// The subscriptions to topics, and those to the requests of services.
    subscriptions: Vec<Subscription>,
    hooks: Vec<SpinHook>,
    task_sender: Sender<SpinTask>,
    task_receiver: Receiver<SpinTask>,
}

impl Executor {
    pub fn new(node: r2r::Node) -> Self {
        let (task_sender, task_receiver) = channel();
        Self {
            node,
            subscriptions: Vec::new(),
            hooks: Vec::new(),
            task_sender,
            task_receiver,
        }
    }

    pub fn node(&self) -> &r2r::Node {
        &self.node
    }

    /// Returns a sender with which any thread can queue a `SpinTask`.
    pub fn task_sender(&self) -> Sender<SpinTask> {
        self.task_sender.clone()
    }

    pub fn add_spin_hook(&mut self, hook: impl FnMut(&mut Self) + Send + 'static) {
        self.hooks.push(Box::new(hook));
    }

    pub fn advertise<T: WrappedTypesupport + 'static>(
        &mut self,
        topic: &str,
        qos: QosProfile,
    ) -> Result<Publisher<T>, FatalError> {
        let publisher = self
            .node
            .create_publisher(topic, qos)
            .map_err(|error| topic_or_frame_error(topic, &error))?;
        Ok(Publisher::new(publisher))
    }

    /// Subscribes to a topic for as long as the executor exists.
    pub fn subscribe<T: WrappedTypesupport + Send + 'static>(
        &mut self,
        topic: &str,
        qos: QosProfile,
        callback: impl FnMut(T) + Send + 'static,
    ) -> Result<(), FatalError> {
        let subscription = self.create_subscription(topic, qos, callback)?;
        self.subscriptions.push(subscription);
        Ok(())
    }

    /// Creates a subscription that the caller owns, and can end by dropping it. The caller must
    /// call its `dispatch` from a spin hook.
    pub fn create_subscription<T: WrappedTypesupport + Send + 'static>(
        &mut self,
        topic: &str,
        qos: QosProfile,
        callback: impl FnMut(T) + Send + 'static,
    ) -> Result<Subscription, FatalError> {
        let messages = self
            .node
            .subscribe(topic, qos)
            .map_err(|error| topic_or_frame_error(topic, &error))?;
        Ok(Subscription::new(messages, callback))
    }

    /// Creates a service whose callback returns the response.
    pub fn serve<S: WrappedServiceTypeSupport + 'static>(
        &mut self,
        name: &str,
        mut callback: impl FnMut(&S::Request) -> S::Response + Send + 'static,
    ) -> Result<(), FatalError> {
        self.serve_deferred::<S>(name, move |request| {
            let response = callback(&request.message);
            respond(request, response);
        })
    }

    /// Creates a service whose callback may keep the request, and call `respond` later.
    pub fn serve_deferred<S: WrappedServiceTypeSupport + 'static>(
        &mut self,
        name: &str,
        callback: impl FnMut(ServiceRequest<S>) + Send + 'static,
    ) -> Result<(), FatalError> {
        let requests = self
            .node
            .create_service::<S>(name, reliable(SERVICE_QUEUE_DEPTH))
            .map_err(|error| topic_or_frame_error(name, &error))?;
        self.subscriptions
            .push(Subscription::new(requests, callback));
        Ok(())
    }

    /// Spins the node on a new thread, until the returned guard is dropped.
    pub fn spin(mut self) -> SpinGuard {
        let runtime = tokio::runtime::Handle::current();
        let thread = std::thread::spawn(move || {
            // Entering the runtime lets the callbacks use `tokio::spawn`.
            let _runtime_guard = runtime.enter();
            let mut hooks = std::mem::take(&mut self.hooks);
            while !IS_STOPPING.load(Ordering::Relaxed) {
                self.spin_once(&mut hooks);
            }
            std::thread::sleep(SHUTDOWN_DELAY);
        });
        SpinGuard(Some(thread))
    }

    fn spin_once(&mut self, hooks: &mut [SpinHook]) {
        self.node.spin_once(SPIN_TIMEOUT);
        // The hooks run first because one of them delivers latched maps. If a latched map and a
        // volatile one arrive in the same spin, the latched one is the older.
        for hook in hooks {
            hook(self);
        }
        for subscription in &mut self.subscriptions {
            subscription.dispatch();
        }
        while let Ok(task) = self.task_receiver.try_recv() {
            task(self);
        }
    }
}

/// A stream of messages or requests with its callback. Dropping it unsubscribes.
pub struct Subscription(Box<dyn FnMut() + Send>);

impl Subscription {
    fn new<T>(
        mut items: impl Stream<Item = T> + Unpin + Send + 'static,
        mut callback: impl FnMut(T) + Send + 'static,
    ) -> Self {
        Self(Box::new(move || {
            while let Some(Some(item)) = items.next().now_or_never() {
                callback(item);
            }
        }))
    }

    /// Calls the callback on every item that has arrived. It does not wait for more.
    pub fn dispatch(&mut self) {
        (self.0)();
    }
}

/// Dropping this guard stops all the executors of the process, and waits for the thread of the one
/// that it came from.
pub struct SpinGuard(Option<JoinHandle<()>>);

impl Drop for SpinGuard {
    fn drop(&mut self) {
        IS_STOPPING.store(true, Ordering::Relaxed);
        if let Some(thread) = self.0.take() {
            let _ = thread.join();
        }
    }
}

/// Sends the response to a service request. A failure is ignored, because it only happens when the
/// client no longer exists.
pub fn respond<S: WrappedServiceTypeSupport + 'static>(
    request: ServiceRequest<S>,
    response: S::Response,
) {
    let _ = request.respond(response);
}

fn topic_or_frame_error(name: &str, error: &r2r::Error) -> String {
    format!("ROS refused the name {name:?}: {error}")
}
