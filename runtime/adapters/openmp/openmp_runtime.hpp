// Which OpenMP runtime a call is for.
//
// A process may have several: each Python wheel brings a libgomp of its own, under another name,
// that only its own libraries can see. Our functions stand in front of them all, so each call has
// to find the one that the loader would have bound it to.
#pragma once

#include "adapters/common/next_function.hpp"
#include "support/futex.hpp"
#include "support/loaded_object.hpp"

#include <array>
#include <atomic>

namespace tscope::adapters {

/// Far more than the loader has room for, since each takes static thread-local storage.
inline constexpr std::size_t max_runtimes = 32;
/// More than we stand in front of.
inline constexpr std::size_t max_symbols = 512;

struct openmp_runtime {
  /// All zeros, so that the loader need not touch these.
  loaded_object library{.path = nullptr};
  std::optional<elf_object> symbols;
  std::size_t index = 0;
  /// If not, it is LLVM's or Intel's, which serve libgomp's functions too, and report through OMPT.
  bool is_libgomp = false;
  /// It is libgomp, with OMP_CANCELLATION on.
  bool drops_tasks = false;
  bool has_our_tool = false;
  /// By the number of the `runtime_symbol`. Null until that is looked up.
  mutable std::array<std::atomic<void*>, max_symbols> addresses{};

  /// The threads that are in the unnamed critical section, or want to be.
  alignas(cache_line) std::atomic<int> critical_demand{0};
  /// The same for the lock behind those `atomic` constructs that no instruction serves.
  alignas(cache_line) std::atomic<int> atomic_demand{0};
};

/// The one that every object sees first, if the program came with one.
extern constinit std::atomic<openmp_runtime*> global_runtime;

/// At load.
void find_global_runtime();
/// After a library may have been unloaded.
void forget_unloaded_runtimes();
/// In a forked child, where a thread that held the lock does not exist.
void unlock_runtimes_in_child();
/// Whether some call has been for a libgomp.
bool has_seen_libgomp();

/// The runtime whose own code is at this address, or null.
openmp_runtime* runtime_containing(const void* code);

/// The one that the object at this address is bound to. Null if it uses none.
openmp_runtime* runtime_bound_to(const void* code);

/// For a call that does not return to its caller's object: that of the innermost region or task
/// group, or else any.
openmp_runtime& likeliest_runtime();

inline openmp_runtime& runtime_of(const void* caller) {
  if (openmp_runtime* global = global_runtime.load(std::memory_order_acquire)) return *global;
  openmp_runtime* bound = runtime_bound_to(caller);
  return bound != nullptr ? *bound : likeliest_runtime();
}

/// For a construct that the compiler has made a function of. That is in the caller's object, even
/// if the call has become a jump.
inline openmp_runtime& runtime_of(void (*outlined)(void*), const void* caller) {
  if (openmp_runtime* global = global_runtime.load(std::memory_order_acquire)) return *global;
  openmp_runtime* bound = runtime_bound_to(reinterpret_cast<const void*>(outlined));
  return bound != nullptr ? *bound : runtime_of(caller);
}

/// One version of one function, in each runtime.
class runtime_symbol {
public:
  /// The program's call goes where the loader would have sent it, which may be another tool or a
  /// stub. A question of ours is for the runtime alone.
  enum class caller : std::uint8_t { program, tscope };

  constexpr runtime_symbol(const char* name, const char* version,
                           caller by = caller::program) noexcept
      : name_(name), version_(version), caller_(by) {}

protected:
  void* address_in(const openmp_runtime& runtime) {
    void* found =
        runtime.addresses[number_.load(std::memory_order_relaxed)].load(std::memory_order_relaxed);
    return found != nullptr ? found : look_up(runtime);
  }

private:
  [[gnu::cold]] void* look_up(const openmp_runtime& runtime);

  const char* name_;
  const char* version_;
  caller caller_;
  /// 0 until it is first looked up.
  std::atomic<std::size_t> number_{0};
};

template <class Signature> class runtime_function : public runtime_symbol {
public:
  using runtime_symbol::runtime_symbol;

  Signature* in(const openmp_runtime& runtime) {
    return reinterpret_cast<Signature*>(address_in(runtime));
  }
};

/// A function that we call for our own ends.
template <class Signature> class runtime_query : public runtime_function<Signature> {
public:
  constexpr runtime_query(const char* name, const char* version) noexcept
      : runtime_function<Signature>(name, version, runtime_symbol::caller::tscope) {}
};

} // namespace tscope::adapters

// NOLINTBEGIN(bugprone-macro-parentheses)

/// Starts the definition of a function that stands in front of one version of a runtime's, which is
/// then `next_ID`. It is not the default version, so a program that looks for OpenMP with dlsym or
/// a weak reference finds what it would untraced.
#define INTERPOSE_OPENMP_AS(id, name, version, result, parameters)                                 \
  static constinit ::tscope::adapters::runtime_function<result parameters> next_##id(#name,        \
                                                                                     version);     \
  EXPORT_VERSION(id, name, "@", version, result, parameters)

#define INTERPOSE_OPENMP(name, version, result, parameters)                                        \
  INTERPOSE_OPENMP_AS(name, name, version, result, parameters)

// NOLINTEND(bugprone-macro-parentheses)
