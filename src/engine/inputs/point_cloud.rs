//! Checks a `PointCloud2` and reads its points, for any layout of fields and either byte order.

use nalgebra::Vector3;

/// This is over twice the points of a 1280 × 720 camera, and eight times those of a 128-beam lidar.
const MAX_POINTS: u64 = 1 << 21;
const MAX_BYTES: usize = 128 << 20;
/// A point that is farther from its sensor than 10 km is garbage, and is left out.
const MAX_SQUARED_DISTANCE_M2: f32 = 1e8;
/// The constants of `sensor_msgs/PointField`.
const FLOAT32: u8 = 7;
const FLOAT64: u8 = 8;

/// A `sensor_msgs/PointCloud2`. Its sizes and offsets cannot be trusted until `check` has passed.
#[derive(Clone, Debug, Default)]
pub struct PointCloud {
    pub width: u32,
    pub height: u32,
    pub fields: Vec<PointField>,
    pub is_bigendian: bool,
    pub point_step: u32,
    pub row_step: u32,
    pub data: Vec<u8>,
}

#[derive(Clone, Debug, Default)]
pub struct PointField {
    pub name: String,
    pub offset: u32,
    pub datatype: u8,
}

/// Where one coordinate is stored within the bytes of a point.
#[derive(Clone, Copy)]
struct Coordinate {
    offset: usize,
    is_double: bool,
}

impl Coordinate {
    fn end(self) -> usize {
        self.offset + if self.is_double { 8 } else { 4 }
    }

    fn overlaps(self, other: Self) -> bool {
        self.offset < other.end() && other.offset < self.end()
    }

    fn read(self, point: &[u8], is_bigendian: bool) -> f32 {
        if self.is_double {
            f64::from_le_bytes(little_endian_bytes(point, self.offset, is_bigendian)) as f32
        } else {
            f32::from_le_bytes(little_endian_bytes(point, self.offset, is_bigendian))
        }
    }
}

impl PointCloud {
    /// Checks the cloud's layout. It allocates nothing, so a huge cloud is refused quickly.
    ///
    /// # Errors
    /// The field and the cause, if the sizes, offsets or types are not consistent.
    pub fn check(&self) -> Result<(), String> {
        let width = u64::from(self.width);
        let height = u64::from(self.height);
        if width * height > MAX_POINTS {
            return Err(format!(
                "width x height is {width} x {height}, over the limit of {MAX_POINTS} points"
            ));
        }
        if self.data.len() > MAX_BYTES {
            let limit_mib = MAX_BYTES >> 20;
            return Err(format!("data is larger than the limit of {limit_mib} MiB"));
        }
        if width * height == 0 && self.data.is_empty() {
            return Ok(());
        }
        self.coordinates()?;

        let row_step = u64::from(self.row_step);
        let packed_row_bytes = width * u64::from(self.point_step);
        // Some drivers leave `row_step` at zero if there is only one row.
        if height > 1 && row_step < packed_row_bytes {
            return Err(format!(
                "row_step is {row_step}, less than width x point_step, which is {packed_row_bytes}"
            ));
        }
        let bytes = self.data.len() as u64;
        let expected_bytes = height * row_step.max(packed_row_bytes);
        if bytes != expected_bytes {
            return Err(format!(
                "data has {bytes} bytes, but height x row_step is {expected_bytes}"
            ));
        }
        Ok(())
    }

    /// Where x, y and z are stored.
    fn coordinates(&self) -> Result<[Coordinate; 3], String> {
        let x = self.coordinate("x")?;
        let y = self.coordinate("y")?;
        let z = self.coordinate("z")?;
        if x.overlaps(y) || x.overlaps(z) || y.overlaps(z) {
            return Err("the offsets of the fields x, y and z make them overlap".into());
        }
        Ok([x, y, z])
    }

    fn coordinate(&self, name: &str) -> Result<Coordinate, String> {
        let mut fields = self.fields.iter().filter(|field| field.name == name);
        let (Some(field), None) = (fields.next(), fields.next()) else {
            return Err(format!("fields must have exactly one named {name:?}"));
        };
        let datatype = field.datatype;
        if datatype != FLOAT32 && datatype != FLOAT64 {
            return Err(format!(
                "the field {name} has the datatype {datatype}, which is not FLOAT32 or FLOAT64"
            ));
        }
        let is_double = datatype == FLOAT64;
        let end = u64::from(field.offset) + if is_double { 8 } else { 4 };
        if end > u64::from(self.point_step) {
            return Err(format!(
                "the field {name} ends at byte {end}, past the point_step of {}",
                self.point_step
            ));
        }
        Ok(Coordinate {
            offset: field.offset as usize,
            is_double,
        })
    }

