check = dependency('check', required: get_option('tests'))
curl = dependency('libcurl', required: get_option('tests'))
if not (check.found() and curl.found())
  subdir_done()
endif

test_arguments = [
  '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()),
  '-DBUILD_ROOT="@0@"'.format(meson.project_build_root()),
]
subdir('support')
support = static_library(
  'support',
  parts,
  c_args: test_arguments,
  dependencies: [check, curl, libraries],
  include_directories: '../src',
  override_options: ['optimization=1'],
)

foreach suite : [
  'core',
  'csp',
  'engine',
  'expr',
  'game',
  'limits',
  'mdp',
  'protocol',
  'rl',
  'rules',
  'search',
  'server',
  'store',
  'tiles',
]
  subdir(suite)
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
  foreach name : ['expression', 'request']
    executable(
      'fuzz-' + name,
      'fuzz' / name + '.c',
      dependencies: solverd_library,
      link_args: '-fsanitize=fuzzer',
    )
  endforeach
endif
