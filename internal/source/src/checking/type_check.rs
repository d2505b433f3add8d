//! Compiles a program and gets the compiler's verdict on its signatures: in one compile, when all is well.

use crate::checking::claims::Claims;
use crate::checking::subject::CheckedKernel;
use crate::checking::trial::{Probed, ReadProgram, settle_kernels};
use crate::signatures::reader::Reading;
use crate::{Assumptions, Signatures, Spliced};
use clbake_data::{Compiled, TypeVerdict};

/// A verdict, and the signatures that it speaks of.
pub struct Judgement {
    /// Each kernel as the compiler confirmed it, or else as it was read.
    pub signatures: Signatures,
    pub verdict: TypeVerdict,
}

pub struct TypeCheck<'p> {
    read: ReadProgram<'p>,
    claims: Claims,
}

impl<'p> TypeCheck<'p> {
    pub fn new(program: &'p Spliced, options: &[String], required_extensions: &[String]) -> Self {
        let assumptions = Assumptions::new(options, required_extensions);
        // A program that cannot be read has no typed launch.
        let typical = Reading::typical(program, &assumptions).unwrap_or_default();
        let mut subjects = Vec::new();
        for kernel in &typical.signatures.kernels {
            subjects.extend(CheckedKernel::new(&typical, kernel));
        }
        let claims = Claims::new(&subjects.iter().collect::<Vec<_>>(), true);
        let read = ReadProgram {
            program,
            assumptions,
            typical,
        };
        Self { read, claims }
    }

    /// The program with its claims: it compiles to the same code, unless the compiler disagrees.
    pub fn text(&self) -> String {
        format!("{}{}", self.read.program.text(), self.claims.text)
    }

    /// The signatures as they were read, which nothing has confirmed.
    pub fn signatures(&self) -> &Signatures {
        &self.read.typical.signatures
    }

    /// The result is what `compile` gives for the program alone. There is no judgement if the
    /// compiler broke down after it had built the program.
    pub fn compile<P, E>(
        &self,
        mut compile: impl FnMut(&str) -> Compiled<P, E>,
    ) -> Result<(P, Option<Judgement>), E> {
        let mut compiled = compile(&self.text());
        let mut first_failures = None;
        if let Compiled::Rejected(_, log) = &compiled
            && self.may_be_the_claims_fault(log)
        {
            first_failures = Some(self.claims.failures(log));
            compiled = compile(self.read.program.text());
        }
        let (built, kernels) = match compiled {
            Compiled::Built(built, kernels) => (built, kernels),
            Compiled::Rejected(error, _) | Compiled::Broken(error) => return Err(error),
        };
        let kernels = kernels.unwrap_or_else(|| self.kernels_of_every_device());
        let mut probe = |text: &str| match compile(text) {
            Compiled::Built(_, kernels) => Probed::Passed(kernels),
            Compiled::Rejected(_, log) => Probed::Rejected(log),
            Compiled::Broken(_) => Probed::Broken,
        };
        let judgement = settle_kernels(&self.read, &kernels, first_failures, &mut probe);
        Ok((built, judgement))
    }

    /// It is not if the log places an error in one of the program's files, and none among the claims.
    fn may_be_the_claims_fault(&self, log: &str) -> bool {
        if self.claims.text.is_empty() {
            return false;
        }
        if Claims::are_mentioned_in(log) {
            return true;
        }
        for line in log.lines().filter(|line| line.contains("error")) {
            for word in line.split(' ') {
                if let Some((file, _)) = word.split_once(':')
                    && self.read.program.place_in_file(file, 1, 0).is_some()
                {
                    return false;
                }
            }
        }
        true
    }

    fn kernels_of_every_device(&self) -> Vec<String> {
        let kernels = self.signatures().kernels.iter();
        let certain = kernels.filter(|kernel| !kernel.optional);
        certain.map(|kernel| kernel.name.clone()).collect()
    }
}
