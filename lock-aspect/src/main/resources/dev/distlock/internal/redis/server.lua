-- Part of the other scripts: tells one run of a server as primary from any other.
--
-- It has no keys or arguments. Defines info, serverName and isSameServer.

-- Returns a section of INFO; empty where INFO is denied.
local function info(section)
  local text = redis.pcall('INFO', section)
  return type(text) == 'string' and text or ''
end

-- Returns "<run id> <id of the primary it replaced>"; empty where INFO is denied.
local function serverName(replication)
  local run = info('server'):match('\nrun_id:(%w+)')
  return run and run .. ' ' .. (replication:match('\nmaster_replid2:0*(%w*)') or '') or ''
end

-- A name that has only lost its second id is the same server, as Redis clears that id after a
-- while. Without INFO there is nothing to compare, and the nodes distrust each reconnect instead.
local function isSameServer(name, recorded)
  return name == recorded or name == '' or name == recorded:match('^%S+ ')
end
