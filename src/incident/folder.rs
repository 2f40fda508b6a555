//! Saves incidents in their folder, and keeps that folder within its bounds.
//!
//! An incident is written under a hidden name and then renamed, so a file with an incident's name is
//! always whole. Only files with one of those two kinds of name are ever deleted.

use std::error::Error;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::archive::{self, MAX_PACKED_BYTES};
use super::store;
use crate::engine::{Incident, Outcome};

const MAX_INCIDENT_COUNT: usize = 20;
const MAX_FOLDER_BYTES: u64 = MAX_PACKED_BYTES;
const NAME_PREFIX: &str = "incident_";
const NAME_SUFFIX: &str = ".tar.gz";
/// The UTC time in a file's name. Names sort by it.
const TIME_FORMAT: &str = "%Y-%m-%d_%H-%M-%S%.6f";
const TIME_LENGTH: usize = "2030-01-31_23-59-59.999999".len();
/// A file that is being written has its name between these two.
const PARTIAL_PREFIX: &str = ".";
const PARTIAL_SUFFIX: &str = ".partial";
/// An older partial file was left by a node that was killed. A newer one may be another node's.
const MAX_WRITING_TIME: Duration = Duration::from_secs(30);

/// Writes an incident into a folder, and deletes the oldest ones that no longer fit. Returns the
/// path of the new file.
///
/// # Errors
/// If the incident is too large, or the folder cannot be written.
pub fn save(folder: &Path, incident: &Incident) -> Result<PathBuf, Box<dyn Error>> {
    fs::create_dir_all(folder)?;
    let now = jiff::Timestamp::now();
    let packed = archive::pack(store::files_of(incident)?, now.as_second() as u64)?;
    if packed.len() as u64 > MAX_PACKED_BYTES {
        return Err(format!("it would take over {} MiB", MAX_PACKED_BYTES >> 20).into());
    }
    let status = incident.search.outcome.status();
    let name = format!(
        "{NAME_PREFIX}{}_{status}{NAME_SUFFIX}",
        now.strftime(TIME_FORMAT)
    );
    let partial = folder.join(format!("{PARTIAL_PREFIX}{name}{PARTIAL_SUFFIX}"));
    let file = folder.join(&name);

    // Old incidents are deleted only when the new one is safely on the disk.
    let result = write_durably(&partial, &packed)
        .and_then(|()| make_room(folder, &name, packed.len() as u64))
        .and_then(|()| fs::rename(&partial, &file));
    if result.is_err() {
        // The first error is the one to report.
        let _ = fs::remove_file(&partial);
    }
    result?;
    Ok(file)
}

fn write_durably(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::create_new(path)?;
    file.write_all(bytes)?;
    file.sync_all()
}

/// Deletes the oldest incidents until one more of this size fits, and any abandoned partial files.
/// A file that cannot be deleted is skipped, because another node may have deleted it already.
fn make_room(folder: &Path, new_name: &str, new_bytes: u64) -> io::Result<()> {
    let mut incidents = Vec::new();
    for entry in fs::read_dir(folder)?.flatten() {
        let Some(metadata) = entry.metadata().ok().filter(fs::Metadata::is_file) else {
            continue;
        };
        let name = entry.file_name().to_string_lossy().into_owned();
        let age = SystemTime::now().duration_since(metadata.modified()?);
        if is_incident_name(&name) {
            incidents.push((name, metadata.len()));
        } else if is_partial_name(&name) && age.is_ok_and(|age| age > MAX_WRITING_TIME) {
            let _ = fs::remove_file(entry.path());
        }
    }
    // A name with a later time than the new one is from before the clock was set back.
    incidents.sort_by_key(|(name, _)| (name.as_str() < new_name, name.clone()));

    let mut total_bytes = new_bytes;
    for (newer_count, (name, bytes)) in (1..).zip(incidents.iter().rev()) {
        total_bytes += bytes;
        if newer_count >= MAX_INCIDENT_COUNT || total_bytes > MAX_FOLDER_BYTES {
            let _ = fs::remove_file(folder.join(name));
        }
    }
    Ok(())
}

/// Whether `save` could have given a file this name. A renamed copy does not count.
fn is_incident_name(name: &str) -> bool {
    let middle = name
        .strip_prefix(NAME_PREFIX)
        .and_then(|rest| rest.strip_suffix(NAME_SUFFIX));
    let Some((time, status)) = middle.and_then(|middle| middle.split_at_checked(TIME_LENGTH))
    else {
        return false;
    };
    let is_status = status
        .strip_prefix('_')
        .is_some_and(|status| Outcome::STATUSES.contains(&status));
    is_status && jiff::civil::DateTime::strptime(TIME_FORMAT, time).is_ok()
}

fn is_partial_name(name: &str) -> bool {
    name.strip_prefix(PARTIAL_PREFIX)
        .and_then(|rest| rest.strip_suffix(PARTIAL_SUFFIX))
        .is_some_and(is_incident_name)
}
