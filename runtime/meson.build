boost = dependency('boost', include_type: 'system')
boost_context = dependency('boost', modules: ['context'], include_type: 'system')
hwloc = dependency('hwloc', version: '>=2.0', include_type: 'system')

# Folder: its sources, the layers that it may include, and what else it needs.
layers = {
  'support': {
    'sources': ['cpu_mask', 'environment', 'host_guard', 'service_thread', 'warn'],
  },
  'clock': {
    'sources': ['conversion', 'counter', 'cpu_offsets', 'timebase'],
    'uses': ['support'],
  },
  'topology': {
    'sources': ['thread_pin', 'topology'],
    'uses': ['support'],
    'needs': [hwloc],
  },
  'trace': {
    'sources': [
      'api_contexts', 'api_engines', 'api_futures', 'api_gc', 'api_sparks', 'api_user', 'attachment',
      'board', 'endings', 'engine', 'flusher', 'log_file', 'log_path', 'log_writer', 'names',
      'preamble', 'process_facts', 'session', 'settings', 'thread_setup',
    ],
    'uses': ['support', 'clock', 'topology'],
    'needs': [boost, format_dep.partial_dependency(includes: true)],
    'arguments': [version_define],
  },
  # Like any other runtime, it sees the tracer through trace.h alone.
  'scheduler': {
    'sources': [
      'context', 'context_store', 'engine', 'fiber', 'fork_join', 'future_core', 'placement', 'pool',
      'waiters',
    ],
    'uses': ['support', 'topology'],
    'needs': [boost_context],
    'arguments': ['-DPROFILE_PARALLEL', '-DTSCOPE_BUILDING_SCHEDULER_'],
  },
}

layer_includes = {}
runtime_objects = [format_library.extract_all_objects(recursive: false)]
foreach name, layer : layers
  layer_includes += {name: include_directories(name)}
  includes = [public_includes]
  foreach used : layer.get('uses', [])
    includes += layer_includes[used]
  endforeach
  sources = []
  foreach source : layer['sources']
    sources += name / source + '.cpp'
  endforeach
  runtime_objects += static_library(
    'tscope-' + name,
    sources,
    include_directories: includes,
    implicit_include_directories: false,
    dependencies: [threads] + layer.get('needs', []),
    cpp_args: ['-fno-semantic-interposition'] + layer.get('arguments', []),
    gnu_symbol_visibility: 'inlineshidden',
    build_by_default: false,
  ).extract_all_objects(recursive: false)
endforeach

runtime_needs = [threads, hwloc, boost_context]

tscope_library = library(
  'tscope',
  objects: runtime_objects,
  include_directories: public_includes,
  # Without their include paths, which would end up in tscope.pc.
  dependencies: [threads, hwloc.partial_dependency(link_args: true), boost_context.partial_dependency(link_args: true)],
  link_language: 'cpp',
  # nodelete: the flusher and the signal handlers must outlive a dlclose.
  link_args: ['-Wl,-z,nodelete', '-Wl,-z,now', '-Wl,-Bsymbolic-functions', '-Wl,--version-script=' + exports],
  link_depends: exports,
  version: meson.project_version(),
  install: true,
)
# A C program that links the static library does not get these from its compiler.
cpp_runtime = ['-lstdc++', '-lm']
is_static = get_option('default_library') == 'static'
tscope_dep = declare_dependency(
  include_directories: public_includes,
  link_with: tscope_library,
  link_args: is_static ? cpp_runtime : [],
  dependencies: threads,
)
meson.override_dependency('tscope', tscope_dep)
