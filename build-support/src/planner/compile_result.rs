//! What a compiler said of one program.

use clbake_coverage::Verdict;
use clbake_coverage::group_limit::GroupLimit;
use clbake_data::wire::Wire;
use clbake_entry::Header;

/// Starts every stored result. Change it when the rules change by which a compiler's words become
/// a verdict: earlier results then do not decode, and are asked for again.
const RULES: [u8; 8] = *b"rules 5\n";

#[derive(Clone)]
pub struct CompileResult {
    pub verdict: Verdict,
    /// The compiler's, in rustc's style.
    pub warnings: Vec<String>,
    pub groups: Vec<GroupLimit>,
    /// The oldest driver that takes its entry, if that is an offline one.
    pub least_driver: String,
}

impl CompileResult {
    /// That of a compiler which made an entry with this header.
    pub fn of_entry(header: &Header) -> Self {
        Self {
            groups: GroupLimit::all_of(header),
            least_driver: header.reach.least_driver().into(),
            ..Ok(None).into()
        }
    }
}

impl Wire for CompileResult {
    fn put(&self, out: &mut Vec<u8>) {
        RULES.put(out);
        self.verdict.put(out);
        self.warnings.put(out);
        self.groups.put(out);
        self.least_driver.put(out);
    }

    fn take(input: &mut &[u8]) -> Option<Self> {
        *input = input.strip_prefix(&RULES)?;
        Some(Self {
            verdict: Wire::take(input)?,
            warnings: Wire::take(input)?,
            groups: Wire::take(input)?,
            least_driver: Wire::take(input)?,
        })
    }
}

impl From<Verdict> for CompileResult {
    fn from(verdict: Verdict) -> Self {
        Self {
            verdict,
            warnings: Vec::new(),
            groups: Vec::new(),
            least_driver: String::new(),
        }
    }
}
