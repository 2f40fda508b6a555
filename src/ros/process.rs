//! The start-up and shutdown that all the ROS programs share.
//!
//! `run` creates the async runtime and the node, reads the parameters, and installs the handlers
//! for signals and panics.

use std::path::Path;
use std::process::{self, ExitCode};
use std::time::Duration;

use tokio::signal::unix::{Signal, SignalKind, signal};

use super::FatalError;
use super::clock::Clock;
use super::executor::Executor;
use super::ros_args::ros_options;
use crate::config::{Settings, SettingsReader};

/// How long a message that is published after a panic is given to be delivered.
const PANIC_DELIVERY_TIME: Duration = Duration::from_millis(100);
/// How long an idle thread of the async runtime is kept. This is a year.
const BLOCKING_THREAD_LIFETIME: Duration = Duration::from_secs(365 * 24 * 3600);

/// What a program starts with. The node has no topics or services yet.
pub struct Process {
    pub executor: Executor,
    pub clock: Clock,
    pub settings: Settings,
    pub shutdown: ShutdownSignals,
}

pub struct ShutdownSignals {
    interrupt: Signal,
    terminate: Signal,
}

impl ShutdownSignals {
    /// Waits for SIGINT or SIGTERM.
    pub async fn requested(&mut self) {
        tokio::select! {
            _ = self.interrupt.recv() => {}
            _ = self.terminate.recv() => {}
        }
    }
}

/// Runs `program` on a new node, and prints its error if it fails. The node is named
/// `default_name` unless the command line renames it.
pub fn run(
    default_name: &str,
    program: impl AsyncFnOnce(Process) -> Result<(), FatalError>,
) -> ExitCode {
    match run_in_runtime(default_name, program) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{default_name}: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run_in_runtime(
    default_name: &str,
    program: impl AsyncFnOnce(Process) -> Result<(), FatalError>,
) -> Result<(), FatalError> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .max_blocking_threads(8)
        // Each new thread takes a memory arena that is never given back, so threads are kept.
        .thread_keep_alive(BLOCKING_THREAD_LIFETIME)
        .on_thread_start(lower_priority)
        .build()?;
    let result = runtime.block_on(async { program(start(default_name)?).await });
    runtime.shutdown_background();
    result
}

/// Lowers the priority of the calling thread. On a busy machine, the threads that send service
/// responses and heartbeats then run first.
pub fn lower_priority() {
    let _ = rustix::process::nice(5);
}

fn start(default_name: &str) -> Result<Process, FatalError> {
    let shutdown = ShutdownSignals {
        interrupt: signal(SignalKind::interrupt())?,
        terminate: signal(SignalKind::terminate())?,
    };
    let mut node = r2r::Node::create(create_context()?, default_name, "")?;
    let settings = read_settings(&node)?;
    let clock = Clock::new(&mut node, settings.params.node().use_sim_time)?;
    Ok(Process {
        executor: Executor::new(node),
        clock,
        settings,
        shutdown,
    })
}

/// Makes a panic on any thread call `publish_last_message` before the process aborts.
pub fn on_panic(publish_last_message: impl Fn() + Send + Sync + 'static) {
    let report_and_abort = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        // The message is published twice. Another thread may already be publishing, and its
        // message could then arrive after the first copy.
        for _ in 0..2 {
            publish_last_message();
            std::thread::sleep(PANIC_DELIVERY_TIME);
        }
        report_and_abort(panic);
    }));
}

/// Creates the ROS context, and installs the panic hook.
///
/// r2r panics if `--ros-args` are invalid, so a panic during the creation is reported as a usage
/// error. Any later panic, on any thread, aborts the process, so that a launch file can restart it.
fn create_context() -> r2r::Result<r2r::Context> {
    let default_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(|panic| {
        let cause = panic
            .payload()
            .downcast_ref::<String>()
            .map_or("", String::as_str);
        eprintln!("error: ROS could not start with these arguments: {cause}");
        process::exit(2);
    }));
    let context = r2r::Context::create();
    std::panic::set_hook(Box::new(move |panic| {
        default_hook(panic);
        process::abort();
    }));
    context
}

/// Reads the parameter files and the single parameters that the command line gives.
fn read_settings(node: &r2r::Node) -> r2r::Result<Settings> {
    let mut reader = SettingsReader::for_node(Some(&node.namespace()?), &node.name()?);
    for option in ros_options() {
        match option.flag.as_str() {
            "--params-file" => reader.add_file(Path::new(&option.value)),
            "-p" | "--param" => reader.add_assignment(&option.value),
            _ => {}
        }
    }
    Ok(reader.finish())
}
