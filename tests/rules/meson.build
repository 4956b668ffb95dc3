parts = files(
  'games.c',
  'mistakes.c',
  'parts.c',
  'requests.c',
  'threads.c',
)
