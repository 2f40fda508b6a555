//! Publishes the engine's view as markers for RViz, from a low-priority thread.

use std::sync::Arc;
use std::time::Duration;

use r2r::geometry_msgs::msg::{self as geometry_msgs, TransformStamped, Vector3};
use r2r::std_msgs::msg::{ColorRGBA, Header};
use r2r::tf2_msgs::msg::TFMessage;
use r2r::visualization_msgs::msg::{Marker, MarkerArray};

use crate::engine::{self, MarkerTopic, Shape, View};
use crate::grid::{Point, Pose};
use crate::ros::FatalError;
use crate::ros::convert::{escape_nul, pose_message};
use crate::ros::driver::Driver;
use crate::ros::executor::Executor;
use crate::ros::process::lower_priority;
use crate::ros::publisher::Publisher;
use crate::ros::qos::latched;

/// How often the view is looked at while a topic has a subscriber.
const WATCHED_PERIOD: Duration = Duration::from_millis(100);
/// How often it is looked at otherwise, to keep the latched messages up to date.
const UNWATCHED_PERIOD: Duration = Duration::from_millis(500);
/// The child of the transform that makes the global frame known to RViz.
const VIEW_FRAME: &str = "astar_planner_view";
/// RViz warns of a cube with no thickness.
const RECTANGLE_THICKNESS_M: f64 = 0.002;

struct Topic {
    kind: MarkerTopic,
    publisher: Publisher<MarkerArray>,
    published: Vec<engine::Marker>,
}

pub fn start(executor: &mut Executor, driver: &Arc<Driver>) -> Result<(), FatalError> {
    let mut topics = Vec::new();
    for (name, kind) in [
        ("markers", MarkerTopic::Markers),
        ("zones", MarkerTopic::Zones),
        ("blocker", MarkerTopic::Blocker),
    ] {
        topics.push(Topic {
            kind,
            publisher: executor.advertise(name, latched(1))?,
            published: Vec::new(),
        });
    }
    let static_tf = executor.advertise("/tf_static", latched(1))?;
    let driver = driver.clone();
    std::thread::spawn(move || run(&driver, topics, &static_tf));
    Ok(())
}

fn run(driver: &Driver, mut topics: Vec<Topic>, static_tf: &Publisher<TFMessage>) {
    lower_priority();
    let mut last_view: Option<View> = None;
    let mut has_sent_frame = false;
    loop {
        let view = driver.view();
        let is_watched = topics
            .iter()
            .any(|topic| topic.publisher.subscriber_count() > 0);
        if is_watched && view.lacks_robot() && !has_sent_frame {
            static_tf.publish(&frame_message(driver.header()));
            has_sent_frame = true;
        }
        if last_view.as_ref() != Some(&view) {
            for topic in &mut topics {
                topic.publish_if_changed(&view, driver.header());
            }
            last_view = Some(view);
        }
        std::thread::sleep(if is_watched {
            WATCHED_PERIOD
        } else {
            UNWATCHED_PERIOD
        });
    }
}

impl Topic {
    fn publish_if_changed(&mut self, view: &View, header: Header) {
        let markers = view.markers(self.kind);
        if markers != self.published {
            self.publisher.publish(&markers_message(header, &markers));
            self.published = markers;
        }
    }
}

/// With no robot, nothing else puts the global frame into TF, and RViz warns that it does not exist.
fn frame_message(header: Header) -> TFMessage {
    let mut transform = TransformStamped {
        header,
        child_frame_id: VIEW_FRAME.into(),
        ..TransformStamped::default()
    };
    transform.transform.rotation.w = 1.0;
    TFMessage {
        transforms: vec![transform],
    }
}

/// Builds a message that deletes all earlier markers, and then draws `markers`.
fn markers_message(header: Header, markers: &[engine::Marker]) -> MarkerArray {
    let template = Marker {
        header,
        pose: pose_at(Point::default(), 0.0),
        frame_locked: true,
        ..Marker::default()
    };
    let mut messages = vec![Marker {
        action: Marker::DELETEALL as i32,
        id: -1,
        ..template.clone()
    }];
    for (id, marker) in (0..).zip(markers) {
        let [r, g, b] = marker.colour.map(|byte| f32::from(byte) / 255.0);
        let common = Marker {
            ns: marker.namespace.into(),
            id,
            color: ColorRGBA { r, g, b, a: 1.0 },
            ..template.clone()
        };
        messages.push(shape_message(marker, common));
    }
    MarkerArray { markers: messages }
}

fn shape_message(marker: &engine::Marker, common: Marker) -> Marker {
    match &marker.shape {
        Shape::Lines { points, width_m } => Marker {
            type_: Marker::LINE_LIST as i32,
            scale: Vector3 {
                x: *width_m,
                ..Vector3::default()
            },
            points: points
                .iter()
                .map(|&point| pose_at(point, marker.elevation_m).position)
                .collect(),
            ..common
        },
        Shape::Rectangle { centre, size_m } => Marker {
            type_: Marker::CUBE as i32,
            scale: Vector3 {
                x: size_m[0],
                y: size_m[1],
                z: RECTANGLE_THICKNESS_M,
            },
            pose: pose_at(*centre, marker.elevation_m),
            ..common
        },
        Shape::Text {
            text,
            centre,
            height_m,
        } => Marker {
            type_: Marker::TEXT_VIEW_FACING as i32,
            // RViz makes a space half as wide as x. With 0, a space would be over half a metre wide.
            scale: Vector3 {
                x: height_m / 2.0,
                y: 0.0,
                z: *height_m,
            },
            text: escape_nul(text),
            pose: pose_at(*centre, marker.elevation_m),
            ..common
        },
    }
}

fn pose_at(point: Point, elevation_m: f64) -> geometry_msgs::Pose {
    let mut pose = pose_message(Pose::new(point.x, point.y, 0.0));
    pose.position.z = elevation_m;
    pose
}
