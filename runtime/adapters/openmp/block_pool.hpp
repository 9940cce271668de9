#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <new>
#include <utility>

namespace tscope::adapters {

/// An allocator of single objects that one thread makes and another frees, as happens to tasks.
/// malloc would pass its lock and its neighbouring chunks between their CPUs for each. Here blocks
/// go back in batches, and nothing ever waits.
template <class Value> class block_pool {
public:
  using value_type = Value;

  block_pool() = default;
  template <class Other> explicit block_pool(const block_pool<Other>& /*other*/) {}
  bool operator==(const block_pool&) const = default;

  Value* allocate(std::size_t /*one*/) {
    if (own == nullptr || own->count == 0) take_batch();
    return static_cast<Value*>(own != nullptr && own->count != 0 ? own->blocks[--own->count]
                                                                 : ::operator new(sizeof(Value)));
  }

  void deallocate(Value* block, std::size_t /*one*/) noexcept {
    if (own != nullptr && own->count == own->blocks.size()) give_batch();
    if (own == nullptr) own = new (std::nothrow) batch;
    if (own != nullptr)
      own->blocks[own->count++] = block;
    else
      ::operator delete(block);
  }

private:
  struct batch {
    std::size_t count = 0;
    std::array<void*, 64> blocks{};

    ~batch() {
      while (count != 0) ::operator delete(blocks[--count]);
    }
  };

  static void take_batch() {
    for (std::atomic<batch*>& slot : full) {
      batch* found =
          slot.load(std::memory_order_relaxed) != nullptr ? slot.exchange(nullptr) : nullptr;
      if (found == nullptr) continue;
      delete std::exchange(own, found);
      return;
    }
  }

  static void give_batch() {
    for (std::atomic<batch*>& slot : full)
      if (own != nullptr) own = slot.exchange(own);
    delete std::exchange(own, nullptr);
  }

  static inline constinit std::array<std::atomic<batch*>, 8> full{};
  /// It is left behind when its thread ends, which OpenMP's threads seldom do.
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local batch* own = nullptr;
};

} // namespace tscope::adapters
