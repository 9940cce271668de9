// The traced scheduler.
#include "tests/programs/mixed_mode.hpp"
#include "tests/programs/scenario.hpp"

#include <filesystem>
#include <fstream>

using namespace scenarios;

SCENARIO(fib) {
  tscope::scheduler pool;
  std::printf("%ld\n", pool.run([] { return fib(number_argument(0)); }));
}

SCENARIO(sites) {
  tscope::scheduler pool;
  pool.run([] {
    const auto nothing = [] {};
    const auto expect_site = [](int line = __builtin_LINE()) {
      std::printf("scheduler_scenarios.cpp:%d\n", line + 1);
    };
    expect_site();
    tscope::par(nothing, nothing);
    expect_site();
    tscope::par(nothing, nothing);
    expect_site();
    tscope::par(nothing, nothing, nothing);
    expect_site();
    tscope::parallel_for(0, 2, [](int) {});
    expect_site();
    const tscope::future<int> unnamed;
    std::puts("named");
    const tscope::future<int> named("named");
  });
}

static void nest(int depth) {
  if (depth != 0) tscope::par([=] { nest(depth - 1); }, [] {});
}

SCENARIO(full_deque) {
  tscope::scheduler(1).run([] { nest(5000); });
}

SCENARIO(scope_across_suspension) {
  tscope::scheduler pool;
  TSCOPE_SCOPE("main");
  std::vector<tscope::future<int>> chain(200);
  const auto link = [&](std::size_t index) {
    TSCOPE_SCOPE("link");
    if (index != 0) chain[index - 1].set(index + 1 == chain.size() ? 1 : chain[index].get() + 1);
  };
  pool.run([&] { tscope::parallel_for(0U, chain.size(), link, 1); });
  expect(chain[0].get() == 199);
}

SCENARIO(one_after_another) {
  fib(5);
  for (int round = 0; round < 3; ++round) {
    tscope::scheduler pool(3);
    for (int caller = 0; caller < 3; ++caller)
      std::thread([&] { expect(pool.run([] { return fib(10); }) == 55); }).join();
    expect(pool.run([] { return fib(10); }) == 55);
  }
}

SCENARIO(mixed_mode) {
  const auto pool = untraced_half::make_scheduler();
  tscope::future<int> made_traced;
  const auto made_untraced = untraced_half::make_future();
  const auto traced_work = [&] {
    TSCOPE_SCOPE("traced half");
    made_untraced->set(made_traced.get() + static_cast<int>(fib(10)));
  };
  expect(untraced_half::run_beside(*pool, made_traced, *made_untraced, traced_work) == 20 + 55);
  expect(untraced_half::sizes() == std::array{sizeof(tscope::scheduler),
                                              sizeof(tscope::future<int>), sizeof(tscope_context)});
}

namespace {

std::string as_text(const std::vector<unsigned>& cpus) {
  std::string text;
  for (const unsigned cpu : cpus) text += (text.empty() ? "" : ",") + std::to_string(cpu);
  return text;
}

void print_flusher_cpus() {
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string name;
    std::ifstream(task.path() / "comm") >> name;
    cpu_set_t mask;
    if (name == "tscope-flusher" &&
        sched_getaffinity(std::stoi(task.path().filename()), sizeof mask, &mask) == 0)
      std::printf("flusher %d\n", CPU_COUNT(&mask));
  }
}

} // namespace

/// Prints the mask of the caller, of each engine, and of the caller again.
SCENARIO(engine_cpus) {
  std::printf("before %s\n", as_text(own_cpus()).c_str());
  tscope::scheduler pool;
  std::atomic<unsigned> arrived{0};
  const auto meet_the_others = [&](unsigned /*index*/) {
    std::printf("engine %s\n", as_text(own_cpus()).c_str());
    ++arrived;
    spin_until([&] { return arrived == pool.engines(); });
  };
  pool.run([&] { tscope::parallel_for(0U, pool.engines(), meet_the_others, 1); });
  std::printf("after %s\n", as_text(own_cpus()).c_str());
}

SCENARIO(first_event_on_one_cpu) {
  move_to_cpu(own_cpus().back());
  TSCOPE_MESSAGE("pinned");
  TSCOPE_TRACE_FLUSH();
  print_flusher_cpus();
}

SCENARIO(plain_thread_cpus) {
  const auto report = [] {
    TSCOPE_MESSAGE("here");
    std::printf("engine %s\n", as_text(own_cpus()).c_str());
  };
  report();
  std::thread(report).join();
  TSCOPE_ENGINE_END();
  std::printf("after %s\n", as_text(own_cpus()).c_str());
}
