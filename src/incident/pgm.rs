//! Grids of bytes as PGM images. As in a ROS map, the image's bottom row is the grid's first.

use std::io::Cursor;

use image::codecs::pnm::{PnmEncoder, PnmSubtype, SampleEncoding};
use image::{ExtendedColorType, ImageFormat, ImageReader, ImageResult, Limits};

use crate::grid::Geometry;

pub(super) fn encode(cells: &[u8], geometry: &Geometry) -> ImageResult<Vec<u8>> {
    let mut file = Vec::new();
    PnmEncoder::new(&mut file)
        .with_subtype(PnmSubtype::Graymap(SampleEncoding::Binary))
        .encode(
            &with_rows_reversed(cells, geometry)[..],
            geometry.width() as u32,
            geometry.height() as u32,
            ExtendedColorType::L8,
        )?;
    Ok(file)
}

/// The image must have the size of `geometry`.
pub(super) fn decode(file: &[u8], geometry: &Geometry) -> Result<Vec<u8>, String> {
    let mut reader = ImageReader::with_format(Cursor::new(file), ImageFormat::Pnm);
    let mut limits = Limits::default();
    // Each pixel is one byte of the file, so a header that claims more is wrong.
    limits.max_alloc = Some(file.len() as u64);
    reader.limits(limits);
    let image = reader.decode().map_err(|error| error.to_string())?;
    let size = (geometry.width() as u32, geometry.height() as u32);
    if (image.width(), image.height()) != size {
        return Err(format!("the image is not {} x {} pixels", size.0, size.1));
    }
    Ok(with_rows_reversed(&image.into_luma8(), geometry))
}

fn with_rows_reversed(cells: &[u8], geometry: &Geometry) -> Vec<u8> {
    let rows: Vec<&[u8]> = cells.chunks(geometry.width()).rev().collect();
    rows.concat()
}
