-- Looks for replicas. It is a script so that every driver sends it to a primary.
--
-- KEYS, ARGV  none
-- Reply       {1 if a replica is online, else 0; the replication id}, or {} where INFO is denied

local info = redis.pcall('INFO', 'replication')
if type(info) ~= 'string' then
  return {}
end
return { info:find('state=online', 1, true) and 1 or 0, info:match('master_replid:(%w+)') or '' }
