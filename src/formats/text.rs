//! Helpers that all text formats share: they handle file names, read a file as text, and check
//! single values.

use std::f64::consts::TAU;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;

/// Replaces a leading `~` with the home folder. A shell does not expand the `~` in an argument such
/// as `map:=~/map.yaml`.
pub(crate) fn expand_home(file: &Path) -> PathBuf {
    match (file.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => file.into(),
    }
}

/// Whether the file's extension is one of `extensions`, in upper or lower case.
pub(crate) fn has_extension(file: &Path, extensions: &[&str]) -> bool {
    file.extension().is_some_and(|actual| {
        extensions
            .iter()
            .any(|wanted| actual.eq_ignore_ascii_case(wanted))
    })
}

/// Opens a text file, and returns a reader that yields UTF-8.
///
/// The file is read as UTF-8, unless a byte order mark says that it is UTF-16. The mark itself is
/// removed. Invalid bytes become the Unicode replacement character.
pub(crate) fn open_text(file: &Path) -> std::io::Result<impl Read + use<>> {
    Ok(DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding_rs::UTF_8))
        .bom_override(true)
        .strip_bom(true)
        .build(File::open(file)?))
}

/// Reads a whole file, decoded as by `open_text`. Fails if it is longer than `max_bytes`.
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
    // The size of a pipe is not known in advance, so the limit is also applied while reading.
    let mut text = String::new();
    open_text(file)
        .and_then(|reader| reader.take(max_bytes + 1).read_to_string(&mut text))
        .map_err(|error| error.to_string())?;
    if text.len() as u64 > max_bytes {
        return Err(too_large());
    }
    Ok(text)
}

/// Parses a number. `None` if the text is not a number, or is infinite or NaN.
pub(super) fn parse_finite(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

/// Checks the name of a zone or a station. Such a name is copied unchanged into messages and other
/// files, so it must be short and must have been decoded correctly.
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

/// Detects a heading that was probably given in degrees, because it is more than a full turn in
/// radians. Returns a message that the caller puts after the heading's name, or `None` if the
/// heading is plausible.
pub(crate) fn degrees_warning(heading: f64) -> Option<String> {
    /// This margin accepts a full turn that was rounded up, such as 6.3.
    const ROUNDING_MARGIN_RAD: f64 = 0.02;
    if heading.abs() > TAU + ROUNDING_MARGIN_RAD {
        Some(format!(
            "is {heading}, which looks like degrees; in radians that is {:.4}",
            heading.to_radians()
        ))
    } else {
        None
    }
}
