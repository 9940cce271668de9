#include "model/dialect.hpp"

namespace tscope::eventlog {
namespace {

constexpr auto detail_names = std::to_array<std::string_view>(
    {"", "join", "future", "lock", "gc", "tracer", "log_end", "condition", "rwlock", "semaphore",
     "barrier", "futex", "poll", "preempted", "unknown", "disk", "spin_lock"});

constexpr auto status_names = std::to_array<std::string_view>(
    {"",           "heap_overflow", "stack_overflow", "yield",
     "blocked",    "finished",      "foreign_call",   "mvar",
     "black_hole", "read",          "write",          "sleep",
     "stm",        "async_call",    "foreign_call",   "foreign_call",
     "throw_to",   "migrating",     "throw_to",       "",
     "mvar_read"});

} // namespace

dialect::dialect(const header& declared)
    : declared_(&declared), has_own_header_(declared.is_tscope()),
      runtime_(has_own_header_ ? runtime::tscope : runtime::unknown) {}

void dialect::note_runtime(const event& name) {
  const std::string_view text = value_of<"runtime_name", "text">(name).bytes;
  if (text.starts_with("GHC")) runtime_ = runtime::ghc;
  // In any order, for a merged log that has both.
  if (text.starts_with("mmc") && runtime_ != runtime::ghc) runtime_ = runtime::mercury;
}

void site_meanings::add(entry fresh) {
  if (count == entries.size() ||
      (fresh.means != stop_detail::other_lock && fresh.means != stop_detail::idle))
    return;
  auto* const end = entries.data() + count++;
  auto* const place = std::ranges::lower_bound(entries.data(), end, fresh.site, {}, &entry::site);
  std::move_backward(place, end, end + 1);
  *place = fresh;
}

stop_reason site_meanings::of(std::uint32_t site, stop_reason logged) const {
  if (!needs_a_waker(logged.status, logged.detail)) return logged;
  const std::span known(entries.data(), std::min(count, entries.size()));
  const auto found = std::ranges::lower_bound(known, site, {}, &entry::site);
  return found != known.end() && found->site == site ? stop_reason{logged.status, found->means}
                                                     : logged;
}

stop_reason dialect::reason_of(const event& stop) const {
  const auto status = static_cast<stop_status>(declared_->status_of(stop));
  if (!has_stop_details() || status == stop_status::black_hole) return {status};
  return {status, static_cast<stop_detail>(get<"context_stop", "detail">(stop))};
}

std::string_view dialect::name_of_reason(const event& stop) const {
  // Wider values are damage.
  if (declared_->status_of(stop) > 0xff) return "";
  const stop_reason why = reason_of(stop);
  return name_of(get<"context_stop", "detail">(stop) > 0xff ? stop_reason{why.status} : why);
}

std::string_view dialect::name_of(stop_reason why) const {
  const auto status = static_cast<std::size_t>(why.status);
  const auto detail = static_cast<std::size_t>(why.detail);
  if (detail != 0 && detail < detail_names.size()) return detail_names[detail];
  if (why.detail == stop_detail::spin) return "spinning";
  if (why.detail == stop_detail::other_lock) return "lock";
  if (why.detail == stop_detail::read_lock) return "rwlock";
  if (why.detail == stop_detail::idle) return "idle";
  if (const auto call = why.mpi()) return eventlog::name_of(*call);
  if (has_stop_details() && why.status == stop_status::blocked) return "blocked";
  return status < status_names.size() ? status_names[status] : "";
}

} // namespace tscope::eventlog
