// tscope as others get it: as a package, an archive or a git URL, outside this checkout.
#include "tests/support/checks.hpp"

#include <unistd.h>

using namespace tscope::testing;

namespace {

struct toolchain {
  std::string c;
  std::string cpp;
};

const std::array toolchains{toolchain{"gcc", "g++"}, toolchain{"clang-19", "clang++-19"}};

std::string must(const scratch& folder, const std::string& script, strings variables = {}) {
  // Otherwise programs could find this build's library.
  variables.emplace_back("LD_LIBRARY_PATH=");
  const outcome result =
      child(folder, {"bash", "-ec", script}, variables).wait(std::chrono::seconds(1500));
  INFO(script, "\n",
       result.out.substr(result.out.size() - std::min<std::size_t>(result.out.size(), 3000)),
       result.err);
  REQUIRE(result.status == 0);
  return result.out;
}

/// A repository of the sources as they are now, committed or not.
const scratch& repository() {
  static const scratch folder;
  if (!std::filesystem::exists(folder / ".git")) {
    must(folder, "tar -C '" + source("") +
                     "' -c --exclude=./build --exclude=./.git . | tar -x --no-same-owner; git init "
                     "-q; git add -A;"
                     "git -c user.name=test -c user.email=test@example.invalid -c "
                     "commit.gpgsign=false commit -qm sources");
  }
  return folder;
}

void check_writes_log(const std::string& command) {
  CAPTURE(command);
  const scratch folder;
  must(folder, command);
  REQUIRE(folder.logs().size() == 1);
  const loaded_log log(folder.logs()[0]);
  check_sound(log);
  CHECK(log.messages() == strings{"installed"});
  CHECK(log.ending() == "log ends: exit");
}

/// For pkg-config and the loader.
std::string variables_for(const std::string& prefix) {
  return fmt::format("found=$(dirname $(find {} -name tscope.pc));"
                     "export PKG_CONFIG_PATH=$found LD_LIBRARY_PATH=${{found%/*}};",
                     prefix);
}

void check_reader(const std::string& prefix) {
  const std::string arguments = " " + source("tests/data/format-1.eventlog");
  CHECK(must(scratch(),
             variables_for(prefix) + "g++ -std=c++20 " + source("tests/consumer/reader.cpp") +
                 " $(pkg-config --cflags --libs tscope-eventlog); ./a.out" + arguments) ==
        "hello\n");
  CHECK(must(scratch(),
             fmt::format(
                 "cmake -G Ninja -S {} -B build -DCMAKE_PREFIX_PATH={} -DLANGUAGE=CXX "
                 "-DSOURCE=reader.cpp -DLIBRARY=eventlog >&2; ninja -C build >&2; build/program",
                 source("tests/consumer"), prefix) +
                 arguments) == "hello\n");
}

/// A program that links the tracer of `prefix` gets one log from the ts-record of `tools`.
void check_own_log(const std::string& prefix, const std::string& tools) {
  check_writes_log(
      fmt::format("{} gcc -s -DPROFILE_PARALLEL {} $(pkg-config --cflags --libs tscope);"
                  "{}/bin/ts-record -o own.eventlog ./a.out",
                  variables_for(prefix), source("tests/consumer/main.c"), tools));
}

/// From a prefix that has moved, to a name that LD_PRELOAD cannot hold.
void check_recording(const scratch& folder, const std::string& prefix) {
  must(folder, fmt::format("mv {0} 'odd: {0}'; 'odd: {0}'/bin/ts-record -o moved.log {1} "
                           "sleep-and-die 9 || true; mv 'odd: {0}' {0}",
                           prefix, built("tests/plain-threads")));
  CHECK(must(folder,
             fmt::format("mv {0} 'a {0}'; mkfifo go; ('a {0}'/bin/ts-record -o late.log sh -c "
                         "'(read word < go; exec /bin/echo late) &' 2> /dev/null; echo > go) |"
                         "cat; mv 'a {0}' {0}; ls late* | wc -l; rm go late*",
                         prefix)) == "late\n1\n");
  CHECK(loaded_log(folder / "moved.log").ending() == "log ends: SIGKILL");
}

void check_consumers(const std::string& prefix) {
  CHECK(!contains(must(scratch(), variables_for(prefix) + "pkg-config --cflags tscope"),
                  "PROFILE_PARALLEL"));
  check_reader(prefix);
  for (const auto& [c, cpp] : toolchains) {
    for (const bool is_c : {true, false}) {
      const std::string file = is_c ? "main.c" : "main.cpp";
      check_writes_log(fmt::format(
          "{0} {1} -DPROFILE_PARALLEL {2} $(pkg-config --cflags --libs tscope); ./a.out",
          variables_for(prefix), is_c ? c : cpp + " -std=c++20", source("tests/consumer/" + file)));
      check_writes_log(
          fmt::format("CC={} CXX={} cmake -G Ninja -S {} -B build -DCMAKE_PREFIX_PATH={} "
                      "-DLANGUAGE={} -DSOURCE={}; ninja -C build; build/program",
                      c, cpp, source("tests/consumer"), prefix, is_c ? "C" : "CXX", file));
    }
  }
}

/// The .deb, the tarball, and the tarball unpacked as `prefix`.
const scratch& packages() {
  static const scratch folder;
  if (!std::filesystem::exists(folder / "prefix"))
    must(folder,
         source("packaging/make-packages") +
             " work .; rm -r work; mkdir prefix; tar -xf *.tar.gz -C prefix --strip-components=1");
  return folder;
}

bool skips_packages() {
  return skips_without("dpkg-buildpackage");
}

bool skips_fresh_system() {
  return skips_packages() || skips(geteuid() != 0, "it needs root");
}

/// `system` is a root folder in which the commands are in `tools`. It runs them as nobody.
void check_first_use(const scratch& system, const std::string& tools) {
  must(system, "chmod 755 .; mkdir -p proc dev tmp; chmod 1777 tmp; cp " +
                   built("tests/slow-function") + " tmp/job");
  const auto inside = [&](const std::string& command) {
    return "unshare --mount sh -ec 'mount -t proc proc proc; mount --rbind /dev dev; exec env -i "
           "$(command -v unshare) --root=. --wd=/tmp --setuid=65534 --setgid=65534 " +
           tools + command + "'";
  };
  const outcome recorded = system.shell(inside("ts-record --sample -- ./job"));
  INFO(recorded.err);
  CHECK(recorded.out == "550000000\n");
  check_sound(loaded_log(system / "tmp/job.eventlog"));
  CHECK(contains(must(system, inside("ts-stat job.eventlog")), "slow_function"));
  CHECK(contains(must(system, inside("ts-prof --show-line job.eventlog")), "slow_function.c:"));
  must(system, inside("ts-report -o job.html job.eventlog"));
  CHECK(contains(read_file(system / "tmp/job.html"), "slow_function"));

  const child viewer(
      system, {"bash", "-c", "exec " + inside("ts-view --no-open job.eventlog") + " | tee said"});
  viewer.await_output("\n");
  CHECK(contains(
      must(system, "curl -sSfL --noproxy '*' -b '' $(grep -o 'http://127.0.0.1[^ ]*' said)"),
      "importmap"));
}

} // namespace

