#pragma once

#include "trace/output/piece_list.hpp"

#include <optional>

namespace tscope::trace {

/// Where a log's bytes go.
class log_sink {
public:
  /// The last `provisional_size` bytes stay only until the next call. Without that size, readers
  /// of a file see these bytes only with those of a call that has one. False on failure.
  virtual bool append(piece_list& bytes, std::optional<std::size_t> provisional_size) = 0;

  /// If not, as for a pipe, nothing is provisional or held back.
  [[nodiscard]] virtual bool can_replace_end() const = 0;

protected:
  ~log_sink() = default;
};

} // namespace tscope::trace
