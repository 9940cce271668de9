// Reads the eventlogs of tscope, GHC, Mercury and Eden, in bounded memory. docs/reader.md is the
// reference.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace tscope {

class __attribute__((visibility("default"))) log_reader {
public:
  enum class order : std::uint8_t {
    time, ///< exactly, with ties in file order
    file,
  };

  struct field {
    std::string_view name;
    /// Text is as the log has it, and may be any bytes. The list is a stack of cost centres.
    std::variant<std::uint64_t, std::int64_t, std::string_view, std::vector<std::uint32_t>> value;
  };

  /// Its views last until the next event is read.
  struct event {
    std::uint64_t time_ns = 0;
    std::optional<std::uint16_t> engine;
    std::uint64_t offset = 0; ///< in the unpacked log
    std::uint16_t id = 0;
    std::string_view name; ///< as ts-dump prints it, or empty if the event is unknown
    std::string_view payload;
  };

  struct fault {
    std::uint64_t offset = 0;
    std::string message;
  };

  /// Opens a file, a FIFO or for "-" standard input, plain or packed by gzip or zstd.
  /// Throws std::runtime_error if that is no eventlog, or its header is damaged.
  explicit log_reader(const std::string& path, order wanted = order::time);
  log_reader(log_reader&& other) noexcept;
  log_reader& operator=(log_reader&& other) noexcept;
  ~log_reader();

  /// The next event, or nothing at the end.
  std::optional<event> next();

  /// The fields that this reader's event has in its payload.
  [[nodiscard]] std::vector<field> fields(const event& source) const;

  /// The first 20 places where the log is cut or damaged. In file order, those met so far.
  [[nodiscard]] std::vector<fault> faults() const;

private:
  struct __attribute__((visibility("hidden"))) state;
  state* state_;
};

} // namespace tscope
