-- The part of locks.lua that keeps the holders and the line of a key that is contended or shared.
--
-- Keys      one operation's lock key and ledger key
-- Uses      locks.lua's OPEN, VOID_EPOCHS, nowMicros and fence
-- Defines   read and save, and the changes to holders and the line that lie between them
--
-- The lock key is a string: a holder's value, SHARED or RESTING. A stamp is what follows the owner
-- in that value, " <epoch> <fence>"; nodes that write format 1 have none.
--
-- The ledger key is a hash that exists only while it has one of these entries:
--
--   w:<owner>  a place in line    "<expiry> <permits> <millis> <ask><stamp>"
--   r:<owner>  a shared holder    "<expiry> <permits><stamp>"
--   b:<owner>  a barred owner     "<expiry>"
--   summary    "<sweepAt> <keepUntil> <readers> <cap> <readUntil> <line>"
--                sweepAt    when to look for expired entries
--                keepUntil  when the last entry expires
--                readers    how many shared holders there are
--                cap        the fewest permits that one of them allows
--                readUntil  when the last of them expires. Only nodes of 0.2.0 read it
--                line       the waiting owners in arrival order, each followed by a space
--   epoch      the last epoch in which void readers were dropped
--
-- A waiter that is given the key is told on the channel "distlock:<node>", where an owner value is
-- "<node>:<id>". The message is "<id> <ask> <fence> <lock key>".

local SHARED, RESTING = 'distlock:shared', 'distlock:resting'
local UNLIMITED = 2147483647

-- This entry stands for the readers of an evicted ledger key. Nobody knows how many there were, so
-- it counts as many, and no new reader can exceed the permits.
local FORGOTTEN, MANY = 'r:forgotten readers', 1000000000
local PLACE_MILLIS, BAR_MILLIS, SWEEP_GAP_MILLIS = $PLACE_MILLIS, 30000, 100
local format = string.format

local function now()
  return math.floor(nowMicros() / 1000)
end

local function stampOf(value)
  return type(value) == 'string' and value:match('^%d+@%S+:%x+:%d+( [%d-]+ %d+)$')
end

-- Returns whether the stamp names an earlier epoch, and so has only come back with old data.
local function isVoid(stamp)
  local epoch = OPEN and stamp and stamp:match('%S+')
  return epoch and VOID_EPOCHS:find(',' .. epoch .. ',', 1, true)
end

-- The ledger key ------------------------------------------------------------------------------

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

-- Drops what has expired, and readers that are void or whose key has gone; then counts again.
local function sweep(key)
  local entries, waiting = call('HGETALL', key.ledger), {}
  local hadReaders, soonest = key.readers > 0, now() + BAR_MILLIS
  key.readers, key.cap, key.changed = 0, UNLIMITED, true
  for i = 1, #entries, 2 do
    local kind, owner = entries[i]:match('^(.):(.*)')
    if kind then
      local expiry, permits, rest = entries[i + 1]:match('^(%d+) ?(%d*)(.*)')
      if tonumber(expiry) < now() or (kind == 'r' and (key.holder ~= SHARED or isVoid(rest))) then
        call('HDEL', key.ledger, entries[i])
      else
        soonest = math.min(soonest, tonumber(expiry))
        if kind == 'r' then
          key.readers = key.readers + (entries[i] == FORGOTTEN and MANY or 1)
          key.cap = math.min(key.cap, tonumber(permits))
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

-- Decodes a key. Its holder is the lock key's value, or false if it is free. A lock key of another
-- type gives an error table, which counts as taken, and by none of our owners.
local function read(lock, ledger)
  local summary, sweptIn = unpack(call('HMGET', ledger, 'summary', 'epoch'))
  summary = summary or format('%.0f 0 0 %d 0 ', now() + BAR_MILLIS, UNLIMITED)
  local sweepAt, keepUntil, readers, cap, readUntil, line =
    summary:match('^(%d+) (%d+) (%d+) (%d+) (%d+) (.*)')
  return {
    lock = lock, ledger = ledger, holder = redis.pcall('GET', lock), line = line, changed = false,
    sweptIn = sweptIn,
    sweepAt = tonumber(sweepAt), keepUntil = tonumber(keepUntil),
    readers = tonumber(readers), cap = tonumber(cap), readUntil = tonumber(readUntil),
  }
end

-- Encodes the summary, or lets the ledger key go once it has no entries.
local function save(key)
  if not key.changed then
    return
  end
  if key.line == '' and key.readers == 0 then
    call('HDEL', key.ledger, 'summary', 'epoch')
    if call('EXISTS', key.ledger) == 0 then
      return
    end
  end
  call('HSET', key.ledger, 'summary', format('%.0f %.0f %d %d %.0f ',
    key.sweepAt, key.keepUntil, key.readers, key.cap, key.readUntil) .. key.line)
  call('PEXPIRE', key.ledger, digits(key.keepUntil - now() + 1))
end

-- Holders -------------------------------------------------------------------------------------

-- The lock key must last as long as its last reader. That is taken from its time to live, because
-- the ledger key's instants go wrong when the slot moves to a server with another clock.
local function putReader(key, holder, millis)
  local left = math.max(call('PTTL', key.lock), millis)
  key.readUntil = now() + left
  -- First: out of memory, Redis allows PEXPIRE, and lets a script go on once it has written.
  call('PEXPIRE', key.lock, digits(left))
  put(key, 'r:' .. holder.owner, now() + millis, format(' %d', holder.permits) .. holder.stamp)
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

local function enter(key, holder, millis)
  if not key.holder then
    key.holder = holder.permits == 0 and holder.owner .. holder.stamp or SHARED
    call('SET', key.lock, key.holder, 'NX', 'PX', digits(millis))
  end
  if holder.permits > 0 then
    key.readers, key.cap = key.readers + 1, math.min(key.cap, holder.permits)
    putReader(key, holder, millis)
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
  while OPEN and key.line ~= '' and (not key.holder or key.holder == SHARED) do
    local owner = key.line:match('^%S+')
    local place = call('HGET', key.ledger, 'w:' .. owner) or '0 0 0 0'
    local expiry, permits, millis, ask, stamp = place:match('^(%d+) (%d+) (%d+) (%d+)(.*)')
    local left = tonumber(expiry) - now()
    if left > 0 and not isVoid(stamp) then
      if not hasRoom(key, tonumber(permits)) then
        return
      end
      local node, id = owner:match('^(.*):(%d+)$')
      local message = id .. ' ' .. ask .. ' ' .. digits(fence()) .. ' ' .. key.lock
      local holder = { owner = owner, stamp = stamp, permits = tonumber(permits) }
      enter(key, holder, math.min(left, PLACE_MILLIS, tonumber(millis)))
      redis.pcall('PUBLISH', 'distlock:' .. node, message) -- if denied, the next ask finds out
    end
    remove(key, 'w:' .. owner)
    leaveLine(key, owner)
  end
end
