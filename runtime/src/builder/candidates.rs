//! The candidates of a tuned program, and the first of them that does not drop out.

use super::Builder;
use crate::request::Request;
use crate::{Error, ErrorKind, Program, launch, load};
use clbake_source::Define;

/// The tuned defines that the caller has not set.
pub(crate) type Candidate = Vec<(&'static str, &'static str)>;
/// Gives a builder's request for each device that is to be loaded.
pub(crate) type Requests<'a> = &'a dyn Fn(&Builder) -> Result<Vec<Request>, Error>;

pub(crate) fn describe_candidate(candidate: &Candidate) -> String {
    let values = candidate
        .iter()
        .map(|(head, value)| format!("{head}={value}"));
    Vec::from_iter(values).join(", ")
}

impl Builder {
    pub(super) fn pin(&mut self, define: &Define) {
        self.left_to_tuning
            .retain(|head| head.split('(').next() != Some(define.name()));
    }

    /// Those that agree with the tuned defines that the caller has set, or else all.
    pub(crate) fn candidates(&self) -> Vec<Candidate> {
        let is_open = |(head, _): &(&str, &str)| self.left_to_tuning.contains(head);
        let agrees =
            |define: &(&str, &str)| is_open(define) || self.defines().any(|own| own == *define);
        let declared = self.declaration.map_or(&[][..], |known| known.candidates);
        let has_match = declared.iter().any(|row| row.iter().all(agrees));
        let mut candidates: Vec<Candidate> = Vec::new();
        for row in declared
            .iter()
            .filter(|row| !has_match || row.iter().all(agrees))
        {
            let candidate = Vec::from_iter(row.iter().copied().filter(is_open));
            if !candidates.contains(&candidate) {
                candidates.push(candidate);
            }
        }
        candidates
    }

    pub(crate) fn with_candidate(&self, candidate: &Candidate) -> Self {
        let define = |builder: Self, (head, value): &(&str, &str)| builder.define(head, value);
        candidate.iter().fold(self.clone(), define)
    }

    /// The error says whether it has dropped out.
    pub(crate) fn load_candidate(
        &self,
        candidate: &Candidate,
        requests: Requests<'_>,
    ) -> Result<Program, Error> {
        let builder = self.with_candidate(candidate);
        let requests = requests(&builder)?;
        for request in &requests {
            if let Some(cause) = load::known_dropout(request) {
                builder.note_load(request);
                return Err(Error::new(ErrorKind::Unsupported, cause).dropout());
            }
        }
        let program = builder.load_requests(requests)?;
        if let Some(declaration) = self.declaration {
            launch::check_limits(&program, declaration)?;
        }
        Ok(program)
    }

    /// The program itself, unless any of it is left to tuning.
    pub(super) fn load_reference(&self, requests: Requests<'_>) -> Result<Program, Error> {
        if self.left_to_tuning.is_empty() {
            return self.load_requests(requests(self)?);
        }
        let mut first: Option<Error> = None;
        for candidate in &self.candidates() {
            match self.load_candidate(candidate, requests) {
                Err(error) if error.is_dropout() => {
                    first.get_or_insert_with(|| self.all_dropped_out(candidate, error));
                }
                loaded => return loaded,
            }
        }
        Err(first.unwrap_or_else(|| Error::input("the program has no candidate")))
    }

    pub(crate) fn all_dropped_out(&self, first: &Candidate, error: Error) -> Error {
        let (name, first) = (&self.name, describe_candidate(first));
        error.reworded(|cause| {
            format!("every candidate of `{name}` drops out. With {first}: {cause}")
        })
    }
}
