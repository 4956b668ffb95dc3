sources += files(
  'cache.c',
  'database.c',
  'redis.c',
  'redis_client.c',
  'sqlite.c',
  'store.c',
)
