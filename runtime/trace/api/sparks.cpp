// Sparks and conjunctions.
#include "support/adapter_calls.hpp"
#include "trace/api/spark_steps.hpp"
#include "trace/engine/context_switch.hpp"
#include "trace/engine/record.hpp"

using namespace tscope::trace;

namespace {

/// Reports come in bursts, and the graphs need no more than this.
constexpr std::uint64_t counters_interval_ns = 100'000;

} // namespace

void tscope_spark_create(tscope_spark* handle, const tscope_conjunction* parent,
                         tscope_site site) noexcept {
  if (handle == nullptr) return;
  handle->opaque[0] = 0;
  record(TSCOPE_CLASS_SPARKS, [=](engine& self, auto& out) TSCOPE_INLINE {
    const auto* conjunction = state_in<const conjunction_state>(parent);
    const bool has_parent = conjunction != nullptr && conjunction->from.log == self.log;
    create_spark(self, out, *state_in<spark_state>(handle), has_parent ? conjunction->id : 0);
    if (site != 0) out.template put<"spark_site">(site);
  });
}

void tscope_spark_run(const tscope_spark* handle, tscope_context* context) noexcept {
  record(TSCOPE_CLASS_SCHED | TSCOPE_CLASS_SPARKS, [=](engine& self, auto& out) {
    const auto* spark = state_in<const spark_state>(handle);
    const bool is_counted =
        spark != nullptr && spark->from.log != 0 && self.records(TSCOPE_CLASS_SPARKS);
    if (is_counted) self.shared.sparks.count_converted();
    const bool is_logged = is_counted && take_spark(self, out, *spark);
    if (context != nullptr && self.records(TSCOPE_CLASS_SCHED))
      switch_to(self, out, *state_in<context_state>(context), is_logged);
    if (!is_logged) return;
    if (spark->from.engine == self.number)
      out.template put<"spark_run">(spark->number);
    else
      out.template put<"spark_steal">(spark->from.engine, spark->number);
  });
}

void tscope_spark_fizzle(const tscope_spark* handle) noexcept {
  if (handle == nullptr) return;
  record(TSCOPE_CLASS_SPARKS, [handle](engine& self, auto& out) TSCOPE_INLINE {
    fizzle_spark(self, out, *state_in<const spark_state>(handle));
  });
}

void tscope_spark_overflow() noexcept {
  record(TSCOPE_CLASS_SPARKS, [](engine& self, auto& out) TSCOPE_INLINE {
    self.shared.sparks.count_overflowed();
    out.template put<"spark_overflow">();
  });
}

void tscope_spark_counters(const tscope_spark_counts* counts) noexcept {
  if (counts == nullptr) return;
  // The counters can wait for the engine's deadline, and need not end its folding.
  const auto add_unlogged = [counts](engine& self) {
    if (self.holds_forks) self.shared.sparks.add_report(*counts);
    return self.holds_forks;
  };
  if (try_quickly(add_unlogged)) return;
  record_slowly(TSCOPE_CLASS_SCHED | TSCOPE_CLASS_SPARKS,
                [counts]<class Out>(engine& self, Out& out) {
                  self.shared.sparks.add_report(*counts);
                  if constexpr (Out::logs)
                    if (out.time() >= self.sparks_logged_at + counters_interval_ns)
                      self.log_sparks_if_changed(out);
                });
}

void tscope_conjunction_begin(tscope_conjunction* handle, tscope_site site) noexcept {
  if (handle == nullptr) return;
  handle->opaque[0] = 0;
  record(TSCOPE_CLASS_SPARKS, [=](engine& self, auto& out) TSCOPE_INLINE {
    begin_conjunction(self, out, *state_in<conjunction_state>(handle), site);
  });
}

void tscope_conjunct_begin(tscope_conjunction* handle) noexcept {
  if (handle == nullptr) return;
  record(TSCOPE_CLASS_SPARKS, [handle](engine&, auto& out) {
    conjunction_state& conjunction = *state_in<conjunction_state>(handle);
    if (!out.knows(conjunction.from.log)) return;
    out.after(std::atomic_ref(conjunction.latest_cause).load(std::memory_order_relaxed) &
              ~conjunction_state::has_untimed_ends);
    out.template put<"conjunct_begin">(conjunction.id);
  });
}

void tscope_conjunct_end(tscope_conjunction* handle) noexcept {
  if (handle == nullptr) return;
  record(TSCOPE_CLASS_SPARKS, [handle](engine& self, auto& out) TSCOPE_INLINE {
    end_conjunct(self, out, *state_in<conjunction_state>(handle));
  });
}

void tscope_conjunction_end(tscope_conjunction* handle) noexcept {
  if (handle == nullptr) return;
  record(TSCOPE_CLASS_SPARKS, [handle](engine& self, auto& out) TSCOPE_INLINE {
    end_conjunction(self, out, *state_in<conjunction_state>(handle));
  });
}

void tscope::for_adapters::note_divisible(tscope_site site, std::uint32_t pieces) {
  record_slowly(TSCOPE_CLASS_SPARKS,
                [=](engine&, auto& out) { out.template put<"site_divisible">(site, pieces); });
}
