//! What was found on one device, fit to be shown to strangers.

use super::privacy::scrub;
use clbake_entry::Device;
use clbake_oracle::{Comparison, TestOutcome};
use serde::Serialize;
use std::fmt;

/// How many lines of a list the text has. The JSON has all.
const MAX_LINES: usize = 12;
const MAX_LINE_LENGTH: usize = 240;

#[derive(Serialize)]
pub struct DeviceReport {
    device: String,
    version: String,
    /// The names of those that change the driver's code. Their values may be private.
    variables: Vec<String>,
    pub offline_compiler: Option<String>,
    routes: Vec<RouteTotals>,
    /// What could not be compared, and why.
    skipped: Vec<String>,
    findings: Vec<String>,
    /// A cause in the machine's set-up, with its remedy. It makes no result wrong.
    pub slow_start: Option<String>,
}

#[derive(Default, Serialize)]
struct RouteTotals {
    route: &'static str,
    same: usize,
    different: usize,
    /// Of the entries that served.
    kinds: Vec<String>,
}

impl DeviceReport {
    pub fn new(device: &Device) -> Self {
        Self {
            device: scrub(&device.to_string()),
            version: scrub(device.identity.get("device version")),
            variables: device.code_variables.clone(),
            offline_compiler: None,
            routes: Vec::new(),
            skipped: Vec::new(),
            findings: Vec::new(),
            slow_start: None,
        }
    }

    pub fn add_finding(&mut self, text: &str) {
        self.findings.push(scrub(text));
    }

    pub fn add(&mut self, test: &str, verdict: Comparison, left_out: &[String]) {
        let routes = match verdict {
            Comparison::Skipped(cause) => {
                return self
                    .skipped
                    .push(scrub(&format!("{test}: from source, {cause}")));
            }
            Comparison::Compared { routes, .. } => routes,
        };
        for cause in left_out {
            self.skipped.push(scrub(&format!("{test}: {cause}")));
        }
        for (route, outcome) in routes {
            let totals = self.totals(route);
            match outcome {
                TestOutcome::Same(kind) => {
                    totals.same += 1;
                    if let Some(kind) = kind.as_deref().map(scrub)
                        && !totals.kinds.contains(&kind)
                    {
                        totals.kinds.push(kind);
                    }
                }
                TestOutcome::Findings(lines) => {
                    totals.different += 1;
                    for line in lines {
                        self.add_finding(&format!("{test}, {route}: {line}"));
                    }
                }
                TestOutcome::NoEntry => {}
            }
        }
    }

    fn totals(&mut self, route: &'static str) -> &mut RouteTotals {
        let known = self.routes.iter().position(|totals| totals.route == route);
        let index = known.unwrap_or(self.routes.len());
        if known.is_none() {
            self.routes.push(RouteTotals {
                route,
                ..RouteTotals::default()
            });
        }
        &mut self.routes[index]
    }

    /// A device on which nothing ran has proved nothing.
    pub fn is_well(&self) -> bool {
        self.findings.is_empty() && !self.routes.is_empty()
    }
}

impl fmt::Display for DeviceReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n  {:<18} {}", self.device, "version", self.version)?;
        if !self.variables.is_empty() {
            write!(f, "\n  {:<18} {}", "variables", self.variables.join(", "))?;
        }
        if let Some(compiler) = &self.offline_compiler {
            write!(f, "\n  {:<18} {compiler}", "offline compiler")?;
        }
        for RouteTotals {
            route,
            same,
            different,
            kinds,
        } in &self.routes
        {
            write!(
                f,
                "\n  {route:<18} {same} of {} as from source",
                same + different
            )?;
            if !kinds.is_empty() {
                write!(f, " ({})", kinds.join("; "))?;
            }
        }
        list(f, "skipped", &self.skipped)?;
        list(f, "FINDING", &self.findings)?;
        list(f, "SLOW START", self.slow_start.as_slice())?;
        if self.routes.is_empty() {
            write!(f, "\n  FINDING: nothing could be compared")?;
        }
        Ok(())
    }
}

fn list(f: &mut fmt::Formatter<'_>, label: &str, lines: &[String]) -> fmt::Result {
    for line in lines.iter().take(MAX_LINES) {
        write!(f, "\n  {label}: {line:.MAX_LINE_LENGTH$}")?;
    }
    if lines.len() > MAX_LINES {
        write!(
            f,
            "\n  {label}: {} more, which --json lists",
            lines.len() - MAX_LINES
        )?;
    }
    Ok(())
}
