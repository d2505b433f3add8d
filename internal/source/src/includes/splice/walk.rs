//! Goes through the sources and their headers, copying the text between directives.

use crate::includes::conditions::Condition;
use crate::includes::directive::{Directive, OPERATOR, reads_file};
use crate::includes::file::File;
use crate::includes::finder::FoundFile;
use crate::includes::names;
use crate::includes::numbering::{Numbering, Renumbering};
use crate::includes::outline::{NO_ENDIF, NO_IF};
use crate::includes::splice::headers::not_included;
use crate::includes::splice::state::{Site, Splicer, Visit};
use clbake_data::Diagnostic;
use std::sync::Arc;

impl Splicer<'_> {
    /// An error comes with the index of its source.
    pub fn program(&mut self, prelude: String) -> Result<(), (usize, Diagnostic)> {
        if !prelude.is_empty() {
            let file = Arc::new(File::in_memory("<defines>", prelude));
            self.source(file).map_err(|diagnostic| (0, diagnostic))?;
        }
        for (index, name) in self.finder.tree.sources.clone().iter().enumerate() {
            let Some(file) = self.finder.tree.files.get(name).cloned() else {
                let message = format!("the source `{name}` is missing");
                return Err((index, Diagnostic::error(message)));
            };
            self.source(file)
                .map_err(|diagnostic| (index, diagnostic))?;
        }
        let unclosed = std::mem::take(&mut self.open_ifs);
        for open in &unclosed {
            self.out.push(&"#endif\n".repeat(open.nested + 1));
        }
        if let Some(open) = unclosed.last() {
            self.error_in(&open.file, open.line, NO_ENDIF);
        }
        Ok(())
    }

    /// Sources are joined as a driver joins them, so an `#if` may end in a later one.
    fn source(&mut self, file: Arc<File>) -> Result<(), Diagnostic> {
        let outline = self.outline(&file);
        if let Some(flaw) = outline.unclosed_comment {
            self.error_in(&file, flaw.line, flaw.problem);
            return Ok(());
        }
        if outline.unbalanced.is_none()
            && let Some(guard) = self.proof_of_inclusion(&file, &outline)
        {
            self.out.push(&format!("#ifndef {guard}\n"));
            self.error_in(&file, 1, &not_included(&file));
            self.out.push("#endif\n");
            return Ok(());
        }
        self.file(FoundFile {
            file,
            include_dir: None,
        })
    }

    pub fn file(&mut self, found: FoundFile) -> Result<(), Diagnostic> {
        let file = found.file.clone();
        let outline = self.outline(&file);
        let copies = self.copies.entry(file.first_name.clone()).or_default();
        copies.all += 1;
        let mut site = Site {
            found,
            outline: outline.clone(),
            numbering: Numbering::new(&file.name, self.out.marks()),
            is_repeat: copies.all > 1,
            depth: self.open_ifs.len(),
        };
        let mut around = self.visits.iter();
        let is_recursive = site.is_repeat && around.any(|visit| visit.found.file.name == file.name);
        self.visits.push(Visit {
            found: site.found.clone(),
            is_recursive,
            group: self.conditions.macros.uncertain_group(),
            changes: self.conditions.macros.changes,
            has_doubtful_guard: outline
                .guard
                .as_ref()
                .is_some_and(|guard| guard.may_be_predefined),
        });
        for name in &outline.restored_by_operator {
            self.conditions.macros.stop_tracking(name);
            self.exploration.misjudged_macros = true;
        }
        let once = self.once_macro(&file);
        let says_once = outline.has_pragma_once || !self.conditions.macros.is_untouched(&once);
        let is_wrapped = says_once && outline.unbalanced.is_none();
        if is_wrapped {
            self.out.push(&format!("#ifndef {once}\n"));
            self.conditions.assume_not_predefined(&once);
            if outline.always_once {
                self.open_guard(&once, &file)?;
            } else {
                self.conditions.open(Condition::Guard {
                    name: &once,
                    owned: false,
                })?;
            }
        }
        self.body(&mut site)?;
        if is_wrapped {
            self.out.push("#endif\n");
            self.conditions.close();
        }
        self.visits.pop();
        Ok(())
    }

    fn body(&mut self, site: &mut Site) -> Result<(), Diagnostic> {
        let (file, outline) = (site.file().clone(), site.outline.clone());
        self.mark(site, 1);
        let mut copied = 0;
        for directive in &outline.directives {
            self.out.push(&file.text[copied..directive.range.start]);
            copied = directive.range.end;
            // A mark in a branch that the driver skips is skipped too, so it is repeated after the branch.
            let ends_branch = directive.continues_group() || directive.name == "endif";
            let marks_before = match self.open_ifs.last() {
                Some(open) if ends_branch => open.marks,
                _ => self.out.marks(),
            };
            if ends_branch && self.open_ifs.is_empty() {
                self.error(site, directive, NO_IF);
            } else if let Err(diagnostic) = self.directive(site, directive) {
                return Err(match diagnostic.place {
                    Some(_) => diagnostic,
                    None => diagnostic.at(Some(file.place(directive.line, 0))),
                });
            }
            if self.out.marks() > marks_before {
                self.mark(site, directive.next_line);
            }
        }
        self.out.push(&file.text[copied..]);
        self.out.end_file();
        Ok(())
    }

    /// Writes one directive, or what stands for it. Whatever changes the count of lines leaves a mark.
    fn directive(&mut self, site: &mut Site, directive: &Directive) -> Result<(), Diagnostic> {
        self.count_directive()?;
        match (&*directive.name, &directive.message) {
            ("pragma", Some(_)) => self.write(site, directive, ""),
            (name, Some(message)) => {
                self.write(
                    site,
                    directive,
                    &format!("#{name} {}\n", names::as_message(message)),
                );
            }
            ("include" | "include_next", _) => self.include(site, directive, &mut Self::header)?,
            (name, _) if reads_file(name) => {
                self.error(site, directive, &format!("clbake does not support #{name}"));
            }
            ("if" | "ifdef" | "ifndef", _) => self.open_if(site, directive)?,
            ("elif" | "elifdef" | "elifndef" | "else", _) => self.next_branch(site, directive)?,
            ("endif", _) => self.close_if(site, directive),
            ("define" | "undef", _) => self.define(site, directive)?,
            ("pragma", _) => self.pragma(site, directive),
            (OPERATOR, _) => self.pragma_operator(site, directive)?,
            ("line", _) => self.line(site, directive)?,
            _ => self.copy(site, directive),
        }
        Ok(())
    }

    fn line(&mut self, site: &mut Site, directive: &Directive) -> Result<(), Diagnostic> {
        self.exploration.mended = true;
        let macros = &self.conditions.macros;
        let ways = self
            .chooser
            .alternatives(macros, &directive.operands, Renumbering::parse)?;
        self.copy(site, directive);
        if !ways.is_empty() && !self.is_dead() {
            let lines = site.numbering.renumber(directive, &ways);
            self.out.mark(&lines, site.file(), directive.next_line);
        }
        Ok(())
    }
}
