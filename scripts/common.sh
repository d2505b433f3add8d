# shellcheck shell=bash
# Shared by the scripts here: moves to the checkout's root, and installs what is missing.
set -euo pipefail
started_in=$PWD
export started_in
cd "$(dirname "${BASH_SOURCE[0]}")/.."

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

refresh_package_lists() {
  [ -n "${package_lists_fresh:-}" ] || as_root apt-get -qq update
  package_lists_fresh=yes
}

need_packages() {
  local package missing=()
  for package in "$@"; do
    [ "$(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing with apt: ${missing[*]}"
  refresh_package_lists
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# Unpacks packages of other people's kernels into target/kernels, without installing them.
need_kernels() {
  local package
  mkdir -p target/kernels
  for package in "$@"; do
    [ ! -d "target/kernels/$package" ] || continue
    echo "Unpacking $package into target/kernels"
    refresh_package_lists
    (
      cd target/kernels
      apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$package"
      dpkg-deb -x "$package"_*.deb "$package.partial"
      rm "$package"_*.deb
      mv "$package.partial" "$package"
    )
  done
}

conda_installer() {
  command -v micromamba || command -v mamba || command -v conda
}

# A second, newer PoCL: the one driver here that takes SPIR-V, and a real driver upgrade.
need_new_pocl() {
  [ ! -x target/pocl-7.1/bin/spirv-as ] || return 0
  local installer
  if ! installer=$(conda_installer); then
    [ -z "${CI:-}" ] || { echo "CI needs micromamba, mamba or conda to install PoCL 7.1" >&2; return 1; }
    echo "There is no micromamba, mamba or conda to install PoCL 7.1 with; what needs it is left out"
    return 0
  fi
  echo "Installing PoCL 7.1 from conda-forge into target/pocl-7.1"
  "$installer" create -y -q -p "$PWD/target/pocl-7.1" -c conda-forge pocl-cpu=7.1 >/dev/null
}

# Debian's PoCL does not bring the loader.
need_pocl() {
  need_packages pocl-opencl-icd ocl-icd-libopencl1
}

need_test_drivers() {
  need_packages pocl-opencl-icd oclgrind mesa-opencl-icd ocl-icd-opencl-dev
}

# Unpacks two libraries of NVIDIA's driver from Debian's non-free section into target/nvidia. The
# system's own package sources stay as they are.
need_nvidia_compiler() {
  [ ! -e target/nvidia/libnvidia-nvvm.so.4 ] || return 0
  echo "Unpacking NVIDIA's compiler from Debian's non-free packages into target/nvidia"
  refresh_package_lists
  local work=$PWD/target/nvidia.partial codename
  codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  rm -rf "$work"
  mkdir -p "$work/lists/partial"
  # shellcheck disable=SC2016
  apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) non-free' 'Origin: Debian' "Release: $codename" |
    sort -u >"$work/sources.list"
  local apt=(apt-get -qq -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts=-
    -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work" -o APT::Sandbox::User="$(id -un)")
  "${apt[@]}" update
  (cd "$work" && "${apt[@]}" download libnvidia-nvvm4 libnvidia-ptxjitcompiler1)
  for package in "$work"/*.deb; do dpkg-deb -x "$package" "$work/files"; done
  mv "$work"/files/usr/lib/*/nvidia/current target/nvidia
  rm -r "$work"
}

# Unpacks packages of another release of Debian, with all that they depend on, and installs nothing.
#   unpack_from SUITE FOLDER PACKAGE...
unpack_from() {
  local work=$PWD/$2.partial mirror package
  refresh_package_lists
  rm -rf "$work"
  mkdir -p "$work"/{lists,archives}/partial
  touch "$work/status"
  # shellcheck disable=SC2016
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main" >"$work/sources.list"
  local apt=(apt-get -qq -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts=-
    -o Dir::State::Lists="$work/lists" -o Dir::State::status="$work/status" -o Dir::Cache="$work"
    -o APT::Sandbox::User="$(id -un)")
  "${apt[@]}" update
  "${apt[@]}" install -y --download-only --no-install-recommends "${@:3}" >/dev/null
  for package in "$work"/archives/*.deb; do dpkg-deb -x "$package" "$work/files"; done
  mv "$work/files" "$2"
  rm -r "$work"
}

# AMD's OpenCL runtime, which scripts/on-amd starts. trixie has ROCm 5.7.1, and does not move.
need_amd_runtime() {
  [ ! -d target/amd-runtime ] || return 0
  echo "Unpacking AMD's OpenCL runtime from Debian trixie into target/amd-runtime"
  unpack_from trixie target/amd-runtime rocm-opencl-icd ocl-icd-libopencl1
}

# The offline compilers: old ones from Debian, and those that the manual recommends. Also Intel's and
# AMD's runtimes. Outside CI, target/compilers is left missing with no conda, and target/rocm too off Debian.
need_offline_compilers() {
  if ! grep -qx ID=debian /etc/os-release; then
    [ -z "${CI:-}" ] || { echo "CI needs Debian for the offline compilers" >&2; return 1; }
    echo "The offline compilers are installed only on Debian; what needs them is left out"
    return 0
  fi
  need_packages intel-opencl-icd clang-19 lld-19
  need_nvidia_compiler
  need_amd_runtime
  if [ -d target/compilers ] || conda_installer >/dev/null; then
    need_recommended_compilers
  elif [ -n "${CI:-}" ]; then
    echo "CI needs micromamba, mamba or conda for the offline compilers" >&2
    return 1
  else
    echo "There is no micromamba, mamba or conda to install the newer offline compilers with; what needs them is left out"
    need_older_device_libraries
  fi
}

need_recommended_compilers() {
  if [ ! -x target/compilers/bin/clang-21 ]; then
    echo "Installing compilers/environment.yml into target/compilers"
    "$(conda_installer)" env create -y -q -p "$PWD/target/compilers" -f compilers/environment.yml >/dev/null
    rm -rf target/rocm
  fi
  [ -d target/intel/bin ] || compilers/get-ocloc target/intel
  # The device libraries alone, for Debian's clang.
  if [ ! -e target/rocm/lib/amdgcn ]; then
    mkdir -p target/rocm/lib
    cp -R target/compilers/lib/amdgcn target/rocm/lib
  fi
}

# They know fewer chips, which is enough for the tests that only need some target.
need_older_device_libraries() {
  [ ! -e target/rocm/lib/amdgcn ] || return 0
  echo "Unpacking ROCm's device libraries from Debian trixie into target/rocm"
  rm -rf target/rocm
  unpack_from trixie target/rocm rocm-device-libs-17
  ln -s usr/lib/llvm-17/lib/clang/17 target/rocm/lib
}
