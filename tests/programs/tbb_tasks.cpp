// tbb-tasks SHAPE: each of oneTBB's ways to make tasks, on two threads, with a known work and span.
// It prints what it has computed.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <execution>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include <tbb/blocked_range2d.h>
#include <tbb/flow_graph.h>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_invoke.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/parallel_reduce.h>
#include <tbb/task.h>
#include <tbb/task_group.h>

namespace {

std::atomic<long> result{0};

void burn(double milliseconds) {
  const auto now = [] {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) * 1e3 + static_cast<double>(time.tv_nsec) / 1e6;
  };
  for (const double until = now() + milliseconds; now() < until;)
    for (int step = 0; step < 30000; ++step) __asm__ volatile("");
  ++result;
}

void six_items() {
  tbb::parallel_for(0, 6, [](int /*index*/) { burn(60); }); // six items
}

void many_items() {
  tbb::parallel_for(0, 4096, [](int /*index*/) { burn(0.15); });
}

void one_long_item() {
  tbb::parallel_for(0, 41, [](int index) { burn(index == 0 ? 100 : 10); });
}

void tiles() {
  tbb::parallel_for(tbb::blocked_range2d<int>(0, 64, 0, 64), [](const auto& tile) {
    burn(0.15 * static_cast<double>(tile.rows().size() * tile.cols().size()));
  });
}

void reduction() {
  burn(100);
  result += tbb::parallel_reduce(
      tbb::blocked_range<long>(0, 1000), 0L,
      [](const auto& range, long sum) {
        for (long each = range.begin(); each != range.end(); sum += each++) burn(0.3);
        return sum;
      },
      std::plus());
}

void standard_algorithm() {
  std::vector<double> times(2048, 0.3);
  std::for_each(std::execution::par, times.begin(), times.end(), burn); // par
}

void invoke(int depth) {
  if (depth == 0)
    burn(50);
  else
    tbb::parallel_invoke([=] { invoke(depth - 1); }, [=] { invoke(depth - 1); });
}

void two_rounds() {
  tbb::task_group group;
  for (int round = 0; round < 2; ++round) {
    for (int task = 0; task < 5; ++task) group.run([] { burn(40); }); // a group's task
    group.wait();
  }
}

void pipeline() {
  int left = 40;
  const auto read = [&left](tbb::flow_control& control) {
    left-- != 0 ? burn(2) : control.stop();
    return left;
  };
  tbb::parallel_pipeline(
      40, tbb::make_filter<void, int>(tbb::filter_mode::serial_in_order, read) &
              tbb::make_filter<int, void>(tbb::filter_mode::parallel, [](int) { burn(8); }));
}

void slow_filter() {
  int left = 40;
  const auto read = [&left](tbb::flow_control& control) {
    if (left-- == 0) control.stop();
    return left;
  };
  constexpr auto serial = tbb::filter_mode::serial_in_order;
  tbb::parallel_pipeline(4, tbb::make_filter<void, int>(serial, read) &
                                tbb::make_filter<int, void>(serial, [](int) { burn(5); }));
}

/// The other thread spins for most of the 400 ms.
void chain() {
  tbb::task_group group;
  int left = 400;
  const std::function<void()> step = [&] {
    burn(1);
    if (--left != 0) group.run(step);
  };
  group.run_and_wait(step);
}

/// Another thread finds the arena full during a loop that only sleeps.
void delegating() {
  using namespace std::chrono_literals;
  tbb::task_arena arena(2);
  for (int round = 0; round < 4; ++round) {
    const std::jthread other([&] {
      std::this_thread::sleep_for(5ms);
      arena.execute([] { burn(60); });
    });
    arena.execute([] {
      tbb::parallel_for(0, 2, [](int at) { std::this_thread::sleep_for(30ms - at * 20ms); });
    });
  }
}

/// Four groups of four tasks, inside one group with the same context.
void shared_context() {
  tbb::task_group_context context;
  tbb::task_group outer(context);
  for (int count = 0; count < 4; ++count)
    outer.run([&context] {
      tbb::task_group inner(context);
      for (int task = 0; task < 4; ++task) inner.run([] { burn(20); });
      inner.wait();
    });
  outer.wait();
  burn(20);
}

/// One node, then four, then one.
void diamond() {
  using node = tbb::flow::continue_node<tbb::flow::continue_msg>;
  const auto step = [](tbb::flow::continue_msg /*go*/) { burn(50); };
  tbb::flow::graph graph;
  node first(graph, step);
  node last(graph, step);
  std::vector<node> middle(4, node(graph, step));
  for (node& each : middle) {
    make_edge(first, each);
    make_edge(each, last);
  }
  first.try_put({});
  graph.wait_for_all();
}

void throwing() {
  for (int round = 0; round < 3; ++round) {
    try {
      tbb::parallel_for(0, 2, [](int outer) {
        tbb::parallel_for(0, 8, [outer](int inner) {
          if (outer + inner == 3) throw std::runtime_error("three");
        });
      });
    } catch (const std::runtime_error&) {
      result += 100;
    }
  }
  six_items();
}

void suspending() {
  std::vector<std::jthread> resumers(8);
  tbb::parallel_for(0, 8, [&](int index) {
    tbb::task::suspend([&](tbb::task::suspend_point point) {
      resumers[static_cast<std::size_t>(index)] = std::jthread([=] { tbb::task::resume(point); });
    });
    burn(10);
  });
}

long fibonacci(int number) {
  if (number < 2) return number;
  long first = 0;
  tbb::task_group group;
  group.run([&] { first = fibonacci(number - 1); });
  const long second = fibonacci(number - 2);
  group.wait();
  return first + second;
}

void spin_for(std::chrono::microseconds time) {
  for (const auto until = std::chrono::steady_clock::now() + time;
       std::chrono::steady_clock::now() < until;) {
  }
}

/// Gives the nanoseconds for one of so many.
template <class Work> void time_each(long count, Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  result = (std::chrono::steady_clock::now() - start) / std::chrono::nanoseconds(count);
}

void bare_forks() {
  constexpr long forks = 2'178'308;
  time_each(forks, [] { fibonacci(31); });
}

void short_tasks() {
  constexpr int count = 100'000;
  time_each(count, [] {
    tbb::parallel_for(
        0, count, [](int /*index*/) { spin_for(std::chrono::microseconds(10)); },
        tbb::simple_partitioner());
  });
}

} // namespace

int main(int /*count*/, char** arguments) {
  const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, 2);
  const std::map<std::string, std::function<void()>> shapes{
      {"six-items", six_items},
      {"many-items", many_items},
      {"one-long-item", one_long_item},
      {"tiles", tiles},
      {"reduction", reduction},
      {"standard", standard_algorithm},
      {"invoke", [] { invoke(3); }},
      {"two-rounds", two_rounds},
      {"pipeline", pipeline},
      {"slow-filter", slow_filter},
      {"chain", chain},
      {"delegating", delegating},
      {"shared-context", shared_context},
      {"diamond", diamond},
      {"throwing", throwing},
      {"suspending", suspending},
      {"fibonacci", [] { result = fibonacci(27); }},
      {"bare-forks", bare_forks},
      {"short-tasks", short_tasks}};
  tbb::task_arena(2).execute(shapes.at(arguments[1]));
  std::printf("%ld\n", result.load());
}
