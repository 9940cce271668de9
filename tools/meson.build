cli11 = dependency('CLI11', version: '>=2.1', include_type: 'system')

common_includes = include_directories('common')
common_dep = declare_dependency(
  include_directories: common_includes,
  dependencies: [eventlog_dep, threads],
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
foreach name : ['ts-prof', 'ts-stat']
  tools += executable(name, name / 'main.cpp', dependencies: [metrics_dep, common_dep], install: true)
endforeach

fs = import('fs')
scripts = []
foreach name : ['common', 'engine_row', 'timeline_picture', 'timeline', 'charts', 'flame_graph', 'tables', 'page']
  scripts += 'R"part(' + fs.read('ts-report/page' / name + '.js') + ')part"'
endforeach
page_parts = configure_file(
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
  'ts-report/timeline.cpp', page_parts,
  dependencies: [metrics_dep, common_dep],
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
  'ts-record/child.cpp', 'ts-record/destination.cpp', 'ts-record/main.cpp', 'ts-record/preloading.cpp',
  'ts-record/program.cpp', 'ts-record/recorded_log.cpp', 'ts-record/recorders.cpp', 'ts-record/witness.cpp',
  cpp_args: ['-DTSCOPE_MODULES_FROM_BINDIR="@0@"'.format(from_bindir / modules_folder)],
  include_directories: [layer_includes['support'], layer_includes['topology']],
  link_with: [layer_libraries['topology'], layer_libraries['support']],
  link_depends: [preload, recorder],
  dependencies: [common_dep, dependency('dl')],
  install: true,
)
