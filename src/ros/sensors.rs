//! The sensors' topics, and a look at the graph for those that are never heard.

use std::sync::Arc;
use std::time::Duration;

use r2r::QosProfile;
use r2r::sensor_msgs::msg::{LaserScan, PointCloud2, Range as RangeMessage};
use r2r::std_msgs::msg::Header;

use super::convert;
use super::driver::Hub;
use super::executor::{Fatal, Wiring};
use super::process::remapped;
use super::topics::forward;
use crate::engine::{Engine, PointCloud, PointField, Range, Scan, SensorData, SensorMessage};
use crate::params::DataType;

pub fn listen(wiring: &mut Wiring, hub: &Arc<Hub>) -> Result<(), Fatal> {
    for (index, source) in hub.params().layer_config().sources.iter().enumerate() {
        let (topic, qos) = (&source.topic, QosProfile::sensor_data());
        let add = move |engine: &mut Engine, (header, data): (Header, SensorData)| {
            engine.handle_sensor_message(
                index,
                SensorMessage {
                    frame: header.frame_id,
                    stamp: convert::time(&header.stamp),
                    data,
                },
            )
        };
        match source.data_type {
            DataType::LaserScan => forward(wiring, hub, topic, qos, move |engine, message| {
                add(engine, scan(message))
            }),
            DataType::PointCloud2 => forward(wiring, hub, topic, qos, move |engine, message| {
                add(engine, cloud(message))
            }),
            DataType::Range => forward(wiring, hub, topic, qos, move |engine, message| {
                add(engine, range(message))
            }),
        }?;
    }
    let (hub, errands) = (hub.clone(), wiring.errands());
    tokio::spawn(async move {
        loop {
            tokio::time::sleep(Duration::from_secs(2)).await;
            let hub = hub.clone();
            let _ = errands.send(Box::new(move |wiring| {
                drop(check_types(wiring.node(), &hub))
            }));
        }
    });
    Ok(())
}

/// Tells the engine about publishers of the wrong type on the topics of silent sensors. Such a
/// publisher never matches our subscription, so only the ROS graph shows it.
fn check_types(node: &r2r::Node, hub: &Hub) -> r2r::Result<()> {
    let params = hub.params();
    for index in hub.with(|engine| engine.sources_never_received()) {
        let source = &params.layer_config().sources[index];
        let topic = remapped(&source.topic, &node.namespace()?);
        let expected_type = format!("sensor_msgs/msg/{:?}", source.data_type);
        // Do not use r2r's `get_topic_names_and_types` here. In r2r 0.9.7 it reads past the end of
        // an array when a topic has two types, which crashes the process.
        let publishers = node.get_publishers_info_by_topic(&topic, false)?;
        let mut wrong_types: Vec<String> = publishers
            .into_iter()
            .map(|publisher| publisher.topic_type)
            .filter(|topic_type| *topic_type != expected_type)
            .collect();
        wrong_types.sort();
        wrong_types.dedup();
        hub.with(|engine| engine.handle_wrong_types(index, &wrong_types));
    }
    Ok(())
}

fn scan(
    LaserScan {
        header,
        angle_min,
        angle_increment,
        range_min,
        range_max,
        ranges,
        ..
    }: LaserScan,
) -> (Header, SensorData) {
    (
        header,
        SensorData::Scan(Scan {
            angle_min,
            angle_increment,
            range_min,
            range_max,
            ranges,
        }),
    )
}

fn cloud(message: PointCloud2) -> (Header, SensorData) {
    let PointCloud2 {
        header,
        width,
        height,
        fields,
        is_bigendian,
        point_step,
        row_step,
        data,
        ..
    } = message;
    let fields = fields
        .into_iter()
        .map(|f| PointField {
            name: f.name,
            offset: f.offset,
            datatype: f.datatype,
        })
        .collect();
    (
        header,
        SensorData::PointCloud(PointCloud {
            width,
            height,
            fields,
            is_bigendian,
            point_step,
            row_step,
            data,
        }),
    )
}

fn range(
    RangeMessage {
        header,
        field_of_view,
        min_range,
        max_range,
        range,
        ..
    }: RangeMessage,
) -> (Header, SensorData) {
    (
        header,
        SensorData::Range(Range {
            field_of_view,
            limits: [min_range, max_range],
            range,
        }),
    )
}
