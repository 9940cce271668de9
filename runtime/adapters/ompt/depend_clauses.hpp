// The `depend` clauses of the call that this thread is making to libomp.
//
// OMPT has a callback for them, but libomp writes past the end of the array that it fills for that
// callback, whenever a task that is not deferred has `mutexinoutset` or `inoutset`. So the callback
// is never set, and the clauses are read from the call's own arguments.
#pragma once

#include "adapters/openmp/dependences.hpp"

#include <array>
#include <span>
#include <utility>

namespace tscope::adapters::ompt {

/// libomp's `kmp_depend_info_t`.
struct depend_clause {
  const void* address;
  std::size_t size;
  std::uint8_t flags;

  [[nodiscard]] access_kind way() const {
    constexpr unsigned out = 2;
    constexpr unsigned mutexinoutset = 4;
    constexpr unsigned inoutset = 8;
    constexpr unsigned all_memory = 0x80;
    if ((flags & all_memory) != 0 || reinterpret_cast<std::intptr_t>(address) == -1)
      return access_kind::write_all;
    if ((flags & out) != 0) return access_kind::write;
    if ((flags & mutexinoutset) != 0) return access_kind::exclusive_set;
    return (flags & inoutset) != 0 ? access_kind::set : access_kind::read;
  }
};

/// libomp takes two lists, of which the second is for variables that have no alias.
struct depend_clauses {
  bool are_given = false;
  std::array<std::span<const depend_clause>, 2> lists;
};

[[gnu::tls_model("initial-exec")]] inline constinit thread_local depend_clauses clauses_of_call;

inline bool has_depend_clauses() {
  return clauses_of_call.are_given;
}

/// They are then gone, since the same call may go on to run other tasks.
template <class Visit> void take_depend_clauses(Visit visit) {
  if (!has_depend_clauses()) return;
  for (const auto list : std::exchange(clauses_of_call, {}).lists)
    for (const depend_clause& each : list) visit(dependence{each.address, each.way()});
}

} // namespace tscope::adapters::ompt
