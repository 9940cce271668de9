cli11 = dependency('CLI11', version: '>=2.1', include_type: 'system')

layers = {'common': [['check', 'rewrite', 'dump', 'analysis/summary']]}
foreach name : ['ts-check', 'ts-cut', 'ts-dump', 'ts-merge', 'ts-prof', 'ts-report', 'ts-stat']
  layers += {name: [['common']]}
endforeach
layers += {'ts-record': [['common', 'topology', 'kernel', 'tree']]}
layers_by_tree += {'tools': layers}

# CLI11 takes half a minute to optimise, for nothing.
command_line = static_library(
  'tscope-command',
  'common/command.cpp', 'common/man_page.cpp',
  cpp_args: version_define,
  dependencies: [eventlog_dep, cli11],
  override_options: as_one_file + ['optimization=0'],
)
common_dep = declare_dependency(
  dependencies: [eventlog_dep, threads],
  link_with: [
    static_library(
      'tscope-tools',
      'common/log_input.cpp', 'common/options.cpp', 'common/output.cpp',
      dependencies: eventlog_dep,
      override_options: as_one_file,
    ),
    command_line,
  ],
)

# Command: its other sources, and what else it needs.
tools = []
foreach name, parts : {
  'ts-check': [[], []],
  'ts-cut': [[], [rewrite_dep]],
  'ts-dump': [['ts-dump/follow.cpp'], []],
  'ts-merge': [[], [rewrite_dep]],
  'ts-prof': [[], [analysis_dep]],
  'ts-stat': [[], [analysis_dep]],
}
  tools += executable(name, name / 'main.cpp', parts[0], dependencies: parts[1] + common_dep, override_options: as_one_file, install: true)
endforeach

fs = import('fs')
scripts = []
foreach name : ['common', 'engine_row', 'timeline_picture', 'timeline', 'charts', 'flame_graph', 'tables', 'page']
  scripts += 'R"part(' + fs.read('ts-report/page' / name + '.js') + ')part"'
endforeach
configure_file(
  input: 'ts-report/page_parts.hpp.in',
  output: 'page_parts.hpp',
  configuration: {
    'markup': fs.read('ts-report/page/markup.html'),
    'style': fs.read('ts-report/page/style.css'),
    'scripts': ',\n'.join(scripts),
  },
)
tools += executable(
  'ts-report',
  'ts-report/annotations.cpp', 'ts-report/flame_graph.cpp', 'ts-report/main.cpp',
  'ts-report/timeline.cpp',
  dependencies: [analysis_dep, common_dep],
  override_options: as_one_file,
  install: true,
)

if not libdw.found()
  subdir_done()
endif

# Its libraries are found from where it is, so that a prefix can be moved.
from_bindir = ''
foreach part : get_option('bindir').split('/')
  from_bindir += '../'
endforeach
tools += executable(
  'ts-record',
  'ts-record/child.cpp', 'ts-record/destination.cpp', 'ts-record/main.cpp', 'ts-record/observing.cpp', 'ts-record/preloading.cpp',
  'ts-record/program.cpp', 'ts-record/recorded_log.cpp', 'ts-record/recorders.cpp', 'ts-record/group_probe.cpp', 'ts-record/tree_notes.cpp',
  cpp_args: ['-DTSCOPE_MODULES_FROM_BINDIR="@0@"'.format(from_bindir / modules_folder)],
  include_directories: runtime_includes,
  link_with: [libraries['topology'], libraries['support']],
  override_options: as_one_file,
  link_depends: [preload, mpi_wrappers, tree_hooks, recorder],
  dependencies: [common_dep, dependency('dl')],
  install: true,
)
