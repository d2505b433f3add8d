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

# A second, newer PoCL: the one driver here that takes SPIR-V, and a real driver upgrade.
need_new_pocl() {
  [ ! -x target/pocl-7.1/bin/spirv-as ] || return 0
  local installer
  if ! installer=$(command -v micromamba || command -v mamba || command -v conda); then
    [ -z "${CI:-}" ] || { echo "CI needs micromamba, mamba or conda to install PoCL 7.1" >&2; return 1; }
    echo "There is no micromamba, mamba or conda to install PoCL 7.1 with; what needs it is left out"
    return 0
  fi
  echo "Installing PoCL 7.1 from conda-forge into target/pocl-7.1"
  "$installer" create -y -q -p "$PWD/target/pocl-7.1" -c conda-forge pocl-cpu=7.1 >/dev/null
}

need_test_drivers() {
  need_packages pocl-opencl-icd oclgrind mesa-opencl-icd ocl-icd-opencl-dev
}
