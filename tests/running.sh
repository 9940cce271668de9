# shellcheck shell=bash disable=SC2154
# For ./dev: each way to run the tests.

passed=0 failed=0 skipped=0 reasons=

# Each suite ends with its own counts. One that crashed has none, and counts as one failure.
add_counts() {
  local log=$1 status=$2 counts
  read -ra counts < <(awk '/^tscope-tests:/ { p += $2; f += $4; s += $6 } END { print p + 0, f + 0, s + 0 }' "$log")
  ((status == 0 || counts[1] != 0)) || counts[1]=1
  ((passed += counts[0], failed += counts[1], skipped += counts[2], 1))
  reasons+=$(sed -n 's/^skipped: \([^:]*\): .*/\1/p' "$log")$'\n'
}

# run_suites BUILD KINDS [SUITE...] runs the suites of those kinds, or else the named ones.
run_suites() {
  local folder=build/$1 chosen=("${@:3}") status=0
  if ((${#chosen[@]} == 0)); then
    for kind in $2; do chosen+=(--suite "$kind"); done
  fi
  rm -f "$folder/meson-logs/testlog.txt"
  # Many tests mostly wait, so there is one more at a time than there are CPUs.
  meson test -C "$folder" --no-rebuild --print-errorlogs --num-processes $(($(nproc) + 1)) "${chosen[@]}" |
    grep -Ev '^$|^(Ok|Expected Fail|Fail|Unexpected Pass|Skipped|Timeout):' || status=$?
  add_counts "$folder/meson-logs/testlog.txt" "$status"
}

conclude() {
  sort <<<"$reasons" | sed '/^$/d' | uniq -c | sed -E 's/^ *([0-9]+) /\1 skipped, wholly or in part: /'
  echo "$passed passed, $failed failed, $skipped skipped"
  ((failed == 0 && passed > 0))
}

# Clang compiles unoptimised code in half of GCC's time.
configure_with_clang() {
  CC=clang-19 CXX=clang++-19 configure "$@" "${strict[@]}"
}

check() {
  install_packages "${build_packages[@]}" "${check_packages[@]}"
  configure_with_clang check -Doptimization=0
  compile check for-quick
  run_suites check quick "$@"
  conclude
}

# Debian cannot install two versions of libomp, so the tests get the newer one in a folder.
unpack_newer_libomp() {
  local folder=build/libomp-19
  [[ ! -d $folder/usr ]] || return 0
  mkdir -p $folder
  (cd $folder && apt-get -qq download libomp5-19 libomp-19-dev 2>/dev/null) || return 0
  for package in "$folder"/*.deb; do dpkg -x "$package" $folder; done
}

install_for_tests() {
  install_packages "${build_packages[@]}" "${check_packages[@]}" "${test_packages[@]}" "$@"
  unpack_newer_libomp
  # Debian's Python is older than the offsets that its stacks are read by.
  if [[ ! -x build/python/bin/python3 ]] && command -v micromamba >/dev/null; then
    say "Installing Python 3.13 from conda-forge in build/python"
    quietly micromamba create -y -p "$PWD/build/python" -c conda-forge python=3.13 || true
  fi
}

build_strictly() {
  configure strict "${strict[@]}"
  compile strict for-tests "$@"
}

test_all() {
  install_for_tests
  build_strictly
  run_suites strict 'quick real long' "$@"
  conclude
}

# with_newest gcc|clang COMMAND... runs it with conda-forge's newest compiler, fmt, Boost, CLI11 and
# cpp-httplib, and this system's other libraries.
with_newest() {
  local -A compilers=([gcc]='gxx gcc g++' [clang]='clangxx clang clang++')
  local prefix=$PWD/build/conda-$1 system package c cpp
  system=$(g++ -print-multiarch)
  read -r package c cpp <<<"${compilers[$1]:?is neither gcc nor clang}"
  [[ -x $prefix/bin/$cpp ]] ||
    quietly micromamba create -y -p "$prefix" -c conda-forge "$package" fmt libboost-devel cli11 cpp-httplib
  # This system's descriptions of libraries, but not in place of conda-forge's.
  cp -n "/usr/lib/$system"/pkgconfig/*.pc /usr/share/pkgconfig/*.pc "$prefix/share/pkgconfig" || true
  rm -f "$prefix/share/pkgconfig/cpp-httplib.pc"
  say "$("$prefix/bin/$cpp" --version | head -n 1), with fmt $(pkg-config --modversion "$prefix/lib/pkgconfig/fmt.pc")"
  local on_this_system="--sysroot=/ -B/usr/lib/$system"
  CC="$prefix/bin/$c $on_this_system" CXX="$prefix/bin/$cpp $on_this_system" BOOST_ROOT=$prefix \
    CPPFLAGS="-isystem $prefix/include -idirafter /usr/include/$system" \
    LDFLAGS="-L$prefix/lib -L/usr/lib/$system -Wl,-rpath,$prefix/lib,-rpath-link,/usr/lib/$system" \
    PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig:$prefix/share/pkgconfig "${@:2}"
}

# Without it, what needs it counts as one skipped test.
has_micromamba() {
  command -v micromamba >/dev/null && return
  ((skipped += 1))
  reasons+=$'micromamba is not installed, for the newest compilers\n'
  return 1
}

test_sanitizers() {
  install_for_tests
  local quickly=(-Db_lundef=false -Doptimization=g "${strict[@]}") newest=()
  configure tsan -Db_sanitize=thread "${quickly[@]}"
  compile tsan for-thread
  run_suites tsan thread "$@"
  # One build serves two ends, since each would take five minutes.
  if has_micromamba; then newest=(with_newest gcc); fi
  "${newest[@]}" configure asan -Db_sanitize=address,undefined "${quickly[@]}"
  compile asan for-address
  run_suites asan address "$@"
  conclude
}

test_install() {
  install_for_tests "${packaging_packages[@]}" lintian debootstrap curl
  build_strictly
  run_suites strict install
  conclude
}

test_newest() {
  install_packages "${build_packages[@]}" "${check_packages[@]}"
  (($# != 0)) || set -- gcc clang
  has_micromamba || set --
  for name; do
    with_newest "$name" configure "newest-$name" "${strict[@]}" -Doptimization="${OPTIMIZATION:-0}"
    compile "newest-$name" for-quick
    run_suites "newest-$name" quick
  done
  conclude
}

test_many_cpus() {
  install_for_tests qemu-system-x86 busybox-static cpio kmod
  build_strictly
  say "Booting 64 emulated CPUs"
  local status=0 folder=$PWD/build/many-cpus
  tests/support/boot-large-machine "$folder" "$PWD/build/strict/tests/run-tests" --test-suite=many-cpus \
    --no-colors --duration "$@" || status=$?
  add_counts "$folder/console.txt" "$status"
  conclude
}

fuzz() {
  install_for_tests libclang-rt-19-dev
  configure_with_clang fuzz -Db_sanitize=address,undefined -Db_lundef=false -Doptimization=1 \
    -Dcpp_args="-g1 -fsanitize=fuzzer-no-link -fno-sanitize-recover=all -fsanitize-ignorelist=$PWD/tests/support/ubsan.ignore"
  compile fuzz tests/fuzz-reader
  mkdir -p build/fuzz/corpus
  build/fuzz/tests/fuzz-reader -max_total_time="${1:-1200}" -max_len=16384 -timeout=10 -malloc_limit_mb=64 \
    -artifact_prefix=build/fuzz/ build/fuzz/corpus tests/data "${@:2}"
}

test_openmp() {
  install_packages "${build_packages[@]}" gcc-12-source gfortran xz-utils
  local folder=build/openmp-suite
  if [[ ! -d $folder/testsuite ]]; then
    mkdir -p $folder
    tar -xf /usr/src/gcc-12/gcc-12*.tar.xz -C $folder --strip-components=2 --wildcards '*/libgomp/testsuite'
  fi
  configure release -Ddebug=false -Dtests=disabled
  compile release
  say "Running each test at 1, 2 and 8 threads. The first time, building them takes most of it."
  PATH=$PWD/build/release/tools:$PATH tests/openmp_suite/run $folder/testsuite $folder/programs "$@"
}

# Unpacks Debian's AArch64 libraries in a folder, which leaves the system's own package lists alone.
fetch_aarch64_libraries() {
  local root=$1
  [[ -d $root/usr ]] && return
  mkdir -p "$root/lists/partial"
  local apt=(apt-get -qq -o APT::Architectures=arm64 -o APT::Architecture=arm64 -o Dir::State::Lists="$root/lists"
    -o Dir::State::status=/dev/null -o Dir::Cache="$root")
  quietly "${apt[@]}" update
  (cd "$root" && quietly "${apt[@]}" download libhwloc-dev libhwloc15 libudev1 libboost-context1.74-dev \
    libboost-context1.74.0 libfmt-dev libfmt9 zlib1g-dev zlib1g libzstd-dev libzstd1)
  for package in "$root"/*.deb; do dpkg -x "$package" "$root"; done
  cp -a "$root"/lib/aarch64-linux-gnu/* "$root/usr/lib/aarch64-linux-gnu/"
  ln -sf libz.so.1 "$root/usr/lib/aarch64-linux-gnu/libz.so"
}

test_aarch64() {
  install_for_tests g++-aarch64-linux-gnu qemu-user
  local root=$PWD/build/aarch64-root
  local libraries=$root/usr/lib/aarch64-linux-gnu
  fetch_aarch64_libraries "$root"
  BOOST_INCLUDEDIR=/usr/include BOOST_LIBRARYDIR=$libraries \
    configure aarch64 -Doptimization=1 -Ddebug=false -Dcmake_prefix_path=/usr -Dtests=enabled -Dwerror=true --cross-file tests/aarch64.ini \
    -Dpkg_config_path="$libraries/pkgconfig:/usr/share/pkgconfig" \
    -Dcpp_args="-isystem $root/usr/include/aarch64-linux-gnu -idirafter /usr/include" \
    -Dcpp_link_args="-L$libraries -Wl,-rpath-link,$libraries" -Dc_link_args="-L$libraries -Wl,-rpath-link,$libraries"
  compile aarch64 tests/run-tests tests/scenarios tools/ts-dump tools/ts-check
  local launcher=(qemu-aarch64 -L /usr/aarch64-linux-gnu -E "LD_LIBRARY_PATH=$libraries")
  TEST_LAUNCHER=${launcher[*]} "${launcher[@]}" build/aarch64/tests/run-tests \
    --test-suite=api,clock,endings,format,scheduler,settings,stress,topology,traced-scheduler "$@"
}
