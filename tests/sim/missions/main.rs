//! Runs seeded missions on all cores, and says how they went. `scripts/missions` starts it.

mod outcome;
mod picture;
mod recording;
#[path = "../../reference/mod.rs"]
mod reference;
#[path = "../mod.rs"]
mod sim;
mod summary;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicU64, Ordering};

use clap::{Parser, ValueEnum};
use indicatif::ProgressBar;
use outcome::Outcome;
use sim::chassis::Chassis;
use sim::mission::Mission;
use sim::robot::Controller;
use sim::simulation::{Ending, Simulation, simulate};

/// Runs the planner's engine through seeded missions in virtual time.
#[derive(Parser)]
#[command(name = "scripts/missions", bin_name = "scripts/missions")]
struct Args {
    /// How many missions to run [default: 300, or 1 with --seed]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=10_000_000))]
    count: Option<u64>,
    /// The first mission's seed. A single mission also prints its log and is drawn
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The robot's body and steering
    #[arg(long, value_enum, default_value_t)]
    robot: Chassis,
    /// How the cart or the car follows its path [default: each in turn, by the seed]
    #[arg(long, value_enum)]
    controller: Option<Controller>,
    /// Where failed missions are drawn
    #[arg(long, value_name = "FOLDER", default_value = "target/missions")]
    pictures: PathBuf,
    /// Write each mission's log and a checksum of each path into this folder, to compare two builds
    #[arg(long, value_name = "FOLDER")]
    record: Option<PathBuf>,
}

fn main() -> ExitCode {
    let args = Args::parse();
    let count = args
        .count
        .unwrap_or(if args.seed.is_some() { 1 } else { 300 });
    for folder in std::iter::once(&args.pictures).chain(&args.record) {
        if let Err(error) = std::fs::create_dir_all(folder) {
            eprintln!("error: {}: {error}", folder.display());
            return ExitCode::from(2);
        }
    }
    let outcomes = run_on_all_cores(count, &args);
    if summary::print(&outcomes, args.robot) {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

fn run_on_all_cores(count: u64, args: &Args) -> Vec<Outcome> {
    let next_number = AtomicU64::new(0);
    let progress = ProgressBar::new(count);
    let run_until_none_is_left = || {
        let mut outcomes = Vec::new();
        loop {
            let number = next_number.fetch_add(1, Ordering::Relaxed);
            if number >= count {
                return outcomes;
            }
            let seed = args.seed.unwrap_or(0).wrapping_add(number);
            outcomes.push(run_mission(seed, args, count == 1, &progress));
            progress.inc(1);
        }
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let mut outcomes: Vec<Outcome> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..cores)
            .map(|_| scope.spawn(run_until_none_is_left))
            .collect();
        let results = threads.into_iter().map(|thread| thread.join().unwrap());
        results.flatten().collect()
    });
    progress.finish_and_clear();
    outcomes.sort_by_key(|outcome| outcome.seed);
    outcomes
}

/// A mission that fails is described. So is the only mission of a run, together with its log.
fn run_mission(seed: u64, args: &Args, is_only_mission: bool, progress: &ProgressBar) -> Outcome {
    let mut mission = sim::generator::random_mission(seed, args.robot);
    mission.set_controller(args.controller.unwrap_or(Controller::for_seed(seed)));
    let outcome = std::panic::catch_unwind(|| {
        let simulation = simulate(&mission);
        if let Some(folder) = &args.record {
            let file = folder.join(format!("{seed}.txt"));
            recording::write(&simulation, &file).expect("the recording can be written");
        }
        if is_only_mission {
            progress.suspend(|| print_log(&simulation));
        }
        if is_only_mission || simulation.verdict.is_err() {
            progress.suspend(|| describe(&simulation, args));
        }
        Outcome::of(&simulation)
    });
    outcome.unwrap_or_else(|_| {
        println!("seed {seed} FAILED with a panic");
        println!("  replay: {}", replay_command(&mission));
        Outcome::panicked(&mission)
    })
}

fn print_log(simulation: &Simulation) {
    for (index, drive) in simulation.drives.iter().enumerate() {
        if index > 0 {
            println!("The second robot's log:");
        }
        for (time, level, text) in &drive.node.log {
            println!("{time:7.2} s {level:?}: {text}");
        }
    }
}

/// Prints how a mission ended, and draws its picture.
fn describe(simulation: &Simulation, args: &Args) {
    let mission = simulation.mission;
    let seed = mission.seed;
    let times = simulation.drives.iter().map(|drive| drive.node.time);
    let time = times.fold(0.0, f64::max);
    match &simulation.verdict {
        Err(violation) => {
            let fault = violation.fault;
            let description = &violation.description;
            println!("seed {seed} FAILED at {time:.2} s with {fault:?}: {description}");
        }
        Ok(()) if simulation.arrived => {
            let distance = simulation.robot.distance_driven;
            println!("seed {seed} arrived at {time:.2} s, after {distance:.2} m");
        }
        Ok(()) if simulation.ending == Some(Ending::NoPath) => {
            println!("seed {seed} has no path, and rightly gave up by {time:.2} s");
        }
        Ok(()) => {
            let causes = simulation.excused_contacts();
            println!("seed {seed} ended at {time:.2} s with an excused contact: {causes:?}");
        }
    }
    let steering = if mission.can_be_trapped() {
        ", forwards only"
    } else {
        ""
    };
    println!(
        "  {:?}, {:?}, {:?}{steering}, with {:?}",
        mission.setup, mission.mode, mission.controller, mission.troubles
    );
    let file = args.pictures.join(format!("{seed}.png"));
    picture::draw(simulation, &file);
    let command = replay_command(mission);
    println!("  picture: {}; replay: {command}", file.display());
}

fn replay_command(mission: &Mission) -> String {
    let mut words = vec![format!("scripts/missions --seed {}", mission.seed)];
    if mission.chassis != Chassis::default() {
        words.extend(option("robot", &mission.chassis));
    }
    if mission.controller != Controller::for_seed(mission.seed) {
        words.extend(option("controller", &mission.controller));
    }
    words.join(" ")
}

/// The command-line option that gives `value`.
fn option(name: &str, value: &impl ValueEnum) -> Option<String> {
    let text = value.to_possible_value()?;
    Some(format!("--{name} {}", text.get_name()))
}
