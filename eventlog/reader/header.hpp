// What a log declares about its events, matched to the schema.
#pragma once

#include "reader/byte_source.hpp"
#include "reader/event.hpp"

#include <string>

namespace tscope::eventlog {

struct declared_type {
  std::uint16_t id = 0;
  std::uint16_t payload_size = 0; ///< as declared, or `variable_size`
  std::string description;
  std::string extra;
  const event_type* schema = nullptr; ///< null if the schema lacks it
};

class header {
public:
  /// All that the scanner needs of an id.
  struct shape {
    std::uint16_t payload_size = 0; ///< as written, or `variable_size`
    std::uint16_t kind = unknown_kind;
    std::uint16_t index = 0; ///< in `types()`
    bool is_declared = false;
  };

  /// Reads up to the first event. Throws `read_error`.
  explicit header(byte_window& input);

  [[nodiscard]] std::span<const declared_type> types() const { return types_; }
  [[nodiscard]] const shape& shape_of(std::uint16_t id) const { return shapes_[id]; }
  /// For an id that is declared.
  [[nodiscard]] const declared_type& type_for(std::uint16_t id) const {
    return types_[shapes_[id].index];
  }
  [[nodiscard]] bool declares(std::uint16_t id) const { return shapes_[id].is_declared; }

  /// Beyond the reader, ask the log's `dialect` instead.
  [[nodiscard]] bool is_tscope() const { return is_tscope_; }

  /// A stop's status in today's numbering, which GHC 7.8.2 alone departed from.
  [[nodiscard]] std::uint16_t status_of(const event& stop) const;

private:
  void match_to_schema();
  [[nodiscard]] const event_type* schema_for(const declared_type& type) const;

  std::vector<declared_type> types_;
  std::vector<shape> shapes_;
  bool is_tscope_ = false;
};

} // namespace tscope::eventlog
