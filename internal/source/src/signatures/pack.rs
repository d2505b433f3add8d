//! `#pragma pack`, as clang obeys it.

use crate::Constant;
use crate::Scalar;
use crate::tokens::lexer::{Kind, Lexer, Token};

#[derive(Default)]
pub struct PragmaPack {
    /// The limit on the alignment of fields.
    pub limit: Option<u64>,
    /// Each earlier limit, with the label that it was pushed under.
    pushed: Vec<(Option<String>, Option<u64>)>,
    /// Whether another device could have another limit.
    pub varies: bool,
}

pub fn is_pack(pragma: &str) -> bool {
    Lexer::new(pragma)
        .next()
        .is_some_and(|word| word.is("pack"))
}

impl PragmaPack {
    /// A malformed pragma is ignored whole.
    pub fn obey(&mut self, pragma: &Token<'_>) {
        self.varies |= pragma.dependence.conditional || pragma.dependence.varies;
        let tokens: Vec<Token<'_>> = Lexer::new(&pragma.text).collect();
        let [_pack, open, operands @ .., close] = &tokens[..] else {
            return;
        };
        if !open.is("(") || !close.is(")") {
            return;
        }
        let mut words = Vec::new();
        let mut new_limit = None;
        for operand in operands.split(|token| token.is(",")) {
            match operand {
                _ if new_limit.is_some() => return,
                [] if operands.is_empty() => new_limit = Some(0),
                [word] if word.kind == Kind::Name => words.push(&*word.text),
                [number] => match Constant::literal(&number.text, Scalar::Double) {
                    Some(Constant::Integer(_, limit @ (0 | 1 | 2 | 4 | 8 | 16))) => {
                        new_limit = Some(limit as u64)
                    }
                    _ => return,
                },
                _ => return,
            }
        }
        match words[..] {
            [] => {}
            ["push"] => self.pushed.push((None, self.limit)),
            ["push", label] => self.pushed.push((Some(label.into()), self.limit)),
            ["pop"] => self.pop_to(self.pushed.len().checked_sub(1)),
            ["pop", label] => {
                let mut labels = self.pushed.iter().map(|(label, _)| label.as_deref());
                let index = labels.rposition(|pushed| pushed == Some(label));
                self.pop_to(index);
            }
            _ => return,
        }
        if let Some(limit) = new_limit {
            self.limit = (limit != 0).then_some(limit);
        }
    }

    fn pop_to(&mut self, index: Option<usize>) {
        if let Some(index) = index {
            self.limit = self.pushed[index].1;
            self.pushed.truncate(index);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limit_after(pragmas: &str) -> Option<u64> {
        let mut pack = PragmaPack::default();
        for text in pragmas.split("; ") {
            let token = Lexer::new("#").next().unwrap();
            pack.obey(&token.with(Kind::Pragma, format!("pack({text})")));
        }
        pack.limit
    }

    #[test]
    fn labels_and_faulty_pragmas_are_treated_as_clang_does() {
        assert_eq!(limit_after("2; push, a, 4; push, 8; pop, a"), Some(2));
        assert_eq!(limit_after("2; pop"), Some(2));
        assert_eq!(limit_after("2; push, 4; pop, other"), Some(4));
        assert_eq!(limit_after("2; push; pop, 0x8"), Some(8));
        assert_eq!(limit_after("2; 3; 32; show; push 4; 4, push"), Some(2));
        assert_eq!(limit_after("2; 0"), None);
        assert_eq!(limit_after("2; "), None);
    }
}
