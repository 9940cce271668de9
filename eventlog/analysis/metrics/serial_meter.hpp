#pragma once

#include "analysis/sites/sites.hpp"

namespace tscope::eventlog {

/// Time in which one context ran alone, outside any conjunction or while its team had no work.
struct serial_stretch {
  std::uint64_t time = 0;
  longest_stretch longest;
  /// Its scope if it had one. Otherwise the conjunction that it led up to,
  /// or at the end of the run came after. Null in a run with neither.
  const site* near = nullptr;
  enum class relation : std::uint8_t { none, inside, before, after, team } is = relation::none;
  /// In a team, where the others waited for the longest stretch.
  const site* barrier = nullptr;
  /// Samples, by function.
  std::map<std::string, std::uint64_t> samples;

  void include(const serial_stretch& part) {
    time += part.time;
    for (const auto& [function, count] : part.samples) samples[function] += count;
    longest.offer(part.longest.window.from, part.longest.window.to);
    if (longest.window.to == part.longest.window.to) barrier = part.barrier;
  }
};

/// Sums serial stretches by the code that they belong to.
class serial_meter {
public:
  void add(std::uint64_t from, std::uint64_t to, const site* scope) {
    extend(open_[scope], from, to);
  }

  void add_sample(const site* scope, const std::string& function) {
    ++open_[scope].samples[function];
  }

  /// Only `end_round` tells whether these were serial code, or the end of an uneven loop.
  void add_in_team(std::uint64_t from, std::uint64_t to) { extend(in_team_, from, to); }
  void add_sample_in_team(const std::string& function) { ++in_team_.samples[function]; }

  /// `team` is null unless one member had all the work.
  void end_round(const site* team, const site* barrier) {
    in_team_.barrier = barrier;
    if (team != nullptr) sum_for(team, serial_stretch::relation::team).include(in_team_);
    in_team_ = {};
  }

  void begin_parallel(const site& conjunction) {
    close(&conjunction, serial_stretch::relation::before);
    last_conjunction_ = &conjunction;
  }

  /// Longest first.
  std::vector<serial_stretch> finish() {
    close(last_conjunction_, last_conjunction_ != nullptr ? serial_stretch::relation::after
                                                          : serial_stretch::relation::none);
    std::vector<serial_stretch> all;
    all.reserve(closed_.size());
    for (const auto& [place, stretch] : closed_) all.push_back(stretch);
    std::ranges::stable_sort(all, std::greater{}, &serial_stretch::time);
    return all;
  }

private:
  void extend(serial_stretch& part, std::uint64_t from, std::uint64_t to) {
    // A gap of a few events does not end a stretch.
    if (from - current_.to > (to - current_.from) / 100) current_.from = from;
    current_.to = to;
    part.time += to - from;
    part.longest.offer(current_.from, current_.to);
  }

  serial_stretch& sum_for(const site* near, serial_stretch::relation is) {
    serial_stretch& sum = closed_[{near != nullptr ? near->index : 0, is}];
    sum.near = near;
    sum.is = is;
    return sum;
  }

  void close(const site* conjunction, serial_stretch::relation relation) {
    for (const auto& [scope, part] : open_) {
      if (scope != nullptr)
        sum_for(scope, serial_stretch::relation::inside).include(part);
      else
        sum_for(conjunction, relation).include(part);
    }
    open_.clear();
    current_ = {0, 0};
  }

  time_window current_{0, 0};
  const site* last_conjunction_ = nullptr;
  serial_stretch in_team_;
  std::map<const site*, serial_stretch> open_; ///< by scope
  std::map<std::pair<std::uint32_t, serial_stretch::relation>, serial_stretch> closed_;
};

} // namespace tscope::eventlog
