#include "adapters/common/other_tracers.hpp"

#include "adapters/common/dynamic_info.hpp"
#include "support/tracer_note.hpp"

namespace tscope::adapters {
namespace {

bool has_tracer_note(const elf_object& object) {
  const std::string_view wanted(reinterpret_cast<const char*>(&tracer_note), sizeof tracer_note);
  return std::ranges::any_of(object.segments(), [&](const ElfW(Phdr) & segment) {
    const std::span<char> bytes = object.bytes_of(segment);
    return segment.p_type == PT_NOTE &&
           std::string_view(bytes.data(), bytes.size()).find(wanted) != std::string_view::npos;
  });
}

} // namespace

bool has_private_tracer() {
  return find_object([](const elf_object& each) {
           return has_tracer_note(each) && each.find("tscope_trace_start") == nullptr;
         })
      .has_value();
}

} // namespace tscope::adapters
