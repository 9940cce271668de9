// Part of <tscope/parallel.hpp>: what `par` keeps on the stack, and the calls that it makes.
// Nothing here tests PROFILE_PARALLEL, so every file of a program sees the same definitions.
#pragma once

#include "../trace.h"
#include "fork_stack.hpp"

#include <algorithm>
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

struct spark;

struct spark_kind {
  void (*call)(spark&);
  bool is_conjunction;
};

/// A conjunct that another engine may run.
struct spark {
  const spark_kind* kind;
  tscope_spark trace;
};

/// How an owner takes its spark back. It may have moved to another engine if it was suspended.
enum class route : std::uint8_t { quick, by_library, after_suspension };

/// One of two conjuncts is also the spark of the second, so a fork sets only three words.
struct conjunction : spark {
  conjunction* parent; ///< the conjunction that this one is inside
  /// The owner adds the sparks that are away as it suspends, and each takes one off as it ends.
  std::atomic<int> balance{0};
  std::atomic<bool> has_failed{false};
  bool is_traced = false;
  bool is_unoffered = false;
  route way_back = route::quick;
  context* waiter;
  unsigned failed_conjunct;
  /// It exists from the first failure until the join throws it.
  union {
    std::exception_ptr error;
  };
  tscope_conjunction own_trace;

  // NOLINTBEGIN(modernize-use-equals-default): the union would delete them
  [[gnu::always_inline]] conjunction() {}
  [[gnu::always_inline]] ~conjunction() {}
  // NOLINTEND(modernize-use-equals-default)
  conjunction(const conjunction&) = delete;
  conjunction& operator=(const conjunction&) = delete;
};

/// Of a conjunction of any other number.
struct separate_spark : spark {
  conjunction* parent;
  unsigned conjunct;
  bool is_unoffered;
};

/// Such as a lambda with a few captures, which nobody can tell from its copy.
template <class Work>
concept small_closure =
    !std::is_reference_v<Work> && std::is_trivially_copy_constructible_v<Work> &&
    !std::is_copy_assignable_v<Work> && std::is_invocable_v<const Work&> && sizeof(Work) <= 48;

/// By value, the compiler builds a temporary in place.
template <class Work> using held = std::conditional_t<small_closure<Work>, const Work, Work&>;

