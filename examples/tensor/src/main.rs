//! Loads every variant, and then runs each unless it is given `--load-only`.

use clbake::{Error, ErrorKind};
use std::collections::BTreeMap;
use tensor::{Element, Operation, Tensors, Variant};

/// The sum of every operation's results, at lengths that take each size of kernel.
fn total<T: Element + From<i16> + Into<f64>>(tensors: &Tensors) -> Result<f64, Error> {
    let mut total = 0.0;
    for count in [100, 2000, 5000] {
        let a = tensors.upload(&Vec::from_iter((0..count).map(T::from)))?;
        let b = tensors.upload(&Vec::from_iter((0..count).map(|n| T::from(n % 37))))?;
        for operation in Operation::ALL {
            let out = tensors.download(&tensors.combine(operation, &a, &b)?)?;
            total += out.into_iter().map(Into::into).sum::<f64>();
        }
    }
    Ok(total)
}

fn main() -> Result<(), Error> {
    let tensors = Tensors::open()?;
    let mut routes = BTreeMap::<String, usize>::new();
    for variant in Variant::all() {
        let route = match tensors.program(&variant) {
            Ok(program) => program.origin().to_string(),
            Err(error) if error.kind() == ErrorKind::Unsupported => "Unsupported".into(),
            Err(error) => return Err(error),
        };
        *routes.entry(route).or_default() += 1;
    }
    println!("{routes:?}");
    if std::env::args().any(|argument| argument == "--load-only") {
        return Ok(());
    }
    println!("int: {}", total::<i32>(&tensors)?);
    println!("float: {}", total::<f32>(&tensors)?);
    if !routes.contains_key("Unsupported") {
        println!("double: {}", total::<f64>(&tensors)?);
    }
    Ok(())
}
