check = dependency('check', required: get_option('tests'))
curl = dependency('libcurl', required: get_option('tests'))
if not (check.found() and curl.found())
  subdir_done()
endif

test_arguments = [
  '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()),
  '-DBUILD_ROOT="@0@"'.format(meson.project_build_root()),
]
support = static_library(
  'support',
  run_command('find', 'support', '-name', '*.c', check: true).stdout().split(),
  c_args: test_arguments,
  dependencies: [check, curl, libraries],
  include_directories: '../src',
  override_options: ['optimization=1'],
)

foreach suite : run_command('sh', '-c', 'ls -d */ | tr -d /', check: true).stdout().split()
  parts = run_command('find', suite, '-name', '*.c', check: true).stdout().split()
  if suite not in ['support', 'fuzz'] and parts.length() > 0
    program = executable(
      'test-' + suite,
      parts,
      c_args: test_arguments,
      dependencies: [check, curl, solverd_library],
      link_args: suite == 'limits' ? ['-Wl,--wrap=calloc,--wrap=realloc'] : [],
      link_with: support,
      override_options: ['optimization=1'],
    )
    test(suite, program, suite: ['c', 'threads'], depends: solverd, timeout: 600)
  endif
endforeach

add_test_setup('threads', env: {'CK_INCLUDE_TAGS': 'threads', 'TSAN_OPTIONS': 'halt_on_error=1'})

python = find_program('/usr/bin/python3', 'python3', required: get_option('tests'))
if python.found()
  test(
    'python',
    python,
    args: ['-B', '-m', 'unittest', 'discover', '-s', meson.current_source_dir() / 'python'],
    env: {'SOLVERD': solverd.full_path()},
    depends: [solverd, describe],
    timeout: 600,
  )
endif

if get_option('fuzzers')
  foreach name : run_command('sh', '-c', 'cd fuzz; ls *.c', check: true).stdout().split()
    executable(
      'fuzz-' + name.split('.')[0],
      'fuzz' / name,
      dependencies: solverd_library,
      link_args: '-fsanitize=fuzzer',
    )
  endforeach
endif
