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
    pub fn label(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn transitions(self) -> impl Iterator<Item = &'static Transition> {
        Transition::ALL
            .iter()
            .filter(move |transition| transition.from == self)
    }
}

pub struct Transition {
    pub id: u8,
    pub label: &'static str,
    pub from: State,
    pub through: State,
    /// The id of the step from `through` to `to`.
    pub success_id: u8,
    pub to: State,
}

impl Transition {
    pub const ALL: [Self; 7] = [
        Self::new(
            1,
            "configure",
            [State::Unconfigured, State::Configuring, State::Inactive],
            10,
        ),
        Self::new(
            2,
            "cleanup",
            [State::Inactive, State::CleaningUp, State::Unconfigured],
            20,
        ),
        Self::new(
            3,
            "activate",
            [State::Inactive, State::Activating, State::Active],
            30,
        ),
        Self::new(
            4,
            "deactivate",
            [State::Active, State::Deactivating, State::Inactive],
            40,
        ),
        Self::new(
            5,
            "shutdown",
            [State::Unconfigured, State::ShuttingDown, State::Finalized],
            50,
        ),
        Self::new(
            6,
            "shutdown",
            [State::Inactive, State::ShuttingDown, State::Finalized],
            50,
        ),
        Self::new(
            7,
            "shutdown",
            [State::Active, State::ShuttingDown, State::Finalized],
            50,
        ),
    ];

    const fn new(
        id: u8,
        label: &'static str,
        [from, through, to]: [State; 3],
        success_id: u8,
    ) -> Self {
        Self {
            id,
            label,
            from,
            through,
            success_id,
            to,
        }
    }
}
