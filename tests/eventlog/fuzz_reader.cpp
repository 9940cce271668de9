#include "tests/support/exercise.hpp"

#include <cstdint>
#include <cstdio>
#include <cstdlib>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size);

int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(bytes), size);
  const std::string broken =
      tscope::testing::exercise(input) + tscope::testing::exercise_recorder(input);
  if (broken.empty()) return 0;
  (void)std::fprintf(stderr, "broken promise: %s\n", broken.c_str());
  std::abort();
}
