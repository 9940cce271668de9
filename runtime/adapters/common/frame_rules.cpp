#include "adapters/common/frame_rules.hpp"

#include "support/loaded_object.hpp"
#include "support/pages.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <string_view>

#include <elf.h>

namespace tscope::adapters {
namespace {

// DWARF's numbers.
constexpr std::uint64_t frame_pointer = 6;
constexpr std::uint64_t stack_pointer = 7;
constexpr std::uint64_t return_address = 16;
constexpr std::uint8_t relative_in_4_bytes = 0x1b;

/// It reads zeros outside its bytes, since `strip` can leave an index that points anywhere.
class frame_cursor {
public:
  frame_cursor(std::string_view bytes, std::size_t start) : at(start), bytes_(bytes) {}

  [[nodiscard]] bool is_over() const { return at >= bytes_.size(); }

  template <class Word> Word fixed() {
    Word word{};
    if (!is_over() && bytes_.size() - at >= sizeof word)
      std::memcpy(&word, &bytes_[at], sizeof word);
    at += sizeof word;
    return word;
  }

  /// Takes a record's length, and keeps to that record from here on.
  void enter_record() {
    const auto size = fixed<std::uint32_t>();
    bytes_ = bytes_.substr(0, at + size);
  }

  /// LEB128, without its sign.
  std::uint64_t number() {
    std::uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
      const auto byte = fixed<std::uint8_t>();
      value |= std::uint64_t{byte & 0x7fU} << (shift % 64);
      if (byte < 0x80) return value;
    }
  }

  std::size_t at;

private:
  std::string_view bytes_;
};

/// The loaded segment that has the index, and so the descriptions.
std::string_view segment_with_index(const loaded_object& object) {
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(object.start); // NOLINT(*-int-to-ptr)
  if (object.frame_index == nullptr || std::memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
      header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr) > page_size())
    return {};
  // NOLINTBEGIN(performance-no-int-to-ptr)
  for (const Elf64_Phdr& each : std::span(
           reinterpret_cast<const Elf64_Phdr*>(object.start + header->e_phoff), header->e_phnum)) {
    const std::string_view bytes(reinterpret_cast<const char*>(object.bias + each.p_vaddr),
                                 each.p_filesz);
    if (each.p_type == PT_LOAD && (each.p_flags & PF_R) != 0 &&
        object.frame_index >= bytes.begin() && object.frame_index < bytes.end())
      return bytes;
  }
  // NOLINTEND(performance-no-int-to-ptr)
  return {};
}

/// Where the description is of the last function that starts at or before the address.
std::optional<std::size_t> description_near(std::string_view segment, const char* index,
                                            const char* address) {
  struct entry {
    std::int32_t function;
    std::int32_t description;
  };
  // Its version, and the encodings that every linker uses.
  constexpr std::uint32_t usual_start = 0x3b031b01;
  const auto place = static_cast<std::size_t>(index - segment.data());
  frame_cursor header(segment, place);
  if (header.fixed<std::uint32_t>() != usual_start) return std::nullopt;
  header.fixed<std::uint32_t>();
  const std::size_t count = header.fixed<std::uint32_t>();
  if (header.at + count * sizeof(entry) > segment.size()) return std::nullopt;
  const std::span entries(reinterpret_cast<const entry*>(segment.data() + header.at), count);
  const auto after = std::ranges::upper_bound(entries, address - index, {}, &entry::function);
  if (after == entries.begin()) return std::nullopt;
  return place + static_cast<std::size_t>(std::prev(after)->description);
}

/// Leaves the cursor at the instructions that functions share. False for an unusual header.
bool skip_common_header(frame_cursor& common) {
  common.enter_record();
  if (common.fixed<std::uint32_t>() != 0 || common.fixed<char>() == 0 ||
      common.fixed<char>() != 'z')
    return false;
  char last_extra = 0;
  while (const char extra = common.fixed<char>()) last_extra = extra;
  constexpr std::uint64_t minus_8 = 0x78;
  if (last_extra != 'R' || common.number() != 1 || common.number() != minus_8 ||
      common.number() != return_address)
    return false;
  const std::uint64_t size_of_extras = common.number();
  common.at += size_of_extras - 1;
  return common.fixed<std::uint8_t>() == relative_in_4_bytes;
}

