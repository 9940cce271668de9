// Part of <tscope/parallel.hpp>: what `par` keeps on the stack, and the calls that it makes.
// Nothing here tests PROFILE_PARALLEL, so every file of a program sees the same definitions.
#pragma once

#include "../trace.h"
#include "fork_stack.hpp"

#include <atomic>
#include <cstdint>
#include <exception>
#include <type_traits>
#include <utility>

#define TSCOPE_CLASS_API_ __attribute__((visibility("default")))

namespace tscope::detail {

class context;
class pool;

/// Like std::source_location, which Clang lacks before version 15.
struct site {
  const char* file;
  const char* function;
  int line;

  static constexpr site here(const char* file = __builtin_FILE(),
                             const char* function = __builtin_FUNCTION(),
                             int line = __builtin_LINE()) {
    return {file, function, line};
  }
};

/// Remembers the id of the first site to ask. Lambdas give nearly every site a cache of its own.
class site_cache {
public:
  tscope_site id_of(const site& where) {
    const tscope_site id = id_.load(std::memory_order_acquire);
    return id != 0 && line_ == where.line && file_ == where.file
               ? id
               : look_up(where.file, where.function, where.line);
  }

private:
  TSCOPE_API_ tscope_site look_up(const char* file, const char* function, int line) noexcept;

  std::atomic<tscope_site> id_{0};
  std::atomic<bool> is_claimed_{false};
  int line_ = 0;
  const char* file_ = nullptr;
};

// Fields without an initialiser are set by the library, and only where it comes to need them.

struct conjunction {
  conjunction* parent;     ///< the conjunction that this one is inside
  conjunction** innermost; ///< where the context keeps its innermost one
  context* waiter;
  /// The owner adds `away` as it suspends, and each of those takes one off as it ends.
  std::atomic<int> balance{0};
  int away = 0; ///< sparks that were not taken back
  std::atomic<bool> has_failed{false};
  bool is_traced = false;
  bool owner_is_between_conjuncts = false;
  /// The owner has failed or has lost a spark, so closing is for the library.
  bool joins_slowly = false;
  unsigned failed_conjunct;
  /// It exists from the first failure until the join throws it.
  union {
    std::exception_ptr error;
  };
  tscope_conjunction trace;

  // NOLINTBEGIN(modernize-use-equals-default): the union would delete them
  [[gnu::always_inline]] conjunction() {}
  [[gnu::always_inline]] ~conjunction() {}
  // NOLINTEND(modernize-use-equals-default)
  conjunction(const conjunction&) = delete;
  conjunction& operator=(const conjunction&) = delete;
};

struct spark {
  void (*call)(spark&);
  conjunction* parent;
  unsigned conjunct;
  bool is_offered;
  tscope_spark trace;
};

template <class Work> struct spark_for : spark {
  Work& work;

  explicit spark_for(Work& given) : work(given) {
    call = [](spark& self) { static_cast<spark_for&>(self)(); };
  }

  void operator()() const { std::forward<Work>(work)(); }
};

/// Takes the site for a `par` whose other parameters are a pack, which no default can follow.
class first_conjunct {
public:
  template <class Work>
    requires std::is_invocable_v<Work> && (!std::is_same_v<std::decay_t<Work>, first_conjunct>)
  first_conjunct(Work&& work,
                 site where = site::here()) // NOLINT(bugprone-forwarding-reference-overload)
      : where_(where), work_(const_cast<void*>(reinterpret_cast<const void*>(&work))),
        call_([](void* erased) {
          std::forward<Work> (*reinterpret_cast<std::remove_reference_t<Work>*>(erased))();
        }) {}

