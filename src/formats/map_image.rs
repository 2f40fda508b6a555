//! Converts the image of a `map_server` map to occupancy values, as Nav2 Jazzy does.
//!
//! The one difference is in trinary mode without `negate`: the grey of unknown space stays unknown
//! even if `free_thresh` would make it free.

mod netpbm;

use std::fmt::Display;
use std::path::Path;

use image::{
    DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, ImageResult, Limits, Rgba,
};

use crate::grid::{Geometry, OccupancyMap, Pose};

/// The occupancy of a free cell, as in `nav_msgs/OccupancyGrid`.
pub(super) const OCCUPANCY_FREE: i8 = 0;
/// The occupancy of an obstacle, which is the highest occupancy.
pub(super) const OCCUPANCY_OCCUPIED: i8 = 100;
/// The occupancy of an unknown cell.
const OCCUPANCY_UNKNOWN: i8 = -1;

/// The grey level that SLAM tools write for unknown space.
const UNKNOWN_GREY: u8 = 205;
/// The alpha of a pixel with no transparency.
const OPAQUE: u8 = u8::MAX;
/// The alpha of a fully transparent pixel.
const TRANSPARENT: u8 = 0;
/// The memory that a decoder may allocate in addition to the decoded pixels. The number of pixels
/// is limited separately, by `Geometry`.
const MAX_DECODER_MIB: u64 = 64;

/// The compression of a PNG with one bit per pixel reaches at most 1032 to 1. A file that claims more
/// pixels is refused before memory is allocated for them. Only WebP and TIFF can pack more tightly.
const MAX_PIXELS_PER_BYTE: u64 = 8 * 1032;

/// The occupancy for each grey level, indexed by the grey level.
type OccupancyTable = [i8; 256];

/// The field `mode` of a map's YAML file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum MapMode {
    /// A pixel between the two thresholds is unknown.
    Trinary,
    /// Between the two thresholds, occupancy rises linearly from 0 to 100.
    Scale,
    /// A grey level of up to 100 is the occupancy itself, and a higher one is unknown. The
    /// thresholds, `negate` and the alpha channel are ignored.
    Raw,
}

/// The fields of a map's YAML file that say how a grey level becomes an occupancy value.
#[derive(Clone, Copy)]
pub(super) struct OccupancyConversion {
    pub mode: MapMode,
    /// If true, white is occupied and black is free. Otherwise black is occupied.
    pub negate: bool,
    /// A pixel is occupied if its probability of being occupied is at least this.
    pub occupied_thresh: f32,
    /// A pixel is free if its probability of being occupied is at most this.
    pub free_thresh: f32,
}

impl OccupancyConversion {
    fn occupancy(self, grey: u8) -> i8 {
        let lightness = f32::from(grey) / 255.0;
        let probability = if self.negate {
            lightness
        } else {
            1.0 - lightness
        };
        match self.mode {
            MapMode::Raw if grey <= OCCUPANCY_OCCUPIED as u8 => grey as i8,
            MapMode::Raw => OCCUPANCY_UNKNOWN,
            // `map_saver` writes this grey for unknown space, together with a `free_thresh` of 0.25
            // that would make it free.
            MapMode::Trinary
                if grey == UNKNOWN_GREY && !self.negate && probability < self.occupied_thresh =>
            {
                OCCUPANCY_UNKNOWN
            }
            _ if probability <= self.free_thresh => OCCUPANCY_FREE,
            _ if probability >= self.occupied_thresh => OCCUPANCY_OCCUPIED,
            MapMode::Trinary => OCCUPANCY_UNKNOWN,
            MapMode::Scale => {
                let range = self.occupied_thresh - self.free_thresh;
                (100.0 * (probability - self.free_thresh) / range).round() as i8
            }
        }
    }
}

