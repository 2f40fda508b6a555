//! Map files, as people and their tools really save them.

use std::path::PathBuf;
use std::process::Command;

use astar_planner::{FileError, Geometry, MapError, MapFile, Pose};
use image::{DynamicImage, GrayAlphaImage, GrayImage, ImageFormat, RgbImage};

const YAML: &str = "image: map.pgm\nresolution: 0.05\norigin: [-1.0, -1.0, 0.0]\nnegate: 0\n\
                    occupied_thresh: 0.65\nfree_thresh: 0.196\n";

/// A wall, free space and unknown space, with no symmetry.
fn pixels() -> GrayImage {
    GrayImage::from_fn(60, 40, |x, y| match (x, y) {
        (30, 20..) => [0].into(),
        (..5, ..5) => [205].into(),
        _ => [254].into(),
    })
}

/// A folder with the clean image in it.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write(
            "map.pgm",
            [b"P5\n60 40\n255\n", pixels().as_raw().as_slice()].concat(),
        );
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    fn try_load(&self, yaml: &str) -> Result<MapFile, FileError> {
        self.write("map.yaml", yaml);
        MapFile::load(self.path("map.yaml"))
    }

    fn load(&self, yaml: &str) -> MapFile {
        self.try_load(yaml).unwrap()
    }

    /// An image's content tells its format, whatever its name.
    fn load_image(&self, parts: &[&[u8]]) -> Result<MapFile, FileError> {
        self.write("map.pgm", parts.concat());
        self.try_load(YAML)
    }

    /// The occupancy of an image that gives no warning.
    fn cells(&self, parts: &[&[u8]]) -> Vec<i8> {
        let file = self.load_image(parts).unwrap();
        assert!(file.warnings.is_empty(), "{:?}", file.warnings);
        file.map.data().to_vec()
    }
}

#[test]
fn map_yaml_as_people_save_it_gives_the_same_map() {
    let folder = Folder::new();
    std::fs::copy(folder.path("map.pgm"), folder.path("étage 1.pgm")).unwrap();
    for yaml in [
        format!("\u{feff}{}", YAML.replace('\n', "\r\n")),
        YAML.replace("negate: 0", "negate: false")
            .replace("0.05", "5e-2"),
        YAML.replace("[-1.0, -1.0, 0.0]", "\n  - -1\n  - -1\n  - 0")
            + "mode: Trinary\nauthor: me\n",
        YAML.replace("map.pgm", "étage 1.pgm"),
    ] {
        assert_eq!(folder.load(&yaml).map, folder.load(YAML).map, "{yaml}");
    }
}

#[test]
fn every_kind_of_image_gives_the_same_map() {
    let (folder, image) = (Folder::new(), DynamicImage::from(pixels()));
    let numbers: Vec<String> = pixels().iter().map(u8::to_string).collect();
    folder.write(
        "ascii.pgm",
        format!(
            "P2\n# CREATOR: an editor\n60 40\n# more\n255\n{}\n",
            numbers.join(" ")
        ),
    );
    // The two bytes differ, so that their order counts.
    let deep = pixels()
        .iter()
        .flat_map(|&grey| [grey, if grey == 254 { 128 } else { grey }])
        .collect();
    folder.write("deep.pgm", [b"P5 60 40 65535\n".to_vec(), deep].concat());
    image.to_rgb8().save(folder.path("rgb.png")).unwrap();
    image.to_rgba8().save(folder.path("rgba.png")).unwrap();
    image.to_rgb8().save(folder.path("rgb.bmp")).unwrap();
    let mut encoder = png::Encoder::new(
        std::fs::File::create(folder.path("palette.png")).unwrap(),
        60,
        40,
    );
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(
        (0..=255)
            .rev()
            .flat_map(|grey| [grey; 3])
            .collect::<Vec<u8>>(),
    );
    let indices: Vec<u8> = pixels().iter().map(|grey| 255 - grey).collect();
    encoder
        .write_header()
        .unwrap()
        .write_image_data(&indices)
        .unwrap();
    image
        .to_luma_alpha8()
        .save(folder.path("alpha.pam"))
        .unwrap();

    for name in [
        "alpha.pam",
        "ascii.pgm",
        "deep.pgm",
        "rgb.png",
        "rgba.png",
        "rgb.bmp",
        "palette.png",
    ] {
        assert_eq!(
            folder.load(&YAML.replace("map.pgm", name)).map,
            folder.load(YAML).map,
            "{name}"
        );
    }
}

