//! The layers of the costmap: the static layer, the zones, and each kind of sensor layer.

pub(super) mod denoise;
pub(super) mod footprint_clearing;
mod hit_filter;
mod marks;
mod obstacle_layer;
mod occlusion;
pub(super) mod one_way;
mod range_layer;
mod ray_fan;
mod raytracer;
mod sensor_layers;
pub(super) mod static_clearing;
pub(super) mod static_layer;
mod stvl_layer;
mod voxel_layer;
mod zero_readings;
mod zone_visualisation;
pub(super) mod zones;

pub(crate) use hit_filter::HitFilter;
pub use marks::KeptMarks;
pub(crate) use marks::SENSOR_SILENCE;
pub(super) use raytracer::Raytracer;
pub(super) use sensor_layers::SensorLayers;
