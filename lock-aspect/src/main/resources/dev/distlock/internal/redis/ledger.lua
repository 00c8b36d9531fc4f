-- The part of locks.lua for keys that are contended or shared. It sees that script's locals, and
-- returns its operations; each takes (lock, ledger, verb, owner, millis, permits, ask).
-- Stored format: version 1.
--
-- The ledger is a hash that exists only while it has one of these entries:
--
--   w:<owner>  a place in line    "<expiry> <permits> <millis> <ask>"
--   r:<owner>  a shared holder    "<expiry> <permits>"
--   b:<owner>  a barred owner     "<expiry>"
--   summary    "<sweepAt> <keepUntil> <readers> <cap> <readUntil> <line>", where line is the
--              waiting owners in arrival order, each followed by a space
--
-- A waiter that is given the key is told on the channel "distlock:<node>", where an owner value is
-- "<node>:<id>". The message is "<id> <ask> <fence> <lock key>".

local SHARED = 'distlock:shared'
local UNLIMITED = 2147483647
local PLACE_MILLIS, BAR_MILLIS, SWEEP_GAP_MILLIS = 2000, 30000, 100
local format = string.format

local function now()
  return math.floor(nowMicros() / 1000)
end

-- The ledger ----------------------------------------------------------------------------------

local function put(key, field, expiry, rest)
  call('HSET', key.ledger, field, digits(expiry) .. rest)
  key.sweepAt = math.min(key.sweepAt, expiry)
  key.keepUntil = math.max(key.keepUntil, expiry)
  key.changed = true
end

local function remove(key, field)
  local found = call('HDEL', key.ledger, field) == 1
  key.changed = key.changed or found
  return found
end

local function closeIfNoReaders(key)
  if key.readers == 0 then
    key.cap, key.readUntil = UNLIMITED, 0
    if key.holder == SHARED then
      call('DEL', key.lock)
      key.holder = false
    end
  end
end

-- Drops what has expired, and readers whose key has gone; then counts again.
local function sweep(key)
  local entries, waiting = call('HGETALL', key.ledger), {}
  local hadReaders, soonest = key.readers > 0, now() + BAR_MILLIS
  key.readers, key.cap, key.changed = 0, UNLIMITED, true
  for i = 1, #entries, 2 do
    local kind, owner = entries[i]:match('^(.):(.*)')
    if kind then
      local expiry, permits = entries[i + 1]:match('^(%d+) ?(%d*)')
      if tonumber(expiry) < now() or (kind == 'r' and key.holder ~= SHARED) then
        call('HDEL', key.ledger, entries[i])
      else
        soonest = math.min(soonest, tonumber(expiry))
        if kind == 'r' then
          key.readers, key.cap = key.readers + 1, math.min(key.cap, tonumber(permits))
        elseif kind == 'w' then
          waiting[owner] = true
        end
      end
    end
  end
  key.line = key.line:gsub('(%S+) ', function(owner)
    return waiting[owner] and owner .. ' ' or ''
  end)
  key.sweepAt = math.max(soonest, now() + SWEEP_GAP_MILLIS)
  if hadReaders then
    closeIfNoReaders(key)
  end
end

local function open(lock, ledger)
  local summary = call('HGET', ledger, 'summary')
    or format('%.0f 0 0 %d 0 ', now() + BAR_MILLIS, UNLIMITED)
  local sweepAt, keepUntil, readers, cap, readUntil, line =
    summary:match('^(%d+) (%d+) (%d+) (%d+) (%d+) (.*)')
  local key = {
    lock = lock, ledger = ledger, holder = holderOf(lock), line = line, changed = false,
    sweepAt = tonumber(sweepAt), keepUntil = tonumber(keepUntil),
    readers = tonumber(readers), cap = tonumber(cap), readUntil = tonumber(readUntil),
  }
  if key.sweepAt < now() or (key.readers > 0 and key.holder ~= SHARED) then
    sweep(key)
  end
  return key
end

local function save(key)
  if not key.changed then
    return
  end
  if key.line == '' and key.readers == 0 then
    call('HDEL', key.ledger, 'summary')
    if call('EXISTS', key.ledger) == 0 then
      return
    end
  end
  call('HSET', key.ledger, 'summary', format('%.0f %.0f %d %d %.0f ',
    key.sweepAt, key.keepUntil, key.readers, key.cap, key.readUntil) .. key.line)
  call('PEXPIRE', key.ledger, digits(key.keepUntil - now() + 1))
end

-- Holders -------------------------------------------------------------------------------------

local function isReader(key, owner)
  return key.holder == SHARED and call('HEXISTS', key.ledger, 'r:' .. owner) == 1
end

-- The lock key lasts as long as its last reader. Its expiry is relative, since now() may be behind
-- and an instant in the past would delete the key. It is written first: out of memory, Redis lets a
-- script go on once it has written, and PEXPIRE is always allowed.
local function putReader(key, owner, permits, millis)
  local expiry = now() + millis
  key.readUntil = math.max(key.readUntil, expiry)
  call('PEXPIRE', key.lock, digits(key.readUntil - now()))
  put(key, 'r:' .. owner, expiry, ' ' .. permits)