/// Reads an image as a map with `resolution` metres per pixel. Returns the map, and warnings for
/// the user.
pub(super) fn read(
    file: &Path,
    resolution: f32,
    origin: Pose,
    conversion: OccupancyConversion,
) -> Result<(OccupancyMap, Vec<String>), String> {
    let with_file_name = |message: &dyn Display| format!("image {}: {message}", file.display());
    let mut opened = open(file).map_err(|error| match error {
        ImageError::Limits(_) => with_file_name(&format_args!(
            "its metadata and one row of pixels take more than the limit of {MAX_DECODER_MIB} MiB"
        )),
        error => with_file_name(&error),
    })?;
    // `Geometry` refuses a map that is too large before any memory is allocated for the pixels.
    let (width, height) = opened.decoder.dimensions();
    let geometry = Geometry::new(width as usize, height as usize, resolution, origin)
        .map_err(|error| error.to_string())?;
    let file_bytes = file
        .metadata()
        .map_err(|error| with_file_name(&error))?
        .len();
    let has_packing_limit = !matches!(opened.format, Some(ImageFormat::WebP | ImageFormat::Tiff));
    if has_packing_limit && u64::from(width) * u64::from(height) / MAX_PIXELS_PER_BYTE > file_bytes
    {
        return Err(with_file_name(&format_args!(
            "{file_bytes} bytes cannot hold {width} x {height} pixels; it is cut short or damaged"
        )));
    }
    if opened.format == Some(ImageFormat::Jpeg) && !has_end_of_jpeg(file) {
        return Err(with_file_name(&"it is cut short or damaged"));
    }
    // Some decoders count the pixels against their limit, and hold them twice.
    let limits = limits_with_room_for(2 * opened.decoder.total_bytes());
    let image = opened
        .decoder
        .set_limits(limits)
        .and_then(|()| DynamicImage::from_decoder(opened.decoder))
        .map_err(|error| format!("{}; it is cut short or damaged", with_file_name(&error)))?;

    let pixels = GreyPixels::new(image, conversion.mode);
    let table: OccupancyTable = std::array::from_fn(|grey| conversion.occupancy(grey as u8));
    let cells = pixels.to_occupancy(geometry.width(), &table);

    let mut warnings = Vec::new();
    if let Some(warning) = opened.length_warning {
        warnings.push(with_file_name(&warning));
    }
    if let Some(warning) = pixels.transparency_warning(&table) {
        warnings.push(with_file_name(&warning));
    }
    if table[usize::from(UNKNOWN_GREY)] == OCCUPANCY_FREE && pixels.contains_unknown_grey() {
        warnings.push(format!(
            "free_thresh {} reads grey 205 as free, so unknown space has become free; mode \
             trinary without negate keeps it unknown",
            conversion.free_thresh,
        ));
    }
    let map = OccupancyMap::new(geometry, cells).map_err(|error| error.to_string())?;
    Ok((map, warnings))
}

/// An image file whose header has been read, but whose pixels have not.
struct OpenedImage {
    decoder: Box<dyn ImageDecoder>,
    format: Option<ImageFormat>,
    /// A warning for the user if the file is longer than its header says.
    length_warning: Option<String>,
}

/// Opens an image and reads its header.
fn open(file: &Path) -> ImageResult<OpenedImage> {
    let mut reader = ImageReader::open(file)?.with_guessed_format()?;
    if reader.format() == Some(ImageFormat::Pnm) {
        return netpbm::open(reader.into_inner());
    }
    reader.limits(limits_with_room_for(0));
    Ok(OpenedImage {
        format: reader.format(),
        decoder: Box::new(reader.into_decoder()?),
        length_warning: None,
    })
}

/// The limits for a decoder that may allocate `pixel_bytes` for pixels.
fn limits_with_room_for(pixel_bytes: u64) -> Limits {
    let mut limits = Limits::no_limits();
    limits.max_alloc = Some(pixel_bytes + (MAX_DECODER_MIB << 20));
    limits
}

/// The JPEG decoder fills in the pixels that are missing, and reports nothing. So the marker for
/// the end of the image is looked for, after that for the start of the last scan.
fn has_end_of_jpeg(file: &Path) -> bool {
    const START_OF_SCAN: [u8; 2] = [0xFF, 0xDA];
    const END_OF_IMAGE: [u8; 2] = [0xFF, 0xD9];
    let bytes = std::fs::read(file).unwrap_or_default();
    let last = |marker: [u8; 2]| bytes.windows(2).rposition(|pair| pair == marker);
    last(END_OF_IMAGE) > last(START_OF_SCAN)
}

