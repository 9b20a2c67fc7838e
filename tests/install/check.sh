#!/usr/bin/env bash
# check.sh CHECKOUT COMPILER: builds and runs a user's program, outside the checkout, by each way of
# installing.
set -euo pipefail
checkout=$1
export CXX=$2 CXXFLAGS='' CMAKE_GENERATOR=Ninja
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

mkdir source
cp -R "$checkout"/{CMakeLists.txt,LICENSE,.cmake,include} source
cp -R "$checkout/tests/install/user" user
# The user has none of these. With no tests/ or examples/ in the copy, needing those fails too.
absent=(--no-warn-unused-cli -DCMAKE_DISABLE_FIND_PACKAGE_{Catch2,fmt,nlohmann_json,benchmark}=ON)
bare=(-DCMAKE_DISABLE_FIND_PACKAGE_{OpenMP,MPI}=ON)

complain() {
  echo "$1" >&2
  exit 1
}

# use NAME [CMAKE_OPTION...]
use() {
  echo "== $1"
  cmake -S user -B "$1" "${absent[@]}" "${@:2}"
  cmake --build "$1"
  if ninja -C "$1" -t commands main | grep -E -- ' -(W[a-km-z]|O|f|march|D[^B])'; then
    complain "$1 forces a flag on the user"
  fi
  # Building the engine each time would take minutes, and the other tests link it. So this reads
  # the commands: each part exists, and gets the macro and the user's flags.
  local commands part
  commands=$(ninja -C "$1" -t commands compiled | grep -e -DINFOLITH_SEPARATE_COMPILATION |
    grep -e -DUSERS_OWN_FLAG)
  for part in main.cpp source/include/infolith/detail/src/*.cpp; do
    part=${part#source/}
    [[ -f $(grep -o -- "[^ ]*/$part\$" <<<"$commands") ]] || complain "$1 does not compile $part"
  done
}

cmake -S source -B build "${absent[@]}" "${bare[@]}"
cmake --install build --prefix "$scratch/first" >/dev/null
mv first moved
use package -DWAY=package -DCMAKE_PREFIX_PATH="$scratch/moved"
if cmake package "${bare[@]}" -DCOMPONENTS=mpi >/dev/null 2>&1; then
  complain "a required component that is absent went unnoticed"
fi
diff -r source/include moved/include || complain "the installed headers differ from the source's"

(cd build && cpack && tar -xzf infolith-*.tar.gz -C "$scratch")
use archive -DWAY=package -DCMAKE_PREFIX_PATH="$(echo "$scratch"/infolith-*)" "${bare[@]}"

use subdirectory -DWAY=subdirectory -DFROM="$scratch/source"
cmake --install subdirectory --prefix "$scratch/users"
[[ ! -e users ]] || complain "the user's own install includes infolith"

git -C source init --quiet --initial-branch=main
git -C source add .
git -C source -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false \
  commit --quiet --message=Copy
use fetched -DWAY=fetch -DFROM="$scratch/source" "${bare[@]}"

echo "== a BOOST_ROOT that holds only headers"
mkdir -p boost_root/boost
echo '#define BOOST_VERSION 108000' >boost_root/boost/version.hpp
cmake -S user -B rooted "${absent[@]}" "${bare[@]}" -DWAY=subdirectory -DFROM="$scratch/source" \
  -DBOOST_ROOT="$scratch/boost_root" >/dev/null
grep -q boost_root <(ninja -C rooted -t commands main) || complain "BOOST_ROOT was ignored"

echo "== a Boost that is built with the project, whose libraries have a target each"
mkdir own_headers own_math
echo 'foreach(part headers math)
  add_library(boost_${part} INTERFACE)
  add_library(Boost::${part} ALIAS boost_${part})
  target_include_directories(boost_${part} INTERFACE ${CMAKE_BINARY_DIR}/../own_${part})
endforeach()' >own_boost.cmake
cmake -S user -B own "${absent[@]}" "${bare[@]}" -DWAY=package -DCMAKE_PREFIX_PATH="$scratch/moved" \
  -DCMAKE_PROJECT_user_INCLUDE="$scratch/own_boost.cmake" >/dev/null
grep -q own_math <(ninja -C own -t commands main) || complain "Boost::math was not linked"

echo "== pkg-config and a bare -I"
export PKG_CONFIG_PATH=$scratch/moved/share/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
read -ra flags < <(pkg-config --cflags infolith)
"$CXX" -std=c++20 "${flags[@]}" user/main.cpp -o main && ./main || complain "pkg-config failed"
read -ra flags < <(pkg-config --cflags-only-I eigen3)
"$CXX" -std=c++20 -I source/include "${flags[@]}" user/main.cpp -o main
./main

echo "== <infolith/src.hpp> finds all that it includes among the installed headers"
"$CXX" -std=c++20 -DINFOLITH_SEPARATE_COMPILATION -I moved/include "${flags[@]}" \
  -M -x c++ moved/include/infolith/src.hpp >/dev/null
