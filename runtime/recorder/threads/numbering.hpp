// Each process numbers its engines, contexts, sites and locks by itself. This gives them the log's
// numbers.
#pragma once

#include "recorder/threads/facts.hpp"

namespace tscope::recorder {

/// Hands out the log's contexts in blocks, so that most need no table.
class context_numbers {
public:
  static constexpr unsigned block_bits = 8;

  std::uint32_t take_block() { return blocks_++ << block_bits; }

  std::uint32_t take_one() {
    if (next_ % (1U << block_bits) == 0) next_ = std::max(take_block(), 1U);
    return next_++;
  }

private:
  std::uint32_t blocks_ = 0;
  std::uint32_t next_ = 0;
};

class process_numbering {
public:
  explicit process_numbering(std::shared_ptr<const hooked_process> process)
      : process_(std::move(process)) {}

  /// From `time` on, that buffer is the one of this row, whose thread has this context or 0.
  void note_tenant(std::uint16_t buffer, std::uint64_t time, std::uint16_t row,
                   std::uint32_t context);
  /// Once no event from before the latest tenants will come.
  void forget_earlier_tenants();

  /// Whether an event of this id has any such number.
  static bool has_numbers(std::uint16_t id);
  /// In place. False if the event is about a thread that the log does not have. `row` is its own.
  bool renumber(char* event, std::size_t size, std::uint16_t row, context_numbers& numbers);

  [[nodiscard]] std::uint32_t site(std::uint32_t own) const {
    return own < process_->sites.size() ? process_->sites[own] : 0;
  }

  /// A lock goes by its address, which leaves the upper bits free, unless processes share it.
  [[nodiscard]] std::uint64_t lock(std::uint64_t own) const {
    return (own & shared_lock_bit) != 0 ? own : own ^ process_->serial << 48U;
  }

  /// No source and no stream refers to the process any more.
  [[nodiscard]] bool has_ended() const { return process_.use_count() == 1; }

private:
  struct tenant {
    std::uint64_t since = 0;
    std::uint16_t row = 0;
    std::uint32_t context = 0;
  };

  [[nodiscard]] const tenant* tenant_of(std::size_t buffer, std::uint64_t time) const;
  std::uint32_t context(std::uint32_t own, std::uint64_t time, context_numbers& numbers);

  std::shared_ptr<const hooked_process> process_;
  /// By buffer, oldest first.
  std::vector<std::vector<tenant>> tenants_;
  /// The log's first number for each block of the process's, plus 1; or 0.
  std::vector<std::uint32_t> blocks_;
};

} // namespace tscope::recorder
