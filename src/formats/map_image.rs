//! The image half of `map_server`'s format, read as Nav2 Jazzy reads it.

mod netpbm;

use std::path::Path;

use image::{
    DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, ImageResult, Limits,
};

use crate::grid::{Geometry, OccupancyMap, Pose};

/// What SLAM tools paint unknown space with.
const UNKNOWN_GREY: u8 = 205;
/// What a decoder may take besides the pixels, whose number `Geometry` limits.
const MAX_DECODER_MIB: u64 = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Trinary,
    Scale,
    Raw,
}

/// How grey becomes occupancy.
#[derive(Clone, Copy)]
pub(super) struct Shading {
    pub mode: Mode,
    pub negate: bool,
    pub occupied_thresh: f32,
    pub free_thresh: f32,
}

impl Shading {
    fn occupancy(self, grey: u8) -> i8 {
        let lightness = f32::from(grey) / 255.0;
        let p = if self.negate {
            lightness
        } else {
            1.0 - lightness
        };
        match self.mode {
            Mode::Raw if grey <= 100 => grey as i8,
            Mode::Raw => -1,
            _ if p <= self.free_thresh => 0,
            _ if p >= self.occupied_thresh => 100,
            Mode::Trinary => -1,
            Mode::Scale => (100.0 * (p - self.free_thresh)
                / (self.occupied_thresh - self.free_thresh))
                .round() as i8,
        }
    }
}

/// Returns the map, and warnings.
pub(super) fn read(
    file: &Path,
    resolution: f32,
    origin: Pose,
    shading: Shading,
) -> Result<(OccupancyMap, Vec<String>), String> {
    let in_image = |cause: &dyn std::fmt::Display| format!("image {}: {cause}", file.display());
    let (decoder, too_long) = open(file).map_err(|error| match error {
        ImageError::Limits(_) => in_image(&format_args!(
            "its metadata and one row of pixels take more than the limit of {MAX_DECODER_MIB} MiB"
        )),
        error => in_image(&error),
    })?;
    let (width, height) = decoder.dimensions();
    let geometry = Geometry::new(width as usize, height as usize, resolution, origin)
        .map_err(|e| e.to_string())?;
    let image = DynamicImage::from_decoder(decoder)
        .map_err(|e| format!("{}; it is cut short or damaged", in_image(&e)))?;

    let (channels, pixels) = if image.color().has_alpha() && shading.mode != Mode::Raw {
        (2, image.into_luma_alpha8().into_raw())
    } else {
        (1, image.into_luma8().into_raw())
    };
    let occupancy: [i8; 256] = std::array::from_fn(|grey| shading.occupancy(grey as u8));
    let mut data = Vec::with_capacity(pixels.len() / channels);
    // The image's top row is the map's last.
    for row in pixels.chunks(geometry.width() * channels).rev() {
        data.extend(row.chunks_exact(channels).map(|pixel| match *pixel {
            [_, alpha] if alpha < u8::MAX => -1,
            _ => occupancy[usize::from(pixel[0])],
        }));
    }

    let mut warnings = Vec::from_iter(too_long.map(|warning| in_image(&warning)));
    if channels == 2 {
        warnings.extend(
            lost_to_alpha(pixels.as_chunks().0, &occupancy).map(|warning| in_image(&warning)),
        );
    }
    let is_unknown_grey = |pixel: &[u8]| matches!(pixel, [UNKNOWN_GREY] | [UNKNOWN_GREY, u8::MAX]);
    if occupancy[usize::from(UNKNOWN_GREY)] == 0
        && pixels.chunks_exact(channels).any(is_unknown_grey)
    {
        warnings.push(format!(
            "free_thresh {} reads grey 205 as free, so unknown space has become free; 0.196 keeps it unknown",
            shading.free_thresh,
        ));
    }
    Ok((
        OccupancyMap::new(geometry, data).map_err(|e| e.to_string())?,
        warnings,
    ))
}

/// Reads as far as the pixels. Returns their decoder, and any warning.
fn open(file: &Path) -> ImageResult<(Box<dyn ImageDecoder>, Option<String>)> {
    let mut reader = ImageReader::open(file)?.with_guessed_format()?;
    if reader.format() == Some(ImageFormat::Pnm) {
        return netpbm::open(reader.into_inner());
    }
    let mut limits = Limits::no_limits();
    limits.max_alloc = Some(MAX_DECODER_MIB << 20);
    reader.limits(limits);
    Ok((Box::new(reader.into_decoder()?), None))
}

/// A warning about pixels that are unknown only because of their alpha.
fn lost_to_alpha(pixels: &[[u8; 2]], occupancy: &[i8; 256]) -> Option<String> {
    let shown = |grey: u8| occupancy[usize::from(grey)];
    let has_walls = pixels
        .iter()
        .any(|&[grey, alpha]| alpha == u8::MAX && shown(grey) == 100);
    let is_lost = |&&[grey, alpha]: &&[u8; 2]| match alpha {
        u8::MAX => false,
        // An erased area is meant to be unknown, unless every wall went with it.
        0 => !has_walls && shown(grey) == 100,
        _ => shown(grey) >= 0,
    };
    let lost = pixels.iter().filter(is_lost).count();
    (lost > 0).then(|| {
        format!(
            "alpha is below 255 in {lost} of the pixels that show walls or free space, so they have become \
             unknown, as in map_server; save it with no transparency to keep them"
        )
    })
}
