-- The position and the outbox's size for each pair of KEYS. Unlike MULTI, it runs in a full Redis.
local found = {}
for n = 1, #KEYS, 2 do
  found[n] = redis.call('HGET', KEYS[n], 'position')
  found[n + 1] = redis.call('HLEN', KEYS[n + 1])
end
return found
