//! The image half of `map_server`'s format, read as Nav2 Jazzy reads it.

use std::path::Path;

use image::{DynamicImage, ImageDecoder, ImageReader};

use crate::grid::{Geometry, OccupancyMap, Pose};

/// What SLAM tools paint unknown space with.
const UNKNOWN_GREY: u8 = 205;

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
        let p = if self.negate { lightness } else { 1.0 - lightness };
        match self.mode {
            Mode::Raw if grey <= 100 => grey as i8,
            Mode::Raw => -1,
            _ if p <= self.free_thresh => 0,
            _ if p >= self.occupied_thresh => 100,
            Mode::Trinary => -1,
            Mode::Scale => {
                (100.0 * (p - self.free_thresh) / (self.occupied_thresh - self.free_thresh)).round() as i8
            }
        }
    }
}

/// Returns the map, and whether the usual grey of unknown space was read as free.
pub(super) fn read(
    file: &Path,
    resolution: f32,
    origin: Pose,
    shading: Shading,
) -> Result<(OccupancyMap, bool), String> {
    let in_image = |cause: &dyn std::error::Error| format!("image {}: {cause}", file.display());
    let mut reader =
        ImageReader::open(file).and_then(ImageReader::with_guessed_format).map_err(|e| in_image(&e))?;
    reader.no_limits();
    let decoder = reader.into_decoder().map_err(|e| in_image(&e))?;
    let (width, height) = decoder.dimensions();
    let geometry =
        Geometry::new(width as usize, height as usize, resolution, origin).map_err(|e| e.to_string())?;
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
    let lost_unknown = occupancy[usize::from(UNKNOWN_GREY)] == 0
        && pixels.iter().step_by(channels).any(|&grey| grey == UNKNOWN_GREY);
    Ok((OccupancyMap::new(geometry, data).map_err(|e| e.to_string())?, lost_unknown))
}
