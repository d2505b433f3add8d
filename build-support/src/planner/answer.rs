//! What a compiler said of one program.

use clbake_source::wire_struct;
use clbake_syntax::Verdict;

#[derive(Clone)]
pub struct Answer {
    pub verdict: Verdict,
    /// The compiler's, in rustc's style.
    pub warnings: Vec<String>,
}
wire_struct!(Answer { verdict, warnings });

impl From<Verdict> for Answer {
    fn from(verdict: Verdict) -> Self {
        Self {
            verdict,
            warnings: Vec::new(),
        }
    }
}