#[test]
fn greys_are_read_as_map_server_reads_them() {
    let folder = Folder::new();
    folder.write("map.pgm", "P2 5 1 255 0 50 128 205 255\n");
    assert_eq!(folder.load(YAML).map.data(), [100, 100, -1, -1, 0]);
    assert_eq!(
        folder
            .load(&YAML.replace("negate: 0", "negate: 1"))
            .map
            .data(),
        [0, -1, -1, 100, 100]
    );
    assert_eq!(
        folder.load(&format!("{YAML}mode: scale")).map.data(),
        [100, 100, 67, 0, 0]
    );
    assert_eq!(
        folder.load(&format!("{YAML}mode: raw")).map.data(),
        [0, 50, -1, -1, -1]
    );
    assert!(folder.load(YAML).warnings.is_empty());
}

#[test]
fn the_grey_that_map_saver_writes_for_unknown_space_is_unknown() {
    let folder = Folder::new();
    folder.write("map.pgm", "P2 5 1 255 0 204 205 206 254\n");
    let as_saved = YAML.replace("0.196", "0.25");
    let trinary = folder.load(&as_saved);
    assert_eq!(trinary.map.data(), [100, 0, -1, 0, 0]);
    assert!(trinary.warnings.is_empty());

    let scale = folder.load(&format!("{as_saved}mode: scale"));
    assert_eq!(scale.map.data(), [100, 0, 0, 0, 0]);
    assert!(scale.warnings[0].contains("unknown space has become free"));
}

#[test]
fn a_bad_map_is_refused_with_the_file_the_field_and_the_cause() {
    let folder = Folder::new();
    folder.write("huge.pgm", "P5 20000 20000 255\n");
    folder.write("cut.pgm", "P5 60 40 255\nabc");
    for (good, bad, cause) in [
        ("0.05", "0", "resolution is 0"),
        ("0.05", "fine", "resolution must be a number"),
        (", 0.0]", "]", "origin must be three numbers"),
        ("negate", "negative", "negate is missing"),
        ("0.196", "0.9", "free_thresh is above"),
        ("map.pgm", "gone.pgm", "gone.pgm"),
        ("map.pgm", "cut.pgm", "cut short"),
        ("map.pgm", "huge.pgm", "20000 x 20000"),
        ("[", "[[", "not valid YAML"),
        ("negate", "\tnegate", "\\tnegate"),
    ] {
        let message = folder
            .try_load(&YAML.replace(good, bad))
            .unwrap_err()
            .to_string();
        assert!(
            message.contains("map.yaml") && message.contains(cause),
            "{message}"
        );
    }
}

#[test]
fn a_binary_header_with_crlf_gives_the_same_map() {
    let folder = Folder::new();
    for (header, raster) in [
        ("P5\n# an editor\n3 1\n255\n", &[254, 0, 254][..]),
        ("P5\n3 1\n65535\n", &[254, 0, 0, 254, 254, 0]),
        ("P6\n3 1\n255\n", &[254, 254, 254, 0, 0, 0, 254, 254, 254]),
        ("P4\n3 1\n", &[0b0100_0000]),
    ] {
        for (line_end, after) in [("\n", ""), ("\n", "\n"), ("\r\n", ""), ("\r\n", "\r\n")] {
            let header = header.replace('\n', line_end);
            assert_eq!(
                folder.cells(&[header.as_bytes(), raster, after.as_bytes()]),
                [0, 100, 0],
                "{header:?}"
            );
        }
    }
}

#[test]
fn a_pixel_that_looks_like_part_of_the_header_stays_a_pixel() {
    let folder = Folder::new();
    for line_end in ["\n", "\r\n", "\r", " "] {
        for dark in *b"\n\r #" {
            let cells = folder.cells(&[b"P5 3 1 255", line_end.as_bytes(), &[dark, 254, dark]]);
            assert_eq!(cells, [100, 0, 100], "{line_end:?}, {dark}");
        }
    }
    assert_eq!(
        folder.cells(&[b"P5 2 1 255\n", &[10, 254], b"\n"]),
        [100, 0]
    );
}

#[test]
fn bytes_that_shift_the_pixels_are_named() {
    let folder = Folder::new();
    for header in [
        "P5 2 1 255 \n",
        "P5 2 1 255\n\n",
        "P5 2 1 255\n# an editor\n",
        "P5 1 1 255\n",
    ] {
        let warnings = folder
            .load_image(&[header.as_bytes(), &[0, 254]])
            .unwrap()
            .warnings;
        assert!(
            warnings.len() == 1 && warnings[0].contains("may be shifted"),
            "{header:?}: {warnings:?}"
        );
    }
    // A copy in text mode also puts a 13 before each pixel of 10.
    let converted = folder.load_image(&[b"P5\r\n3 1\r\n255\r\n", &[13, 10, 0, 254]]);
    assert!(converted.unwrap_err().to_string().contains("CRLF"));
}

