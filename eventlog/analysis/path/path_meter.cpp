#include "analysis/path/path_meter.hpp"

#include <algorithm>

namespace tscope::eventlog {
namespace {

path_key wait_of(std::uint32_t thread, stop_reason why, bool is_outside = false) {
  return {thread, is_outside ? path_part::outside : path_part::wait,
          static_cast<std::uint32_t>(why.status) << 8U | static_cast<std::uint32_t>(why.detail)};
}

stop_reason reason_in(path_key wait) {
  return {static_cast<stop_status>(wait.index() >> 8U),
          static_cast<stop_detail>(wait.index() & 0xffU)};
}

/// Of the time after a stop, if no other thread ends it.
path_key key_after_stop(const graph::context& self) {
  const bool only_yields =
      self.why.status <= stop_status::yield && self.why.detail != stop_detail::gc;
  return only_yields ? path_key{self.thread, path_part::runnable} : wait_of(self.thread, self.why);
}

void charge_sites(std::deque<site>& sites, charged_time part) {
  if (part.to.kind() == path_part::handed_on) sites[part.to.index()].figures.handed_on += part.time;
  if (part.to.kind() != path_part::work) return;
  sites[part.to.index() >> 16U].figures.critical += part.time;
  if (const std::uint32_t scope = part.to.index() & 0xffffU; scope != 0)
    sites[scope].figures.critical_in_scope += part.time;
}

void add_time(path_figures& path, thread_on_path& own, charged_time part) {
  const auto [to, time] = part;
  path.length += time;
  own.time += time;
  if (to.kind() == path_part::work) {
    path.on_cpu += time;
    own.on_cpu += time;
  } else if (to.kind() == path_part::runnable) {
    path.runnable += time;
  } else {
    const bool is_outside = to.kind() == path_part::outside;
    (is_outside ? path.waits_outside : path.waits)[reason_in(to)] += time;
    if (is_outside) path.outside += time;
    if (reason_in(to).status == stop_status::sleep) own.asleep += time;
  }
}

} // namespace

template <path_weight By> path_key path_meter<By>::unknown_wait(std::uint32_t thread) {
  return wait_of(thread, {stop_status::foreign_call, stop_detail::unknown});
}

template <path_weight By>
void path_meter<By>::fill(graph::node head, path_key to, std::uint64_t until) {
  const std::uint64_t reached = window_.from + chains_.length(chain_of(head));
  if (until > reached) chains_.extend(chain_of(head), {to, until - reached});
}

template <path_weight By> void path_meter<By>::settle(graph::node head) {
  if (uncharged& open = uncharged_[head]; open.until != 0)
    fill(head, open.to, std::exchange(open.until, 0));
}

template <path_weight By>
void path_meter<By>::add_time_of(const graph::context& doer, time_window during,
                                 charged_time most) {
  const std::uint32_t chain = chain_of(doer.head);
  const path_key runnable{doer.thread, path_part::runnable};
  const std::uint64_t length = during.to - during.from;
  most.time = std::min(most.time, length);
  uncharged& open = uncharged_[doer.head];
  if (open.until == 0) fill(doer.head, runnable, during.from);
  chains_.extend(chain, most);
  if (most.time != length) chains_.extend(chain, {runnable, length - most.time});
  if (open.until != 0) open.until = during.to;
}

template <path_weight By>
void path_meter<By>::on(const graph::spun& spin)
  requires has_waits
{
  settle(spin.of->head);
  fill(spin.of->head, wait_of(spin.of->thread, spinning), spin.during.to);
}

template <path_weight By>
void path_meter<By>::on(const graph::state_changed& changed)
  requires has_waits
{
  const graph::context& self = *changed.of;
  uncharged& open = uncharged_[self.head];
  if (changed.from == context_state::running) {
    if (self.why.is_preemption()) return;
    settle(self.head);
    open.to = key_after_stop(self);
    if (!self.why.is_finished() && !self.is_helper)
      last_stop_ = self.why.is_for_outside_world() ? wait_of(self.thread, self.why, true) : open.to;
  } else if (self.state == context_state::running && open.until == 0) {
    fill(self.head,
         self.why.is_preemption() ? path_key{self.thread, path_part::runnable}
                                  : open.to.for_thread(self.thread),
         self.since);
  }
}

template <path_weight By>
void path_meter<By>::on(const graph::wait_ended& ended)
  requires has_waits
{
  const graph::context& self = *ended.of;
  if (ended.is_cut_short) return;
  const bool is_timer =
      ended.has_timed_out && ended.cause == nullptr && self.why.detail != stop_detail::poll;
  const path_key waiting =
      wait_of(self.thread, is_timer ? stop_reason{stop_status::sleep} : self.why, ended.is_outside);
  if (ended.cause != nullptr) {
    fill(self.head, waiting, ended.cause->time);
    fill(self.head, ended.has_messages ? waiting : path_key{self.thread, path_part::runnable},
         ended.wait.to);
  } else if (self.why.is_for_work_of_others()) {
    uncharged_[self.head] = {waiting, ended.wait.to};
  } else {
    if (ended.is_idle && ended.latest != graph::no_node) {
      settle(ended.latest);
      chains_.join(chain_of(ended.latest), chain_of(self.head));
    }
    fill(self.head, waiting, ended.wait.to);
  }
}

template <path_weight By>
void path_meter<By>::add_sample(const graph::context& doer, const std::string& function) {
  constexpr std::size_t most_functions = 10'000;
  if (functions_.size() == most_functions && !functions_.contains(function)) return;
  const auto number = static_cast<std::uint32_t>(functions_.size());
  const std::uint32_t index = functions_.try_emplace(function, number).first->second;
  chains_.note(chain_of(doer.head), {{doer.thread, path_part::function, index}, 1});
}

template <path_weight By>
void path_meter<By>::add_sample(const graph::context& doer, std::uint32_t number) {
  chains_.note(chain_of(doer.head), {{thread_table::nobody, path_part::sample, number}, 1});
}

template <path_weight By> path_figures path_meter<By>::finish(std::deque<site>& sites) const {
  std::vector<const std::string*> names(functions_.size());
  for (const auto& [name, index] : functions_) names[index] = &name;

  std::vector<charged_time> parts = chains_.parts(whole_run);
  // The log may end with every thread asleep.
  if (const std::uint64_t elapsed = window_.to - window_.from;
      has_waits && chains_.length(whole_run) < elapsed)
    parts.push_back({last_stop_, elapsed - chains_.length(whole_run)});

  path_figures path;
  path.has_waits = has_waits;
  path.work_by_thread = work_by_thread_;
  std::map<std::uint32_t, thread_on_path> threads;
  for (const charged_time& each : parts) {
    const path_key to = each.to;
    thread_on_path& own =
        threads.try_emplace(to.thread(), thread_on_path{to.thread()}).first->second;
    if (!has_waits) charge_sites(sites, each);
    if (to.kind() == path_part::sample)
      path.samples.push_back(to.index());
    else if (to.kind() == path_part::function)
      own.samples[*names[to.index()]] += each.time;
    else if (to.kind() != path_part::handed_on)
      add_time(path, own, each);
  }
  for (auto& [index, own] : threads)
    if (index != thread_table::nobody && own.time != 0) path.threads.push_back(std::move(own));
  std::ranges::stable_sort(path.threads, std::greater{}, &thread_on_path::time);
  return path;
}

template class path_meter<path_weight::work>;
template class path_meter<path_weight::time>;

} // namespace tscope::eventlog
