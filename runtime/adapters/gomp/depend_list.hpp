// The `depend` clauses of a construct, as GCC lays them out.
#pragma once

#include "adapters/openmp/dependences.hpp"

#include <span>

namespace tscope::adapters::gomp {

/// That of an `omp_depend_t`, which is an address and a kind.
inline dependence dependence_in_object(const void* object) {
  constexpr std::uintptr_t in = 1;
  constexpr std::uintptr_t mutexinoutset = 4;
  constexpr std::uintptr_t inoutset = 5;
  const auto* words = static_cast<const void* const*>(object);
  switch (reinterpret_cast<std::uintptr_t>(words[1])) {
  case in: return {words[0], access_kind::read};
  case mutexinoutset: return {words[0], access_kind::exclusive_set};
  case inoutset: return {words[0], access_kind::set};
  default: return {words[0], access_kind::write};
  }
}

/// The short form is {all, writes, addresses...}. The long one is {0, all, writes, exclusive,
/// reads, addresses...}, and its other addresses are those of objects.
template <class Visit> void for_each_dependence(void* const* list, Visit visit) {
  const auto number = [list](int index) { return reinterpret_cast<std::uintptr_t>(list[index]); };
  const bool is_short = number(0) != 0;
  const std::size_t all = number(is_short ? 0 : 1);
  if (all == 0) return;
  const std::size_t writes_end = number(is_short ? 1 : 2);
  const std::size_t exclusive_end = writes_end + (is_short ? 0 : number(3));
  const std::size_t reads_end = is_short ? all : exclusive_end + number(4);
  const std::span addresses(list + (is_short ? 2 : 5), all);
  for (std::size_t index = 0; index < all; ++index) {
    dependence each{addresses[index], access_kind::read};
    if (index < writes_end)
      each.way = access_kind::write;
    else if (index < exclusive_end)
      each.way = access_kind::exclusive_set;
    else if (index >= reads_end)
      each = dependence_in_object(addresses[index]);
    if (each.variable == nullptr && each.way == access_kind::write)
      each.way = access_kind::write_all;
    visit(each);
  }
}

} // namespace tscope::adapters::gomp