  void operator()() const { call_(work_); }
  [[nodiscard]] const site& where() const { return where_; }

private:
  site where_;
  void* work_;
  void (*call_)(void*);
};

/// Opens the conjunction and offers its last conjunct. Throws if the run has hit a limit.
TSCOPE_API_ void fork(conjunction& opened, spark& last);
TSCOPE_API_ void fork_traced(conjunction& opened, spark& last, tscope_site where);
TSCOPE_API_ void offer(conjunction& open, spark& earlier) noexcept;
/// Whether the caller is to run the conjunct itself.
TSCOPE_API_ bool take_back(spark& offered) noexcept;
/// After `fork_stack::start_push` and `start_pop`.
TSCOPE_API_ void finish_offer(spark& offered) noexcept;
TSCOPE_API_ bool finish_take_back(spark& offered) noexcept;
/// Logs the end of the owner's conjunct, and what has become of the spark.
TSCOPE_API_ void trace_take_back(spark& offered, bool is_ours) noexcept;
/// Keeps the exception being handled, and cancels the waits of the other conjuncts.
TSCOPE_API_ void fail(conjunction& open, unsigned conjunct) noexcept;
/// Waits for the sparks that are away, closes the conjunction, and throws if it failed.
TSCOPE_API_ void join(conjunction& open);
TSCOPE_API_ bool trace_schedulers() noexcept;

inline bool records_sparks() {
  return (__atomic_load_n(&tscope_classes, __ATOMIC_RELAXED) & TSCOPE_CLASS_SPARKS) != 0;
}

template <class Work>
[[gnu::always_inline]] inline void attempt(conjunction& open, unsigned conjunct, Work&& work) {
  try {
    std::forward<Work>(work)();
  } catch (...) {
    open.joins_slowly = true;
    fail(open, conjunct);
  }
}

/// A local's address would not do, since AddressSanitizer keeps locals elsewhere.
TSCOPE_STEP_ inline bool is_quick_frame(const fork_stack& own) {
  return reinterpret_cast<std::uintptr_t>(__builtin_dwarf_cfa()) >=
         own.lowest_quick_frame.load(std::memory_order_relaxed);
}

TSCOPE_STEP_ inline void open_and_offer(fork_stack& own, conjunction& opened, spark& last) {
  conjunction** const innermost = own.innermost;
  opened.innermost = innermost;
  opened.parent = std::exchange(*innermost, &opened);
  last.parent = &opened;
  last.is_offered = true;
  if (!own.start_push(last)) [[unlikely]]
    finish_offer(last);
}

TSCOPE_STEP_ inline void fork_inline(conjunction& opened, spark& last) {
  fork_stack& own = own_fork_stack();
  if (is_quick_frame(own)) [[likely]]
    open_and_offer(own, opened, last);
  else
    fork(opened, last);
}

/// The spark's creation must be in the log before a thief can see it.
TSCOPE_STEP_ inline void fork_inline(conjunction& opened, spark& last, tscope_site where) {
  fork_stack& own = own_fork_stack();
  if (!is_quick_frame(own) || !own.has_quick_room()) [[unlikely]] {
    fork_traced(opened, last, where);
    return;
  }
  opened.is_traced = true;
  tscope_fork(&opened.trace, &last.trace, where);
  open_and_offer(own, opened, last);
}

TSCOPE_STEP_ inline bool take_back_inline(spark& offered) {
  fork_stack& own = own_fork_stack();
  const std::uint32_t newest = own.newest_index();
  if (own.at(newest) != &offered) [[unlikely]]
    return take_back(offered);
  if (own.start_pop(newest) && --own.pops_until_report != 0) [[likely]]
    return true;
  return finish_take_back(offered);
}

template <bool Traced, class Spark>
[[gnu::always_inline]] inline void run_if_taken_back(conjunction& open, unsigned conjunct,
                                                     Spark& offered) {
  const bool is_ours = take_back_inline(offered);
  if constexpr (Traced) {
    if (open.is_traced && is_ours && offered.is_offered && !open.joins_slowly && records_sparks())
        [[likely]]
      tscope_take_back(&open.trace, &offered.trace);
    else if (open.is_traced)
      trace_take_back(offered, is_ours);
  }
  if (is_ours) [[likely]]
    attempt(open, conjunct, offered);
  else
    open.joins_slowly = true;
}

template <bool Traced, class First, class... Sparks>
[[gnu::always_inline]] inline void fork_join(const site& where, First&& first, Sparks&&... sparks) {
  conjunction open;
  unsigned count = 0;
  ((sparks.conjunct = ++count), ...);
  // The last goes first, so that the owner finds the others in order, and thieves the furthest off.
  spark* const in_order[] = {&sparks...}; // NOLINT(modernize-avoid-c-arrays)
  if constexpr (Traced) {
    static constinit site_cache cache;
    if (records_sparks())
      fork_inline(open, *in_order[count - 1], cache.id_of(where));
    else
      fork_inline(open, *in_order[count - 1]);
  } else {
    fork_inline(open, *in_order[count - 1]);
  }
  while (--count != 0) offer(open, *in_order[count - 1]);

  attempt(open, 0, std::forward<First>(first));
  (run_if_taken_back<Traced>(open, ++count, sparks), ...);

  if (open.joins_slowly) [[unlikely]] {
    join(open);
    return;
  }
  *open.innermost = open.parent;
  if constexpr (Traced)
    if (open.is_traced && records_sparks()) tscope_join(&open.trace);
}

template <bool Traced, class Index, class Body>
void split_range(const site& where, Index begin, Index end, Body& body, std::uintmax_t grain) {
  if (begin >= end) return;
  using count_type = std::make_unsigned_t<Index>;
  const auto count =
      static_cast<count_type>(static_cast<count_type>(end) - static_cast<count_type>(begin));
  // Not by the number of engines, so that a log from a small machine speaks for a large one.
  if (grain == 0) grain = (count - 1U) / 1024 + 1;
  if (count <= grain) {
    for (Index at = begin; at != end; ++at) body(Index{at});
    return;
  }
  const auto middle = static_cast<Index>(begin + static_cast<Index>(count / 2));
  auto upper = [&] { split_range<Traced>(where, middle, end, body, grain); };
  fork_join<Traced>(
      where, [&] { split_range<Traced>(where, begin, middle, body, grain); },
      spark_for<decltype(upper)&>(upper));
}

} // namespace tscope::detail
