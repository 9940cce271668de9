#include "recorder/address_space.hpp"

#include "format/append.hpp"
#include "text/utf8.hpp"

#include <algorithm>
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

} // namespace

std::string address_space::read_maps() {
  const auto read_all = [this] {
    std::string text;
    std::array<char, 16384> buffer{};
    if (!maps_ || lseek(maps_->descriptor(), 0, SEEK_SET) != 0) return text;
    for (auto more = maps_->read(buffer); !more.empty(); more = maps_->read(buffer)) text += more;
    return text;
  };
  if (std::string text = read_all(); !text.empty()) return text;
  if (const std::string folder = folder_with_memory_of(host_); !folder.empty())
    maps_.emplace((folder + "/maps").c_str());
  return read_all();
}

void address_space::take_maps(const std::string& text, bool opens_files) {
  // The rest wait until they are needed, so that descriptors do not run out.
  constexpr std::size_t most_kept_open = 200;
  later_.clear();
  std::optional<std::string> folder;
  for (mapped_range& range : ranges_in(text)) {
    if (!range.is_code) continue;
    const mapping* known = find_in(earlier_, range.start);
    mapping& code = later_.emplace_back(mapping{std::move(range)});
    if (known != nullptr && known->inode == code.inode && known->path == code.path) {
      code.file = known->file;
      code.module = known->module;
    } else if (opens_files && code.inode != 0 && later_.size() <= most_kept_open) {
      if (!folder) folder = folder_with_memory_of(host_);
      code.file = open_mapped(*folder, code);
    }
  }
}

void address_space::look_again() {
  std::string text = read_maps();
  if (text.empty()) return;
  earlier_ = later_;
  if (text != last_text_) take_maps(last_text_ = std::move(text), true);
}

void address_space::look_once() {
  take_maps(read_maps(), false);
  maps_.reset();
}

void address_space::add(mapped_range code) {
  std::vector<mapping> kept;
  for (const mapping& old : later_) {
    if (old.start < code.start) kept.emplace_back(old).end = std::min(old.end, code.start);
    if (const std::uint64_t from = std::max(old.start, code.end); from < old.end) {
      kept.emplace_back(old).start = from;
      kept.back().offset += from - old.start;
    }
  }
  const auto place = std::ranges::upper_bound(kept, code.start, {}, &mapping::start);
  if (!code.path.empty()) kept.insert(place, mapping{std::move(code)});
  later_ = std::move(kept);
}

const address_space::mapping* address_space::find_in(const std::vector<mapping>& sorted,
                                                     std::uint64_t address) {
  const auto found = std::ranges::upper_bound(sorted, address, {}, &mapping::end);
  return found != sorted.end() && found->start <= address ? &*found : nullptr;
}

symbols::module& address_space::open(const mapping& code) const {
  if (code.path == "[vdso]") {
    static const std::string copy = copy_of_vdso(code.end - code.start);
    return modules_->at(input_file(copy.c_str()).descriptor(), code.path);
  }
  const bool is_of_file = code.path.starts_with('/');
  const std::shared_ptr<input_file> file = code.file != nullptr || !is_of_file
                                               ? code.file
                                               : open_mapped(folder_with_memory_of(host_), code);
  if (file == nullptr && is_of_file)
    gaps_.insert("names and callers in " + code.path +
                 ", which was deleted or replaced before it could be read");
  return modules_->at(file != nullptr ? file->descriptor() : -1, code.path);
}

std::string address_space::take_gaps() {
  constexpr std::size_t longest_text = 1000;
  std::string events;
  for (const std::string& each : std::exchange(gaps_, {}))
    eventlog::append<"marker">(
        events, 0, eventlog::mended_text(std::string(eventlog::gap_marker) + each, longest_text));
  return events;
}

code_place address_space::find(std::uint64_t address) const {
  const mapping* before = find_in(earlier_, address);
  const mapping* after = find_in(later_, address);
  const mapping* code = after != nullptr ? after : before;
  if (later_.empty() && !std::exchange(has_told_of_maps_, true))
    gaps_.insert("names and callers, since /proc does not show where the program's code is");
  if (code == nullptr ||
      (before != nullptr && (code->inode != before->inode ||
                             before->start - before->offset != code->start - code->offset)))
    return {};
  if (code->module == nullptr) code->module = &open(*code);
  return {code->module, code->module->address_of(address - code->start + code->offset).value_or(0)};
}

} // namespace tscope::recorder
