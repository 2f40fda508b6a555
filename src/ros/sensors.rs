//! Subscribes to the topics of the observation sources, and gives their messages to the engine.

use std::sync::Arc;

use r2r::sensor_msgs::msg::{LaserScan, PointCloud2, Range as RangeMessage};
use r2r::std_msgs::msg::Header;
use r2r::{QosProfile, WrappedTypesupport};

use super::driver::Driver;
use super::executor::Executor;
use super::topics::subscribe_engine;
use super::{FatalError, convert};
use crate::engine::{PointCloud, PointField, Range, Scan, SensorData, SensorMessage};
use crate::params::DataType;

pub fn subscribe(executor: &mut Executor, driver: &Arc<Driver>) -> Result<(), FatalError> {
    for (index, source) in driver.params().layer_config().sources.iter().enumerate() {
        let topic = &source.topic;
        match source.data_type {
            DataType::LaserScan => subscribe_source(executor, driver, index, topic, read_scan)?,
            DataType::PointCloud2 => subscribe_source(executor, driver, index, topic, read_cloud)?,
            DataType::Range => subscribe_source(executor, driver, index, topic, read_range)?,
        }
    }
    Ok(())
}

fn subscribe_source<T: WrappedTypesupport + Send + 'static>(
    executor: &mut Executor,
    driver: &Arc<Driver>,
    source_index: usize,
    topic: &str,
    read: fn(T) -> SensorMessage,
) -> Result<(), FatalError> {
    let qos = QosProfile::sensor_data();
    subscribe_engine(executor, driver, topic, qos, move |engine, message| {
        engine.handle_sensor_message(source_index, read(message));
    })
}

fn read_scan(message: LaserScan) -> SensorMessage {
    let scan = Scan {
        angle_min: message.angle_min,
        angle_increment: message.angle_increment,
        range_min: message.range_min,
        range_max: message.range_max,
        ranges: message.ranges,
    };
    with_header(message.header, SensorData::Scan(scan))
}

fn read_cloud(message: PointCloud2) -> SensorMessage {
    let fields = message.fields.into_iter().map(|field| PointField {
        name: field.name,
        offset: field.offset,
        datatype: field.datatype,
    });
    let cloud = PointCloud {
        width: message.width,
        height: message.height,
        fields: fields.collect(),
        is_bigendian: message.is_bigendian,
        point_step: message.point_step,
        row_step: message.row_step,
        data: message.data,
    };
    with_header(message.header, SensorData::PointCloud(cloud))
}

fn read_range(message: RangeMessage) -> SensorMessage {
    let range = Range {
        field_of_view: message.field_of_view,
        min_range: message.min_range,
        max_range: message.max_range,
        range: message.range,
    };
    with_header(message.header, SensorData::Range(range))
}

fn with_header(header: Header, data: SensorData) -> SensorMessage {
    SensorMessage {
        frame: header.frame_id,
        stamp: convert::time(&header.stamp),
        data,
    }
}
