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
use crate::costmap::{SENSOR_SILENCE, Scan, obstacle_heights};
use crate::formats::Level;
use crate::params::Params;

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
    let (mut heard, mut last_used) = (false, Instant::now());
    let silence = Duration::from_secs_f64(SENSOR_SILENCE);
    loop {
        let report = match timeout(silence, scans.recv()).await {
            Ok(None) => return,
            Err(_) if !heard => continue,
            Err(_) => {
                Report::new(Level::Warning, "silent", "the sensor is silent, so its marks do not expire")
            }
            Ok(Some((scan, arrived))) => match place(&node, sensor, scan, arrived).await {
                Ok(scan) => {
                    (heard, last_used) = (true, Instant::now());
                    let report = check_height(&scan, &node.params());
                    node.mailbox.post(Update::Scan(scan));
                    report
                }
                Err(cause) => {
                    node.log.refuse(&topic, &cause);
                    if last_used.elapsed() < silence {
                        continue;
                    }
                    Report::new(Level::Warning, "refused", format!("scans arrive, but are not used: {cause}"))
                }
            },
        };
        node.diagnostics.report(&part, report);
    }
}

fn check_height(scan: &Scan, params: &Params) -> Report {
    let height = scan.map_from_sensor.translation.z;
    if obstacle_heights(params).contains(&height) {
        return Report::ok("scans are arriving");
    }
    let message = format!(
        "the sensor is at a height of {height:.2} m, so level beams mark nothing; see min_obstacle_height \
         and max_obstacle_height"
    );
    Report::new(Level::Warning, "out_of_height", message)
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
