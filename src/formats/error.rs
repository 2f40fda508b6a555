//! The error for a file that could not be read, understood or written.

use std::path::{Path, PathBuf};

/// A file could not be used. The error displays as the file's name followed by the cause, which
/// names the field or line that is wrong, if there is one.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}: {cause}", file.display())]
pub struct FileError {
    file: PathBuf,
    cause: String,
}

impl FileError {
    pub(crate) fn new(file: &Path, cause: impl std::fmt::Display) -> Self {
        Self {
            file: file.into(),
            cause: cause.to_string(),
        }
    }
}
