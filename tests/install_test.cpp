// tscope as others get it: from an archive or a git URL, outside this checkout.
#include "tests/support/checks.hpp"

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
      child(folder, {"bash", "-ec", script}, variables).wait(std::chrono::seconds(800));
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
  const loaded_log log(folder.logs().at(0));
  check_sound(log);
  CHECK(log.messages() == strings{"installed"});
  CHECK(log.ending() == "log ends: exit");
}

void check_reader(const std::string& prefix) {
  const std::string arguments = " " + source("tests/data/format-1.eventlog");
  CHECK(must(scratch(),
             fmt::format("export PKG_CONFIG_PATH={0}/lib/pkgconfig LD_LIBRARY_PATH={0}/lib; g++ "
                         "-std=c++20 {1} $(pkg-config --cflags --libs tscope-eventlog); ./a.out",
                         prefix, source("tests/consumer/reader.cpp")) +
                 arguments) == "hello\n");
  CHECK(must(scratch(),
             fmt::format(
                 "cmake -G Ninja -S {} -B build -DCMAKE_PREFIX_PATH={} -DLANGUAGE=CXX "
                 "-DSOURCE=reader.cpp -DLIBRARY=eventlog >&2; ninja -C build >&2; build/program",
                 source("tests/consumer"), prefix) +
                 arguments) == "hello\n");
}

/// From a prefix that has moved, to a name that LD_PRELOAD cannot hold.
void check_recording(const scratch& folder, const std::string& prefix) {
  must(folder, fmt::format("mv {0} 'odd: {0}'; 'odd: {0}'/bin/ts-record -o moved.log {1} "
                           "sleep-and-die 9 || true; mv 'odd: {0}' {0};"
                           "gcc -s -DPROFILE_PARALLEL {2} $(PKG_CONFIG_PATH={0}/lib/pkgconfig "
                           "pkg-config --cflags --libs tscope);"
                           "LD_LIBRARY_PATH={0}/lib {0}/bin/ts-record -o own.eventlog ./a.out",
                           prefix, built("tests/plain-threads"), source("tests/consumer/main.c")));
  CHECK(must(folder,
             fmt::format("mv {0} 'a {0}'; mkfifo go; ('a {0}'/bin/ts-record -o late.log sh -c "
                         "'(read word < go; exec /bin/echo late) &' 2> /dev/null; echo > go) |"
                         "cat; mv 'a {0}' {0}; ls late* | wc -l; rm go late*",
                         prefix)) == "late\n3\n");
  CHECK(loaded_log(folder / "moved.log").ending() == "log ends: SIGKILL");
  CHECK(folder.logs() == strings{folder / "own.eventlog"});
  CHECK(loaded_log(folder / "own.eventlog").messages() == strings{"installed"});
}

void check_consumers(const std::string& prefix) {
  check_reader(prefix);
  for (const auto& [c, cpp] : toolchains) {
    for (const bool is_c : {true, false}) {
      const std::string file = is_c ? "main.c" : "main.cpp";
      check_writes_log(
          fmt::format("export PKG_CONFIG_PATH={0}/lib/pkgconfig LD_LIBRARY_PATH={0}/lib;"
                      "{1} -DPROFILE_PARALLEL {2} $(pkg-config --cflags --libs tscope); ./a.out",
                      prefix, is_c ? c : cpp + " -std=c++20", source("tests/consumer/" + file)));
      check_writes_log(
          fmt::format("CC={} CXX={} cmake -G Ninja -S {} -B build -DCMAKE_PREFIX_PATH={} "
                      "-DLANGUAGE={} -DSOURCE={}; ninja -C build; build/program",
                      c, cpp, source("tests/consumer"), prefix, is_c ? "C" : "CXX", file));
    }
  }
}

} // namespace

TEST_SUITE_BEGIN("install");

TEST_CASE("an archive installs, shared and static, and serves pkg-config and CMake") {
  const scratch folder;
  const std::string setup = "meson setup --libdir=lib --buildtype=plain -Dtests=disabled";
  // Both kinds are staged for one prefix, since another would mean compiling the tracer again.
  must(folder, fmt::format("{0} packing {1}; meson dist -C packing --no-tests --formats gztar;"
                           "tar -xf packing/meson-dist/tscope-*.tar.gz;"
                           "{0} build tscope-*/ --prefix=$PWD/prefix;"
                           "meson install -C build --destdir $PWD/shared;"
                           "meson configure build -Ddefault_library=static;"
                           "meson install -C build --destdir $PWD/static; rm -r build tscope-*/",
                           setup, repository().path().string()));
  for (const std::string kind : {"shared", "static"}) {
    CAPTURE(kind);
    must(folder, "rm -rf prefix; mv " + kind + "$PWD/prefix prefix");
    for (const std::string file :
         {"include/tscope/trace.h", "include/tscope/parallel.hpp", "share/man/man1/ts-dump.1"})
      CHECK_MESSAGE(std::filesystem::exists(folder / ("prefix/" + file)), file);
    CHECK(std::filesystem::exists(folder / "prefix/lib/libtscope.so.1") == (kind == "shared"));
    CHECK(contains(must(folder, "prefix/bin/ts-dump --version"), "(tscope) "));
    CHECK(!contains(must(folder, "PKG_CONFIG_PATH=prefix/lib/pkgconfig pkg-config --cflags tscope"),
                    "PROFILE_PARALLEL"));
    check_recording(folder, "prefix");
    check_consumers(folder / "prefix");
  }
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
