#include "adapters/tbb/tasks.hpp"

#include "adapters/common/call_sites.hpp"
#include "adapters/openmp/team_member.hpp"
#include "adapters/tbb/address_table.hpp"
#include "adapters/tbb/calls.hpp"
#include "adapters/tbb/task_types.hpp"
#include "support/adapter_calls.hpp"

#include <chrono>
#include <optional>

namespace tscope::adapters::tbb {
namespace {

/// The tasks that one wait is for.
class group : public in_block<group> {
public:
  explicit group(const void* context) : address(context) {}

  void add_task() { counts_.fetch_add(1, std::memory_order_relaxed); }
  /// With `keeps_it`, the task's share becomes a hold.
  void remove_task(bool keeps_it) { subtract(keeps_it ? 1 - one_hold : 1); }
  void let_go() { subtract(one_hold); }
  [[nodiscard]] bool has_tasks() const {
    return counts_.load(std::memory_order_acquire) % one_hold != 0;
  }

  const void* const address;
  group* next = nullptr;
  std::optional<conjunction> algorithm;
  gate ended;
  std::atomic<bool> is_over{false};

private:
  static constexpr std::uint64_t one_hold = std::uint64_t{1} << 40U;

  void subtract(std::uint64_t amount) {
    if (counts_.fetch_sub(amount, std::memory_order_acq_rel) == amount) delete this;
  }

  /// The first hold is that of the wait, or of the table until there is one.
  std::atomic<std::uint64_t> counts_{one_hold};
};

struct open_wait {
  const void* context = nullptr; ///< null unless there is one
  group* of_algorithm = nullptr;
};

struct known_task : in_block<known_task> {
  known_task(const void* at, group* in, tscope_site place)
      : address(at), of(in), site(place),
        state(in != nullptr && in->algorithm ? &*in->algorithm : nullptr,
              in != nullptr && !in->algorithm ? &in->ended : nullptr, place) {}

  const void* address;
  /// In its chain until it starts, and then the one below it on its thread.
  known_task* next = nullptr;
  group* of;
  task* interrupted = nullptr;
  open_wait wait;
  std::uint64_t chunk_began = 0;
  tscope_site site;
  task state;
};

struct tbb_thread {
  known_task* running = nullptr;
  /// Outside any task.
  open_wait wait;
  /// Of the task that ended last, for one that follows it with no spawn. The group is held.
  group* last_group = nullptr;
  tscope_site last_site = 0;
  tscope_gate last_end{};
  bool has_given_up = false;

