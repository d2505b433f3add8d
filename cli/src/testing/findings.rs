//! Joins Oclgrind's reports with the test, the source and the launch that each belongs to.

use super::report::OclgrindReport;
use clbake_data::Place;
use clbake_data::wire::Wire;
use clbake_driver::notes::{Note, Region};
use clbake_source::Tree;
use serde::Serialize;
use std::fmt;
use std::fs;
use std::path::Path;

/// All the reports of one fault, at one place, in one test.
#[derive(Serialize)]
pub struct Fault {
    test: Option<String>,
    /// The one whose settings the test ran with.
    vendor: Option<&'static str>,
    kernel: String,
    what: String,
    places: Vec<FoundPlace>,
    /// Of the first report.
    details: Vec<String>,
    /// The access that was farthest outside its argument, if the launch was typed.
    access: Option<String>,
    bytes_outside: Option<u64>,
    reports: usize,
    #[serde(skip)]
    first: OclgrindReport,
    /// The least and the greatest address of the reports whose launch has not ended.
    #[serde(skip)]
    unlocated: Option<(u64, u64)>,
    /// Whether a typed launch has told which program the kernel is of.
    #[serde(skip)]
    is_program_known: bool,
}

#[derive(Serialize)]
struct FoundPlace {
    file: String,
    line: usize,
    column: usize,
    text: Option<String>,
}

pub struct Faults<'a> {
    folder: &'a Path,
    vendor: Option<&'static str>,
    test: Option<String>,
    /// The names of the files of the programs that were loaded, the latest last.
    loaded: Vec<String>,
    launches: usize,
    all: Vec<Fault>,
    /// Where the current test's start.
    first_of_test: usize,
}

impl<'a> Faults<'a> {
    pub fn new(folder: &'a Path, vendor: Option<&'static str>) -> Self {
        Self {
            folder,
            vendor,
            test: None,
            loaded: Vec::new(),
            launches: 0,
            all: Vec::new(),
            first_of_test: 0,
        }
    }

    pub fn start_test(&mut self, name: String) {
        self.test = Some(name);
        self.first_of_test = self.all.len();
    }

    /// With how many typed launches ran.
    pub fn finish(self) -> (usize, Vec<Fault>) {
        (self.launches, self.all)
    }

    pub fn add_report(&mut self, report: OclgrindReport) {
        let is_same = |known: &Fault| known.has_report_like(&report);
        let place = match self.all[self.first_of_test..].iter().position(is_same) {
            Some(place) => self.first_of_test + place,
            None => {
                self.all.push(self.new_finding(&report));
                self.all.len() - 1
            }
        };
        let finding = &mut self.all[place];
        finding.reports += 1;
        if let Some(address) = report.address {
            let (least, greatest) = finding.unlocated.unwrap_or((address, address));
            finding.unlocated = Some((least.min(address), greatest.max(address)));
        }
    }

    fn new_finding(&self, report: &OclgrindReport) -> Fault {
        // A raw launch tells nothing, so its text is shown only where all programs with that kernel agree.
        let programs = self
            .loaded
            .iter()
            .filter_map(|name| program_in(self.folder, name));
        let trees = programs.filter(|(kernels, _)| kernels.contains(&report.kernel));
        Fault {
            test: self.test.clone(),
            vendor: self.vendor,
            kernel: report.kernel.clone(),
            what: report.what.clone(),
            places: places_in(report, &Vec::from_iter(trees.map(|(_, tree)| tree))),
            details: report.details.clone(),
            access: None,
            bytes_outside: None,
            reports: 0,
            first: report.clone(),
            unlocated: None,
            is_program_known: false,
        }
    }

    pub fn add_note(&mut self, note: Note) {
        match note {
            Note::Differs(_) | Note::Tried { .. } => {}
            Note::Loaded(name) if self.loaded.contains(&name) => {}
            Note::Loaded(name) => self.loaded.push(name),
            Note::Launched {
                program,
                kernel,
                regions,
            } => {
                self.launches += 1;
                for finding in self.all[self.first_of_test..]
                    .iter_mut()
                    .filter(|one| one.kernel == kernel)
                {
                    finding.locate(&regions);
                    if !finding.is_program_known
                        && let Some((_, tree)) = program_in(self.folder, &program)
                    {
                        finding.places = places_in(&finding.first, &[tree]);
                        finding.is_program_known = true;
                    }
                }
            }
        }
    }
}

/// Its kernels and its files.
fn program_in(folder: &Path, name: &str) -> Option<(Vec<String>, Tree)> {
    Wire::from_bytes(&fs::read(folder.join(name)).ok()?)
}

fn without_digits(text: &str) -> String {
    text.replace(|c: char| c.is_ascii_digit(), "")
}

fn places_in(report: &OclgrindReport, trees: &[Tree]) -> Vec<FoundPlace> {
    let mut places = Vec::new();
    for &(ref name, line, column) in &report.places {
        let files = trees.iter().filter_map(|tree| tree.files.get(name));
        let mut found = Vec::from_iter(files.map(|file| file.place(line, column)));
        found.dedup();
        let (file, text) = match <[Place; 1]>::try_from(found) {
            Ok([only]) => (only.file, Some(only.text)),
            Err(_) => (name.clone(), None),
        };
        places.push(FoundPlace {
            file,
            line,
            column,
            text,
        });
    }
    places
}

impl Fault {
    fn has_report_like(&self, report: &OclgrindReport) -> bool {
        (&self.kernel, &self.first.places) == (&report.kernel, &report.places)
            && without_digits(&self.what) == without_digits(&report.what)
    }

    /// Whether the run with the common settings has shown it, so that it is no vendor's.
    pub fn repeats(&self, other: &Self) -> bool {
        other.vendor.is_none() && self.test == other.test && self.has_report_like(&other.first)
    }

    fn locate(&mut self, regions: &[Region]) {
        let Some((least, greatest)) = self.unlocated.take() else {
            return;
        };
        for address in [least, greatest] {
            if let Some((outside, words)) = self.first.locate(address, regions)
                && Some(outside) > self.bytes_outside
            {
                (self.bytes_outside, self.access) = (Some(outside), Some(words));
            }
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, in the kernel `{}`", self.what, self.kernel)?;
        if let Some(test) = &self.test {
            write!(f, " of the test `{test}`")?;
        }
        if let Some(vendor) = self.vendor {
            write!(f, ", with {vendor}'s settings")?;
        }
        for &FoundPlace {
            ref file,
            line,
            column,
            ref text,
        } in &self.places
        {
            let file = file.clone();
            match text.clone() {
                Some(text) => write!(
                    f,
                    "\n{}",
                    Place {
                        file,
                        line,
                        column,
                        text
                    }
                )?,
                None => write!(f, "\n --> {file}:{line}:{column}")?,
            }
        }
        match &self.access {
            Some(access) if self.reports > 1 => write!(f, "\n  = note: at the worst, {access}")?,
            Some(access) => write!(f, "\n  = note: {access}")?,
            None => {}
        }
        let first = match self.reports {
            1 => String::new(),
            reports => format!("the first of {reports} reports has "),
        };
        write!(f, "\n  = note: {first}{}", self.details.join("; "))
    }
}
