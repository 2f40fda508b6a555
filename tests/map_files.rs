//! Map files, as people and their tools really save them.

use std::path::PathBuf;

use astar_planner::{FileError, MapFile};
use image::{DynamicImage, GrayImage};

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
        folder.write("map.pgm", [b"P5\n60 40\n255\n", pixels().as_raw().as_slice()].concat());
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
}

#[test]
fn map_yaml_as_people_save_it_gives_the_same_map() {
    let folder = Folder::new();
    std::fs::copy(folder.path("map.pgm"), folder.path("étage 1.pgm")).unwrap();
    for yaml in [
        format!("\u{feff}{}", YAML.replace('\n', "\r\n")),
        YAML.replace("negate: 0", "negate: false").replace("0.05", "5e-2"),
        YAML.replace("[-1.0, -1.0, 0.0]", "\n  - -1\n  - -1\n  - 0") + "mode: Trinary\nauthor: me\n",
        YAML.replace("map.pgm", "étage 1.pgm"),
    ] {
        assert_eq!(folder.load(&yaml).map, folder.load(YAML).map, "{yaml}");
    }
}

#[test]
fn every_kind_of_image_gives_the_same_map() {
    let (folder, image) = (Folder::new(), DynamicImage::from(pixels()));
    let numbers: Vec<String> = pixels().iter().map(u8::to_string).collect();
    folder
        .write("ascii.pgm", format!("P2\n# CREATOR: an editor\n60 40\n# more\n255\n{}\n", numbers.join(" ")));
    // The two bytes differ, so that their order counts.
    let deep = pixels().iter().flat_map(|&grey| [grey, if grey == 254 { 128 } else { grey }]).collect();
    folder.write("deep.pgm", [b"P5 60 40 65535\n".to_vec(), deep].concat());
    image.to_rgb8().save(folder.path("rgb.png")).unwrap();
    image.to_rgba8().save(folder.path("rgba.png")).unwrap();
    image.to_rgb8().save(folder.path("rgb.bmp")).unwrap();
    let mut encoder = png::Encoder::new(std::fs::File::create(folder.path("palette.png")).unwrap(), 60, 40);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette((0..=255).rev().flat_map(|grey| [grey; 3]).collect::<Vec<u8>>());
    let indices: Vec<u8> = pixels().iter().map(|grey| 255 - grey).collect();
    encoder.write_header().unwrap().write_image_data(&indices).unwrap();

    for name in ["ascii.pgm", "deep.pgm", "rgb.png", "rgba.png", "rgb.bmp", "palette.png"] {
        assert_eq!(folder.load(&YAML.replace("map.pgm", name)).map, folder.load(YAML).map, "{name}");
    }
}

#[test]
fn greys_are_read_as_map_server_reads_them() {
    let folder = Folder::new();
    folder.write("map.pgm", "P2 5 1 255 0 50 128 205 255\n");
    assert_eq!(folder.load(YAML).map.data(), [100, 100, -1, -1, 0]);
    assert_eq!(folder.load(&YAML.replace("negate: 0", "negate: 1")).map.data(), [0, -1, -1, 100, 100]);
    assert_eq!(folder.load(&format!("{YAML}mode: scale")).map.data(), [100, 100, 67, 0, 0]);
    assert_eq!(folder.load(&format!("{YAML}mode: raw")).map.data(), [0, 50, -1, -1, -1]);
    let lenient = folder.load(&YAML.replace("0.196", "0.25"));
    assert!(lenient.map.data()[3] == 0 && lenient.warnings[0].contains("unknown space has become free"));
    assert!(folder.load(YAML).warnings.is_empty());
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
        let message = folder.try_load(&YAML.replace(good, bad)).unwrap_err().to_string();
        assert!(message.contains("map.yaml") && message.contains(cause), "{message}");
    }
}
