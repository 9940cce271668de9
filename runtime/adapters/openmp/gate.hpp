// The tracer's gates, with the lifetimes that OpenMP's edges need.
#pragma once

#include "adapters/common/blocks.hpp"

#include <tscope/trace.h>

#include <boost/smart_ptr/intrusive_ptr.hpp>

#include <atomic>

namespace tscope::adapters {

class gate {
public:
  gate() = default;
  gate(const gate&) = delete;
  gate& operator=(const gate&) = delete;
  ~gate() { end(); }

  void end() {
    if (is_in_log()) TSCOPE_GATE_END(handle_);
  }

  void arrive() { TSCOPE_GATE_ARRIVE(handle_); }
  void pass() {
    if (is_in_log()) TSCOPE_GATE_PASS(handle_);
  }

private:
  /// Most never are, and a call would read the clock to find that out.
  bool is_in_log() {
    return std::atomic_ref(handle_.opaque[0]).load(std::memory_order_relaxed) != 0;
  }

  tscope_gate handle_{};
};

class shared_gate : public gate, public in_block<shared_gate> {
public:
  shared_gate() = default;

  friend void intrusive_ptr_add_ref(shared_gate* self) {
    self->holders_.fetch_add(1, std::memory_order_relaxed);
  }
  friend void intrusive_ptr_release(shared_gate* self) {
    if (self->holders_.fetch_sub(1, std::memory_order_acq_rel) == 1) delete self;
  }

private:
  std::atomic<unsigned> holders_{0};
};

/// Null stands for no edge, as when memory has run out.
using gate_pointer = boost::intrusive_ptr<shared_gate>;

class gate_list {
public:
  gate_list() = default;
  gate_list(const gate_list&) = delete;
  gate_list& operator=(const gate_list&) = delete;
  ~gate_list() { clear(); }

  void add(const gate_pointer& added) {
    if (link* fresh = added ? new link(added, first_) : nullptr) first_ = fresh;
  }

  [[nodiscard]] bool is_empty() const { return first_ == nullptr; }

  void arrive() const {
    for (const link* each = first_; each != nullptr; each = each->next) each->held->arrive();
  }

  void pass_and_clear() {
    for (const link* each = first_; each != nullptr; each = each->next) each->held->pass();
    clear();
  }

private:
  struct link : in_block<link> {
    link(gate_pointer added, link* rest) : held(std::move(added)), next(rest) {}

    gate_pointer held;
    link* next;
  };

  void clear() {
    while (const link* gone = first_) {
      first_ = gone->next;
      delete gone;
    }
  }

  link* first_ = nullptr;
};

} // namespace tscope::adapters
