// A merge sort whose halves, and whose merges too, run in parallel.
//
//   sort [COUNT]
#include <tscope/parallel.hpp>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <span>
#include <vector>

namespace {

using numbers = std::span<std::uint32_t>;

/// Below this, offering work to other engines would cost more than it gains.
constexpr std::size_t serial_size = 8192;

void merge(numbers left, numbers right, numbers into) {
  if (into.size() <= serial_size) {
    std::ranges::merge(left, right, into.begin());
    return;
  }
  if (left.size() < right.size()) std::swap(left, right);
  const std::size_t left_cut = left.size() / 2;
  const auto right_cut =
      static_cast<std::size_t>(std::ranges::lower_bound(right, left[left_cut]) - right.begin());
  tscope::par(
      [&] {
        merge(left.first(left_cut), right.first(right_cut), into.first(left_cut + right_cut));
      },
      [&] {
        merge(left.subspan(left_cut), right.subspan(right_cut), into.subspan(left_cut + right_cut));
      });
}

/// Both hold the same numbers at first. They end up sorted in `into`.
void merge_sort(numbers into, numbers scratch) {
  if (into.size() <= serial_size) {
    TSCOPE_SCOPE("sort a leaf");
    std::ranges::sort(into);
    return;
  }
  const std::size_t half = into.size() / 2;
  tscope::par([&] { merge_sort(scratch.first(half), into.first(half)); },
              [&] { merge_sort(scratch.subspan(half), into.subspan(half)); });
  merge(scratch.first(half), scratch.subspan(half), into);
}

} // namespace

int main(int argc, char** argv) {
  std::vector<std::uint32_t> data(argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 4'000'000);

  tscope::scheduler pool;
  const bool is_sorted = pool.run([&] {
    TSCOPE_MARKER("generate");
    std::ranges::generate(data, std::mt19937(std::random_device{}()));
    std::vector<std::uint32_t> scratch = data;

    TSCOPE_MARKER("sort");
    merge_sort(data, scratch);

    TSCOPE_MARKER("check");
    return std::ranges::is_sorted(data);
  });

  std::printf("%s %zu numbers on %u engines\n", is_sorted ? "sorted" : "failed to sort",
              data.size(), pool.engines());
  return is_sorted ? 0 : 1;
}
