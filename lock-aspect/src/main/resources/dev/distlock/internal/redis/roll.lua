-- One node's heartbeat on one primary. docs/recovery.md has the design.
--
-- KEYS   the fence counter, first so that a proxy routes this script like locks.lua; the roll; and,
--        if the server's commands are to be checked, a key that never exists
-- ARGV   pairs of a name and a value:
--   verb          "beat", or "leave" to sign off
--   node          the node's name
--   session       its session time, in milliseconds, as the list is to show it
--   epoch         the latest epoch that it knows, "<number>-<time>"
--   beats         how many heartbeats it has seen in that epoch's roll
--   phase         where it is in that epoch, as Epoch.Phase describes
--   pauseOver     1 if it knows of every enrolled node, or all have had the time to send a heartbeat
--   knownPrimary  1 if it has lately confirmed that this server is the primary
--   overdue       "<name>/" for each awaited node whose deadline has passed
--   enrolled      1 if the other nodes know that it is on the roll
--   listedSince   the first version of the list that it saw itself on, or 0
--   fenceBound    a bound on every fence that it can know of
--   latestTime    the most that this server's clock can show, unless it has jumped
--   lineage, listEpoch, listVersion   which list of nodes it remembers
--   list          that list, when it answers the roll or leaves; otherwise empty
--   replicated    1 if its last roll remembered a replica
--   address       where the sentinels or the cluster say that this server is; otherwise empty
-- Reply  pairs of a name and a value, as RollReply describes; or the error NOCOMMAND.
--
-- The roll is a hash with no expiry. Stored format: version 2.
--
--   epoch, open, server   the present epoch, and the server that it belongs to
--   began     when the epoch began, which only nodes of 0.2.0 read
--   void      the epochs before it in this data, between commas
--   nodes     "<name>/<session>/<state> " for each node; the states are named below. A 0 before the
--             session marks a node whose deadline may outlast an epoch
--   lineage   the epoch in which the list was first made, or "mixed". Only lists of one lineage
--             can be compared by age
--   basisEpoch, basisVersion            which list the remembered nodes come from
--   version, beats                      count the changes to the list, and the heartbeats
--   vouched   when the server was first known to be the primary in this epoch
--   quick     "1" once a node has answered whose pause is over. Until then the epoch stays closed
--   sweepAt   when a node may first have been silent for its session time
--   skew      what fences add to this server's clock, in microseconds
--   replicas  "<address>=<when last seen> " for each replica that is remembered
--   n:<name>  a node's last heartbeat: "<time> <beats> <version it knew> <enrolled>"
--   k:<key>, pruneAt   the record of held keys, which survival.lua describes

local call = redis.call

-- A node's state in a closed epoch. In an open one, every node has answered.
local REMEMBERED, PRESENT, ANSWERED, GONE = 'r', 'p', 'a', 'g'
local ENTRY = '(%S+)/(%d+)/(%a) '
local MAX_VOID_EPOCHS = 4

-- Lua's own conversion keeps only 14 digits.
local function digits(number)
  return string.format('%.0f', number)
end

local function flag(yes)
  return yes and '1' or '0'
end

local function numberOf(epoch)
  return tonumber(epoch:match('^%d+')) or 0
end

--#include server.lua
--#include replicas.lua

-- Decode --------------------------------------------------------------------------------------

local FENCE, ROLL = KEYS[1], KEYS[2]

local function decodeSender()
  local given = {}
  for i = 1, #ARGV, 2 do
    given[ARGV[i]] = ARGV[i + 1]
  end
  return {
    leaves = given.verb == 'leave', node = given.node, session = given.session,
    epoch = given.epoch, beats = tonumber(given.beats), phase = given.phase,
    pauseOver = given.pauseOver == '1', knownPrimary = given.knownPrimary == '1',
    overdue = given.overdue,
    enrolled = given.enrolled == '1', listedSince = tonumber(given.listedSince),
    fenceBound = tonumber(given.fenceBound), latestTime = tonumber(given.latestTime),
    lineage = given.lineage, listEpoch = given.listEpoch, listVersion = given.listVersion,
    list = given.list, replicated = given.replicated == '1', address = given.address,
  }
