#include "dump/value_names.hpp"

namespace tscope::eventlog {
std::string_view pick(std::initializer_list<std::string_view> names, std::uint64_t index) {
  return index < names.size() ? names.begin()[index] : "";
}

std::string_view set_kind_name(std::uint64_t kind) {
  return pick({"", "custom", "process", "clock_domain"}, kind);
}

std::string_view evidence_name(std::uint64_t source) {
  return pick({"hook", "kernel", "inferred"}, source);
}

std::string_view use_name(std::uint64_t use) {
  return pick({"none", "pause", "flag", "yield", "poll", "futex", "mapping", "system_call",
               "stream", "read", "write", "atomic"},
              use);
}

void write_cost_centres(text_buffer& out, std::string_view ids, std::string_view separator) {
  for (std::size_t at = 0; at < ids.size(); at += 4)
    out << (at == 0 ? "" : separator) << load<4>(ids.data() + at);
}

void write_list(text_buffer& out, std::string_view list,
                void (*write_piece)(text_buffer&, std::string_view)) {
  while (list.ends_with('\0')) list.remove_suffix(1);
  out << '[';
  for (std::size_t end = 0; end != std::string_view::npos; list.remove_prefix(end + 1)) {
    end = list.find('\0');
    write_piece(out, list.substr(0, end));
    out << (end != std::string_view::npos ? ',' : ']');
  }
}

} // namespace tscope::eventlog
