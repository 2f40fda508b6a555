//! Writes down what the planner did in a mission, so that two builds can be compared with `diff`.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use crate::sim::simulation::Simulation;

/// Writes the engine's log, and then one line for each path that the robot was given.
pub fn write(simulation: &Simulation, file: &Path) -> io::Result<()> {
    let mut out = BufWriter::new(File::create(file)?);
    for (time, level, text) in &simulation.node.log {
        writeln!(out, "{time:.2} s {level:?}: {text}")?;
    }
    for path in &simulation.delivered_paths {
        writeln!(
            out,
            "{:.2} s path: {} poses, checksum {:016x}",
            path.time, path.pose_count, path.checksum
        )?;
    }
    out.flush()
}
