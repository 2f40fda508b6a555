//! Converts between the types of the bridge and those of the library.

use astar_planner::internal::engine::{
    ActionResult, CostmapView, Declaration, ErrorCode, LayerView, Nav2Footprint, StampedPose,
};
use astar_planner::{PlanError, Point, Value};

use crate::bridge::ffi::{self, Outcome, ValueType};

pub fn to_parameters(parameters: &[ffi::Parameter]) -> Vec<(String, Value)> {
    let value_of = |parameter: &ffi::Parameter| match parameter.value_type {
        ValueType::Bool => Value::Bool(parameter.boolean),
        ValueType::Integer => Value::Integer(parameter.integer),
        ValueType::Float => Value::Float(parameter.number),
        _ => Value::Text(parameter.text.clone()),
    };
    parameters
        .iter()
        .map(|parameter| (parameter.name.clone(), value_of(parameter)))
        .collect()
}

pub fn from_declaration(declaration: Declaration) -> ffi::Parameter {
    let mut parameter = ffi::Parameter {
        name: declaration.name,
        description: declaration.description.into(),
        value_type: ValueType::Text,
        boolean: false,
        integer: 0,
        number: 0.0,
        text: String::new(),
    };
    match declaration.value {
        Value::Bool(boolean) => {
            parameter.value_type = ValueType::Bool;
            parameter.boolean = boolean;
        }
        Value::Integer(integer) => {
            parameter.value_type = ValueType::Integer;
            parameter.integer = integer;
        }
        Value::Float(number) => {
            parameter.value_type = ValueType::Float;
            parameter.number = number;
        }
        Value::Text(text) => parameter.text = text,
        other => parameter.text = other.to_string(),
    }
    parameter
}

pub fn to_view<'a>(costmap: &ffi::Costmap<'a>) -> CostmapView<'a> {
    let layers = costmap.layers.iter().map(|layer| LayerView {
        name: layer.name,
        plugin: layer.plugin,
        costs: layer.costs,
    });
    CostmapView {
        width: costmap.width,
        height: costmap.height,
        resolution: costmap.resolution,
        origin: to_point(&costmap.origin),
        costs: costmap.costs,
        layers: layers.collect(),
        filter_plugins: costmap.filter_plugins.iter().map(String::as_str).collect(),
        is_rolling: costmap.is_rolling,
    }
}

pub fn to_footprint(request: &ffi::Request) -> Nav2Footprint {
    Nav2Footprint {
        corners: request.footprint.iter().map(to_point).collect(),
        padding: request.footprint_padding,
    }
}

pub fn to_pose(pose: &ffi::Pose) -> StampedPose {
    StampedPose {
        position: [pose.position.x, pose.position.y, 0.0].into(),
        orientation: pose.quaternion.into(),
        ..StampedPose::default()
    }
}

fn to_point(point: &ffi::Point) -> Point {
    Point::new(point.x, point.y)
}

pub fn from_result(result: ActionResult) -> ffi::Answer {
    let error = match result {
        Ok(plan) => {
            let path = plan.poses.iter().map(|pose| ffi::PathPose {
                x: pose.x,
                y: pose.y,
                yaw: pose.yaw,
            });
            return ffi::Answer {
                outcome: Outcome::Success,
                message: String::new(),
                path: path.collect(),
            };
        }
        Err(error) => error,
    };
    let outcome = match error.code {
        ErrorCode::StartOutsideMap => Outcome::StartOutsideMapBounds,
        ErrorCode::GoalOutsideMap => Outcome::GoalOutsideMapBounds,
        ErrorCode::StartOccupied => Outcome::StartOccupied,
        ErrorCode::GoalOccupied => Outcome::GoalOccupied,
        ErrorCode::NoValidPath => Outcome::NoValidPathCouldBeFound,
        ErrorCode::Timeout => Outcome::PlannerTimedOut,
        _ if error.status == PlanError::Cancelled.status() => Outcome::PlannerCancelled,
        _ => Outcome::PlannerException,
    };
    ffi::Answer {
        outcome,
        message: error.to_string(),
        path: Vec::new(),
    }
}
