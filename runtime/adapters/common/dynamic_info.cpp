#include "adapters/common/dynamic_info.hpp"

#include "support/loaded_object.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include <sys/auxv.h>
#include <sys/mman.h>

namespace tscope::adapters {
namespace {

/// A symbol's entry in the table of versions is an index, and this bit unless it is the default.
constexpr unsigned hidden_version = 0x8000;

template <class Type> Type* at_address(std::uintptr_t address) {
  return reinterpret_cast<Type*>(address); // NOLINT(performance-no-int-to-ptr)
}

/// The records of versions are lists, in which an offset of 0 means the end.
template <class Type, class From> const Type* linked(const From* start, std::size_t offset) {
  return offset != 0 ? at_address<const Type>(reinterpret_cast<std::uintptr_t>(start) + offset)
                     : nullptr;
}

/// The symbols that may have this name, as the first one and a count.
std::pair<std::size_t, std::size_t> gnu_hash_chain(const std::uint32_t* table,
                                                   std::string_view name) {
  std::uint32_t hash = 5381;
  for (const char letter : name) hash = hash * 33 + static_cast<unsigned char>(letter);
  const std::uint32_t bucket_count = table[0];
  const std::uint32_t first_hashed = table[1];
  const std::uint32_t* buckets = table + 4 + table[2] * (sizeof(ElfW(Addr)) / sizeof *table);
  const std::uint32_t first = bucket_count != 0 ? buckets[hash % bucket_count] : 0;
  if (first == 0) return {0, 0};
  // The lowest bit marks the last of a chain.
  const std::uint32_t* chain = buckets + bucket_count + (first - first_hashed);
  std::size_t count = 1;
  while ((chain[count - 1] & 1U) == 0) ++count;
  return {first, count};
}

} // namespace

elf_object::elf_object(const dl_phdr_info& object)
    : path_(object.dlpi_name), bias_(object.dlpi_addr),
      segments_(object.dlpi_phdr, object.dlpi_phnum) {
  for (const auto& segment : segments_)
    if (segment.p_type == PT_DYNAMIC) dynamic_ = at_address<ElfW(Dyn)>(bias_ + segment.p_vaddr);
  symbols_ = table<ElfW(Sym)>(DT_SYMTAB);
  versions_ = table<ElfW(Versym)>(DT_VERSYM);
  strings_ = table<char>(DT_STRTAB);
}

std::uintptr_t elf_object::value(ElfW(Sxword) tag) const {
  for (const auto* each = dynamic_; each != nullptr && each->d_tag != DT_NULL; ++each)
    if (each->d_tag == tag) return each->d_un.d_val;
  return 0;
}

/// The loader has relocated some of these addresses, and not others.
template <class Type> const Type* elf_object::table(ElfW(Sxword) tag) const {
  const std::uintptr_t address = value(tag);
  return at_address<const Type>(address == 0 || has(at_address<char>(address)) ? address
                                                                               : address + bias_);
}

std::string_view elf_object::soname() const {
  const std::size_t offset = value(DT_SONAME);
  return offset != 0 ? strings_ + offset : "";
}

std::span<char> elf_object::bytes_of(const ElfW(Phdr) & segment) const {
  return {at_address<char>(bias_ + segment.p_vaddr), segment.p_memsz};
}

bool elf_object::has(const void* address) const {
  const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(address) - bias_;
  return std::ranges::any_of(segments_, [offset](const ElfW(Phdr) & segment) {
    return segment.p_type == PT_LOAD && offset - segment.p_vaddr < segment.p_memsz;
  });
}

const void* elf_object::find(std::string_view name, std::string_view version) const {
  std::pair<std::size_t, std::size_t> candidates{0, 0};
  if (const auto* gnu_hash = table<std::uint32_t>(DT_GNU_HASH))
    candidates = gnu_hash_chain(gnu_hash, name);
  else if (const auto* old_hash = table<Elf_Symndx>(DT_HASH))
    candidates = {0, old_hash[1]};
  const auto [first, count] = candidates;
  for (std::size_t symbol = first; symbol < first + count; ++symbol)
    if (defines(symbol, name, version)) return at_address<char>(bias_ + symbols_[symbol].st_value);
  return nullptr;
}

bool elf_object::defines(std::size_t symbol, std::string_view name,
                         std::string_view version) const {
  if (symbols_[symbol].st_shndx == SHN_UNDEF || strings_ + symbols_[symbol].st_name != name)
    return false;
  // A definition without a version serves any.
  if (versions_ == nullptr || versions_[symbol] <= VER_NDX_GLOBAL) return true;
  return version.empty() ? (versions_[symbol] & hidden_version) == 0
                         : version_numbered(versions_[symbol] & ~hidden_version) == version;
}

std::string_view elf_object::version_numbered(unsigned index) const {
  for (const auto* each = table<ElfW(Verdef)>(DT_VERDEF); each != nullptr;
       each = linked<ElfW(Verdef)>(each, each->vd_next))
    if (const auto* names = linked<ElfW(Verdaux)>(each, each->vd_aux);
        each->vd_ndx == index && names != nullptr)
      return strings_ + names->vda_name;
  return {};
}

void elf_object::add_version(unsigned index, imported_symbol& symbol) const {
  for (const auto* need = table<ElfW(Verneed)>(DT_VERNEED); need != nullptr;
       need = linked<ElfW(Verneed)>(need, need->vn_next))
    for (const auto* version = linked<ElfW(Vernaux)>(need, need->vn_aux); version != nullptr;
         version = linked<ElfW(Vernaux)>(version, version->vna_next))
      if (version->vna_other == index)
        symbol = {symbol.name, strings_ + version->vna_name, strings_ + need->vn_file};
}

std::span<const ElfW(Rela)> elf_object::relocations(ElfW(Sxword) start, ElfW(Sxword) size) const {
  return {table<ElfW(Rela)>(start), value(size) / sizeof(ElfW(Rela))};
}

imported_symbol elf_object::import_by(const ElfW(Rela) & relocation) const {
  const std::size_t symbol = ELF64_R_SYM(relocation.r_info);
  const std::uintptr_t slot = bias_ + relocation.r_offset;
  imported_symbol found{strings_ + symbols_[symbol].st_name, {}, {}};
  if (versions_ != nullptr) add_version(versions_[symbol], found);
  if (slot % alignof(void*) != 0) return found;
  found.slot = at_address<const void*>(slot);
  const auto calls = relocations(DT_JMPREL, DT_PLTRELSZ);
  found.may_be_lazy = &relocation >= calls.data() && &relocation < calls.data() + calls.size();
  found.bound_to = __atomic_load_n(found.slot, __ATOMIC_RELAXED);
  return found;
}

bool elf_object::is_relocated() const {
  return dynamic_ == nullptr || object_at(dynamic_).start != 0;
}

void elf_object::rebind(const imported_symbol& import, const void* target) const {
  const auto page_of = [](std::uintptr_t address) {
    return address - address % getauxval(AT_PAGESZ);
  };
  const std::uintptr_t page = page_of(reinterpret_cast<std::uintptr_t>(import.slot));
  // The loader protects only the pages that end inside this segment.
  const bool is_protected = std::ranges::any_of(segments_, [&](const ElfW(Phdr) & each) {
    return each.p_type == PT_GNU_RELRO && page >= page_of(bias_ + each.p_vaddr) &&
           page < page_of(bias_ + each.p_vaddr + each.p_memsz);
  });
  if (is_protected && mprotect(at_address<char>(page), 1, PROT_READ | PROT_WRITE) != 0) return;
  const void* expected = import.bound_to;
  __atomic_compare_exchange_n(import.slot, &expected, target, false, __ATOMIC_RELEASE,
                              __ATOMIC_RELAXED);
  if (is_protected) mprotect(at_address<char>(page), 1, PROT_READ);
}

/// Does nothing if the kernel refuses.
template <class Change> void elf_object::change_symbols(Change change) const {
  const auto start = reinterpret_cast<std::uintptr_t>(symbols_);
  const std::span symbols(const_cast<ElfW(Sym)*>(symbols_), symbol_count());
  const std::uintptr_t page = start - start % getauxval(AT_PAGESZ);
  const auto segment = std::ranges::find_if(segments_, [&](const ElfW(Phdr) & each) {
    return each.p_type == PT_LOAD && start - bias_ - each.p_vaddr < each.p_memsz;
  });
  const int usual = PROT_READ | ((segment->p_flags & PF_X) != 0 ? PROT_EXEC : 0) |
                    ((segment->p_flags & PF_W) != 0 ? PROT_WRITE : 0);
  const std::size_t size = start + symbols.size_bytes() - page;
  // Code may share those pages, and be running.
  // NOLINTBEGIN(clang-analyzer-security.MmapWriteExec)
  if (mprotect(at_address<char>(page), size, usual | PROT_WRITE) != 0) return;
  std::ranges::for_each(symbols, change);
  mprotect(at_address<char>(page), size, usual);
  // NOLINTEND(clang-analyzer-security.MmapWriteExec)
}

/// Only the table of hashes tells.
std::size_t elf_object::symbol_count() const {
  if (const auto* old_hash = table<Elf_Symndx>(DT_HASH)) return old_hash[1];
  const auto* const hashes = table<std::uint32_t>(DT_GNU_HASH);
  if (hashes == nullptr || hashes[0] == 0) return 0;
  const std::span buckets(hashes + 4 + hashes[2] * (sizeof(ElfW(Addr)) / sizeof *hashes),
                          hashes[0]);
  std::size_t last = std::ranges::max(buckets);
  if (last == 0) return 0;
  while ((buckets.data()[buckets.size() + last - hashes[1]] & 1U) == 0) ++last;
  return last + 1;
}

void elf_object::make_indirect(const void* (*resolver_of)(const void*)) const {
  change_symbols([&](ElfW(Sym) & each) {
    const void* const resolver = each.st_info == ELF64_ST_INFO(STB_GLOBAL, STT_FUNC)
                                     ? resolver_of(at_address<char>(bias_ + each.st_value))
                                     : nullptr;
    if (resolver == nullptr) return;
    each.st_value = reinterpret_cast<std::uintptr_t>(resolver) - bias_;
    each.st_info = ELF64_ST_INFO(STB_GLOBAL, STT_GNU_IFUNC);
  });
}

void elf_object::redirect(const void* function, const void* target) const {
  change_symbols([&](ElfW(Sym) & each) {
    if (at_address<char>(bias_ + each.st_value) == function)
      each.st_value = reinterpret_cast<std::uintptr_t>(target) - bias_;
  });
}

template <class Condition> static void find_object_behind_us(Condition is_it) {
  static constexpr char in_the_adapters = 0;
  bool is_behind_us = false;
  find_object([&](const elf_object& each) {
    return std::exchange(is_behind_us, is_behind_us || each.has(&in_the_adapters)) && is_it(each);
  });
}

std::span<const std::optional<elf_object>> start_up_objects() {
  static constinit std::array<std::optional<elf_object>, 256> objects;
  static constinit std::atomic<std::size_t> count{0};
  if (count == 0) {
    std::size_t found = 0;
    find_object_behind_us([&](const elf_object& each) {
      objects[found++] = each;
      // Whatever follows the loader may have come by `dlopen`, in another library's constructor.
      return found == objects.size() || each.soname().starts_with("ld-");
    });
    count = found;
  }
  return std::span(objects).first(count);
}

const void* next_definition(std::string_view name, std::string_view version) {
  const void* found = nullptr;
  const auto has_it = [&](const elf_object& each) {
    return (found = each.find(name, version)) != nullptr;
  };
  if (std::ranges::none_of(start_up_objects(),
                           [&](const auto& each) { return each && has_it(*each); }))
    find_object_behind_us(has_it);
  return found;
}

} // namespace tscope::adapters
