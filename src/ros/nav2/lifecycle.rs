//! The standard services of a managed (lifecycle) node. The state machine itself is in the engine.

use std::collections::BTreeSet;
use std::sync::Arc;

use r2r::lifecycle_msgs::msg::{self as lifecycle_msgs, TransitionDescription, TransitionEvent};
use r2r::lifecycle_msgs::srv::{
    ChangeState, GetAvailableStates, GetAvailableTransitions, GetState,
};

use super::bond::Bond;
use crate::engine::{State, Transition};
use crate::ros::FatalError;
use crate::ros::driver::Driver;
use crate::ros::executor::Executor;
use crate::ros::qos::reliable;

/// Creates the services. Returns the bond, which is formed whenever the node becomes active.
pub fn serve(executor: &mut Executor, driver: &Arc<Driver>) -> Result<Arc<Bond>, FatalError> {
    let bond = Bond::new(executor, driver)?;
    serve_change_state(executor, driver.clone(), bond.clone())?;
    serve_get_state(executor, driver.clone())?;
    serve_get_available_states(executor)?;
    serve_get_available_transitions(executor, driver.clone())?;
    serve_get_transition_graph(executor)?;
    Ok(bond)
}

fn serve_change_state(
    executor: &mut Executor,
    driver: Arc<Driver>,
    bond: Arc<Bond>,
) -> Result<(), FatalError> {
    let events = executor.advertise("~/transition_event", reliable(10))?;
    executor.serve::<ChangeState::Service>("~/change_state", move |request| {
        let requested = &request.transition;
        let taken =
            driver.with_engine(|engine| engine.change_state(requested.id, &requested.label));
        let Some(transition) = taken else {
            return ChangeState::Response { success: false };
        };
        if transition.to == State::Active {
            bond.form_bond();
        } else {
            bond.break_bond();
        }
        for step in both_steps(transition) {
            // The event's time is left empty, as in rclcpp. Its field differs between distros.
            events.publish(&TransitionEvent {
                transition: step.transition,
                start_state: step.start_state,
                goal_state: step.goal_state,
                ..TransitionEvent::default()
            });
        }
        ChangeState::Response { success: true }
    })
}

fn serve_get_state(executor: &mut Executor, driver: Arc<Driver>) -> Result<(), FatalError> {
    executor.serve::<GetState::Service>("~/get_state", move |_| {
        let state = driver.with_engine(|engine| engine.state());
        GetState::Response {
            current_state: state_message(state),
        }
    })
}

fn serve_get_available_states(executor: &mut Executor) -> Result<(), FatalError> {
    executor.serve::<GetAvailableStates::Service>("~/get_available_states", |_| {
        let states: BTreeSet<State> = Transition::ALL
            .iter()
            .flat_map(|transition| [transition.from, transition.through, transition.to])
            .collect();
        GetAvailableStates::Response {
            available_states: states.into_iter().map(state_message).collect(),
        }
    })
}

fn serve_get_available_transitions(
    executor: &mut Executor,
    driver: Arc<Driver>,
) -> Result<(), FatalError> {
    executor.serve::<GetAvailableTransitions::Service>("~/get_available_transitions", move |_| {
        let state = driver.with_engine(|engine| engine.state());
        GetAvailableTransitions::Response {
            available_transitions: state.transitions().map(first_step).collect(),
        }
    })
}

fn serve_get_transition_graph(executor: &mut Executor) -> Result<(), FatalError> {
    executor.serve::<GetAvailableTransitions::Service>("~/get_transition_graph", |_| {
        GetAvailableTransitions::Response {
            available_transitions: Transition::ALL.iter().flat_map(both_steps).collect(),
        }
    })
}

fn state_message(state: State) -> lifecycle_msgs::State {
    lifecycle_msgs::State {
        id: state as u8,
        label: state.label(),
    }
}

/// ROS describes a transition as two steps: into an intermediate state, such as `configuring`, and
/// out of it.
fn both_steps(transition: &Transition) -> [TransitionDescription; 2] {
    [first_step(transition), second_step(transition)]
}

fn first_step(transition: &Transition) -> TransitionDescription {
    TransitionDescription {
        transition: lifecycle_msgs::Transition {
            id: transition.id,
            label: transition.label.into(),
        },
        start_state: state_message(transition.from),
        goal_state: state_message(transition.through),
    }
}

fn second_step(transition: &Transition) -> TransitionDescription {
    TransitionDescription {
        transition: lifecycle_msgs::Transition {
            id: transition.success_id,
            label: "transition_success".into(),
        },
        start_state: state_message(transition.through),
        goal_state: state_message(transition.to),
    }
}
