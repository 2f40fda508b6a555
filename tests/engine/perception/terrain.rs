//! A floor with a ramp and boxes, and exact ray casting in it.

use nalgebra::{Point3, Vector3};

use crate::sim::geometry::{Area, Xy};

/// The floor is level, except for one ramp that runs along the x axis across the whole hall.
#[derive(Clone, Debug, Default)]
pub struct Terrain {
    pub ramp_start_x: f64,
    pub ramp_length: f64,
    /// It is negative for a ramp that leads down.
    pub slope: f64,
    /// Each box's area, and its height above the floor at its centre.
    pub boxes: Vec<(Area, f64)>,
    /// The boxes are open between these two values of z, as a table or a trolley is.
    pub gap_z: Option<[f64; 2]>,
}

impl Terrain {
    pub fn with_box(area: Area, height: f64) -> Self {
        Self {
            boxes: vec![(area, height)],
            ..Self::default()
        }
    }

    pub fn with_ramp(ramp_start_x: f64, ramp_length: f64, slope: f64) -> Self {
        Self {
            ramp_start_x,
            ramp_length,
            slope,
            ..Self::default()
        }
    }

    pub fn floor_z(&self, at: Xy) -> f64 {
        self.slope * (at.x - self.ramp_start_x).clamp(0.0, self.ramp_length)
    }

    /// The distance along a unit direction to the first surface. It is infinite if there is none.
    pub fn cast(&self, from: Point3<f64>, direction: Vector3<f64>) -> f64 {
        let mut nearest = f64::INFINITY;
        let landing_z = self.slope * self.ramp_length;
        // Each plane is z = intercept + slope × x.
        for (intercept, slope) in [
            (0.0, 0.0),
            (-self.slope * self.ramp_start_x, self.slope),
            (landing_z, 0.0),
        ] {
            let distance =
                (intercept + slope * from.x - from.z) / (direction.z - slope * direction.x);
            let point = from + direction * distance;
            if distance > 0.0 && (point.z - self.floor_z(point.coords.xy())).abs() < 1e-9 {
                nearest = nearest.min(distance);
            }
        }
        for (area, height) in &self.boxes {
            let top = self.floor_z((area.low + area.high) / 2.0) + height;
            let solid_parts = match self.gap_z {
                Some([low, high]) => vec![[-10.0, low], [high, top]],
                None => vec![[-10.0, top]],
            };
            for [bottom, top] in solid_parts {
                let [a, b] = [area.low.push(bottom), area.high.push(top)]
                    .map(|corner| (corner - from.coords).component_div(&direction));
                let entry = a.inf(&b).max();
                if 0.0 < entry && entry <= a.sup(&b).min() {
                    nearest = nearest.min(entry);
                }
            }
        }
        nearest
    }
}