end

local me = decodeSender()

if KEYS[3] then
--#include commands.lua
  local refusal = findRefusedCommands(KEYS[3])
  if refusal then
    return redis.error_reply(refusal)
  end
end

local time = call('TIME')
local micros = time[1] * 1000000 + time[2]
local now = math.floor(micros / 1000)
local replication = info('replication')
local server = serverName(replication)

-- The roll's fields stay texts, and a missing one is empty.
local FIELDS = { 'epoch', 'open', 'began', 'server', 'void', 'nodes', 'lineage', 'basisEpoch',
  'basisVersion', 'version', 'beats', 'quick', 'sweepAt', 'skew', 'replicas', 'vouched' }
local stored, roll = call('HMGET', ROLL, unpack(FIELDS)), {}
for i, field in ipairs(FIELDS) do
  roll[field] = stored[i] or ''
end

-- Stores a value that is there already. As a script's first write, that is refused for lack of
-- memory just when an acquire would be.
local function isOutOfMemory()
  local reply = roll.beats ~= '' and redis.pcall('HSET', ROLL, 'beats', roll.beats)
  return type(reply) == 'table' and reply.err:find('OOM') ~= nil
end

local outOfMemory = isOutOfMemory()

-- This deletes nothing. But it fails on a replica, and lets the script write when memory is full.
call('HDEL', ROLL, '')

local function count(field)
  return tonumber(roll[field]) or 0
end

-- The list of nodes ---------------------------------------------------------------------------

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

-- Returns when the node last beat, which version of the list it knew, and whether it was enrolled.
local function lastBeatOf(name)
  local at, version, enrolled =
    (call('HGET', ROLL, 'n:' .. name) or '0 0 0 0'):match('^(%d+) %d+ (%d+) (%d)')
  return tonumber(at), tonumber(version), enrolled == '1'
end

-- A closed epoch ------------------------------------------------------------------------------

local function mayHaveForgotten()
  if roll.epoch == '' or me.phase == 'INHERITED' or not isSameServer(server, roll.server) then
    return true
  elseif roll.epoch == me.epoch then
    return me.phase == 'DOUBTING' or count('beats') < me.beats
  end
  -- Another epoch is news to the node only if it is a later one. Otherwise the data is old.
  return numberOf(roll.epoch) <= numberOf(me.epoch)
end

