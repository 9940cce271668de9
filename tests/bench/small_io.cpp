// small-io getc|pipe: prints the nanoseconds for one getc, or for 64 bytes to pass through a pipe.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include <unistd.h>

namespace {

template <class Step> void print_least_time(int rounds, Step succeeds) {
  double least = 1e9;
  for (int attempt = 0; attempt < 10; ++attempt) {
    const auto start = std::chrono::steady_clock::now();
    for (int round = 0; round < rounds; ++round)
      if (!succeeds()) std::abort();
    const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
    least = std::min(least, time.count() / rounds);
  }
  std::printf("%f\n", least);
}

} // namespace

int main(int count, char** arguments) {
  if (count > 1 && std::string_view(arguments[1]) == "getc") {
    std::FILE* const zeros = std::fopen("/dev/zero", "re");
    if (zeros == nullptr) return 1;
    print_least_time(10'000'000, [zeros] { return getc(zeros) == 0; });
    return std::fclose(zeros);
  }
  std::array<int, 2> ends{};
  std::array<char, 64> bytes{};
  if (pipe(ends.data()) != 0) return 1;
  print_least_time(50'000, [&] {
    return write(ends[1], bytes.data(), bytes.size()) == read(ends[0], bytes.data(), bytes.size());
  });
}
