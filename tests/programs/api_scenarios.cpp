// Proper use of trace.h.
#include "tests/programs/scenario.hpp"

#include <pthread.h>

using namespace scenarios;

SCENARIO(numbers) {
  log_numbers(number_argument(0));
}

SCENARIO(every_event) {
  expect(TSCOPE_ENGINE_START() <= 0);
  TSCOPE_MAIN_CALL();
  tscope_context parent = TSCOPE_CONTEXT_CREATE();
  TSCOPE_CONTEXT_LABEL(parent, "parent");
  TSCOPE_CONTEXT_RUNNABLE(parent);
  TSCOPE_CONTEXT_RUN(parent);
  TSCOPE_MESSAGE("hello");
  TSCOPE_MARKER("phase 2");

  tscope_conjunction conjunction;
  tscope_spark stolen;
  tscope_spark local;
  tscope_spark kept;
  tscope_future future;
  TSCOPE_CONJUNCTION_BEGIN(conjunction, TSCOPE_SITE(nullptr, "src/solve.m", 12, "solve"));
  TSCOPE_SPARK_CREATE_IN(stolen, conjunction);
  TSCOPE_SPARK_CREATE_IN(local, conjunction);
  TSCOPE_SPARK_CREATE(kept);
  TSCOPE_SPARK_OVERFLOW();
  TSCOPE_SPARK_FIZZLE(kept);
  TSCOPE_FUTURE_CREATE(future, TSCOPE_SITE("Answer", nullptr, 0, nullptr));
  TSCOPE_FUTURE_WAIT(future);
  TSCOPE_CONTEXT_STOP(parent, TSCOPE_STOP_FUTURE);

  const auto run_conjunct = [&](tscope_spark& spark, auto work) {
    tscope_context worker = TSCOPE_CONTEXT_CREATE();
    TSCOPE_SPARK_RUN(spark, worker);
    work();
    TSCOPE_CONJUNCT_END(conjunction);
    TSCOPE_CONTEXT_STOP(worker, TSCOPE_STOP_FINISHED);
    TSCOPE_CONTEXT_RELEASE(worker);
  };
  TSCOPE_ENGINE_SEARCH(TSCOPE_SEARCH_CONTEXT);
  TSCOPE_ENGINE_SEARCH(TSCOPE_SEARCH_LOCAL_SPARK);
  run_conjunct(local, [] {});
  TSCOPE_ENGINE_SLEEP();
  std::thread([&] {
    TSCOPE_ENGINE_SEARCH(TSCOPE_SEARCH_STEAL);
    run_conjunct(stolen, [&] {
      TSCOPE_FUTURE_SET(future);
      TSCOPE_CONTEXT_WAKE(parent);
    });
    TSCOPE_CONTEXT_MIGRATE(parent, 1);
  }).join();

  TSCOPE_CONTEXT_RUN(parent);
  TSCOPE_FUTURE_RESUME(future);
  TSCOPE_FUTURE_READ(future);
  TSCOPE_FUTURE_END(future);
  TSCOPE_CONJUNCT_END(conjunction);
  TSCOPE_CONJUNCTION_END(conjunction);

  TSCOPE_GC_PHASE(TSCOPE_GC_REQUEST_SEQUENTIAL);
  TSCOPE_GC_PHASE(TSCOPE_GC_REQUEST_PARALLEL);
  TSCOPE_GC_BEGIN();
  for (const auto phase : {TSCOPE_GC_ALL_STOPPED, TSCOPE_GC_WORK, TSCOPE_GC_IDLE, TSCOPE_GC_DONE})
    TSCOPE_GC_PHASE(phase);
  TSCOPE_GC_STATS(1, 2, 300, 200);
  TSCOPE_GC_END();
  TSCOPE_HEAP_ALLOCATED(10);
  TSCOPE_HEAP_ALLOCATED(5);
  TSCOPE_HEAP_SIZE(4096);
  TSCOPE_HEAP_LIVE(300);
  TSCOPE_CONTEXT_STOP(parent, TSCOPE_STOP_FINISHED);
}

SCENARIO(stop_reasons) {
  tscope_context context = TSCOPE_CONTEXT_CREATE();
  for (const auto reason :
       {TSCOPE_STOP_YIELD, TSCOPE_STOP_BLOCKED, TSCOPE_STOP_JOIN, TSCOPE_STOP_FUTURE,
        TSCOPE_STOP_LOCK, TSCOPE_STOP_SLEEP, TSCOPE_STOP_READ, TSCOPE_STOP_WRITE,
        TSCOPE_STOP_FOREIGN_CALL, TSCOPE_STOP_HEAP_OVERFLOW, TSCOPE_STOP_STACK_OVERFLOW,
        TSCOPE_STOP_CONDITION, TSCOPE_STOP_RWLOCK, TSCOPE_STOP_SEMAPHORE, TSCOPE_STOP_BARRIER,
        TSCOPE_STOP_FUTEX, TSCOPE_STOP_POLL, TSCOPE_STOP_FINISHED}) {
    TSCOPE_CONTEXT_RUN(context);
    TSCOPE_CONTEXT_STOP(context, reason);
  }
}

