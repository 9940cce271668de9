#include "dynamic_info.hpp"

#include "loaded_object.hpp"
#include "tracer_note.hpp"

#include <tscope/trace.h>

#include <map>
#include <span>

#include <link.h>

namespace tscope::adapters {
namespace {

template <class Visit> void for_each_object(Visit visit) {
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* argument) {
        (*static_cast<Visit*>(argument))(*object);
        return 0;
      },
      &visit);
}

template <class Type> const Type* at_address(std::uintptr_t address) {
  return reinterpret_cast<const Type*>(address); // NOLINT(performance-no-int-to-ptr)
}

template <class Type, class From> const Type* bytes_after(const From* start, std::size_t offset) {
  return reinterpret_cast<const Type*>(reinterpret_cast<const char*>(start) + offset);
}

class dynamic_section {
public:
  explicit dynamic_section(const dl_phdr_info& object) : bias_(object.dlpi_addr) {
    for (const auto& segment : std::span(object.dlpi_phdr, object.dlpi_phnum))
      if (segment.p_type == PT_DYNAMIC) entries_ = at_address<ElfW(Dyn)>(bias_ + segment.p_vaddr);
  }

  [[nodiscard]] std::uintptr_t value(ElfW(Sxword) tag) const {
    for (const auto* each = entries_; each != nullptr && each->d_tag != DT_NULL; ++each)
      if (each->d_tag == tag) return each->d_un.d_val;
    return 0;
  }

  /// The loader has relocated some of these addresses, and not others.
  template <class Type> [[nodiscard]] const Type* table(ElfW(Sxword) tag) const {
    const std::uintptr_t address = value(tag);
    return at_address<Type>(address == 0 || address >= bias_ ? address : address + bias_);
  }

  [[nodiscard]] const char* text(std::size_t offset) const {
    return table<char>(DT_STRTAB) + offset;
  }

private:
  std::uintptr_t bias_;
  const ElfW(Dyn) * entries_ = nullptr;
};

/// By the index that symbols have for their version: all of an import but its name.
std::map<unsigned, imported_symbol> versions_needed(const dynamic_section& dynamic,
                                                    bool (*is_wanted)(std::string_view)) {
  std::map<unsigned, imported_symbol> versions;
  const auto* need = dynamic.table<ElfW(Verneed)>(DT_VERNEED);
  for (std::size_t left = dynamic.value(DT_VERNEEDNUM); left != 0 && need != nullptr; --left) {
    const auto* version = bytes_after<ElfW(Vernaux)>(need, need->vn_aux);
    for (unsigned count = is_wanted(dynamic.text(need->vn_file)) ? need->vn_cnt : 0; count != 0;
         --count) {
      versions[version->vna_other] = {"", dynamic.text(need->vn_file), "",
                                      dynamic.text(version->vna_name)};
      version = bytes_after<ElfW(Vernaux)>(version, version->vna_next);
    }
    need = bytes_after<ElfW(Verneed)>(need, need->vn_next);
  }
  return versions;
}

} // namespace

std::vector<imported_symbol> imports_from(bool (*is_wanted)(std::string_view library)) {
  std::vector<imported_symbol> imports;
  for_each_object([&](const dl_phdr_info& object) {
    const dynamic_section dynamic(object);
    const auto versions = versions_needed(dynamic, is_wanted);
    if (versions.empty()) return;
    const auto* symbols = dynamic.table<ElfW(Sym)>(DT_SYMTAB);
    const auto* version_of = dynamic.table<ElfW(Versym)>(DT_VERSYM);
    // The table of symbols has no stated length, but every import has a relocation.
    for (const auto& [start, size] :
         {std::pair(DT_JMPREL, DT_PLTRELSZ), std::pair(DT_RELA, DT_RELASZ)}) {
      for (const auto& each :
           std::span(dynamic.table<ElfW(Rela)>(start), dynamic.value(size) / sizeof(ElfW(Rela)))) {
        const std::size_t index = ELF64_R_SYM(each.r_info);
        const auto found = versions.find(version_of[index]);
        if (found == versions.end()) continue;
        imports.push_back({object.dlpi_name, found->second.library,
                           dynamic.text(symbols[index].st_name), found->second.version});
      }
    }
  });
  return imports;
}

bool has_other_tracer() {
  const loaded_object ours = object_at(reinterpret_cast<const void*>(&tscope_gate_end));
  const std::string_view wanted(reinterpret_cast<const char*>(&tracer_note), sizeof tracer_note);
  bool is_found = false;
  for_each_object([&](const dl_phdr_info& object) {
    for (const auto& segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
      const std::string_view notes(at_address<char>(object.dlpi_addr + segment.p_vaddr),
                                   segment.p_memsz);
      is_found = is_found || (segment.p_type == PT_NOTE && !ours.has(notes.data()) &&
                              notes.find(wanted) != std::string_view::npos);
    }
  });
  return is_found;
}

} // namespace tscope::adapters
