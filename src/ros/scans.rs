//! Laser scans: checked, placed by TF at their own time, and passed to the costmap.

use std::sync::Arc;
use std::time::Duration;

use r2r::QosProfile;
use r2r::sensor_msgs::msg::LaserScan;
use r2r::std_msgs::msg::Header;
use tokio::sync::mpsc;
use tokio::time::{Instant, timeout};

use super::diagnostics::Report;
use super::mapping::Update;
use super::node::Node;
use super::wiring::Wiring;
use super::{Fatal, convert};
use crate::costmap::{SENSOR_SILENCE, Scan};
use crate::formats::Level;

const MAX_BEAMS: usize = 100_000;

pub fn listen(wiring: &mut Wiring, node: &Arc<Node>) -> Result<(), Fatal> {
    for (sensor, topic) in node.params().scan_topics.iter().enumerate() {
        let (sender, scans) = mpsc::channel(64);
        // A full queue means that TF is late, which is reported for the scans in it.
        wiring.subscribe(topic, QosProfile::sensor_data(), move |scan| {
            drop(sender.try_send((scan, Instant::now())))
        })?;
        tokio::spawn(follow(node.clone(), sensor, topic.clone(), scans));
    }
    Ok(())
}

async fn follow(
    node: Arc<Node>,
    sensor: usize,
    topic: String,
    mut scans: mpsc::Receiver<(LaserScan, Instant)>,
) {
    let part = format!("sensor {topic}");
    node.diagnostics.record(&part, Report::new(Level::Info, "idle", "no scan has been received"));
    let mut last_used: Option<Instant> = None;
    loop {
        let silence = Duration::from_secs_f64(SENSOR_SILENCE);
        if let Ok(next) = timeout(silence, scans.recv()).await {
            let Some((scan, arrived)) = next else { return };
            match place(&node, sensor, scan, arrived).await {
                Ok(scan) => {
                    node.mailbox.post(Update::Scan(scan));
                    node.diagnostics.report(&part, Report::ok("scans are arriving"));
                    last_used = Some(Instant::now());
                }
                Err(cause) => node.log.refuse(&topic, cause),
            }
        }
        if last_used.is_some_and(|at| at.elapsed() >= silence) {
            let message = "the sensor is silent, so its marks do not expire";
            node.diagnostics.report(&part, Report::new(Level::Warning, "silent", message));
        }
    }
}

async fn place(node: &Node, sensor: usize, scan: LaserScan, arrived: Instant) -> Result<Scan, String> {
    if scan.header.frame_id.is_empty() {
        return Err("header.frame_id is empty".into());
    } else if !(scan.angle_min.is_finite() && scan.angle_increment.is_finite()) {
        return Err("angle_min and angle_increment must be finite".into());
    } else if !(0.0..scan.range_max).contains(&scan.range_min) {
        return Err(format!(
            "range_min is {} and range_max {}, which leaves no valid range",
            scan.range_min, scan.range_max
        ));
    } else if scan.ranges.len() > MAX_BEAMS {
        return Err(format!("ranges has more than {MAX_BEAMS} values"));
    }
    let params = node.params();
    let deadline = arrived + Duration::from_secs_f64(params.transform_tolerance);
    let base = Header { stamp: scan.header.stamp.clone(), frame_id: params.robot_base_frame.clone() };
    let poses = node
        .frames
        .wait_for(deadline, |frames| Ok((frames.map_from(&scan.header)?, frames.map_from(&base)?)));
    let (map_from_sensor, map_from_base) = poses.await.map_err(|error| error.to_string())?;
    Ok(Scan {
        sensor,
        time: node.clock.now().as_secs_f64(),
        map_from_sensor,
        robot: convert::flatten(&map_from_base),
        angle_min: scan.angle_min.into(),
        angle_increment: scan.angle_increment.into(),
        range_min: scan.range_min.into(),
        range_max: scan.range_max.into(),
        ranges: scan.ranges,
    })
}
