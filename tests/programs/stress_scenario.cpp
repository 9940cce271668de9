// Random graphs of conjunctions and futures. Values flow only forwards in sequential order.
#include "tests/programs/scenario.hpp"

#include <random>

using namespace scenarios;

namespace {

class random_graph {
public:
  random_graph(unsigned seed, std::size_t leaves) : seed_(seed), values_(leaves), runs_(leaves) {}

  void run(std::size_t first, std::size_t end) {
    auto random = generator_for(first * values_.size() + end);
    if (end - first == 1) {
      run_leaf(first);
      return;
    }
    const std::size_t cut = first + 1 + random() % (end - first - 1);
    const auto way = random() % 8;
    if (way == 0 && end - first < 20)
      tscope::parallel_for(first, end, [&](std::size_t leaf) { run_leaf(leaf); }, 1 + random() % 3);
    else if (way == 1 && end - cut > 1)
      tscope::par([&] { run(first, cut); }, [&] { run(cut, cut + 1); }, [&] { run(cut + 1, end); });
    else if (way == 2)
      survive_exception(first, cut, end);
    else
      tscope::par([&] { run(first, cut); }, [&] { run(cut, end); });
  }

  void check() {
    std::vector<std::uint64_t> expected;
    for (std::size_t leaf = 0; leaf < values_.size(); ++leaf) {
      expected.push_back(value_of(leaf, [&](std::size_t earlier) { return expected[earlier]; }));
      expect(runs_[leaf] == 1 && values_[leaf].get() == expected.back());
    }
  }

private:
  [[nodiscard]] std::minstd_rand generator_for(std::size_t place) const {
    return std::minstd_rand(((place + 1) * 0x9e3779b97f4a7c15 + seed_ * 0x85ebca6bULL) >> 20U);
  }

  template <class Read> std::uint64_t value_of(std::size_t leaf, Read read) const {
    auto random = generator_for(leaf);
    std::uint64_t value = leaf;
    for (auto inputs = leaf == 0 ? 0 : random() % 3; inputs != 0; --inputs)
      value = value * 31 + read(leaf - 1 - random() % std::min<std::size_t>(leaf, 40));
    return value;
  }

  void run_leaf(std::size_t leaf) {
    TSCOPE_SCOPE("leaf");
    ++runs_[leaf];
    if (leaf % 16 == 0) std::this_thread::yield();
    values_[leaf].set(value_of(leaf, [&](std::size_t earlier) { return values_[earlier].get(); }));
    log_in_sequence(leaf);
  }

  void survive_exception(std::size_t first, std::size_t cut, std::size_t end) {
    try {
      tscope::future<int> never;
      tscope::par([] { throw std::runtime_error("expected"); }, [&] { never.get(); });
      expect(false);
    } catch (const std::runtime_error&) {
      tscope::par([&] { run(first, cut); }, [&] { run(cut, end); });
    }
  }

  /// "LEAF THREAD COUNT", where COUNT numbers the thread's own messages.
  [[gnu::noinline]] static void log_in_sequence(std::size_t leaf) {
    static std::atomic<int> threads{0};
    thread_local const int thread = threads++;
    thread_local int count = 0;
    TSCOPE_MESSAGE(
        (std::to_string(leaf) + ' ' + std::to_string(thread) + ' ' + std::to_string(count++))
            .c_str());
  }

  unsigned seed_;
  std::vector<tscope::future<std::uint64_t>> values_;
  std::vector<std::atomic<int>> runs_;
};

} // namespace

/// Arguments: a seed, the number of leaves, and whether another thread keeps pausing the log.
SCENARIO(stress) {
  const std::jthread pauser([](const std::stop_token& stop) {
    while (argument(2) == "pausing" && !stop.stop_requested()) {
      for (const auto change : {tscope_trace_pause, tscope_trace_resume}) {
        change();
        std::this_thread::sleep_for(std::chrono::microseconds(100));
      }
    }
  });
  const auto leaves = static_cast<std::size_t>(number_argument(1));
  random_graph graph(static_cast<unsigned>(number_argument(0)), leaves);
  tscope::scheduler().run([&] { graph.run(0, leaves); });
  graph.check();
}
