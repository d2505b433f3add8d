//! OpenCL C as text, with no driver. The results are those that the C standard prescribes.

mod arbitrary;
mod checking;
mod clang;
mod exports;
mod layouts;
mod limits;
mod preprocessing;
mod signatures;
mod work_groups;

use clbake_data::Diagnostic;
use clbake_source::{
    Assumptions, Defines, GatherError, Input, Inputs, Signatures, Spliced, Tree,
    preprocessed_tokens, read_signatures,
};

fn splice(text: &str, headers: &[(String, String)]) -> Result<Spliced, Diagnostic> {
    let sources = vec![Input::Text("main.cl".into(), text.into())];
    let inputs = Inputs {
        sources,
        headers: headers.into(),
        ..Inputs::default()
    };
    let tree = Tree::default().gather(&inputs, &[Defines::default()]).tree;
    tree.map_err(|errors| {
        errors
            .into_iter()
            .map(GatherError::into_diagnostic)
            .next()
            .unwrap()
    })?
    .splice(&Defines::default())
}

fn tokens_with(text: &str, headers: &[(String, String)]) -> Result<String, Diagnostic> {
    Ok(preprocessed_tokens(&splice(text, headers)?, &Assumptions::new(&[], &[]))?.join(" "))
}

fn signatures(text: &str) -> Result<Signatures, Diagnostic> {
    read_signatures(&splice(text, &[])?, &Assumptions::new(&[], &[]), None)
}
