// Events in file order. After damage, it goes on at the next intact block.
#pragma once

#include "reader/header.hpp"

namespace tscope::eventlog {

/// 73 years, so that even times since 1970 pass. Damaged bytes mostly read as more.
inline constexpr std::uint64_t longest_run_ns = std::uint64_t{1} << 61U;

/// A place where the log is cut or damaged.
struct fault {
  std::uint64_t offset = 0;
  bool is_cut = false;
  std::string message;
};

class scanner {
public:
  /// Enough to go on from between two events.
  struct position {
    std::uint64_t offset = 0;
    std::uint64_t block_end = 0;
    std::uint64_t latest_time = 0; ///< that an event of this block could have
    std::uint16_t engine = no_engine;
  };

  /// Reads the header. Throws `read_error`.
  explicit scanner(byte_source& source) : input_(source), header_(input_) {}

  /// False at the end. Block markers are not given.
  [[gnu::always_inline]] bool next(event& into) {
    const std::string_view bytes = input_.buffered();
    const std::size_t size = bytes.size() >= variable_prefix_size ? decode(bytes, into) : 0;
    if (size == 0 || size > bytes.size() || !belongs_to_block(into, size)) [[unlikely]]
      return next_slowly(into);
    input_.skip(size);
    return true;
  }

  [[nodiscard]] position where() const {
    return {input_.offset(), block_end_, latest_time_, engine_};
  }
  [[nodiscard]] bool is_at_end_of_block() const { return input_.offset() == block_end_; }
  void seek(const position& target);
  /// For a log that is still being written: reads afresh from `target`, and forgets faults from
  /// there on.
  void retry_from(const position& target);

  [[nodiscard]] const header& declared() const { return header_; }

  /// The first few faults. Reading a stretch again does not repeat them.
  [[nodiscard]] std::span<const fault> faults() const { return faults_; }
  [[nodiscard]] std::uint64_t fault_count() const { return fault_count_; }

private:
  /// The size of the event that `bytes` start with, or 0 if its id is not declared. It reads the
  /// first 12 bytes, or 10 for an event of fixed size.
  [[gnu::always_inline]] std::size_t decode(std::string_view bytes, event& into) const {
    into.id = load<2>(bytes.data());
    const header::shape& shape = header_.shape_of(into.id);
    if (!shape.is_declared) return 0;
    const bool is_variable = shape.payload_size == variable_size;
    const std::size_t prefix = is_variable ? variable_prefix_size : event_prefix_size;
    into.time = load<8>(bytes.data() + 2);
    into.offset = input_.offset();
    into.data = bytes.data() + prefix;
    into.size = is_variable ? load<2>(bytes.data() + event_prefix_size) : shape.payload_size;
    into.kind = shape.kind;
    into.engine = engine_;
    return prefix + into.size;
  }

  [[nodiscard]] bool belongs_to_block(const event& candidate, std::size_t size) const {
    return candidate.offset + size <= block_end_ && candidate.time - 1 < latest_time_ &&
           candidate.kind != id_of("block");
  }

  bool next_slowly(event& into);
  bool skip_wild_time(event& candidate, std::size_t size);
  [[nodiscard]] const char* objection_to(event& candidate, std::size_t size);
  void run_out(std::size_t size);
  void enter_block(const event& marker);
  void finish();
  void recover(const std::string& objection);
  bool starts_intact_block();
  void report(fault found);

  byte_window input_;
  header header_;
  std::uint64_t block_end_ = 0;
  std::uint64_t latest_time_ = 0;
  std::uint16_t engine_ = no_engine;
  bool has_ended_ = false;
  std::vector<fault> faults_;
  std::uint64_t fault_count_ = 0;
  std::uint64_t reported_up_to_ = 0;
};

} // namespace tscope::eventlog
