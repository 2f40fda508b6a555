//! Runs seeded missions on all cores, and says how they went. `scripts/missions` starts it.

mod recording;
#[path = "../../reference/mod.rs"]
mod reference;
#[path = "../mod.rs"]
mod sim;
mod summary;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicU64, Ordering};

use clap::Parser;
use indicatif::ProgressBar;
use sim::chassis::Chassis;
use sim::mission::Mission;
use sim::run::Run;
use summary::Record;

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
    let (next, progress) = (AtomicU64::new(0), ProgressBar::new(count));
    let work = || {
        let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
            .take_while(|&n| n < count);
        let seeds = numbers.map(|number| args.seed.unwrap_or(0).wrapping_add(number));
        seeds
            .map(|seed| attempt(seed, &args, count == 1, &progress))
            .collect::<Vec<_>>()
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let records: Vec<Record> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        threads
            .into_iter()
            .flat_map(|thread| thread.join().unwrap())
            .collect()
    });
    progress.finish_and_clear();
    ExitCode::from(u8::from(!summary::print(&records, args.robot)))
}

fn attempt(seed: u64, args: &Args, is_alone: bool, progress: &ProgressBar) -> Record {
    let mission = sim::trouble::mission(seed, args.robot);
    let record = std::panic::catch_unwind(|| {
        let run = sim::run::run(&mission);
        if let Some(folder) = &args.record {
            let file = folder.join(format!("{seed}.txt"));
            recording::write(&run.rig, &file).expect("the recording can be written");
        }
        if is_alone || run.verdict.is_err() {
            progress.suspend(|| tell(&run, args, is_alone));
        }
        Record::of(&run)
    });
    progress.inc(1);
    record.unwrap_or_else(|_| {
        println!(
            "seed {seed} FAILED with a panic\n  replay: {}",
            replay(&mission)
        );
        Record::of_a_panic(&mission)
    })
}

fn tell(run: &Run, args: &Args, with_log: bool) {
    let (mission, seed) = (run.mission, run.mission.seed);
    for (time, level, text) in run.rig.log.iter().filter(|_| with_log) {
        println!("{time:7.2} s {level:?}: {text}");
    }
    let picture = args.pictures.join(format!("{seed}.png"));
    sim::picture::draw(run, &picture);
    match &run.verdict {
        Err(cause) => println!("seed {seed} FAILED at {:.2} s: {cause}", run.rig.time),
        Ok(()) if run.arrived => {
            println!(
                "seed {seed} arrived at {:.2} s, after {:.2} m",
                run.rig.time, run.robot.driven
            )
        }
        Ok(()) => println!(
            "seed {seed} has no way, and rightly gave up by {:.2} s",
            run.rig.time
        ),
    }
    println!("  {:?} with {:?}", mission.mode, mission.troubles);
    println!(
        "  picture: {}; replay: {}",
        picture.display(),
        replay(mission)
    );
}

fn replay(mission: &Mission) -> String {
    let robot = mission
        .chassis
        .has_shape()
        .then(|| format!(" --robot {:?}", mission.chassis).to_lowercase());
    format!(
        "scripts/missions --seed {}{}",
        mission.seed,
        robot.unwrap_or_default()
    )
}
