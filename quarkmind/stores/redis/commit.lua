-- Writes a batch's rows, offsets and outputs, all or none. Returns 0 if the writer is out of date.
local progress, outbox = KEYS[1], KEYS[2]
local store, count, epoch, before, after, sequence, outputs = unpack(ARGV, 3, 9)

local stored = redis.call('HMGET', progress, 'epoch', 'position')
local identity = redis.call('HMGET', space .. 'identity', 'id', 'partitions')
if identity[1] ~= store
  or identity[2] ~= count
  or stored[1] ~= epoch
  or (stored[2] or '') ~= before then
  return 0
end
redis.call('HLEN', outbox)
local rows = read_rows(ARGV[10])

-- A full Redis refuses only a script's first write, and only if that write takes memory.
redis.call('HSET', progress, 'position', after)
if outputs ~= '' then
  redis.call('HSET', outbox, sequence, outputs)
end
write_rows(rows)
return 1
