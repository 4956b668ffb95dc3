parts = files(
  'access.c',
  'command_line.c',
  'daemon.c',
  'jobs.c',
  'load.c',
  'pool.c',
  'requests.c',
)
