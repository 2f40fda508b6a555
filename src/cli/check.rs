//! `astar-planner check`: tells how each key of a Nav2 file is supported.

use std::io::{self, Write};
use std::path::Path;

use serde_json::{Map, json};

use super::args::CheckArgs;
use super::error::Error;
use crate::config::{Finding, KeySupport, Level, SettingsReader};

/// The keys of a file, sorted by how they are supported. The last two kinds have an explanation.
#[derive(Default)]
struct Report<'a> {
    taken: Vec<&'a str>,
    no_effect: Vec<(&'a str, &'a str)>,
    unsupported: Vec<(&'a str, &'a str)>,
}

/// Returns true if no key is unsupported.
pub(super) fn run(args: &CheckArgs) -> Result<bool, Error> {
    let findings = read_findings(&args.nav2_params)?;
    let mut report = Report::default();
    for Finding { key, support } in &findings {
        match support {
            KeySupport::Taken => report.taken.push(key),
            KeySupport::NoEffect(reason) => report.no_effect.push((key, reason)),
            KeySupport::Unsupported(_, effect) => report.unsupported.push((key, effect)),
        }
    }
    let out = io::stdout().lock();
    if args.json {
        report.write_json(out)?;
    } else {
        report.write_text(out)?;
    }
    Ok(report.unsupported.is_empty())
}

/// Reads the file as the node would, and prints its warnings.
fn read_findings(file: &Path) -> Result<Vec<Finding>, Error> {
    let mut reader = SettingsReader::for_node(None, "planner_server");
    let quoted_name = json!(file.to_string_lossy());
    reader.add_assignment(&format!("nav2_params_file:={quoted_name}"));
    let (settings, findings) = reader.finish_with_findings();
    if !settings.errors.is_empty() {
        let causes: Vec<String> = settings
            .errors
            .into_iter()
            .map(|error| error.cause)
            .collect();
        return Err(Error::Parameters(causes.join("; ")));
    }
    for (level, note) in &settings.notes {
        if *level != Level::Info {
            eprintln!("warning: {note}");
        }
    }
    Ok(findings)
}

impl Report<'_> {
    fn write_json(&self, mut out: impl Write) -> io::Result<()> {
        let no_effect: Vec<&str> = self.no_effect.iter().map(|&(key, _)| key).collect();
        let unsupported: Vec<&str> = self.unsupported.iter().map(|&(key, _)| key).collect();
        let mut reasons = Map::new();
        for &(key, reason) in self.no_effect.iter().chain(&self.unsupported) {
            reasons.insert(key.into(), reason.into());
        }
        let object = json!({
            "taken": self.taken,
            "no_effect": no_effect,
            "unsupported": unsupported,
            "reasons": reasons,
        });
        writeln!(out, "{object}")
    }

    fn write_text(&self, mut out: impl Write) -> io::Result<()> {
        for key in &self.taken {
            writeln!(out, "taken        {key}")?;
        }
        for (key, reason) in &self.no_effect {
            writeln!(out, "no effect    {key}: {reason}")?;
        }
        for (key, effect) in &self.unsupported {
            writeln!(out, "unsupported  {key}: {effect}")?;
        }
        writeln!(
            out,
            "{} taken, {} with no effect, {} unsupported",
            self.taken.len(),
            self.no_effect.len(),
            self.unsupported.len()
        )
    }
}
