// A `folder` for each engine, and the room that they write in. All is mapped at first use.
#pragma once

#include "trace/shared/shared_state.hpp"

namespace tscope::trace {

class folder;

class folders {
public:
  /// What the file has of an engine whose folder is behind.
  struct written_part {
    mark state;
    std::uint64_t until;
  };

  /// The table has a place for each engine, which starts null.
  constexpr explicit folders(std::span<folder*> table) : by_engine_(table) {}

  void forget_all();

  /// Whether the engine has a folder, which without memory it may not. `state` is where its earlier
  /// events left it.
  bool prepare(std::uint16_t engine, mark state);

  /// Takes as many of the engine's `events` as there is room for, and gives those to write.
  std::string_view fold(std::uint16_t engine, std::string_view& events);

  /// Gives what the engine's folder holds, if that is due by `now`. Nothing if there is no room.
  std::optional<std::string_view> flush(std::uint16_t engine, std::uint64_t now);

  /// Once all that it gave has been written.
  void reuse_room() { used_ = 0; }

  [[nodiscard]] std::optional<written_part> behind(std::uint16_t engine) const;
  [[nodiscard]] std::uint64_t written_until(std::uint16_t engine) const;

private:
  std::string_view take_room_until(const char* end);

  std::span<folder*> by_engine_;
  char* room_ = nullptr;
  std::size_t used_ = 0;
};

} // namespace tscope::trace
