// What a `slicer` keeps of the things that are alive, to name each slice's site and cause.
#pragma once

#include "model/id_map.hpp"
#include "timeline/slices/slice.hpp"

namespace tscope::eventlog::timeline {

/// A table that can be saved. Its records have an `id`.
template <class Record> class record_table {
public:
  [[nodiscard]] Record* find(std::uint64_t id) const { return records_.find(id); }
  void erase(std::uint64_t id) { records_.erase(id); }

  /// A fresh record. Beyond a limit, for logs that do not say when things end, it is not kept.
  Record& put(std::uint64_t id) {
    constexpr std::size_t most_records = 100'000;
    Record* place = records_.size() < most_records ? records_.insert(id).first : records_.find(id);
    Record& fresh = place != nullptr ? *place : unkept_;
    fresh = {};
    fresh.id = id;
    return fresh;
  }

  Record& at(std::uint64_t id) {
    Record* known = find(id);
    return known != nullptr ? *known : put(id);
  }

  template <class Visit> void for_each(Visit visit) const { records_.for_each(visit); }

  template <class Archive> void save(Archive& out) const {
    std::vector<Record> all;
    records_.for_each([&](const Record& each) { all.push_back(each); });
    out(all);
  }

  template <class Archive> void load(Archive& in) {
    std::vector<Record> all;
    in(all);
    records_ = {};
    for (Record& each : all) *records_.insert(each.id).first = std::move(each);
  }

private:
  id_map<Record> records_;
  Record unkept_{};
};

struct open_scope {
  std::uint32_t site = 0;
  std::uint16_t depth = 0;
};

struct context_record {
  std::uint64_t id = 0;
  /// Of the conjunct or task that it is in.
  std::uint32_t site = 0;
  std::uint32_t wait_site = 0;

  /// One of format 2, or 0.
  std::uint64_t awaited_meeting = 0;
  cause created_by{};
  /// Where its scopes are drawn.
  std::uint16_t shown_on = no_engine;
  std::vector<open_scope> scopes{};

  template <class Archive> void serialize(Archive& archive) {
    archive(id, site, wait_site, awaited_meeting, created_by, shown_on, scopes);
  }
};

/// A conjunction, with the last of its conjuncts to end, or a spark, with its creation.
struct fork_record {
  std::uint64_t id = 0;
  std::uint32_t site = 0;
  std::uint32_t outer_site = 0;
  cause by{};
};

/// The last arrival at a gate.
struct sync_record {
  std::uint64_t id = 0;
  cause by{};
};

struct counter_record {
  std::uint64_t id = 0;
  reading last{};
};

} // namespace tscope::eventlog::timeline
