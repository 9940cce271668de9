#include "value_names.hpp"

namespace tscope::eventlog {
namespace {

std::string_view pick(std::initializer_list<std::string_view> names, std::uint64_t index) {
  return index < names.size() ? names.begin()[index] : "";
}

} // namespace

std::string_view stop_reason_name(const header& declared, const event& stop) {
  const std::uint16_t status = get<"context_stop", "status">(stop);
  if (declared.is_tscope()) {
    const std::string_view detail = pick({"", "join", "future", "lock", "gc", "tracer", "log_end"},
                                         get<"context_stop", "detail">(stop));
    if (!detail.empty()) return detail;
    if (status == static_cast<unsigned>(stop_status::blocked)) return "blocked";
  }
  return pick({"",           "heap_overflow", "stack_overflow", "yield",
               "blocked",    "finished",      "foreign_call",   "mvar",
               "black_hole", "read",          "write",          "sleep",
               "stm",        "async_call",    "foreign_call",   "foreign_call",
               "throw_to",   "migrating",     "throw_to",       "",
               "mvar_read"},
              status);
}

std::string_view set_kind_name(std::uint64_t kind) {
  return pick({"", "custom", "process", "clock_domain"}, kind);
}

std::vector<std::string_view> split_list(std::string_view list) {
  while (list.ends_with('\0')) list.remove_suffix(1);
  std::vector<std::string_view> pieces;
  for (std::size_t end = 0; end != std::string_view::npos; list.remove_prefix(end + 1)) {
    end = list.find('\0');
    pieces.push_back(list.substr(0, end));
  }
  return pieces;
}

} // namespace tscope::eventlog
