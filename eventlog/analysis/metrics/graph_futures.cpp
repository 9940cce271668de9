// task_graph: futures and gates.
#include "analysis/metrics/task_graph.hpp"

#include <utility>

namespace tscope::eventlog {

void task_graph::create_future(std::uint64_t id, std::uint32_t site_id) {
  site& place = sites_->by_id(site_id);
  ++place.figures.futures.count;
  if (future* fresh = insert(futures_, id)) *fresh = {&place, false, 0, 0, 0, {}};
}

void task_graph::set_future(std::uint16_t engine_number, std::uint64_t id, std::uint64_t now) {
  context& self = caught_up(engine_number, now);
  future* settled = futures_.find(id);
  if (settled == nullptr || std::exchange(settled->is_set, true)) return;
  settled->set_at = now;
  settled->cause = self.path;
  settled->place->figures.futures.read_minus_set -=
      static_cast<std::int64_t>(settled->waiters * now - settled->sum_of_waits);
  if (self.part.conjunction != 0) add_time(self.sets, self.part.first_set, settled->place, now);
}

void task_graph::read_future(std::uint16_t engine_number, std::uint64_t id, std::uint64_t now) {
  context& self = caught_up(engine_number, now);
  const future* read = futures_.find(id);
  if (read == nullptr || !read->is_set) return;
  ++read->place->figures.futures.reads;
  read->place->figures.futures.read_minus_set += static_cast<std::int64_t>(now - read->set_at);
  self.path.note({read->place->index, charge::handed_on}, self.path.join(read->cause));
}

void task_graph::wait_for_future(std::uint16_t engine_number, std::uint64_t id, std::uint64_t now) {
  context& self = caught_up(engine_number, now);
  future* awaited = futures_.find(id);
  if (awaited == nullptr) return;
  future_figures& figures = awaited->place->figures.futures;
  ++figures.reads;
  ++figures.suspended;
  // The setter logs before the reader can see the value.
  if (awaited->is_set) figures.read_minus_set += static_cast<std::int64_t>(now - awaited->set_at);
  ++awaited->waiters;
  awaited->sum_of_waits += now;
  self.awaited = id;
  self.awaited_since = now;
}

/// Mercury has no event for this, so it is also tried whenever the context runs.
void task_graph::take_awaited(context& self, std::uint64_t now) {
  const future* awaited = futures_.find(self.awaited);
  if (awaited != nullptr && !awaited->is_set) return;
  self.awaited = 0;
  if (awaited == nullptr) return;
  future_figures& figures = awaited->place->figures.futures;
  figures.blocked += now - self.awaited_since;
  figures.longest_wait.offer(self.awaited_since, now);
  self.path.note({awaited->place->index, charge::handed_on}, self.path.join(awaited->cause));
}

void task_graph::arrive_at_gate(std::uint16_t engine_number, std::uint64_t id, std::uint64_t now) {
  context& self = caught_up(engine_number, now);
  self.has_just_begun = false;
  if (self.part.place->is_of_team && !self.part.is_task) end_round(self, id);
  if (chain* longest = gates_.find(id))
    longest->join(self.path);
  else if (chain* fresh = insert(gates_, id))
    *fresh = self.path;
}

void task_graph::pass_gate(std::uint16_t engine_number, std::uint64_t id, std::uint64_t now) {
  context& self = caught_up(engine_number, now);
  self.is_at_barrier = false;
  const chain* longest = gates_.find(id);
  if (longest == nullptr) return;
  const std::uint64_t gain = self.path.join(*longest);
  // A task passes the gates of its dependences before all else.
  if (self.has_just_begun) self.path.note({self.part.place->index, charge::handed_on}, gain);
}

} // namespace tscope::eventlog
