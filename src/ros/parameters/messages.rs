//! Converts between the library's parameter values and the messages of `rcl_interfaces`.

use r2r::rcl_interfaces::msg::{
    FloatingPointRange, IntegerRange, Parameter, ParameterDescriptor, ParameterValue,
};

use crate::params::{ParamSpec, Params, Rule, Value};

// These are the constants of `rcl_interfaces/ParameterType`.
const BOOL: u8 = 1;
const INTEGER: u8 = 2;
const DOUBLE: u8 = 3;
const STRING: u8 = 4;
const BOOL_ARRAY: u8 = 6;
const STRING_ARRAY: u8 = 9;

pub fn parameter_message(name: &str, value: Value) -> Parameter {
    Parameter {
        name: name.into(),
        value: value_message(value),
    }
}

/// The value of the parameter `name`. Its type is "not set" if there is no such parameter.
pub fn current_value_message(params: &Params, name: &str) -> ParameterValue {
    params.get(name).map(value_message).unwrap_or_default()
}

/// Describes a parameter: its type, its purpose, its allowed values and whether it is read-only.
pub fn descriptor_message(params: &Params, name: &str) -> ParameterDescriptor {
    let mut descriptor = ParameterDescriptor {
        name: name.into(),
        type_: current_value_message(params, name).type_,
        ..ParameterDescriptor::default()
    };
    let Some((rule, usage)) = params.rule_of(name) else {
        return descriptor;
    };
    if let Some(spec) = ParamSpec::named(params.canonical_name(name)) {
        descriptor.description = spec.description.into();
    }
    descriptor.read_only = !usage.live;
    match rule {
        Rule::Number(from_value, to_value) => {
            descriptor.floating_point_range.push(FloatingPointRange {
                from_value,
                to_value,
                step: 0.0,
            });
        }
        Rule::Integer(from_value, to_value) => descriptor.integer_range.push(IntegerRange {
            from_value,
            to_value,
            step: 1,
        }),
        rule => descriptor.additional_constraints = rule.to_string(),
    }
    descriptor
}

fn value_message(value: Value) -> ParameterValue {
    let unset = ParameterValue::default();
    match value {
        Value::Bool(bool_value) => ParameterValue {
            type_: BOOL,
            bool_value,
            ..unset
        },
        Value::Integer(integer_value) => ParameterValue {
            type_: INTEGER,
            integer_value,
            ..unset
        },
        Value::Float(double_value) => ParameterValue {
            type_: DOUBLE,
            double_value,
            ..unset
        },
        Value::Text(string_value) => ParameterValue {
            type_: STRING,
            string_value,
            ..unset
        },
        Value::List(string_array_value) => ParameterValue {
            type_: STRING_ARRAY,
            string_array_value,
            ..unset
        },
    }
}

/// Returns `None` if the value has a type that no parameter has.
pub fn read_value(value: &ParameterValue) -> Option<Value> {
    Some(match value.type_ {
        BOOL => Value::Bool(value.bool_value),
        INTEGER => Value::Integer(value.integer_value),
        DOUBLE => Value::Float(value.double_value),
        STRING => Value::Text(value.string_value.clone()),
        STRING_ARRAY => Value::List(value.string_array_value.clone()),
        // The `ros2` tool sends the text "[]" as an empty array of this type.
        BOOL_ARRAY if value.bool_array_value.is_empty() => Value::Text(String::new()),
        _ => return None,
    })
}
