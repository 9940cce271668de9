// What the loaded objects define and import. The loader's own functions for that take a lock which
// a thread in `dlopen` may hold while it waits for the caller, and they change what `dlerror` says.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include <link.h>

namespace tscope::adapters {

/// A reference that the loader binds.
struct imported_symbol {
  std::string_view name;
  std::string_view version;
  std::string_view library;       ///< in which the linker found it, or empty if it has no version
  const void* bound_to = nullptr; ///< inside the importer itself, until a lazy binding is made
  const void** slot = nullptr;    ///< which holds that
  bool may_be_lazy = false;
};

class elf_object {
public:
  explicit elf_object(const dl_phdr_info& object);

  [[nodiscard]] std::string_view path() const { return path_; }
  [[nodiscard]] std::string_view soname() const;
  [[nodiscard]] bool has(const void* address) const;
  /// An address that it has.
  [[nodiscard]] const void* inside() const { return dynamic_; }
  [[nodiscard]] std::span<const ElfW(Phdr)> segments() const { return segments_; }
  [[nodiscard]] std::span<char> bytes_of(const ElfW(Phdr) & segment) const;

  /// False while the loader is still at work on it.
  [[nodiscard]] bool is_relocated() const;

  /// Leaves it as it is if the kernel refuses.
  void rebind(const imported_symbol& import, const void* target) const;

  /// What a reference to `name` with this version would bind to here, or null. With no version, the
  /// default one.
  [[nodiscard]] const void* find(std::string_view name, std::string_view version = {}) const;

  /// From now on, the loader binds each function that it exports to what `resolver_of(function)`
  /// returns when called, if there is such a resolver. It stays as it is if the kernel refuses.
  void make_indirect(const void* (*resolver_of)(const void*)) const;

  /// From now on, the loader binds to `target` what it would have bound to this function of its.
  void redirect(const void* function, const void* target) const;

  /// The first import for which `is_it` holds.
  template <class Condition> std::optional<imported_symbol> find_import(Condition is_it) const {
    for (const auto table : {relocations(DT_JMPREL, DT_PLTRELSZ), relocations(DT_RELA, DT_RELASZ)})
      for (const ElfW(Rela) & each : table)
        if (ELF64_R_SYM(each.r_info) != 0)
          if (const imported_symbol found = import_by(each); is_it(found)) return found;
    return std::nullopt;
  }

private:
  template <class Change> void change_symbols(Change change) const;
  [[nodiscard]] std::size_t symbol_count() const;
  [[nodiscard]] std::uintptr_t value(ElfW(Sxword) tag) const;
  template <class Type> [[nodiscard]] const Type* table(ElfW(Sxword) tag) const;
  [[nodiscard]] std::span<const ElfW(Rela)> relocations(ElfW(Sxword) start,
                                                        ElfW(Sxword) size) const;
  [[nodiscard]] imported_symbol import_by(const ElfW(Rela) & relocation) const;
  void add_version(unsigned index, imported_symbol& symbol) const;
  [[nodiscard]] std::string_view version_numbered(unsigned index) const;
  [[nodiscard]] bool defines(std::size_t symbol, std::string_view name,
                             std::string_view version) const;

  std::string_view path_;
  std::uintptr_t bias_;
  std::span<const ElfW(Phdr)> segments_;
  const ElfW(Dyn) * dynamic_ = nullptr;
  const ElfW(Sym) * symbols_ = nullptr;
  const ElfW(Versym) * versions_ = nullptr;
  const char* strings_ = nullptr;
};

/// The first object, in the order of loading, for which `is_it` holds.
template <class Condition> std::optional<elf_object> find_object(Condition is_it) {
  struct search {
    Condition* is_it;
    std::optional<elf_object> found;
  } state{&is_it, std::nullopt};
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* argument) {
        search& wanted = *static_cast<search*>(argument);
        if (const elf_object each(*info); (*wanted.is_it)(each)) wanted.found = each;
        return wanted.found ? 1 : 0;
      },
      &state);
  return state.found;
}

inline std::optional<elf_object> object_with(const void* address) {
  return find_object([address](const elf_object& each) { return each.has(address); });
}

/// The objects behind us, as far as the loader itself. The program came with those, so they are in
/// the global scope, and are never unloaded. Only the first call takes a lock, and that is at load.
std::span<const std::optional<elf_object>> start_up_objects();

/// The first definition in an object that was loaded after the adapters. It takes no lock if that
/// is one of those.
const void* next_definition(std::string_view name, std::string_view version = {});

} // namespace tscope::adapters
