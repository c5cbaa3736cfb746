-- Writes one key's upgraded rows, unless another process has done so.
local done, key, format = KEYS[1], ARGV[3], ARGV[4]
local rows = read_rows(ARGV[5])
if redis.call('HGET', space .. 'identity', 'format') ~= format and redis.call('SADD', done, key) == 1 then
  write_rows(rows)
end