TEST_SUITE_BEGIN("install");

TEST_CASE("the .deb passes lintian") {
  if (skips_packages()) return;
  must(packages(), "lintian --fail-on error *.deb");
}

TEST_CASE("the .deb installs in a fresh Debian with no compiler, and names a slow function") {
  if (skips_fresh_system()) return;
  const scratch system;
  must(system,
       fmt::format(". /etc/os-release; debootstrap --variant=minbase $VERSION_CODENAME .;"
                   "cp {}/*.deb tmp/tscope.deb; chmod 755 .;"
                   "chroot . apt-get -qq update; chroot . apt-get -qq install /tmp/tscope.deb;"
                   "test ! -e usr/bin/cc -a -e usr/bin/ts-record",
                   packages().path().string()));
  check_first_use(system, "/usr/bin/");
}

TEST_CASE("so does the tarball, in a system with nothing but the C library") {
  if (skips_fresh_system()) return;
  const scratch system;
  must(system,
       "dpkg -L libc6 | grep -E '/(ld-[^/]*|lib[cm])\\.so\\.[0-9]$' | xargs cp -L --parents -t .;"
       "cp -a " +
           packages() / "prefix anywhere");
  check_first_use(system, "/anywhere/bin/");
}

TEST_CASE("the tarball has the licence of each library that it bundles") {
  if (skips_packages()) return;
  const strings libraries = lines_of(must(packages(), "ls prefix/lib/bundled"));
  CHECK(libraries.size() > 5);
  for (const std::string& library : libraries)
    must(packages(),
         fmt::format("cd prefix/share/doc/tscope/licences; ls | grep -vx common-licenses |"
                     "xargs dpkg -L | grep '/{}$'",
                     library));
  CHECK(contains(must(packages(), "zcat -f prefix/share/doc/tscope/copyright*"),
                 "Compiled in: libfmt-dev"));
}