/// The brightness of a colour by Rec. 601, as `map_server` has it. The weights are in 1024ths. The
/// `image` crate would use those of Rec. 709, by which a dark green wall is no obstacle.
fn luma(colour: [u8; 3]) -> u8 {
    let [red, green, blue] = colour.map(u32::from);
    ((306 * red + 601 * green + 117 * blue) / 1024) as u8
}

/// An image in 8-bit grey, row by row from the top.
struct GreyPixels {
    /// Each pixel's grey level, followed by its alpha if `has_alpha` is true.
    bytes: Vec<u8>,
    has_alpha: bool,
}

impl GreyPixels {
    /// Converts an image to grey. An alpha channel is kept, except in raw mode.
    fn new(image: DynamicImage, mode: MapMode) -> Self {
        let has_alpha = image.color().has_alpha() && mode != MapMode::Raw;
        let bytes = if has_alpha {
            let pixels = image.into_rgba8();
            let grey_and_alpha =
                |&Rgba([red, green, blue, alpha]): &Rgba<u8>| [luma([red, green, blue]), alpha];
            pixels.pixels().flat_map(grey_and_alpha).collect()
        } else if image.color().has_color() {
            let pixels = image.into_rgb8();
            pixels.pixels().map(|pixel| luma(pixel.0)).collect()
        } else {
            image.into_luma8().into_raw()
        };
        Self { bytes, has_alpha }
    }

    fn bytes_per_pixel(&self) -> usize {
        if self.has_alpha { 2 } else { 1 }
    }

    /// The occupancy of each cell, in the map's order: the image's top row is the map's last row.
    /// A pixel with any transparency is unknown.
    fn to_occupancy(&self, width: usize, table: &OccupancyTable) -> Vec<i8> {
        let bytes_per_pixel = self.bytes_per_pixel();
        let occupancy = |pixel: &[u8]| match *pixel {
            [_, alpha] if alpha < OPAQUE => OCCUPANCY_UNKNOWN,
            _ => table[usize::from(pixel[0])],
        };
        let mut cells = Vec::with_capacity(self.bytes.len() / bytes_per_pixel);
        for row in self.bytes.chunks(width * bytes_per_pixel).rev() {
            cells.extend(row.chunks_exact(bytes_per_pixel).map(occupancy));
        }
        cells
    }

    /// Whether any opaque pixel has the grey level `UNKNOWN_GREY`.
    fn contains_unknown_grey(&self) -> bool {
        self.bytes
            .chunks_exact(self.bytes_per_pixel())
            .any(|pixel| matches!(pixel, [UNKNOWN_GREY] | [UNKNOWN_GREY, OPAQUE]))
    }

    /// A warning if transparency has made walls or free space unknown, probably by accident.
    fn transparency_warning(&self, table: &OccupancyTable) -> Option<String> {
        if !self.has_alpha {
            return None;
        }
        let pixels: &[[u8; 2]] = self.bytes.as_chunks().0;
        let occupancy_if_opaque = |grey: u8| table[usize::from(grey)];
        let is_wall = |grey: u8| occupancy_if_opaque(grey) == OCCUPANCY_OCCUPIED;
        let has_opaque_walls = pixels
            .iter()
            .any(|&[grey, alpha]| alpha == OPAQUE && is_wall(grey));
        let is_unknown_by_accident = |grey: u8, alpha: u8| match alpha {
            OPAQUE => false,
            // A fully transparent area was probably erased on purpose, to make it unknown. That is
            // not likely if the map has no walls left.
            TRANSPARENT => !has_opaque_walls && is_wall(grey),
            _ => occupancy_if_opaque(grey) >= OCCUPANCY_FREE,
        };
        let count = pixels
            .iter()
            .filter(|&&[grey, alpha]| is_unknown_by_accident(grey, alpha))
            .count();
        if count == 0 {
            return None;
        }
        Some(format!(
            "alpha is below 255 in {count} of the pixels that show walls or free space, so they have become \
             unknown, as in map_server; save it with no transparency to keep them"
        ))
    }
}
