parts = files(
  'mistakes.c',
  'requests.c',
  'threads.c',
)
