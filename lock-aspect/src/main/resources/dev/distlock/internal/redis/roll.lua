-- One node's heartbeat on one primary. RollMembership has the design note.
--
-- KEYS   the fence counter, first so that a proxy routes this script like locks.lua; the roll
-- ARGV   pairs of a name and a value:
--          verb      "beat"; "leave" to sign off; "peek" to write nothing
--          node      the node's name
--          session   its session time, in milliseconds
--          epoch     the latest epoch that it knows, "<number>-<time>"
--          beats     how many heartbeats it has seen in that epoch's roll
--          doubts    "1" to end that epoch
--          inherits  "1" if its epoch and list come from the roll of another shard
--          answers    "1" if it has put its locks back in that epoch
--          vouched   "1" if it knows this server to be the primary
--          enrolled  "1" if others can know of it; otherwise
--          since     the first version of the list that it saw itself on, or 0
--          clock     a bound on every fence that it can know of
--          lineage, listEpoch, listVersion   which list it remembers
--          list, listIsCurrent               with an answer or a leave: that list, and whether it is complete
--          replicated                        "1" if its last roll remembered a replica
-- Reply  pairs of a name and a value, as RollReply describes. For "peek": the epoch, and the
--        number of the node's last heartbeat.
--
-- The roll is a hash with no expiry. Stored format: version 2.
--
--   epoch, open, began, server   the present epoch, and the server that it belongs to
--   void      the epochs before it in this data, between commas
--   nodes     "<name>/<session>/<state> " for each node. While the epoch is closed the state is
--             r (remembered), p (present), a (has answered) or g (gone); once open, a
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

-- As in RollMembership.
local NAMING_LAG, LEAST_PAUSE = 3000, 1100
-- Longer than Sentinel, by default, will promote a replica that has lost its link.
local REPLICA_MEMORY = 600000
local VOID_EPOCHS = 4

local me = {}
for i = 1, #ARGV, 2 do
  me[ARGV[i]] = ARGV[i + 1]
end

if me.verb == 'peek' then
  local found = call('HMGET', ROLL, 'epoch', 'n:' .. me.node)
  return { found[1] or '', (found[2] or ''):match('^%d+ (%d+)') or '0' }
end

-- This deletes nothing. But it fails on a replica, and lets the script write when memory is full.
call('HDEL', ROLL, '')

--#include server.lua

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

