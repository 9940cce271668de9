// tscope's work-stealing scheduler. docs/scheduler.md is the reference.
//
// With -DPROFILE_PARALLEL it traces itself. The flag changes no type's layout, so code built with
// it and without it can share schedulers and futures.
#pragma once

#include "detail/fork_join.hpp"
#include "detail/future_core.hpp"

#include <cstddef>
#include <optional>
#include <stdexcept>
#include <type_traits>

#ifdef PROFILE_PARALLEL
#define TSCOPE_MODE_ traced
#define TSCOPE_MODE_TAG_ [[gnu::abi_tag("traced")]]
#else
#define TSCOPE_MODE_ untraced
#define TSCOPE_MODE_TAG_ [[gnu::abi_tag("untraced")]]
#endif

namespace tscope {

/// A set of engines. Idle ones sleep.
class TSCOPE_CLASS_API_ scheduler {
public:
  struct options {
    /// 0 means TSCOPE_ENGINES, or else one for each allowed CPU, within the CPU quota.
    unsigned engines = 0;
    /// Address space for each context's stack. Memory is used only as the stack grows.
    std::size_t stack_size = std::size_t{64} << 20U;
    /// How many contexts may be running or suspended at once.
    std::size_t max_contexts = 16384;
  };

  scheduler();
  explicit scheduler(unsigned engines);
  explicit scheduler(const options& wanted);
  scheduler(const scheduler&) = delete;
  scheduler& operator=(const scheduler&) = delete;
  ~scheduler();

  [[nodiscard]] unsigned engines() const noexcept;

  /// Calls `work` with the calling thread as engine 0, and returns or throws as it does.
  /// Calls from several threads take turns.
  template <class Work> std::invoke_result_t<Work> run(Work&& work) {
    using result_type = std::invoke_result_t<Work>;
    if constexpr (std::is_void_v<result_type>) {
      detail::with_work<detail::separate_spark, Work> root(work);
      run_root(root);
    } else {
      struct box {
        result_type value;
      };
      std::optional<box> result;
      run([&] { result.emplace(box{std::forward<Work>(work)()}); });
      return std::forward<result_type>(result->value);
    }
  }

private:
  void run_root(detail::separate_spark& root);

  detail::pool* pool_;
};

/// A value that is set once. Waiting for it suspends the context, and not its engine.
template <class Value> class future {
  struct nothing {};
  using stored = std::conditional_t<std::is_void_v<Value>, nothing, Value>;

public:
  TSCOPE_MODE_TAG_ future(detail::site where = detail::site::here()) {
    describe<TSCOPE_BUILT_IN_>(nullptr, where);
  }

  /// The log shows `name` in place of the site.
  TSCOPE_MODE_TAG_ explicit future(const char* name, detail::site where = detail::site::here()) {
    describe<TSCOPE_BUILT_IN_>(name, where);
  }

  /// Throws std::logic_error if the future is already set.
  template <class Given = stored>
    requires(!std::is_void_v<Value>)
  void set(Given&& value) {
    core_.settle([&] { value_.emplace(std::forward<Given>(value)); });
  }

  void set()
    requires std::is_void_v<Value>
  {
    core_.settle([] {});
  }

  void set_exception(std::exception_ptr error) { core_.fail(std::move(error)); }

  /// Waits for the value. Throws the future's exception, or while it is unset, that of a sibling
  /// conjunct. It may return on another OS thread.
  std::add_lvalue_reference_t<Value> get() {
    core_.await();
    if constexpr (!std::is_void_v<Value>) return *value_;
  }

  std::add_lvalue_reference_t<const Value> get() const { return const_cast<future*>(this)->get(); }

private:
  template <bool Traced> void describe(const char* name, const detail::site& where) {
    if constexpr (Traced)
      if (detail::records_sparks()) core_.trace_creation(name, where);
  }

  detail::future_core core_;
  std::optional<stored> value_;
};

inline namespace TSCOPE_MODE_ {

#if defined(PROFILE_PARALLEL) && !defined(TSCOPE_BUILDING_SCHEDULER_)
/// One traced file is enough for every scheduler of the program to trace its engines and contexts.
inline const bool schedulers_are_traced_ = detail::trace_schedulers();
#endif

/// Calls both, in parallel if an engine is free, and returns when both have. An exception is thrown
/// on only after that. It may return on another OS thread. Outside a scheduler it calls them in
/// order.
template <class First, class Second>
  requires std::is_invocable_v<First> && std::is_invocable_v<Second>
[[gnu::always_inline]] inline void par(First&& first, Second&& second,
                                       detail::site where = detail::site::here()) {
  detail::fork_join<TSCOPE_BUILT_IN_>(where, std::forward<First>(first),
                                      std::forward<Second>(second));
}

/// The same for three or more.
template <class... Rest>
  requires(sizeof...(Rest) >= 2 && (std::is_invocable_v<Rest> && ...))
void par(detail::first_conjunct first, Rest&&... rest) {
  detail::fork_join_many<TSCOPE_BUILT_IN_>(
      first, detail::with_work<detail::separate_spark, Rest>(rest)...);
}

/// Calls `body(i)` for each i from `begin` up to `end`, halving the range until at most `grain`
/// are left. A grain of 0 makes about a thousand pieces.
template <class Begin, class End, class Body>
  requires std::is_integral_v<Begin> && std::is_integral_v<End>
void parallel_for(Begin begin, End end, Body&& body, std::size_t grain = 0,
                  detail::site where = detail::site::here()) {
  using index = std::common_type_t<Begin, End>;
  if constexpr (std::is_signed_v<End> && std::is_unsigned_v<index>)
    if (end < 0) return;
  if constexpr (std::is_signed_v<Begin> && std::is_unsigned_v<index>)
    if (begin < 0)
      throw std::invalid_argument("tscope: parallel_for has a negative begin and an unsigned end");
  detail::split_range<TSCOPE_BUILT_IN_>(where, static_cast<index>(begin), static_cast<index>(end),
                                        body, grain);
}

} // namespace TSCOPE_MODE_
} // namespace tscope
