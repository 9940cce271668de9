// Programs that were built against a release, with today's library and with the release's own.
#include "tests/support/tool_checks.hpp"

using namespace tscope::testing;

namespace {

constexpr const char* release = "05b63bf";

bool has_history() {
  return scratch().run({"git", "-C", source(""), "cat-file", "-e", release}).status == 0;
}

void check_one_whole_log(const workbench& bench, const std::string& command) {
  CAPTURE(command);
  const workbench run;
  run.out("TSCOPE_ENGINES=2 " + command + " " + bench / "fib");
  REQUIRE(run.logs().size() == 1);
  const loaded_log log = run.valid(run.logs().front());
  CHECK(log.count(id_of("conjunction_end")) == 986);
  CHECK(log.messages() == strings{"done"});
  CHECK(log.engines() == 2);
}

} // namespace

TEST_SUITE_BEGIN("released");

TEST_CASE("a program of the release runs, and gets one log" * doctest::skip(!has_history())) {
  const workbench bench;
  write_file(bench / "fib.cpp", R"(#include <tscope/parallel.hpp>
#include <tscope/trace.h>
static long fib(int n) {
  if (n < 2) return n;
  long a, b;
  tscope::par([&] { a = fib(n - 1); }, [&] { b = fib(n - 2); });
  return a + b;
}
extern "C" int work() {
  tscope::scheduler pool;
  const long result = pool.run([] { return fib(15); });
  TSCOPE_MESSAGE("done");
  return result != 610;
})");
  write_file(bench / "main.c", "int work(void); int main(void) { return work(); }");
  bench.out(fmt::format(
      "git -C '{}' archive {} | tar -x &&"
      "meson setup old --buildtype=plain -Dtests=disabled -Dunity=on -Dunity_size=1000 &&"
      "ninja -C old runtime/libtscope.so.0.1.0 runtime/tscope-recorder &&"
      "g++ -std=c++20 -fPIC -DPROFILE_PARALLEL -Iinclude -c fib.cpp &&"
      "g++ -xc main.c -xnone fib.o -Lold/runtime -ltscope -o fib",
      source(""), release));
  const std::string today = "LD_LIBRARY_PATH=" + built("runtime");
  const std::string then = "LD_LIBRARY_PATH=" + bench / "old/runtime";
  for (const std::string& command : {today, today + " ts-record", then + " ts-record"})
    check_one_whole_log(bench, command);

  // Behind a library of the program's, libtscope comes after the tracer that ts-record brings.
  bench.out("g++ -shared fib.o -Lold/runtime -ltscope -o libfib.so &&"
            "gcc main.c -L. -lfib -Wl,-rpath,$PWD,-rpath-link,old/runtime -o fib");
  check_one_whole_log(bench, today + " ts-record");
  const outcome result = bench.sh(then + " ts-record ./fib");
  CHECK(result.status == 0);
  CHECK(contains(result.err, "is older than ts-record"));
}

TEST_SUITE_END();
