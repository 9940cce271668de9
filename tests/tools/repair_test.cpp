#include "tests/support/exercise.hpp"
#include "tests/support/tool_checks.hpp"

#include <random>

using namespace tscope::testing;

namespace {

/// Two engines that pass a context to and fro for a millisecond.
log_builder relay() {
  log_builder log;
  log.add(0, 45, be(2, 0)).add(0, 45, be(2, 1)).on(0).add(1, 0, be(4, 1));
  for (std::uint64_t turn = 0; turn < 10; ++turn)
    log.on(turn % 2)
        .add(1000 + turn * 100'000, 1, be(4, 1))
        .add_text(2000 + turn * 100'000, 19, "turn " + std::to_string(turn))
        .add(90'000 + turn * 100'000, 2, stop(1));
  return log;
}

/// A few flipped bytes after the header, or a sector of zeros.
std::string damaged(std::string bytes, std::mt19937& random) {
  const std::size_t start = bytes.find("datb") + 4;
  const auto somewhere = [&] { return start + random() % (bytes.size() - start); };
  if (random() % 8 == 0) {
    const std::size_t at = somewhere();
    std::fill_n(&bytes[at], std::min<std::size_t>(512, bytes.size() - at), '\0');
    return bytes;
  }
  for (auto flips = 1 + random() % 6; flips != 0; --flips) {
    char& victim = bytes[somewhere()];
    const auto bits = random() % 2 == 0 ? random() : 1UL << random() % 8;
    victim = static_cast<char>(static_cast<unsigned char>(victim) ^ bits);
  }
  return bytes;
}

} // namespace

TEST_SUITE_BEGIN("repair");

TEST_CASE("mutated logs break no promise") {
  const std::string whole = read_file(source("tests/data/format-1.eventlog"));
  const std::size_t header_size = whole.find("datb");
  std::mt19937 random(1);
  for (int round = 0; round < 1500; ++round) {
    std::string bytes = whole;
    for (auto changes = random() % 6; changes != 0; --changes) {
      const std::size_t at = random() % 8 == 0
                                 ? random() % header_size
                                 : header_size + random() % (bytes.size() - header_size);
      bytes.replace(at, random() % 3, random() % 3,
                    static_cast<char>(random() % 2 == 0 ? random() : random() % 4));
    }
    CAPTURE(round);
    REQUIRE(exercise(bytes) == "");
  }
}

TEST_CASE("whatever is rewritten from a damaged log is valid") {
  std::mt19937 random(19);
  for (const std::string name : {"format-1", "format-1-recorded", "format-2", "format-3"}) {
    const std::string whole = read_file(source("tests/data/" + name + ".eventlog"));
    for (int round = 0; round < 100; ++round) {
      CAPTURE(name);
      CAPTURE(round);
      const std::string bytes = damaged(whole, random);
      for (const rewriting way : all_rewritings) REQUIRE(exercise(bytes, way) == "");
    }
  }
}

TEST_CASE("so is what the commands write, and it has few more rows and little more time") {
  std::mt19937 random(20);
  const std::string whole = read_file(source("tests/data/format-2.eventlog"));
  const workbench bench(whole, "whole");
  const loaded_log original(bench / "whole");
  for (int round = 0; round < 12; ++round) {
    CAPTURE(round);
    write_file(bench / "log", damaged(whole, random));
    for (const std::string command : {"ts-cut", "ts-cut --fit 7K", "ts-merge whole"}) {
      CAPTURE(command);
      REQUIRE(bench.sh(command + " -o out log").status != 1);
      bench.out("ts-check out");
      const loaded_log result(bench / "out");
      CHECK(result.engines() <= 2 * original.engines() + 16);
      CHECK(result.events().back().time <= 2 * original.events().back().time + 50'000'000);
    }
  }
}

TEST_CASE("a wild engine number gets the next free row, and the tools say so") {
  const workbench bench(relay().on(27451).add_text(5000, 19, "astray").bytes());
  const std::string message = "it has events of engine 27451, which it never creates";
  CHECK(contains(bench.sh("ts-stat log").err, message));
  const outcome cut = bench.sh("ts-cut -o out log");
  CHECK(cut.status == 3);
  CHECK(contains(cut.err, message));
  CHECK(bench.valid("out").engines() == 3);
  CHECK(bench.story("--grep astray out") == strings{"2 message text=\"astray\""});
  CHECK(bench.sh("ts-merge -o both log log").status == 3);
  CHECK(bench.valid("both").engines() == 6);
}

TEST_CASE("an event with a wild time is left out alone") {
  std::string bytes = relay().bytes();
  // Nine minutes later.
  bytes[bytes.find("turn 4") - 7] = '\x80';
  const workbench bench(bytes);
  CHECK(contains(bench.sh("ts-cut -o out log").err, "an event's time is impossible"));
  const loaded_log out = bench.valid("out");
  CHECK(out.events().back().time == 990'000);
  CHECK(out.all(id_of("message")).size() == 9);
  CHECK(out.all(id_of("context_stop")).size() == 10);
}

TEST_CASE("a block's wrong end loses nothing") {
  constexpr std::uint64_t second = 1'000'000'000;
  log_builder log;
  log.on(0).add_text(1, 19, "a").add_text(4 * second, 19, "b").add_text(5 * second, 19, "c");
  std::string bytes = log.bytes();
  bytes.replace(bytes.find(be(8, 5 * second)), 8, be(8, 2));
  CHECK(workbench(bytes).lines("ts-dump log").size() == 3);
}

TEST_CASE("a context that goes on after its end gets a number of its own") {
  log_builder log;
  log.on(0).add(1000, 0, be(4, 1)).add(2000, 1, be(4, 1)).add(3000, 2, stop(1, 5));
  log.add(4000, 1, be(4, 1)).add(9000, 2, stop(1));
  const workbench bench(log.bytes());
  bench.out("ts-cut -o out log");
  CHECK(bench.valid("out").all(id_of("context_create")).size() == 2);
  CHECK(bench.figures(".budget.working_ns", "out") == "6000");
}

TEST_CASE("a log that contradicts itself is marked as one with gaps") {
  log_builder log;
  log.on(0).add(1000, 0, be(4, 1)).add(2000, 1, be(4, 1)).add(2500, 101, be(8, 7));
  const workbench bench(log.add(3000, 2, stop(1, 5)).bytes());
  for (const std::string command : {"ts-cut", "ts-merge"}) {
    CHECK(contains(bench.sh(command + " -o out log").err,
                   "conjunction 0x7 has not been created, or has ended; so the result is marked"));
    CHECK(contains(bench.out("ts-check out"), "it has gaps"));
  }
}

TEST_SUITE_END();
