-- Writes rows from outside a worker. First empties the tables from ARGV[5] on for one key, and
-- raises the epochs in KEYS, which makes the partition's workers drop their caches and reload.
local key, rows = ARGV[3], read_rows(ARGV[4])
for _, progress in ipairs(KEYS) do
  redis.call('HINCRBY', progress, 'epoch', 1)
end
for tbl = 5, #ARGV do
  redis.call('DEL', hash_of(ARGV[tbl], key))
  redis.call('SREM', index_of(ARGV[tbl]), key)
end
write_rows(rows)
