# Set-up shared by tests/run, examples/run and benchmarks/run. Everything here writes to standard
# error, so that a program's own output stays clean.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Each need is "DEBIAN_PACKAGE=PROOF", where the proof is a command, or any of some <headers>.
library_needs=("g++=${CXX:-c++}" cmake=cmake ninja-build=ninja
  "libeigen3-dev=<eigen3/signature_of_eigen3_matrix_library>" "libboost-dev=<boost/version.hpp>")
program_needs=("libcli11-dev=<CLI/CLI.hpp>" "libcsv-dev=<csv.h>" "libfmt-dev=<fmt/core.h>"
  "nlohmann-json3-dev=<nlohmann/json.hpp>" "libfast-float-dev=<fast_float/fast_float.h>")
test_needs=("catch2=<catch2/catch_test_macros.hpp> <catch2/catch.hpp>"
  libopenmpi-dev=mpicxx openmpi-bin=mpirun git=git pkgconf=pkg-config)

is_present() {
  if command -v dpkg-query >/dev/null; then
    [[ $(dpkg-query -W -f '${db:Status-Status}' "${1%%=*}" 2>/dev/null) == installed ]]
  elif [[ ${1#*=} == '<'* ]]; then
    local header
    for header in ${1#*=}; do
      printf '#if !__has_include(%s)\n#error\n#endif\n' "$header" |
        "${CXX:-c++}" -E -x c++ - >/dev/null 2>&1 && return 0
    done
    return 1
  else
    command -v "${1#*=}" >/dev/null
  fi
}

# Installs the needs that are missing, or names them where it cannot.
install_needs() {
  local need missing=() as_root=()
  for need in "$@"; do
    is_present "$need" || missing+=("${need%%=*}")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  if ! command -v apt-get >/dev/null || ! command -v "${as_root[0]:-apt-get}" >/dev/null; then
    echo "Please install what Debian calls: ${missing[*]}" >&2
    exit 1
  fi
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" </dev/null >&2
}

# configure DIRECTORY [CMAKE_OPTION...]
configure() {
  cmake -S "$root" -B "$1" -G Ninja --log-level=WARNING "${@:2}" >/dev/null
}

# build DIRECTORY [TARGET...]
build() {
  ninja -C "$1" -j "$(getconf _NPROCESSORS_ONLN)" "${@:2}" >&2
}

# python_environment DIRECTORY REQUIREMENTS
python_environment() {
  cmp -s "$2" "$1/requirements.txt" && return 0
  python3 -m venv "$1"
  "$1/bin/pip" install --quiet -r "$2" >&2
  cp "$2" "$1/requirements.txt"
}
