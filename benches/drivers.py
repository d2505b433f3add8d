"""The variables that show a process one driver."""

import os
from pathlib import Path

from measure import ROOT, Variables

ICD_FILES = {
    "pocl-3.1": Path("/etc/OpenCL/vendors/pocl.icd"),
    "pocl-7.1": ROOT / "target/pocl-7.1/etc/OpenCL/vendors/pocl.icd",
    "rusticl": Path("/etc/OpenCL/vendors/rusticl.icd"),
}
NAMES = [*ICD_FILES, "nvidia"]


def show(names: list[str]) -> Variables:
    if names == ["nvidia"]:
        return {"BENCH_PLATFORM": "NVIDIA"}
    vendors = ROOT / "target/bench/vendors" / ("+".join(names) or "none")
    vendors.mkdir(parents=True, exist_ok=True)
    variables = {"OCL_ICD_VENDORS": str(vendors), "RUSTICL_ENABLE": "llvmpipe"}
    for name in names:
        icd = ICD_FILES.get(name, Path(f"/etc/OpenCL/vendors/{name}.icd"))
        if not (vendors / f"{name}.icd").exists():
            (vendors / f"{name}.icd").write_bytes(icd.read_bytes())
    if "pocl-7.1" in names:
        variables["PATH"] = f"{os.environ['PATH']}:{ROOT / 'target/pocl-7.1/bin'}"
    return variables
