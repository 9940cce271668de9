#include "symbols/symbol_table.hpp"

#include <algorithm>
#include <memory>
#include <tuple>

#include <cxxabi.h>
#include <elfutils/libdwfl.h>

// Debian has it in a folder, and Fedora does not.
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

namespace tscope::symbols {
namespace {

using c_text = std::unique_ptr<char, decltype(&std::free)>;

std::string_view without_parameters(std::string_view name) {
  const std::size_t close = name.rfind(')');
  // A name that goes on after its last bracket ends in a lambda or a template's arguments.
  if (close == std::string_view::npos || name.find_first_of(":>}", close) != std::string_view::npos)
    return name;
  int depth = 0;
  for (std::size_t at = close; at != 0; --at) {
    depth += name[at] == ')' ? 1 : 0;
    if (name[at] == '(' && --depth == 0) return name.substr(0, at);
  }
  return name;
}

/// Only a template's instantiation has one.
std::string_view without_return_type(std::string_view name) {
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t at = 0; at < name.size() && !name.substr(at).starts_with("operator"); ++at) {
    if (std::string_view("<({[").find(name[at]) != std::string_view::npos) ++depth;
    if (std::string_view(">)}]").find(name[at]) != std::string_view::npos) --depth;
    if (name[at] == ' ' && depth == 0) start = at + 1;
  }
  return name.ends_with('>') ? name.substr(start) : name;
}

} // namespace

std::string readable_name(std::string_view symbol) {
  symbol = symbol.substr(0, symbol.find('@'));
  for (const std::string_view copy :
       {".cold", ".isra", ".constprop", ".part", ".lto_priv", ".llvm", ".localalias"})
    symbol = symbol.substr(0, symbol.find(copy));
  // First, since Rust's older names are also valid in C++.
  if (const c_text in_rust{rust_demangle(std::string(symbol).c_str(), 0), &std::free})
    return in_rust.get();
  // What is left of a suffix, such as OpenMP's for an outlined region, tells functions apart.
  const std::string mangled(symbol.substr(0, symbol.find('.')));
  const c_text demangled(symbol.starts_with("_Z")
                             ? abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr)
                             : nullptr,
                         &std::free);
  if (!demangled) return std::string(symbol);
  std::string name(without_return_type(without_parameters(demangled.get())));
  constexpr std::string_view anonymous = "(anonymous namespace)::";
  for (std::size_t at = 0; (at = name.find(anonymous)) != std::string::npos;)
    name.erase(at, anonymous.size());
  return name.append(symbol.substr(mangled.size()));
}

symbol_table::symbol_table(Dwfl_Module* module) {
  const int count = dwfl_module_getsymtab(module);
  for (int index = 1; index < count; ++index) {
    GElf_Sym entry;
    GElf_Addr address = 0;
    const char* name =
        dwfl_module_getsym_info(module, index, &entry, &address, nullptr, nullptr, nullptr);
    const int type = name != nullptr ? GELF_ST_TYPE(entry.st_info) : STT_NOTYPE;
    if (type == STT_NOTYPE || entry.st_shndx == SHN_UNDEF || entry.st_size == 0) continue;
    if (type == STT_FUNC || type == STT_GNU_IFUNC)
      functions_.push_back({address, entry.st_size, name});
    if (type == STT_OBJECT) variables_.push_back({address, entry.st_size, name});
  }
  // Of several names for one address, the plainest stands for all.
  for (std::vector<symbol>* symbols : {&functions_, &variables_}) {
    std::ranges::sort(*symbols, {}, [](const symbol& each) {
      return std::tuple(each.start, each.name.find_first_not_of('_'), each.name.size(), each.name);
    });
    const auto aliases = std::ranges::unique(*symbols, {}, &symbol::start);
    symbols->erase(aliases.begin(), aliases.end());
  }
}

const symbol_table::symbol* symbol_table::find(const std::vector<symbol>& sorted,
                                               std::uint64_t address) {
  const auto after = std::ranges::upper_bound(sorted, address, {}, &symbol::start);
  return after != sorted.begin() && address - after[-1].start < after[-1].size ? &after[-1]
                                                                               : nullptr;
}

bool symbol_table::has(std::string_view name) const {
  const auto is_it = [name](const symbol& each) { return each.name == name; };
  return std::ranges::any_of(functions_, is_it) || std::ranges::any_of(variables_, is_it);
}

std::string symbol_table::function_at(std::uint64_t address) const {
  const symbol* const found = find(functions_, address);
  return found != nullptr ? readable_name(found->name) : "";
}

} // namespace tscope::symbols
