clbake::cl_program! {
    mod p {
        sources: [inline("
            kernel void other(global int *out) { *out = 0; }
            kernel void answer(global int *out, int more) { out[get_global_id(0)] = VALUE + more; }
        ")],
        defines: { VALUE: [40, 50] },
    }
    mod counting {
        sources: [inline("global int calls; kernel void answer(global int *out, int more) { *out = calls += more; }")],
        options: ["-cl-std=CL3.0"],
        devices: ["intel"],
    }
}

fn answers(context: &ocl::Context, builder: clbake::Builder) -> Result<String, Box<dyn std::error::Error>> {
    let program = builder.load(context)?;
    let mut said = program.origin().to_string();
    let converted = ocl::Program::try_from(program)?;
    for device in context.devices() {
        let queue = ocl::Queue::new(context, device, None)?;
        let out = ocl::Buffer::<i32>::builder().context(context).len(8).build()?;
        // This asks the driver about each argument.
        let mut kernel = ocl::Kernel::builder();
        let kernel = kernel.program(&converted).name("answer").queue(queue.clone()).arg(&out).arg(2).build()?;
        if std::env::var_os("LOAD_ONLY").is_some() {
            said += &format!(" {} arguments", kernel.num_args()?);
            continue;
        }
        let mut read = vec![0; 8];
        unsafe { kernel.cmd().global_work_size(8).enq()? };
        out.read(&mut read).queue(&queue).enq()?;
        said += &format!(" {}", read[7]);
    }
    Ok(said)
}

fn main() {
    let context = ocl::Context::builder().build().unwrap();
    let each = p::PROGRAM.builder().define_per_device("VALUE", |_, index| 40 + 10 * index as i32);
    let mut all = vec![("declared", p::PROGRAM.builder()), ("each", each), ("unlisted", p::PROGRAM.define("VALUE", 5))];
    if std::env::var_os("WITH_VARIABLES").is_some() {
        all.push(("counting", counting::PROGRAM.builder()));
    }
    for (name, builder) in all {
        println!("{name}: {}", answers(&context, builder).unwrap_or_else(|error| error.to_string()));
    }
}
