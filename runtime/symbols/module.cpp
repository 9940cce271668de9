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
  std::size_t size = 0;
  if (const char* const start = file != nullptr ? elf_rawfile(file, &size) : nullptr)
    image_ = {reinterpret_cast<const std::uint8_t*>(start), size};
  if (file == nullptr) return;
  for (const char* each : {".gopclntab", ".data.rel.ro.gopclntab"})
    if (const auto table = section_named(file, each))
      go_.emplace(bytes_at(table->sh_addr),
                  section_named(file, ".text").value_or(GElf_Shdr{}).sh_addr);
}

std::optional<GElf_Shdr> section_named(Elf* file, std::string_view name) {
  std::size_t names = 0;
  elf_getshdrstrndx(file, &names);
  GElf_Shdr header;
  for (Elf_Scn* each = nullptr; (each = elf_nextscn(file, each)) != nullptr;)
    if (const char* its = gelf_getshdr(each, &header) != nullptr
                              ? elf_strptr(file, names, header.sh_name)
                              : nullptr;
        its != nullptr && its == name)
      return header;
  return std::nullopt;
}

bool module::has_symbol(std::string_view name) {
  if (module_ == nullptr) return false;
  if (!symbols_) load_names();
  return symbols_->has(name);
}

std::span<const std::uint8_t> module::bytes_at(std::uint64_t address) const {
  for (const GElf_Phdr& each : segments_)
    if (const std::uint64_t offset = address - each.p_vaddr;
        offset < each.p_filesz && each.p_offset + offset < image_.size())
      return image_.subspan(each.p_offset + offset);
  return {};
}

bool module::holds(std::uint64_t address) const {
  return std::ranges::any_of(segments_, [address](const GElf_Phdr& each) {
    return address - each.p_vaddr < each.p_memsz;
  });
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
  if (frames.empty())
    frames.push_back((go_ ? go_->frame_at(address) : std::nullopt).value_or(source_frame{}));
  if (frames.back().function.empty()) frames.back().function = symbols_->function_at(address);
  std::erase_if(frames, [](const source_frame& each) { return each.function.empty(); });
  return frames;
}

std::vector<Dwarf_Die> module::scopes_at(std::uint64_t address) {
  if (module_ == nullptr) return {};
  if (!symbols_) load_names();
  return debug_.scopes_at(address - debug_bias_);
}

std::string module::variable_at(std::uint64_t address, module& user, std::uint64_t code) {
  if (!symbols_) load_names();
  const symbol_table::symbol* const found = symbols_->variable_at(address);
  if (found == nullptr) return "";
  const auto [known, is_new] = variables_.try_emplace(address);
  if (!is_new) return known->second;
  std::string name = readable_name(found->name);
  // GCC numbers a function's static variables, and Clang puts the function before them.
  if (const std::size_t dot = name.rfind('.'); dot != std::string::npos)
    name = std::isdigit(name[dot + 1]) != 0 ? name.substr(0, dot) : name.substr(dot + 1);
  const std::uint64_t offset = address - found->start;
  const std::vector<Dwarf_Die> scopes = user.scopes_at(code);
  const auto part =
      scopes.empty()
          ? std::nullopt
          : part_of_variable(scopes.front(), std::string_view(name).substr(name.rfind(':') + 1),
                             found->size, offset);
  return known->second = name + part.value_or(offset != 0 ? "+" + std::to_string(offset) : "");
}

data_name module::name_by_locals(live_frame frame, std::uint64_t data) {
  const std::vector<Dwarf_Die> scopes = scopes_at(frame.address);
  frame.address -= debug_bias_;
  return symbols::name_by_locals(scopes, frame, data);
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
