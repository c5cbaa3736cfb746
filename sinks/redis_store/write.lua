-- Writes rows from outside a worker. First empties ARGV[4] tables for the key in ARGV[3], and
-- raises the epochs in KEYS, which makes the partition's workers drop their caches and reload.
local key, last_table = ARGV[3], 4 + ARGV[4]
check_rows(last_table + 1)
for _, progress in ipairs(KEYS) do
  redis.call('HINCRBY', progress, 'epoch', 1)
end
for tbl = 5, last_table do
  redis.call('DEL', hash_of(ARGV[tbl], key))
  redis.call('SREM', index_of(ARGV[tbl]), key)
end
write_rows(last_table + 1)
