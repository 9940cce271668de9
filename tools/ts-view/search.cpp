#include "analysis/profile/cost_centres.hpp"
#include "ts-view/queries.hpp"
#include "viewer/page.hpp"

namespace tscope::tools {
namespace {

using namespace eventlog;

struct match {
  std::uint64_t time;
  std::uint64_t offset;
  std::uint16_t engine;
  std::uint16_t depth;
  std::string_view kind;
  std::string text;
};

class matcher {
public:
  matcher(const indexed_log& log, std::string text)
      : text_(std::move(text)), dialect_(&log.facts().its_dialect()) {
    const viewer_part& names = log.of_viewer();
    // Any stretch may have a stop, so only a whole reason is looked for.
    for (unsigned code = 1; code <= 0xff; ++code)
      for (const stop_reason why : {stop_reason{static_cast<stop_status>(code)},
                                    {stop_status::blocked, static_cast<stop_detail>(code)}})
        is_reason_ = is_reason_ || is_whole_of(dialect_->name_of(why));
    for (const viewer::named_id& each : names.sites) {
      if (!is_in(each.name)) continue;
      sites_[each.id] = each.name;
      bits_ |= index::search_bits::of_site(each.id);
    }
    for (const viewer::named_id& each : names.functions) {
      if (!is_in(each.name)) continue;
      functions_[each.id] = each.name;
      bits_ |= index::search_bits::of_samples;
    }
  }

  [[nodiscard]] bool may_be_in(const index::snapshot_entry& interval) const {
    return is_reason_ || (interval.search_bits & bits_) != 0;
  }

  [[nodiscard]] std::optional<match> in(const event& each) const {
    const auto found = [&](std::string_view kind, std::string_view text, std::uint16_t depth = 0) {
      return match{each.time, each.offset, each.engine,
                   depth,     kind,        std::string(text.substr(0, viewer::longest_text))};
    };
    if (const std::uint32_t id = index::site_named_by(each); id != 0 && sites_.contains(id))
      return each.kind == id_of("scope_begin")
                 ? found("scope", sites_.at(id), get<"scope_begin", "depth">(each))
                 : found("site", sites_.at(id));
    if (is_reason_ && each.kind == id_of("context_stop"))
      if (const std::string_view reason = dialect_->name_of_reason(each); is_whole_of(reason))
        return found("reason", reason);
    if (index::has_text(each)) {
      const bool is_label = each.kind == id_of("context_label");
      const std::string_view text =
          is_label ? value_of<"context_label", "text">(each).bytes : each.payload();
      if (is_in(text)) return found(is_label ? "name" : "message", text);
    }
    std::optional<match> sampled;
    if (each.kind == id_of("time_sample"))
      for_each_centre(each, [&](std::uint32_t id) {
        if (sampled || !functions_.contains(id)) return;
        sampled = found("sample", functions_.at(id));
        sampled->engine = static_cast<std::uint16_t>(get<"time_sample", "on">(each));
      });
    return sampled;
  }

private:
  [[nodiscard]] bool is_in(std::string_view name) const {
    const auto lower = [](char letter) {
      return letter >= 'A' && letter <= 'Z' ? letter | 0x20 : letter;
    };
    return !std::ranges::search(name, text_, {}, lower, lower).empty();
  }

  [[nodiscard]] bool is_whole_of(std::string_view name) const {
    return name.size() == text_.size() && is_in(name);
  }

  std::string text_;
  const dialect* dialect_;
  bool is_reason_ = false;
  std::unordered_map<std::uint32_t, std::string_view> sites_;
  std::unordered_map<std::uint32_t, std::string_view> functions_;
  std::uint64_t bits_ = index::search_bits::of_texts;
};

std::optional<match> search_in(const indexed_log& log, time_window stretch, const matcher& wanted,
                               const search_request& asked) {
  std::optional<match> found;
  const std::pair passed(asked.time, asked.offset);
  log.read(log.index().events_in(stretch), [&](const event& each) {
    const std::pair place(each.time, each.offset);
    if (asked.goes_back && place >= passed) return false;
    if (!asked.goes_back && place <= passed) return true;
    if (std::optional<match> next = wanted.in(each)) found = std::move(next);
    return asked.goes_back || !found;
  });
  return found;
}

/// It reads ever more intervals at once, since each read costs a segment for every engine.
std::optional<match> search(const indexed_log& log, const search_request& asked, progress& so_far) {
  constexpr std::size_t most_at_once = 128;
  const index::log_index& known = log.index();
  const std::vector<index::snapshot_entry>& intervals = known.has().snapshots;
  const matcher wanted(log, asked.text);
  // Going back from 0 wraps round to beyond the last.
  const std::size_t step = asked.goes_back ? ~std::size_t{0} : 1;
  const auto is_candidate = [&](std::size_t each) {
    return each < intervals.size() && wanted.may_be_in(intervals[each]);
  };
  std::size_t at_once = 1;
  for (std::size_t next = known.snapshot_for(asked.time); next < intervals.size(); next += step) {
    if (!is_candidate(next)) continue;
    so_far.reach(0);
    const std::size_t first = next;
    for (std::size_t count = 1; count < at_once && is_candidate(next + step); ++count) next += step;
    const time_window stretch{known.interval(std::min(first, next)).from,
                              known.interval(std::max(first, next)).to};
    if (std::optional<match> found = search_in(log, stretch, wanted, asked)) return found;
    at_once = std::min(2 * at_once, most_at_once);
  }
  return std::nullopt;
}

} // namespace

std::string next_match(const indexed_log& log, const search_request& asked, progress& so_far) {
  const std::optional<match> found = search(log, asked, so_far);
  if (!found) return "null";
  const std::uint64_t origin = log.window().from;
  return viewer::as_json([&](json_writer& json) {
    json.object([&] {
      json("time", std::max(found->time, origin) - origin)("order", found->offset);
      json("engine", found->engine)("depth", found->depth)("kind", found->kind)("text",
                                                                                found->text);
    });
  });
}

} // namespace tscope::tools
