//! Why a command could not be run.

use std::io;

use crate::formats::FileError;

#[derive(Debug, thiserror::Error)]
pub(super) enum Error {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{0}")]
    Parameters(String),
    #[error("standard output: {0}")]
    Output(#[from] io::Error),
}
