//! The managed node's state machine.

use std::sync::Arc;

use r2r::lifecycle_msgs::msg::{self as lifecycle, TransitionDescription, TransitionEvent};
use r2r::lifecycle_msgs::srv::{ChangeState, GetAvailableStates, GetAvailableTransitions, GetState};
use tokio::sync::watch;

use super::bond::Bond;
use crate::formats::Level;
use crate::ros::Fatal;
use crate::ros::diagnostics::Report;
use crate::ros::mapping::Update;
use crate::ros::node::Node;
use crate::ros::wiring::{Outlet, Wiring, reliable};

/// The constants of `lifecycle_msgs/State`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    Unconfigured = 1,
    Inactive = 2,
    Active = 3,
    Finalized = 4,
    Configuring = 10,
    CleaningUp = 11,
    ShuttingDown = 12,
    Activating = 13,
    Deactivating = 14,
}

/// The id and label of a transition, and its states: from, through and to.
struct Transition(u8, &'static str, [State; 3]);

const TRANSITIONS: [Transition; 7] = {
    use State::{
        Activating, Active, CleaningUp, Configuring, Deactivating, Finalized, Inactive, ShuttingDown,
        Unconfigured,
    };
    [
        Transition(1, "configure", [Unconfigured, Configuring, Inactive]),
        Transition(2, "cleanup", [Inactive, CleaningUp, Unconfigured]),
        Transition(3, "activate", [Inactive, Activating, Active]),
        Transition(4, "deactivate", [Active, Deactivating, Inactive]),
        Transition(5, "shutdown", [Unconfigured, ShuttingDown, Finalized]),
        Transition(6, "shutdown", [Inactive, ShuttingDown, Finalized]),
        Transition(7, "shutdown", [Active, ShuttingDown, Finalized]),
    ]
};

impl State {
    fn message(self) -> lifecycle::State {
        lifecycle::State { id: self as u8, label: format!("{self:?}").to_lowercase() }
    }
}

impl Transition {
    /// Into the passing state, and out of it.
    fn halves(&self) -> [TransitionDescription; 2] {
        let Self(id, label, [from, through, to]) = *self;
        let success = (id.min(5) * 10, "transition_success");
        [((id, label), from, through), (success, through, to)].map(|((id, label), from, to)| {
            TransitionDescription {
                transition: lifecycle::Transition { id, label: label.into() },
                start_state: from.message(),
                goal_state: to.message(),
            }
        })
    }
}

/// A node that is not managed is always active.
pub struct Lifecycle {
    state: watch::Sender<State>,
    bond: Option<Arc<Bond>>,
}

impl Lifecycle {
    pub fn serve(wiring: &mut Wiring, node: &Arc<Node>) -> Result<Arc<Self>, Fatal> {
        if !node.params().managed {
            return Ok(Arc::new(Self { state: watch::Sender::new(State::Active), bond: None }));
        }
        let bond = Bond::new(wiring, node)?;
        let shared = Arc::new(Self { state: watch::Sender::new(State::Unconfigured), bond: Some(bond) });
        shared.report(node);

        let (this, node) = (shared.clone(), node.clone());
        let events = wiring.advertise("~/transition_event", reliable(10))?;
        wiring.serve::<ChangeState::Service>("~/change_state", move |request| ChangeState::Response {
            success: this.change(&node, &request.transition, &events),
        })?;
        let this = shared.clone();
        wiring.serve::<GetState::Service>("~/get_state", move |_| GetState::Response {
            current_state: this.state().message(),
        })?;
        wiring.serve::<GetAvailableStates::Service>("~/get_available_states", |_| {
            let mut states: Vec<State> = TRANSITIONS.iter().flat_map(|transition| transition.2).collect();
            states.sort_by_key(|&state| state as u8);
            states.dedup();
            GetAvailableStates::Response {
                available_states: states.into_iter().map(State::message).collect(),
            }
        })?;
        let this = shared.clone();
        wiring.serve::<GetAvailableTransitions::Service>("~/get_available_transitions", move |_| {
            let available_transitions =
                this.available().map(|transition| transition.halves()[0].clone()).collect();
            GetAvailableTransitions::Response { available_transitions }
        })?;
        wiring.serve::<GetAvailableTransitions::Service>("~/get_transition_graph", |_| {
            GetAvailableTransitions::Response {
                available_transitions: TRANSITIONS.iter().flat_map(Transition::halves).collect(),
            }
        })?;
        Ok(shared)
    }

    pub fn is_active(&self) -> bool {
        self.state() == State::Active
    }

    pub async fn deactivated(&self) {
        let _ = self.state.subscribe().wait_for(|&state| state != State::Active).await;
    }

    pub fn shut_down(&self) {
        self.enter(State::Finalized);
    }

    fn state(&self) -> State {
        *self.state.borrow()
    }

    fn available(&self) -> impl Iterator<Item = &'static Transition> {
        let state = self.state();
        TRANSITIONS.iter().filter(move |transition| transition.2[0] == state)
    }

    /// A label wins over the id, as in rclcpp.
    fn change(&self, node: &Node, wanted: &lifecycle::Transition, events: &Outlet<TransitionEvent>) -> bool {
        let is_wanted =
            |t: &&Transition| if wanted.label.is_empty() { t.0 == wanted.id } else { t.1 == wanted.label };
        let Some(transition) = self.available().find(is_wanted) else {
            let state = self.state().message().label;
            node.log.say(
                Level::Warning,
                &format!("there is no transition {} {:?} from {state}", wanted.id, wanted.label),
            );
            return false;
        };
        let [_, through, to] = transition.2;
        if through == State::Configuring
            && let Some(cause) =
                ["parameters", "keepout_file"].iter().find_map(|p| node.diagnostics.error_in(p))
        {
            // The robot would be planned for with a size or zones that are not its own.
            node.log.say(Level::Error, &format!("cannot configure: {cause}"));
            return false;
        }
        if through == State::CleaningUp {
            // The map stays, because a latched one would not be sent again.
            node.mailbox.post(Update::clear_all());
        }
        self.enter(to);
        for TransitionDescription { transition, start_state, goal_state } in transition.halves() {
            // rclcpp leaves the time of an event empty too, and its field differs between distros.
            events.send(&TransitionEvent {
                transition,
                start_state,
                goal_state,
                ..TransitionEvent::default()
            });
        }
        self.report(node);
        true
    }

    fn enter(&self, state: State) {
        self.state.send_replace(state);
        if let Some(bond) = &self.bond {
            bond.hold(state == State::Active);
        }
    }

    fn report(&self, node: &Node) {
        node.diagnostics.announce("lifecycle", Report::ok(self.state().message().label));
    }
}
