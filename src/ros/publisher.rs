//! A ROS publisher that threads can share, and that stops publishing after a panic.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use r2r::WrappedTypesupport;

use super::lock;

/// Set when the panic hook publishes its message. From then on no `Publisher` publishes, so that
/// the hook's message is the last one.
static HAS_PANICKED: AtomicBool = AtomicBool::new(false);

pub struct Publisher<T: WrappedTypesupport>(Mutex<r2r::Publisher<T>>);

impl<T: WrappedTypesupport + 'static> Publisher<T> {
    pub fn new(publisher: r2r::Publisher<T>) -> Self {
        Self(Mutex::new(publisher))
    }

    /// Publishes a message. A failure is reported on standard error.
    pub fn publish(&self, message: &T) {
        if HAS_PANICKED.load(Ordering::Relaxed) {
            return;
        }
        let result = lock(&self.0).publish(message);
        match result {
            // A publisher is invalid only while the node shuts down, which is not a fault.
            Ok(()) | Err(r2r::Error::RCL_RET_PUBLISHER_INVALID) => {}
            Err(error) => {
                let message_type = std::any::type_name::<T>();
                eprintln!("could not publish a {message_type}: {error}");
            }
        }
    }

    /// Returns a function with which a panic hook can publish on this topic. Calling the function
    /// also disables every `Publisher` in the process.
    ///
    /// The function has its own lock, because the thread that panicked may hold this publisher's.
    pub fn for_panic_hook(&self) -> impl Fn(&T) + Send + Sync + use<T> {
        let publisher = Mutex::new(lock(&self.0).clone());
        move |message| {
            HAS_PANICKED.store(true, Ordering::Relaxed);
            let _ = lock(&publisher).publish(message);
        }
    }

    pub fn subscriber_count(&self) -> usize {
        lock(&self.0)
            .get_inter_process_subscription_count()
            .unwrap_or(0)
    }
}