local function beginEpoch()
  if roll.open == '1' then
    roll.basisEpoch, roll.basisVersion = roll.epoch, roll.version
  end
  local earlier = {}
  for epoch in (roll.epoch .. roll.void):gmatch('[^,]+') do
    earlier[#earlier + 1] = #earlier < MAX_VOID_EPOCHS and epoch or nil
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
  local awaited, nobodyToWaitFor = {}, true
  for name, session, state in roll.nodes:gmatch(ENTRY) do
    if state == REMEMBERED or state == PRESENT then
      awaited[#awaited + 1] = entry(name, session, state)
      nobodyToWaitFor = nobodyToWaitFor and me.knownPrimary
        and (' ' .. me.overdue):find(' ' .. name .. '/', 1, true)
    end
  end
  return table.concat(awaited), nobodyToWaitFor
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

-- Takes a heartbeat in a closed epoch, and opens that if it can. Returns who is still awaited.
local function recover()
  local state = stateIn(roll.nodes, me.node)
  if me.knownPrimary and roll.vouched == '' then
    roll.vouched = digits(now)
  end
  if me.list ~= '' and state ~= ANSWERED then
    addRememberedNodes()
  end
  if me.leaves then
    setOwnState(GONE)
  elseif me.phase == 'RESTORED' then
    roll.quick = me.pauseOver and '1' or roll.quick
    setOwnState(ANSWERED)
  elseif state ~= ANSWERED then
    setOwnState(PRESENT)
  end
  -- New fences must exceed the lost ones, even if this server's clock is behind.
  roll.skew = digits(math.max(count('skew'), me.fenceBound - micros))
  local awaited, nobodyToWaitFor = findAwaited()
  if nobodyToWaitFor and roll.quick == '1' then
    open()
    return ''
  end
  return awaited
end

-- An open epoch -------------------------------------------------------------------------------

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

local function attend()
  if me.leaves then
    update(function(name, session, state)
      return name ~= me.node and state
    end)
    return
  end
  setOwnState(ANSWERED)
  -- After a jump of the clock, or on a replaced primary, every node would look silent.
  if me.knownPrimary and me.enrolled and now >= count('sweepAt') and micros <= me.latestTime then
    strikeOffSilentNodes()
  end
end

-- Decide --------------------------------------------------------------------------------------

if mayHaveForgotten() then
  beginEpoch()
end
if me.epoch ~= roll.epoch then
  -- What the node says of its own epoch does not hold for this one.
  me.phase, me.knownPrimary, me.listedSince = 'RESTORING', false, 0
end

roll.beats = digits(count('beats') + 1)
local knownVersion = me.listEpoch == roll.epoch and me.listVersion or '0'
if not me.leaves then
  call('HSET', ROLL, 'n:' .. me.node,
    digits(now) .. ' ' .. roll.beats .. ' ' .. knownVersion .. ' ' .. flag(me.enrolled))
end

local wasOpen, nodesBefore, awaited = roll.open == '1', roll.nodes, ''
if wasOpen then
  attend()
else
  awaited = recover()
end
local isOpen = roll.open == '1'
if isOpen and (not wasOpen or roll.nodes ~= nodesBefore) then
  roll.version = digits(count('version') + 1)
end

local replicas = checkReplicas({
  replication = replication, remembered = roll.replicas, ownAddress = me.address, now = now,
  infoDenied = server == '', knownPrimary = me.knownPrimary,
  formerServerHadSome = me.replicated and me.epoch ~= roll.epoch,
})
roll.replicas = replicas.remembered

-- Encode --------------------------------------------------------------------------------------

for i, field in ipairs(FIELDS) do
  if roll[field] ~= stored[i] then
    call('HSET', ROLL, field, roll[field])
  end
end

-- Returns who knows that this node has joined or left, as RollReply.KnownTo describes.
local function findWhoKnows()
  local since = not me.leaves and me.listedSince ~= 0 and me.listedSince or count('version')
  local knownTo = 'ALL'
  for name, _, state in roll.nodes:gmatch(ENTRY) do
    if name ~= me.node and state ~= GONE then
      local _, version, enrolled = lastBeatOf(name)
      local knows = isOpen and version >= since
      if knows and enrolled then
        return 'AN_ENROLLED_NODE'
      end
      knownTo = knows and knownTo or 'TOO_FEW'
    end
  end
  return knownTo
end

local function evictionPolicy()
  local memory = info('memory')
  return memory:match('\nmaxmemory:0\r') and 'noeviction'
    or memory:match('\nmaxmemory_policy:([%w-]+)') or 'unknown'
end

return {
  'epoch', roll.epoch, 'open', roll.open, 'void', roll.void, 'beats', roll.beats,
  'server', server, 'time', digits(micros),
  'age', roll.vouched == '' and '0' or digits(math.max(0, now - count('vouched'))),
  'joined', flag(wasOpen and not me.leaves and not stateIn(nodesBefore, me.node)),
  'awaited', awaited,
  'lineage', roll.lineage, 'version', digits(count('version')),
  'list', isOpen and knownVersion ~= roll.version and roll.nodes or '',
  'knownTo', me.enrolled and 'TOO_FEW' or findWhoKnows(), -- an enrolled node does not ask
  'skew', roll.skew, 'clock', digits(math.max(micros + count('skew'), tonumber(call('GET', FENCE)) or 0)),
  'replicas', replicas.state, 'acknowledged', digits(replicas.acknowledged),
  'answeringReplicas', digits(replicas.answering),
  'offset', replication:match('\nmaster_repl_offset:(%d+)') or '0',
  'eviction', evictionPolicy(), 'outOfMemory', flag(outOfMemory),
}
