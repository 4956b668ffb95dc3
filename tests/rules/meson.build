parts = files(
  'games.c',
  'mistakes.c',
  'requests.c',
  'threads.c',
)
