//! Loads and the cache, with nothing that is Unix's alone and no second process: `scripts/systems`
//! runs these under Wine and QEMU too.

use clbake::opencl3::kernel::ExecuteKernel;
use clbake::{Builder, CacheMode, Entry, Gpu, Origin, Program};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};
use tempfile::TempDir;

static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::open().unwrap());

/// In the user's profile on Windows, with an awkward name.
fn scratch() -> TempDir {
    tempfile::Builder::new()
        .prefix("my cäche é ")
        .tempdir()
        .unwrap()
}

fn answer(value: i32, cache: &Path) -> Builder {
    Builder::new("answer")
        .source("kernel void answer(global int *out) { *out = VALUE; }")
        .define("VALUE", value)
        .cache(CacheMode::On)
        .cache_dir(cache)
}

fn result(program: &Program) -> i32 {
    let (kernel, out) = (program.kernel("answer").unwrap(), GPU.buffer(&[0]).unwrap());
    // SAFETY: the kernel writes one number.
    let event = unsafe {
        ExecuteKernel::new(&kernel)
            .set_arg(&out)
            .set_global_work_size(1)
            .enqueue_nd_range(GPU.queue())
    };
    event.unwrap().wait().unwrap();
    GPU.read(&out).unwrap()[0]
}

#[track_caller]
fn expect(builder: &Builder, origin: Origin, value: i32) -> Program {
    let program = builder.load(&*GPU).unwrap();
    assert_eq!(program.origin(), origin, "{}", program.builds()[0]);
    assert_eq!(result(&program), value);
    program
}

fn files(cache: &Path) -> Vec<PathBuf> {
    let listing = cache.read_dir().unwrap();
    listing.map(|item| item.unwrap().path()).collect()
}

#[track_caller]
fn only_file(cache: &Path) -> PathBuf {
    let [file] = files(cache).try_into().unwrap();
    file
}

#[test]
fn files_with_awkward_paths_load_from_source_then_the_cache_then_an_entry() {
    let scratch = scratch();
    let (sources, cache) = (scratch.path().join("kérnels"), scratch.path().join("c"));
    fs::create_dir_all(sources.join("more parts")).unwrap();
    fs::write(
        sources.join("more parts").join("wért.h"),
        "#define VALUE 1\r\n",
    )
    .unwrap();
    let text = "#include \"more parts\\wért.h\"\r\nkernel void answer(global int *out) { *out = VALUE; }\r\n";
    fs::write(sources.join("main.cl"), text).unwrap();
    let builder = Builder::new("answer")
        .file(sources.join("main.cl"))
        .cache_dir(&cache);
    expect(&builder, Origin::Source, 1);
    expect(&builder, Origin::Cache, 1);
    let entry = Entry::open(only_file(&cache)).unwrap();
    assert_eq!(result(&entry.load(&*GPU).unwrap()), 1);
}

#[test]
fn racers_compile_once_and_leave_one_file() {
    let cache = scratch();
    // So that a compile is short against the time for which a racer waits, even under emulation.
    expect(&answer(2, scratch().path()), Origin::Source, 2);
    let race = || answer(2, cache.path()).load(&*GPU).unwrap();
    let programs = std::thread::scope(|scope| {
        [(); 3]
            .map(|()| scope.spawn(race))
            .map(|racer| racer.join().unwrap())
    });
    let compiled = programs
        .iter()
        .filter(|program| program.origin() == Origin::Source);
    assert_eq!(compiled.count(), 1);
    assert_eq!(programs.each_ref().map(result), [2; 3]);
    Entry::open(only_file(cache.path())).unwrap();
}

/// A virus scanner may hold a file so that Windows lets nobody replace it.
fn hold_open(path: &Path) -> File {
    let mut options = File::options();
    #[cfg(windows)]
    std::os::windows::fs::OpenOptionsExt::share_mode(&mut options, 1);
    options.read(true).open(path).unwrap()
}

#[test]
fn a_damaged_entry_that_is_held_open_costs_a_compile_and_is_replaced_in_the_end() {
    let cache = scratch();
    let builder = answer(3, cache.path());
    expect(&builder, Origin::Source, 3);
    let entry = only_file(cache.path());
    fs::write(&entry, "damaged").unwrap();

    let held = hold_open(&entry);
    let program = expect(&builder, Origin::Source, 3);
    assert_eq!(program.builds()[0].stored(), !cfg!(windows));
    assert_eq!(only_file(cache.path()), entry);
    drop(held);

    builder.load(&*GPU).unwrap();
    expect(&builder, Origin::Cache, 3);
}

#[test]
fn the_entry_that_was_used_longest_ago_is_pruned() {
    let cache = scratch();
    let load = |value: i32| answer(value, cache.path()).load(&*GPU).unwrap();
    let is_cached = |value: i32| answer(value, cache.path()).is_cached(&*GPU).unwrap();
    load(4);
    load(5);
    let mut size = 0;
    for path in files(cache.path()) {
        let file = File::options().write(true).open(path).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(3600))
            .unwrap();
        size += file.metadata().unwrap().len();
    }
    assert_eq!(load(4).origin(), Origin::Cache);
    let limited = answer(6, cache.path()).cache_size(size + size / 4);
    limited.load(&*GPU).unwrap();
    assert_eq!([4, 5, 6].map(is_cached), [true, false, true]);
}

#[test]
fn a_folder_that_others_may_write_is_used_only_if_declared_shared() {
    #[cfg(windows)]
    let cache = tempfile::tempdir_in(r"C:\").unwrap();
    #[cfg(unix)]
    let cache = scratch();
    #[cfg(unix)]
    fs::set_permissions(
        cache.path(),
        std::os::unix::fs::PermissionsExt::from_mode(0o777),
    )
    .unwrap();

    let builder = answer(7, cache.path());
    assert!(!expect(&builder, Origin::Source, 7).builds()[0].stored());
    assert!(files(cache.path()).is_empty());
    let shared = builder.cache_shared(true);
    expect(&shared, Origin::Source, 7);
    expect(&shared, Origin::Cache, 7);
}
