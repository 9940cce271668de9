// Forks of one site inside one another, with nothing else between them. They are most of the
// largest logs, and this loop takes them four times as fast as the general rules do.
#include "trace/fold/own_events.hpp"
#include "trace/fold/rules.hpp"

namespace tscope::trace {
namespace {

using eventlog::id_of;
using eventlog::size_of;

constexpr std::size_t fork_size = size_of<"conjunction_begin", "spark_create", "conjunction_spark">;
constexpr std::size_t take_back_size = size_of<"conjunct_end", "spark_fizzle">;
constexpr std::size_t join_size = size_of<"conjunct_end", "conjunction_end">;

const char* spark_in(const char* fork) {
  return fork + size_of<"conjunction_begin", "spark_create">;
}

/// Whether two fields are equal, which needs no change of byte order.
template <std::size_t Width> bool is_same(const char* one, const char* other) {
  return std::memcmp(one, other, Width) == 0;
}

bool names_same_conjunction(const char* event, const char* other) {
  return is_same<8>(event + eventlog::event_prefix_size, other + eventlog::event_prefix_size);
}

/// Whether it and the next two events are as `tscope_fork` writes them.
[[gnu::always_inline]] inline bool is_fork(const char* event, const char* end) {
  return event + fork_size <= end &&
         id_at(event + size_of<"conjunction_begin">) == id_of("spark_create") &&
         names_same_conjunction(event, spark_in(event)) &&
         is_same<8>(event + 2, spark_in(event) + 2) &&
         (event + fork_size == end || id_at(event + fork_size) != id_of("spark_site"));
}

struct open_fork {
  /// One of its calls. Since the loop began, all time has been work.
  struct moment {
    const char* events;
    std::uint64_t time;
    std::uint64_t chain;
    std::uint64_t folded; ///< the work in forks that the loop has folded
  };

  moment forked;
  moment taken_back; ///< with no events until then

  /// Whether the call at `event` ends a conjunct of this fork, and has a second event.
  [[nodiscard, gnu::always_inline]] bool is_continued_by(const char* event) const {
    return id_at(event) == id_of("conjunct_end") && names_same_conjunction(event, forked.events) &&
           is_same<8>(event + 2, event + size_of<"conjunct_end"> + 2);
  }
  /// These two are for that second event.
  [[nodiscard, gnu::always_inline]] bool is_taken_back_by(const char* event) const {
    return id_at(event) == id_of("spark_fizzle") && taken_back.events == nullptr &&
           field_at<"spark_fizzle", "spark">(event) ==
               field_at<"conjunction_spark", "spark">(spark_in(forked.events));
  }
  [[nodiscard, gnu::always_inline]] bool is_joined_by(const char* event) const {
    return id_at(event) == id_of("conjunction_end") && taken_back.events != nullptr &&
           names_same_conjunction(event, forked.events);
  }
};

} // namespace

/// Takes nothing unless the event begins a fork.
const char* folder::take_recursion(const char* event, const char* end) {
  std::array<open_fork, 64> forks;
  const std::size_t depth_limit = std::min(forks.size(), (max_held - held_count_) / 2);
  const std::uint32_t site = field_at<"conjunction_begin", "site">(event);
  site_sums& sums = sums_.of(site);
  const std::uint64_t grain = grain_;
  duration_sums conjunctions;
  duration_sums conjuncts;
  outermost_sums outermost;
  std::uint64_t as_spark = 0;
  std::uint64_t time = now_.time;
  std::uint64_t lag = time - now_.chain;
  std::uint64_t folded = 0;

  open_fork* const bottom = forks.data();
  open_fork* top = bottom; // past the innermost
  while (event + take_back_size <= end) {
    // The engine's CPU has these lines.
    __builtin_prefetch(event + 16 * cache_line);
    if (id_at(event) == id_of("conjunction_begin")) {
      if (top == bottom + depth_limit || !is_fork(event, end) ||
          field_at<"conjunction_begin", "site">(event) != site) [[unlikely]]
        break;
      time = time_at(event);
      top->forked = {event, time, time - lag, folded};
      top++->taken_back.events = nullptr;
      event += fork_size;
      continue;
    }
    const char* const second = event + size_of<"conjunct_end">;
    if (top == bottom || !top[-1].is_continued_by(event)) [[unlikely]]
      break;
    auto& [forked, taken_back] = top[-1];
    if (top[-1].is_taken_back_by(second)) {
      time = time_at(event);
      taken_back = {event, time, time - lag, folded};
      lag = time - forked.chain;
      event += take_back_size;
      continue;
    }
    const std::uint64_t duration = time_at(event) - forked.time;
    if (!top[-1].is_joined_by(second) || duration >= grain) [[unlikely]]
      break;
    time = time_at(event);
    const std::uint64_t first = taken_back.time - forked.time;
    conjunctions.add(duration);
    conjuncts.add(first);
    conjuncts.add(duration - first);
    sums.conjunct_sizes.add(first);
    sums.conjunct_sizes.add(duration - first);
    as_spark += first;
    lag = std::min(lag, time - taken_back.chain);
    folded = forked.folded + duration;
    event += join_size;
    if (--top != bottom) continue;
    ++outermost.count;
    outermost.duration += duration;
    outermost.span += time - lag - forked.chain;
  }

  sums.conjunctions.include(conjunctions);
  sums.conjuncts.include(conjuncts);
  sums.sparks += conjunctions.count;
  sums.as_spark += as_spark;
  sums.until_join += conjunctions.total - as_spark;
  sums.own_work += folded;
  sums_.engine.taken_back += conjunctions.count;
  if (sums.open_conjunctions == 0) {
    outermost.work = outermost.duration;
    sums.outermost_conjunctions.include(outermost);
  }
  sums.open_conjunctions += static_cast<std::uint32_t>(top - bottom);

  // The general rules go on with those that are still open.
  const progress start = now_;
  const auto go_to = [&](const open_fork::moment& then) {
    advance_to(then.time);
    now_.chain = then.chain;
    now_.in_sites = start.in_sites + then.folded;
    if (then.folded != 0) now_.site = site;
  };
  for (const auto& [forked, taken_back] : std::span(bottom, top)) {
    const std::uint64_t id = field_at<"conjunction_begin", "conjunction">(forked.events);
    go_to(forked);
    held_call& fork = hold(call::fork, forked.events, fork_size, id);
    fork.site = site;
    fork.spark = field_at<"conjunction_spark", "spark">(spark_in(forked.events));
    if (taken_back.events == nullptr) continue;
    go_to(taken_back);
    hold(call::take_back, taken_back.events, take_back_size, id).chain_after = forked.chain;
  }
  go_to({event, time, time - lag, folded});
  has_held_ = true;
  return event;
}

} // namespace tscope::trace
