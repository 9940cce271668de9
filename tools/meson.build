cli11 = dependency('CLI11', version: '>=2.1', include_type: 'system')

layers = {'common': [['check', 'index', 'dump', 'analysis/summary', 'kernel']], 'viewer': [['common']]}
foreach name : ['ts-check', 'ts-cut', 'ts-dump', 'ts-merge', 'ts-prof', 'ts-scale', 'ts-stat']
  layers += {name: [['common']]}
endforeach
layers += {'ts-report': [['viewer']], 'ts-view': [['viewer']]}
layers += {'ts-sql': [['common', 'query']]}
layers += {'ts-record': [['common', 'topology', 'kernel']]}
layers_by_tree += {'tools': layers}

# CLI11 takes half a minute to optimise, for nothing.
command_line = static_library(
  'tscope-command',
  'common/command.cpp',
  cpp_args: version_define,
  dependencies: [eventlog_dep, cli11],
  override_options: as_one_file + ['optimization=0'],
)
common_dep = declare_dependency(
  dependencies: [eventlog_dep, threads],
  link_with: [
    static_library(
      'tscope-tools',
      'common/live_log.cpp', 'common/log_input.cpp', 'common/options.cpp', 'common/output.cpp',
      dependencies: eventlog_dep,
      override_options: as_one_file,
    ),
    command_line,
  ],
)

sweep_dep = declare_dependency(
  link_with: static_library('tscope-sweep-folder', 'common/sweep_folder.cpp', dependencies: [analysis_dep, common_dep]),
  dependencies: [analysis_dep, common_dep],
)

# Command: its other sources, and what else it needs.
tools = []
foreach name, parts : {
  'ts-check': [[], []],
  'ts-cut': [['common/indexed_input.cpp'], [index_dep]],
  'ts-dump': [['common/indexed_input.cpp', 'ts-dump/follow.cpp'], [index_dep]],
  'ts-merge': [[], [rewrite_dep]],
  'ts-prof': [[], [analysis_dep]],
  'ts-sql': [['common/indexed_input.cpp'], [query_dep, index_dep]],
  'ts-stat': [[], [analysis_dep]],
}
  tools += executable(name, name / 'main.cpp', parts[0], dependencies: parts[1] + common_dep, override_options: as_one_file, install: true)
endforeach

fs = import('fs')
modules = []
foreach name : [
  'activities', 'address', 'bars', 'charts', 'describe', 'details', 'dom', 'flame_graph', 'focus', 'format', 'header', 'lanes', 'leads', 'main', 'names', 'offline_source',
  'overlays', 'painter', 'panels', 'search', 'selection', 'server_source', 'source_view', 'state', 'tables', 'timeline', 'timeline_input',
]
  modules += '{"' + name + '.js", R"part(' + fs.read('viewer/page' / name + '.js') + ')part"}'
endforeach
configure_file(
  input: 'viewer/page_parts.hpp.in',
  output: 'page_parts.hpp',
  configuration: {'markup': fs.read('viewer/page/markup.html'), 'style': fs.read('viewer/page/style.css'), 'links': fs.read('viewer/page/links_to_pages.js'), 'modules': ',\n'.join(modules)},
)
viewer_dep = declare_dependency(
  link_with: [
    static_library('tscope-page', 'viewer/page.cpp', dependencies: [eventlog_dep, boost]),
    static_library(
      'tscope-viewer',
      'viewer/annotations.cpp', 'viewer/changes.cpp', 'viewer/columns.cpp', 'viewer/examples.cpp', 'viewer/line_figures.cpp', 'viewer/panels.cpp', 'viewer/rows.cpp',
      'viewer/run_facts.cpp', 'viewer/sample_tally.cpp', 'viewer/source_files.cpp', 'viewer/sweep_page.cpp', 'viewer/tables.cpp',
      dependencies: analysis_dep,
      override_options: as_one_file,
    ),
  ],
  dependencies: [sweep_dep, index_dep],
)
tools += executable('ts-report', 'ts-report/embedded_timeline.cpp', 'ts-report/main.cpp', dependencies: viewer_dep, override_options: as_one_file, install: true)

# Debian has it as a library. Fedora and conda-forge have only its header, which pkg-config does not know.
httplib = dependency('cpp-httplib', method: 'pkg-config', required: false, include_type: 'system')
if httplib.found() or (not meson.is_cross_build() and cpp.has_header('httplib.h', required: true))
  tools += executable(
    'ts-view',
    'ts-view/browser_opener.cpp', 'ts-view/details.cpp', 'ts-view/followed_log.cpp', 'ts-view/indexed_log.cpp', 'ts-view/log_bytes.cpp', 'ts-view/main.cpp',
    'ts-view/measures.cpp', 'ts-view/picture.cpp', 'ts-view/search.cpp', 'ts-view/sweep_logs.cpp',
    # Apart, since the library's header takes long to compile.
    link_with: static_library('tscope-server', 'ts-view/server.cpp', dependencies: [eventlog_dep, httplib], override_options: ['optimization=0']),
    dependencies: [viewer_dep, httplib],
    override_options: as_one_file,
    install: true,
  )
endif

if not libdw.found()
  subdir_done()
endif

tools += executable(
  'ts-scale',
  'ts-scale/experiment.cpp', 'ts-scale/launcher.cpp', 'ts-scale/main.cpp',
  include_directories: runtime_includes,
  link_with: libraries['support'],
  dependencies: [sweep_dep, boost],
  override_options: as_one_file,
  install: true,
)

# Its libraries are found from where it is, so that a prefix can be moved.
from_bindir = ''
foreach part : get_option('bindir').split('/')
  from_bindir += '../'
endforeach
tools += executable(
  'ts-record',
  'ts-record/as_cpus.cpp', 'ts-record/child.cpp', 'ts-record/closing_message.cpp', 'ts-record/destination.cpp', 'ts-record/group_probe.cpp', 'ts-record/main.cpp',
  'ts-record/preloading.cpp', 'ts-record/program.cpp', 'ts-record/recorder.cpp', 'ts-record/running_process.cpp',
  cpp_args: ['-DTSCOPE_MODULES_FROM_BINDIR="@0@"'.format(from_bindir / modules_folder)],
  include_directories: runtime_includes,
  link_with: [libraries['topology'], libraries['support']],
  override_options: as_one_file,
  link_depends: [preloads, recorder],
  dependencies: common_dep,
  install: true,
)
