//! Why a file could not be used.

use std::path::{Path, PathBuf};

/// A file could not be used. It displays as the file's name, the field and the cause.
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
