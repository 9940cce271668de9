#pragma once

#include "rewrite/context_aliases.hpp"
#include "rewrite/event_sink.hpp"
#include "rewrite/type_table.hpp"

#include <functional>

namespace tscope::eventlog {

/// Gathers events into a block for each engine, and writes them as a log.
class log_output final : public event_sink {
public:
  using byte_sink = std::function<void(std::string_view)>;

  log_output(const type_table& types, byte_sink destination);

  /// Whether to keep the order of scheduling events that share a microsecond, at the cost of more
  /// blocks. tscope's own logs do not rely on it.
  void keep_close_events_in_order(bool wanted) { keeps_order_ = wanted; }

  /// A payload of fixed size is cut or padded to the size in the header. Throws
  /// std::runtime_error if the header has no place for an event that a valid log needs.
  void put(const event& each) override;
  void order_after(std::uint16_t engine) override;
  void finish() override;

private:
  struct block {
    std::vector<char> bytes;
    std::size_t size = 0;
    std::uint64_t first_time = 0;
    std::uint64_t last_time = 0;
  };

  /// The process's block is first, which keeps its events ahead in a tie.
  static std::size_t index_of(std::uint16_t engine) {
    return static_cast<std::uint16_t>(engine + 1);
  }
  void put_with_care(const event& each);
  [[nodiscard]] std::optional<std::uint16_t> id_for(std::uint16_t kind) const;
  void append(const event& each);
  void keep_in_order(const event& each);
  char* make_room(std::uint16_t engine, std::size_t size);
  void write_all_blocks();

  byte_sink destination_;
  std::vector<std::uint16_t> size_by_id_;
  std::map<std::uint16_t, std::uint16_t> id_by_kind_;
  std::vector<block> blocks_;
  std::size_t memory_ = 0;
  context_aliases aliases_;
  bool keeps_order_ = true;
  std::uint64_t close_time_ = 0;
  std::uint16_t close_engine_ = no_engine;
};

} // namespace tscope::eventlog