    /// The points of a cloud that has passed `check`, each after `transform`. Points that are NaN
    /// or extremely far away are left out. With a `step` above 1, only one point in that many is
    /// read.
    pub fn points(
        &self,
        step: usize,
        transform: impl Fn(Vector3<f32>) -> Vector3<f32>,
    ) -> Vec<Vector3<f32>> {
        let Ok(coordinates) = self.coordinates() else {
            return Vec::new();
        };
        // Nearly every cloud has little-endian floats. That case gets a faster loop with no branch.
        let has_doubles = coordinates.iter().any(|coordinate| coordinate.is_double);
        if !self.is_bigendian && !has_doubles {
            let offsets = coordinates.map(|coordinate| coordinate.offset);
            return self.read_points(step, |point| {
                let read = |offset| f32::from_le_bytes(little_endian_bytes(point, offset, false));
                transform(offsets.map(read).into())
            });
        }
        self.read_points(step, |point| {
            let read = |coordinate: Coordinate| coordinate.read(point, self.is_bigendian);
            transform(coordinates.map(read).into())
        })
    }

    /// Calls `read` with the bytes of each point, and collects the valid results.
    fn read_points(&self, step: usize, read: impl Fn(&[u8]) -> Vector3<f32>) -> Vec<Vector3<f32>> {
        let width = self.width as usize;
        let point_step = self.point_step as usize;
        let row_step = (self.row_step as usize).max(width * point_step).max(1);
        let mut points = Vec::with_capacity(width * self.height as usize / step);
        for (row_index, row) in self.data.chunks(row_step).enumerate() {
            // Each row starts at another column, so that a thin pole is not missed in all of them.
            let first_byte = (row_index % step).min(width) * point_step;
            // This is a plain loop because the compiler does not inline `read` into an iterator
            // chain, which makes a whole cloud about a third slower.
            for bytes in row[first_byte..width * point_step].chunks(step * point_step) {
                let point = read(bytes);
                if point.norm_squared() < MAX_SQUARED_DISTANCE_M2 {
                    points.push(point);
                }
            }
        }
        points
    }
}

/// The `N` bytes at `offset`, with the least significant byte first.
#[inline]
fn little_endian_bytes<const N: usize>(point: &[u8], offset: usize, is_bigendian: bool) -> [u8; N] {
    let mut bytes = point[offset..].first_chunk().copied().unwrap_or([0; N]);
    if is_bigendian {
        bytes.reverse();
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    fn two_points() -> PointCloud {
        let fields = [("x", 0), ("y", 4), ("z", 8)].map(|(name, offset)| PointField {
            name: name.into(),
            offset,
            datatype: FLOAT32,
        });
        PointCloud {
            width: 1,
            height: 2,
            fields: fields.into(),
            is_bigendian: false,
            point_step: 12,
            row_step: 12,
            data: vec![0; 24],
        }
    }

    type Fault = fn(&mut PointCloud);

    #[test]
    fn an_inconsistent_cloud_is_refused_with_the_field_and_the_cause() {
        let faults: [(Fault, &str); 8] = [
            (|cloud| cloud.data.truncate(23), "data has 23 bytes"),
            (|cloud| cloud.row_step = 11, "row_step is 11"),
            (
                |cloud| (cloud.width, cloud.height) = (u32::MAX, u32::MAX),
                "over the limit",
            ),
            (
                |cloud| cloud.fields[2].offset = u32::MAX,
                "z ends at byte 4294967299",
            ),
            (|cloud| cloud.fields[1].offset = 2, "overlap"),
            (|cloud| cloud.fields[0].datatype = 3, "x has the datatype 3"),
            (|cloud| cloud.fields[0].name = "y".into(), "one named \"x\""),
            (|cloud| cloud.point_step = 0, "past the point_step of 0"),
        ];
        assert_eq!(two_points().check(), Ok(()));
        for (spoil, cause) in faults {
            let mut cloud = two_points();
            spoil(&mut cloud);
            assert!(
                cloud.check().is_err_and(|refusal| refusal.contains(cause)),
                "{cause}: {:?}",
                cloud.check()
            );
        }
    }

    #[test]
    fn any_cloud_that_passes_the_check_is_read_within_its_bounds() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut accepted = 0;
        for _ in 0..300_000 {
            let mut cloud = two_points();
            for _ in 0..rng.usize(..5) {
                let number = if rng.f32() < 0.1 {
                    u32::MAX >> rng.u32(..32)
                } else {
                    rng.u32(..33)
                };
                match rng.usize(..8) {
                    0 => cloud.width = number % 5,
                    1 => cloud.height = number,
                    2 => cloud.point_step = number,
                    3 => cloud.row_step = number,
                    4 => cloud.fields[rng.usize(..3)].offset = number,
                    5 => cloud.fields[rng.usize(..3)].datatype = rng.u8(6..10),
                    6 => cloud.is_bigendian = true,
                    _ => cloud.row_step = cloud.width.wrapping_mul(cloud.point_step),
                }
            }
            let bytes = if rng.f32() < 0.9 {
                cloud.height.wrapping_mul(cloud.row_step) % 4096
            } else {
                rng.u32(..64)
            };
            cloud.data = (0..bytes).map(|_| rng.u8(..)).collect();
            if cloud.check().is_ok() {
                let points = cloud.width as usize * cloud.height as usize;
                let read = std::cell::Cell::new(0);
                let kept = cloud.points(1, |point| {
                    read.set(read.get() + 1);
                    point
                });
                assert!(
                    read.get() == points && kept.iter().flatten().all(|v| v.is_finite()),
                    "{cloud:?}"
                );
                accepted += 1;
            }
        }
        assert!(accepted > 50_000, "{accepted}");
    }
}