#[test]
fn comments_may_stand_anywhere_in_an_ascii_image() {
    let folder = Folder::new();
    for text in [
        "P2\n3 1\n255\n# 1 of 2, étage\n0 254 0\n",
        "P2\r\n3 1\r\n255 # white\r\n0 254 0\r\n",
        "P2\n3 1# size\n255# white\n0# wall\n254\n#\n0 # the end",
        "P3 3 1 255\n# row 0\n0 0 0 254 254 254 0 0 0",
        "P1 3 1\n# row 0\n101",
    ] {
        assert_eq!(folder.cells(&[text.as_bytes()]), [100, 0, 100], "{text:?}");
    }
}

/// A PNG of a wall and a free cell, with one more chunk.
fn png_with(kind: png::chunk::ChunkType, chunk: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut writer = png::Encoder::new(&mut file, 2, 1).write_header().unwrap();
    writer.write_chunk(kind, chunk).unwrap();
    writer.write_image_data(&[0, 254]).unwrap();
    writer.finish().unwrap();
    file
}

/// A zlib stream of zeros: the pixel data of a black PNG with no filter.
fn packed_zeros(megabytes: u32) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, 999_999, megabytes);
    encoder.set_compression(png::Compression::Fastest);
    encoder.set_filter(png::Filter::NoFilter);
    encoder
        .write_header()
        .unwrap()
        .write_image_data(&vec![0; 999_999 * megabytes as usize])
        .unwrap();
    let start = file.windows(4).position(|name| name == b"IDAT").unwrap();
    let length = u32::from_be_bytes(file[start - 4..start].try_into().unwrap());
    file[start + 4..][..length as usize].to_vec()
}

#[test]
#[cfg(target_os = "linux")]
fn png_metadata_that_unpacks_to_300_mb_is_skipped() {
    let (folder, zeros) = (Folder::new(), packed_zeros(300));
    folder.write("map.yaml", YAML);
    for (kind, fields) in [
        (png::chunk::iCCP, &b"profile\0\0"[..]),
        (png::chunk::zTXt, b"Comment\0\0"),
        (png::chunk::iTXt, b"Comment\0\x01\0\0\0"),
    ] {
        folder.write("map.pgm", png_with(kind, &[fields, &zeros].concat()));
        let within_200_mb = "ulimit -d 200000 && exec \"$0\" costmap map.yaml --out costs.png";
        let mut command = Command::new("sh");
        command.current_dir(&folder.0).args([
            "-c",
            within_200_mb,
            env!("CARGO_BIN_EXE_astar-planner"),
        ]);
        let output = command.output().unwrap();
        assert!(output.status.success(), "{kind:?}: {output:?}");
        assert_eq!(folder.load(YAML).map.data(), [100, 0]);
    }
}

#[test]
fn the_limit_on_png_metadata_is_no_limit_on_pixels() {
    let folder = Folder::new();
    let refusal = folder
        .load_image(&[&png_with(png::chunk::eXIf, &vec![0; 65 << 20])])
        .unwrap_err();
    assert!(refusal.to_string().contains("64 MiB"), "{refusal}");
    GrayImage::new(8300, 8300)
        .save(folder.path("large.png"))
        .unwrap();
    assert!(
        folder
            .load(&YAML.replace("map.pgm", "large.png"))
            .map
            .data()
            .len()
            > 65 << 20
    );
}

#[test]
fn pixels_that_are_not_opaque_are_unknown_with_a_warning_if_that_looks_unmeant() {
    let folder = Folder::new();
    let load = |pixels: [[u8; 2]; 3], mode: &str| {
        GrayAlphaImage::from_raw(3, 1, pixels.concat())
            .unwrap()
            .save(folder.path("map.png"))
            .unwrap();
        let file = folder.load(&format!("{}mode: {mode}", YAML.replace("pgm", "png")));
        (file.map.data().to_vec(), file.warnings.concat())
    };
    for (pixels, cells, count) in [
        ([[0, 254], [0, 254], [254, 255]], [-1, -1, 0], "2 of"),
        ([[0, 255], [254, 128], [254, 255]], [100, -1, 0], "1 of"),
        ([[0, 0], [0, 0], [254, 255]], [-1, -1, 0], "2 of"),
    ] {
        for mode in ["trinary", "scale"] {
            let (data, warning) = load(pixels, mode);
            assert!(
                data == cells && warning.contains(count) && warning.contains("alpha"),
                "{data:?}: {warning}"
            );
        }
    }
    // An erased background, and unknown space that is unknown either way.
    assert_eq!(
        load([[0, 255], [0, 0], [205, 254]], "trinary"),
        (vec![100, -1, -1], String::new())
    );
    assert_eq!(
        load([[100, 254], [0, 0], [0, 255]], "raw"),
        (vec![100, 0, 0], String::new())
    );
    // An invisible grey 205 has not become free.
    GrayAlphaImage::from_pixel(1, 1, [205, 0].into())
        .save(folder.path("map.png"))
        .unwrap();
    assert!(
        folder
            .load(
                &YAML
                    .replace("pgm", "png")
                    .replace("0.196", "0.25\nmode: scale")
            )
            .warnings
            .is_empty()
    );
}

