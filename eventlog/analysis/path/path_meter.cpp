#include "analysis/path/path_meter.hpp"

namespace tscope::eventlog {
namespace {

// A charge has a thread in place of a site, and one of these in place of a scope.
constexpr std::uint32_t on_cpu = 0;
constexpr std::uint32_t runnable = 1;
constexpr std::uint32_t first_reason = 1U << 16U;
constexpr std::uint32_t first_function = 1U << 17U;
constexpr std::uint32_t first_sample = 1U << 18U;

constexpr stop_reason unknown_reason{stop_status::foreign_call, stop_detail::unknown};

constexpr std::uint32_t code_of(stop_reason why) {
  return first_reason + (static_cast<std::uint32_t>(why.status) << 8U) +
         static_cast<std::uint32_t>(why.detail);
}

stop_reason reason_in(std::uint32_t code) {
  return {static_cast<stop_status>(code >> 8U & 0xffU), static_cast<stop_detail>(code & 0xffU)};
}

/// Of the time after a stop, if no other thread ends it.
charge charge_after_stop(const graph::context& self) {
  const bool only_yields =
      self.why.status <= stop_status::yield && self.why.detail != stop_detail::gc;
  return {self.thread, only_yields ? runnable : code_of(self.why)};
}

} // namespace

void path_meter::take(graph::node_added /*added*/) {
  chains_.add();
  gaps_.emplace_back();
}

void path_meter::take(graph::path_began began) {
  chains_.clear(chain_of(began.at));
  gaps_[began.at] = {{thread_table::nobody, code_of(unknown_reason)}};
}

void path_meter::take(graph::path_ended ended) {
  settle(ended.at);
  chains_.join(chain_of(ended.at), whole_run);
}

void path_meter::take(const graph::edge& link) {
  if (mode_ == mode::of_work && link.kind == graph::edge_kind::hand_over) return;
  settle(link.from);
  if (link.is_first) {
    chains_.copy(chain_of(link.from), chain_of(link.to));
    gaps_[link.to] = {{thread_table::nobody, runnable}};
  } else if (chains_.join(chain_of(link.from), chain_of(link.to)) != 0) {
    gaps_[link.to].to.scope = runnable;
  }
}

void path_meter::fill(graph::node head, charge to, std::uint64_t until) {
  const std::uint64_t reached = window_.from + chains_.length(chain_of(head));
  if (until > reached && mode_ == mode::of_time)
    chains_.extend(chain_of(head), {to, until - reached});
}

void path_meter::settle(graph::node head) {
  if (gap& open = gaps_[head]; open.until != 0) fill(head, open.to, std::exchange(open.until, 0));
}

void path_meter::add_run(const graph::context& doer, time_window ran, std::uint64_t work,
                         std::uint64_t asleep) {
  if (doer.thread >= work_by_thread_.size()) work_by_thread_.resize(doer.thread + 1);
  work_by_thread_[doer.thread] += work;
  const std::uint32_t chain = chain_of(doer.head);
  chains_.note_run(chain, doer.engine, ran);
  if (mode_ == mode::of_work) {
    chains_.extend(chain, {{doer.thread, on_cpu}, work});
    return;
  }
  const std::uint64_t length = ran.to - ran.from;
  work = std::min(work, length);
  asleep = std::min(asleep, length - work);
  gap& open = gaps_[doer.head];
  if (open.until == 0) fill(doer.head, {doer.thread, runnable}, ran.from);
  chains_.extend(chain, {{doer.thread, on_cpu}, work});
  if (asleep != 0) chains_.extend(chain, {{doer.thread, code_of(unknown_reason)}, asleep});
  if (work + asleep != length)
    chains_.extend(chain, {{doer.thread, runnable}, length - work - asleep});
  if (open.until != 0) open.until = ran.to;
  // So much work later, no edge of that wait is to come.
  constexpr std::uint64_t longer_than_a_hook = 100'000;
  if (work > longer_than_a_hook) settle(doer.head);
}

void path_meter::take(const graph::strand& work) {
  add_run(*work.of, {work.from, work.to}, work.cpu_time, 0);
}

void path_meter::take(const graph::folded_strand& work) {
  const stretch_folded& sums = work.sums;
  if (work.is_of_run)
    add_run(*work.of, {work.at.time - sums.length, work.at.time},
            mode_ == mode::of_work ? sums.span : sums.work, sums.length);
}

void path_meter::take(const graph::state_changed& changed) {
  const graph::context& self = *changed.of;
  gap& open = gaps_[self.head];
  if (changed.from == context_state::running) {
    if (self.why.is_preemption()) return;
    settle(self.head);
    open.to = charge_after_stop(self);
    if (!self.why.is_finished()) last_stop_ = open.to;
  } else if (self.state == context_state::running && open.until == 0) {
    fill(self.head, {self.thread, self.why.is_preemption() ? runnable : open.to.scope}, self.since);
  }
}

void path_meter::take(const graph::wait_ended& ended) {
  const graph::context& self = *ended.of;
  if (ended.is_cut_short) return;
  const stop_detail detail = self.why.detail;
  const charge waiting =
      ended.has_timed_out && ended.cause == nullptr && detail != stop_detail::poll
          ? charge{self.thread, code_of({stop_status::sleep, stop_detail::none})}
          : charge_after_stop(self);
  if (ended.cause != nullptr) {
    fill(self.head, waiting, ended.cause->time);
    fill(self.head, {self.thread, runnable}, ended.wait.to);
  } else if (self.why.is_for_work_of_others()) {
    gaps_[self.head] = {waiting, ended.wait.to};
  } else {
    fill(self.head, waiting, ended.wait.to);
  }
}

void path_meter::add_sample(const graph::context& doer, const std::string& function) {
  if (mode_ == mode::off) return;
  constexpr std::size_t most_functions = 10'000;
  if (functions_.size() == most_functions && !functions_.contains(function)) return;
  const auto number = static_cast<std::uint32_t>(functions_.size());
  const std::uint32_t index = functions_.try_emplace(function, number).first->second;
  chains_.note(chain_of(doer.head), {{doer.thread, first_function + index}, 1});
}

void path_meter::add_sample(const graph::context& doer, std::uint32_t number) {
  if (mode_ != mode::off)
    chains_.note(chain_of(doer.head), {{thread_table::nobody, first_sample + number}, 1});
}

std::optional<path_figures> path_meter::finish() const {
  if (mode_ == mode::off) return std::nullopt;
  std::vector<const std::string*> names(functions_.size());
  for (const auto& [name, index] : functions_) names[index] = &name;
  std::vector<charged_time> parts = chains_.parts(whole_run);
  // The log may end with every thread asleep.
  const std::uint64_t elapsed = window_.to - window_.from;
  if (mode_ == mode::of_time && chains_.length(whole_run) < elapsed)
    parts.push_back({last_stop_, elapsed - chains_.length(whole_run)});

  path_figures path;
  path.has_waits = mode_ == mode::of_time;
  path.work_by_thread = work_by_thread_;
  std::map<std::uint32_t, thread_on_path> threads;
  for (const auto& [to, amount] : parts) {
    thread_on_path& own = threads.try_emplace(to.site, thread_on_path{to.site}).first->second;
    if (to.scope >= first_sample) {
      path.samples.push_back(to.scope - first_sample);
      continue;
    }
    if (to.scope >= first_function) {
      own.samples[*names[to.scope - first_function]] += amount;
      continue;
    }
    path.length += amount;
    own.time += amount;
    if (to.scope == on_cpu) {
      path.on_cpu += amount;
      own.on_cpu += amount;
    } else if (to.scope == runnable) {
      path.runnable += amount;
    } else {
      const stop_reason why = reason_in(to.scope);
      path.waits[why] += amount;
      if (why.is_for_outside_world()) path.outside += amount;
      if (why.status == stop_status::sleep) own.asleep += amount;
    }
  }
  for (auto& [index, own] : threads)
    if (index != thread_table::nobody && own.time != 0) path.threads.push_back(std::move(own));
  std::ranges::stable_sort(path.threads, std::greater{}, &thread_on_path::time);
  return path;
}

} // namespace tscope::eventlog
