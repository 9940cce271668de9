// The edges between sibling tasks. OMPT reports only those that made a task wait, which would make
// the span depend on the number of threads, so they are worked out from the `depend` clauses.
#pragma once

#include <tscope/trace.h>

#include <memory>
#include <unordered_map>
#include <vector>

namespace tscope::adapters {

class gate {
public:
  gate() = default;
  gate(const gate&) = delete;
  gate& operator=(const gate&) = delete;
  ~gate() { TSCOPE_GATE_END(handle_); }

  void arrive() { TSCOPE_GATE_ARRIVE(handle_); }
  void pass() { TSCOPE_GATE_PASS(handle_); }

private:
  tscope_gate handle_{};
};

using gate_list = std::vector<std::shared_ptr<gate>>;

/// Tasks that use a variable in the same way may run together, unless that way is `write`.
enum class access : std::uint8_t { read, write, exclusive_set, set };

class dependence_table {
public:
  /// Adds to the gates that a new task passes at its start, and those that it arrives at in the
  /// end.
  void add(const void* variable, access way, gate_list& before, gate_list& after) {
    history& past = variables_[variable];
    if (way == access::write || way != past.way || !past.latest)
      past = {std::move(past.latest), std::make_shared<gate>(), way};
    if (past.earlier) before.push_back(past.earlier);
    after.push_back(past.latest);
  }

  /// For a wait, after which all that the parent creates follows anyway.
  void add_wait(const void* variable, access way, gate_list& before) const {
    const auto found = variables_.find(variable);
    if (found == variables_.end()) return;
    const history& past = found->second;
    const auto& awaited = way == access::write || way != past.way ? past.latest : past.earlier;
    if (awaited) before.push_back(awaited);
  }

private:
  /// The last two groups of tasks. Earlier ones follow through these.
  struct history {
    std::shared_ptr<gate> earlier;
    std::shared_ptr<gate> latest;
    access way = access::write;
  };

  std::unordered_map<const void*, history> variables_;
};

} // namespace tscope::adapters
