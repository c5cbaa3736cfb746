-- Adds to an account's and the total's spending on a day, or names the cap that this would pass.
-- Accounts are indexed under partition 0, as they belong to none.
local tbl, day, tokens, dollars = unpack(ARGV, 3, 6)
local sums = {}
for n, whose in ipairs({ 'account', 'total' }) do
  local account, token_cap, dollar_cap = unpack(ARGV, 4 + 3 * n, 6 + 3 * n)
  local spent = cjson.decode(redis.call('HGET', hash_of(tbl, account), day) or '{}')
  local sum = { tokens = (spent.tokens or 0) + tokens, dollars = (spent.dollars or 0) + dollars }
  if token_cap ~= '' and (sum.tokens > tonumber(token_cap) or sum.dollars > tonumber(dollar_cap)) then
    return whose
  end
  sums[account] = string.format('{"tokens":%d,"dollars":%.17g}', sum.tokens, sum.dollars)
end
for account, sum in pairs(sums) do
  redis.call('HSET', hash_of(tbl, account), day, sum)
  index(tbl, account)
end
