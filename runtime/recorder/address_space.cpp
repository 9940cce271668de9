#include "recorder/address_space.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>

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

} // namespace

void address_space::look_again() {
  std::string text;
  std::getline(std::ifstream(maps_path_), text, '\0');
  if (text.empty()) return;
  earlier_ = later_;
  if (text == last_text_) return;
  later_.clear();
  std::istringstream lines(last_text_ = text);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t access = line.find(' ') + 1;
    if (line.size() < access + 4 || line[access + 2] != 'x') continue;
    mapping code{};
    std::string skipped;
    std::istringstream fields(line);
    (fields >> std::hex >> code.start).ignore() >> code.end >> skipped >> code.offset >> skipped >>
        skipped >> std::ws;
    if (std::getline(fields, code.path)) later_.push_back(std::move(code));
  }
}

void address_space::add(mapping code) {
  std::vector<mapping> kept;
  for (const mapping& old : later_) {
    if (old.start < code.start)
      kept.push_back({old.start, std::min(old.end, code.start), old.offset, old.path, old.module});
    if (const std::uint64_t from = std::max(old.start, code.end); from < old.end)
      kept.push_back({from, old.end, old.offset + (from - old.start), old.path, old.module});
  }
  if (!code.path.empty())
    kept.insert(std::ranges::upper_bound(kept, code.start, {}, &mapping::start), std::move(code));
  later_ = std::move(kept);
}

const address_space::mapping* address_space::find_in(const std::vector<mapping>& sorted,
                                                     std::uint64_t address) {
  const auto found = std::ranges::upper_bound(sorted, address, {}, &mapping::end);
  return found != sorted.end() && found->start <= address ? &*found : nullptr;
}

symbols::module& address_space::open(const mapping& code) const {
  if (code.path != "[vdso]") return modules_->at(code.path);
  static const std::string copy = copy_of_vdso(code.end - code.start);
  return modules_->at(copy, code.path);
}

code_place address_space::find(std::uint64_t address) const {
  const mapping* before = find_in(earlier_, address);
  const mapping* after = find_in(later_, address);
  const mapping* code = after != nullptr ? after : before;
  if (code == nullptr ||
      (before != nullptr && (!code->path.starts_with(before->path) ||
                             before->start - before->offset != code->start - code->offset)))
    return {};
  if (code->module == nullptr) code->module = &open(*code);
  return {code->module, code->module->address_of(address - code->start + code->offset).value_or(0)};
}

} // namespace tscope::recorder
