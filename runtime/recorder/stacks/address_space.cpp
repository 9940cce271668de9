#include "recorder/stacks/address_space.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

namespace tscope::recorder {
namespace {

/// The kernel gives every process the same one, and libdw wants a file.
std::string copy_of_vdso(std::size_t size) {
  const int file = memfd_create("vdso", MFD_CLOEXEC);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto* image = reinterpret_cast<const void*>(getauxval(AT_SYSINFO_EHDR));
  return write(file, image, size) > 0 ? "/proc/self/fd/" + std::to_string(file) : "";
}

bool is_memfd(const mapping& code) {
  return code.path.starts_with("/memfd:");
}

} // namespace

const mapping* address_space::mapping_at(std::uint64_t address) const {
  const auto found = std::ranges::upper_bound(mappings_, address, {}, &mapping::end);
  return found != mappings_.end() && found->start <= address ? &*found : nullptr;
}

symbols::module& address_space::open(const mapping& code) const {
  if (code.path == "[vdso]") {
    static const std::string copy = copy_of_vdso(code.end - code.start);
    return modules().at(input_file(copy.c_str()).descriptor(), code.path);
  }
  std::shared_ptr<input_file> file = code.source->file;
  if (file == nullptr && code.path.starts_with('/') && !is_memfd(code) &&
      (file = open_mapped("", code)) == nullptr)
    library_->gaps.insert("names and callers in " + code.path +
                          ", which was deleted or replaced before it could be read");
  return modules().at(file != nullptr ? file->descriptor() : -1, code.path);
}

code_place address_space::find(std::uint64_t address) const {
  if (mappings_.empty())
    library_->gaps.insert(
        "names and callers, since /proc does not show where the program's code is");
  const mapping* code = mapping_at(address);
  if (code == nullptr) return {nullptr, address};
  symbols::module*& module = code->source->module;
  if (module == nullptr) module = &open(*code);
  // A JIT compiler may write its code through one view of such a file, and run it through another.
  if (is_memfd(*code) && !module->is_elf()) return {nullptr, address};
  return {module, module->address_of(address - code->start + code->offset).value_or(0)};
}

code_place address_space::find_data(std::uint64_t address) const {
  const auto after = std::ranges::upper_bound(mappings_, address, {}, &mapping::start);
  if (after == mappings_.begin()) return {};
  // A mapping may begin and end in padding.
  const std::uint64_t middle = std::midpoint(after[-1].start, after[-1].end);
  for (const std::uint64_t anchor : {middle, after[-1].start}) {
    const code_place code = find(anchor);
    const std::uint64_t in_file = address - anchor + code.address;
    if (code.module != nullptr && code.address != 0 && code.module->holds(in_file))
      return {code.module, in_file};
  }
  return {};
}

bool address_space::is_above_libraries(std::uint64_t address) const {
  const auto is_file = [](const mapping& each) { return each.path.starts_with('/'); };
  const auto last = std::ranges::find_if(mappings_ | std::views::reverse, is_file);
  // A program without libraries has its heap above it.
  return last != mappings_.rend() && last->path.find(".so") != std::string::npos &&
         address > last->end;
}

} // namespace tscope::recorder