#[test]
fn a_strip_longer_than_the_limit_is_refused_from_its_header() {
    const LIMIT: usize = 1 << 20;
    let folder = Folder::new();
    for (width, height) in [(LIMIT + 1, 1), (1, LIMIT + 1)] {
        folder.write(
            "strip.map",
            format!("type octile\nheight {height}\nwidth {width}\nmap\n"),
        );
        let image = folder.load_image(&[format!("P5 {width} {height} 255\n").as_bytes()]);
        for refusal in [
            image.unwrap_err(),
            MapFile::load(folder.path("strip.map")).unwrap_err(),
        ] {
            assert!(refusal.to_string().contains("2^20"), "{refusal}");
        }
    }
    let geometry = |width, height| Geometry::new(width, height, 0.05, Pose::default());
    assert!(geometry(LIMIT, 256).is_ok() && geometry(1, LIMIT).is_ok());
    assert_eq!(geometry(LIMIT + 1, 1), Err(MapError::Side(LIMIT + 1, 1)));
    assert_eq!(
        geometry(LIMIT + 1, 256),
        Err(MapError::Size(LIMIT + 1, 256))
    );
}

#[test]
fn a_png_that_is_too_short_for_its_size_is_refused_from_its_header() {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, 16384, 16384);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header().unwrap();
    writer.write_chunk(png::chunk::IDAT, &[0x78, 0x9c]).unwrap();
    drop(writer);
    let refusal = Folder::new().load_image(&[&file]).unwrap_err().to_string();
    assert!(refusal.contains("cannot hold 16384 x 16384"), "{refusal}");
}

#[test]
fn yaml_with_too_many_open_brackets_is_refused_before_it_is_parsed() {
    for bracket in ["[", "{"] {
        let refusal = Folder::new()
            .try_load(&bracket.repeat(20_000))
            .unwrap_err()
            .to_string();
        assert!(refusal.contains("1000 brackets"), "{refusal}");
    }
}

fn encoded(image: &DynamicImage, format: ImageFormat) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image.write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

#[test]
fn the_other_formats_that_map_server_reads_give_the_same_map() {
    let folder = Folder::new();
    let clean = folder.load(YAML).map;
    let colour = DynamicImage::from(DynamicImage::from(pixels()).into_rgb8());
    for format in [ImageFormat::Tiff, ImageFormat::Gif, ImageFormat::WebP] {
        let bytes = encoded(&colour, format);
        assert_eq!(folder.cells(&[&bytes]), clean.data(), "{format:?}");
        assert!(folder.load_image(&[&bytes[..bytes.len() / 2]]).is_err());
    }

    // JPEG changes the greys a little, so only the walls are sure to be the same.
    let jpeg = encoded(&pixels().into(), ImageFormat::Jpeg);
    let walls = |cells: &[i8]| cells.iter().map(|&cell| cell == 100).collect::<Vec<_>>();
    assert_eq!(walls(&folder.cells(&[&jpeg])), walls(clean.data()));
    let error = folder.load_image(&[&jpeg[..jpeg.len() - 20]]).unwrap_err();
    assert!(error.to_string().contains("cut short"), "{error}");
}

#[test]
fn a_dark_green_wall_is_an_obstacle_as_in_map_server() {
    let folder = Folder::new();
    let green = DynamicImage::from(RgbImage::from_pixel(1, 1, [0, 128, 0].into()));
    for image in [green.to_rgba8().into(), green] {
        assert_eq!(folder.cells(&[&encoded(&image, ImageFormat::Png)]), [100]);
    }
}

#[test]
fn a_stale_path_to_the_image_is_refused_with_a_hint_if_the_image_lies_beside_the_yaml_file() {
    let folder = Folder::new();
    let error_for = |image: &str| {
        let result = folder.try_load(&YAML.replace("map.pgm", image));
        result.unwrap_err().to_string()
    };
    for stale in [
        "/home/robot/maps/map.pgm",
        "old/map.pgm",
        r"C:\maps\map.pgm",
    ] {
        assert!(error_for(stale).contains("write `image: map.pgm`"));
    }
    assert!(!error_for("/home/robot/other.pgm").contains("beside"));
}
