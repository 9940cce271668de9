install_subdir('../include/tscope', install_dir: get_option('includedir'))
if build_tools
  foreach tool : tools
    install_man('../docs/man' / tool.name() + '.1')
  endforeach
  import('pkgconfig').generate(public_reader, description: 'Reads the eventlogs of tscope, GHC, Mercury and Eden')
endif

# For a static library, pkg-config makes what is private here public.
import('pkgconfig').generate(
  tscope_library,
  description: 'A tracer for parallel programs, and a work-stealing scheduler',
  libraries: is_static ? [threads, cpp_runtime] : threads,
  libraries_private: cpp_runtime,
)

cmake_folder = get_option('libdir') / 'cmake/tscope'
configure_file(
  input: 'tscopeConfig.cmake.in',
  output: 'tscopeConfig.cmake',
  configuration: {
    'cmake_folder': get_option('prefix') / cmake_folder,
    'include_folder': get_option('prefix') / get_option('includedir'),
    'kind': is_static ? 'STATIC' : 'SHARED',
    'suffix': is_static ? 'a' : 'so',
  },
  install_dir: cmake_folder,
)
configure_file(
  input: 'tscopeConfigVersion.cmake.in',
  output: 'tscopeConfigVersion.cmake',
  configuration: {'version': meson.project_version()},
  install_dir: cmake_folder,
)
