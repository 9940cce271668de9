#include "symbols/module.hpp"

#include "text/file_name.hpp"
#include "text/library_code.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace tscope::symbols {
namespace {

bool has_linked_file(const char* path, const char* link) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const fs::path folder = fs::canonical(path, ignored).parent_path();
  return std::ranges::any_of(
      std::array{folder, folder / ".debug", "/usr/lib/debug" / folder.relative_path()},
      [&](const fs::path& each) { return fs::exists(each / link, ignored); });
}

/// When it finds no file, libdw's own search loads debuginfod and some thirty libraries with it,
/// on a core that the program may need.
int find_local_debug_file(Dwfl_Module* module, void** data, const char* name, Dwarf_Addr base,
                          const char* path, const char* link, GElf_Word checksum, char** found) {
  const bool is_linked = path != nullptr && link != nullptr && has_linked_file(path, link);
  const auto find = is_linked ? dwfl_standard_find_debuginfo : dwfl_build_id_find_debuginfo;
  return find(module, data, name, base, path, link, checksum, found);
}

} // namespace

module::module(int descriptor, const std::string& path) :name_(file_name_of(path)) {
  static constexpr Dwfl_Callbacks callbacks{.find_elf = dwfl_build_id_find_elf,
                                            .find_debuginfo = find_local_debug_file,
                                            .section_address = dwfl_offline_section_address,
                                            .debuginfo_path = nullptr};
  session_.reset(dwfl_begin(&callbacks));
  const int copy = session_ ? fcntl(descriptor, F_DUPFD_CLOEXEC, 0) : -1;
  if (copy < 0) return;
  module_ = dwfl_report_elf(session_.get(), name_.c_str(), path.c_str(), copy, 0, true);
  if (module_ == nullptr) close(copy);
  dwfl_report_end(session_.get(), nullptr, nullptr);
  GElf_Addr bias = 0;
  Elf* file = module_ != nullptr ? dwfl_module_getelf(module_, &bias) : nullptr;
  GElf_Phdr segment;
  for (int index = 0; file != nullptr && gelf_getphdr(file, index, &segment) != nullptr; ++index)
    if (segment.p_type == PT_LOAD) segments_.push_back(segment);
}

std::optional<std::uint64_t> module::address_of(std::uint64_t offset) const {
  for (const GElf_Phdr& each : segments_)
    if (offset - each.p_offset < each.p_filesz) return offset - each.p_offset + each.p_vaddr;
  return std::nullopt;
}

Dwarf_Frame* module::unwind_rules_at(std::uint64_t address) {
  constexpr std::size_t most_kept = 20'000;
  if (const auto known = rules_.find(address); known != rules_.end()) return known->second.get();
  if (rules_.size() == most_kept) rules_.clear();
  Dwarf_Frame* rules = nullptr;
  for (const auto table_of : {dwfl_module_eh_cfi, dwfl_module_dwarf_cfi}) {
    Dwarf_Addr bias = 0;
    Dwarf_CFI* table = module_ != nullptr ? table_of(module_, &bias) : nullptr;
    if (table != nullptr && dwarf_cfi_addrframe(table, address - bias, &rules) == 0) break;
    if (eventlog::is_library_module(name_)) break;
  }
  rules_.try_emplace(address, rules, &std::free);
  return rules;
}

void module::load_names() {
  symbols_.emplace(module_);
  // Nobody asks for a line in there, and the C library's take 70 ms to inflate.
  if (eventlog::is_library_module(name_)) return;
  if (Dwarf* dwarf = dwfl_module_getdwarf(module_, &debug_bias_)) debug_ = debug_info(dwarf);
}

std::vector<source_frame> module::frames_at(std::uint64_t address) {
  if (module_ == nullptr) return {};
  if (!symbols_) load_names();
  std::vector<source_frame> frames = debug_.frames_at(address - debug_bias_);
  if (frames.empty()) frames.emplace_back();
  if (frames.back().function.empty()) frames.back().function = symbols_->function_at(address);
  std::erase_if(frames, [](const source_frame& each) { return each.function.empty(); });
  return frames;
}

module& module_cache::at(int descriptor, const std::string& path) {
  struct stat status{};
  if (descriptor >= 0) fstat(descriptor, &status);
  return modules_
      .try_emplace({path, status.st_ino, status.st_mtim.tv_sec, status.st_mtim.tv_nsec}, descriptor,
                   path)
      .first->second;
}

} // namespace tscope::symbols
