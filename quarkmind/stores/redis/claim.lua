-- Takes over a partition: whoever held it can commit no more. Returns nil in another store.
local progress, outbox = KEYS[1], KEYS[2]
if redis.call('HGET', space .. 'identity', 'id') ~= ARGV[3] then
  return nil
end
return {
  redis.call('HINCRBY', progress, 'epoch', 1),
  redis.call('HGET', progress, 'position') or '',
  redis.call('HGETALL', outbox),
}
