// Making a log small enough for ThreadScope, in two degrees.
#pragma once

#include "model/event_filter.hpp"
#include "rewrite/event_sink.hpp"

#include <map>
#include <set>

namespace tscope::eventlog {

/// How many bytes each kind of event takes, from a pass in any order.
class census {
public:
  void add(const event& each) {
    bytes_by_kind_[index_of_kind(each.kind)] += variable_prefix_size + each.size;
    if (each.kind != id_of("context_create") && each.kind != id_of("context_run")) return;
    // Each engine needs a number above the highest. Only damage comes that far.
    if (const std::uint32_t context = get<"context_run", "context">(each); context < 0xffff0000)
      highest_context_ = std::max(highest_context_, context);
  }

  template <class Condition> [[nodiscard]] std::uint64_t bytes_of(Condition is_counted) const {
    std::uint64_t total = 0;
    for (std::size_t kind = 0; kind < bytes_by_kind_.size(); ++kind)
      total += is_counted(static_cast<std::uint16_t>(kind)) ? bytes_by_kind_[kind] : 0;
    return total;
  }

  [[nodiscard]] std::uint64_t bytes_of(role counted) const {
    return bytes_of([counted](std::uint16_t kind) { return traits_of(kind).is(counted); });
  }

  [[nodiscard]] std::uint32_t highest_context() const { return highest_context_; }

private:
  std::array<std::uint64_t, kind_count + 1> bytes_by_kind_{};
  std::uint32_t highest_context_ = 0;
};

/// The first degree: all stays but per-spark detail.
class without_spark_detail final : public stage {
public:
  without_spark_detail(std::uint64_t start_time, event_sink& next);

  void put(const event& each) override {
    if (!traits_of(each.kind).is(role::spark_detail)) next().put(each);
  }
};

/// The second degree. On each engine, short runs within `resolution` of the first are joined into
/// one of their total length, and likewise collections if they are many. Work thus moves by less
/// than the resolution. Counters, messages and markers are thinned, and the rest goes.
class joined_runs final : public stage {
public:
  struct plan {
    time_window window; ///< with a real end
    std::uint64_t budget = 0;
    std::uint64_t resolution = 0;
    unsigned engines = 0;
  };

  /// The finest resolution that is sure to fit, if that is no coarser than `coarsest_resolution`.
  static std::uint64_t resolution_for(const plan& wanted);

  /// Work moves by half the resolution at most, which has to be within 2% of a hundredth of the
  /// run.
  static std::uint64_t coarsest_resolution(const time_window& window) {
    return std::max<std::uint64_t>((window.to - window.from) / 2600, 1);
  }

  joined_runs(const plan& wanted, const census& input, const dialect& spoken, event_sink& next);

  void put(const event& each) override;
  void order_after(std::uint16_t /*engine*/) override {}
  void finish() override;

  void on(const event& at, const context_ran& /*ran*/) { engines_[at.engine].began_at = at.time; }
  void on(const event& at, const context_stopped& stopped);
  void on(const event& at, context_labelled labelled);
  void on(const event& /*at*/, context_released released) { labels_.erase(released.context); }
  void on(const event& at, const gc_began& /*began*/) { engines_[at.engine].began_at = at.time; }
  void on(const event& at, const gc_ended& /*ended*/);

private:
  struct gauge {
    std::optional<std::uint64_t> written_at;
    std::optional<kept_event> held;
  };

  struct engine {
    std::uint64_t began_at = 0; ///< the run or collection under way
    std::uint64_t group_start = 0;
    std::uint64_t group_busy = 0;
    std::uint64_t group_gc = 0;
    bool has_context = false;
    std::map<std::uint16_t, gauge> gauges;
  };

  /// Spends a share of the budget evenly over the window, unless all that asks for it fits.
  struct allowance {
    std::uint64_t total = 0;
    bool is_enough = false;
    std::uint64_t spent = 0;
  };

  void put_message(const event& each);
  void put_on_engine(const event& each);
  void put_long_run(const event& stop, std::uint32_t context);
  bool join(std::uint16_t number, std::uint64_t end, std::uint64_t engine::* total);
  void write_group(std::uint16_t number);
  void put_gauge(const event& each);
  void put_within(allowance& share, const event& each);

  plan plan_;
  log_model model_;
  std::uint32_t highest_context_;
  bool keeps_gcs_;
  std::uint64_t gauge_interval_;
  allowance markers_;
  allowance messages_;
  allowance labels_allowed_;
  std::vector<engine> engines_;
  std::set<std::pair<std::uint32_t, std::uint16_t>> joined_sets_;
  std::unordered_map<std::uint32_t, kept_event> labels_;
  /// Contexts in the output that have not finished, and where each last ran.
  std::unordered_map<std::uint32_t, std::uint16_t> written_;
};

} // namespace tscope::eventlog
