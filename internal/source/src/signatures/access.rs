//! Which of a kernel's arguments it may write.

use crate::{Kernel, Lexer, Space, Type};

impl Kernel {
    /// One for each argument. A qualifier that a typedef hides is not seen, so that argument counts as written.
    #[inline]
    pub fn written_args(&self) -> Vec<bool> {
        let mut parameters = self.words_of_parameters();
        if self.access_varies || parameters.len() != self.args.len() {
            parameters = vec![Vec::new(); self.args.len()];
        }
        let is_written = |(ty, words): (&Type, Vec<String>)| match ty {
            Type::Pointer(Space::Global, _) => {
                let star = words.iter().position(|word| word == "*").unwrap_or(0);
                !words[..star]
                    .iter()
                    .any(|word| word == "const" || word == "__const")
            }
            Type::Image(name) => {
                let writes =
                    |word: &String| word.ends_with("write_only") || word.ends_with("read_write");
                words.iter().any(writes) || !words.contains(name)
            }
            _ => false,
        };
        let types = self.args.iter().map(|arg| &arg.ty);
        types.zip(parameters).map(is_written).collect()
    }

    /// Without what stands in any inner parentheses.
    #[inline]
    fn words_of_parameters(&self) -> Vec<Vec<String>> {
        let (mut parameters, mut depth) = (vec![Vec::new()], 0usize);
        for token in Lexer::new(&self.declaration).skip_while(|token| !token.is(&self.name)) {
            match (&*token.text, depth, parameters.last_mut()) {
                ("(", ..) => depth += 1,
                (")", ..=1, _) => break,
                (")", ..) => depth -= 1,
                (",", 1, _) => parameters.push(Vec::new()),
                (word, 1, Some(words)) => words.push(word.into()),
                _ => {}
            }
        }
        parameters
    }
}
