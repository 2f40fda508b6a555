//! Writes the costs of a costmap as a grey image.

use std::path::Path;

use image::codecs::pnm::{PnmEncoder, PnmSubtype, SampleEncoding};
use image::{GrayImage, ImageFormat, ImageResult};

use super::{FileError, has_extension};
use crate::costmap::Costmap;

/// Where a costmap's first row goes in an image.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RowOrder {
    /// At the bottom, as for a ROS map.
    BottomUp,
    /// At the top, as for a Moving AI map.
    TopDown,
}

/// Writes a costmap as a grey PGM or PNG file, in which each pixel is one cell's cost.
pub(crate) fn save_costs(costmap: &Costmap, order: RowOrder, file: &Path) -> Result<(), FileError> {
    let rows: Vec<&[u8]> = if order == RowOrder::TopDown {
        costmap.rows().collect()
    } else {
        costmap.rows().rev().collect()
    };
    let width = rows[0].len() as u32;
    let height = rows.len() as u32;
    let image = GrayImage::from_raw(width, height, rows.concat()).unwrap_or_default();
    let result = if has_extension(file, &["pgm"]) {
        save_binary_pgm(&image, file)
    } else if has_extension(file, &["png"]) {
        image.save_with_format(file, ImageFormat::Png)
    } else {
        return Err(FileError::new(file, "the name must end in .pgm or .png"));
    };
    result.map_err(|cause| FileError::new(file, cause))
}

fn save_binary_pgm(image: &GrayImage, file: &Path) -> ImageResult<()> {
    let mut bytes = Vec::new();
    let subtype = PnmSubtype::Graymap(SampleEncoding::Binary);
    image.write_with_encoder(PnmEncoder::new(&mut bytes).with_subtype(subtype))?;
    std::fs::write(file, bytes)?;
    Ok(())
}
