//! An audit at a glance: a line for each program, and a column for each vendor.

use crate::audit::{Audit, Gap, Row};
use crate::names::{VENDOR_NAMES, is_ptx, vendor_of};

/// The heading of the entries that were made for one device.
const DEVICES: &str = "devices";
/// More targets than this end a cell with an ellipsis.
const MAX_NAMED: usize = 2;
/// More combinations than this that fare alike are counted, even where others fare otherwise.
const MAX_LINES_ALIKE: usize = 4;
const GUTTER: usize = 3;

fn column_of(id: &str) -> &str {
    vendor_of(id).unwrap_or(DEVICES)
}

impl Audit {
    /// With no line end after it. The combinations of a program share a line if they fare alike.
    pub fn table(&self) -> String {
        let columns = self.columns();
        let heading = ["program"].iter().chain(&columns);
        let mut lines = vec![heading.map(ToString::to_string).collect::<Vec<_>>()];
        for rows in self
            .rows
            .chunk_by(|a, b| a.program() == b.program() && a.defines != b.defines)
        {
            lines.extend(lines_of(rows, &columns));
        }
        aligned(&lines)
    }

    fn columns(&self) -> Vec<&str> {
        let mut columns = Vec::new();
        for row in &self.rows {
            columns.extend(row.expected.iter().chain(&row.made).map(|id| column_of(id)));
        }
        let place = |column: &str| VENDOR_NAMES.iter().position(|name| *name == column);
        columns.sort_by_key(|column| (place(column).unwrap_or(usize::MAX), *column));
        columns.dedup();
        columns
    }
}

/// For the combinations of one program.
fn lines_of(rows: &[Row], columns: &[&str]) -> Vec<Vec<String>> {
    let mut alike: Vec<(Vec<String>, Vec<&Row>)> = Vec::new();
    for row in rows {
        let cells: Vec<String> = columns.iter().map(|column| cell(row, column)).collect();
        match alike.iter_mut().find(|(known, _)| *known == cells) {
            Some((_, members)) => members.push(row),
            None => alike.push((cells, vec![row])),
        }
    }
    let (program, all) = (rows[0].program(), rows.len());
    let mut lines = Vec::new();
    for (cells, members) in alike {
        let labels = match members.len() {
            count @ 2.. if count == all => vec![format!("{program} ({all} combinations)")],
            count if count > MAX_LINES_ALIKE => {
                vec![format!("{program} ({count} of {all} combinations)")]
            }
            _ => Vec::from_iter(
                members
                    .iter()
                    .map(|row| row.describe(&program).replace('`', "")),
            ),
        };
        for label in labels {
            lines.push([vec![label], cells.clone()].concat());
        }
    }
    lines
}

fn cell(row: &Row, column: &str) -> String {
    // PTX is no target of the user's.
    let is_counted = |id: &str| column_of(id) == column && !is_ptx(id);
    let expected = row.expected.iter().filter(|id| is_counted(id)).count();
    let gaps: Vec<&Gap> = row.gaps.iter().filter(|gap| is_counted(&gap.id)).collect();
    if expected == 0 {
        return match row.made.iter().filter(|id| is_counted(id)).count() {
            0 => "none".into(),
            count => count.to_string(),
        };
    }
    let mut text = match gaps.len() {
        0 => format!("{expected}/{expected}"),
        missing => format!("{} of {expected}", expected - missing),
    };
    let stand_ins = || gaps.iter().filter_map(|gap| gap.stand_in.as_ref());
    if stand_ins().any(|id| !is_ptx(id)) {
        text += ", an earlier cubin";
    }
    if stand_ins().any(|id| is_ptx(id)) {
        text += ", PTX";
    }
    let is_excused =
        |gap: &Gap| is_counted(&gap.id) && gap.reason.is_excuse() && gap.stand_in.is_none();
    for (reason, targets) in row.causes(is_excused) {
        text += &format!(", {} {}", targets.len(), reason.brief());
    }
    let failures = row.causes(|gap| column_of(&gap.id) == column && gap.is_failure());
    if let Some((reason, targets)) = failures.first() {
        let mut names = Vec::new();
        for target in targets.iter().take(MAX_NAMED) {
            names.push(target.strip_prefix(&format!("{column}:")).unwrap_or(target));
        }
        if targets.len() > MAX_NAMED || failures.len() > 1 {
            names.push("…");
        }
        text += &format!(": {} {}", reason.brief(), names.join(", "));
    }
    text
}

