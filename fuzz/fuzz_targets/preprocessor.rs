//! Any source is read or refused. What follows a form feed is the header `h`.
#![no_main]

use clbake_source::{
    Assumptions, BranchProbe, Defines, Input, Inputs, Tree, preprocessed_tokens, read_signatures,
};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let text = String::from_utf8_lossy(data);
    let (main, header) = text.split_once('\x0c').unwrap_or((&text, ""));
    // The program may name any file of this machine, and a finding must not depend on those.
    let inputs = Inputs {
        sources: vec![Input::Text("main.cl".into(), "#include \"h\"".into())],
        headers: vec![("h".into(), header.replace("include", "include_"))],
        ..Inputs::default()
    };
    let Ok(mut tree) = Tree::default().gather(&inputs, &[Defines::default()]).tree else {
        return;
    };
    tree.sources.clear();
    let Ok(spliced) = tree
        .with_generated(main)
        .and_then(|tree| tree.splice(&Defines::default()))
    else {
        return;
    };
    let mut previous = "";
    for line in spliced.text().split('\n') {
        let is_include = !previous.ends_with('\\') && line.starts_with("#include ");
        assert!(!is_include, "an include is left in the string");
        previous = line;
    }
    let assumptions = Assumptions::new(&[], &[]);
    let _ = preprocessed_tokens(&spliced, &assumptions);
    let _ = read_signatures(&spliced, &assumptions, None);
    BranchProbe::new(&spliced);
});