end

local function hasRoom(key, permits)
  if key.holder ~= SHARED then
    return not key.holder
  end
  if key.readers < permits and key.readers >= key.cap then
    sweep(key) -- the cap may be that of a stricter reader who has left
  end
  return key.readers < math.min(permits, key.cap)
end

local function enter(key, owner, permits, millis)
  if not key.holder then
    key.holder = permits == 0 and owner or SHARED
    call('SET', key.lock, key.holder, 'NX', 'PX', digits(millis))
  end
  if permits > 0 then
    key.readers, key.cap = key.readers + 1, math.min(key.cap, permits)
    putReader(key, owner, permits, millis)
  end
end

-- The line ------------------------------------------------------------------------------------

local function leaveLine(key, owner)
  local from, to = (' ' .. key.line):find(' ' .. owner .. ' ', 1, true)
  if from then
    key.line, key.changed = key.line:sub(1, from - 1) .. key.line:sub(to), true
  end
end

-- Gives the key to those at the front who fit. A grant lasts no longer than the place it came
-- from, so dead waiters together delay the line by PLACE_MILLIS at most.
local function serveLine(key)
  while key.line ~= '' and (not key.holder or key.holder == SHARED) do
    local owner = key.line:match('^%S+')
    local place = call('HGET', key.ledger, 'w:' .. owner) or '0 0 0 0'
    local expiry, permits, millis, ask = place:match('^(%d+) (%d+) (%d+) (%d+)')
    local left = tonumber(expiry) - now()
    if left > 0 then
      if not hasRoom(key, tonumber(permits)) then
        return
      end
      local node, id = owner:match('^(.*):(%d+)$')
      local message = id .. ' ' .. ask .. ' ' .. digits(fence()) .. ' ' .. key.lock
      enter(key, owner, tonumber(permits), math.min(left, tonumber(millis)))
      redis.pcall('PUBLISH', 'distlock:' .. node, message) -- if denied, the next ask finds out
    end
    remove(key, 'w:' .. owner)
    leaveLine(key, owner)
  end
end

-- Operations ----------------------------------------------------------------------------------

local function acquire(key, verb, owner, millis, permits, ask)
  if type(key.holder) == 'table' then
    error(key.holder)
  end
  local barred, place = unpack(call('HMGET', key.ledger, 'b:' .. owner, 'w:' .. owner))
  if barred then
    return 0
  end
  serveLine(key)
  if key.holder == owner then
    -- Never shorter: this may be a late copy of an ask.
    call('PEXPIRE', key.lock, digits(math.max(millis, call('PTTL', key.lock))))
  elseif permits > 0 and isReader(key, owner) then
    putReader(key, owner, permits, millis)
  elseif key.line == '' and hasRoom(key, permits) then
    fence() -- before the key is taken, in case it fails
    enter(key, owner, permits, millis)
  else
    if verb == 'acquire_or_wait' then
      put(key, 'w:' .. owner, now() + PLACE_MILLIS, format(' %d %.0f ', permits, millis) .. ask)
      if not (place and key.line:find(owner .. ' ', 1, true)) then
        key.line = key.line .. owner .. ' '
      end
    end
    return 0
  end
  return fence()
end

local function renewReader(key, _, owner, millis, permits)
  if not isReader(key, owner) then
    return 0
  end
  putReader(key, owner, permits, millis)
  return 1
end

-- Answers whether the owner was a reader. An exclusive holder has left the lock key already.
local function leave(key, verb, owner, millis, permits)
  local read = permits > 0 and remove(key, 'r:' .. owner)
  if read and millis > 0 then
    putReader(key, owner .. ' ' .. RESTING, permits, millis)
  elseif read then
    key.readers = key.readers - 1
    closeIfNoReaders(key)
  elseif remove(key, 'w:' .. owner) then
    leaveLine(key, owner)
  end
  if verb == 'release_and_bar' then
    put(key, 'b:' .. owner, now() + BAR_MILLIS, '')
  end
  serveLine(key)
  return read and 1 or 0
end

local function inspect(key)
  if not key.holder then
    return 0
  end
  local _, places = key.line:gsub(' ', ' ')
  local reply = { key.holder == SHARED and 1 or 0, call('PTTL', key.lock), places }
  if key.holder == SHARED then
    for _, field in ipairs(call('HKEYS', key.ledger)) do
      reply[#reply + 1] = #reply < 103 and field:match('^r:(%S+)$') or nil
    end
  elseif key.holder ~= RESTING and type(key.holder) == 'string' then
    reply[4] = key.holder
  end
  return reply
end

local function onOpenKey(operation)
  return function(lock, ledger, verb, owner, millis, permits, ask)
    local key = open(lock, ledger)
    local reply = operation(key, verb, owner, tonumber(millis), tonumber(permits), ask)
    save(key)
    return reply
  end
end

return {
  acquire = onOpenKey(acquire), renewReader = onOpenKey(renewReader), leave = onOpenKey(leave),
  inspect = onOpenKey(inspect), serveLine = onOpenKey(serveLine),
}
