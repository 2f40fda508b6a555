//! The services of a managed node.

use std::collections::BTreeSet;
use std::sync::Arc;

use r2r::lifecycle_msgs::msg::{self as lifecycle, TransitionDescription, TransitionEvent};
use r2r::lifecycle_msgs::srv::{
    ChangeState, GetAvailableStates, GetAvailableTransitions, GetState,
};

use super::bond::Bond;
use crate::engine::{State, Transition};
use crate::ros::driver::Hub;
use crate::ros::executor::{Fatal, Wiring, reliable};

pub fn serve(wiring: &mut Wiring, shared: &Arc<Hub>) -> Result<Arc<Bond>, Fatal> {
    let (hub, bond) = (shared.clone(), Bond::new(wiring, shared)?);
    let (events, held) = (
        wiring.advertise("~/transition_event", reliable(10))?,
        bond.clone(),
    );
    wiring.serve::<ChangeState::Service>("~/change_state", move |request| {
        let taken = hub
            .with(|engine| engine.change_state(request.transition.id, &request.transition.label));
        taken.inspect(|transition| held.hold(transition.to == State::Active));
        for TransitionDescription {
            transition,
            start_state,
            goal_state,
        } in taken.into_iter().flat_map(halves)
        {
            // rclcpp leaves the time of an event empty too, and its field differs between distros.
            events.send(&TransitionEvent {
                transition,
                start_state,
                goal_state,
                ..TransitionEvent::default()
            });
        }
        ChangeState::Response {
            success: taken.is_some(),
        }
    })?;
    let hub = shared.clone();
    wiring.serve::<GetState::Service>("~/get_state", move |_| GetState::Response {
        current_state: message(hub.with(|engine| engine.state())),
    })?;
    wiring.serve::<GetAvailableStates::Service>("~/get_available_states", |_| {
        let states: BTreeSet<State> = Transition::ALL
            .iter()
            .flat_map(|t| [t.from, t.through, t.to])
            .collect();
        GetAvailableStates::Response {
            available_states: states.into_iter().map(message).collect(),
        }
    })?;
    let hub = shared.clone();
    wiring.serve::<GetAvailableTransitions::Service>("~/get_available_transitions", move |_| {
        let transitions = hub.with(|engine| engine.state()).transitions();
        GetAvailableTransitions::Response {
            available_transitions: transitions.map(|t| halves(t)[0].clone()).collect(),
        }
    })?;
    wiring.serve::<GetAvailableTransitions::Service>("~/get_transition_graph", |_| {
        GetAvailableTransitions::Response {
            available_transitions: Transition::ALL.iter().flat_map(halves).collect(),
        }
    })?;
    Ok(bond)
}

fn message(state: State) -> lifecycle::State {
    lifecycle::State {
        id: state as u8,
        label: state.label(),
    }
}

/// Into the passing state, and out of it.
fn halves(
    &Transition {
        id,
        label,
        from,
        through,
        success_id,
        to,
    }: &Transition,
) -> [TransitionDescription; 2] {
    [
        (id, label, from, through),
        (success_id, "transition_success", through, to),
    ]
    .map(|(id, label, from, to)| {
        let transition = lifecycle::Transition {
            id,
            label: label.into(),
        };
        TransitionDescription {
            transition,
            start_state: message(from),
            goal_state: message(to),
        }
    })
}
