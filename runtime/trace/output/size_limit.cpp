#include "trace/output/size_limit.hpp"

#include "support/warn.hpp"
#include "trace/shared/settings.hpp"

#include <sys/statvfs.h>

namespace tscope::trace {

bool size_limit::update(const log_file& file) {
  constexpr std::uint64_t first_grain = 100'000;
  constexpr std::uint64_t doublings = 10;
  if (limit_ == 0) return false;
  const std::uint64_t size = file.size();
  if (struct statvfs disk{}; size >= disk_checked_at_ && file.is_regular() &&
                             fstatvfs(file.descriptor().value_or(-1), &disk) == 0 &&
                             disk.f_blocks != 0) {
    // So the log takes at most half of what would be free without it.
    const std::uint64_t allowed = (size + disk.f_bavail * disk.f_frsize) / 4 + 1;
    is_for_disk_ = is_for_disk_ || allowed < limit_;
    limit_ = std::min(allowed, limit_);
    disk_checked_at_ = size + limit_ / 64;
  }
  if (size <= limit_) return false;
  // Folding gets half of the limit again, and the sums an eighth. The rest is for what is under
  // way.
  const std::uint64_t eighths = (size - limit_) / (limit_ / 8 + 1);
  detail stage = std::max(detail::folded, stage_);
  if (eighths >= 4) stage = std::max(eighths == 4 ? detail::summed : detail::totals, stage);
  const std::uint64_t steps = grain_ != 0 ? (size - limit_) / (limit_ / 32 + 1) : 0;
  const std::uint64_t grain = std::min(first_grain << std::min(steps, doublings), max_grain);
  if (stage_ == detail::whole)
    warn("the log has passed ",
         is_for_disk_ ? "a quarter of the room on its disk" : "TSCOPE_MAX_SIZE", " (", limit_,
         " bytes), so short work is folded from here on; TSCOPE_MAX_SIZE=0 lifts the limit");
  if (stage_ < detail::summed && stage >= detail::summed)
    warn("folding cannot keep the log small, so from here on it has only sums of work and waits");
  const bool has_changed = stage != stage_ || grain > grain_;
  stage_ = stage;
  grain_ = std::max(grain, grain_);
  return has_changed;
}

bool size_limit::are_totals_due(std::uint64_t now) {
  constexpr std::uint64_t least_interval = 100'000'000;
  if (now < totals_due_at_) return false;
  totals_due_at_ = now + std::max(now / 32, least_interval);
  return true;
}

} // namespace tscope::trace
