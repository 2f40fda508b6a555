//! The parameter services, from the parameter table. r2r's own have no ranges and no events.

use std::collections::BTreeSet;
use std::sync::Arc;

use r2r::rcl_interfaces::msg::{
    FloatingPointRange, IntegerRange, ListParametersResult, Parameter, ParameterDescriptor,
    ParameterEvent, ParameterValue, SetParametersResult,
};
use r2r::rcl_interfaces::srv::{
    DescribeParameters, GetParameterTypes, GetParameters, ListParameters, SetParameters,
    SetParametersAtomically,
};

use super::convert;
use super::driver::Hub;
use super::executor::{Fatal, Outlet, Wiring, reliable, reply};
use crate::config::{Level, Settings};
use crate::params::{ParamSpec, Params, Rule, Value};

// The constants of rcl_interfaces/ParameterType.
const BOOL: u8 = 1;
const INTEGER: u8 = 2;
const DOUBLE: u8 = 3;
const STRING: u8 = 4;
const BOOL_ARRAY: u8 = 6;
const STRING_ARRAY: u8 = 9;

/// Changes parameters, one request at a time.
pub struct Setter {
    hub: Arc<Hub>,
    events: Outlet<ParameterEvent>,
    full_name: String,
    turn: tokio::sync::Mutex<()>,
}

/// The planner's node and the costmap's serve the same parameters, and differ in which they list.
pub fn serve(wiring: &mut Wiring, setter: &Arc<Setter>, of_costmap: bool) -> Result<(), Fatal> {
    let (hub, owner, describer) = (setter.hub.clone(), setter.hub.clone(), setter.hub.clone());
    wiring.serve::<ListParameters::Service>("~/list_parameters", move |request| {
        let is_under = |name: &str, prefix: &String| {
            name.strip_prefix(prefix)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let mut names = hub.params().names(of_costmap);
        names.retain(|name| {
            request.prefixes.is_empty()
                || request.prefixes.iter().any(|prefix| is_under(name, prefix))
        });
        ListParameters::Response {
            result: ListParametersResult {
                names,
                prefixes: Vec::new(),
            },
        }
    })?;
    let value_of =
        move |name: &String| owner.params().get(name).map(to_message).unwrap_or_default();
    let (for_types, for_descriptors) = (value_of.clone(), value_of.clone());
    wiring.serve::<GetParameters::Service>("~/get_parameters", move |request| {
        GetParameters::Response {
            values: request.names.iter().map(&value_of).collect(),
        }
    })?;
    wiring.serve::<GetParameterTypes::Service>("~/get_parameter_types", move |request| {
        GetParameterTypes::Response {
            types: request
                .names
                .iter()
                .map(|name| for_types(name).type_)
                .collect(),
        }
    })?;
    wiring.serve::<DescribeParameters::Service>("~/describe_parameters", move |request| {
        DescribeParameters::Response {
            descriptors: request
                .names
                .iter()
                .map(|name| describe(&describer.params(), name, for_descriptors(name).type_))
                .collect(),
        }
    })?;

    let shared = setter.clone();
    wiring.serve_later::<SetParameters::Service>("~/set_parameters", move |request| {
        let setter = shared.clone();
        tokio::spawn(async move {
            let mut results = Vec::new();
            for parameter in request.message.parameters.clone() {
                results.push(setter.set(&[parameter]).await);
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
                let result = setter.set(&request.message.parameters.clone()).await;
                reply(request, SetParametersAtomically::Response { result });
            });
        },
    )?;
    Ok(())
}

impl Setter {
    pub fn new(wiring: &mut Wiring, hub: &Arc<Hub>) -> Result<Arc<Self>, Fatal> {
        let (events, full_name) = (
            wiring.advertise("/parameter_events", reliable(1000))?,
            wiring.node().fully_qualified_name()?,
        );
        Ok(Arc::new(Self {
            hub: hub.clone(),
            events,
            full_name,
            turn: tokio::sync::Mutex::default(),
        }))
    }

    /// Sets all of the parameters, or none. It returns once they are in force.
    pub async fn set(&self, parameters: &[Parameter]) -> SetParametersResult {
        let _turn = self.turn.lock().await;
        let changes: Vec<_> = parameters
            .iter()
            .map(|p| (p.name.clone(), from_message(&p.value)))
            .collect();
        let (old, base) = (self.hub.params(), self.hub.params());
        // A parameter may name a map to read.
        match tokio::task::spawn_blocking(move || Settings::changed(&base, &changes)).await {
            Ok(Ok(settings)) => {
                let names = [false, true].map(|of_costmap| settings.params.names(of_costmap));
                let names: BTreeSet<&String> = names
                    .iter()
                    .flatten()
                    .chain(parameters.iter().map(|p| &p.name))
                    .collect();
                let differing = names
                    .into_iter()
                    .filter(|name| settings.params.get(name) != old.get(name));
                let changed_parameters: Vec<_> = differing
                    .filter_map(|name| Some(parameter(name, settings.params.get(name)?)))
                    .collect();
                self.hub.with(|engine| engine.configure(settings));
                self.hub.settled().await;
                if !changed_parameters.is_empty() {
                    let (stamp, node) = (self.hub.clock.stamp(), self.full_name.clone());
                    self.events.send(&ParameterEvent {
                        stamp,
                        node,
                        changed_parameters,
                        ..Default::default()
                    });
                }
                SetParametersResult {
                    successful: true,
                    reason: String::new(),
                }
            }
            Ok(Err(reason)) => {
                self.hub.with(|engine| {
                    engine.log(Level::Warning, format_args!("parameter refused: {reason}"))
                });
                SetParametersResult {
                    successful: false,
                    reason: convert::ros_text(&reason),
                }
            }
            Err(_shutting_down) => SetParametersResult::default(),
        }
    }
}

pub fn parameter(name: &str, value: Value) -> Parameter {
    Parameter {
        name: name.into(),
        value: to_message(value),
    }
}

fn describe(params: &Params, name: &str, type_: u8) -> ParameterDescriptor {
    let mut descriptor = ParameterDescriptor {
        name: name.into(),
        type_,
        ..ParameterDescriptor::default()
    };
    let Some((rule, usage)) = params.rule_of(name) else {
        return descriptor;
    };
    descriptor.description = ParamSpec::named(params.own_name(name))
        .map_or("", |spec| spec.description)
        .into();
    descriptor.read_only = !usage.live;
    match rule {
        Rule::Between(from_value, to_value) => {
            descriptor.floating_point_range.push(FloatingPointRange {
                from_value,
                to_value,
                step: 0.0,
            });
        }
        Rule::Whole(from_value, to_value) => descriptor.integer_range.push(IntegerRange {
            from_value,
            to_value,
            step: 1,
        }),
        rule => descriptor.additional_constraints = rule.to_string(),
    }
    descriptor
}

fn to_message(value: Value) -> ParameterValue {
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
