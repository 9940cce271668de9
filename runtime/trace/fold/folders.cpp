#include "trace/fold/folders.hpp"

#include "support/pages.hpp"
#include "trace/fold/folder.hpp"

namespace tscope::trace {
namespace {

constexpr std::size_t room_size = 2 * folder::least_room;

} // namespace

void folders::forget_all() {
  used_ = 0;
  for (folder*& each : by_engine_)
    if (each != nullptr) direct::munmap(std::exchange(each, nullptr), sizeof(folder));
}

bool folders::prepare(std::uint16_t engine, mark state) {
  if (room_ == nullptr) room_ = map_pages(room_size);
  if (room_ != nullptr && by_engine_[engine] == nullptr)
    if (char* pages = map_pages(sizeof(folder)))
      by_engine_[engine] = new (pages) folder(engine, state);
  return by_engine_[engine] != nullptr;
}

std::string_view folders::fold(std::uint16_t engine, std::string_view& events) {
  return take_room_until(by_engine_[engine]->take(events, room_ + used_, room_ + room_size));
}

std::optional<std::string_view> folders::flush(std::uint16_t engine, std::uint64_t now) {
  folder* const own = by_engine_[engine];
  if (own == nullptr || !own->is_due(now)) return std::string_view();
  if (room_size - used_ < folder::least_room) return std::nullopt;
  return take_room_until(own->flush(room_ + used_));
}

std::string_view folders::take_room_until(const char* end) {
  const std::string_view taken(room_ + used_, end);
  used_ += taken.size();
  return taken;
}

std::optional<folders::written_part> folders::behind(std::uint16_t engine) const {
  const folder* own = by_engine_[engine];
  if (own == nullptr || !own->is_behind()) return std::nullopt;
  return written_part{own->written_state(), own->written_until()};
}

std::uint64_t folders::written_until(std::uint16_t engine) const {
  return by_engine_[engine]->written_until();
}

} // namespace tscope::trace
