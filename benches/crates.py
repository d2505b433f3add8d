"""Users' crates, written into a scratch folder and built by cargo."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import drivers
from measure import ROOT, Sample, Variables, driver_cache, run

WITH_CLBAKE = f"""
[dependencies]
clbake.path = "{ROOT}/runtime"
[build-dependencies]
clbake-build.path = "{ROOT}/build-support"
"""
WITH_OPENCL3 = '[dependencies]\nopencl3 = "0.12"\n'

MAIN = """
fn main() {
    use opencl3::{context::Context, device::*};
    let context = Context::from_device(&Device::new(get_all_devices(CL_DEVICE_TYPE_ALL).unwrap()[0])).unwrap();
    let started = std::time::Instant::now();
    load(&context, std::env::args().count() - 1);
    println!("{{\\"ms\\": {}}}", started.elapsed().as_secs_f64() * 1e3);
}
"""
ANSWER = """
fn answer(context: &opencl3::context::Context, kernel: opencl3::kernel::Kernel) {
    let queue = opencl3::command_queue::CommandQueue::create_default(context, 0).unwrap();
    let mut result = [0i32];
    unsafe {
        let out = opencl3::memory::Buffer::<i32>::create(context, 0, 1, std::ptr::null_mut()).unwrap();
        kernel.set_arg(0, &out).unwrap();
        queue.enqueue_nd_range_kernel(kernel.get(), 1, std::ptr::null(), &1, &1, &[]).unwrap();
        queue.enqueue_read_buffer(&out, 1, 0, &mut result, &[]).unwrap();
    }
    assert_eq!(result, [42]);
}
"""
GENERATOR = """
fn generated(index: usize) -> clbake::Builder {
    clbake::Builder::new("generated").source(format!("kernel void k(global int *out) {{ *out = {index}; }}"))
}
"""


@dataclass(frozen=True)
class Crate:
    """Its executable loads the first of its programs. Crates in one folder share their dependencies."""

    root: Path

    @staticmethod
    def write(root: Path, dependencies: str, items: str) -> "Crate":
        (root / "src").mkdir(parents=True)
        manifest = f'[package]\nname = "{root.name}"\nedition = "2024"\n[workspace]\n{dependencies}'
        (root / "Cargo.toml").write_text(manifest)
        (root / "src/main.rs").write_text(items + MAIN)
        if dependencies == WITH_CLBAKE:
            (root / "build.rs").write_text("fn main() { clbake_build::precompile(); }")
        shutil.copy(ROOT / "Cargo.lock", root)
        return Crate(root)

    @staticmethod
    def with_clbake(root: Path, files: list[Path], fields: str = "") -> "Crate":
        modules = [f'mod p{index} {{ sources: ["{file}"], {fields} }}' for index, file in enumerate(files)]
        recipes = ", ".join(f"p{index}::PROGRAM" for index in range(len(files)))
        return Crate.write(root, WITH_CLBAKE, f"""
            use clbake::opencl3;
            clbake::cl_program! {{ {" ".join(modules)} }}
            fn load(context: &opencl3::context::Context, index: usize) {{
                let program = [{recipes}][index].load(context).unwrap();
                assert_eq!(program.origin(), clbake::Origin::Embedded);
            }}""")

    @staticmethod
    def with_opencl3(root: Path, files: list[Path]) -> "Crate":
        sources = ", ".join(f'include_str!("{file}")' for file in files)
        return Crate.write(root, WITH_OPENCL3, f"""
            fn load(context: &opencl3::context::Context, index: usize) {{
                opencl3::program::Program::create_and_build_from_source(context, [{sources}][index], "").unwrap();
            }}""")

    @staticmethod
    def answering(root: Path, file: Path) -> "Crate":
        """Its executable runs the kernel `answer`."""
        return Crate.write(root, WITH_CLBAKE, f"""{ANSWER}
            use clbake::opencl3;
            clbake::cl_program! {{ mod p {{ sources: ["{file}"] }} }}
            fn load(context: &opencl3::context::Context, _: usize) {{
                answer(context, p::PROGRAM.load(context).unwrap().kernel("answer").unwrap());
            }}""")

    @staticmethod
    def answering_with_opencl3(root: Path, file: Path) -> "Crate":
        return Crate.write(root, WITH_OPENCL3, f"""{ANSWER}
            fn load(context: &opencl3::context::Context, _: usize) {{
                let build = opencl3::program::Program::create_and_build_from_source;
                let program = build(context, include_str!("{file}"), "-I{file.parent}").unwrap();
                answer(context, opencl3::kernel::Kernel::create(&program, "answer").unwrap());
            }}""")

    @staticmethod
    def with_bundle(root: Path, count: int) -> "Crate":
        crate = Crate.write(root, WITH_CLBAKE, f"""{GENERATOR}
            use clbake::opencl3;
            static SHIPPED: clbake::Bundle = clbake::cl_bundle!(out_dir("recorded"));
            fn load(context: &opencl3::context::Context, index: usize) {{
                let program = generated(index).bundle(&SHIPPED).load(context).unwrap();
                assert_eq!(program.origin(), clbake::Origin::Embedded);
            }}""")
        with (root / "Cargo.toml").open("a") as manifest:
            manifest.write(f'clbake.path = "{ROOT}/runtime"\n')
        (root / "build.rs").write_text(f"""{GENERATOR}
            fn main() {{
                let folder = std::env::var("OUT_DIR").unwrap() + "/recorded";
                (0..{count}).for_each(|index| generated(index).record(&folder).unwrap());
                clbake_build::precompile();
            }}""")
        return crate

    @property
    def target(self) -> Path:
        return self.root.parent / "target"

    def run(self, command: list[str | Path], variables: Variables = {}) -> Sample:
        own = {"CARGO_TARGET_DIR": str(self.target), "CLBAKE_CACHE": "off", **driver_cache(self.target / "driver")}
        return run(command, {**drivers.show(["pocl-3.1"]), **own, "CLBAKE_PRECOMPILE": "try", **variables}, self.root)

    def build(self, variables: Variables = {}) -> Sample:
        return self.run(["cargo", "build", "--offline"], variables)

    def build_from_nothing(self, profile: str) -> Sample:
        """Cargo compiles a path dependency incrementally and a downloaded one not. Users download both."""
        shutil.rmtree(self.target, ignore_errors=True)
        return self.run(["cargo", "build", "--offline", "--profile", profile], {"CARGO_INCREMENTAL": "0"})

    def build_without_dependencies(self, variables: Variables = {}) -> Sample:
        self.run(["cargo", "clean", "--offline", "--package", self.root.name])
        return self.build(variables)

    def build_after_edit(self, file: Path) -> Sample:
        with file.open("a") as text:
            text.write("// An edit.\n")
        return self.build()

    def build_after_rust_edit(self) -> Sample:
        return self.build_after_edit(self.root / "src/main.rs")

    def load(self, variables: Variables = {}) -> Sample:
        return self.run([self.target / "debug" / self.root.name], variables)
