# Each is a file of analysis/findings/rules.
rules = [
  'affinity', 'children', 'collections', 'crowded_cpus', 'future_chain', 'hidden_locks', 'input_output', 'kernel_time', 'lock_contention', 'lone_commands', 'poor_split',
  'serial_code', 'shared_line', 'slow_rank', 'slow_stage', 'small_pipe', 'small_tasks', 'spinning_threads', 'taking_turns', 'tracer_cost', 'wasted_sparks',
]
configure_file(
  input: 'analysis/findings/rule_list.hpp.in',
  output: 'rule_list.hpp',
  configuration: {'names': ', '.join(rules), 'addresses': ', &'.join(rules)},
)

# Folder: the layers that it uses, which come before it, and its sources.
layers = {
  'text': [[], ['escape', 'function_name', 'json_writer', 'table', 'units']],
  'format': [['text'], ['encoder']],
  'reader': [['format'], ['byte_source', 'decompression', 'diagnosis', 'file_source', 'header', 'scanner', 'time_order']],
  'model': [['reader'], ['dialect', 'event_filter', 'logged_commands', 'marked_scopes', 'string_table', 'tracker']],
  'check': [['model'], ['context_rules', 'validator', 'viewer_rules', 'work_rules']],
  'rewrite': [['check'], ['log_output', 'memberships', 'mender', 'mender_window', 'openings', 'overview', 'rank_clocks', 'renumbering', 'type_table']],
  'timeline': [['model'], []],
  'timeline/slices': [['timeline'], ['slicer']],
  'timeline/sites': [['timeline'], ['sites']],
  'timeline/cpu': [['timeline/sites'], ['account_book', 'cpu_meter', 'engine_history', 'thread_life', 'work_clock']],
  'timeline/graph': [['timeline/cpu'], []],
  'index': [['rewrite', 'timeline/slices'], ['cache', 'cells', 'index_builder', 'index_file', 'live_state', 'log_index']],
  'dump': [['timeline/slices'], ['chrome_trace', 'ghc_text', 'json_lines', 'plain_text', 'value_names']],
  'analysis/profile': [['timeline/sites'], ['cost_centres', 'profile', 'profile_text', 'profile_views']],
  'analysis/replay': [['timeline/graph', 'analysis/profile'], ['fair_shares', 'loop', 'loop_recorder', 'sample_table', 'scenario', 'simulator', 'step_recorder', 'step_store', 'step_waits']],
  'analysis/path': [['timeline/graph'], ['chains', 'path_meter', 'trails']],
  'analysis/waits': [['timeline/graph'], ['lock_meter', 'wait_meter']],
  'analysis/meters': [['timeline/graph'], ['engine_meter', 'gc_meter', 'serial_meter', 'spark_meter']],
  'analysis/busy': [['timeline/graph', 'analysis/profile'], ['shared_lines', 'use_meter']],
  'analysis/run': [['analysis/busy', 'analysis/replay', 'analysis/path', 'analysis/waits', 'analysis/meters'], ['caveats', 'log_notes', 'run_figures', 'run_meter']],
  'query': [['analysis/run', 'timeline/slices'], ['database', 'results', 'run_tables', 'views']],
  'analysis/forecast': [['analysis/run'], ['assumptions', 'forecast', 'limit', 'loops', 'losses', 'pool', 'range', 'repairs', 'slowed_work', 'what_ifs']],
  'analysis/findings': [['analysis/forecast'], ['finding', 'run_summary']],
  'analysis/findings/rules': [['analysis/findings'], rules],
  'analysis/sweep': [['analysis/findings'], ['checks', 'comparison', 'reading', 'slowdowns', 'sweep', 'work_growth']],
  'analysis/summary': [['analysis/sweep'], ['column', 'columns', 'comparison_output', 'critical_path', 'evidence_text', 'forecast_json', 'forecast_text', 'summary_json', 'summary_tables', 'summary_text', 'sweep_output', 'time_budget']],
}
layers_by_tree += {'eventlog': layers}

