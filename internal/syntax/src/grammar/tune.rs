//! The field `tune`: `{ A: [1, 2], B: [3, 4] }`, or a list of such rows.

use super::defines::{Axis, axes, combinations};
use super::items::Mistakes;
use clbake_source::{Define, Defines};
use proc_macro2::Span;
use syn::parse::ParseStream;
use syn::{Error, Result, token};

const MAX_CANDIDATES: usize = 64;

#[derive(Default)]
pub struct TuneSyntax {
    /// With their places in the first row.
    pub names: Vec<(String, Span)>,
    pub candidates: Vec<Defines>,
}

impl TuneSyntax {
    pub fn parse(input: ParseStream<'_>, mistakes: &mut Mistakes) -> Result<Self> {
        let span = input.span();
        let row = |input: ParseStream<'_>, mistakes: &mut Mistakes| {
            Ok((input.span(), axes(input, mistakes)?))
        };
        let rows = if input.peek(token::Bracket) {
            mistakes.list(input, "[{ WIDTH: 32, ROWS: 4 }]", row)?
        } else {
            vec![row(input, mistakes)?]
        };
        let mut tune = Self::default();
        for (span, axes) in &rows {
            tune.add_row(*span, axes)?;
        }
        if tune.candidates.len() < 2 {
            let message = "`tune` needs at least two candidates, as in `tune: { WIDTH: [32, 64] }`";
            return Err(Error::new(span, message));
        }
        Ok(tune)
    }

    fn add_row(&mut self, span: Span, axes: &[Axis]) -> Result<()> {
        let mut names: Vec<(String, Span)> = Vec::new();
        for axis in axes {
            if names.iter().any(|(name, _)| name == axis.name()) {
                return Err(Error::new(
                    axis.span,
                    format!("`{}` is given twice", axis.name()),
                ));
            }
            names.push((axis.name().into(), axis.span));
        }
        if self.candidates.is_empty() {
            self.names = names;
        } else if names.len() != self.names.len() || !names.iter().all(|(name, _)| self.has(name)) {
            let first = Vec::from_iter(self.names.iter().map(|(name, _)| &**name));
            let message = format!(
                "every row of `tune` must give the same names: `{}`",
                first.join("`, `")
            );
            return Err(Error::new(span, message));
        }
        let mixes = combinations(&Vec::from_iter(axes));
        let Some(mixes) =
            mixes.filter(|mixes| self.candidates.len() + mixes.len() <= MAX_CANDIDATES)
        else {
            let message = format!(
                "`tune` makes more than {MAX_CANDIDATES} candidates; list fewer values, or rows of those that go together"
            );
            return Err(Error::new(span, message));
        };
        for mix in mixes {
            if self.candidates.contains(&mix) {
                let values = mix
                    .iter()
                    .map(|define| format!("{}={}", define.head(), define.value()));
                let message = format!(
                    "the candidate {} is given twice",
                    Vec::from_iter(values).join(", ")
                );
                return Err(Error::new(span, message));
            }
            let first = self.candidates.first().unwrap_or(&mix);
            let differs = |(first, own): &(&Define, &Define)| first.head() != own.head();
            if let Some((first, own)) = first.iter().zip(mix.iter()).find(differs) {
                let (first, own) = (first.head(), own.head());
                let message = format!(
                    "every row of `tune` must give the same parameters: `{first}`, not `{own}`"
                );
                return Err(Error::new(span, message));
            }
            self.candidates.push(mix);
        }
        Ok(())
    }

    pub fn has(&self, name: &str) -> bool {
        self.names.iter().any(|(known, _)| known == name)
    }

    /// Whether its value is an `int` in every candidate.
    pub fn is_number(&self, name: &str) -> bool {
        let defines = self.candidates.iter().flat_map(Defines::iter);
        let mut own = defines.filter(|define| define.name() == name);
        own.all(|define| define.head() == name && define.value().parse::<i32>().is_ok())
    }
}
