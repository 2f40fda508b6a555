//! What each ROS program needs round it: a node, its parameters, a runtime and a clean exit.

use std::path::Path;
use std::process::{self, ExitCode};
use std::sync::Arc;

use tokio::signal::unix::{Signal, SignalKind, signal};

use super::Fatal;
use super::frames::Frames;
use super::log::Log;
use super::wiring::{Clock, Wiring};
use crate::formats::{Level, Settings};
use crate::params::Params;

/// A node that is ready to be wired up.
pub struct Process {
    pub wiring: Wiring,
    pub log: Arc<Log>,
    pub clock: Clock,
    pub frames: Arc<Frames>,
    pub params: Params,
    /// What was refused in the parameters. It is in the log already.
    pub refusals: Vec<String>,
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

pub fn run(default_name: &str, program: impl AsyncFnOnce(Process) -> Result<(), Fatal>) -> ExitCode {
    let run = || {
        let mut builder = tokio::runtime::Builder::new_current_thread();
        let runtime = builder.enable_all().max_blocking_threads(8).on_thread_start(give_way).build()?;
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
    let shutdown = Shutdown([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]);
    let mut wiring = Wiring::new(r2r::Node::create(create_context()?, default_name, "")?);
    let (params, notes) = read_settings(wiring.node())?.finish();
    let clock = wiring.clock(params.use_sim_time)?;
    let log = Arc::new(Log::new(&mut wiring)?);
    for (level, note) in &notes {
        log.say(
            *level,
            &format!("{note}{}", if *level == Level::Error { "; starting without it" } else { "" }),
        );
    }
    let refusals =
        notes.into_iter().filter(|(level, _)| *level == Level::Error).map(|(_, note)| note).collect();
    let frames = Frames::listen(&mut wiring, &clock, &log, &params)?;
    Ok(Process { wiring, log, clock, frames, params, refusals, shutdown })
}

/// r2r panics on bad `--ros-args`. After that, a panic on any thread must end the process, so that
/// a launch file can start it again.
fn create_context() -> r2r::Result<r2r::Context> {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(|panic| {
        let cause = panic.payload().downcast_ref::<String>().map_or("", String::as_str);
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

fn read_settings(node: &r2r::Node) -> r2r::Result<Settings> {
    let mut settings = Settings::for_node(Some(&node.namespace()?), &node.name()?);
    let mut args = std::env::args();
    let mut for_ros = false;
    while let Some(arg) = args.next() {
        match arg.as_str() {
            "--ros-args" | "--" => for_ros = arg != "--",
            "--params-file" if for_ros => settings.add_file(Path::new(&args.next().unwrap_or_default())),
            "-p" | "--param" if for_ros => settings.add_assignment(&args.next().unwrap_or_default()),
            _ => {}
        }
    }
    Ok(settings)
}
