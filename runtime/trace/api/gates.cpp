#include "trace/engine/record.hpp"

using namespace tscope::trace;

namespace {

/// Logs an event after all the gate's earlier ones. With no arrival there is nothing to follow.
template <tscope::eventlog::literal Name, class Out>
void follow_gate(const engine& self, Out& out, gate_state& gate) {
  const std::uint64_t id = std::atomic_ref(gate.id).load(std::memory_order_relaxed);
  if (id == 0) return;
  out.after(gate.users.latest_time(self.number));
  if (gate.users.may_have_other_than(self.number)) out.note_other_engine();
  out.template put<Name>(id);
}

} // namespace

void tscope_gate_arrive(tscope_gate* handle) noexcept {
  if (handle == nullptr) return;
  record(TSCOPE_CLASS_SPARKS, [handle](engine& self, auto& out) {
    gate_state& gate = *state_in<gate_state>(handle);
    const std::atomic_ref shared_id(gate.id);
    std::uint64_t id = shared_id.load(std::memory_order_relaxed);
    if (id == 0 && shared_id.compare_exchange_strong(id, ++self.last_id, std::memory_order_relaxed))
      id = self.last_id;
    out.template put<"gate_arrive">(id);
    gate.users.add(self.number);
  });
}

void tscope_gate_pass(tscope_gate* handle) noexcept {
  if (handle == nullptr) return;
  record(TSCOPE_CLASS_SPARKS, [handle](engine& self, auto& out) {
    gate_state& gate = *state_in<gate_state>(handle);
    follow_gate<"gate_pass">(self, out, gate);
    gate.users.add(self.number);
  });
}

void tscope_gate_end(tscope_gate* handle) noexcept {
  if (handle == nullptr) return;
  record(TSCOPE_CLASS_SPARKS, [handle](engine& self, auto& out) {
    follow_gate<"gate_end">(self, out, *state_in<gate_state>(handle));
  });
  *handle = {};
}
