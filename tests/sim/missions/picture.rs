//! Draws a picture of a mission as it ended.

use std::path::Path;

use astar_planner::Point;
use image::{Rgb, RgbImage};

use crate::sim::geometry::{CELL, Cell, Xy, cell_of, centre, xy};
use crate::sim::simulation::Simulation;

const PIXELS_PER_METRE: f64 = 3.0 / CELL;

const BLACK: Rgb<u8> = Rgb([40, 44, 52]);
const RED: Rgb<u8> = Rgb([215, 40, 60]);
const PURPLE: Rgb<u8> = Rgb([150, 60, 170]);
const ORANGE: Rgb<u8> = Rgb([250, 215, 170]);
const LIGHT_GREY: Rgb<u8> = Rgb([220, 222, 228]);
const GREY: Rgb<u8> = Rgb([170, 170, 170]);
const WHITE: Rgb<u8> = Rgb([255, 255, 255]);
const GREEN: Rgb<u8> = Rgb([20, 170, 80]);
const BLUE: Rgb<u8> = Rgb([20, 100, 220]);
const DARK_BLUE: Rgb<u8> = Rgb([0, 0, 120]);

/// The routes that were taken are grey, the robot's last path is green, and its trail is blue.
/// People, and the second robot with its trail, are purple.
pub fn draw(simulation: &Simulation, file: &Path) {
    let mission = simulation.mission;
    let robot = &simulation.robot;
    let size = mission.building.size() * PIXELS_PER_METRE;
    let mut image = RgbImage::from_fn(size.x as u32, size.y as u32, |x, y| {
        cell_colour(
            simulation,
            cell_of(xy(x.into(), y.into()) / PIXELS_PER_METRE),
        )
    });
    let under_robot = mission
        .building
        .cells()
        .map(centre)
        .filter(|&point| mission.chassis.distance(robot.true_pose, point) <= 0.0);

    draw_dots(&mut image, simulation.routes.taken.concat(), 1, GREY);
    draw_dots(&mut image, simulation.trail.iter().copied(), 1, BLUE);
    draw_dots(
        &mut image,
        robot.path.iter().map(|pose| pose.position),
        1,
        GREEN,
    );
    for second in &simulation.drives[1..] {
        draw_dots(&mut image, second.trail.iter().copied(), 1, PURPLE);
        draw_dots(&mut image, [second.robot.true_pose.position], 8, PURPLE);
    }
    draw_dots(&mut image, simulation.scene.people(), 8, PURPLE);
    draw_dots(&mut image, [mission.start], 5, GREEN);
    draw_dots(&mut image, [mission.goal], 5, RED);
    draw_dots(&mut image, [robot.true_pose.position], 4, DARK_BLUE);
    draw_dots(&mut image, under_robot, 0, DARK_BLUE);
    image::imageops::flip_vertical(&image).save(file).unwrap();
}

/// Walls are black, marks are red, and obstacles that are not marked are purple. The cells that the
/// robot's centre must not enter are orange.
fn cell_colour(simulation: &Simulation, cell: Cell) -> Rgb<u8> {
    let point = Point::new(centre(cell).x, centre(cell).y);
    let snapshot = simulation.node.engine.snapshot();
    match snapshot.and_then(|snapshot| snapshot.costmap.cost_at(point)) {
        _ if simulation.mission.building.is_solid(cell) => BLACK,
        Some(254) => RED,
        _ if simulation.scene.floor.is_solid(cell) => PURPLE,
        Some(253) => ORANGE,
        Some(255) | None => LIGHT_GREY,
        Some(_) => WHITE,
    }
}

/// Draws a square around each point. `radius` is in pixels.
fn draw_dots(
    image: &mut RgbImage,
    points: impl IntoIterator<Item = Xy>,
    radius: i32,
    colour: Rgb<u8>,
) {
    for point in points {
        let middle = (point * PIXELS_PER_METRE).map(|pixels| pixels as i32);
        for y in middle.y - radius..=middle.y + radius {
            for x in middle.x - radius..=middle.x + radius {
                if let Some(pixel) = image.get_pixel_mut_checked(x as u32, y as u32) {
                    *pixel = colour;
                }
            }
        }
    }
}