template <class Spark, class Work> struct with_work : Spark {
  held<Work> work;

  [[gnu::always_inline]] explicit with_work(Work& given) : work(static_cast<held<Work>&>(given)) {
    this->kind = &own_kind;
  }
  [[gnu::always_inline]] void operator()() {
    if constexpr (small_closure<Work>)
      work();
    else
      std::forward<Work>(work)();
  }

  static constexpr spark_kind own_kind{[](spark& self) { static_cast<with_work&>(self)(); },
                                       std::is_same_v<Spark, conjunction>};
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

// These three throw if the run has hit a limit. Untraced, `where` is null.

/// Opens the conjunction and offers its second conjunct.
TSCOPE_API_ void fork(conjunction& opened);
TSCOPE_API_ void fork_traced(conjunction& opened, tscope_site where);
/// All of a `par` of three or more.
TSCOPE_API_ void fork_and_join(const first_conjunct& first, separate_spark* const* rest,
                               unsigned count, const tscope_site* where);

/// After `fork_stack::start_push`.
TSCOPE_API_ void finish_offer(conjunction& open) noexcept;
/// Keeps the exception being handled, and cancels the waits of the other conjuncts.
TSCOPE_API_ void fail(conjunction& open, unsigned conjunct) noexcept;

// These two close the conjunction, and say whether the caller is to run the second conjunct. If
// not, that has ended, and they throw if either has failed.

TSCOPE_API_ bool take_back(conjunction& open);
/// After `fork_stack::start_pop`.
TSCOPE_API_ bool finish_take_back(conjunction& open);

TSCOPE_API_ bool trace_schedulers() noexcept;

inline bool records_sparks() {
  return (__atomic_load_n(&tscope_classes, __ATOMIC_RELAXED) & TSCOPE_CLASS_SPARKS) != 0;
}

/// A local's address would not do, since AddressSanitizer keeps locals elsewhere.
TSCOPE_STEP_ inline bool is_quick_frame(const fork_stack& own) {
  return reinterpret_cast<std::uintptr_t>(__builtin_dwarf_cfa()) >=
         own.lowest_quick_frame.load(std::memory_order_relaxed);
}

TSCOPE_STEP_ inline void open_and_offer(fork_stack& own, conjunction& opened) {
  opened.parent = std::exchange(own.innermost, &opened);
  if (!own.start_push(opened)) [[unlikely]]
    finish_offer(opened);
}

TSCOPE_STEP_ inline void fork_inline(conjunction& opened) {
  fork_stack& own = own_fork_stack();
  if (is_quick_frame(own)) [[likely]]
    open_and_offer(own, opened);
  else
    fork(opened);
}

/// The spark's creation must be in the log before a thief can see it.
TSCOPE_STEP_ inline void fork_inline(conjunction& opened, tscope_site where) {
  fork_stack& own = own_fork_stack();
  if (!is_quick_frame(own) || !own.has_quick_room()) [[unlikely]] {
    fork_traced(opened, where);
    return;
  }
  opened.is_traced = true;
  tscope_fork(&opened.own_trace, &opened.trace, where);
  open_and_offer(own, opened);
}

/// With its spark back and no failure, nobody is left whom the conjunction concerns.
template <bool Traced> TSCOPE_STEP_ inline bool take_back_inline(conjunction& open) {
  if (open.way_back != route::quick) [[unlikely]]
    return take_back(open);
  fork_stack& own = own_fork_stack();
  if (!own.start_pop(own.newest_index()) || --own.pops_until_report == 0) [[unlikely]]
    return finish_take_back(open);
  own.innermost = open.parent;
  if (Traced && open.is_traced && records_sparks()) tscope_take_back(&open.own_trace, &open.trace);
  return true;
}

/// Logs the end of a conjunction, however its second conjunct ends.
template <bool Traced> struct join_guard {
  conjunction& ending; // NOLINT(cppcoreguidelines-avoid-const-or-ref-data-members)

  [[gnu::always_inline]] ~join_guard() {
    if (Traced && ending.is_traced && records_sparks()) tscope_join(&ending.own_trace);
  }
};

template <bool Traced, class First, class Second>
[[gnu::always_inline]] inline void fork_join(const site& where, First&& first, Second&& second) {
  with_work<conjunction, Second> open(second);
  if constexpr (Traced) {
    static constinit site_cache cache;
    records_sparks() ? fork_inline(open, cache.id_of(where)) : fork_inline(open);
  } else {
    fork_inline(open);
  }
  try {
    std::forward<First>(first)();
  } catch (...) {
    open.way_back = std::max(open.way_back, route::by_library);
    fail(open, 0);
  }
  if (take_back_inline<Traced>(open)) [[likely]] {
    const join_guard<Traced> at_end{open};
    open();
  }
}

template <bool Traced, class... Sparks>
void fork_join_many(const first_conjunct& first, Sparks&&... sparks) {
  separate_spark* const rest[] = {&sparks...}; // NOLINT(modernize-avoid-c-arrays)
  static constinit site_cache cache;
  const bool is_traced = Traced && records_sparks();
  const tscope_site where = is_traced ? cache.id_of(first.where()) : 0;
  fork_and_join(first, rest, sizeof...(sparks), is_traced ? &where : nullptr);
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
  fork_join<Traced>(
      where, [&] { split_range<Traced>(where, begin, middle, body, grain); },
      [&where, middle, end, &body, grain] {
        split_range<Traced>(where, middle, end, body, grain);
      });
}

} // namespace tscope::detail
