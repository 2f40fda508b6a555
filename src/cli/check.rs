//! `astar-planner check`: what becomes of each key of a Nav2 file.

use std::io::{self, Write};
use std::path::Path;

use serde_json::{Map, json};

use super::error::Error;
use crate::config::Level;
use crate::config::{Finding, KeySupport, SettingsReader};

/// True if nothing is unsupported.
pub(super) fn check(file: &Path, as_json: bool) -> Result<bool, Error> {
    let mut reader = SettingsReader::for_node(None, "planner_server");
    reader.add_assignment(&format!(
        "nav2_params_file:={}",
        json!(file.to_string_lossy())
    ));
    let (settings, findings) = reader.finish_with_findings();
    if let Some(causes) = settings
        .errors
        .into_iter()
        .map(|refusal| refusal.cause)
        .reduce(|all, next| format!("{all}; {next}"))
    {
        return Err(Error::Parameters(causes));
    }
    for (_, note) in settings
        .notes
        .iter()
        .filter(|(level, _)| *level != Level::Info)
    {
        eprintln!("warning: {note}");
    }

    let mut groups = [
        ("taken", Vec::new()),
        ("no effect", Vec::new()),
        ("unsupported", Vec::new()),
    ];
    for Finding { key, support } in &findings {
        match support {
            KeySupport::Taken => groups[0].1.push((key, "")),
            KeySupport::NoEffect(reason) => groups[1].1.push((key, *reason)),
            KeySupport::Unsupported(_, effect) => groups[2].1.push((key, effect.as_str())),
        }
    }
    let (mut out, [taken, idle, unsupported]) =
        (io::stdout().lock(), groups.each_ref().map(|(_, keys)| keys));
    if as_json {
        let keys = |group: &[(&String, &str)]| {
            group
                .iter()
                .map(|(key, _)| (*key).clone())
                .collect::<Vec<_>>()
        };
        let reasons: Map<_, _> = idle
            .iter()
            .chain(unsupported)
            .map(|&(key, why)| (key.clone(), why.into()))
            .collect();
        writeln!(
            out,
            "{}",
            json!({"taken": keys(taken), "no_effect": keys(idle), "unsupported": keys(unsupported), "reasons": reasons})
        )?;
    } else {
        for (title, (key, why)) in groups
            .iter()
            .flat_map(|(title, keys)| keys.iter().map(move |key| (title, key)))
        {
            writeln!(
                out,
                "{title:<12} {key}{}{why}",
                if why.is_empty() { "" } else { ": " }
            )?;
        }
        writeln!(
            out,
            "{} taken, {} with no effect, {} unsupported",
            taken.len(),
            idle.len(),
            unsupported.len()
        )?;
    }
    Ok(unsupported.is_empty())
}
