# shellcheck shell=bash disable=SC2034
# For ./dev: the packages that each job needs, and the folders in build/.

build_packages=(g++ clang meson ninja-build pkgconf help2man libboost-dev libboost-context-dev libhwloc-dev
  libfmt-dev libcli11-dev rapidjson-dev libcereal-dev zlib1g-dev libzstd-dev libdw-dev libiberty-dev libomp-dev
  libcpp-httplib-dev libzydis-dev libsqlite3-dev)
check_packages=(doctest-dev clang-19 jq gzip zstd procps)
test_packages=(binutils git make cmake libghc-ghc-events-dev threadscope xvfb xdotool ghc libghc-parallel-dev
  libclang-rt-dev libtbb-dev imagemagick pigz xz-utils openmpi-bin libopenmpi-dev mpich libmpich-dev graphviz
  chromium chromium-driver python3-selenium gfortran patchelf spin rustc musl-tools
  default-jdk-headless golang-go nodejs)
packaging_packages=(build-essential debhelper patchelf)
peer_packages=(liblttng-ust-dev lttng-tools iproute2 linux-perf valgrind)
real_packages=(redis-server redis-tools memcached ffmpeg graphicsmagick par2 gettext
  clustalo primecount-bin cd-hit pbzip2 lbzip2 plzip p7zip-full squashfs-tools coz-profiler cargo
  librust-rayon-dev python3-numpy libopenblas0-pthread rocksdb-tools sysbench stress-ng postgresql libpq-dev)
# Older versions of clang-tidy also search the system's headers, which takes three times as long.
lint_packages=(clang-format-19 clang-tidy-22 shellcheck flake8 mypy)

say() { printf '\n== %s\n' "$*"; }

# Runs a command, and shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || { echo "$output" && return 1; }
}

install_packages() {
  if ! command -v apt-get >/dev/null; then
    say "There is no apt, so nothing is installed for you. By Debian's names, this needs: $*"
    return
  fi
  local absent=() missing=() offered apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  # A fresh system has no lists yet.
  [[ $(apt-get indextargets) ]] || "${apt[@]}" update
  for package; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || absent+=("$package")
  done
  ((${#absent[@]})) || return 0
  offered=$(LC_ALL=C apt-cache policy "${absent[@]}" | awk -F: '/^[^ ]/ { name = $1 } /Candidate: [0-9]/ { print name }')
  for package in "${absent[@]}"; do
    if grep -qxF "$package" <<<"$offered"; then missing+=("$package"); else say "This system does not offer $package"; fi
  done
  ((${#missing[@]})) || return 0
  say "Installing: ${apt[*]} install ${missing[*]}"
  "${apt[@]}" update
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
  # Builds have to look for their dependencies again.
  rm -f build/*/configured-with
}

# configure NAME [MESON_OPTION...] sets up build/NAME.
configure() {
  local folder=build/$1
  shift
  [[ -f $folder/configured-with && $(<"$folder/configured-with") == "$*" ]] && return
  if [[ -f $folder/build.ninja ]]; then
    quietly meson configure --clearcache "$folder"
    quietly meson setup --reconfigure "$folder" "$@"
  else
    quietly meson setup "$folder" "$@"
  fi
  echo "$*" >"$folder/configured-with"
}

# compile NAME [TARGET...]
compile() {
  say "Building in build/$1"
  # More jobs than CPUs only slow the longest file down. Huge pages spare the compiler many faults.
  local ninja=(env GLIBC_TUNABLES=glibc.malloc.hugetlb=1 ninja -k 0 -j "$(nproc)" -C "build/$1" "${@:2}")
  if [[ -t 1 ]]; then "${ninja[@]}"; else quietly "${ninja[@]}"; fi
}

# Where speed does not matter, even the path of an event compiles as one file.
unity=(-Ddebug=false -Dunity=on -Dunity_size=1000)
strict=(-Dtests=enabled -Dwerror=true -Db_ndebug=false "${unity[@]}")
