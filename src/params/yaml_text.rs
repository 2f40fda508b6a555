//! Parses YAML text. Files and the values of single parameters both go through here.

use serde::de::{DeserializeOwned, Error};

/// The parser's time grows with the square of the number of open brackets, so this is checked
/// first.
const MAX_OPEN_BRACKETS: usize = 1000;

pub(crate) fn parse_yaml<T: DeserializeOwned>(text: &str) -> Result<T, serde_yaml::Error> {
    let mut open_brackets = 0_usize;
    for byte in text.bytes() {
        match byte {
            b'[' | b'{' => open_brackets += 1,
            b']' | b'}' => open_brackets = open_brackets.saturating_sub(1),
            _ => {}
        }
        if open_brackets > MAX_OPEN_BRACKETS {
            let cause = format!("more than {MAX_OPEN_BRACKETS} brackets are open at once");
            return Err(serde_yaml::Error::custom(cause));
        }
    }
    serde_yaml::from_str(text)
}
