#pragma once

#include "check/context_rules.hpp"
#include "check/viewer_rules.hpp"
#include "check/work_rules.hpp"
#include "model/log_model.hpp"

namespace tscope::eventlog {

/// Applies every rule to a log's events, which must come in time order.
class validator {
public:
  validator(const header& declared, const log_facts& facts,
            std::function<void(const violation&)> report)
      : log_{&declared, &facts, std::move(report)}, model_(facts.its_dialect()) {
    viewer_.check_header();
  }
  validator(const validator&) = delete;
  validator& operator=(const validator&) = delete;

  void check(const event& each);
  void check_end();

private:
  rule_context log_;
  log_model model_;
  viewer_rules viewer_{log_};
  context_rules contexts_{log_};
  work_rules work_{log_};
};

} // namespace tscope::eventlog
