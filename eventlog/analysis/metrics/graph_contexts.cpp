// task_graph: contexts and their scopes.
#include "analysis/metrics/task_graph.hpp"

#include <utility>

namespace tscope::eventlog {

task_graph::task_graph(site_table& sites, engine_meter& engines, unsigned engine_count,
                       std::size_t limit)
    : sites_(&sites), meter_(&engines), limit_(limit), engines_(engine_count) {
  for (host_engine& each : engines_) each.outside.part.place = &sites.serial();
}

/// One that the log has not created, as in Mercury's, starts here.
task_graph::context* task_graph::context_numbered(std::uint32_t number, std::uint64_t now) {
  if (context* known = contexts_.find(number)) return known;
  context* fresh = insert(contexts_, number);
  if (fresh == nullptr) return nullptr;
  *fresh = {};
  fresh->part = {.place = &sites_->serial(), .began_at = now};
  fresh->since = now;
  fresh->number = number;
  ++figures_.contexts_created;
  figures_.contexts_alive.rise();
  return fresh;
}

void task_graph::create_context(std::uint16_t engine_number, std::uint32_t number,
                                std::uint64_t now) {
  context* fresh = context_numbered(number, now);
  if (fresh == nullptr || fresh->state != phase::fresh || engine_number == no_engine) return;
  fresh->path = caught_up(engine_number, now).path;
  fresh->has_cause = engines_[engine_number].running != nullptr;
}

void task_graph::add_work(context& self, std::uint64_t now) {
  const std::uint64_t time = now - self.since;
  site& place = *self.part.place;
  double share = place.what_if_share;
  if (self.scope != nullptr) {
    share *= self.scope->what_if_share;
    self.scope->figures.own_in_scope += time;
  }
  const double what_if_time = share * static_cast<double>(static_cast<std::int64_t>(time));
  self.path.extend(self.charged(), time, what_if_time);
  figures_.what_if_work += what_if_time;
  place.figures.own_work += time;
  self.part.work += time;
  self.ran += time;
  if (place.index == 0 || place.is_of_team) note_serial_time(self, now);
  self.since = now;
}

void task_graph::note_serial_time(const context& self, std::uint64_t now) {
  const std::uint64_t from = std::max(self.since, alone_since_);
  if (meter_->working() != 1 || waiting_for_locks_ != 0 || from >= now) return;
  if (self.part.place->is_of_team)
    serial_.add_in_team(from, now);
  else
    serial_.add(from, now, self.scope);
}

void task_graph::leave_phase(context& self, std::uint64_t now) {
  const std::uint64_t time = now - self.since;
  if (self.state == phase::blocked) self.part.blocked += time;
  if (self.state == phase::runnable) {
    self.part.runnable += time;
    self.part.place->runnable.fall();
    figures_.contexts_runnable.fall();
  }
  if (std::exchange(self.waits_for_lock, false)) {
    --waiting_for_locks_;
    alone_since_ = now;
    self.wait_site->figures.lock_waits.add(time);
    self.wait_site->figures.longest_lock_wait.offer(self.since, now);
  }
  self.wait_site = nullptr;
  self.since = now;
}

void task_graph::run_context(std::uint16_t engine_number, std::uint32_t number, std::uint64_t now) {
  host_engine& host = engines_[engine_number];
  if (host.running != nullptr)
    stop_context(engine_number, stop_status::yield, stop_detail::none, now);
  // The one that has been alone is so no longer.
  if (meter_->working() == 1)
    for (std::size_t other = 0;
         other < engines_.size() && (has_teams_ || sites_->serial().running.now != 0); ++other)
      if (engines_[other].running != nullptr) caught_up(static_cast<std::uint16_t>(other), now);

  context* self = context_numbered(number, now);
  if (self != nullptr && self->state == phase::running)
    stop_context(self->engine, stop_status::yield, stop_detail::none, now);
  meter_->enter(engine_number, engine_state::working, now);
  if (self == nullptr) return;
  if (self->state == phase::runnable) meter_->take_work(engine_number, self->since, now);
  leave_phase(*self, now);
  self->state = phase::running;
  self->engine = engine_number;
  self->part.place->running.rise();
  host.running = self;
  if (self->awaited != 0) take_awaited(*self, now);
  if (const auto early = std::exchange(host.early_spark, std::nullopt))
    run_spark(engine_number, early->first, 0, early->second, now);
}

void task_graph::stop_context(std::uint16_t engine_number, stop_status status, stop_detail detail,
                              std::uint64_t now) {
  host_engine& host = engines_[engine_number];
  context& self = caught_up(engine_number, now);
  if (meter_->state_of(engine_number) == engine_state::working)
    meter_->enter(engine_number,
                  detail == stop_detail::tracer ? engine_state::tracer : engine_state::waiting,
                  now);
  alone_since_ = now;
  if (std::exchange(host.running, nullptr) == nullptr) return;
  self.part.place->running.fall();
  self.state = phase::blocked;
  self.has_just_begun = false;
  if (!std::exchange(self.has_cause, true) && !std::exchange(host.has_root, true))
    ++figures_.engines_with_roots;

  if (status == stop_status::finished) {
    close_scopes(self, 0, now);
    if (self.part.is_task && !self.part.is_between) end_piece(self, now);
    forget_context(self);
  } else if (detail == stop_detail::lock || detail == stop_detail::rwlock) {
    self.waits_for_lock = true;
    ++waiting_for_locks_;
    if (self.wait_site == nullptr)
      self.wait_site = self.scope != nullptr ? self.scope : self.part.place;
  } else if (detail == stop_detail::barrier) {
    wait_at_barrier(self);
  } else if (status == stop_status::blocked &&
             (detail == stop_detail::none || detail == stop_detail::condition ||
              detail == stop_detail::semaphore || detail == stop_detail::futex)) {
    figures_.unexplained_waits += self.awaited == 0 ? 1 : 0;
  }
}

void task_graph::make_runnable(std::uint32_t number, std::uint64_t now) {
  context* self = contexts_.find(number);
  if (self == nullptr || self->state == phase::running || self->state == phase::runnable) return;
  leave_phase(*self, now);
  self->state = phase::runnable;
  self->part.place->runnable.rise();
  figures_.contexts_runnable.rise();
}

void task_graph::release_context(std::uint32_t number) {
  context* self = contexts_.find(number);
  if (self == nullptr || self->state == phase::running) return;
  leave_phase(*self, self->since);
  forget_context(*self);
}

void task_graph::forget_context(context& self) {
  figures_.critical_path.join(self.path);
  figures_.contexts_alive.fall();
  contexts_.erase(self.number);
}

void task_graph::begin_scope(std::uint16_t engine_number, std::uint32_t site_id,
                             std::uint16_t depth, std::uint64_t now) {
  context& self = caught_up(engine_number, now);
  close_scopes(self, depth, now);
  self.scope = &sites_->by_id(site_id);
  const bool is_outermost =
      std::ranges::find(self.scopes, self.scope, &open_scope::place) == self.scopes.end();
  self.scopes.push_back({self.scope, now, self.ran, depth, is_outermost});
}

void task_graph::end_scope(std::uint16_t engine_number, std::uint16_t depth, std::uint64_t now) {
  close_scopes(caught_up(engine_number, now), depth, now);
}

void task_graph::close_scopes(context& self, std::uint16_t depth, std::uint64_t now) {
  for (; !self.scopes.empty() && self.scopes.back().depth >= depth; self.scopes.pop_back()) {
    const open_scope& ended = self.scopes.back();
    scope_figures& figures = ended.place->figures.scopes;
    figures.duration.add(now - ended.began_at);
    figures.durations.add(now - ended.began_at);
    if (!ended.is_outermost) continue;
    figures.total += now - ended.began_at;
    figures.running += self.ran - ended.ran_before;
  }
  self.scope = self.scopes.empty() ? self.inherited_scope : self.scopes.back().place;
}

void task_graph::forget_counts() {
  for (site& each : sites_->all()) {
    each.figures = {};
    for (level* one : {&each.running, &each.runnable}) one->peak = one->now;
  }
  for (level* one : {&figures_.contexts_alive, &figures_.contexts_runnable, &figures_.sparks_alive})
    one->peak = one->now;
  figures_.contexts_created = figures_.sparks_created = figures_.sparks_run =
      figures_.sparks_stolen = figures_.sparks_taken_back = 0;
}

graph_figures task_graph::finish(std::uint64_t now) {
  for (std::size_t number = 0; number < engines_.size(); ++number)
    caught_up(static_cast<std::uint16_t>(number), now);
  for (std::size_t number = 0; number < engines_.size(); ++number)
    stop_context(static_cast<std::uint16_t>(number), stop_status::yield, stop_detail::log_end, now);
  chain& longest = figures_.critical_path;
  contexts_.for_each([&](context& each) {
    leave_phase(each, now);
    close_scopes(each, 0, now);
    longest.join(each.path);
  });
  for (const host_engine& each : engines_) longest.join(each.outside.path);
  conjunctions_.for_each([&](const conjunction& each) { longest.join(each.longest); });
  for (const auto& [to, time] : longest.parts()) {
    site_figures& figures = sites_->all()[to.site].figures;
    (to.scope == charge::handed_on ? figures.handed_on : figures.critical) += time;
    if (to.scope != 0 && to.scope != charge::handed_on)
      sites_->all()[to.scope].figures.critical_in_scope += time;
  }
  figures_.serial = serial_.finish();
  return figures_;
}

} // namespace tscope::eventlog
