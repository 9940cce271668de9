// Small logs for tests, byte by byte. It does not use the encoder, so that the two check each
// other.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace tscope::testing {

/// `value` in `width` bytes, big-endian.
inline std::string be(std::size_t width, std::uint64_t value) {
  std::string bytes(width, '\0');
  for (; width != 0; value >>= 8U) bytes[--width] = static_cast<char>(value);
  return bytes;
}

class log_builder {
public:
  static constexpr std::uint16_t variable = 0xffff;

  log_builder& declare(std::uint16_t id, std::uint16_t size,
                       const std::string& description = "event") {
    types_[id] = {size, description};
    return *this;
  }

  /// Later events go in a new block of this engine.
  log_builder& on(std::uint16_t engine) {
    body_ += block();
    events_.clear();
    engine_ = engine;
    first_time_ = last_time_ = 0;
    return declare(18, 14, "block");
  }

  /// An id that is not yet declared gets the size of this payload.
  log_builder& add(std::uint64_t time, std::uint16_t id, const std::string& payload = "") {
    if (!types_.contains(id)) declare(id, static_cast<std::uint16_t>(payload.size()));
    if (events_.empty()) first_time_ = time;
    last_time_ = std::max(last_time_, time);
    events_ += be(2, id) + be(8, time) +
               (types_[id].first == variable ? be(2, payload.size()) : "") + payload;
    return *this;
  }

  log_builder& add_text(std::uint64_t time, std::uint16_t id, const std::string& payload) {
    if (!types_.contains(id)) declare(id, variable);
    return add(time, id, payload);
  }

  [[nodiscard]] std::string header() const {
    using namespace std::string_literals;
    std::string bytes = "hdrbhetb";
    for (const auto& [id, type] : types_)
      bytes += "etb\0"s + be(2, id) + be(2, type.first) + be(4, type.second.size()) + type.second +
               be(4, 0) + "ete\0"s;
    return bytes + "hetehdredatb";
  }

  [[nodiscard]] std::string bytes() const { return header() + body_ + block() + "\xff\xff"; }

private:
  [[nodiscard]] std::string block() const {
    if (engine_ < 0 || events_.empty()) return events_;
    return be(2, 18) + be(8, first_time_) + be(4, 24 + events_.size()) + be(8, last_time_) +
           be(2, static_cast<std::uint64_t>(engine_)) + events_;
  }

  std::map<std::uint16_t, std::pair<std::uint16_t, std::string>> types_;
  std::string body_;
  std::string events_;
  int engine_ = -1; ///< before the first block
  std::uint64_t first_time_ = 0;
  std::uint64_t last_time_ = 0;
};

} // namespace tscope::testing
