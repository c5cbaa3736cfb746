-- Shared by the scripts that write rows. ARGV[1] is the namespace and ARGV[2] the partition.
-- Rows come in runs: table, key, HSET or HDEL, a count, and that many arguments.
local space, partition = ARGV[1], ARGV[2]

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

-- Lua does not roll back, so whatever could fail is tried before the first write.
local function check_rows(at)
  while at <= #ARGV do
    redis.call('HLEN', hash_of(ARGV[at], ARGV[at + 1]))
    at = at + 4 + ARGV[at + 3]
  end
end

local function write_rows(at)
  while at <= #ARGV do
    local tbl, key, command, last = ARGV[at], ARGV[at + 1], ARGV[at + 2], at + 3 + ARGV[at + 3]
    local hash = hash_of(tbl, key)
    if redis.call(command, hash, unpack(ARGV, at + 4, last)) > 0 then
      if command == 'HSET' then
        index(tbl, key)
      elseif redis.call('EXISTS', hash) == 0 then
        redis.call('SREM', index_of(tbl), key)
      end
    end
    at = last + 1
  end
end
