#include "model/marked_scopes.hpp"

#include "model/limits.hpp"

namespace tscope::eventlog {
namespace {

constexpr std::size_t deepest_stack = 32;
constexpr std::size_t longest_mark = 500;

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

} // namespace

std::uint32_t scope_mark::site() const {
  return static_cast<std::uint32_t>(std::hash<std::string_view>{}(name)) | 1U << 31U;
}

std::optional<scope_mark> scope_mark_in(std::string_view message) {
  const bool is_start = message.starts_with("START ");
  if ((!is_start && !message.starts_with("STOP ")) || message.size() > longest_mark)
    return std::nullopt;
  const std::string_view rest = trimmed(message.substr(message.find(' ')));
  if (rest.empty()) return std::nullopt;
  const std::size_t digits = rest.find_first_not_of("0123456789");
  if (digits == std::string_view::npos || rest[digits] != ' ')
    return scope_mark{is_start, "", rest};
  return scope_mark{is_start, rest.substr(0, digits), trimmed(rest.substr(digits))};
}

std::optional<scope_entered> marked_scopes::start(owner by, const scope_mark& mark,
                                                  const event& message) {
  if (open_.size() >= max_tracked || stacks_.size() >= max_tracked) return std::nullopt;
  const key fresh{mark.site(), std::string(mark.number), by, ++started_};
  const auto outer = open_.lower_bound({fresh.site, fresh.number, by, 0});
  const bool is_outermost = outer == open_.end() || outer->first > fresh;
  open_[fresh] = {{fresh.site, message.time, is_outermost}, std::nullopt};
  std::vector<frame>& stack = stacks_[by];
  if (stack.size() == deepest_stack) return std::nullopt;
  stack.push_back({fresh, std::string(message.payload())});
  return scope_entered{fresh.site, static_cast<std::uint16_t>(stack.size())};
}

std::optional<std::pair<marked_scopes::owner, marked_scope_ended>>
marked_scopes::stop(owner by, const scope_mark& mark) {
  const key wanted{mark.site(), std::string(mark.number), by, ~std::uint64_t{0}};
  const auto matches = [&](auto found) {
    return found != open_.end() && found->first.site == wanted.site &&
           found->first.number == wanted.number;
  };
  auto found = open_.lower_bound(wanted);
  if (found != open_.begin()) --found;
  if (!matches(found) || found->first.by != by)
    found = open_.lower_bound({wanted.site, wanted.number, 0, 0});
  if (!matches(found)) return std::nullopt;
  const std::pair stopped(found->first.by, found->second.figures);
  open_.erase(found);
  return stopped;
}

std::optional<marked_scopes::unwinding> marked_scopes::unwind(owner whose) {
  const auto found = stacks_.find(whose);
  if (found == stacks_.end()) return std::nullopt;
  std::vector<frame>& stack = found->second;
  const auto is_stopped = [this](const frame& each) { return !open_.contains(each.which); };
  const auto kept =
      static_cast<std::uint16_t>(std::ranges::find_if(stack, is_stopped) - stack.begin());
  if (std::erase_if(stack, is_stopped) == 0) return std::nullopt;
  unwinding steps{{static_cast<std::uint16_t>(kept + 1)}, {}};
  for (std::size_t index = kept; index < stack.size(); ++index)
    steps.entered.push_back({stack[index].which.site, static_cast<std::uint16_t>(index + 1)});
  if (stack.empty()) stacks_.erase(found);
  return steps;
}

void marked_scopes::end_owner(owner whose, std::uint64_t time) {
  const auto ended = stacks_.extract(whose);
  if (ended.empty()) return;
  for (const frame& each : ended.mapped())
    if (const auto found = open_.find(each.which); found != open_.end())
      found->second.owner_ended_at = time;
}

std::vector<std::string_view> marked_scopes::starts_of(owner whose) const {
  std::vector<std::string_view> messages;
  if (const auto found = stacks_.find(whose); found != stacks_.end())
    for (const frame& each : found->second)
      if (open_.contains(each.which)) messages.emplace_back(each.message);
  return messages;
}

std::vector<std::pair<std::uint64_t, marked_scope_ended>>
marked_scopes::unstopped(std::uint64_t end) const {
  std::vector<std::pair<std::uint64_t, marked_scope_ended>> all;
  all.reserve(open_.size());
  for (const auto& [which, scope] : open_)
    all.emplace_back(scope.owner_ended_at.value_or(end), scope.figures);
  return all;
}

} // namespace tscope::eventlog
