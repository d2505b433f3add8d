# NVIDIA's and AMD's offline compilers, for x86-64 Linux. It needs no root:
#   micromamba create -y -p DIR -f environment.yml
# clbake finds them if the environment is active, or if CLBAKE_COMPILERS names DIR.
channels:
  - conda-forge
dependencies:
  - clang-21=21.1.8
  - lld=21.1.8
  - rocm-device-libs=6.4.3
  # NVIDIA's own archive of its driver's libraries, under NVIDIA's licence. This one knows sm_50 to sm_121.
  - cuda-compat-impl=575.57.08
