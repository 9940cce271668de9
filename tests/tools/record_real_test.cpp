// ts-record on programs that were written with no thought of it.
#include "tests/support/tool_checks.hpp"

using namespace tscope::testing;

namespace {

loaded_log check_unchanged(const workbench& bench, const std::string& command) {
  CAPTURE(command);
  const std::string variables = "OMP_NUM_THREADS=2 MAGICK_THREAD_LIMIT=2 ";
  CHECK(bench.out(variables + "ts-record -o run.eventlog -- " + command +
                  " > out && cksum < out") == bench.out(variables + command + " | cksum"));
  loaded_log log = bench.valid("run.eventlog");
  CHECK(log.engines() >= 2);
  CHECK(log.ending() == "log ends: exit");
  check_opens_in_threadscope(log.path());
  return log;
}

} // namespace

TEST_SUITE_BEGIN("ts-record-real");

TEST_CASE("pigz, xz and zstd") {
  const workbench bench;
  bench.out("seq 600000 > numbers");
  for (const std::string command : {"pigz -p2", "xz -1 -T2 --block-size=500K", "zstd -T2 -B1M"}) {
    if (skips_without(command.substr(0, command.find(' ')))) continue;
    CHECK(stops_for(check_unchanged(bench, command + " -c numbers"),
                    tscope::eventlog::stop_detail::condition) > 0);
  }
}

TEST_CASE("ImageMagick, whose millions of free locks leave the log small") {
  // Version 7 has a new command.
  const std::string convert = is_on_path("magick") ? "magick" : "convert";
  if (skips_without(convert)) return;
  const workbench bench;
  CHECK(check_unchanged(bench, convert + " logo: -blur 0x2 -fft ppm:-")
            .count(id_of("conjunction_end")) >= 4);
  bench.out("ts-record -o plasma.eventlog " + convert + " -size 500x500 plasma: null:");
  loaded_log log = bench.valid("plasma.eventlog");
  log.forget_kernel_events();
  CHECK(log.events().size() < 2000);
}

TEST_CASE("a program on oneTBB, whose workers are idle between its tasks") {
  if (skips(!std::filesystem::exists(built("tests/tbb-sum")), "oneTBB is not installed")) return;
  const workbench bench;
  CHECK(stops_for(check_unchanged(bench, "tbb-sum"), tscope::eventlog::stop_detail::idle) > 0);
}

TEST_SUITE_END();
