// Sites, messages and markers.
#include "trace/engine/record.hpp"
#include "trace/shared/names.hpp"

#include <cstring>

using namespace tscope::trace;

namespace {

/// Text of up to 64 bytes, handled in words that may overlap, with no call and no read past its
/// end.
struct short_text {
  static constexpr std::size_t max_size = 64;

  const char* letters;
  std::size_t size;

  /// Calls `visit(offset, Word{})` for pieces that cover the text.
  template <class Visit> [[gnu::always_inline]] void for_each_piece(Visit visit) const {
    if (size >= 8) {
      for (std::size_t offset = 0; offset + 8 < size; offset += 8) visit(offset, std::uint64_t{});
      visit(size - 8, std::uint64_t{});
    } else if (size >= 4) {
      visit(0, std::uint32_t{});
      visit(size - 4, std::uint32_t{});
    } else if (size != 0) {
      visit(0, std::uint8_t{});
      visit(size / 2, std::uint8_t{});
      visit(size - 1, std::uint8_t{});
    }
  }

  /// Copies the text, and says whether it was all ASCII.
  [[gnu::always_inline]] bool copy_to(char* at) const {
    std::uint64_t all_bits = 0;
    for_each_piece([&](std::size_t offset, auto word) {
      std::memcpy(&word, letters + offset, sizeof word);
      std::memcpy(at + offset, &word, sizeof word);
      all_bits |= word;
    });
    return (all_bits & 0x8080808080808080) == 0;
  }
};

/// Stands for text that is already where its event will have it.
struct placed_text {
  std::size_t size;
};

char* store_text(char* at, placed_text text) {
  return at + text.size;
}

[[gnu::noinline]] void record_any_message(std::string_view text) {
  record_text(TSCOPE_CLASS_MESSAGES, text, 0,
              [](engine&, auto& out, const auto& mended) { out.template put<"message">(mended); });
}

} // namespace

tscope_site tscope_site_intern(const char* name, const char* file, int line,
                               const char* function) noexcept {
  const auto text = [](const char* letters) {
    return std::string_view(letters != nullptr ? letters : "");
  };
  return names.intern(
      {text(name), text(function), text(file), static_cast<std::uint32_t>(std::max(line, 0))});
}

void tscope_message(const char* text, size_t size) noexcept {
  if (text == nullptr) [[unlikely]] {
    record_any_message(text_or_null(text));
    return;
  }
  // Bytes above the mark are nobody's, so the copy can double as the check.
  const auto place = [=](const engine& self, mark state) TSCOPE_INLINE {
    return has_quick_room(self, state) &&
           short_text{text, size}.copy_to(self.open->events() + state.size_outside_gc() +
                                          tscope::eventlog::variable_prefix_size);
  };
  const auto put = [=](engine&, writer& out) TSCOPE_INLINE {
    out.prefetch();
    out.put<"message">(placed_text{size});
  };
  if (size > short_text::max_size || !try_record(place, put)) [[unlikely]]
    record_any_message({text, size});
}

void tscope_marker(const char* text) noexcept {
  record_text(TSCOPE_CLASS_MESSAGES, text_or_null(text), 0,
              [](engine&, auto& out, const auto& mended) {
                // Markers bound windows, so no earlier event may share one's time.
                out.after(out.time());
                out.template put<"marker">(mended);
              });
}
