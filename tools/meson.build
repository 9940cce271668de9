cli11 = dependency('CLI11', version: '>=2.1', include_type: 'system')

common_includes = include_directories('common')
common_dep = declare_dependency(
  include_directories: common_includes,
  dependencies: eventlog_dep,
  link_with: static_library(
    'tscope-tools',
    'common/command.cpp', 'common/log_input.cpp', 'common/options.cpp', 'common/output.cpp',
    cpp_args: version_define,
    dependencies: [eventlog_dep, cli11],
  ),
)

tools = []
foreach name, more_sources : {'ts-check': [], 'ts-cut': [], 'ts-dump': ['ts-dump/follow.cpp'], 'ts-merge': []}
  tools += executable(name, name / 'main.cpp', more_sources, dependencies: common_dep, install: true)
endforeach
