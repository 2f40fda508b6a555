//! What each ROS program needs round it: a node, its parameters, a runtime and a clean exit.

use std::path::Path;
use std::process::{self, ExitCode};
use std::time::Duration;

use tokio::signal::unix::{Signal, SignalKind, signal};

use super::executor::{Clock, Fatal, Wiring};
use crate::config::Settings;
use crate::config::SettingsReader;

/// A node that is ready to be wired up.
pub struct Process {
    pub wiring: Wiring,
    pub clock: Clock,
    pub settings: Settings,
    pub shutdown: Shutdown,
}

pub struct Shutdown([Signal; 2]);

impl Shutdown {
    /// Waits for SIGINT or SIGTERM.
    pub async fn requested(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }
}

pub fn run(
    default_name: &str,
    program: impl AsyncFnOnce(Process) -> Result<(), Fatal>,
) -> ExitCode {
    let run = || {
        let mut builder = tokio::runtime::Builder::new_current_thread();
        let runtime = builder
            .enable_all()
            .max_blocking_threads(8)
            .on_thread_start(give_way)
            .build()?;
        let outcome = runtime.block_on(async { program(start(default_name)?).await });
        runtime.shutdown_background();
        outcome
    };
    run()
        .inspect_err(|error| eprintln!("{default_name}: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

/// Lowers this thread's priority, so that on a busy machine replies and heartbeats go first.
pub fn give_way() {
    let _ = rustix::process::nice(5);
}

fn start(default_name: &str) -> Result<Process, Fatal> {
    let shutdown = Shutdown([
        signal(SignalKind::interrupt())?,
        signal(SignalKind::terminate())?,
    ]);
    let mut wiring = Wiring::new(r2r::Node::create(create_context()?, default_name, "")?);
    let settings = read_settings(wiring.node())?.finish();
    let clock = wiring.clock(settings.params.node().use_sim_time)?;
    Ok(Process {
        wiring,
        clock,
        settings,
        shutdown,
    })
}

/// Has a panic on any thread call `last_words` before it ends the process.
pub fn on_panic(last_words: impl Fn() + Send + Sync + 'static) {
    let report_and_abort = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        // The second time is for a message that was already on its way out, and each needs a moment to leave.
        for _ in 0..2 {
            last_words();
            std::thread::sleep(Duration::from_millis(100));
        }
        report_and_abort(panic);
    }));
}

/// r2r panics on bad `--ros-args`. After that, a panic on any thread must end the process, so that
/// a launch file can start it again.
fn create_context() -> r2r::Result<r2r::Context> {
    let report = std::panic::take_hook();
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
        report(panic);
        process::abort();
    }));
    context
}

fn read_settings(node: &r2r::Node) -> r2r::Result<SettingsReader> {
    let mut settings = SettingsReader::for_node(Some(&node.namespace()?), &node.name()?);
    for (flag, value) in ros_options() {
        match flag.as_str() {
            "--params-file" => settings.add_file(Path::new(&value)),
            "-p" | "--param" => settings.add_assignment(&value),
            _ => {}
        }
    }
    Ok(settings)
}

/// Each argument that is for ROS, with the one after it.
fn ros_options() -> Vec<(String, String)> {
    let mut for_ros = false;
    let pairs = std::env::args()
        .zip(std::env::args().skip(1))
        .filter(|(flag, _)| {
            for_ros = flag == "--ros-args" || for_ros && flag != "--";
            for_ros
        });
    pairs.collect()
}

/// The remapping rules, less any node's name before them, in the order in which they count.
pub fn remappings() -> impl Iterator<Item = (String, String)> {
    ros_options()
        .into_iter()
        .filter(|(flag, _)| flag == "-r" || flag == "--remap")
        .filter_map(|(_, rule)| {
            let (from, to) = rule
                .split_once(":=")
                .filter(|(from, _)| !from.starts_with("global_costmap:"))?;
            Some((from.rsplit(':').next()?.into(), to.into()))
        })
}

/// The full name of a topic, which r2r does not tell.
pub fn remapped(topic: &str, namespace: &str) -> String {
    let full = |name: &str| {
        if name.starts_with('/') {
            name.into()
        } else {
            format!("{}/{name}", namespace.trim_end_matches('/'))
        }
    };
    remappings()
        .find(|(from, _)| full(from) == full(topic))
        .map_or_else(|| full(topic), |(_, to)| full(&to))
}
