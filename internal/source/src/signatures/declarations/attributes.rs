//! GNU attributes, as far as they bear on layouts and launches.

use super::parser::{Attributes, Parser};
use crate::tokens::lexer::Token;

impl<'p, 'a> Parser<'p, 'a> {
    /// Adds any attributes that come next to `found`.
    pub fn attributes(&mut self, found: &mut Attributes) -> Option<()> {
        while self.eat("__attribute__") || self.eat("__attribute") {
            let [_, list @ .., _] = self.bracketed()? else {
                return None;
            };
            self.within(list, |parser| {
                while !parser.tokens.is_empty() {
                    if !parser.eat(",") {
                        parser.attribute(found)?;
                    }
                }
                Some(())
            })?;
        }
        Some(())
    }

    fn attribute(&mut self, found: &mut Attributes) -> Option<()> {
        let name = self.name()?.trim_matches('_');
        let operands = if self.peek() == "(" {
            self.bracketed()?
        } else {
            &[]
        };
        match name {
            "packed" => found.packing.packed = true,
            "aligned" => match self.numbers(operands).as_deref() {
                Some(&[align]) if align.is_power_of_two() => {
                    found.packing.aligned = found.packing.aligned.max(Some(align));
                }
                _ => found.unknown_layout = true,
            },
            "ext_vector_type" => match self.numbers(operands).as_deref() {
                Some(&[lanes]) => found.lanes = Some(lanes),
                _ => found.unknown_layout = true,
            },
            "reqd_work_group_size" => {
                if let Some(&[x, y, z]) = self.numbers(operands).as_deref()
                    && ![x, y, z].contains(&0)
                {
                    found.work_group = Some([x as usize, y as usize, z as usize]);
                }
            }
            "vector_size" | "mode" | "address_space" => found.unknown_layout = true,
            _ => {}
        }
        Some(())
    }

    fn numbers(&mut self, operands: &'p [Token<'a>]) -> Option<Vec<u64>> {
        let mut numbers = Vec::new();
        for operand in operands.split(|token| token.is(",")) {
            numbers.push(self.layout_number(operand)?.try_into().ok()?);
        }
        Some(numbers)
    }
}
