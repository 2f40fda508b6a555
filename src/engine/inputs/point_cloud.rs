//! The points of a `PointCloud2`, whatever its fields, padding and byte order.

use nalgebra::Vector3;

/// Over twice a 1280 × 720 camera's, and eight times a 128-beam lidar's.
const MAX_POINTS: u64 = 1 << 21;
const MAX_BYTES: usize = 128 << 20;
/// The constants of `sensor_msgs/PointField`.
const FLOAT32: u8 = 7;
const FLOAT64: u8 = 8;

/// A message as it arrives, which may be anything.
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

impl PointCloud {
    /// It takes no memory.
    ///
    /// # Errors
    /// The field and the cause, if the sizes, offsets or types do not add up.
    pub fn check(&self) -> Result<(), String> {
        let [width, height, point_step, row_step] =
            [self.width, self.height, self.point_step, self.row_step].map(u64::from);
        let (row, bytes) = (width * point_step, self.data.len() as u64);
        if width * height > MAX_POINTS {
            return Err(format!(
                "width x height is {width} x {height}, over the limit of {MAX_POINTS} points"
            ));
        } else if self.data.len() > MAX_BYTES {
            return Err(format!(
                "data is larger than the limit of {} MiB",
                MAX_BYTES >> 20
            ));
        } else if width * height == 0 && bytes == 0 {
            return Ok(());
        }
        self.coordinates()?;
        // Some drivers leave the row_step of a single row at zero.
        if height > 1 && row_step < row {
            Err(format!(
                "row_step is {row_step}, less than width x point_step, which is {row}"
            ))
        } else if bytes != height * row_step.max(row) {
            Err(format!(
                "data has {bytes} bytes, but height x row_step is {}",
                height * row_step.max(row)
            ))
        } else {
            Ok(())
        }
    }

    /// The offset of x, y and z, and whether each is a double.
    fn coordinates(&self) -> Result<[(usize, bool); 3], String> {
        let find = |name: &str| {
            let mut named = self.fields.iter().filter(|field| field.name == name);
            let (
                Some(&PointField {
                    offset, datatype, ..
                }),
                None,
            ) = (named.next(), named.next())
            else {
                return Err(format!("fields must have exactly one named {name:?}"));
            };
            let end = u64::from(offset) + if datatype == FLOAT64 { 8 } else { 4 };
            if ![FLOAT32, FLOAT64].contains(&datatype) {
                Err(format!(
                    "the field {name} has the datatype {datatype}, which is not FLOAT32 or FLOAT64"
                ))
            } else if end > u64::from(self.point_step) {
                Err(format!(
                    "the field {name} ends at byte {end}, past the point_step of {}",
                    self.point_step
                ))
            } else {
                Ok((offset as usize, datatype == FLOAT64))
            }
        };
        let found = [find("x")?, find("y")?, find("z")?];
        let overlaps = |(a, b): (usize, usize)| {
            let [first, second] = [found[a].min(found[b]), found[a].max(found[b])];
            first.0 + if first.1 { 8 } else { 4 } > second.0
        };
        if [(0, 1), (0, 2), (1, 2)].into_iter().any(overlaps) {
            return Err("the offsets of the fields x, y and z make them overlap".into());
        }
        Ok(found)
    }

    /// Each point of a checked cloud that is not NaN or far beyond any range, after `place`.
    pub fn points(&self, place: impl Fn(Vector3<f32>) -> Vector3<f32>) -> Vec<Vector3<f32>> {
        let Ok(coordinates) = self.coordinates() else {
            return Vec::new();
        };
        let (offsets, big) = (coordinates.map(|(offset, _)| offset), self.is_bigendian);
        // The usual layout gets a loop with no choices in it.
        if !big && coordinates.iter().all(|&(_, is_double)| !is_double) {
            return self.collect(|point| {
                place(
                    offsets
                        .map(|at| f32::from_le_bytes(bytes(point, at, false)))
                        .into(),
                )
            });
        }
        self.collect(|point| {
            let read = |(at, is_double)| {
                if is_double {
                    f64::from_le_bytes(bytes(point, at, big)) as f32
                } else {
                    f32::from_le_bytes(bytes(point, at, big))
                }
            };
            place(coordinates.map(read).into())
        })
    }

    fn collect(&self, read: impl Fn(&[u8]) -> Vector3<f32>) -> Vec<Vector3<f32>> {
        let (width, step) = (self.width as usize, self.point_step as usize);
        let mut points = Vec::with_capacity(width * self.height as usize);
        for row in self
            .data
            .chunks((self.row_step as usize).max(width * step).max(1))
        {
            points.extend(
                row.chunks_exact(step)
                    .take(width)
                    .map(&read)
                    .filter(|point| point.norm_squared() < 1e8),
            );
        }
        points
    }
}

/// The least significant first.
#[inline]
fn bytes<const N: usize>(point: &[u8], at: usize, is_bigendian: bool) -> [u8; N] {
    let mut bytes = point[at..].first_chunk().copied().unwrap_or([0; N]);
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
    fn a_cloud_that_does_not_add_up_is_refused_with_the_field_and_the_cause() {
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
    fn whatever_passes_the_check_is_read_within_its_bounds() {
        let (mut rng, mut accepted) = (fastrand::Rng::with_seed(1), 0);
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
                let (points, read) = (
                    cloud.width as usize * cloud.height as usize,
                    std::cell::Cell::new(0),
                );
                let kept = cloud.points(|point| {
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
