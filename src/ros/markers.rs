//! Zones and the blocker, as markers for RViz.

use r2r::geometry_msgs::msg::Vector3;
use r2r::std_msgs::msg::{ColorRGBA, Header};
use r2r::visualization_msgs::msg::{Marker, MarkerArray};

use super::convert::{pose_message, ros_text};
use crate::engine;
use crate::grid::{Point, Pose};

pub fn markers(header: Header, figures: &[engine::Marker]) -> MarkerArray {
    let at = |point: Point| pose_message(Pose::new(point.x, point.y, 0.0));
    let blank = Marker {
        header,
        pose: at(Point::default()),
        frame_locked: true,
        ..Marker::default()
    };
    let mut markers = vec![Marker {
        action: Marker::DELETEALL as i32,
        id: -1,
        ..blank.clone()
    }];
    for (id, figure) in (0..).zip(figures) {
        let [r, g, b] = figure.colour.map(|byte| f32::from(byte) / 255.0);
        let shape = |ns: &str, type_, [x, z]: [f64; 2]| {
            let (color, scale) = (ColorRGBA { r, g, b, a: 1.0 }, Vector3 { x, y: 0.0, z });
            Marker {
                ns: ns.into(),
                id,
                type_,
                color,
                scale,
                ..blank.clone()
            }
        };
        let points = figure
            .lines
            .iter()
            .map(|&point| at(point).position)
            .collect();
        markers.push(Marker {
            points,
            ..shape("lines", Marker::LINE_LIST as i32, [0.05, 0.0])
        });
        let label = shape("labels", Marker::TEXT_VIEW_FACING as i32, [0.0, 0.3]);
        markers.push(Marker {
            text: ros_text(&figure.label),
            pose: at(figure.label_at),
            ..label
        });
    }
    MarkerArray { markers }
}
