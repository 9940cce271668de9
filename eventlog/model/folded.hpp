// The transitions of a folded log. docs/format.md defines their figures.
#pragma once

#include "reader/event.hpp"

namespace tscope::eventlog {

/// What the time just before it really was. The events around it show only a run, or none.
struct stretch_folded {
  std::uint64_t length;
  std::uint64_t work;
  std::uint64_t span;
  std::uint64_t in_tasks;
  std::uint64_t in_sites;
  std::uint64_t in_scopes;
  std::uint32_t site;
  std::uint32_t scope;
  /// Only the first pass needs it.
  std::uint64_t asleep = 0;

  /// Its last `kept` nanoseconds, taken to be like the whole, and with no part above its whole.
  [[nodiscard]] stretch_folded last(std::uint64_t kept) const {
    kept = std::min(kept, length);
    const auto part = [&](std::uint64_t value, std::uint64_t whole) {
      __extension__ using wide = unsigned __int128;
      const wide scaled = kept == length ? wide{value} : wide{value} * kept / length;
      return static_cast<std::uint64_t>(std::min<wide>(scaled, whole));
    };
    const std::uint64_t worked = part(work, kept);
    return {kept,
            worked,
            part(span, ~std::uint64_t{0} >> 8U),
            part(in_tasks, worked),
            part(in_sites, worked),
            part(in_scopes, worked),
            site,
            scope};
  }

  /// With all its parts of work in the same proportion.
  [[nodiscard]] stretch_folded with_work(std::uint64_t cpu_time) const {
    if (cpu_time == work || work == 0) return *this;
    const auto part = [&](std::uint64_t value) {
      __extension__ using wide = unsigned __int128;
      return static_cast<std::uint64_t>(wide{value} * cpu_time / work);
    };
    return {length,         cpu_time,        part(span), part(in_tasks),
            part(in_sites), part(in_scopes), site,       scope};
  }
};

/// Folded work reaches a gate, or ends as conjuncts of a conjunction, `lead` after the present.
struct arrival_folded {
  std::uint64_t target;
  std::uint32_t site;
  std::uint64_t lead;
  std::uint64_t work;
};

struct outermost_folded {
  std::uint32_t site;
  folded_kind kind;
  std::uint64_t count;
  std::uint64_t duration;
  std::uint64_t work;
  std::uint64_t span;
};

struct site_folded {
  std::uint32_t site;
  std::uint64_t own_work;
  std::uint64_t own_in_scope;
  std::uint64_t sparks;
  std::uint64_t as_spark;
  std::uint64_t blocked;
  std::uint64_t until_join;
  bool is_of_team;
};

struct durations_folded {
  std::uint32_t site;
  folded_kind kind;
  std::uint64_t count;
  std::uint64_t total;
  std::uint64_t least;
  std::uint64_t most;
  std::uint64_t squares;
  std::string_view buckets;

  /// Calls `visit(duration, count)`.
  template <class Visit> void for_each_bucket(Visit visit) const {
    for (std::size_t at = 0; at + 8 <= buckets.size(); at += 8)
      visit(load<4>(buckets.data() + at), load<4>(buckets.data() + at + 4));
  }
};

struct counts_folded {
  std::uint64_t runs;
  std::uint64_t tasks;
  std::uint64_t taken_back;
  std::uint64_t overflowed;
  std::uint64_t scopes;
  std::uint64_t unexplained_waits;
  std::uint64_t in_unknown_waits;
};

} // namespace tscope::eventlog
