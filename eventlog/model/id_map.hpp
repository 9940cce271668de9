#pragma once

#include "format/hash.hpp"

#include <cstdint>
#include <deque>
#include <vector>

namespace tscope::eventlog {

/// What is alive in a log, by its id. An entry comes and goes for nearly every event, which is too
/// often to allocate as std::unordered_map does. Entries never move, and a reused one is not reset.
/// A value with a member `slot` gets its place among all entries there.
template <class Value> class id_map {
public:
  [[nodiscard]] Value* find(std::uint64_t id) const { return buckets_[place_of(id)].value; }

  /// The entry, and whether it is new.
  std::pair<Value*, bool> insert(std::uint64_t id) {
    if (4 * size_ >= buckets_.size()) [[unlikely]]
      grow();
    bucket& found = buckets_[place_of(id)];
    if (found.value != nullptr) return {found.value, false};
    if (spare_.empty()) [[unlikely]]
      add_spare();
    found = {id, spare_.back()};
    spare_.pop_back();
    ++size_;
    return {found.value, true};
  }

  void erase(std::uint64_t id) {
    std::size_t hole = place_of(id);
    if (buckets_[hole].value == nullptr) return;
    spare_.push_back(buckets_[hole].value);
    --size_;
    // Later entries of the run move up, if that is not before their own place.
    for (std::size_t next = (hole + 1) & mask_; buckets_[next].value != nullptr;
         next = (next + 1) & mask_) {
      if (((next - home_of(buckets_[next].id)) & mask_) < ((next - hole) & mask_)) continue;
      buckets_[hole] = buckets_[next];
      hole = next;
    }
    buckets_[hole] = {};
  }

  template <class Visit> void for_each(Visit visit) const {
    for (const bucket& each : buckets_)
      if (each.value != nullptr) visit(*each.value);
  }

  [[nodiscard]] std::size_t size() const { return size_; }

private:
  struct bucket {
    std::uint64_t id = 0;
    Value* value = nullptr;
  };

  [[nodiscard]] std::size_t home_of(std::uint64_t id) const {
    return (hash_of(id ^ id >> 32U) >> 32U) & mask_;
  }

  [[nodiscard]] std::size_t place_of(std::uint64_t id) const {
    std::size_t place = home_of(id);
    while (buckets_[place].value != nullptr && buckets_[place].id != id)
      place = (place + 1) & mask_;
    return place;
  }

  [[gnu::noinline]] void add_spare() {
    Value& fresh = values_.emplace_back();
    if constexpr (requires { fresh.slot; })
      fresh.slot = static_cast<std::uint32_t>(values_.size() - 1);
    spare_.push_back(&fresh);
  }

  [[gnu::noinline]] void grow() {
    std::vector<bucket> old(2 * buckets_.size());
    old.swap(buckets_);
    mask_ = buckets_.size() - 1;
    for (const bucket& each : old)
      if (each.value != nullptr) buckets_[place_of(each.id)] = each;
  }

  std::vector<bucket> buckets_ = std::vector<bucket>(1024);
  std::size_t mask_ = 1023;
  std::size_t size_ = 0;
  std::deque<Value> values_;
  std::vector<Value*> spare_;
};

} // namespace tscope::eventlog
