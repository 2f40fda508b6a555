//! Converts the engine's markers, which show the zones and the blocker, into markers for RViz.

use r2r::geometry_msgs::msg::{self as geometry_msgs, Vector3};
use r2r::std_msgs::msg::{ColorRGBA, Header};
use r2r::visualization_msgs::msg::{Marker, MarkerArray};

use super::convert::{escape_nul, pose_message};
use crate::engine;
use crate::grid::{Point, Pose};

const LINE_WIDTH_M: f64 = 0.05;
const TEXT_HEIGHT_M: f64 = 0.3;

/// Builds a message that deletes all earlier markers, and then draws the lines and the label of
/// each of `markers`.
pub fn markers_message(header: Header, markers: &[engine::Marker]) -> MarkerArray {
    let template = Marker {
        header,
        pose: pose_at(Point::default()),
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
            id,
            color: ColorRGBA { r, g, b, a: 1.0 },
            ..template.clone()
        };
        messages.push(lines_message(marker, common.clone()));
        messages.push(label_message(marker, common));
    }
    MarkerArray { markers: messages }
}

fn lines_message(marker: &engine::Marker, common: Marker) -> Marker {
    let points = marker.lines.iter().map(|&point| pose_at(point).position);
    Marker {
        ns: "lines".into(),
        type_: Marker::LINE_LIST as i32,
        scale: Vector3 {
            x: LINE_WIDTH_M,
            ..Vector3::default()
        },
        points: points.collect(),
        ..common
    }
}

fn label_message(marker: &engine::Marker, common: Marker) -> Marker {
    Marker {
        ns: "labels".into(),
        type_: Marker::TEXT_VIEW_FACING as i32,
        scale: Vector3 {
            z: TEXT_HEIGHT_M,
            ..Vector3::default()
        },
        text: escape_nul(&marker.label),
        pose: pose_at(marker.label_at),
        ..common
    }
}

fn pose_at(point: Point) -> geometry_msgs::Pose {
    pose_message(Pose::new(point.x, point.y, 0.0))
}
