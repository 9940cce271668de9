#pragma once

#include <cstdint>
#include <deque>
#include <vector>

namespace tscope::eventlog {

/// What is alive in a log, by its id. An entry comes and goes for nearly every event, which is too
/// often to allocate as std::unordered_map does. Entries never move, and a reused one is not reset.
template <class Value> class id_map {
public:
  [[nodiscard]] Value* find(std::uint64_t id) const { return slots_[place_of(id)].value; }

  /// The entry, and whether it is new.
  std::pair<Value*, bool> insert(std::uint64_t id) {
    if (4 * size_ >= slots_.size()) [[unlikely]]
      grow();
    slot& found = slots_[place_of(id)];
    if (found.value != nullptr) return {found.value, false};
    if (spare_.empty()) spare_.push_back(&values_.emplace_back());
    found = {id, spare_.back()};
    spare_.pop_back();
    ++size_;
    return {found.value, true};
  }

  void erase(std::uint64_t id) {
    std::size_t hole = place_of(id);
    if (slots_[hole].value == nullptr) return;
    spare_.push_back(slots_[hole].value);
    --size_;
    // Later entries of the run move up, if that is not before their own place.
    for (std::size_t next = (hole + 1) & mask_; slots_[next].value != nullptr;
         next = (next + 1) & mask_) {
      if (((next - home_of(slots_[next].id)) & mask_) < ((next - hole) & mask_)) continue;
      slots_[hole] = slots_[next];
      hole = next;
    }
    slots_[hole] = {};
  }

  template <class Visit> void for_each(Visit visit) const {
    for (const slot& each : slots_)
      if (each.value != nullptr) visit(*each.value);
  }

  [[nodiscard]] std::size_t size() const { return size_; }

private:
  struct slot {
    std::uint64_t id = 0;
    Value* value = nullptr;
  };

  [[nodiscard]] std::size_t home_of(std::uint64_t id) const {
    return ((id ^ id >> 32U) * 0x9e3779b97f4a7c15 >> 32U) & mask_;
  }

  [[nodiscard]] std::size_t place_of(std::uint64_t id) const {
    std::size_t place = home_of(id);
    while (slots_[place].value != nullptr && slots_[place].id != id) place = (place + 1) & mask_;
    return place;
  }

  [[gnu::noinline]] void grow() {
    std::vector<slot> old(2 * slots_.size());
    old.swap(slots_);
    mask_ = slots_.size() - 1;
    for (const slot& each : old)
      if (each.value != nullptr) slots_[place_of(each.id)] = each;
  }

  std::vector<slot> slots_ = std::vector<slot>(1024);
  std::size_t mask_ = 1023;
  std::size_t size_ = 0;
  std::deque<Value> values_;
  std::vector<Value*> spare_;
};

} // namespace tscope::eventlog
