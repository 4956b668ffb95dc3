# Sets `playground`: the source of the table of embedded files, or nothing.
playground = []
wanted = get_option('playground').disable_auto_if(get_option('b_sanitize') != 'none')
node = find_program('node', version: '>=18', required: wanted)
if not node.found()
  subdir_done()
endif

# Bundle with the checkout's packages if it has them, else with a copy in the build folder.
packages = meson.project_source_root()
if not import('fs').is_dir(packages / 'node_modules/esbuild')
  packages = meson.current_build_dir()
  lock = files('../package-lock.json') # named, so that a change to it configures again
  install = run_command('sh', files('install.sh'), lock, packages, check: wanted.enabled())
  if install.returncode() != 0
    warning('Building without the playground, as npm failed:', install.stderr())
    subdir_done()
  endif
endif

playground += custom_target(
  output: 'assets.c',
  command: [node, files('build.js'), packages, '@OUTPUT@'],
  build_always_stale: true, # it is quick, finds new examples, and leaves an unchanged output alone
)
