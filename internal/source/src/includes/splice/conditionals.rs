//! `#if` and its kin. They stay as the user wrote them, unless they ask about a file.

use crate::includes::conditions::Condition;
use crate::includes::directive::Directive;
use crate::includes::file::File;
use crate::includes::splice::has_include::Answered;
use crate::includes::splice::state::{OpenIf, Site, Splicer};
use crate::tokens::lexer::join;
use clbake_data::Diagnostic;

impl Splicer<'_> {
    pub fn open_if(&mut self, site: &mut Site, directive: &Directive) -> Result<(), Diagnostic> {
        let is_outermost = self.open_ifs.len() == site.depth;
        self.open_ifs.push(OpenIf {
            file: site.file().clone(),
            line: directive.line,
            marks: self.out.marks(),
            nested: 0,
        });
        site.numbering.open_chain();
        if is_outermost && let Some(guard) = &site.outline.guard {
            self.copy(site, directive);
            if !guard.may_be_predefined {
                self.conditions.assume_not_predefined(&guard.name);
            }
            return self.open_guard(&guard.name, site.file());
        }
        let answered = self.answer_condition(site, directive)?;
        match &answered {
            Some(answered) => self.write_if(site, directive, answered),
            None => self.copy(site, directive),
        }
        Ok(self
            .conditions
            .open(condition(directive, answered.as_ref()))?)
    }

    pub fn open_guard(&mut self, name: &str, file: &File) -> Result<(), Diagnostic> {
        self.exploration
            .open_guard(name, file, &self.conditions.macros);
        let owned = self.exploration.owns(name, file);
        Ok(self.conditions.open(Condition::Guard { name, owned })?)
    }

    pub fn next_branch(
        &mut self,
        site: &mut Site,
        directive: &Directive,
    ) -> Result<(), Diagnostic> {
        site.numbering.next_branch();
        let macros = &self.conditions.macros;
        let names = macros.reachable(&directive.operands).names;
        self.exploration.misjudged_macros |=
            names.iter().any(|name| macros.is_from_this_branch(name));
        let skips_marks = self
            .open_ifs
            .last()
            .is_some_and(|open| self.out.marks() > open.marks);

        self.conditions.leave_branch();
        let mut answered = self.answer_condition(site, directive)?;
        if answered.is_none()
            && directive.name == "elif"
            && skips_marks
            && names.contains("__LINE__")
        {
            self.exploration.mended = true;
            answered = Some(Answered::plain(directive.operands.clone()));
        }
        match (&answered, self.open_ifs.last_mut()) {
            // Only so can anything be put between the last branch and this one's test.
            (Some(answered), Some(open)) => {
                open.nested += 1;
                self.out.push("#else\n");
                self.write_if(site, directive, answered);
            }
            _ => self.copy(site, directive),
        }
        Ok(self
            .conditions
            .enter_branch(condition(directive, answered.as_ref()))?)
    }

    pub fn close_if(&mut self, site: &mut Site, directive: &Directive) {
        if let Some(open) = self.open_ifs.pop() {
            self.out.push(&"#endif\n".repeat(open.nested));
        }
        self.copy(site, directive);
        site.numbering.close_chain();
        self.conditions.close();
    }

    /// Writes an `#if` that holds when the directive's condition does.
    fn write_if(&mut self, site: &Site, directive: &Directive, answered: &Answered) {
        let otherwise = format!("#if {}\n", join(&answered.otherwise));
        if answered.cases.is_empty() {
            return self.write(site, directive, &otherwise);
        }
        self.out.push("#undef CLBAKE_HOLDS\n#if 0\n");
        for (when, expression) in &answered.cases {
            self.out.push(&format!("#elif {when}\n"));
            self.write(
                site,
                directive,
                &format!("#if {expression}\n#define CLBAKE_HOLDS\n#endif\n"),
            );
        }
        self.out.push("#else\n");
        self.write(site, directive, &otherwise);
        self.out
            .push("#define CLBAKE_HOLDS\n#endif\n#endif\n#ifdef CLBAKE_HOLDS\n");
    }
}

fn condition<'d>(directive: &'d Directive, answered: Option<&'d Answered>) -> Condition<'d> {
    match (&*directive.name, answered) {
        (_, Some(answered)) if answered.cases.is_empty() => {
            Condition::Expression(&answered.otherwise)
        }
        (_, Some(_)) => Condition::Unknown,
        ("if" | "elif", _) => Condition::Expression(&directive.operands),
        ("ifdef" | "elifdef", _) => Condition::Defined(directive.first_operand()),
        ("ifndef" | "elifndef", _) => Condition::Undefined(directive.first_operand()),
        _ => Condition::Always,
    }
}
