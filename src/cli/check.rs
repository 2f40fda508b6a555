//! `astar-planner check`: tells how each key of a Nav2 file is supported, and whether the plugin or
//! the node suits the file.

use std::io::{self, Write};
use std::path::Path;

use serde_json::{Map, json};

use super::args::CheckArgs;
use super::error::Error;
use crate::config::{Finding, KeySupport, Level, Nav2Report, PluginSwitch, SettingsReader};

/// The keys of a file, sorted by how they are supported. The last two kinds have an explanation.
#[derive(Default)]
struct Report<'a> {
    taken: Vec<&'a str>,
    no_effect: Vec<(&'a str, &'a str)>,
    unsupported: Vec<(&'a str, &'a str)>,
    /// Why the node would not plan with the file. It is empty if it would.
    node_refusals: Vec<String>,
    plugin_switches: &'a [PluginSwitch],
}

/// Returns true if the node would plan with the file.
pub(super) fn run(args: &CheckArgs) -> Result<bool, Error> {
    let (nav2_report, node_refusals) = read_as_node(&args.nav2_params)?;
    let mut report = Report {
        node_refusals,
        plugin_switches: &nav2_report.plugin_switches,
        ..Report::default()
    };
    for Finding { key, support } in &nav2_report.findings {
        match support {
            KeySupport::Taken => report.taken.push(key),
            KeySupport::NoEffect(reason) => report.no_effect.push((key, reason)),
            KeySupport::Unsupported(_, effect) => report.unsupported.push((key, effect)),
        }
    }
    let mut out = io::stdout().lock();
    if args.json {
        report.write_json(out)?;
    } else {
        report.write_keys(&mut out)?;
        report.write_verdicts(out)?;
    }
    Ok(report.node_refusals.is_empty())
}

/// Reads the file as the node would, and prints its warnings. Also returns why the node would not
/// plan, although it has accepted each value.
fn read_as_node(file: &Path) -> Result<(Nav2Report, Vec<String>), Error> {
    let mut reader = SettingsReader::for_node(None, "planner_server");
    let quoted_name = json!(file.to_string_lossy());
    reader.add_assignment(&format!("nav2_params_file:={quoted_name}"));
    let (settings, report) = reader.finish_with_report();
    let settings = settings.with_files();
    if let Some(causes) = settings.error_causes() {
        let switches = report.plugin_switches.iter();
        let suited = switches.filter(|switch| switch.added_parameters.is_ok());
        let ids: Vec<&str> = suited.map(|switch| switch.planner_id.as_str()).collect();
        if ids.is_empty() {
            return Err(Error::Parameters(causes));
        }
        return Err(Error::Parameters(format!(
            "{causes}; the node would refuse that, but the plugin accepts the keys of {}",
            ids.join(" and ")
        )));
    }
    for (level, note) in &settings.notes {
        if *level != Level::Info {
            eprintln!("warning: {note}");
        }
    }
    let refusals = settings.node_errors().into_iter();
    Ok((report, refusals.map(|error| error.cause).collect()))
}

impl Report<'_> {
    fn write_json(&self, mut out: impl Write) -> io::Result<()> {
        let no_effect: Vec<&str> = self.no_effect.iter().map(|&(key, _)| key).collect();
        let unsupported: Vec<&str> = self.unsupported.iter().map(|&(key, _)| key).collect();
        let mut reasons = Map::new();
        for &(key, reason) in self.no_effect.iter().chain(&self.unsupported) {
            reasons.insert(key.into(), reason.into());
        }
        let mut plugin = Map::new();
        for switch in self.plugin_switches {
            let verdict = match added_lines(switch) {
                Ok(lines) => json!({"suits": true, "add": lines}),
                Err(cause) => json!({"suits": false, "reasons": [cause]}),
            };
            plugin.insert(switch.planner_id.clone(), verdict);
        }
        let object = json!({
            "taken": self.taken,
            "no_effect": no_effect,
            "unsupported": unsupported,
            "reasons": reasons,
            "plugin": plugin,
            "node": {"suits": self.node_refusals.is_empty(), "reasons": self.node_refusals},
        });
        writeln!(out, "{object}")
    }

    fn write_keys(&self, mut out: impl Write) -> io::Result<()> {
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

    fn write_verdicts(&self, mut out: impl Write) -> io::Result<()> {
        writeln!(out)?;
        for switch in self.plugin_switches {
            let id = &switch.planner_id;
            match added_lines(switch) {
                Ok(_) if switch.is_done => {
                    writeln!(out, "The plugin suits {id}, which names it already.")?;
                }
                Ok(lines) => {
                    writeln!(out, "The plugin suits {id}. Write under that id:")?;
                    writeln!(out, "    plugin: astar_planner::AStarPlanner")?;
                    if !lines.is_empty() {
                        writeln!(out, "To keep its present settings, also write:")?;
                    }
                    for line in lines {
                        writeln!(out, "    {line}")?;
                    }
                }
                Err(cause) => writeln!(out, "The plugin does not suit {id} as it is: {cause}")?,
            }
        }
        if !self.node_refusals.is_empty() {
            let causes = self.node_refusals.join("; ");
            writeln!(out, "The node would not plan with this file: {causes}")
        } else if self.unsupported.is_empty() {
            writeln!(out, "The node suits this file.")
        } else {
            writeln!(
                out,
                "The node suits this file, without its unsupported keys."
            )
        }
    }
}

/// The lines of YAML that the plugin needs beside its `plugin` line.
fn added_lines(switch: &PluginSwitch) -> Result<Vec<String>, &String> {
    let parameters = switch.added_parameters.as_ref()?.iter();
    let lines = parameters.map(|(name, value)| format!("{name}: {value}"));
    Ok(lines.collect())
}
