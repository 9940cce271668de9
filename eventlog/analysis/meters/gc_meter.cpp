#include "analysis/meters/gc_meter.hpp"

#include "timeline/thresholds.hpp"

#include <utility>

namespace tscope::eventlog {

gc_meter::gc_meter(const log_facts& facts)
    : engines_(facts.engines()), has_reports_(facts.has<"gc_stats">()),
      has_requests_(facts.has<"gc_request_parallel">() || facts.has<"gc_request_sequential">()) {}

const gc_meter::reading& gc_meter::read(std::uint64_t now) {
  const std::uint64_t passed = now - std::min(totals_.time, now);
  totals_.time += passed;
  totals_.work += running_ * passed;
  totals_.with_work += running_ != 0 ? passed : 0;
  return totals_;
}

void gc_meter::count_running(instant at, const context_changed& changed) {
  read(at.time);
  if (changed.context->state == context_state::running) {
    ++running_;
    // Its request came to nothing.
    if (!engines_[at.engine].is_collecting) engines_[at.engine].request.reset();
  }
  if (changed.from != context_state::running) return;
  totals_.last_stopped = changed.context->number;
  if (--running_ != 0 || early_leader_ == nullptr) return;
  early_leader_->part.from = at.time;
  end_sync(*std::exchange(early_leader_, nullptr), totals_);
}

void gc_meter::on(instant at, gc_requested /*requested*/) {
  collector& self = engines_[at.engine];
  if (!self.is_collecting) self.request = read(at.time);
}

void gc_meter::on(instant at, gc_began /*began*/) {
  collector& self = engines_[at.engine];
  if (self.is_collecting) return;
  self.part = {at.time, at.time};
  self.is_collecting = true;
  self.leads = self.request && !has_reports_;
  self.at_begin = read(at.time);
  if (collecting_++ == 0) first_begin_ = at.time;
  if (self.leads && running_ != 0 && early_leader_ == nullptr)
    early_leader_ = &self;
  else
    end_sync(self, self.at_begin);
}

/// GHC stamps the end of a collection earlier than its statistics.
void gc_meter::on(instant at, gc_reported report) {
  figures_.bytes_copied += report.bytes_copied;
  collector& self = engines_[at.engine];
  if (!self.leads && !self.is_collecting) add_pause(self.part);
  self.leads = true;
}

void gc_meter::end_sync(collector& leader, const reading& at_end) {
  const std::optional<reading> request = std::exchange(leader.request, std::nullopt);
  if (!request) return;
  gc_sync_figures& sync = figures_.sync;
  const std::uint64_t behind_contexts = at_end.with_work - request->with_work;
  if (at_end.time - request->time > sync.waits.most)
    sync.slowest_context = ratio(behind_contexts, at_end.time - request->time) > threshold::most
                               ? at_end.last_stopped
                               : 0;
  sync.waits.add(at_end.time - request->time);
  sync.longest.offer(request->time, at_end.time);
  sync.behind_contexts += behind_contexts;
  sync.work += at_end.work - request->work;
}

void gc_meter::end(collector& self, std::uint64_t now) {
  if (!self.is_collecting) return;
  // The others never stopped, so it has collected beside them.
  if (early_leader_ == &self) end_sync(*std::exchange(early_leader_, nullptr), self.at_begin);
  self.is_collecting = false;
  self.part.to = now;
  if (--collecting_ == 0 && !has_reports_ && !has_requests_) add_pause({first_begin_, now});
  if (self.leads) add_pause(self.part);
}

void gc_meter::add_pause(time_window pause) {
  figures_.pauses.add(pause.to - pause.from);
  figures_.longest.offer(pause.from, pause.to);
}

void gc_meter::forget_counts() {
  figures_ = {};
  for (collector& each : engines_) each.allocated_before = each.allocated;
}

gc_figures gc_meter::finish(std::uint64_t now) {
  for (collector& each : engines_) {
    // Its statistics may be past the end.
    each.leads = each.leads || (has_reports_ && each.is_collecting && collecting_ == 1);
    end(each, now);
    end_sync(each, read(now));
    figures_.bytes_allocated += each.allocated - std::min(each.allocated_before, each.allocated);
  }
  return figures_;
}

} // namespace tscope::eventlog
