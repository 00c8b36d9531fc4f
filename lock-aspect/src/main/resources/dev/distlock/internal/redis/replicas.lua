-- Looks for replicas. It is a script so that no driver prefers a replica for it. Jedis Cluster
-- still picks any node, so a replica counts itself.
--
-- KEYS, ARGV  none
-- Reply       {1 if a replica is online, else 0; 1 if there is a backlog, else 0; how often a
--             replica has left; the replication id; the former one}; or {} where INFO is denied

local replication, stats = redis.pcall('INFO', 'replication'), redis.pcall('INFO', 'stats')
if type(replication) ~= 'string' or type(stats) ~= 'string' then
  return {}
end
local info = replication .. stats

local function field(name)
  return info:match('\n' .. name .. ':(%w+)')
end

local online = info:find('state=online', 1, true) or field('master_link_status') == 'up'
local joins = (field('sync_full') or 0) + (field('sync_partial_ok') or 0)
-- From Redis 7, a primary that restarts from a snapshot has a former id too.
local wasReplica = field('total_net_repl_input_bytes') ~= '0'
return {
  online and 1 or 0,
  tonumber(field('repl_backlog_active')) or 0,
  joins - (field('connected_slaves') or 0),
  field('master_replid') or '',
  wasReplica and field('master_replid2') or '',
}
