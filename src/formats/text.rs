//! File names, and files as text.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;

/// The shell leaves the `~` in `map:=~/map.yaml` alone.
pub(crate) fn expand_home(file: &Path) -> PathBuf {
    match (file.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => file.into(),
    }
}

pub(crate) fn has_extension(file: &Path, extensions: &[&str]) -> bool {
    file.extension().is_some_and(|actual| {
        extensions
            .iter()
            .any(|wanted| actual.eq_ignore_ascii_case(wanted))
    })
}

pub(crate) fn open_text(file: &Path) -> std::io::Result<impl Read + use<>> {
    let mut decoder = DecodeReaderBytesBuilder::new();
    Ok(decoder
        .encoding(Some(encoding_rs::UTF_8))
        .bom_override(true)
        .strip_bom(true)
        .build(File::open(file)?))
}

pub(crate) fn read_text(file: &Path, max_bytes: u64) -> Result<String, String> {
    let too_large = || {
        format!(
            "the file is larger than the limit of {} MiB",
            max_bytes >> 20
        )
    };
    if file
        .metadata()
        .is_ok_and(|metadata| metadata.len() > max_bytes)
    {
        return Err(too_large());
    }
    // A pipe has no size to ask for.
    let mut text = String::new();
    open_text(file)
        .and_then(|file| file.take(max_bytes + 1).read_to_string(&mut text))
        .map_err(|e| e.to_string())?;
    if text.len() as u64 > max_bytes {
        Err(too_large())
    } else {
        Ok(text)
    }
}

/// A name that people give to a zone or a station. It goes into messages and other files as it is.
pub(crate) fn check_name(name: &str) -> Result<(), String> {
    const MAX_CHARACTERS: usize = 200;
    if name.is_empty() {
        Err("the name is missing".into())
    } else if name.chars().count() > MAX_CHARACTERS {
        Err(format!("the name has over {MAX_CHARACTERS} characters"))
    } else if name.contains(char::REPLACEMENT_CHARACTER) {
        Err(format!(
            "the name {name:?} has a character that is not UTF-8; save the file as UTF-8"
        ))
    } else {
        Ok(())
    }
}

/// What to say of a heading that is more than a full turn, which may have been rounded up.
pub(crate) fn as_degrees(heading: f64) -> Option<String> {
    (heading.abs() > std::f64::consts::TAU + 0.02).then(|| {
        format!(
            "is {heading}, which looks like degrees; in radians that is {:.4}",
            heading.to_radians()
        )
    })
}
