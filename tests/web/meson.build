# The browser's tests need the checkout's own node_modules, which `./dev test` installs.
has_tools = import('fs').is_dir(meson.project_source_root() / 'node_modules/playwright-core')
if playground.length() > 0 and has_tools and not get_option('tests').disabled()
  test(
    'web',
    find_program('npm'),
    args: ['test', '--silent'],
    env: {'SOLVERD': solverd.full_path()},
    workdir: meson.project_source_root(),
    depends: solverd,
    timeout: 600,
  )
endif
