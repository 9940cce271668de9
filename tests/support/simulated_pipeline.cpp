#include "tests/support/simulated_pipeline.hpp"

#include "format/append.hpp"
#include "tests/support/whole_log.hpp"

#include <deque>
#include <optional>
#include <random>
#include <utility>

namespace tscope::testing {
namespace {

using eventlog::append;
using eventlog::stop_detail;
using eventlog::stop_status;

/// Free places and items are counted alike, and a lock is a count of one.
struct resource {
  unsigned count = 0;
  bool is_lock = false;
  std::deque<unsigned> sleepers{};
};

struct operation {
  enum class kind : std::uint8_t { take, give };

  kind is;
  unsigned resource;
  std::string site;
  /// Before it.
  std::uint64_t work;
};

class pipeline_machine {
public:
  pipeline_machine(unsigned seed, simulated_pipeline& result) : random_(seed), result_(&result) {
    const unsigned locks = 1 + below(2);
    resources_.resize(1 + locks, {1, true});
    const unsigned stages = 2 + below(3);
    for (unsigned stage = 0; stage < stages; ++stage) add_stage(stage, stage + 1 == stages, locks);
    for (unsigned each = 0; each < threads_.size(); ++each) begin(each);
    while (!due_.empty()) {
      const auto [time, thread] = *due_.begin();
      due_.erase(due_.begin());
      // No two steps have one time, so that their order is plain.
      now_ = std::max(now_ + 1, time);
      step(thread);
    }
    result.log = whole_log(events_, now_);
  }

private:
  struct thread_state {
    std::deque<operation> program;
    std::optional<simulated_pipeline::wait> waiting{};
    simulated_pipeline::hold holding{};
  };

  unsigned below(unsigned limit) { return static_cast<unsigned>(random_() % limit); }

  void add_stage(unsigned stage, bool is_last, unsigned locks) {
    using enum operation::kind;
    constexpr unsigned items = 12;
    const auto room = static_cast<unsigned>(resources_.size());
    resources_.push_back({1 + below(3)});
    resources_.push_back({0});
    const std::string file = "stage" + std::to_string(stage) + ".c:";
    const unsigned threads = 1 + below(3);
    const unsigned slowness = 2 + below(60);
    for (unsigned each = 0; each < threads; ++each) {
      std::deque<operation>& program = threads_.emplace_back().program;
      for (unsigned item = 0; item < items / threads; ++item) {
        if (stage != 0)
          program.insert(program.end(), {{take, room - 1, file + "1", 1}, {give, room - 2, "", 1}});
        if (const unsigned lock = below(locks + 1); lock != 0)
          program.insert(program.end(),
                         {{take, lock, file + std::to_string(10 + lock), below(slowness)},
                          {give, lock, "", below(slowness)}});
        if (!is_last)
          program.insert(program.end(),
                         {{take, room, file + "2", below(slowness)}, {give, room + 1, "", 1}});
      }
    }
  }

  std::string& events_of(unsigned thread) { return events_[static_cast<std::uint16_t>(thread)]; }

  std::uint32_t id_of_site(const std::string& name) {
    const auto [known, is_new] = sites_.try_emplace(name, sites_.size() + 1);
    if (is_new) append<"string">(events_[eventlog::no_engine], 0, name, known->second);
    return known->second;
  }

  void begin(unsigned thread) {
    append<"context_create">(events_of(0), 0, thread + 1);
    append<"context_label">(events_of(0), 0, thread + 1, simulated_pipeline::name_of(thread));
    append<"context_run">(events_of(thread), 0, thread + 1);
    result_->ends.push_back(0);
    go_on(thread);
  }

  void go_on(unsigned thread) {
    const std::deque<operation>& program = threads_[thread].program;
    due_.emplace(now_ + (program.empty() ? 1 : program.front().work), thread);
  }

  void step(unsigned thread) {
    thread_state& self = threads_[thread];
    if (self.program.empty()) {
      append<"context_stop">(events_of(thread), now_, thread + 1, stop_status::finished,
                             stop_detail::none);
      result_->ends[thread] = now_;
      return;
    }
    const operation next = self.program.front();
    if (next.is == operation::kind::give)
      give(thread, next);
    else if (!take(thread, next))
      return;
    self.program.pop_front();
    go_on(thread);
  }

  bool take(unsigned thread, const operation& wanted) {
    thread_state& self = threads_[thread];
    resource& source = resources_[wanted.resource];
    std::string& events = events_of(thread);
    if (self.waiting) {
      append<"context_run">(events, now_, thread + 1);
      self.waiting->resumed_at = now_;
      result_->waits.push_back(*std::exchange(self.waiting, std::nullopt));
    } else if (source.count != 0) {
      --source.count;
    } else {
      if (source.is_lock) append<"lock_wait">(events, now_, wanted.resource);
      append<"wait_site">(events, now_, id_of_site(wanted.site));
      append<"context_stop">(events, now_, thread + 1, stop_status::blocked,
                             source.is_lock ? stop_detail::lock : stop_detail::condition);
      self.waiting = {.thread = thread,
                      .site = wanted.site,
                      .from = now_,
                      .lock = source.is_lock ? wanted.resource : 0};
      source.sleepers.push_back(thread);
      return false;
    }
    if (source.is_lock) self.holding = {thread, wanted.resource, wanted.site, now_};
    return true;
  }

  void give(unsigned thread, const operation& given) {
    resource& target = resources_[given.resource];
    if (simulated_pipeline::hold& hold = threads_[thread].holding; target.is_lock) {
      hold.to = now_;
      result_->holds.push_back(hold);
      append<"lock_release">(events_of(thread), now_, hold.lock, id_of_site(hold.site), false,
                             now_ - hold.from);
    }
    if (target.sleepers.empty()) {
      ++target.count;
      return;
    }
    const unsigned sleeper = target.sleepers.front();
    target.sleepers.pop_front();
    threads_[sleeper].waiting->woken_at = now_;
    threads_[sleeper].waiting->waker = thread;
    if (!target.is_lock) append<"context_wake">(events_of(thread), now_, sleeper + 1, sleeper);
    due_.emplace(now_ + below(5), sleeper);
  }

  std::mt19937 random_;
  simulated_pipeline* result_;
  std::vector<resource> resources_;
  std::vector<thread_state> threads_;
  std::multimap<std::uint64_t, unsigned> due_;
  std::map<std::uint16_t, std::string> events_;
  std::map<std::string, std::uint32_t> sites_;
  std::uint64_t now_ = 0;
};

} // namespace

simulated_pipeline::simulated_pipeline(unsigned seed) {
  const pipeline_machine machine(seed, *this);
}

} // namespace tscope::testing
