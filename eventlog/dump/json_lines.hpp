#pragma once

#include "model/tracker.hpp"
#include "reader/header.hpp"
#include "text/text_buffer.hpp"

namespace tscope::eventlog {

/// One JSON object per event and line.
class json_lines {
public:
  json_lines(const header& declared, const tracker& state, text_buffer& out)
      : declared_(&declared), state_(&state), out_(&out) {}

  void write(const event& each);

private:
  void write_field(const event& each, const field_value& value);
  void write_site(std::uint64_t id);

  const header* declared_;
  const tracker* state_;
  text_buffer* out_;
};

} // namespace tscope::eventlog
