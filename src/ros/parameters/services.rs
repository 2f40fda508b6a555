//! The six standard services with which ROS tools list, read, describe and set parameters.

use std::sync::Arc;

use r2r::rcl_interfaces::msg::ListParametersResult;
use r2r::rcl_interfaces::srv::{
    DescribeParameters, GetParameterTypes, GetParameters, ListParameters, SetParameters,
    SetParametersAtomically,
};

use super::messages::{current_value_message, descriptor_message};
use super::setter::ParameterSetter;
use crate::params::Params;
use crate::ros::FatalError;
use crate::ros::driver::Driver;
use crate::ros::executor::{Executor, respond};

/// One of the two nodes that Nav2 divides the parameters between. Both nodes can read and set
/// every parameter. They differ only in which parameters they list.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NodeRole {
    Planner,
    Costmap,
}

impl NodeRole {
    pub(super) fn listed_names(self, params: &Params) -> Vec<String> {
        if self == Self::Costmap {
            params.costmap_node_names()
        } else {
            params.planner_node_names()
        }
    }
}

/// Creates the parameter services on the node of `executor`.
pub fn serve(
    executor: &mut Executor,
    setter: &Arc<ParameterSetter>,
    role: NodeRole,
) -> Result<(), FatalError> {
    let driver = &setter.driver;
    serve_list(executor, driver.clone(), role)?;
    serve_get(executor, driver.clone())?;
    serve_get_types(executor, driver.clone())?;
    serve_describe(executor, driver.clone())?;
    serve_set(executor, setter.clone())?;
    serve_set_atomically(executor, setter.clone())
}

fn serve_list(
    executor: &mut Executor,
    driver: Arc<Driver>,
    role: NodeRole,
) -> Result<(), FatalError> {
    executor.serve::<ListParameters::Service>("~/list_parameters", move |request| {
        let prefixes = &request.prefixes;
        let mut names = role.listed_names(&driver.params());
        if !prefixes.is_empty() {
            names.retain(|name| prefixes.iter().any(|prefix| has_prefix(name, prefix)));
        }
        let result = ListParametersResult {
            names,
            prefixes: Vec::new(),
        };
        ListParameters::Response { result }
    })
}

/// Whether `name` is `prefix` itself, or starts with `prefix` and a dot.
fn has_prefix(name: &str, prefix: &str) -> bool {
    name.strip_prefix(prefix)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn serve_get(executor: &mut Executor, driver: Arc<Driver>) -> Result<(), FatalError> {
    executor.serve::<GetParameters::Service>("~/get_parameters", move |request| {
        let value_of = |name: &String| current_value_message(&driver.params(), name);
        GetParameters::Response {
            values: request.names.iter().map(value_of).collect(),
        }
    })
}

fn serve_get_types(executor: &mut Executor, driver: Arc<Driver>) -> Result<(), FatalError> {
    executor.serve::<GetParameterTypes::Service>("~/get_parameter_types", move |request| {
        let type_of = |name: &String| current_value_message(&driver.params(), name).type_;
        GetParameterTypes::Response {
            types: request.names.iter().map(type_of).collect(),
        }
    })
}

fn serve_describe(executor: &mut Executor, driver: Arc<Driver>) -> Result<(), FatalError> {
    executor.serve::<DescribeParameters::Service>("~/describe_parameters", move |request| {
        let describe = |name: &String| descriptor_message(&driver.params(), name);
        DescribeParameters::Response {
            descriptors: request.names.iter().map(describe).collect(),
        }
    })
}

/// This service sets the parameters one by one, so some may be set while others are rejected.
fn serve_set(executor: &mut Executor, setter: Arc<ParameterSetter>) -> Result<(), FatalError> {
    executor.serve_deferred::<SetParameters::Service>("~/set_parameters", move |request| {
        let setter = setter.clone();
        tokio::spawn(async move {
            let mut results = Vec::new();
            for parameter in request.message.parameters.clone() {
                results.push(setter.set(&[parameter]).await);
            }
            respond(request, SetParameters::Response { results });
        });
    })
}

fn serve_set_atomically(
    executor: &mut Executor,
    setter: Arc<ParameterSetter>,
) -> Result<(), FatalError> {
    let name = "~/set_parameters_atomically";
    executor.serve_deferred::<SetParametersAtomically::Service>(name, move |request| {
        let setter = setter.clone();
        tokio::spawn(async move {
            let parameters = request.message.parameters.clone();
            let result = setter.set(&parameters).await;
            respond(request, SetParametersAtomically::Response { result });
        });
    })
}
