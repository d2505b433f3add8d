//! Prints each finding as it comes, and the totals at the end.

use crate::arguments::Arguments;
use clbake_oracle::{Comparison, Results, Test, TestOutcome};
use std::collections::BTreeMap;
use std::time::Duration;

const MAX_LINES_PER_FINDING: usize = 4;

#[derive(Default)]
struct RouteTotals {
    same: usize,
    findings: usize,
    no_entry: usize,
    kinds: BTreeMap<String, usize>,
}

#[derive(Default)]
struct SourceTotals {
    compared: usize,
    skipped: usize,
    launches: usize,
    launches_skipped: usize,
    lines_printed: usize,
    with_expectation: usize,
    as_expected: usize,
}

pub struct Report<'a> {
    arguments: &'a Arguments,
    tests: usize,
    source: SourceTotals,
    routes: BTreeMap<&'static str, RouteTotals>,
}

impl<'a> Report<'a> {
    pub fn new(arguments: &'a Arguments, tests: usize) -> Self {
        Self {
            arguments,
            tests,
            source: SourceTotals::default(),
            routes: BTreeMap::new(),
        }
    }

    pub fn add(&mut self, test: &Test, verdict: Comparison) {
        match verdict {
            Comparison::Skipped(cause) => {
                self.source.skipped += 1;
                println!("skipped  {}: {cause}", test.name);
            }
            Comparison::Compared { source, routes } => {
                self.add_source(test, &source);
                for (route, outcome) in routes {
                    self.add_route(&test.name, route, outcome);
                }
            }
        }
    }

    fn add_source(&mut self, test: &Test, source: &Results) {
        let totals = &mut self.source;
        totals.compared += 1;
        for (index, (launch, effects)) in test.launches.iter().zip(&source.launches).enumerate() {
            let place = format!("{}, launch {} (`{}`)", test.name, index + 1, launch.kernel);
            let effects = match effects {
                Ok(effects) => effects,
                Err(cause) => {
                    totals.launches_skipped += 1;
                    println!("skipped  {place}: {cause}");
                    continue;
                }
            };
            totals.launches += 1;
            totals.lines_printed += effects.printed.len();
            if launch.expected.is_empty() {
                continue;
            }
            totals.with_expectation += 1;
            if launch.is_as_expected(&effects.memory) {
                totals.as_expected += 1;
            } else if self.arguments.verbose {
                println!("note     {place}: the bare driver does not give what piglit expects");
            }
        }
    }

    fn add_route(&mut self, name: &str, route: &'static str, outcome: TestOutcome) {
        let totals = self.routes.entry(route).or_default();
        match outcome {
            TestOutcome::Same(kind) => {
                totals.same += 1;
                if let Some(kind) = kind {
                    *totals.kinds.entry(kind).or_default() += 1;
                }
                if self.arguments.verbose {
                    println!("same     {name}, {route}");
                }
            }
            TestOutcome::NoEntry => {
                totals.no_entry += 1;
                if self.arguments.verbose {
                    println!("missing  {name}, {route}");
                }
            }
            TestOutcome::Findings(lines) => {
                totals.findings += 1;
                for line in lines.iter().take(MAX_LINES_PER_FINDING) {
                    println!("FINDING  {name}, {route}: {line}");
                }
                if lines.len() > MAX_LINES_PER_FINDING {
                    println!("         and {} more", lines.len() - MAX_LINES_PER_FINDING);
                }
            }
        }
    }

    /// Returns whether all is well.
    pub fn finish(self, took: Duration) -> bool {
        let source = &self.source;
        println!(
            "source: {} tests ran, {} skipped; {} launches ran, {} skipped; {} lines printed",
            source.compared,
            source.skipped,
            source.launches,
            source.launches_skipped,
            source.lines_printed
        );
        if source.with_expectation > 0 {
            let (met, all) = (source.as_expected, source.with_expectation);
            println!("  {met} of piglit's {all} launches gave the values that it expects");
        }
        for (route, totals) in self.routes.iter().rev() {
            print!(
                "{route}: {} same, {} with findings",
                totals.same, totals.findings
            );
            match totals.no_entry {
                0 => println!(),
                missing => println!(", {missing} missing"),
            }
            for (kind, count) in &totals.kinds {
                println!("  {count} of the kind: {kind}");
            }
        }
        let failures = self.failures();
        if failures.is_empty() {
            println!("All agree, in {took:.0?}");
        } else {
            println!("FAILED in {took:.0?}: {}", failures.join("; "));
        }
        failures.is_empty()
    }

    fn failures(&self) -> Vec<String> {
        let mut failures = Vec::new();
        let left = self.tests - self.source.compared - self.source.skipped;
        if left > 0 {
            failures.push(format!("{left} tests were not started"));
        }
        if self.source.compared == 0 {
            failures.push("nothing was compared".into());
        }
        if let Some(limit) = self.arguments.max_skipped
            && self.source.skipped > limit
        {
            failures.push(format!("more than {limit} tests were skipped"));
        }
        for (route, totals) in self.routes.iter().rev() {
            if totals.findings > 0 {
                failures.push(format!("the {route} differs from source"));
            } else if totals.same == 0 {
                failures.push(format!("there is no {route} for any test"));
            }
        }
        failures
    }
}
