#pragma once

#include "format/encoder.hpp"
#include "support/futex.hpp"

#include <tscope/trace.h>

namespace tscope::trace {

/// A count that one thread adds to and others read, without a read-modify-write.
class tally {
public:
  void add(std::uint64_t amount = 1) { value_.store(get() + amount, std::memory_order_relaxed); }
  void reset() { value_.store(0, std::memory_order_relaxed); }
  [[nodiscard]] std::uint64_t get() const { return value_.load(std::memory_order_relaxed); }

private:
  std::atomic<std::uint64_t> value_{0};
};

struct spark_totals {
  std::uint64_t created = 0;
  std::uint64_t overflowed = 0;
  std::uint64_t converted = 0;
  std::uint64_t fizzled = 0;
  std::uint64_t remaining = 0;

  bool operator==(const spark_totals&) const = default;

  char* encode(char* at, std::uint64_t time) const {
    return eventlog::encode<"spark_counters">(at, time, created, 0, overflowed, converted, 0,
                                              fizzled, remaining);
  }
};

/// One engine's spark counters. Its events count sparks while they are on, and its runtime's
/// reports count them late. Neither can be too high, so the greater is the truer.
class spark_ledger {
public:
  void count_created() { seen_.created.add(); }
  void count_overflowed() { seen_.overflowed.add(); }
  void count_converted() { seen_.converted.add(); }
  void count_fizzled() { seen_.fizzled.add(); }

  /// The spark just counted as converted or fizzled came from the pool of `creator`.
  void took_from(spark_ledger& creator) {
    pool_correction_.add();
    creator.taken_by_others_.fetch_add(1, std::memory_order_relaxed);
  }

  void add_report(const tscope_spark_counts& counts) {
    reported_.created.add(counts.created);
    reported_.overflowed.add(counts.overflowed);
    reported_.converted.add(counts.converted);
    reported_.fizzled.add(counts.fizzled);
    pool_correction_.add(counts.remaining - pool());
  }

  [[nodiscard]] spark_totals totals() const {
    const auto greater = [this](tally fates::* fate) {
      return std::max((seen_.*fate).get(), (reported_.*fate).get());
    };
    return {
        greater(&fates::created), greater(&fates::overflowed), greater(&fates::converted),
        greater(&fates::fizzled),
        static_cast<std::uint64_t>(std::max<std::int64_t>(static_cast<std::int64_t>(pool()), 0))};
  }

  void reset() {
    for (fates* each : {&seen_, &reported_})
      for (tally* count : {&each->created, &each->overflowed, &each->converted, &each->fizzled})
        count->reset();
    pool_correction_.reset();
    taken_by_others_ = 0;
  }

private:
  struct fates {
    tally created;
    tally overflowed;
    tally converted;
    tally fizzled;
  };

  [[nodiscard]] std::uint64_t pool() const {
    return seen_.created.get() - seen_.converted.get() - seen_.fizzled.get() +
           pool_correction_.get() - taken_by_others_.load(std::memory_order_relaxed);
  }

  fates seen_;
  fates reported_;
  tally pool_correction_;
  alignas(cache_line) std::atomic<std::uint64_t> taken_by_others_{0};
};

} // namespace tscope::trace
