//! The container of an incident: a gzipped tar archive, with a checksum for each file.

use std::collections::BTreeMap;
use std::io::{self, Read};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use sha2::{Digest, Sha256};

/// The most bytes that an incident may take on disk.
pub(super) const MAX_PACKED_BYTES: u64 = 200 << 20;
/// The most bytes that its files may have together.
const MAX_UNPACKED_BYTES: u64 = 1 << 30;
/// The most bytes that any file but an image may have.
const MAX_TEXT_BYTES: u64 = 64 << 20;
const MAX_FILE_COUNT: usize = 256;
/// This file lists the checksums of the others, in the format of `sha256sum`.
const CHECKSUMS_FILE: &str = "SHA256SUMS";

/// The contents of each file, by its name.
pub(super) type Files = BTreeMap<String, Vec<u8>>;

/// Counts files against the limits, before their contents are read.
#[derive(Default)]
struct SizeCheck {
    file_count: usize,
    total_bytes: u64,
}

impl SizeCheck {
    fn add(&mut self, name: &str, bytes: u64) -> io::Result<()> {
        self.file_count += 1;
        self.total_bytes = self.total_bytes.saturating_add(bytes);
        let is_image = crate::formats::has_extension(name.as_ref(), &["pgm"]);
        let cause = if self.file_count > MAX_FILE_COUNT {
            format!("it has more than {MAX_FILE_COUNT} files")
        } else if self.total_bytes > MAX_UNPACKED_BYTES {
            format!("its files have over {} MiB", MAX_UNPACKED_BYTES >> 20)
        } else if !is_image && bytes > MAX_TEXT_BYTES {
            format!("{name} has over {} MiB", MAX_TEXT_BYTES >> 20)
        } else {
            return Ok(());
        };
        Err(io::Error::new(io::ErrorKind::FileTooLarge, cause))
    }
}

/// `modified_s` is the time of the files, in seconds since 1970.
pub(super) fn pack(mut files: Files, modified_s: u64) -> io::Result<Vec<u8>> {
    let lines = files.iter().map(|(name, bytes)| checksum_line(name, bytes));
    let checksums: String = lines.collect();
    files.insert(CHECKSUMS_FILE.into(), checksums.into_bytes());

    let mut size_check = SizeCheck::default();
    let mut builder = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (name, bytes) in files {
        size_check.add(&name, bytes.len() as u64)?;
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        header.set_mode(0o644);
        header.set_mtime(modified_s);
        builder.append_data(&mut header, name, &bytes[..])?;
    }
    builder.into_inner()?.finish()
}

/// Reads all the files. `check_checksums` tells whether they are still those that were saved.
pub(super) fn unpack(packed: impl Read) -> Result<Files, String> {
    read_files(packed).map_err(|error| match error.kind() {
        io::ErrorKind::FileTooLarge => format!("the incident is too large: {error}"),
        io::ErrorKind::UnexpectedEof => "the incident is cut off; copy it again".into(),
        _ => format!("this is not an incident, or it is damaged: {error}"),
    })
}

fn read_files(packed: impl Read) -> io::Result<Files> {
    let mut archive = tar::Archive::new(GzDecoder::new(packed));
    let mut size_check = SizeCheck::default();
    let mut files = Files::new();
    // Raw entries include the records for long names, so that those are limited in size too.
    for entry in archive.entries()?.raw(true) {
        let mut entry = entry?;
        let name = entry.path()?.to_string_lossy().into_owned();
        size_check.add(&name, entry.size())?;
        let mut bytes = Vec::new();
        entry.read_to_end(&mut bytes)?;
        if entry.header().entry_type().is_file() {
            files.insert(name.trim_start_matches("./").into(), bytes);
        }
    }
    // gzip's own checksum is at the very end.
    let mut rest = archive.into_inner().take(MAX_TEXT_BYTES);
    io::copy(&mut rest, &mut io::sink())?;
    Ok(files)
}

pub(super) fn check_checksums(files: &Files) -> Result<(), String> {
    let edited = |what: String| {
        format!("the incident has been edited: {what}; use the original, and -p for other settings")
    };
    let checksums = files
        .get(CHECKSUMS_FILE)
        .ok_or_else(|| edited(format!("{CHECKSUMS_FILE} is missing")))?;
    let checksums = String::from_utf8_lossy(checksums);
    let others = files.iter().filter(|(name, _)| *name != CHECKSUMS_FILE);
    for (name, bytes) in others {
        if !checksums.contains(&checksum_line(name, bytes)) {
            return Err(edited(format!("{name} is not as it was saved")));
        }
    }
    let mut listed_names = checksums
        .lines()
        .filter_map(|line| line.split_whitespace().nth(1));
    match listed_names.find(|&name| !files.contains_key(name)) {
        Some(name) => Err(edited(format!("{name} is missing"))),
        None => Ok(()),
    }
}

fn checksum_line(name: &str, bytes: &[u8]) -> String {
    format!("{:x}  {name}\n", Sha256::digest(bytes))
}
