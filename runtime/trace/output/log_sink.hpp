#pragma once

#include "trace/output/piece_list.hpp"

namespace tscope::trace {

/// Where a log's bytes go.
class log_sink {
public:
  /// The last `provisional_size` bytes stay only until the next call. False on failure.
  virtual bool append(piece_list& bytes, std::size_t provisional_size) = 0;

  /// Where the end can be replaced, readers see these bytes only with those of the next `append`.
  virtual bool append_unseen(piece_list& bytes) = 0;

  /// If not, as for a pipe, `provisional_size` is always 0.
  [[nodiscard]] virtual bool can_replace_end() const = 0;

protected:
  ~log_sink() = default;
};

} // namespace tscope::trace
