#include "adapters/common/blocks.hpp"

#include "support/futex_lock.hpp"
#include "support/pages.hpp"
#include "support/warn.hpp"

#include <tscope/trace.h>

#include <mutex>
#include <utility>

namespace tscope::adapters {
namespace {

constexpr std::size_t block_sizes = largest_block / cache_line;
constexpr std::size_t batch_size = 64;
constexpr std::size_t slab_size = std::size_t{1} << 20U;

struct unused_block {
  unused_block* next;
  // In the first block of a batch that any thread may take.
  unused_block* next_batch;
  std::size_t count;
};

struct block_list {
  unused_block* first = nullptr;
  std::size_t count = 0;

  void push(void* block) {
    first = new (block) unused_block{first, nullptr, 0};
    ++count;
  }
};

/// With a full batch in reserve, a thread whose use goes up and down seldom needs the depot.
struct thread_blocks {
  block_list current;
  block_list reserve;
};

struct block_depot {
  futex_lock lock;
  std::array<unused_block*, block_sizes> batches{};
  char* slab = nullptr;
  std::size_t slab_left = 0;
};

constinit block_depot depot;
constinit std::atomic<bool> is_out_of_memory{false};
[[gnu::tls_model(
    "initial-exec")]] constinit thread_local std::array<thread_blocks, block_sizes> own_blocks;

std::size_t kind_for(std::size_t size) {
  return (size - 1) / cache_line;
}

[[gnu::noinline]] void give_batch(block_list batch, std::size_t kind) {
  if (batch.count == 0) return;
  const std::lock_guard lock(depot.lock);
  batch.first->count = batch.count;
  batch.first->next_batch = depot.batches[kind];
  depot.batches[kind] = batch.first;
}

/// Empty if there is no memory.
block_list take_batch(std::size_t kind) {
  const std::lock_guard lock(depot.lock);
  if (unused_block* first = depot.batches[kind]) {
    depot.batches[kind] = first->next_batch;
    return {first, first->count};
  }
  const std::size_t size = (kind + 1) * cache_line;
  if (depot.slab_left < batch_size * size) {
    char* slab = map_pages(slab_size);
    if (slab == nullptr) return {};
    depot.slab = slab;
    depot.slab_left = slab_size;
  }
  block_list fresh;
  while (fresh.count < batch_size) {
    depot.slab_left -= size;
    fresh.push(depot.slab + depot.slab_left);
  }
  return fresh;
}

[[gnu::noinline]] bool refill(thread_blocks& own, std::size_t kind) {
  const errno_guard keep_errno;
  own.current = own.reserve.count != 0 ? std::exchange(own.reserve, {}) : take_batch(kind);
  if (own.current.count != 0) return true;
  if (!is_out_of_memory.exchange(true)) warn("out of memory; tracing has stopped");
  TSCOPE_TRACE_STOP("out of memory");
  return false;
}

} // namespace

void* allocate_block(std::size_t size) noexcept {
  thread_blocks& own = own_blocks[kind_for(size)];
  if (own.current.count == 0 && !refill(own, kind_for(size))) return nullptr;
  unused_block* block = own.current.first;
  own.current = {block->next, own.current.count - 1};
  // Another CPU may have written the next one last.
  for (std::size_t offset = 0; block->next != nullptr && offset < size; offset += cache_line)
    __builtin_prefetch(reinterpret_cast<char*>(block->next) + offset, 1);
  return block;
}

void free_block(void* block, std::size_t size) noexcept {
  thread_blocks& own = own_blocks[kind_for(size)];
  if (own.current.count == batch_size) {
    give_batch(own.reserve, kind_for(size));
    own.reserve = std::exchange(own.current, {});
  }
  own.current.push(block);
}

bool has_run_out_of_blocks() {
  return is_out_of_memory.load(std::memory_order_relaxed);
}

void hand_back_blocks() {
  for (std::size_t kind = 0; kind < block_sizes; ++kind) {
    const thread_blocks own = std::exchange(own_blocks[kind], {});
    give_batch(own.current, kind);
    give_batch(own.reserve, kind);
  }
}

void reset_blocks_in_child() {
  // Another thread may have been changing it.
  std::construct_at(&depot);
}

} // namespace tscope::adapters