class rule_machine {
public:
  explicit rule_machine(std::uint64_t offset_in_function) : wanted_(offset_in_function) {}

  void run(frame_cursor code) {
    while (!code.is_over() && reached_ <= wanted_ && !has_failed_) step(code);
  }

  [[nodiscard]] std::optional<frame_rule> result() const {
    if (has_failed_ || row_.is_unusual ||
        (row_.base != frame_pointer && row_.base != stack_pointer))
      return std::nullopt;
    return frame_rule{static_cast<std::uint32_t>(row_.size), row_.base == frame_pointer,
                      static_cast<std::uint32_t>(8 * row_.frame_pointer_slot)};
  }

private:
  struct row {
    std::uint64_t base = 0;
    std::uint64_t size = 0;
    std::uint64_t frame_pointer_slot = 0;
    bool is_unusual = false;
  };

  void save(std::uint64_t saved, std::uint64_t slot) {
    if (saved == frame_pointer) row_.frame_pointer_slot = slot;
    if (saved == return_address && slot != 1) row_.is_unusual = true;
  }

  void lose(std::uint64_t lost) {
    row_.is_unusual = row_.is_unusual || lost == frame_pointer || lost == return_address;
  }

  void step(frame_cursor& code) {
    const auto operation = code.fixed<std::uint8_t>();
    const unsigned operand = operation & 0x3fU;
    switch (operation >> 6U) {
    case 1: reached_ += operand; break;
    case 2: save(operand, code.number()); break;
    case 3: save(operand, operand == return_address ? 1 : 0); break;
    default: step_extended(operation, code);
    }
  }

  void step_extended(std::uint8_t operation, frame_cursor& code) {
    enum : std::uint8_t {
      nop = 0x00,
      advance_loc1 = 0x02,
      advance_loc2 = 0x03,
      advance_loc4 = 0x04,
      undefined = 0x07,
      remember_state = 0x0a,
      restore_state = 0x0b,
      def_cfa = 0x0c,
      def_cfa_register = 0x0d,
      def_cfa_offset = 0x0e,
      gnu_args_size = 0x2e
    };
    switch (operation) {
    case nop: break;
    case advance_loc1: reached_ += code.fixed<std::uint8_t>(); break;
    case advance_loc2: reached_ += code.fixed<std::uint16_t>(); break;
    case advance_loc4: reached_ += code.fixed<std::uint32_t>(); break;
    case undefined: lose(code.number()); break;
    case remember_state:
      has_failed_ = depth_ == remembered_.size();
      if (!has_failed_) remembered_[depth_++] = row_;
      break;
    case restore_state:
      has_failed_ = depth_ == 0;
      if (!has_failed_) row_ = remembered_[--depth_];
      break;
    case def_cfa: row_.base = code.number(); [[fallthrough]];
    case def_cfa_offset: row_.size = code.number(); break;
    case def_cfa_register: row_.base = code.number(); break;
    case gnu_args_size: code.number(); break;
    default: has_failed_ = true;
    }
  }

  std::uint64_t wanted_;
  std::uint64_t reached_ = 0;
  row row_;
  std::array<row, 4> remembered_{};
  std::size_t depth_ = 0;
  bool has_failed_ = false;
};

} // namespace

std::optional<frame_rule> rule_at(const char* inside_call) {
  const loaded_object object = object_at(inside_call);
  const std::string_view segment = segment_with_index(object);
  const auto start =
      segment.empty() ? std::nullopt : description_near(segment, object.frame_index, inside_call);
  // Generated code has no descriptions, and mostly has frame pointers.
  constexpr frame_rule linked{16, true, 16};
  if (!start) return linked;
  frame_cursor own(segment, *start);
  own.enter_record();
  const std::size_t link = own.at;
  frame_cursor common(segment, link - own.fixed<std::uint32_t>());
  if (!skip_common_header(common)) return std::nullopt;

  const std::size_t field = own.at;
  const std::size_t function = field + static_cast<std::size_t>(own.fixed<std::int32_t>());
  const std::size_t offset = static_cast<std::size_t>(inside_call - segment.data()) - function;
  if (offset >= own.fixed<std::uint32_t>()) return linked;
  const std::uint64_t size_of_extras = own.number();
  own.at += size_of_extras;
  rule_machine machine(offset);
  machine.run(common);
  machine.run(own);
  return machine.result();
}

} // namespace tscope::adapters
