//! Writes down what the planner did in a mission, so that two builds can be compared with `diff`.

use std::fs::File;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use astar_planner::Pose;

use crate::sim::rig::Rig;

/// Writes the engine's log, and one line for each path and each answer to an action.
pub fn write(rig: &Rig, file: &Path) -> io::Result<()> {
    let mut out = BufWriter::new(File::create(file)?);
    for (time, level, text) in &rig.log {
        writeln!(out, "{time:.2} s {level:?}: {text}")?;
    }
    for path in &rig.posed_paths {
        writeln!(out, "path: {}", describe(path))?;
    }
    for answer in &rig.answers {
        match answer {
            Ok(plan) => writeln!(out, "answer: {}", describe(&plan.poses))?,
            Err(error) => writeln!(out, "answer: error {}, {error}", error.code as u8)?,
        }
    }
    out.flush()
}

/// The number of poses, and a checksum of every bit of them.
fn describe(path: &[Pose]) -> String {
    let mut hasher = DefaultHasher::new();
    for pose in path {
        for value in [pose.x, pose.y, pose.yaw] {
            hasher.write_u64(value.to_bits());
        }
    }
    format!("{} poses, checksum {:016x}", path.len(), hasher.finish())
}
