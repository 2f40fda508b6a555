//! The pictures of `plan` and `matrix`, and the other files that those commands write.

use std::process::{Command, Output};

use image::RgbImage;
use nalgebra::Vector2;

const START: [u8; 3] = [20, 150, 80];
const GOAL: [u8; 3] = [215, 40, 60];
const PATH: [u8; 3] = [20, 100, 220];
const REVERSING: [u8; 3] = [235, 85, 0];
const CUT_OFF_STATION: [u8; 3] = GOAL;

/// A folder with `map.yaml`, an empty map of 6 × 4 m.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new(origin_yaw: f64) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write_map("map", origin_yaw);
        folder
    }

    fn write_map(&self, name: &str, origin_yaw: f64) {
        let yaml = format!(
            "image: {name}.pgm\nresolution: 0.05\norigin: [0, 0, {origin_yaw}]\nnegate: 0\n\
             occupied_thresh: 0.65\nfree_thresh: 0.196\n"
        );
        self.write(&format!("{name}.yaml"), &yaml);
        let pixels = "254 ".repeat(120 * 80);
        self.write(
            &format!("{name}.pgm"),
            &format!("P2\n120 80\n255\n{pixels}"),
        );
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.0.path().join(name), text).unwrap();
    }

    fn run(&self, arguments: &str) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_astar-planner"));
        command.current_dir(&self.0).args(arguments.split(' '));
        command.output().unwrap()
    }

    fn picture(&self, arguments: &str) -> RgbImage {
        let output = self.run(&format!("{arguments} --png picture.png"));
        assert!(matches!(output.status.code(), Some(0 | 1)), "{output:?}");
        let file = self.0.path().join("picture.png");
        image::open(file).unwrap().into_rgb8()
    }
}

/// The first pixel of a colour, from the top. The legend is below the map, so it comes last.
fn topmost(picture: &RgbImage, colour: [u8; 3]) -> Option<Vector2<f64>> {
    let mut pixels = picture.enumerate_pixels();
    let (x, y, _) = pixels.find(|(_, _, pixel)| pixel.0 == colour)?;
    Some(Vector2::new(x, y).cast())
}

#[test]
fn x_points_right_and_y_up_on_a_rotated_map_and_down_on_a_moving_ai_map() {
    let folder = Folder::new(0.7);
    let rows = "......\n".repeat(6);
    folder.write(
        "room.map",
        &format!("type octile\nheight 6\nwidth 6\nmap\n{rows}"),
    );
    for (map, expected_slope) in [("map.yaml", -2.0), ("room.map", 2.0)] {
        let picture = folder.picture(&format!("plan {map} --start 0.5,1.5 --goal 1.5,3.5"));
        let offset = topmost(&picture, GOAL).unwrap() - topmost(&picture, START).unwrap();
        assert!(offset.x > 0.0, "{map}");
        assert!((offset.y / offset.x - expected_slope).abs() < 0.1, "{map}");
    }
}

#[test]
fn reversing_has_its_own_colour() {
    let folder = Folder::new(0.0);
    let car = "plan map.yaml -p motion_model:=ackermann -p minimum_turning_radius:=1.5 \
               -p allow_reverse:=true --start 3,2,0";
    for (goal, present, absent) in [("4,2,0", PATH, REVERSING), ("2,2,0", REVERSING, PATH)] {
        let picture = folder.picture(&format!("{car} --goal {goal}"));
        assert!(topmost(&picture, present).is_some(), "{goal}");
        assert!(topmost(&picture, absent).is_none(), "{goal}");
    }
}

#[test]
fn a_long_sentence_makes_the_picture_taller_and_not_wider() {
    let folder = Folder::new(0.0);
    let picture_with_zone = |name: &str| {
        let polygon = "[[3, -1e9], [4, -1e9], [4, 1e9], [3, 1e9]]";
        let zones = format!("zones: [{{name: '{name}', polygon: {polygon}, keepout: true}}]");
        folder.write("zones.yaml", &zones);
        folder.picture("plan map.yaml --zones zones.yaml --start 1,2 --goal 5,2")
    };
    let short = picture_with_zone("a");
    let long = picture_with_zone(&"<b>$x$倉庫%s".repeat(19));
    assert_eq!(long.width(), short.width());
    assert!(long.height() > short.height());
}

#[test]
fn the_matrix_draws_a_station_that_is_cut_off_in_red() {
    let folder = Folder::new(0.0);
    for (last_station, is_cut_off) in [("shelf,3,3", false), ("yard,7,3", true)] {
        folder.write(
            "stations.csv",
            &format!("name,x,y\na,1,1\nb,5,1\n{last_station}"),
        );
        let picture = folder.picture("matrix map.yaml stations.csv");
        assert_eq!(topmost(&picture, CUT_OFF_STATION).is_some(), is_cut_off);
    }
}

#[test]
fn the_matrix_writes_metres_in_place_of_cost() {
    let folder = Folder::new(0.0);
    folder.write("stations.csv", "name,x,y\na,1.025,1.025\nb,5.025,1.025");
    let zones = "zones: [{name: wet, polygon: [[0, 0], [6, 0], [6, 4], [0, 4]], cost: 252}]";
    folder.write("zones.yaml", zones);
    for (option, expected) in [("", 12.0), (" --metres", 4.0)] {
        let output = folder.run(&format!(
            "matrix map.yaml stations.csv --zones zones.yaml{option}"
        ));
        let table = String::from_utf8(output.stdout).unwrap();
        let b_to_a = table.lines().last().unwrap().split(',').nth(1).unwrap();
        assert!(
            (b_to_a.parse::<f64>().unwrap() - expected).abs() < 0.01,
            "{table}"
        );
    }
}

#[test]
fn a_picture_overwrites_neither_an_input_nor_the_table() {
    let folder = Folder::new(0.0);
    folder.write_map("mask", 0.0);
    folder.write("stations.csv", "name,x,y\na,1,1");
    folder.write(
        "nav2.yaml",
        "planner_server: {ros__parameters: {planner_plugins: [GridBased]}}",
    );
    for (options, cause) in [
        ("--png stations.csv", "the list of stations"),
        ("--out costs.csv --png map.pgm", "the map's own image"),
        (
            "-p keepout_file:=mask.yaml --png mask.yaml",
            "the keepout mask",
        ),
        (
            "-p keepout_file:=mask.yaml --png mask.pgm",
            "the keepout mask's image",
        ),
        (
            "-p nav2_params_file:=nav2.yaml --png nav2.yaml",
            "a parameter file",
        ),
        ("--out result --png ./result", "the same file"),
    ] {
        let output = folder.run(&format!("matrix map.yaml stations.csv {options}"));
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(2), "{options}");
        assert!(message.contains(cause), "{message}");
    }
}
