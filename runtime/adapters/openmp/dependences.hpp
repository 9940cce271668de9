// The edges between sibling tasks. A runtime knows only those that made a task wait, which would
// make the span depend on the number of threads, so they are worked out from the `depend` clauses.
#pragma once

#include "adapters/openmp/gate.hpp"

#include <boost/intrusive/set.hpp>

namespace tscope::adapters {

enum class access_kind : std::uint8_t {
  read,          ///< `in`: such tasks may run together
  set,           ///< `inoutset`: so may these
  exclusive_set, ///< `mutexinoutset`: one at a time, in any order
  write,         ///< `out` and `inout`
  write_all,     ///< `omp_all_memory`
};

struct dependence {
  const void* variable;
  access_kind way;
};

/// What the children of one task have done with each variable.
class dependence_table : public in_block<dependence_table> {
public:
  dependence_table() = default;
  dependence_table(const dependence_table&) = delete;
  dependence_table& operator=(const dependence_table&) = delete;
  ~dependence_table() { forget_variables(); }

  /// Adds to the gates that a new task passes at its start, and those that it arrives at in the
  /// end.
  void add(dependence fresh, gate_list& before, gate_list& after);

  /// For a wait, after which all that the parent creates follows anyway.
  void add_wait(dependence awaited, gate_list& before) const;

private:
  /// The last two groups of tasks. Earlier ones follow through these.
  struct history : in_block<history>,
                   boost::intrusive::set_base_hook<boost::intrusive::optimize_size<true>> {
    history(const void* address, gate_pointer last) : variable(address), latest(std::move(last)) {}

    const void* variable;
    gate_pointer earlier;
    gate_pointer latest;
    access_kind way = access_kind::write;
  };

  struct variable_of {
    using type = const void*;
    const void* operator()(const history& each) const { return each.variable; }
  };

  void forget_variables();

  boost::intrusive::set<history, boost::intrusive::key_of_value<variable_of>> variables_;
  /// Of the last task that wrote all memory.
  gate_pointer all_written_;
};

} // namespace tscope::adapters
