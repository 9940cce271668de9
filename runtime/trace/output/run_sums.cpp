#include "trace/output/run_sums.hpp"

namespace tscope::trace {

using eventlog::id_of;

void run_sums::begin(std::uint64_t cut) {
  cut_ = cut;
  work_ = wake_ups_ = wait_count_ = 0;
}

std::string_view run_sums::take(summed_engine& engine, std::string_view events) {
  const char* const end = events.data() + events.size();
  const char* event = events.data();
  for (; event < end && time_at(event) < cut_; event += size_at(event)) {
    const std::uint16_t id = id_at(event);
    if (id == id_of("context_run"))
      engine.written.set_running_context(field_at<"context_run", "context">(event));
    if (id == id_of("context_stop")) engine.written.set_running_context(0);
    if (id == id_of("gc_begin") || id == id_of("gc_end"))
      engine.written.set(mark::in_gc, id == id_of("gc_begin"));
    if (id == id_of("engine_create") || id == id_of("engine_delete"))
      engine.written.set(mark::engine_exists, id == id_of("engine_create"));
    engine.is_running = engine.written.running_context() != 0;
  }
  const std::string_view before_cut(events.data(), std::min(event, end));
  for (; event < end; event += size_at(event)) {
    switch (id_at(event)) {
    case id_of("wait_site"): engine.next_site = field_at<"wait_site", "site">(event); break;
    case id_of("context_wake"): ++wake_ups_; break;
    case id_of("context_run"):
    case id_of("engine_delete"):
      advance(engine, time_at(event));
      engine.is_running = id_at(event) == id_of("context_run");
      engine.wait = 0;
      break;
    case id_of("context_stop"): {
      advance(engine, time_at(event));
      engine.is_running = false;
      const auto status =
          static_cast<eventlog::stop_status>(field_at<"context_stop", "status">(event));
      const std::uint32_t site = std::exchange(engine.next_site, 0);
      if (status == eventlog::stop_status::finished || status == eventlog::stop_status::yield)
        break;
      engine.wait = place_for(site, static_cast<std::uint8_t>(status),
                              static_cast<std::uint8_t>(field_at<"context_stop", "detail">(event)));
      if (engine.wait != 0) ++waits_[engine.wait - 1].count;
      break;
    }
    default: break;
    }
  }
  return before_cut;
}

void run_sums::advance(summed_engine& engine, std::uint64_t now) {
  const std::uint64_t passed = now - std::min(engine.since, now);
  engine.since += passed;
  if (engine.is_running) work_ += passed;
  if (engine.wait == 0) return;
  waits& sum = waits_[engine.wait - 1];
  sum.total += passed;
  sum.most = std::max(passed, sum.most);
}

std::uint32_t run_sums::place_for(std::uint32_t site, std::uint8_t status, std::uint8_t detail) {
  for (std::uint32_t index = 0; index < wait_count_; ++index)
    if (const waits& each = waits_[index];
        each.site == site && each.status == status && each.detail == detail)
      return index + 1;
  if (site != 0 && wait_count_ >= most_sites) return place_for(0, status, detail);
  if (wait_count_ == most_waits) return 0;
  waits_[wait_count_] = {site, status, detail};
  return ++wait_count_;
}

char* run_sums::encode(char* at, std::uint64_t time, bool with_waits) {
  at = eventlog::encode<"summed_work">(at, time, std::exchange(work_, 0),
                                       std::exchange(wake_ups_, 0));
  for (waits& each : std::span(waits_).first(with_waits ? wait_count_ : 0)) {
    if (each.count == 0 && each.total == 0) continue;
    at = eventlog::encode<"summed_waits">(at, time, each.site, each.status, each.detail, each.count,
                                          each.total, each.most);
    each.count = each.total = each.most = 0;
  }
  return at;
}

} // namespace tscope::trace
