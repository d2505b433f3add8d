//! Lists other projects' OpenCL programs, which `scripts/real-kernels` unpacks into `target/kernels`.

use std::fs;
use std::path::{Path, PathBuf};

pub struct RealProgram {
    pub file: PathBuf,
    pub defines: Vec<(String, String)>,
    pub options: Vec<String>,
}

impl RealProgram {
    fn plain(file: PathBuf) -> Self {
        Self {
            file,
            defines: Vec::new(),
            options: Vec::new(),
        }
    }

    pub fn folder(&self) -> &Path {
        self.file.parent().expect("a file is in a folder")
    }
}

/// `darktable`, `ufo`, `piglit` or `hashcat` (a sample); with `-quick` a few of them; or `hashcat-all`.
pub fn programs(set: &str) -> Vec<RealProgram> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/kernels");
    let root = root
        .canonicalize()
        .expect("no kernels are unpacked; use scripts/real-kernels");
    let (project, part) = set.split_once('-').unwrap_or((set, ""));
    let (all, stride): (Vec<RealProgram>, usize) = match project {
        "darktable" => (
            darktable(
                &root.join("darktable/usr/share/darktable/kernels"),
                part == "quick",
            ),
            1,
        ),
        "ufo" => (
            sources(&root.join("ufo-filters-data"))
                .into_iter()
                .map(RealProgram::plain)
                .collect(),
            10,
        ),
        "piglit" => (
            sources(&root.join("piglit"))
                .into_iter()
                .filter_map(piglit)
                .collect(),
            50,
        ),
        "hashcat" => {
            let all = sources(&root.join("hashcat-data"))
                .into_iter()
                .filter_map(hashcat);
            (
                all.step_by(if part == "all" { 1 } else { 23 }).collect(),
                60,
            )
        }
        _ => panic!("there is no set named {set}"),
    };
    assert!(
        !all.is_empty(),
        "found no programs of {set} in {}",
        root.display()
    );
    all.into_iter()
        .step_by(if part == "quick" { stride } else { 1 })
        .collect()
}

fn sources(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|item| item.path())
        .collect();
    paths.sort();
    let expand = |path: PathBuf| match path.extension() {
        _ if path.is_symlink() => Vec::new(),
        Some(extension) if extension == "cl" => vec![path],
        _ => sources(&path),
    };
    paths.into_iter().flat_map(expand).collect()
}

fn darktable(folder: &Path, quick: bool) -> Vec<RealProgram> {
    let wanted = |file: &PathBuf| {
        !quick
            || ["bloom.cl", "highpass.cl", "soften.cl"]
                .iter()
                .any(|name| file.ends_with(name))
    };
    sources(folder)
        .into_iter()
        .filter(wanted)
        .map(RealProgram::plain)
        .collect()
}

/// A comment in each file gives its options, and says if it must fail.
fn piglit(file: PathBuf) -> Option<RealProgram> {
    let text = String::from_utf8_lossy(&fs::read(&file).ok()?).into_owned();
    let setting = |name: &str| {
        text.lines().find_map(|line| {
            line.trim()
                .strip_prefix(name)?
                .trim()
                .strip_prefix(':')?
                .split('#')
                .next()
        })
    };
    if !file.to_string_lossy().contains("tests/cl/")
        || setting("expect_build_fail").is_some_and(|value| value.trim() == "true")
    {
        return None;
    }
    let mut program = RealProgram::plain(file);
    for option in setting("build_options")
        .unwrap_or_default()
        .replace("-D ", "-D")
        .replace("-I ", "-I")
        .split_whitespace()
    {
        match option
            .strip_prefix("-D")
            .map(|define| define.split_once('=').unwrap_or((define, "1")))
        {
            Some((name, value)) => program.defines.push((name.into(), value.into())),
            None if option.starts_with("-I") => {}
            None => program.options.push(option.into()),
        }
    }
    Some(program)
}

fn hashcat(file: PathBuf) -> Option<RealProgram> {
    const DEFINES: &str = "KERNEL_STATIC=1 INCLUDE_PATH=. XM2S(x)=#x M2S(x)=XM2S(x) LOCAL_MEM_TYPE=2 VENDOR_ID=64 \
        CUDA_ARCH=0 VECT_SIZE=1 DEVICE_TYPE=2 DGST_R0=0 DGST_R1=1 DGST_R2=2 DGST_R3=3 DGST_ELEM=4 KERN_TYPE=0 \
        ATTACK_EXEC=11 ATTACK_KERN=0 ATTACK_MODE=0 FIXED_LOCAL_SIZE=8 FIXED_LOCAL_SIZE_COMP=8 SCRYPT_N=1024 \
        SCRYPT_R=1 SCRYPT_P=1 SCRYPT_TMTO=1 SCRYPT_TMP_ELEM=8";
    let defines = DEFINES
        .split_whitespace()
        .filter_map(|define| define.split_once('='))
        .map(|(name, value)| (name.into(), value.into()));
    let is_header = file.file_name()?.to_string_lossy().starts_with("inc_");
    (!is_header).then(|| RealProgram {
        defines: defines.collect(),
        ..RealProgram::plain(file)
    })
}
