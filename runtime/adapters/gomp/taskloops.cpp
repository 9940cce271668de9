// Taskloops. libgomp makes all their tasks in one call, so their sparks are made here beforehand,
// and each task takes one as it starts.
#include "adapters/common/log_gap.hpp"
#include "adapters/gomp/task_data.hpp"

#include <alloca.h>

namespace tscope::adapters::gomp {
namespace {

/// With more tasks than this for each thread, libgomp has the creator run them, one after another.
constexpr word most_queued_per_thread = 64;

/// If the creator is to run the tasks and they have a copy function, libgomp first copies the data
/// of all to its stack. Our heads on more than this many could overflow it.
constexpr word most_heads_on_stack = 1024;
constinit log_gap large_taskloop_gap("the tasks of a taskloop that has over 1,024 with objects to "
                                     "copy; libgomp ran them on one thread");

/// A loop's bounds, whatever the type of its counter.
struct loop_steps {
  bool counts_up;
  word stride; ///< without its sign

  [[nodiscard]] word between(word start, word end) const {
    const word distance = counts_up ? end - start : start - end;
    return distance == 0 || stride == 0 ? 0 : (distance - 1) / stride + 1;
  }
};

/// How many tasks libgomp makes. A wrong answer would only misplace sparks.
word count_tasks(word iterations, unsigned flags, word wanted, word threads) {
  if ((flags & task_flag::has_grain_size) == 0)
    return std::min(wanted != 0 ? wanted : threads, iterations);
  const word grain = std::max<word>(wanted, 1);
  const bool has_remainder = (flags & task_flag::is_strict) != 0 && iterations % grain != 0;
  return std::max<word>(iterations / grain + (has_remainder ? 1 : 0), 1);
}

class taskloop : public in_block<taskloop> {
public:
  taskloop(team_member& creator, openmp_runtime& runtime, tscope_site site, unsigned flags,
           loop_steps steps, word iterations)
      : creator_(&creator), runtime_(&runtime), site_(site), steps_(steps),
        has_group_((flags & task_flag::has_no_group) == 0), unstarted_(iterations + 1) {
    task& parent = creator.current();
    traits_ = {.is_undeferred = (flags & task_flag::may_defer) == 0 || parent.is_final(),
               .is_final = (flags & task_flag::is_final) != 0 || parent.is_final()};
    if (has_group_) parent.begin_group(runtime, site);
  }

  void create_tasks(word count, word threads) {
    // Those that the creator is to run get their sparks one by one, as there may be millions.
    if (traits_.is_undeferred || count > most_queued_per_thread * threads) return;
    for (; count != 0; --count) {
      task* fresh = create_task(*creator_);
      if (fresh == nullptr) break;
      fresh->link = spare_.load(std::memory_order_relaxed);
      spare_.store(fresh, std::memory_order_relaxed);
    }
    if (has_group_) wait_for_group(*creator_, site_);
  }

  static void run(void* argument) {
    data_head& head = *static_cast<data_head*>(argument);
    auto& loop = head.record<taskloop>();
    std::memcpy(head.data(), head.runtime_words.data(), 2 * sizeof(word));
    team_member* self = team_member::of_this_thread();
    task* started = self != nullptr ? loop.take_task(*self) : nullptr;
    const bool may_end_body = loop.has_group_ && self == loop.creator_;
    const tscope_site site = loop.site_;
    const bool is_last =
        loop.start(loop.steps_.between(head.runtime_words[0], head.runtime_words[1])) == 1;
    if (started == nullptr) {
      head.run();
      return;
    }
    run_as_task(*started, [&head] { head.run(); });
    if (is_last && may_end_body) wait_for_group(*self, site);
  }

  /// Once libgomp has returned to the creator.
  void end_call(bool was_waiting) {
    if (!has_group_) {
      start(1);
      return;
    }
    team_member& creator = *creator_;
    if (!was_waiting) creator.end_wait();
    // Cancellation may have left any number.
    end();
    creator.current().end_group();
  }

private:
  static void wait_for_group(team_member& creator, tscope_site site) {
    if (creator.current().is_waiting) return;
    creator.current().end_body_of_group();
    creator.begin_wait(TSCOPE_STOP_JOIN, site);
  }

