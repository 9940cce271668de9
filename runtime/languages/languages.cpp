#include "languages/languages.hpp"

#include <algorithm>
#include <array>

namespace tscope::languages {
namespace {

/// Rust's is last, since others may have parts in it.
constexpr std::array all{&python, &java, &node, &go, &haskell, &rust};

std::optional<std::uint64_t> bias_of(Elf* file, std::uint64_t offset, std::uint64_t address) {
  GElf_Phdr each;
  for (int index = 0; gelf_getphdr(file, index, &each) != nullptr; ++index)
    if (each.p_type == PT_LOAD && offset - each.p_offset < each.p_filesz)
      return address - (offset - each.p_offset + each.p_vaddr);
  return std::nullopt;
}

} // namespace

const language* language_of(symbols::module& code) {
  static std::unordered_map<const symbols::module*, const language*> known;
  const auto [entry, is_new] = known.try_emplace(&code);
  if (!is_new) return entry->second;
  const auto* const found =
      std::ranges::find_if(all, [&](const language* each) { return each->has_code_in(code); });
  return entry->second = found != all.end() ? *found : nullptr;
}

frame described(source_frame source, symbols::module& code) {
  const language* const its = language_of(code);
  const role is = its != nullptr ? its->describe(source) : role::program;
  return {std::move(source), is, its};
}

std::vector<frame> frames_at(symbols::module& code, std::uint64_t address) {
  std::vector<frame> frames;
  for (source_frame& each : code.frames_at(address))
    frames.push_back(described(std::move(each), code));
  return frames;
}

frame generated_frame(std::string_view name) {
  source_frame source{std::string(name), "", 0};
  for (const language* each : all)
    if (const auto is =
            each->describe_generated != nullptr ? each->describe_generated(source) : std::nullopt)
      return {std::move(source), *is, each};
  return {std::move(source)};
}

const wait_rule* rule_for_wait_in(std::string_view function) {
  for (const language* each : all)
    for (const wait_rule& rule : each->waits)
      if (function.starts_with(rule.function)) return &rule;
  return nullptr;
}

std::unique_ptr<script_reader> reader_for(pid_t process, int file, std::uint64_t offset,
                                          std::uint64_t address) {
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, decltype(&elf_end)> image(elf_begin(file, ELF_C_READ, nullptr),
                                                       &elf_end);
  const auto bias = image ? bias_of(image.get(), offset, address) : std::nullopt;
  for (const language* each : all)
    if (auto reader = bias && each->read_scripts != nullptr
                          ? each->read_scripts(process, image.get(), *bias)
                          : nullptr)
      return reader;
  return nullptr;
}

} // namespace tscope::languages
