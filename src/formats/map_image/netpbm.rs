//! PGM and its kin. The decoder knows no comments among the pixels, and no CRLF before them.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};

use image::codecs::pnm::{PnmDecoder, PnmSubtype, SampleEncoding};
use image::{ImageDecoder, ImageResult};

/// Returns a decoder, and a warning if the file is longer than its header says.
pub(super) fn open(
    mut file: BufReader<File>,
) -> ImageResult<(Box<dyn ImageDecoder>, Option<String>)> {
    if let [b'P', b'1'..=b'3', ..] = file.fill_buf()? {
        return Ok((
            Box::new(PnmDecoder::new(Uncommented {
                text: file,
                in_comment: false,
            })?),
            None,
        ));
    }
    let decoder = PnmDecoder::new(file)?;
    let pixel_bytes = match (decoder.subtype(), decoder.dimensions()) {
        (PnmSubtype::Bitmap(SampleEncoding::Binary), (width, height)) => {
            u64::from(width.div_ceil(8)) * u64::from(height)
        }
        _ => decoder.total_bytes(),
    };
    let (mut file, header) = decoder.into_inner();
    let (header_end, length) = (file.stream_position()?, file.get_ref().metadata()?.len());

    // One byte ends the header, so only a byte to spare tells the LF of a CRLF from a pixel of 10.
    let spare = length
        .saturating_sub(header_end)
        .saturating_sub(pixel_bytes);
    let crlf = spare > 0 && bytes_at(&mut file, header_end - 1, 2)? == b"\r\n";
    let (start, spare) = (header_end + u64::from(crlf), spare - u64::from(crlf));
    let ends_cleanly = matches!(
        bytes_at(&mut file, length - spare, 3)?[..],
        [] | [b'\n'] | [b'\r', b'\n']
    );
    if crlf && !ends_cleanly {
        let cause = "its header has CRLF line ends and its pixels are too many, as after a copy in text \
                     mode; copy the original again as a binary file";
        return Err(io::Error::other(cause).into());
    }
    let warning = (!ends_cleanly).then(|| {
        format!(
            "it is longer than its header says, by {spare} of {length} bytes, so the map may be shifted; \
             check the width and height, and that just one line end stands before the pixels"
        )
    });

    let mut plain_header = Vec::new();
    header.write(&mut plain_header)?;
    file.seek(io::SeekFrom::Start(start))?;
    Ok((
        Box::new(PnmDecoder::new(Cursor::new(plain_header).chain(file))?),
        warning,
    ))
}

fn bytes_at(file: &mut BufReader<File>, offset: u64, most: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(io::SeekFrom::Start(offset))?;
    file.take(most).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Text with spaces in place of its comments.
struct Uncommented<R> {
    text: R,
    in_comment: bool,
}

impl<R: Read> Read for Uncommented<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.text.read(buffer)?;
        for byte in &mut buffer[..count] {
            self.in_comment = *byte == b'#' || self.in_comment && !matches!(byte, b'\n' | b'\r');
            if self.in_comment {
                *byte = b' ';
            }
        }
        Ok(count)
    }
}
