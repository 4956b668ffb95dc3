parts = files(
  'auto.c',
  'fans.c',
  'memory.c',
  'named.c',
  'oracle.c',
  'queue.c',
  'requests.c',
  'rules.c',
)
