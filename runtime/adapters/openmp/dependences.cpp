#include "adapters/openmp/dependences.hpp"

#include <memory>

namespace tscope::adapters {

void dependence_table::add(dependence fresh, gate_list& before, gate_list& after) {
  add_wait(fresh, before);
  if (fresh.way == access_kind::write_all) {
    forget_variables();
    all_written_ = new shared_gate;
    after.add(all_written_);
    return;
  }

  auto past = variables_.find(fresh.variable);
  if (past == variables_.end()) {
    auto* first_use = new history(fresh.variable, all_written_);
    if (first_use == nullptr) return;
    past = variables_.insert(*first_use).first;
  }
  if (fresh.way == access_kind::write || fresh.way != past->way) {
    past->earlier = std::move(past->latest);
    past->latest = new shared_gate;
    past->way = fresh.way;
  }
  // A gate leads on from those that have arrived by then, so the set runs as a chain, in whatever
  // order the runtime chooses.
  if (fresh.way == access_kind::exclusive_set) before.add(past->latest);
  after.add(past->latest);
}

void dependence_table::add_wait(dependence awaited, gate_list& before) const {
  if (awaited.way == access_kind::write_all) {
    before.add(all_written_);
    for (const history& each : variables_) before.add(each.latest);
    return;
  }
  const auto past = variables_.find(awaited.variable);
  if (past == variables_.end()) {
    before.add(all_written_);
    return;
  }
  const bool joins_latest = awaited.way == past->way && awaited.way != access_kind::write;
  if (joins_latest) before.add(past->earlier);
  if (!joins_latest || awaited.way == access_kind::exclusive_set) before.add(past->latest);
}

void dependence_table::forget_variables() {
  variables_.clear_and_dispose(std::default_delete<history>());
}

} // namespace tscope::adapters
