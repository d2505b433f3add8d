//! Makes one warning of those that several compilers give for one cause.

use clbake_coverage::listed;
use std::collections::{BTreeMap, BTreeSet};

/// By the text before and after the compiler's name, where a warning has that.
#[derive(Default)]
pub struct Warnings(BTreeMap<(String, String), Vec<String>>);

impl Warnings {
    pub fn add(&mut self, compiler: &str, warnings: &[String]) {
        for warning in warnings {
            let warning = without_flag(warning);
            let Some((before, after)) = warning.split_once(compiler) else {
                self.0.entry((warning, String::new())).or_default();
                continue;
            };
            let compilers = self.0.entry((before.into(), after.into())).or_default();
            if !compilers.iter().any(|known| known == compiler) {
                compilers.push(compiler.into());
            }
        }
    }

    pub fn merged(self) -> BTreeSet<String> {
        let all = self.0.into_iter();
        all.map(|((before, after), compilers)| format!("{before}{}{after}", listed(&compilers)))
            .collect()
    }
}

/// Only some compilers end the message with such as ` [-Wunused]`.
fn without_flag(warning: &str) -> String {
    let (message, place) = warning.split_at(warning.find('\n').unwrap_or(warning.len()));
    match message.rsplit_once(" [-W") {
        Some((message, flag)) if flag.ends_with(']') => format!("{message}{place}"),
        _ => warning.into(),
    }
}
