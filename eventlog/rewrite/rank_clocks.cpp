#include "rewrite/rank_clocks.hpp"

#include <limits>

namespace tscope::eventlog {

void meeting_times::add(const event& each) {
  constexpr std::size_t most_kept = 128;
  if (each.kind == id_of("mpi_rank") && !rank_) rank_ = get<"mpi_rank", "rank">(each);
  if (each.kind == id_of("mpi_meeting") && engine_.value_or(each.engine) == each.engine) {
    engine_ = each.engine;
    const std::uint64_t number = get<"mpi_meeting", "number">(each);
    open_.reset();
    if (number % stride_ != 0) return;
    by_number_[number] = {each.time, time_window::no_end};
    open_ = number;
  }
  if (each.kind != id_of("context_run") || !open_ || each.engine != engine_) return;
  by_number_[*std::exchange(open_, std::nullopt)].to = each.time;
  if (by_number_.size() <= most_kept || stride_ > ~std::uint64_t{0} / 2) return;
  stride_ *= 2;
  std::erase_if(by_number_, [this](const auto& kept) { return kept.first % stride_ != 0; });
}

/// No rank returns before another has arrived, which bounds the shift. Within that, all return at
/// about one time, unless they have to wait for a CPU.
std::optional<clock_correction> correction_between(const meeting_times& reference,
                                                   const meeting_times& other, std::int64_t lead) {
  constexpr std::int64_t more_than_a_return_takes = 1'000'000;
  constexpr std::size_t enough_to_agree = 5;
  constexpr std::uint64_t latest = std::uint64_t{1} << 60U;
  const auto difference = [lead](std::uint64_t own, std::uint64_t others) {
    return static_cast<std::int64_t>(own) - static_cast<std::int64_t>(others) - lead;
  };
  std::int64_t least = std::numeric_limits<std::int64_t>::min();
  std::int64_t most = std::numeric_limits<std::int64_t>::max();
  std::vector<std::int64_t> returns;
  for (const auto& [number, own] : reference.by_number()) {
    const auto found = other.by_number().find(number);
    if (found == other.by_number().end()) continue;
    const time_window& others = found->second;
    if (std::max({own.from, own.to, others.from, others.to}) > latest) continue;
    least = std::max(difference(own.from, others.to), least);
    most = std::min(difference(own.to, others.from), most);
    returns.push_back(difference(own.to, others.to));
  }
  if (returns.empty()) return std::nullopt;
  std::ranges::sort(returns);
  const std::int64_t low = returns[returns.size() / 10];
  const std::int64_t high = returns[returns.size() - 1 - returns.size() / 10];
  const std::int64_t nearest = low > 0 ? low : std::max<std::int64_t>(-high, 0);
  const bool breaks_order = least > 1000 || most < -1000;
  const bool is_always_off = returns.size() >= enough_to_agree &&
                             nearest > std::max(more_than_a_return_takes, 3 * (high - low));
  if (!breaks_order && !is_always_off) return std::nullopt;

  // Clocks that drift can leave no shift that suits every meeting.
  const std::int64_t median = returns[returns.size() / 2];
  const std::int64_t shift = least <= most ? std::clamp(median, least, most) : median;
  const std::int64_t error = returns.size() < enough_to_agree && least <= most
                                 ? std::max(shift - least, most - shift)
                                 : std::max(std::abs(shift - low), std::abs(high - shift));
  return clock_correction{shift, static_cast<std::uint64_t>(error), returns.size()};
}

} // namespace tscope::eventlog
