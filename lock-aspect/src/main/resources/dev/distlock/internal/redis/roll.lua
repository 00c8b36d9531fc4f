-- One node's heartbeat on one primary. docs/recovery.md has the design.
--
-- KEYS   the fence counter, first so that a proxy routes this script like locks.lua; the roll
-- ARGV   pairs of a name and a value:
--          verb      "beat", or "leave" to sign off
--          node      the node's name
--          session   its session time, in milliseconds
--          epoch     the latest epoch that it knows, "<number>-<time>"
--          beats     how many heartbeats it has seen in that epoch's roll
--          phase     where it is in that epoch, as RollMembership.Phase describes
--          paused    "1" if it knows of every enrolled node, or all have had the time to come
--          overdue   "<name>/" for each node whose deadline has passed
--          latest    the most that this server's clock can show, unless it has jumped
--          vouched   "1" if it knows this server to be the primary
--          enrolled  "1" if others can know of it; otherwise
--          since     the first version of the list that it saw itself on, or 0
--          clock     a bound on every fence that it can know of
--          lineage, listEpoch, listVersion   which list it remembers
--          list                              with an answer or a leave: that list
--          replicated                        "1" if its last roll remembered a replica
-- Reply  pairs of a name and a value, as RollReply describes.
--
-- The roll is a hash with no expiry. Stored format: version 2.
--
--   epoch, open, server   the present epoch, and the server that it belongs to
--   began     when the epoch began, which only nodes of 0.2.0 read
--   void      the epochs before it in this data, between commas
--   nodes     "<name>/<session>/<state> " for each node; the states are named below. A 0 before the
--             session marks a node whose deadline may outlast an epoch
--   lineage, basisEpoch, basisVersion   which list the remembered nodes come from
--   version, beats                      count the changes to the list, and the heartbeats
--   vouched   when the server was first known to be the primary in this epoch
--   quick      "1" if the epoch needs no least pause
--   sweepAt   when a node may first have been silent for its session time
--   skew      what fences add to this server's clock, in microseconds
--   replicas  "<address>=<when last seen> " for each replica that is remembered
--   n:<name>  a node's last heartbeat: "<time> <beats> <version it knew> <enrolled>"
--   k:<key>, pruneAt   the record of held keys, which survival.lua describes

local ROLL = KEYS[2]
local call = redis.call

-- A node's state in a closed epoch. In an open one, every node has answered.
local REMEMBERED, PRESENT, ANSWERED, GONE = 'r', 'p', 'a', 'g'
local ENTRY = '(%S+)/(%d+)/(%a) '
local REPLICA_MEMORY = $REPLICA_MEMORY_MILLIS
local VOID_EPOCHS = 4

local me = {}
for i = 1, #ARGV, 2 do
  me[ARGV[i]] = ARGV[i + 1]
end

--#include server.lua

-- This deletes nothing. But it fails on a replica, and lets the script write when memory is full.
call('HDEL', ROLL, '')

local function digits(number)
  return string.format('%.0f', number)
end

local function numberOf(epoch)
  return tonumber(epoch:match('^%d+')) or 0
end

local time = call('TIME')
local micros = time[1] * 1000000 + time[2]
local now = math.floor(micros / 1000)
local replication = info('replication')
local server = serverName(replication)

-- The roll ------------------------------------------------------------------------------------

local FIELDS = { 'epoch', 'open', 'began', 'server', 'void', 'nodes', 'lineage', 'basisEpoch',
  'basisVersion', 'version', 'beats', 'quick', 'sweepAt', 'skew', 'replicas', 'vouched' }
local stored, roll = call('HMGET', ROLL, unpack(FIELDS)), {}
for i, field in ipairs(FIELDS) do
  roll[field] = stored[i] or ''
end

local function count(field)
  return tonumber(roll[field]) or 0
end

local function entry(name, session, state)
  return name .. '/' .. session .. '/' .. state .. ' '
end

-- Returns the node's state, and where in the list that is.
local function stateIn(list, name)
  local _, last = (' ' .. list):find(' ' .. name .. '/', 1, true)
  if last then
    return list:match('^%d+/(%a)()', last)
  end
end

-- Gives each node the state that the function returns, or strikes it off.
local function update(nextState)
  roll.nodes = roll.nodes:gsub(ENTRY, function(name, session, state)
    state = nextState(name, tonumber(session), state)
    if not state then
      call('HDEL', ROLL, 'n:' .. name)
    end
    return state and entry(name, session, state) or ''
  end)
end

local function setOwnState(state)
  local present, after = stateIn(roll.nodes, me.node)
  if not present then
    roll.nodes = roll.nodes .. entry(me.node, me.session, state)
  elseif present ~= state then
    roll.nodes = roll.nodes:sub(1, after - 2) .. state .. roll.nodes:sub(after)
  end
end

