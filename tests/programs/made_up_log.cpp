// made-up-log THREADS MEGABYTES: the log of pairs of threads that hand jobs to each other, on a
// machine with a CPU for each. One more thread sleeps until the first pair has done half its work.
#include "format/append.hpp"

#include <cstdio>
#include <random>

namespace {

using namespace tscope::eventlog;
using namespace std::string_view_literals;

enum site : std::uint8_t { job = 1, step, queue, midway };

struct made_up_thread {
  std::uint16_t engine = 0;
  std::string events{};
  std::uint64_t cpu = 0;

  [[nodiscard]] std::uint32_t context() const { return engine + 1U; }
  [[nodiscard]] std::uint64_t tid() const { return 1000U + engine; }
};

class made_up_run {
public:
  explicit made_up_run(std::uint16_t count) : threads_(count + 1U), turns_(count / 2U) {
    std::string bytes(1U << 16U, '\0');
    write({bytes.data(), encode_header(bytes.data(), own_declarations())});
    append<"format_version">(of_process_, 0, format_version);
    append<"runtime_name">(of_process_, 0, 0, "tscope made-up"sv);
    append<"cpus">(of_process_, 0, count, 0, 1'000'000, true, true);
    for (const auto& [id, name] :
         {std::pair{job, "job"sv}, {step, "step"sv}, {queue, "take"sv}, {midway, "midway"sv}}) {
      append<"string">(of_process_, 0, name, id);
      append<"site">(of_process_, 0, id, 10U * id, name, "work"sv, "pairs.c"sv);
    }
    for (std::uint16_t engine = 0; made_up_thread & each : threads_) {
      each.engine = engine++;
      append<"engine_create">(each.events, 1, each.engine);
      append<"thread_create">(each.events, 1, each.tid(), each.engine, each.tid());
      append<"context_create">(each.events, 1, each.context());
      append<"context_run">(each.events, 1, each.context());
      wait(each, 2, engine == threads_.size() ? midway : queue);
    }
    flush(0, 2);
  }

  void run(std::uint64_t size) {
    // About as much as a chunk of the tracer's holds.
    constexpr std::uint64_t pass_ns = 20'000'000;
    std::uint64_t now = 2;
    for (bool is_past_midway = false; written_ < size; now += pass_ns) {
      if (!is_past_midway && written_ >= size / 2) is_past_midway = wakes_sleeper_ = true;
      for (std::size_t pair = 0; pair < turns_.size(); ++pair)
        while (turns_[pair].time < now + pass_ns) take_turn(pair);
      flush(now, now + pass_ns + 1'000'000);
    }
    write(end_marker);
  }

private:
  struct turn {
    std::uint64_t time = 1000;
    unsigned whose = 0;
  };

  static void wait(made_up_thread& waiter, std::uint64_t time, site where) {
    append<"wait_site">(waiter.events, time, where);
    append<"context_stop">(waiter.events, time, waiter.context(), stop_status::blocked,
                           stop_detail::condition);
  }

  void take_turn(std::size_t pair) {
    auto& [time, whose] = turns_[pair];
    made_up_thread& self = threads_[2 * pair + whose];
    const made_up_thread& other = threads_[2 * pair + (whose ^= 1U)];
    const std::uint64_t began = time;
    append<"context_run">(self.events, time, self.context());
    append<"scope_begin">(self.events, time += 300, job, 1);
    // Jobs change their size from one tenth of a second to the next.
    for (auto steps = 1 + random_() % (2 + time / 100'000'000 * (pair + whose + 1) % 5); steps != 0;
         --steps) {
      append<"scope_begin">(self.events, time += 200, step, 2);
      append<"scope_end">(self.events, time += 1000 + random_() % 10'000, 2);
    }
    if (std::exchange(wakes_sleeper_, false)) wake_sleeper(self, time += 100);
    append<"scope_end">(self.events, time += 200, 1);
    append<"context_wake">(self.events, time += 100, other.context(), other.engine);
    wait(self, time += 500, queue);
    self.cpu += time - began;
    time += 500 + random_() % 2000;
  }

  void wake_sleeper(made_up_thread& waker, std::uint64_t time) {
    made_up_thread& sleeper = threads_.back();
    append<"message">(waker.events, time, "half is done"sv);
    append<"context_wake">(waker.events, time, sleeper.context(), sleeper.engine);
    append<"context_run">(sleeper.events, time + 1000, sleeper.context());
    append<"context_stop">(sleeper.events, time + 2000, sleeper.context(), stop_status::finished,
                           stop_detail::none);
  }

  void flush(std::uint64_t from, std::uint64_t to) {
    for (const made_up_thread& each : threads_) {
      const std::string role = each.engine % 2 == 0 ? "producer-" : "consumer-";
      append<"thread_account">(of_process_, to, 999, each.tid(), each.cpu, 0, 0, 0, 0, 0, 0,
                               &each == &threads_.back() ? "sleeper"
                                                         : role + std::to_string(each.engine / 2));
    }
    append<"process_account">(of_process_, to, 999, 0, 0, 0, 0, false, 0);
    write_block(no_engine, of_process_, from, to);
    for (made_up_thread& each : threads_) write_block(each.engine, each.events, from, to);
  }

  void write_block(std::uint16_t engine, std::string& events, std::uint64_t from,
                   std::uint64_t to) {
    if (events.empty()) return;
    std::array<char, block_marker_size> marker{};
    encode_block_marker(marker.data(), engine, from, to, events.size());
    write({marker.data(), marker.size()});
    write(events);
    events.clear();
  }

  void write(std::string_view bytes) {
    if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size()) std::exit(1);
    written_ += bytes.size();
  }

  std::vector<made_up_thread> threads_;
  std::vector<turn> turns_;
  std::string of_process_;
  std::minstd_rand random_{1}; // NOLINT(bugprone-random-generator-seed)
  std::uint64_t written_ = 0;
  bool wakes_sleeper_ = false;
};

} // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  made_up_run(static_cast<std::uint16_t>(std::strtoul(argv[1], nullptr, 10)))
      .run(std::strtoul(argv[2], nullptr, 10) * 1'000'000);
}
