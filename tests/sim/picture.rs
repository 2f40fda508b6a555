//! Draws a mission as it ended.

use std::path::Path;

use image::{Rgb, RgbImage};

use super::floor::{CELL, Xy, cell_of, centre, xy};
use super::run::Run;

const PIXELS_A_CELL: f64 = 3.0;

/// Walls are black, unmapped things purple, and what the engine has marked red, in the orange of
/// what that blocks. Routes are grey, the last path green, and the trail blue.
pub fn draw(run: &Run, file: &Path) {
    let (building, scale) = (&run.mission.building, PIXELS_A_CELL / CELL);
    let costmap = run.rig.engine.snapshot().map(|snapshot| &snapshot.costmap);
    let costs = costmap.map(|costmap| {
        (
            costmap.geometry().origin(),
            costmap.rows().collect::<Vec<_>>(),
        )
    });
    let cost_at = |point: Xy| {
        let (origin, rows) = costs.as_ref()?;
        let (x, y) = cell_of(point - xy(origin.x, origin.y));
        rows.get(y as usize)?.get(x as usize).copied()
    };
    let size = building.size() * scale;
    let mut image = RgbImage::from_fn(size.x as u32, size.y as u32, |x, y| {
        let cell = cell_of(xy(x.into(), y.into()) / scale);
        Rgb(match cost_at(centre(cell)) {
            _ if building.is_solid(cell) => [40, 44, 52],
            Some(254) => [215, 40, 60],
            _ if run.scene.floor.is_solid(cell) => [150, 60, 170],
            Some(253) => [250, 215, 170],
            Some(255) | None => [220, 222, 228],
            Some(_) => [255; 3],
        })
    });
    let mut dots = |points: &[Xy], radius: i32, colour: [u8; 3]| {
        for point in points {
            for (dx, dy) in
                (-radius..=radius).flat_map(|dx| (-radius..=radius).map(move |dy| (dx, dy)))
            {
                let [x, y] = [(point.x * scale) as i32 + dx, (point.y * scale) as i32 + dy];
                image
                    .get_pixel_mut_checked(x as u32, y as u32)
                    .into_iter()
                    .for_each(|pixel| *pixel = Rgb(colour));
            }
        }
    };
    dots(&run.routes.taken.concat(), 1, [170, 170, 170]);
    dots(&run.trail, 1, [20, 100, 220]);
    dots(
        &run.robot
            .path
            .iter()
            .map(|pose| pose.at)
            .collect::<Vec<_>>(),
        1,
        [20, 170, 80],
    );
    dots(&run.scene.people().collect::<Vec<_>>(), 8, [150, 60, 170]);
    dots(&[run.mission.start], 5, [20, 170, 80]);
    dots(&[run.mission.goal], 5, [215, 40, 60]);
    dots(&[run.robot.truth.at], 4, [0, 0, 120]);
    let (chassis, robot) = (run.mission.chassis, run.robot.truth);
    let body = building
        .cells()
        .map(centre)
        .filter(|&point| chassis.gap(robot, point) <= 0.0);
    dots(&body.collect::<Vec<_>>(), 0, [0, 0, 120]);
    image::imageops::flip_vertical(&image).save(file).unwrap();
}
