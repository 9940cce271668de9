#pragma once

#include "check/rules.hpp"

namespace tscope::eventlog {

/// Applies every rule to a log's events, which must come in time order.
class validator {
public:
  validator(const header& declared, const log_facts& facts,
            std::function<void(const finding&)> report)
      : judge_{&declared, &facts, std::move(report)} {
    viewer_.check_header();
  }
  validator(const validator&) = delete;
  validator& operator=(const validator&) = delete;

  void check(const event& each) {
    viewer_.check(each);
    contexts_.check(each);
    work_.check(each);
  }

  void check_end() { contexts_.check_end(); }

private:
  judge judge_;
  viewer_rules viewer_{judge_};
  context_rules contexts_{judge_};
  work_rules work_{judge_};
};

} // namespace tscope::eventlog