  open_wait& innermost_wait() { return running != nullptr ? running->wait : wait; }
};

[[gnu::tls_model("initial-exec")]] constinit thread_local tbb_thread own;

constinit address_table<known_task, 16> spawned;
constinit address_table<group, 12> groups;
constinit std::atomic<bool> has_bypasses{false};
constinit std::atomic<bool> has_given_up{false};

/// A task tells its waiter that it is done a moment before we hear of it. Where groups share a
/// context, those that are left may be another's. So waits in vain get a hundredth of the time.
void await_last_tasks(const group& of) {
  using std::chrono::steady_clock;
  static constinit std::atomic<steady_clock::time_point> last_in_vain{};
  constexpr steady_clock::duration longest = std::chrono::milliseconds(10);
  constexpr int brief_spin = 2000;
  for (int left = brief_spin; left != 0; --left)
    if (!of.has_tasks()) return;
  const auto from = steady_clock::now();
  const auto until = from + std::min((from - last_in_vain.load()) / 100, longest);
  for (unsigned tries = 1; of.has_tasks(); give_way(tries++))
    if (const auto now = steady_clock::now(); now > until) {
      last_in_vain = now;
      return;
    }
}

/// Null unless the calling thread is inside a task of that context's group.
group* group_around(const void* context) {
  for (const known_task* each = own.running; each != nullptr; each = each->next)
    if (each->of != nullptr && each->of->address == context && !each->of->algorithm)
      return each->of;
  return nullptr;
}

void close_wait(team_member& self, bool is_whole) {
  const open_wait ended = std::exchange(own.innermost_wait(), {});
  if (ended.context == nullptr) return;
  // Nested groups that share a context are one to us, which ends with the outermost.
  group* const outer = ended.of_algorithm == nullptr ? group_around(ended.context) : nullptr;
  const std::array awaited{ended.of_algorithm,
                           outer == nullptr ? groups.take(ended.context) : nullptr};
  for (const group* each : awaited)
    if (each != nullptr && is_whole) await_last_tasks(*each);
  self.end_wait();
  if (outer != nullptr) outer->ended.pass();
  for (group* each : awaited) {
    if (each == nullptr) continue;
    each->is_over.store(true, std::memory_order_relaxed);
    each->algorithm ? each->algorithm->end() : each->ended.pass();
    if (!each->has_tasks()) each->ended.end();
    each->let_go();
  }
}

void keep_as_last(group* of) {
  if (group* before = std::exchange(own.last_group, of)) before->let_go();
}

void close_task(team_member& self) {
  const std::unique_ptr<known_task> ended(std::exchange(own.running, own.running->next));
  if (has_bypasses.load(std::memory_order_relaxed)) {
    TSCOPE_GATE_END(own.last_end);
    TSCOPE_GATE_ARRIVE(own.last_end);
  }
  self.complete(ended->state, ended->interrupted);
  own.last_site = ended->site;
  const bool is_new = ended->of != own.last_group;
  if (ended->of != nullptr) ended->of->remove_task(is_new);
  if (is_new) keep_as_last(ended->of);
}

void close_all(team_member& self) {
  for (close_wait(self, false); own.running != nullptr; close_wait(self, false)) close_task(self);
  keep_as_last(nullptr);
}

/// Null unless the calling thread's tasks are traced.
team_member* tracer_of_thread() {
  team_member* const self = team_member::of_this_thread();
  if (self == nullptr || !has_given_up.load(std::memory_order_relaxed)) [[likely]]
    return self;
  if (!std::exchange(own.has_given_up, true)) {
    close_all(*self);
    self->end_wait();
  }
  return nullptr;
}

group* add_task_to(const void* context) {
  group* found = own.running != nullptr ? own.running->of : nullptr;
  if (found != nullptr && found->address == context) {
    found->add_task();
    return found;
  }
  groups.at(context, [&](group*& link) {
    if (link == nullptr) link = new group(context);
    if ((found = link) != nullptr) found->add_task();
  });
  return found;
}

known_task* successor_at(const void* address) {
  has_bypasses.store(true, std::memory_order_relaxed);
  group* const of =
      own.last_group != nullptr && !own.last_group->is_over ? own.last_group : nullptr;
  if (of != nullptr) of->add_task();
  return new known_task(address, of, own.last_site);
}

} // namespace

void note_spawn(const void* address, const void* context, const void* caller) {
  if (tracer_of_thread() == nullptr) return;
  group* const of = context != nullptr ? add_task_to(context) : nullptr;
  tscope_site site = 0;
  if (own.running != nullptr && is_in_library(caller))
    site = own.running->site;
  else if (of == nullptr || !of->algorithm)
    site = site_of_template(caller);
  if (auto* fresh = new known_task(address, of, site)) spawned.add(*fresh);
}

void begin_task(const void* address) {
  team_member* const self = tracer_of_thread();
  // A task that has thrown is begun again, to be cancelled.
  if (self == nullptr || (own.running != nullptr && own.running->address == address &&
                          own.running->wait.context == nullptr))
    return;
  known_task* const known = spawned.take(address);
  const bool is_successor = known == nullptr && !is_delegated(address);
  known_task* fresh = is_successor ? successor_at(address) : known;
  if (fresh == nullptr && (fresh = new known_task(address, nullptr, 0)) == nullptr) return;
  fresh->next = std::exchange(own.running, fresh);
  fresh->interrupted = &self->current();
  self->switch_to(&fresh->state);
  if (fresh->of != nullptr && fresh->of->algorithm) fresh->chunk_began = for_adapters::ticks();
  if (is_successor) TSCOPE_GATE_PASS(own.last_end);
}

void end_task() {
  team_member* const self = tracer_of_thread();
  if (self != nullptr && own.running != nullptr && own.running->wait.context == nullptr)
    close_task(*self);
}

void end_chunk(const void* context) {
  known_task* const running = own.running;
  if (running == nullptr || running->of == nullptr || running->of->address != context ||
      !running->of->algorithm || tracer_of_thread() == nullptr)
    return;
  if (!for_adapters::has_lasted(running->chunk_began)) return;
  TSCOPE_CONJUNCT_END(running->of->algorithm->handle);
  running->chunk_began = for_adapters::ticks();
}

void begin_wait(const void* root, const void* context, tscope_site site) {
  team_member* const self = tracer_of_thread();
  if (self == nullptr) return;
  group* const of = root != nullptr ? new group(context) : nullptr;
  if (of != nullptr) {
    of->algorithm.emplace(nullptr, site);
    of->add_task();
    if (auto* fresh = new known_task(root, of, 0)) spawned.add(*fresh);
    TSCOPE_CONJUNCT_END(of->algorithm->handle);
  }
  own.innermost_wait() = {context, of};
  self->begin_wait(TSCOPE_STOP_JOIN, site);
}

void begin_wait_of_group(const void* root, const void* context, tscope_site site) {
  if (tracer_of_thread() == nullptr) return;
  if (auto* fresh = new known_task(root, add_task_to(context), site)) spawned.add(*fresh);
  begin_wait(nullptr, context, site);
}

void end_wait() {
  if (team_member* self = tracer_of_thread()) close_wait(*self, true);
}

void expect_bypasses() {
  if (!has_bypasses.load(std::memory_order_relaxed)) has_bypasses = true;
}

void give_up_tasks() {
  has_given_up = true;
  tracer_of_thread();
}

void begin_as_worker() {
  if (team_member* self = tracer_of_thread()) self->begin_wait(TSCOPE_STOP_IDLE, 0);
}

void end_thread() {
  if (own.running == nullptr && own.last_group == nullptr) return;
  if (team_member* self = tracer_of_thread()) close_all(*self);
}

void forget_tasks_in_child() {
  spawned.clear();
  groups.clear();
}

} // namespace tscope::adapters::tbb
