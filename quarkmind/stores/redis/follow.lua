-- Applies the next rows of the side tables' topic. Returns 0 unless they start where it has got to.
-- ARGV[3] and ARGV[4] are their offsets. Pairs of a partition and its rows follow.
if (redis.call('GET', KEYS[1]) or '0') ~= ARGV[3] then
  return 0
end
local groups = {}
for n = 5, #ARGV, 2 do
  groups[ARGV[n]] = read_rows(ARGV[n + 1])
end
redis.call('SET', KEYS[1], ARGV[4])
for number, rows in pairs(groups) do
  partition = number
  write_rows(rows)
end
return 1
