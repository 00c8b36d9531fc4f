-- Keys: the lock. Arguments: the owner value. Replies 1 if that owner held it, and otherwise 0.
local lock, owner = KEYS[1], ARGV[1]
if redis.call('GET', lock) == owner then
  return redis.call('DEL', lock)
end
return 0
