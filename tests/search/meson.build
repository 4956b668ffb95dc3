parts = files(
  'auto.c',
  'memory.c',
  'named.c',
  'oracle.c',
  'requests.c',
  'rules.c',
)
