-- Every row of some keys in some tables. ARGV[3] counts the tables, and the keys follow them.
local last_table, found = 3 + ARGV[3], {}
for key = last_table + 1, #ARGV do
  for tbl = 4, last_table do
    found[#found + 1] = redis.call('HGETALL', hash_of(ARGV[tbl], ARGV[key]))
  end
end
return found