local function parse(list)
  local nodes = {}
  for name, session, state in list:gmatch('(%S+)/(%d+)/(%a) ') do
    nodes[#nodes + 1] = { name = name, session = session, state = state }
  end
  return nodes
end

local function entry(node, state)
  return node.name .. '/' .. node.session .. '/' .. state .. ' '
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
  local entries = {}
  for _, node in ipairs(parse(roll.nodes)) do
    local state = nextState(node)
    if state then
      entries[#entries + 1] = entry(node, state)
    else
      call('HDEL', ROLL, 'n:' .. node.name)
    end
  end
  roll.nodes = table.concat(entries)
end

local function setOwnState(state)
  local present, after = stateIn(roll.nodes, me.node)
  if not present then
    roll.nodes = roll.nodes .. entry({ name = me.node, session = me.session }, state)
  elseif present ~= state then
    roll.nodes = roll.nodes:sub(1, after - 2) .. state .. roll.nodes:sub(after)
  end
end

local function lastBeatOf(node)
  local at, version, enrolled =
    (call('HGET', ROLL, 'n:' .. node.name) or '0 0 0 0'):match('^(%d+) %d+ (%d+) (%d)')
  return tonumber(at), tonumber(version), enrolled == '1'
end

-- Recovery ------------------------------------------------------------------------------------

local function mayHaveForgotten()
  if roll.epoch == '' or not isSameServer(server, roll.server) then
    return true
  elseif roll.epoch == me.epoch then
    return me.doubts == '1' or count('beats') < tonumber(me.beats)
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
  if me.inherits == '1' and roll.lineage ~= '' then
    roll.lineage = 'mixed'
  end
  update(function(node)
    -- A roll that comes into use again lists nodes that left while it lay idle.
    if me.inherits ~= '1' or lastBeatOf(node) + tonumber(node.session) > now then
      return node.state == 'g' and 'g' or 'r'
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
    update(function(node)
      return (node.state ~= 'r' or stateIn(me.list, node.name)) and node.state
    end)
  elseif related then
    return
  else
    roll.lineage = 'mixed'
  end
  for _, node in ipairs(parse(me.list)) do
    if not stateIn(roll.nodes, node.name) then
      roll.nodes = roll.nodes .. entry(node, 'r')
    end
  end
end

-- Only a server that is known to be the primary may give up on a node.
local function findAwaited()
  local awaited = {}
  for text in roll.nodes:gmatch('%S+ ') do
    local node = text:find('^[rp]', -2) and parse(text)[1]
    if node and (me.vouched ~= '1' or now - count('vouched') < tonumber(node.session) + NAMING_LAG) then
      awaited[#awaited + 1] = node.name
    end
  end
  return awaited
end

local function open()
  update(function(node)
    return (node.state == 'a' or node.state == 'p') and 'a'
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
  if me.list ~= '' and state ~= 'a' then
    addRememberedNodes()
  end
  if me.verb == 'leave' then
    setOwnState('g')
  elseif me.answers == '1' and state ~= 'a' then
    roll.quick = me.listIsCurrent == '1' and '1' or roll.quick
    setOwnState('a')
  elseif state ~= 'a' then
    setOwnState('p')
  end
  roll.skew = digits(math.max(count('skew'), tonumber(me.clock) - micros))
  local awaited = findAwaited()
  if #awaited == 0 and (roll.quick == '1' or now - count('began') >= LEAST_PAUSE) then
    open()
  end
  return awaited
end

-- Ordinary life -------------------------------------------------------------------------------

local function strikeOffSilentNodes()
  local soonest = now + tonumber(me.session)
  update(function(node)
    local lapsesAt = lastBeatOf(node) + tonumber(node.session)
    if lapsesAt > now then
      soonest = math.min(soonest, lapsesAt)
      return node.state
    end
  end)
  roll.sweepAt = digits(soonest)
end

-- Returns who knows of this node: "veteran" if an enrolled node does, "all", or "few".
local function findWitnesses()
  local since, witnesses = me.since ~= '0' and tonumber(me.since) or count('version'), 'all'
  for _, node in ipairs(parse(roll.nodes)) do
    if node.name ~= me.node then
      local _, version, enrolled = lastBeatOf(node)
      if version >= since and enrolled then
        return 'veteran'
      end
      witnesses = version >= since and witnesses or 'few'
    end
  end
  return witnesses
end

-- Returns what the replicas show, and the least offset that they have acknowledged.
local function checkReplicas()
  local remembered, heard, acknowledged, missing = {}, {}, math.huge, false
  for ip, port, offset, lag in
    replication:gmatch('ip=([^,]*),port=(%d+),state=online,offset=(%d+),lag=(%d+)') do
    remembered[#remembered + 1] = ip .. ':' .. port .. '=' .. digits(now) .. ' '
    heard[ip .. ':' .. port] = true
    acknowledged = math.min(acknowledged, tonumber(offset))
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
  if server == '' or missing then
    return server == '' and 'UNKNOWN' or 'MISSING', 0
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
  me.answers, me.vouched, me.since = '0', '0', '0'
end

roll.beats = digits(count('beats') + 1)
local known = me.listEpoch == roll.epoch and me.listVersion or '0'
call('HSET', ROLL, 'n:' .. me.node, digits(now) .. ' ' .. roll.beats .. ' ' .. known .. ' ' .. me.enrolled)

local wasOpen, listed, awaited = roll.open == '1', roll.nodes, {}
if not wasOpen then
  awaited = recover()
elseif me.verb == 'leave' then
  update(function(node)
    return node.name ~= me.node and node.state
  end)
else
  setOwnState('a')
  if me.vouched == '1' and me.enrolled == '1' and now >= count('sweepAt') then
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
  'age', roll.vouched == '' and '0' or digits(now - count('vouched')),
  'joined', wasOpen and not stateIn(listed, me.node) and '1' or '0', 'awaited', table.concat(awaited, ' '),
  'lineage', roll.lineage, 'version', digits(count('version')),
  'list', isOpen and known ~= roll.version and roll.nodes or '',
  'witnesses', isOpen and me.enrolled ~= '1' and findWitnesses() or 'few',
  'skew', roll.skew, 'clock', digits(math.max(micros + count('skew'), tonumber(call('GET', KEYS[1])) or 0)),
  'replicas', replicas, 'acknowledged', digits(acknowledged),
  'offset', replication:match('\nmaster_repl_offset:(%d+)') or '0',
  'eviction', evictionPolicy(),
}