local function lastBeatOf(name)
  local at, version, enrolled =
    (call('HGET', ROLL, 'n:' .. name) or '0 0 0 0'):match('^(%d+) %d+ (%d+) (%d)')
  return tonumber(at), tonumber(version), enrolled == '1'
end

-- Recovery ------------------------------------------------------------------------------------

local function mayHaveForgotten()
  if roll.epoch == '' or me.phase == 'INHERITED' or not isSameServer(server, roll.server) then
    return true
  elseif roll.epoch == me.epoch then
    return me.phase == 'DOUBTING' or count('beats') < tonumber(me.beats)
  end
  return numberOf(roll.epoch) <= numberOf(me.epoch) -- a node never goes back
end

local function beginEpoch()
  if roll.open == '1' then
    roll.basisEpoch, roll.basisVersion = roll.epoch, roll.version
  end
  local earlier = {}
  for epoch in (roll.epoch .. roll.void):gmatch('[^,]+') do
    earlier[#earlier + 1] = #earlier < VOID_EPOCHS and epoch or nil
  end
  roll.void = #earlier > 0 and ',' .. table.concat(earlier, ',') .. ',' or ''
  roll.epoch = digits(math.max(numberOf(roll.epoch), numberOf(me.epoch)) + 1) .. '-' .. digits(micros)
  roll.open, roll.quick, roll.skew, roll.began, roll.server = '0', '0', '0', digits(now), server
  roll.vouched = ''
  if me.phase == 'INHERITED' and roll.lineage ~= '' then
    roll.lineage = 'mixed'
  end
  update(function(name, session, state)
    -- A roll that comes into use again lists nodes that left while it lay idle.
    if me.phase ~= 'INHERITED' or lastBeatOf(name) + session > now then
      return state == GONE and GONE or REMEMBERED
    end
  end)
end

-- A later list of the same lineage replaces the remembered nodes. One of another lineage adds to
-- them, and from then on no list replaces them.
local function addRememberedNodes()
  local related = roll.lineage == '' or roll.lineage == me.lineage
  local ahead = numberOf(me.listEpoch) - numberOf(roll.basisEpoch)
  if related and (ahead > 0 or (ahead == 0 and tonumber(me.listVersion) > count('basisVersion'))) then
    roll.lineage, roll.basisEpoch, roll.basisVersion = me.lineage, me.listEpoch, me.listVersion
    update(function(name, session, state)
      return (state ~= REMEMBERED or stateIn(me.list, name)) and state
    end)
  elseif related then
    return
  else
    roll.lineage = 'mixed'
  end
  for name, session in me.list:gmatch(ENTRY) do
    if not stateIn(roll.nodes, name) then
      roll.nodes = roll.nodes .. entry(name, session, REMEMBERED)
    end
  end
end

-- Returns the entries of the nodes that have not answered, and whether all of those are overdue.
local function findAwaited()
  local awaited, allOverdue = {}, true
  for name, session, state in roll.nodes:gmatch(ENTRY) do
    if state == REMEMBERED or state == PRESENT then
      awaited[#awaited + 1] = entry(name, session, state)
      allOverdue = allOverdue and me.vouched == '1'
        and (' ' .. me.overdue):find(' ' .. name .. '/', 1, true)
    end
  end
  return table.concat(awaited), allOverdue
end

local function open()
  update(function(name, session, state)
    return (state == ANSWERED or state == PRESENT) and ANSWERED
  end)
  roll.open, roll.sweepAt = '1', '0'
  if roll.lineage == '' or roll.lineage == 'mixed' then
    roll.lineage = roll.epoch
  end
end

local function recover()
  local state = stateIn(roll.nodes, me.node)
  if me.vouched == '1' and roll.vouched == '' then
    roll.vouched = digits(now)
  end
  if me.list ~= '' and state ~= ANSWERED then
    addRememberedNodes()
  end
  if me.verb == 'leave' then
    setOwnState(GONE)
  elseif me.phase == 'SETTLED' then
    roll.quick = me.paused == '1' and '1' or roll.quick
    setOwnState(ANSWERED)
  elseif state ~= ANSWERED then
    setOwnState(PRESENT)
  end
  roll.skew = digits(math.max(count('skew'), tonumber(me.clock) - micros))
  local awaited, allOverdue = findAwaited()
  if allOverdue and roll.quick == '1' then
    open()
    return ''
  end
  return awaited
end

-- Ordinary life -------------------------------------------------------------------------------

local function strikeOffSilentNodes()
  local soonest = now + tonumber(me.session)
  update(function(name, session, state)
    local lapsesAt = lastBeatOf(name) + session
    if lapsesAt > now then
      soonest = math.min(soonest, lapsesAt)
      return state
    end
  end)
  roll.sweepAt = digits(soonest)
end

-- Returns who knows that this node has joined or left, as RollReply.Witnesses describes.
local function findWitnesses()
  local since = me.verb == 'beat' and me.since ~= '0' and tonumber(me.since) or count('version')
  local witnesses = 'ALL'
  for name, _, state in roll.nodes:gmatch(ENTRY) do
    if name ~= me.node and state ~= GONE then
      local _, version, enrolled = lastBeatOf(name)
      local knows = roll.open == '1' and version >= since
      if knows and enrolled then
        return 'ENROLLED'
      end
      witnesses = knows and witnesses or 'TOO_FEW'
    end
  end
  return witnesses
end

-- Returns what the replicas show, and the least offset that they have acknowledged.
local function checkReplicas()
  local remembered, heard, acknowledged, missing = {}, {}, 2 ^ 53, false
  for ip, port, offset, lag in
    replication:gmatch('ip=([^,]*),port=(%d+),state=online,offset=(%d+),lag=(%d+)') do
    remembered[#remembered + 1] = ip .. ':' .. port .. '=' .. digits(now) .. ' '
    heard[ip .. ':' .. port] = true
    -- A replica shows offset 0 for as long as it loads its snapshot.
    acknowledged = offset == '0' and acknowledged or math.min(acknowledged, tonumber(offset))
    missing = missing or tonumber(lag) > 1
  end
  -- The node's last server had replicas, of which this one may never have heard.
  if me.replicated == '1' and me.epoch ~= roll.epoch and not roll.replicas:find('former=') then
    roll.replicas = roll.replicas .. 'former=' .. digits(now) .. ' '
  end
  for address, seen in roll.replicas:gmatch('(%S+)=(%d+) ') do
    if not heard[address] and (me.vouched ~= '1' or now - tonumber(seen) < REPLICA_MEMORY) then
      remembered[#remembered + 1] = address .. '=' .. seen .. ' '
      missing = true
    end
  end
  roll.replicas = table.concat(remembered)
  local _, listed = replication:gsub('ip=[^,]*,port=', '')
  local hidden = server == '' or listed ~= tonumber(replication:match('\nconnected_slaves:(%d+)'))
  if hidden or missing then
    return hidden and 'UNKNOWN' or 'MISSING', 0
  end
  return #remembered == 0 and 'NONE' or 'PRESENT', #remembered == 0 and 0 or acknowledged
end

local function evictionPolicy()
  local memory = info('memory')
  return memory:match('\nmaxmemory:0\r') and 'noeviction'
    or memory:match('\nmaxmemory_policy:([%w-]+)') or 'unknown'
end

-- The heartbeat -------------------------------------------------------------------------------

if mayHaveForgotten() then
  beginEpoch()
end
if me.epoch ~= roll.epoch then
  me.phase, me.vouched, me.since = 'PUTTING_BACK', '0', '0'
end

roll.beats = digits(count('beats') + 1)
local known = me.listEpoch == roll.epoch and me.listVersion or '0'
if me.verb == 'beat' then
  call('HSET', ROLL, 'n:' .. me.node, digits(now) .. ' ' .. roll.beats .. ' ' .. known .. ' ' .. me.enrolled)
end

local wasOpen, listed, awaited = roll.open == '1', roll.nodes, ''
if not wasOpen then
  awaited = recover()
elseif me.verb == 'leave' then
  update(function(name, session, state)
    return name ~= me.node and state
  end)
else
  setOwnState(ANSWERED)
  -- After a jump of the clock, every node would look silent.
  if me.vouched == '1' and me.enrolled == '1' and now >= count('sweepAt') and micros <= tonumber(me.latest) then
    strikeOffSilentNodes()
  end
end
local isOpen = roll.open == '1'
if isOpen and (not wasOpen or roll.nodes ~= listed) then
  roll.version = digits(count('version') + 1)
end
local replicas, acknowledged = checkReplicas()

for i, field in ipairs(FIELDS) do
  if roll[field] ~= stored[i] then
    call('HSET', ROLL, field, roll[field])
  end
end

return {
  'epoch', roll.epoch, 'open', roll.open, 'void', roll.void, 'beats', roll.beats,
  'server', server, 'time', digits(micros),
  'age', roll.vouched == '' and '0' or digits(math.max(0, now - count('vouched'))),
  'joined', wasOpen and me.verb == 'beat' and not stateIn(listed, me.node) and '1' or '0',
  'awaited', awaited,
  'lineage', roll.lineage, 'version', digits(count('version')),
  'list', isOpen and known ~= roll.version and roll.nodes or '',
  'witnesses', me.enrolled ~= '1' and findWitnesses() or 'TOO_FEW',
  'skew', roll.skew, 'clock', digits(math.max(micros + count('skew'), tonumber(call('GET', KEYS[1])) or 0)),
  'replicas', replicas, 'acknowledged', digits(acknowledged),
  'offset', replication:match('\nmaster_repl_offset:(%d+)') or '0',
  'eviction', evictionPolicy(),
}
