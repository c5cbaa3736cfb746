-- Shared by the scripts that write rows. ARGV[1] is the namespace and ARGV[2] the partition.
-- Rows come as a MessagePack list of runs: {{table, key, HSET or HDEL}, arguments}.
local space, partition = ARGV[1], ARGV[2]
local AT_ONCE = 2000 -- Lua can unpack only so many arguments

local function hash_of(tbl, key)
  return space .. tbl .. ':' .. key
end

local function index_of(tbl)
  return space .. 'keys:' .. tbl .. ':' .. partition
end

local function index(tbl, key)
  if redis.call('SADD', index_of(tbl), key) == 1 then
    redis.call('SADD', space .. 'tables', tbl)
  end
end

-- Lua does not roll back, so whatever could fail is tried here, before the first write.
local function read_rows(packed)
  local runs = cmsgpack.unpack(packed)
  for _, run in ipairs(runs) do
    run.hash = hash_of(run[1][1], run[1][2])
    redis.call('HLEN', run.hash)
  end
  return runs
end

local function write_rows(runs)
  for _, run in ipairs(runs) do
    local tbl, key, command = unpack(run[1])
    local fields, changed = run[2], 0
    for at = 1, #fields, AT_ONCE do
      local last = math.min(at + AT_ONCE - 1, #fields)
      changed = changed + redis.call(command, run.hash, unpack(fields, at, last))
    end
    if changed > 0 and command == 'HSET' then
      index(tbl, key)
    elseif changed > 0 and redis.call('EXISTS', run.hash) == 0 then
      redis.call('SREM', index_of(tbl), key)
    end
  end
end
