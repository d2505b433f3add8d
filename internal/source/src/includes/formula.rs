//! Boolean formulas over what only a driver knows, as a binary decision diagram.
//!
//! Equal formulas are the same node, so "never" and "always" are seen at once. Where a result would
//! take too much work, it becomes a new unknown, which loses knowledge and is never wrong.

use std::collections::HashMap;

const MAX_STEPS_PER_RESULT: usize = 200;
const MAX_STEPS: usize = 1_000_000;
/// Enough for a result that only puts one unknown on top of another formula.
const MIN_STEPS_PER_RESULT: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Formula(usize);

impl Formula {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);

    pub fn constant(value: bool) -> Self {
        if value { Self::TRUE } else { Self::FALSE }
    }
}

#[derive(Clone, Copy)]
struct Decision {
    /// The newest unknown in the formula. The constants have 0.
    unknown: usize,
    if_true: Formula,
    if_false: Formula,
    /// The value, if each unknown has its expected one.
    expected: Option<bool>,
}

pub struct Formulas {
    nodes: Vec<Decision>,
    /// By unknown.
    expected: Vec<Option<bool>>,
    existing: HashMap<(usize, Formula, Formula), Formula>,
    results: HashMap<[Formula; 3], Formula>,
    steps: usize,
}

impl Formulas {
    pub fn new() -> Self {
        let constant = |value: bool| Decision {
            unknown: 0,
            if_true: Formula::constant(value),
            if_false: Formula::constant(value),
            expected: Some(value),
        };
        Self {
            nodes: vec![constant(false), constant(true)],
            expected: vec![None],
            existing: HashMap::new(),
            results: HashMap::new(),
            steps: 0,
        }
    }

    /// A new unknown, with the value that nearly all drivers give it, if there is one.
    pub fn unknown(&mut self, expected: Option<bool>) -> Formula {
        self.expected.push(expected);
        self.node(self.expected.len() - 1, Formula::TRUE, Formula::FALSE)
    }

    pub fn expected(&self, formula: Formula) -> Option<bool> {
        self.nodes[formula.0].expected
    }

    pub fn not(&mut self, formula: Formula) -> Formula {
        self.choose(formula, Formula::FALSE, Formula::TRUE)
    }

    pub fn and(&mut self, first: Formula, second: Formula) -> Formula {
        self.choose(first, second, Formula::FALSE)
    }

    pub fn and_not(&mut self, first: Formula, second: Formula) -> Formula {
        self.choose(second, Formula::FALSE, first)
    }

    /// `test ? yes : no`
    pub fn choose(&mut self, test: Formula, yes: Formula, no: Formula) -> Formula {
        let allowed = if self.steps < MAX_STEPS {
            MAX_STEPS_PER_RESULT
        } else {
            MIN_STEPS_PER_RESULT
        };
        if let Some(result) = self.choose_until(self.steps + allowed, [test, yes, no]) {
            return result;
        }
        let expected = self.expected_of_choice(self.expected(test), yes, no);
        let result = self.unknown(expected);
        self.results.insert([test, yes, no], result);
        result
    }

    fn choose_until(&mut self, last_step: usize, parts: [Formula; 3]) -> Option<Formula> {
        match parts {
            [Formula::TRUE, yes, _] => return Some(yes),
            [Formula::FALSE, _, no] => return Some(no),
            [test, Formula::TRUE, Formula::FALSE] => return Some(test),
            [_, yes, no] if yes == no => return Some(yes),
            _ => {}
        }
        if let Some(result) = self.results.get(&parts) {
            return Some(*result);
        }
        if self.steps == last_step {
            return None;
        }
        self.steps += 1;
        let newest = parts.iter().map(|part| self.nodes[part.0].unknown).max()?;
        let (mut if_true, mut if_false) = (parts, parts);
        for (index, part) in parts.iter().enumerate() {
            let node = self.nodes[part.0];
            if node.unknown == newest {
                if_true[index] = node.if_true;
                if_false[index] = node.if_false;
            }
        }
        let if_true = self.choose_until(last_step, if_true)?;
        let if_false = self.choose_until(last_step, if_false)?;
        // A part that was given up earlier is a newer unknown, and cannot stand below this one.
        if self.nodes[if_true.0]
            .unknown
            .max(self.nodes[if_false.0].unknown)
            >= newest
        {
            return None;
        }
        let result = self.node(newest, if_true, if_false);
        self.results.insert(parts, result);
        Some(result)
    }

    fn node(&mut self, unknown: usize, if_true: Formula, if_false: Formula) -> Formula {
        if if_true == if_false {
            return if_true;
        }
        let expected = self.expected_of_choice(self.expected[unknown], if_true, if_false);
        let new = Formula(self.nodes.len());
        let formula = *self
            .existing
            .entry((unknown, if_true, if_false))
            .or_insert(new);
        if formula == new {
            self.nodes.push(Decision {
                unknown,
                if_true,
                if_false,
                expected,
            });
        }
        formula
    }

    fn expected_of_choice(&self, test: Option<bool>, yes: Formula, no: Formula) -> Option<bool> {
        match test {
            Some(true) => self.expected(yes),
            Some(false) => self.expected(no),
            None if self.expected(yes) == self.expected(no) => self.expected(yes),
            None => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Formula, Formulas};

    #[test]
    fn formulas_are_equal_exactly_when_their_truth_tables_are() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut formulas = Formulas::new();
        let mut known = vec![(Formula::FALSE, 0u16), (Formula::TRUE, 0xffff)];
        for table in [0xaaaa, 0xcccc, 0xf0f0, 0xff00] {
            known.push((formulas.unknown(Some(false)), table));
        }
        for _ in 0..300 {
            let [test, yes, no] = [(); 3].map(|()| known[rng.usize(..known.len())]);
            let formula = formulas.choose(test.0, yes.0, no.0);
            let table = test.1 & yes.1 | !test.1 & no.1;
            assert_eq!(formulas.expected(formula), Some(table & 1 == 1));
            for (other, other_table) in &known {
                assert_eq!(formula == *other, table == *other_table);
            }
            known.push((formula, table));
        }
    }

    #[test]
    fn a_formula_that_would_explode_is_given_up_and_keeps_its_expected_value() {
        let mut formulas = Formulas::new();
        let unknowns: Vec<Formula> = (0..100).map(|_| formulas.unknown(Some(false))).collect();
        let mut any_pair = Formula::FALSE;
        for index in 0..50 {
            let pair = formulas.and(unknowns[index], unknowns[index + 50]);
            any_pair = formulas.choose(pair, Formula::TRUE, any_pair);
        }
        assert!(formulas.nodes.len() < 10_000);
        assert_eq!(formulas.expected(any_pair), Some(false));
    }
}
