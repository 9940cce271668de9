// Whatever is done to the API, the program lives and the log is valid.
#include "tests/programs/scenario.hpp"

#include <array>
#include <cerrno>
#include <condition_variable>
#include <cstring>
#include <mutex>
#include <random>

using namespace scenarios;

SCENARIO(null_pointers) {
  errno = EDOM;
  const char* volatile no_text = nullptr;
  TSCOPE_MESSAGE(no_text);
  TSCOPE_MARKER(no_text);
  TSCOPE_SCOPE_DYNAMIC(no_text);
  tscope_context context = TSCOPE_CONTEXT_CREATE();
  TSCOPE_CONTEXT_LABEL(context, no_text);

  tscope_context_stop(nullptr, TSCOPE_STOP_YIELD);
  tscope_context_migrate(nullptr, 0);
  tscope_context_label(nullptr, "label");
  for (const auto call : {tscope_context_run, tscope_context_runnable, tscope_context_wake,
                          tscope_context_release, tscope_thread_unblock})
    call(nullptr);
  tscope_spark_create(nullptr, nullptr, 0);
  tscope_conjunct_begin(nullptr);
  tscope_gate_arrive(nullptr);
  tscope_gate_pass(nullptr);
  tscope_gate_end(nullptr);
  tscope_spark_run(nullptr, nullptr);
  tscope_spark_fizzle(nullptr);
  tscope_spark_counters(nullptr);
  tscope_conjunction_begin(nullptr, 0);
  for (const auto call : {tscope_conjunct_end, tscope_conjunction_end, tscope_join}) call(nullptr);
  tscope_fork(nullptr, nullptr, 0);
  tscope_take_back(nullptr, nullptr);
  tscope_future_create(nullptr, 0);
  for (const auto call : {tscope_future_set, tscope_future_end}) call(nullptr);
  for (const auto call : {tscope_future_read, tscope_future_wait, tscope_future_resume})
    call(nullptr);
  expect(errno == EDOM);
}

namespace {

/// Shared by threads that take turns, and garbage to begin with.
struct playground {
  static constexpr unsigned players = 3;

  std::mutex turn;
  std::condition_variable turn_passed;
  std::size_t whose_turn = 0;
  int steps_left = 9000;
  std::mt19937 random{static_cast<unsigned>(number_argument(0))};
  std::array<tscope_context, 4> contexts{};
  tscope_spark spark{};

  playground() {
    for (tscope_context& each : contexts)
      std::memset(&each, static_cast<int>(random()), sizeof each);
    std::memset(&spark, 0xa5, sizeof spark);
  }

  void act_on_context(tscope_context& context) {
    switch (random() % 12) {
    case 0: context = TSCOPE_CONTEXT_CREATE(); break;
    case 1:
    case 2: TSCOPE_CONTEXT_RUN(context); break;
    case 3:
    case 4:
    case 5: TSCOPE_CONTEXT_STOP(context, static_cast<tscope_stop_reason>(random() % 16)); break;
    case 6: TSCOPE_CONTEXT_WAKE(context); break;
    case 7: TSCOPE_CONTEXT_RUNNABLE(context); break;
    case 8: TSCOPE_CONTEXT_MIGRATE(context, static_cast<int>(random() % 4) - 1); break;
    case 9: TSCOPE_CONTEXT_RELEASE(context); break;
    case 10: TSCOPE_CONTEXT_LABEL(context, "label"); break;
    default: TSCOPE_SPARK_RUN(spark, context); TSCOPE_SPARK_CREATE(spark);
    }
  }

  void act_on_engine(tscope_context& blocked) {
    switch (random() % 24) {
    case 0:
    case 1:
    case 2: TSCOPE_SCOPE_BEGIN("scope"); break;
    case 3:
    case 4:
    case 5:
    case 6: TSCOPE_SCOPE_END(); break;
    case 7: TSCOPE_GC_BEGIN(); break;
    case 8:
    case 9:
    case 10:
    case 11: TSCOPE_GC_END(); break;
    case 12: TSCOPE_GC_PHASE(static_cast<tscope_gc_phase>(random() % 8)); break;
    case 13: TSCOPE_GC_STATS(0, 1, 1, 1); break;
    case 14: blocked = TSCOPE_THREAD_BLOCK(static_cast<tscope_stop_reason>(random() % 16)); break;
    case 15:
    case 16: TSCOPE_THREAD_UNBLOCK(blocked); break;
    case 17: TSCOPE_ENGINE_END(); break;
    case 18: TSCOPE_TRACE_PAUSE(); break;
    default: TSCOPE_TRACE_RESUME();
    }
  }

  /// The seed chooses whose turn it is, so it gives the same calls on any machine.
  void play(unsigned player) {
    tscope_context blocked{};
    for (std::unique_lock lock(turn);;) {
      turn_passed.wait(lock, [&] { return whose_turn == player || steps_left == 0; });
      if (steps_left == 0) return;
      if (random() % 3 != 0)
        act_on_context(contexts[random() % 4]);
      else
        act_on_engine(blocked);
      if (random() % 8 == 0) whose_turn = random() % players;
      if (--steps_left == 0 || whose_turn != player) turn_passed.notify_all();
    }
  }
};

} // namespace

/// Argument: a seed.
SCENARIO(random_calls) {
  playground shared;
  std::array<std::jthread, playground::players> threads;
  for (unsigned player = 0; player < threads.size(); ++player)
    threads.at(player) = std::jthread([&shared, player] { shared.play(player); });
}
