// Threads that keep their CPUs busy for nothing, and the same repaired.
// usage: busy-shapes SHAPE [repaired] [THREADS]. Each shape shares a fixed job among its threads.
#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <map>
#include <memory>
#include <random>
#include <shared_mutex>
#include <string>
#include <thread>
#include <vector>

#include <poll.h>
#include <sys/mman.h>

struct tally {
  std::atomic<long> hits;
  std::atomic<long> misses;
};

struct alignas(64) padded_tally : tally {};

alignas(64) std::array<tally, 4> tallies;
std::array<padded_tally, 4> padded_tallies;
alignas(64) std::atomic<long> total;

namespace {

bool is_repaired = false;
unsigned threads = 2;

void on_each(const std::function<void(unsigned)>& job) {
  std::vector<std::jthread> others;
  for (unsigned self = 1; self < threads; ++self) others.emplace_back(job, self);
  job(0);
}

// A macro, so that its samples are its user's. Each step waits for the one before.
#define COMPUTE(steps)                                                                             \
  for (unsigned long left = (steps), state = 1; left != 0; --left) {                               \
    state = state * 6364136223846793005U + left;                                                   \
    asm volatile("" : "+r"(state));                                                                \
  }

[[gnu::noinline]] void shade_sky(unsigned long steps) {
  COMPUTE(steps)
}
[[gnu::noinline]] void shade_ground(unsigned long steps){COMPUTE(steps + 1)}

std::atomic<unsigned> arrivals;

void relax() {
#ifdef __aarch64__
  asm volatile("yield");
#else
  __builtin_ia32_pause();
#endif
}

// clang-format off
[[gnu::noinline]] void settle_barely(unsigned wanted) { while (arrivals.load() < wanted) {} }
[[gnu::noinline]] void settle_pausing(unsigned wanted) { while (arrivals.load() < wanted) relax(); }
[[gnu::noinline]] void settle_yielding(unsigned wanted) { while (arrivals.load() < wanted) std::this_thread::yield(); }
[[gnu::noinline]] void settle_polling(unsigned wanted) { while (arrivals.load() < wanted) poll(nullptr, 0, 0); }
// clang-format on

/// One thread has nearly all of each frame. With `in_turn`, that is another each time.
void frames(void (*settle)(unsigned), bool in_turn = false) {
  constexpr unsigned count = 400;
  constexpr unsigned long steps = 1'000'000;
  on_each([&](unsigned self) {
    for (unsigned frame = 0; frame < count; ++frame) {
      if (is_repaired)
        shade_sky(steps / threads);
      else if (self == (in_turn ? frame % threads : 0))
        shade_sky(steps);
      shade_ground(steps / 20 / threads);
      ++arrivals;
      if (!is_repaired) settle((frame + 1) * threads);
    }
  });
}

constexpr long updates = 60'000'000;

[[gnu::noinline]] void count_hits(tally& own) {
  for (long left = updates / threads; left != 0; --left) ++own.hits; // own counter
}

void adjacent() {
  on_each(
      [](unsigned self) { count_hits(is_repaired ? padded_tallies.at(self) : tallies.at(self)); });
}

void adjacent_on_heap() {
  const auto all = std::make_unique<std::array<padded_tally, 4>>();
  struct alignas(64) packed : std::array<tally, 4> {};
  const auto close = std::make_unique<packed>();
  on_each([&](unsigned self) { count_hits(is_repaired ? all->at(self) : close->at(self)); });
}

void adjacent_on_stack() {
  alignas(64) std::array<tally, 4> close{};
  on_each(
      [&](unsigned self) { count_hits(is_repaired ? padded_tallies.at(self) : close.at(self)); });
}

[[gnu::noinline]] void count_all(std::atomic<long>& counter) {
  for (long left = updates / threads; left != 0; --left) counter += 2; // one counter
}

void one_counter() {
  on_each([](unsigned self) { count_all(is_repaired ? padded_tallies.at(self).hits : total); });
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): that is the fault
[[gnu::noinline]] int read_setting(std::shared_ptr<int> setting) {
  return *setting;
}

void shared_pointer() {
  const auto setting = std::make_shared<int>(1);
  on_each([&](unsigned /*self*/) {
    const auto own = is_repaired ? std::make_shared<int>(1) : setting;
    for (long left = updates / 3 / threads; left != 0;) left -= read_setting(own);
  });
}

void read_lock() {
  std::shared_mutex common;
  on_each([&](unsigned /*self*/) {
    std::shared_mutex own;
    for (long left = updates / 3 / threads; left != 0; --left) {
      const std::shared_lock reading(is_repaired ? own : common);
    }
  });
}

[[gnu::noinline]] void throw_darts(unsigned seed) {
  for (long left = updates / 4 / threads; left != 0; --left)
    // NOLINTNEXTLINE(cert-*, concurrency-mt-unsafe)
    if ((is_repaired ? rand_r(&seed) : std::rand()) < 0) std::abort(); // dice
}

[[gnu::noinline]] void fill_scratch(unsigned /*self*/) {
  constexpr std::size_t size = 64 << 10;
  std::vector<char> kept(size);
  for (long left = 16'000 / threads; left != 0; --left) {
    auto* const scratch = is_repaired
                              ? kept.data()
                              : static_cast<char*>(mmap(nullptr, size, PROT_READ | PROT_WRITE,
                                                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    for (std::size_t at = 0; at < size; at += 4096) scratch[at] = 1;
    shade_ground(5000);
    if (!is_repaired) munmap(scratch, size);
  }
}

/// Repaired, its data fits in a cache.
[[gnu::noinline]] void scale_field(unsigned /*self*/) {
  const std::size_t size = (is_repaired ? 1U << 15U : 1U << 25U) / threads;
  std::vector<double> field(size, 1);
  double* const cells = field.data();
  for (std::size_t left = (std::size_t{1} << 30U) / threads / size; left != 0; --left) {
    for (std::size_t at = 0; at < size; ++at) cells[at] *= -1;
    asm volatile("" : : "r"(cells) : "memory");
  }
}

} // namespace

int main(int count, char** arguments) {
  for (int at = 2; at < count; ++at) {
    const std::string word = arguments[at];
    is_repaired = is_repaired || word == "repaired";
    if (word != "repaired") threads = static_cast<unsigned>(std::stoul(word));
  }
  const std::map<std::string, std::function<void()>> shapes{
      {"flag", [] { frames(settle_barely); }},
      {"pause", [] { frames(settle_pausing); }},
      {"yield", [] { frames(settle_yielding); }},
      {"poll", [] { frames(settle_polling); }},
      {"in-turn", [] { frames(settle_pausing, true); }},
      {"adjacent", adjacent},
      {"adjacent-on-heap", adjacent_on_heap},
      {"adjacent-on-stack", adjacent_on_stack},
      {"one-counter", one_counter},
      {"shared-pointer", shared_pointer},
      {"read-lock", read_lock},
      {"rand", [] { on_each(throw_darts); }},
      {"mmap", [] { on_each(fill_scratch); }},
      {"stream", [] { on_each(scale_field); }}};
  shapes.at(arguments[1])();
}