  task* create_task(team_member& self) {
    return new task(self.current(), *runtime_, site_, traits_);
  }

  /// Nothing is added to the list meanwhile, so a task that is still first still has its link.
  task* take_task(team_member& self) {
    task* first = spare_;
    while (first != nullptr && !spare_.compare_exchange_weak(first, first->link)) {
    }
    return first != nullptr ? first : create_task(self);
  }

  /// Gives what is left to start. With no group to wait for them, the last one ends the loop.
  word start(word iterations) {
    const word left = unstarted_.fetch_sub(iterations) - iterations;
    if (left == 0) end();
    return left;
  }

  void end() {
    while (task* unused = spare_) {
      spare_ = unused->link;
      unused->drop();
    }
    delete this;
  }

  team_member* creator_;
  openmp_runtime* runtime_;
  tscope_site site_;
  loop_steps steps_;
  task_traits traits_;
  bool has_group_;
  std::atomic<task*> spare_{nullptr};
  /// Iterations, and one for the creator's call.
  std::atomic<word> unstarted_;
};

template <class Counter>
using taskloop_signature = void(outlined_function, void*, copy_function, long, long, unsigned, word,
                                int, Counter, Counter, Counter);

template <class Counter>
void run_taskloop(runtime_function<taskloop_signature<Counter>>& next, const void* caller,
                  const task_arguments& given, unsigned flags, word wanted, int priority,
                  Counter start, Counter end, Counter step) {
  static constinit runtime_query<int()> team_size("omp_get_num_threads", "OMP_1.0");
  openmp_runtime& runtime = runtime_of(given.outlined, caller);
  const auto create = [&](const task_arguments& with) {
    next.in(runtime)(with.outlined, with.data, with.copy, with.size, with.alignment, flags, wanted,
                     priority, start, end, step);
  };
  const bool counts_up = std::is_signed_v<Counter> ? step > 0 : (flags & task_flag::counts_up) != 0;
  const loop_steps steps{counts_up, counts_up ? static_cast<word>(step) : -static_cast<word>(step)};
  const bool is_empty = counts_up ? start >= end : start <= end;
  const word iterations =
      is_empty ? 0 : steps.between(static_cast<word>(start), static_cast<word>(end));
  team_member* self = tracer_of_call(runtime, caller, given.outlined);
  const auto threads = static_cast<word>(team_size.in(runtime)());
  const word count = count_tasks(iterations, flags, wanted, threads);
  const bool may_overflow_stack =
      given.copy != nullptr && count > most_heads_on_stack &&
      ((flags & task_flag::may_defer) == 0 || count > most_queued_per_thread * threads);
  if (self != nullptr && may_overflow_stack) large_taskloop_gap.report();
  auto* loop = self != nullptr && iterations != 0 && !may_overflow_stack
                   ? new taskloop(*self, runtime, site_of(given.outlined), flags, steps, iterations)
                   : nullptr;
  if (loop == nullptr) {
    create(given);
    return;
  }

  const bool was_waiting = self->current().is_waiting;
  loop->create_tasks(count, threads);
  auto* head = new (alloca(data_head::room_for(given))) data_head(given, loop, false);
  if ((flags & task_flag::has_reduction) != 0)
    head->runtime_words[2] = static_cast<const word*>(given.data)[2];
  create(head->in_place_of(given, taskloop::run));
  loop->end_call(was_waiting);
}

} // namespace
} // namespace tscope::adapters::gomp

using namespace tscope::adapters::gomp;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INTERPOSE_TASKLOOP(name, counter)                                                          \
  INTERPOSE_OPENMP(name, "GOMP_4.5", void,                                                         \
                   (outlined_function outlined, void* data, copy_function copy, long size,         \
                    long alignment, unsigned flags, word wanted, int priority, counter start,      \
                    counter end, counter step)) {                                                  \
    run_taskloop<counter>(next_##name, CALLER, {outlined, data, copy, size, alignment}, flags,     \
                          wanted, priority, start, end, step);                                     \
  }
// NOLINTEND(bugprone-macro-parentheses)

INTERPOSE_TASKLOOP(GOMP_taskloop, long)
INTERPOSE_TASKLOOP(GOMP_taskloop_ull, unsigned long long)
