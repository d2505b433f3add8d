//! Cheap signs that a device may have changed although its driver's files have not.

use std::fs;
use std::path::Path;

/// Some drivers put the kernel's release into a device's name. Cards are changed between boots.
const FILES: [&str; 3] = [
    "proc/sys/kernel/osrelease",
    "proc/sys/kernel/random/boot_id",
    "proc/driver/nvidia/version",
];

/// Each lists the cards that a kernel driver has taken, also those plugged in since the boot.
const CARD_LISTS: [&str; 3] = [
    "sys/class/drm",
    "sys/class/accel",
    "proc/driver/nvidia/gpus",
];

/// `root` is that of the file system. Where these files do not exist, there are no signs.
pub fn signs(root: &Path) -> Vec<String> {
    let text = |path: &Path| fs::read_to_string(path).unwrap_or_default();
    let mut signs = Vec::new();
    for file in FILES {
        signs.push(text(&root.join(file)));
    }
    for list in CARD_LISTS {
        for card in root.join(list).read_dir().into_iter().flatten().flatten() {
            let model = text(&card.path().join("device/modalias"));
            signs.push(format!("{} {model}", card.file_name().display()));
        }
    }
    signs.sort();
    signs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kernel_a_boot_and_a_card_each_change_the_signs() {
        let root = tempfile::tempdir().unwrap();
        let changes = [
            ("proc/sys/kernel/osrelease", "6.1"),
            ("proc/sys/kernel/osrelease", "6.2"),
            ("proc/sys/kernel/random/boot_id", "b"),
            ("sys/class/drm/card0/device/modalias", "pci:v1002"),
            ("sys/class/drm/card0/device/modalias", "pci:v8086"),
            ("proc/driver/nvidia/gpus/0000-01/information", ""),
        ];
        for (file, text) in changes {
            let before = signs(root.path());
            assert_eq!(signs(root.path()), before);
            let path = root.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
            assert_ne!(signs(root.path()), before, "{file}");
        }
    }
}