fn aligned(lines: &[Vec<String>]) -> String {
    let mut widths = vec![0; lines[0].len()];
    for line in lines {
        for (width, cell) in widths.iter_mut().zip(line) {
            *width = cell.chars().count().max(*width);
        }
    }
    let mut shown = Vec::new();
    for line in lines {
        let mut text = String::new();
        for (width, cell) in widths.iter().zip(line) {
            text += &format!("{cell:0$}", width + GUTTER);
        }
        shown.push(text.trim_end().replace(char::is_control, " "));
    }
    shown.join("\n")
}

#[cfg(test)]
mod tests {
    use crate::{Audit, Holding, Inventory, Limits, Reason, RequestedTargets};
    use clbake_data::{BuildLog, Digest, Failure};

    fn ids(text: &str) -> Vec<String> {
        text.split_whitespace().map(String::from).collect()
    }

    fn holding(defines: &str, made: &str, reasons: Vec<(Reason, Vec<String>)>) -> Holding {
        Holding {
            defines: defines.into(),
            digest: Digest::new([0; 32]),
            made: Vec::from_iter(ids(made).into_iter().map(|id| (id, Limits::default()))),
            reasons,
            doubts: Vec::new(),
            is_passed_over: false,
        }
    }

    #[test]
    fn each_kind_of_gap_shows_in_its_cell_and_only_some_are_failures() {
        let listed = ids("nvidia:sm_80 nvidia:sm_120 amd:gfx900 intel:skl intel:a intel:b intel:c");
        let all = "nvidia:compute_80 nvidia:sm_80 amd:gfx900 intel:skl";
        let mut program = Inventory {
            package: "pix".into(),
            name: "blur".into(),
            requested: RequestedTargets {
                listed: listed.clone(),
                unknown: ids("nvidia:sm_120 intel:a intel:b intel:c"),
                ..RequestedTargets::default()
            },
            combinations: vec![holding("N=1", all, vec![]), holding("N=2", all, vec![])],
            ..Inventory::default()
        };
        let mut audit = Audit::default();
        audit.add(&program, &listed);
        program.name = "sum".into();
        program.requested.accepted = ids("intel");
        let reasons = vec![
            (Reason::Devices, ids("nvidia")),
            (
                Reason::Compiler(Failure::Rejected(BuildLog {
                    text: "too large".into(),
                    ..BuildLog::default()
                })),
                ids("amd:gfx900"),
            ),
        ];
        program.combinations = vec![holding("", "intel:skl", reasons)];
        audit.add(&program, &listed);

        let table = audit.table();
        let cells = |line: &str| -> Vec<String> {
            let cells = line.split("  ").map(|cell| cell.trim().to_string());
            cells.filter(|cell| !cell.is_empty()).collect()
        };
        assert_eq!(
            Vec::from_iter(table.lines().map(|line| cells(line).join(" | "))),
            [
                "program | nvidia | amd | intel",
                "pix::blur (2 combinations) | 1 of 2, PTX | 1/1 | 1 of 4: no compiler knew a, b, …",
                "pix::sum | 0 of 2, 2 excused by `devices` | 0 of 1: rejected by gfx900 | 1 of 4, 3 accepted",
            ]
        );
        assert_eq!(
            audit.explain(|gap| gap.is_failure()),
            [
                "`pix::blur` with N=1 and `pix::blur` with N=2 have no code for intel:a, intel:b, intel:c: no compiler knew that target",
                "`pix::sum` has no code for amd:gfx900: the compiler rejected the program: too large",
            ]
        );
    }
}
