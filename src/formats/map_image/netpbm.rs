//! Opens the Netpbm image formats: PGM, PBM, PPM and PAM.
//!
//! The `image` crate decodes the pixels. This module adds two things that its decoder lacks:
//! comments among the pixels of a text file, and a CRLF at the end of a binary file's header.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};

use image::codecs::pnm::{PnmDecoder, PnmSubtype, SampleEncoding};
use image::{ImageDecoder, ImageResult};

use super::OpenedImage;

const CRLF: &[u8] = b"\r\n";

/// Reads the header of a Netpbm file.
pub(super) fn open(mut file: BufReader<File>) -> ImageResult<OpenedImage> {
    // The formats whose pixels are written as text start with P1, P2 or P3.
    if let [b'P', b'1'..=b'3', ..] = file.fill_buf()? {
        open_text_format(file)
    } else {
        open_binary_format(file)
    }
}

fn open_text_format(file: BufReader<File>) -> ImageResult<OpenedImage> {
    let without_comments = CommentFilter {
        text: file,
        in_comment: false,
    };
    Ok(OpenedImage {
        format: Some(image::ImageFormat::Pnm),
        decoder: Box::new(PnmDecoder::new(without_comments)?),
        length_warning: None,
    })
}

/// Finds where the pixels start, and compares the file's length with what the header says.
fn open_binary_format(file: BufReader<File>) -> ImageResult<OpenedImage> {
    let decoder = PnmDecoder::new(file)?;
    let pixel_bytes = pixel_bytes_in_file(&decoder);
    let (mut file, header) = decoder.into_inner();
    let mut pixels_start = file.stream_position()?;
    let file_length = file.get_ref().metadata()?.len();
    let mut extra_bytes = file_length
        .saturating_sub(pixels_start)
        .saturating_sub(pixel_bytes);

    // By the standard, a single whitespace byte ends the header. An LF after a CR could therefore
    // be a first pixel of value 10. The LF counts as part of the header only if the file is long
    // enough to hold all the pixels after it.
    let header_ends_in_crlf =
        extra_bytes > 0 && read_bytes_at(&mut file, pixels_start - 1, CRLF.len())? == CRLF;
    if header_ends_in_crlf {
        pixels_start += 1;
        extra_bytes -= 1;
    }

    // One line end after the pixels is harmless. One more byte is read, to see if anything follows.
    let trailer = read_bytes_at(&mut file, file_length - extra_bytes, CRLF.len() + 1)?;
    let is_too_long = !matches!(trailer[..], [] | [b'\n'] | [b'\r', b'\n']);
    if is_too_long && header_ends_in_crlf {
        let cause = "its header has CRLF line ends and its pixels are too many, as after a copy in text \
                     mode; copy the original again as a binary file";
        return Err(io::Error::other(cause).into());
    }
    let length_warning = if is_too_long {
        Some(format!(
            "it is longer than its header says, by {extra_bytes} of {file_length} bytes, so the map may be shifted; \
             check the width and height, and that just one line end stands before the pixels"
        ))
    } else {
        None
    };

    // A new decoder reads the header in its standard form, followed directly by the pixels.
    let mut standard_header = Vec::new();
    header.write(&mut standard_header)?;
    file.seek(io::SeekFrom::Start(pixels_start))?;
    Ok(OpenedImage {
        format: Some(image::ImageFormat::Pnm),
        decoder: Box::new(PnmDecoder::new(Cursor::new(standard_header).chain(file))?),
        length_warning,
    })
}

/// The number of bytes that the pixels take in a binary file, according to its header.
fn pixel_bytes_in_file(decoder: &PnmDecoder<BufReader<File>>) -> u64 {
    if decoder.subtype() == PnmSubtype::Bitmap(SampleEncoding::Binary) {
        // PBM packs eight pixels into a byte, and starts each row on a new byte.
        let (width, height) = decoder.dimensions();
        u64::from(width.div_ceil(8)) * u64::from(height)
    } else {
        decoder.total_bytes()
    }
}

/// Reads `count` bytes from `offset`, or fewer if the file ends first.
fn read_bytes_at(file: &mut BufReader<File>, offset: u64, count: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(io::SeekFrom::Start(offset))?;
    file.take(count as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// A reader that replaces comments with spaces. A comment runs from `#` to the end of the line.
struct CommentFilter<R> {
    text: R,
    in_comment: bool,
}

impl<R: Read> Read for CommentFilter<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.text.read(buffer)?;
        for byte in &mut buffer[..count] {
            match *byte {
                b'#' => self.in_comment = true,
                b'\n' | b'\r' => self.in_comment = false,
                _ => {}
            }
            if self.in_comment {
                *byte = b' ';
            }
        }
        Ok(count)
    }
}
