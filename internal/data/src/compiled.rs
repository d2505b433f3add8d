//! What a compiler made of a text, under the program's options.

pub enum Compiled<P, E> {
    /// With the names of the kernels, if the compiler tells them.
    Built(P, Option<Vec<String>>),
    /// With the log.
    Rejected(E, String),
    /// A failure that is not the text's fault.
    Broken(E),
}