SCENARIO(plain_thread_scopes) {
  pthread_setname_np(pthread_self(), "plain");
  {
    TSCOPE_SCOPE("outer");
    TSCOPE_SCOPE_DYNAMIC(("inner " + std::to_string(7)).c_str());
  }
  TSCOPE_MESSAGE("between");
  TSCOPE_SCOPE_BEGIN("again");
  tscope_context guest = TSCOPE_CONTEXT_CREATE();
  TSCOPE_CONTEXT_RUN(guest);
  TSCOPE_CONTEXT_STOP(guest, TSCOPE_STOP_FINISHED);
  tscope_context blocked = TSCOPE_THREAD_BLOCK(TSCOPE_STOP_READ);
  TSCOPE_THREAD_UNBLOCK(blocked);
  TSCOPE_SCOPE_END();
}

SCENARIO(many_contexts) {
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int each = 0; each < 4; ++each) {
    threads.emplace_back([] {
      for (int count = 0; count < 5000; ++count) {
        tscope_context context = TSCOPE_CONTEXT_CREATE();
        TSCOPE_CONTEXT_RUN(context);
        TSCOPE_CONTEXT_STOP(context, TSCOPE_STOP_FINISHED);
      }
    });
  }
}

SCENARIO(texts) {
  for (const char* text : {"", "caf\xc3\xa9", "bad \xff\xfe byte", "cut \xe2\x82",
                           "surrogate \xed\xa0\x80", "tab\tescape\x1b[2J"})
    TSCOPE_MESSAGE(text);
  for (std::size_t size = 1; size <= 70; ++size) {
    TSCOPE_MESSAGE(std::string(size, 'a').c_str());
    for (const std::size_t bad : {std::size_t{0}, size / 2, size - 1})
      TSCOPE_MESSAGE(std::string(size, 'b').replace(bad, 1, "\x80").c_str());
  }
}

/// A context and a spark go back and forth between two threads. With "pinned", each keeps to one
/// CPU; otherwise they swap CPUs every time.
SCENARIO(ping_pong) {
  const std::vector<unsigned> cpus = own_cpus();
  const bool is_pinned = argument(0) == "pinned";
  const int rounds = number_argument(1);
  tscope_context context = TSCOPE_CONTEXT_CREATE();
  tscope_spark spark{};
  std::atomic<int> turn{0};
  const auto play = [&](int side) {
    for (int round = side; round < rounds; round += 2) {
      if (round < 2 || !is_pinned)
        move_to_cpu(cpus[static_cast<std::size_t>(is_pinned ? side : round / 3) % 2 % cpus.size()]);
      spin_until([&] { return turn == round; });
      TSCOPE_MESSAGE(std::to_string(round).c_str());
      TSCOPE_SPARK_RUN(spark, context);
      TSCOPE_SPARK_CREATE(spark);
      TSCOPE_MARKER("passing");
      TSCOPE_CONTEXT_STOP(context, TSCOPE_STOP_YIELD);
      ++turn;
    }
  };
  const std::jthread other(play, 1);
  play(0);
}

SCENARIO(timed_sleep) {
  for (int each = 0; each < 2; ++each) {
    const auto now = [] {
      return std::to_string(std::chrono::steady_clock::now().time_since_epoch().count());
    };
    TSCOPE_MESSAGE(now().c_str());
    TSCOPE_MESSAGE(now().c_str());
    std::this_thread::sleep_for(std::chrono::milliseconds(120));
  }
}

SCENARIO(two_logs) {
  expect(TSCOPE_TRACE_IS_OPEN() == (std::getenv("TSCOPE_RECORDER") != nullptr ? 1 : 0));
  expect(TSCOPE_TRACE_START("first.eventlog") == 1);
  expect(TSCOPE_TRACE_START("refused.eventlog") == 0);
  tscope::scheduler pool(2);
  pool.run([] {
    TSCOPE_SCOPE("spans both");
    log_numbers(3, "first ");
    tscope::par([] { fib(12); }, [] { TSCOPE_TRACE_STOP("on purpose"); });
    TSCOPE_MESSAGE("in neither");
    expect(TSCOPE_TRACE_START("second.eventlog") == 1);
    log_numbers(3, "second ");
    fib(12);
  });
}

SCENARIO(gate_outlives_log) {
  tscope_gate old{};
  TSCOPE_GATE_ARRIVE(old);
  TSCOPE_TRACE_STOP("first");
  TSCOPE_TRACE_START("scenarios.eventlog");
  tscope_gate fresh{};
  for (tscope_gate* each : {&fresh, &old}) TSCOPE_GATE_ARRIVE(*each);
  for (tscope_gate* each : {&fresh, &old}) TSCOPE_GATE_PASS(*each);
  for (tscope_gate* each : {&fresh, &old}) TSCOPE_GATE_END(*each);
}

SCENARIO(flush_and_vanish) {
  log_numbers(1000);
  TSCOPE_TRACE_FLUSH();
  std::_Exit(0);
}

SCENARIO(activity_ends_between_logs) {
  TSCOPE_SCOPE_BEGIN("ends unseen");
  TSCOPE_GC_BEGIN();
  TSCOPE_TRACE_STOP("first");
  TSCOPE_GC_END();
  TSCOPE_SCOPE_END();
  TSCOPE_TRACE_START("scenarios.eventlog");
  tscope_context context = TSCOPE_CONTEXT_CREATE();
  TSCOPE_CONTEXT_RUN(context);
  TSCOPE_CONTEXT_STOP(context, TSCOPE_STOP_FINISHED);
}
