//! The figures as a table, the worst first.

use super::cost::{Cost, CostRow};
use clbake_coverage::VENDOR_NAMES;
use std::cmp::Reverse;
use std::collections::BTreeMap;

const HEADINGS: [&str; 7] = [
    "kernel",
    "target",
    "registers",
    "spilled",
    "private",
    "local",
    "largest group",
];
/// The columns before these are text.
const FIRST_NUMBER: usize = 2;
/// More targets than this on one line are counted, not named.
const MAX_NAMED: usize = 3;

type TableLine = [String; HEADINGS.len()];

/// One kernel of one combination. A vendor's own defines make that vendor's another.
fn identity(row: &CostRow) -> (&str, &str, &str) {
    (&row.program, &row.digest, &row.kernel)
}

fn vendor_place(row: &CostRow) -> usize {
    let vendor = row.target.split(':').next().filter(|_| !row.is_from_driver);
    VENDOR_NAMES
        .iter()
        .position(|name| Some(*name) == vendor)
        .unwrap_or(VENDOR_NAMES.len())
}

/// Kernels go by their worst target, and so do each one's lines.
pub fn sort(rows: &mut Vec<CostRow>) {
    let mut worst = BTreeMap::new();
    for row in rows.iter().filter(|row| !row.is_from_driver) {
        let known: &mut [u64; 3] = worst.entry(identity(row)).or_default();
        *known = row.cost.severity().max(*known);
    }
    let mut sorted = Vec::from_iter(&*rows);
    sorted.sort_by_key(|row| {
        let [spilled, private, _] = row.cost.severity();
        let own = (
            row.is_from_driver,
            Reverse((spilled, private)),
            vendor_place(row),
        );
        let name = (row.target.len(), &row.target);
        (
            Reverse(worst.get(&identity(row))),
            &row.kernel,
            &row.program,
            &row.defines,
            &row.digest,
            own,
            name,
        )
    });
    *rows = sorted.into_iter().cloned().collect();
}

/// `rows` are sorted.
pub fn table(rows: &[CostRow], is_folded: bool) -> String {
    let mut lines = vec![HEADINGS.map(String::from)];
    let groups = Vec::from_iter(rows.chunk_by(|a, b| identity(a) == identity(b)));
    let mut namesakes = BTreeMap::<&str, Vec<&CostRow>>::new();
    for group in &groups {
        namesakes
            .entry(&group[0].kernel)
            .or_default()
            .push(&group[0]);
    }
    for group in groups {
        let mut label = label(&group[0], &namesakes[&*group[0].kernel]);
        for (row, targets) in fold(group, is_folded) {
            let [registers, spilled, private, local, largest] = figures(&row.cost);
            lines.push([
                std::mem::take(&mut label),
                names(&targets),
                registers,
                spilled,
                private,
                local,
                largest,
            ]);
        }
    }
    aligned(&lines)
}

/// With as much as tells it from the other kernels of its name.
fn label(row: &CostRow, namesakes: &[&CostRow]) -> String {
    let mut parts = Vec::new();
    if namesakes.iter().any(|other| other.program != row.program) {
        parts.push(&*row.program);
    }
    let others = Vec::from_iter(
        namesakes
            .iter()
            .filter(|other| other.program == row.program && other.digest != row.digest),
    );
    let varies = |define: &&String| others.iter().any(|other| !other.defines.contains(define));
    parts.extend(row.defines.iter().filter(varies).map(String::as_str));
    if others.iter().any(|other| other.defines == row.defines) {
        parts.push(&row.digest);
    }
    match &parts[..] {
        [] => row.kernel.clone(),
        _ => format!("{} ({})", row.kernel, parts.join(", ")),
    }
}

/// Each line's first row, and all its targets. Only one vendor's targets share a line.
fn fold(rows: &[CostRow], is_folded: bool) -> Vec<(&CostRow, Vec<&str>)> {
    let mut lines: Vec<(&CostRow, Vec<&str>)> = Vec::new();
    for row in rows {
        let agrees = |first: &CostRow| {
            is_folded
                && !row.is_from_driver
                && vendor_place(first) == vendor_place(row)
                && figures(&first.cost) == figures(&row.cost)
        };
        match lines.iter_mut().find(|(first, _)| agrees(first)) {
            Some((_, targets)) => targets.push(&row.target),
            None => lines.push((row, vec![&row.target])),
        }
    }
    lines
}

fn names(targets: &[&str]) -> String {
    let mut text = String::from(targets[0]);
    if targets.len() > MAX_NAMED {
        return format!("{text} and {} more", targets.len() - 1);
    }
    for target in &targets[1..] {
        text.extend([", ", target.rsplit(':').next().unwrap_or(target)]);
    }
    text
}

fn figures(cost: &Cost) -> [String; 5] {
    let number = |value: Option<u64>| value.map(|value| value.to_string()).unwrap_or_default();
    let mut registers = number(cost.registers);
    if let Some(width) = cost.simd_width {
        registers += &format!(", SIMD{width}");
    }
    let [spilled, private, local] = [cost.spilled_bytes, cost.private_bytes, cost.local_bytes]
        .map(|value| value.map(bytes).unwrap_or_default());
    [
        registers,
        spilled,
        private,
        local,
        number(cost.largest_group),
    ]
}

fn bytes(count: u64) -> String {
    match count {
        0 => "0".into(),
        1..1024 => format!("{count} B"),
        _ if count.is_multiple_of(1024) => format!("{} KiB", count / 1024),
        _ => format!("{:.1} KiB", count as f64 / 1024.0),
    }
}

fn aligned(lines: &[TableLine]) -> String {
    let width_of = |column: usize| {
        lines
            .iter()
            .map(|line| line[column].chars().count())
            .max()
            .unwrap_or(0)
    };
    let widths = Vec::from_iter((0..HEADINGS.len()).map(width_of));
    let mut shown = Vec::new();
    for line in lines {
        let mut text = String::new();
        for (column, (cell, &width)) in line.iter().zip(&widths).enumerate() {
            text += &match column {
                ..FIRST_NUMBER => format!("{cell:<width$}  "),
                _ => format!("{cell:>width$}  "),
            };
        }
        shown.push(text.trim_end().replace(char::is_control, " "));
    }
    shown.join("\n")
}
