-- Looks for replicas. It is a script so that no driver prefers a replica for it. Jedis Cluster
-- still picks any node, so a replica counts itself.
--
-- KEYS, ARGV  none
-- Reply       {1 if a replica is online; the replication id; 1 if there has lately been one}, with
--             0 for no; or {} where INFO is denied

local info = redis.pcall('INFO', 'replication')
if type(info) ~= 'string' then
  return {}
end
local online = info:find('state=online', 1, true) or info:find('master_link_status:up', 1, true)
local lately = info:find('repl_backlog_active:1', 1, true)
return { online and 1 or 0, info:match('master_replid:(%w+)') or '', lately and 1 or 0 }
