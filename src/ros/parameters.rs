//! The parameter services, from the parameter table. r2r's own have no ranges and no events.

use std::sync::Arc;

use r2r::rcl_interfaces::msg::{
    FloatingPointRange, IntegerRange, ListParametersResult, Parameter, ParameterDescriptor, ParameterEvent,
    ParameterValue, SetParametersResult,
};
use r2r::rcl_interfaces::srv::{
    DescribeParameters, GetParameterTypes, GetParameters, ListParameters, SetParameters,
    SetParametersAtomically,
};

use super::mapping::{self, Update};
use super::node::Node;
use super::wiring::{Outlet, Wiring, reliable, reply};
use super::{Fatal, convert};
use crate::formats::Level;
use crate::params::{Rule, Spec, TABLE, Value};

// The constants of rcl_interfaces/ParameterType.
const BOOL: u8 = 1;
const INTEGER: u8 = 2;
const DOUBLE: u8 = 3;
const STRING: u8 = 4;
const BOOL_ARRAY: u8 = 6;
const STRING_ARRAY: u8 = 9;

/// Changes parameters, one request at a time.
pub struct Setter {
    node: Arc<Node>,
    full_name: String,
    events: Outlet<ParameterEvent>,
    turn: tokio::sync::Mutex<()>,
}

pub fn serve(wiring: &mut Wiring, node: &Arc<Node>) -> Result<Arc<Setter>, Fatal> {
    wiring.serve::<ListParameters::Service>("~/list_parameters", |request| {
        let wanted = |name: &String| request.prefixes.is_empty() || request.prefixes.contains(name);
        let names = TABLE.iter().map(|spec| spec.name.into()).filter(wanted).collect();
        ListParameters::Response { result: ListParametersResult { names, prefixes: Vec::new() } }
    })?;
    let owner = node.clone();
    let value_of = move |name: &String| owner.params().get(name).map(to_message).unwrap_or_default();
    let (for_types, for_descriptors) = (value_of.clone(), value_of.clone());
    wiring.serve::<GetParameters::Service>("~/get_parameters", move |request| GetParameters::Response {
        values: request.names.iter().map(&value_of).collect(),
    })?;
    wiring.serve::<GetParameterTypes::Service>("~/get_parameter_types", move |request| {
        GetParameterTypes::Response {
            types: request.names.iter().map(|name| for_types(name).type_).collect(),
        }
    })?;
    wiring.serve::<DescribeParameters::Service>("~/describe_parameters", move |request| {
        DescribeParameters::Response {
            descriptors: request
                .names
                .iter()
                .map(|name| describe(name, for_descriptors(name).type_))
                .collect(),
        }
    })?;

    let setter = Arc::new(Setter {
        node: node.clone(),
        full_name: wiring.node().fully_qualified_name()?,
        events: wiring.advertise("/parameter_events", reliable(1000))?,
        turn: tokio::sync::Mutex::default(),
    });
    let shared = setter.clone();
    wiring.serve_later::<SetParameters::Service>("~/set_parameters", move |request| {
        let setter = shared.clone();
        tokio::spawn(async move {
            let mut results = Vec::new();
            for parameter in request.message.parameters.clone() {
                results.push(setter.set(vec![parameter]).await);
            }
            reply(request, SetParameters::Response { results });
        });
    })?;
    let shared = setter.clone();
    wiring.serve_later::<SetParametersAtomically::Service>(
        "~/set_parameters_atomically",
        move |request| {
            let setter = shared.clone();
            tokio::spawn(async move {
                let result = setter.set(request.message.parameters.clone()).await;
                reply(request, SetParametersAtomically::Response { result });
            });
        },
    )?;
    Ok(setter)
}

impl Setter {
    /// Sets all of the parameters, or none.
    pub async fn set(self: &Arc<Self>, parameters: Vec<Parameter>) -> SetParametersResult {
        let _turn = self.turn.lock().await;
        let setter = self.clone();
        // A parameter may name a map to read.
        match tokio::task::spawn_blocking(move || setter.apply(&parameters)).await {
            Ok(Ok(())) => SetParametersResult { successful: true, reason: String::new() },
            Ok(Err(reason)) => {
                self.node.log.say(Level::Warning, &format!("parameter refused: {reason}"));
                SetParametersResult { successful: false, reason: convert::ros_text(&reason) }
            }
            Err(_shutting_down) => SetParametersResult::default(),
        }
    }

    fn apply(&self, parameters: &[Parameter]) -> Result<(), String> {
        let old = self.node.params();
        let mut new = (*old).clone();
        let mut updates = vec![Update::Params];
        for Parameter { name, value } in parameters {
            let spec = Spec::named(name).map_err(|error| error.to_string())?;
            let value = from_message(value).ok_or_else(|| format!("{name} must be {}", spec.rule))?;
            new.set(name, value).map_err(|error| error.to_string())?;
            if !spec.live && new.get(name) != old.get(name) {
                return Err(format!("{name} can be set only when the node starts"));
            }
            // Setting the same file again reads it again, but an empty name that stays is no change.
            if [&old, &new].iter().any(|params| params.get(name) != Some("".into())) {
                updates
                    .extend(mapping::load_file(&self.node, name, &new).map_err(|error| error.to_string())?);
            }
        }

        let changed = TABLE.iter().filter(|spec| (spec.get)(&new) != (spec.get)(&old));
        let changed_parameters: Vec<_> = changed.map(|spec| parameter(spec.name, (spec.get)(&new))).collect();
        if !changed_parameters.is_empty() {
            if let Some(warning) = new.warning().filter(|_| old.warning() != new.warning()) {
                self.node.log.say(Level::Warning, warning);
            }
            self.node.params.send_replace(Arc::new(new));
        }
        for update in updates {
            self.node.mailbox.post(update);
        }
        if !changed_parameters.is_empty() {
            let (stamp, node) = (self.node.clock.stamp(), self.full_name.clone());
            self.events.send(&ParameterEvent {
                stamp,
                node,
                changed_parameters,
                ..ParameterEvent::default()
            });
        }
        Ok(())
    }
}

pub fn parameter(name: &str, value: Value) -> Parameter {
    Parameter { name: name.into(), value: to_message(value) }
}

fn describe(name: &str, type_: u8) -> ParameterDescriptor {
    let mut descriptor = ParameterDescriptor { name: name.into(), type_, ..ParameterDescriptor::default() };
    let Ok(spec) = Spec::named(name) else { return descriptor };
    descriptor.description = spec.description.into();
    descriptor.read_only = !spec.live;
    match spec.rule {
        Rule::Between(from_value, to_value) => {
            descriptor.floating_point_range.push(FloatingPointRange { from_value, to_value, step: 0.0 });
        }
        Rule::Whole(from_value, to_value) => {
            descriptor.integer_range.push(IntegerRange { from_value, to_value, step: 1 })
        }
        rule => descriptor.additional_constraints = rule.to_string(),
    }
    descriptor
}

fn to_message(value: Value) -> ParameterValue {
    let unset = ParameterValue::default();
    match value {
        Value::Bool(bool_value) => ParameterValue { type_: BOOL, bool_value, ..unset },
        Value::Integer(integer_value) => ParameterValue { type_: INTEGER, integer_value, ..unset },
        Value::Float(double_value) => ParameterValue { type_: DOUBLE, double_value, ..unset },
        Value::Text(string_value) => ParameterValue { type_: STRING, string_value, ..unset },
        Value::List(string_array_value) => {
            ParameterValue { type_: STRING_ARRAY, string_array_value, ..unset }
        }
    }
}

fn from_message(value: &ParameterValue) -> Option<Value> {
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
