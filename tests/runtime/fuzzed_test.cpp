// A few seeded rounds of what `./dev fuzz` does to the recorder.
#include "tests/support/checks.hpp"
#include "tests/support/exercise.hpp"

#include <random>

using namespace tscope::testing;

TEST_SUITE_BEGIN("fuzzed");

TEST_CASE("any facts make a valid log") {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    CAPTURE(round);
    std::string bytes(1200, '\0');
    std::ranges::generate(bytes, [&] { return static_cast<char>(random()); });
    REQUIRE(exercise_recorder(bytes) == "");
  }
}

TEST_CASE("folding, snapshots and rows give whole events, whatever is in the buffers") {
  std::mt19937 random(2);
  for (const std::string name : {"format-1", "format-2"}) {
    const std::string whole = read_file(source("tests/data/" + name + ".eventlog"));
    const std::size_t start = whole.find("datb") + 4;
    for (int round = 0; round < 20; ++round) {
      CAPTURE(round);
      std::string bytes = whole;
      for (int flips = 0; flips < round; ++flips)
        bytes[start + random() % (bytes.size() - start)] = static_cast<char>(random() % 4);
      REQUIRE(exercise_recorder(bytes) == "");
    }
  }
}

TEST_SUITE_END();