TEST_CASE("the tarball can be moved, and serves pkg-config and CMake") {
  if (skips_packages()) return;
  const std::string prefix = packages() / "prefix";
  CHECK(std::filesystem::exists(prefix + "/share/man/man1/ts-dump.1.gz"));
  // A user has no headers of the libraries that we use.
  must(packages(),
       variables_for(prefix) + "PKG_CONFIG_LIBDIR= pkg-config --cflags tscope tscope-eventlog");
  check_recording(packages(), "prefix");
  check_own_log(prefix, prefix);
  check_consumers(prefix);
}

TEST_CASE("an archive of the source installs static libraries, which serve them too") {
  const scratch folder;
  must(folder,
       fmt::format("meson setup packing {}; meson dist -C packing --no-tests --formats gztar;"
                   "tar -xf packing/meson-dist/tscope-*.tar.gz;"
                   "meson setup build tscope-*/ --prefix=$PWD/prefix --buildtype=plain "
                   "-Ddefault_library=static -Dtests=disabled -Dunity=on -Dunity_size=1000;"
                   "ninja -C build runtime/libtscope.a eventlog/libtscope-eventlog.a;"
                   "meson install -C build --no-rebuild --tags devel; rm -r build tscope-*/",
                   repository().path().string()));
  CHECK(must(folder, "find prefix -name '*.so*'") == "");
  check_consumers(folder / "prefix");
  if (!skips_packages()) check_own_log(folder / "prefix", packages() / "prefix");
}

TEST_CASE("it works as a Meson subproject from a git URL") {
  for (const auto& [c, cpp] : toolchains) {
    const scratch folder;
    must(folder, "cp " + source("tests/consumer") + "/* .; mkdir subprojects");
    write_file(folder / "subprojects/tscope.wrap",
               fmt::format("[wrap-git]\nurl = file://{}\nrevision = "
                           "HEAD\n\n[provide]\ndependency_names = tscope\n",
                           repository().path().string()));
    must(folder,
         "meson setup build --buildtype=plain --force-fallback-for=tscope -Dunity=on "
         "-Dunity_size=1000; ninja -C build",
         {"CC=" + c, "CXX=" + cpp});
    check_writes_log(folder / "build/program-c");
    check_writes_log(folder / "build/program-cpp");
  }
}

TEST_CASE("the libraries export only names of their own") {
  const strings exported =
      lines_of(must(scratch(), "nm -DC --defined-only -j " + built("runtime/libtscope.so ") +
                                   built("eventlog/libtscope-eventlog.so")));
  CHECK(exported.size() > 50);
  for (const std::string& name : exported)
    CHECK_MESSAGE((name.starts_with("tscope_") || name.starts_with("tscope::")), name);
}

TEST_SUITE_END();
