//! The states of a managed node, with the ids and labels of `lifecycle_msgs`.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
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

impl State {
    /// A managed node waits for its lifecycle manager. Any other node is active from the start.
    pub(crate) fn initial(is_managed: bool) -> Self {
        if is_managed {
            Self::Unconfigured
        } else {
            Self::Active
        }
    }

    pub fn label(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn transitions(self) -> impl Iterator<Item = &'static Transition> {
        Transition::ALL
            .iter()
            .filter(move |transition| transition.from == self)
    }

    /// The transition from this state that has this label or, if the label is empty, this id.
    pub(crate) fn find_transition(self, id: u8, label: &str) -> Option<&'static Transition> {
        if label.is_empty() {
            self.transitions().find(|transition| transition.id == id)
        } else {
            self.transitions()
                .find(|transition| transition.label == label)
        }
    }
}

pub struct Transition {
    pub id: u8,
    pub label: &'static str,
    pub from: State,
    /// The state that the node is in while it makes the transition.
    pub through: State,
    /// The id of the step from `through` to `to`.
    pub success_id: u8,
    pub to: State,
}

impl Transition {
    pub const ALL: [Self; 7] = [
        Self {
            id: 1,
            label: "configure",
            from: State::Unconfigured,
            through: State::Configuring,
            success_id: 10,
            to: State::Inactive,
        },
        Self {
            id: 2,
            label: "cleanup",
            from: State::Inactive,
            through: State::CleaningUp,
            success_id: 20,
            to: State::Unconfigured,
        },
        Self {
            id: 3,
            label: "activate",
            from: State::Inactive,
            through: State::Activating,
            success_id: 30,
            to: State::Active,
        },
        Self {
            id: 4,
            label: "deactivate",
            from: State::Active,
            through: State::Deactivating,
            success_id: 40,
            to: State::Inactive,
        },
        Self {
            id: 5,
            label: "shutdown",
            from: State::Unconfigured,
            through: State::ShuttingDown,
            success_id: 50,
            to: State::Finalized,
        },
        Self {
            id: 6,
            label: "shutdown",
            from: State::Inactive,
            through: State::ShuttingDown,
            success_id: 50,
            to: State::Finalized,
        },
        Self {
            id: 7,
            label: "shutdown",
            from: State::Active,
            through: State::ShuttingDown,
            success_id: 50,
            to: State::Finalized,
        },
    ];
}
