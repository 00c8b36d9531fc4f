-- The part of roll.lua that tells whether a replica could have taken this server's place.
-- It has no keys, and calls no command.
--
-- Arguments of checkReplicas
--   replication          that section of INFO
--   remembered           the roll's field "replicas"
--   ownAddress           where the sentinels or the cluster say that this server is; or empty
--   now                  the server's time, in milliseconds
--   infoDenied           whether INFO is denied
--   knownPrimary         whether the sender has lately confirmed that this server is the primary
--   formerServerHadSome  whether the sender comes from another epoch, in which there were replicas
-- Result
--   state                as RollReply.Replicas describes
--   acknowledged         the least offset that the replicas have acknowledged, if all are present
--   answering            how many replicas could acknowledge a write, as far as INFO shows
--   remembered           the new value of the roll's field

local REPLICA_MEMORY_MILLIS = $REPLICA_MEMORY_MILLIS

-- A replica reports a little less often than each second, so a healthy one can show a lag of 2.
local LONGEST_HEALTHY_LAG = 2

-- Returns whether a replica is online that the roll does not remember.
local function hasNewReplica(online, remembered)
  for address in pairs(online) do
    if not (' ' .. remembered):find(' ' .. address .. '=', 1, true) then
      return true
    end
  end
  return false
end

-- Counts the replicas that plainly cannot acknowledge a write. An offset of 0 proves nothing, nor
-- does a line in another form: some servers list healthy replicas so.
local function countSilent(replication)
  local silent = 0
  for state, lag in replication:gmatch('state=([%w_]+),offset=%d+,lag=(%d+)') do
    if state ~= 'online' or tonumber(lag) > LONGEST_HEALTHY_LAG then
      silent = silent + 1
    end
  end
  return silent
end

local function checkReplicas(given)
  local remembered, online, acknowledged, missing = {}, {}, 2 ^ 53, false
  for ip, port, offset, lag in
    given.replication:gmatch('ip=([^,]*),port=(%d+),state=online,offset=(%d+),lag=(%d+)') do
    remembered[#remembered + 1] = ip .. ':' .. port .. '=' .. digits(given.now) .. ' '
    online[ip .. ':' .. port] = true
    -- A replica shows offset 0 for as long as it loads its snapshot.
    acknowledged = offset == '0' and acknowledged or math.min(acknowledged, tonumber(offset))
    missing = missing or tonumber(lag) > 1
  end

  -- This server may never have heard of the former one's replicas, which can still be promoted.
  local earlier = given.remembered
  if given.formerServerHadSome and not earlier:find('former=') then
    earlier = earlier .. 'former=' .. digits(given.now) .. ' '
  end
  -- A promoted server finds itself among the replicas. That entry stands for the primary that it
  -- replaced, which the roll does not list and which could be promoted again, until a new replica
  -- has come in its place.
  local replaced = hasNewReplica(online, given.remembered) and given.ownAddress
  -- Only a server that is known to be the primary forgets a replica. A replaced one that did would
  -- take itself for a primary without replicas.
  for address, seen in earlier:gmatch('(%S+)=(%d+) ') do
    local forgotten = given.knownPrimary and given.now - tonumber(seen) >= REPLICA_MEMORY_MILLIS
    if not online[address] and not forgotten and address ~= replaced then
      remembered[#remembered + 1] = address .. '=' .. seen .. ' '
      missing = true
    end
  end

  local _, listed = given.replication:gsub('ip=[^,]*,port=', '')
  local state = 'PRESENT'
  if given.infoDenied or listed ~= tonumber(given.replication:match('\nconnected_slaves:(%d+)')) then
    state = 'UNKNOWN'
  elseif missing then
    state = 'MISSING'
  elseif #remembered == 0 then
    state = 'NONE'
  end
  return {
    state = state,
    acknowledged = state == 'PRESENT' and acknowledged or 0,
    answering = math.max(0, listed - countSilent(given.replication)),
    remembered = table.concat(remembered),
  }
end