sources_of = {}
foreach folder, layer : layers
  sources = []
  foreach name : layer[1]
    sources += files(folder / name + '.cpp')
  endforeach
  sources_of += {folder: sources}
endforeach

eventlog_includes = include_directories('.')

# All that the runtime needs of this tree, without fmt.
format_library = static_library(
  'tscope-format',
  sources_of['format'], 'text/secrets.cpp', 'text/utf8.cpp',
  gnu_symbol_visibility: 'inlineshidden',
  override_options: as_one_file,
)

if not build_tools
  subdir_done()
endif

fmt = dependency('fmt', version: '>=9', include_type: 'system')
rapidjson = dependency('RapidJSON', include_type: 'system')
cpp.has_header('cereal/cereal.hpp', required: true)
compression = [dependency('zlib'), dependency('libzstd')]

reader_library = static_library(
  'tscope-reader',
  sources_of['reader'],
  dependencies: compression,
  link_with: format_library,
  gnu_symbol_visibility: 'inlineshidden',
  override_options: as_one_file,
)

# Loading two fields at once stalls where one has just been stored. And in one large file, GCC stops
# inlining before it comes to the code that every event runs.
for_each_event = cpp.get_supported_arguments('-fno-tree-slp-vectorize', '--param=inline-unit-growth=150')

# Library: its layers. Each compiles as one file, and these keep two cores busy.
libraries = {}
foreach name, folders : {
  'model': ['text', 'model', 'check'],
  'slices': ['timeline/slices'],
  'dump': ['dump'],
  'rewrite': ['rewrite'],
  'metrics': ['timeline/sites', 'timeline/cpu', 'analysis/profile', 'analysis/replay', 'analysis/path', 'analysis/waits', 'analysis/meters', 'analysis/busy', 'analysis/run'],
  'forecast': ['analysis/forecast', 'analysis/findings', 'analysis/findings/rules'],
  'summary': ['analysis/sweep', 'analysis/summary'],
}
  sources = []
  foreach folder : folders
    sources += sources_of[folder]
  endforeach
  libraries += {name: static_library('tscope-' + name, sources, cpp_args: for_each_event, dependencies: [fmt, rapidjson], override_options: as_one_file)}
endforeach

eventlog_dep = declare_dependency(
  include_directories: eventlog_includes,
  link_with: [libraries['dump'], libraries['slices'], libraries['model'], reader_library, format_library],
  dependencies: fmt,
)
rewrite_dep = declare_dependency(link_with: libraries['rewrite'], dependencies: eventlog_dep)
index_dep = declare_dependency(
  link_with: static_library('tscope-index', sources_of['index'], cpp_args: [for_each_event, version_define], dependencies: [fmt, compression], override_options: as_one_file),
  dependencies: rewrite_dep,
)
analysis_dep = declare_dependency(link_with: [libraries['summary'], libraries['forecast'], libraries['metrics']], dependencies: eventlog_dep)

sqlite = dependency('sqlite3', include_type: 'system')
query_dep = declare_dependency(
  link_with: static_library('tscope-query', sources_of['query'], dependencies: [fmt, sqlite], override_options: as_one_file),
  dependencies: [analysis_dep, sqlite],
)

reader_parts = {
  'sources': 'reader/log_reader.cpp',
  'objects': [reader_library.extract_all_objects(recursive: false), format_library.extract_all_objects(recursive: false)],
  'include_directories': public_includes,
  'dependencies': compression,
  'gnu_symbol_visibility': 'inlineshidden',
  'link_args': '-Wl,--version-script=' + exports,
  'link_depends': exports,
  'soversion': 0,
  'install': true,
}
public_reader = is_shared ? shared_library('tscope-eventlog', kwargs: reader_parts) : library('tscope-eventlog', kwargs: reader_parts)
public_reader_dep = declare_dependency(include_directories: public_includes, link_with: public_reader)
meson.override_dependency('tscope-eventlog', public_reader_dep)
