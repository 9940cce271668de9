#include "recorder/threads/channels.hpp"

#include <ranges>

namespace tscope::recorder {
namespace {

std::span<const channel_signal> signals_between(std::span<const channel_signal> all,
                                                std::uint64_t from, std::uint64_t to) {
  const auto first = std::ranges::lower_bound(all, from, {}, &channel_signal::time);
  return {first, std::ranges::upper_bound(first, all.end(), to, {}, &channel_signal::time)};
}

} // namespace

void channel_signals::add(channel_key key, const channel_signal& fresh) {
  // By then their steps are in the log.
  constexpr std::uint64_t long_ago = 100'000'000;
  std::vector<channel_signal>& signals = channels_[key].signals;
  if (const auto middle = signals.begin() + std::ssize(signals) / 2;
      !signals.empty() && middle->time + long_ago < fresh.time)
    signals.erase(signals.begin(), middle);
  signals.push_back(fresh);
}

/// A lone sleeper is woken by the first write, and may then wait long for a CPU. With rivals, or
/// where it takes many reads to make room, only the last signal is sure not to be too early.
const channel_signal* channel_signals::claim(channel_key key, pid_t sleeper, std::uint64_t from,
                                             std::uint64_t to) {
  const auto known = channels_.find(key);
  if (known == channels_.end()) return nullptr;
  channel& its = known->second;
  const bool has_rivals = its.claimed_by != sleeper && its.claimed_at > from;
  const channel_signal* found = nullptr;
  const auto meanwhile = signals_between(its.signals, from, to);
  for (const channel_signal& each :
       meanwhile.last(has_rivals ? std::min<std::size_t>(meanwhile.size(), 2) : meanwhile.size())) {
    if (each.thread == sleeper) continue;
    found = &each;
    if (!has_rivals && (each.kind == signal_kind::write || each.kind == signal_kind::post)) break;
  }
  if (found == nullptr) return nullptr;
  // A second claim for the same wait must find the same.
  its.claimed_by = has_rivals ? 0 : sleeper;
  its.claimed_at = to;
  return found;
}

pid_t channel_signals::last_user(channel_key key, pid_t sleeper, std::uint64_t until) const {
  const auto known = channels_.find(key);
  if (known == channels_.end()) return 0;
  for (const channel_signal& each :
       signals_between(known->second.signals, 0, until) | std::views::reverse)
    if (each.thread != sleeper && each.kind != signal_kind::close) return each.thread;
  return 0;
}

void channel_signals::forget_unused(std::uint64_t now) {
  constexpr std::uint64_t long_unused = 2'000'000'000;
  if (now < swept_at_ + long_unused) return;
  std::erase_if(channels_,
                [this](const auto& each) { return each.second.signals.back().time < swept_at_; });
  swept_at_ = now;
}

} // namespace tscope::recorder
