#include "module.hpp"

namespace tscope::symbols {

module::module(const std::string& path) : name_(path.substr(path.rfind('/') + 1)) {
  static constexpr Dwfl_Callbacks callbacks{.find_elf = dwfl_build_id_find_elf,
                                            .find_debuginfo = dwfl_standard_find_debuginfo,
                                            .section_address = dwfl_offline_section_address,
                                            .debuginfo_path = nullptr};
  session_.reset(dwfl_begin(&callbacks));
  if (!session_) return;
  module_ = dwfl_report_elf(session_.get(), name_.c_str(), path.c_str(), -1, 0, true);
  dwfl_report_end(session_.get(), nullptr, nullptr);
}

void module::load_names() {
  symbols_.emplace(module_);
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

} // namespace tscope::symbols
