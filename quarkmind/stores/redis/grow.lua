-- Raises the deployment's partition count, and never lowers it.
local count = redis.call('HGET', space .. 'identity', 'partitions')
if count and tonumber(count) < tonumber(ARGV[3]) then
  redis.call('HSET', space .. 'identity', 'partitions', ARGV[3])
end
