project('consumer', 'c', 'cpp', default_options: 'cpp_std=c++20')

tscope = dependency('tscope')
executable('program-c', 'main.c', c_args: '-DPROFILE_PARALLEL', dependencies: tscope)
executable('program-cpp', 'main.cpp', cpp_args: '-DPROFILE_PARALLEL', dependencies: tscope)
