//! Says how a program differs from the nearest of its name in a bundle.

use super::{Bundle, BundledProgram};
use clbake_source::{Define, Defines, Recording, Tree};
use std::collections::BTreeSet;
use std::fmt;

/// More differences than this are counted, not named.
const MAX_NAMED: usize = 4;
/// Of a line that is quoted.
const MAX_CHARACTERS: usize = 80;

/// A program that its bundles lack. They are searched only when it is displayed, which a load that
/// the cache then serves seldom asks for.
pub struct MissingProgram {
    pub bundles: Vec<Bundle>,
    pub vendor: Option<&'static str>,
    /// As the device would get it. Of generated text, it tells only whether there is any.
    pub program: Recording,
}

/// In words, and with how many lines or values it concerns.
type Difference = (String, usize);

impl fmt::Display for MissingProgram {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = &self.program.name;
        let programs = self.bundles.iter().flat_map(|bundle| bundle.0.programs);
        let namesakes = programs.filter(|program| program.name == name);
        let nearest = namesakes
            .filter_map(BundledProgram::recording)
            .map(|recorded| (self.differences(&recorded), recorded))
            .min_by_key(|(differences, _)| differences.iter().map(|one| one.1).sum::<usize>());
        let Some((differences, recorded)) = nearest else {
            return write!(f, "it has none named `{name}`");
        };
        write!(f, "against the nearest, {}", recorded.file_name())?;
        for (place, (difference, _)) in differences.iter().take(MAX_NAMED).enumerate() {
            write!(f, "{} {difference}", if place == 0 { ':' } else { ';' })?;
        }
        match differences.len().saturating_sub(MAX_NAMED) {
            0 => Ok(()),
            more => write!(f, "; and {more} more"),
        }
    }
}

impl MissingProgram {
    fn differences(&self, recorded: &Recording) -> Vec<Difference> {
        let wanted = &self.program;
        let (defines, options) = recorded.settings_for(self.vendor);
        let mut found = Vec::new();
        let mut compare = |what: &str, now: Vec<String>, then: Vec<String>| {
            if now != then {
                found.push((format!("{what} are {now:?}, not {then:?}"), 1));
            }
        };
        compare("the options", wanted.options.clone(), options);
        compare("the key parts", key_parts(wanted), key_parts(recorded));
        let (now, then) = (&wanted.tree, &recorded.tree);
        compare("the sources", sources(wanted), sources(recorded));
        compare(
            "the include folders",
            now.include_dirs.clone(),
            then.include_dirs.clone(),
        );
        compare(
            "the ignored includes",
            now.ignored.clone(),
            then.ignored.clone(),
        );
        found.extend(of_defines(&wanted.defines, &defines));
        found.extend(of_files(now, then));
        found
    }
}

fn key_parts(program: &Recording) -> Vec<String> {
    let parts = program.key_parts.iter();
    parts
        .map(|(tag, bytes)| Recording::spell_key_part(*tag, bytes))
        .collect()
}

fn sources(program: &Recording) -> Vec<String> {
    let mut sources = program.tree.sources.clone();
    sources.extend(program.generated.as_ref().map(|_| "source_on_miss".into()));
    sources
}

fn of_defines(now: &Defines, then: &Defines) -> Vec<Difference> {
    let mut heads = BTreeSet::new();
    heads.extend(now.iter().chain(then.iter()).map(Define::head));
    let mut found = Vec::new();
    for head in heads {
        let [now, then] =
            [now, then].map(
                |defines| match defines.iter().find(|define| define.head() == head) {
                    Some(define) => format!("`{}`", define.value()),
                    None => "undefined".into(),
                },
            );
        if now != then {
            found.push((format!("the define `{head}` is {now}, not {then}"), 1));
        }
    }
    found
}

fn of_files(now: &Tree, then: &Tree) -> Vec<Difference> {
    let mut names = BTreeSet::new();
    names.extend(
        now.files
            .keys()
            .chain(then.files.keys())
            .map(String::as_str),
    );
    let mut found = Vec::new();
    for name in names {
        match (now.files.get(name), then.files.get(name)) {
            (Some(now), Some(then)) => found.extend(of_texts(name, &now.text, &then.text)),
            (Some(new), None) => {
                found.push((format!("`{name}` is new"), 1 + new.text.lines().count()))
            }
            (None, Some(old)) => {
                found.push((format!("`{name}` is gone"), 1 + old.text.lines().count()))
            }
            (None, None) => {}
        }
    }
    found
}

fn of_texts(name: &str, now: &str, then: &str) -> Option<Difference> {
    let [now, then] = [now, then].map(|text| Vec::from_iter(text.split('\n')));
    let mut differing =
        (0..now.len().max(then.len())).filter(|line| now.get(*line) != then.get(*line));
    let first = differing.next()?;
    let [now, then] = [now.get(first), then.get(first)];
    // Generated lines can be long, so the quote starts shortly before the difference.
    let pairs = now.unwrap_or(&"").chars().zip(then.unwrap_or(&"").chars());
    let equal = pairs.take_while(|(a, b)| a == b).count();
    let start = equal.saturating_sub(MAX_CHARACTERS / 2);
    let [now, then] = [now, then].map(|line| match line {
        Some(line) => format!(
            "`{}`",
            String::from_iter(line.chars().skip(start).take(MAX_CHARACTERS))
        ),
        None => "past the end".into(),
    });
    let words = format!("line {} of `{name}` has {now}, not {then}", first + 1);
    Some((words, 1 + differing.count()))
}
