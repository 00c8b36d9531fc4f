-- The part of locks.lua that runs any operation on any key.
--
-- Argument  one operation, {verb, millis, permits, number, lock, ledger, value}
-- Reply     that of its verb. locks.lua describes both
-- Uses      ledger.lua and survival.lua
-- Defines   runOnAnyKey, which reads the key, decides the operation and saves the key
--
-- Below, `key` is what ledger.lua's read returns, and `holder` is {owner, stamp, permits}.

local MAX_VALUE_SHOWN, MAX_OWNERS_SHOWN = 400, 100

-- Returns the stamp of the owner's hold, empty if it has none; or nothing if there is no hold.
local function findHold(key, holder)
  if holder.permits > 0 then
    local entry = key.holder == SHARED and call('HGET', key.ledger, 'r:' .. holder.owner)
    return entry and entry:match('^%d+ %d+(.*)')
  end
  local stamp = key.holder == holder.owner .. holder.stamp and holder.stamp or stampOf(key.holder) or ''
  return key.holder == holder.owner .. stamp and stamp
end

-- Returns the stamp that a confirmed hold is to have. A late message must not set the hold's epoch
-- back, which could make it void.
local function restamp(old, new)
  local was, is = old:match('%S+'), new:match('%S+')
  if not was or was == is or is == '-' then
    return new
  end
  local later = was ~= '-' and tonumber(is:match('^%d+')) > tonumber(was:match('^%d+'))
  return later and new or ' - ' .. new:match('%d+$')
end

local function prolong(key, holder, stamp, millis)
  holder.stamp = restamp(stamp, holder.stamp)
  if holder.permits > 0 then
    return putReader(key, holder, millis)
  end
  call('PEXPIRE', key.lock, digits(millis))
  if holder.stamp ~= stamp then
    key.holder = holder.owner .. holder.stamp
    call('SET', key.lock, key.holder, 'KEEPTTL')
  end
end

local function acquire(key, holder, verb, millis, ask)
  if type(key.holder) == 'table' then
    error(key.holder) -- the key has another type
  elseif not OPEN then
    error({ err = FORGOT })
  end
  local owner = holder.owner
  local barred, place = unpack(call('HMGET', key.ledger, 'b:' .. owner, 'w:' .. owner))
  if barred then
    return { '' }
  end
  serveLine(key)
  local stamp = findHold(key, holder)
  if stamp then
    -- Never shorter: this may be a late copy of an ask.
    prolong(key, holder, stamp, holder.permits > 0 and millis or math.max(millis, call('PTTL', key.lock)))
  elseif (key.line == '' or (verb == 'acquire:FOLLOW' and key.holder == SHARED))
    and hasRoom(key, holder.permits) then
    fence() -- before the key is taken, in case it fails
    enter(key, holder, millis)
  else
    if verb == 'acquire:WAIT' then
      local terms = format(' %d %.0f ', holder.permits, millis) .. ask .. holder.stamp
      put(key, 'w:' .. owner, now() + PLACE_MILLIS, terms)
      if not (place and key.line:find(owner .. ' ', 1, true)) then
        key.line = key.line .. owner .. ' '
      end
    end
    return { (key.holder or ''):sub(1, MAX_VALUE_SHOWN) }
  end
  return fence()
end

-- Grants a freed key to the line. A grant needs a fence, and fails if the counter is lost. The
-- release would then be sent again, and be told "not yours". So the line is left to the next ask.
local function passOn(key)
  local least = tonumber(LEAST_COUNTER)
  if key.line ~= '' and (least == 0 or (tonumber(call('GET', FENCE)) or 0) >= least) then
    serveLine(key)
  end
end

local function release(key, holder, held, keepMillis, bars)
  if not held then
    if remove(key, 'w:' .. holder.owner) then
      leaveLine(key, holder.owner)
    end
  elseif holder.permits > 0 then
    remove(key, 'r:' .. holder.owner)
    if keepMillis > 0 then
      putReader(key, { owner = holder.owner .. ' ' .. RESTING, stamp = '', permits = holder.permits }, keepMillis)
    else
      key.readers = key.readers - 1
      closeIfNoReaders(key)
    end
  elseif keepMillis > 0 then
    call('PEXPIRE', key.lock, digits(keepMillis)) -- first, in case memory is full
    key.holder = RESTING
    call('SET', key.lock, RESTING, 'KEEPTTL')
  else
    vacate(key)
  end
  if bars then
    put(key, 'b:' .. holder.owner, now() + BAR_MILLIS, '')
  end
  passOn(key)
end

local function renewOrRelease(key, holder, verb, millis, confirmedCounter)
  local stamp = findHold(key, holder)
  if not stamp and confirmedCounter > 0 and mayRestore then
    restore(key, holder, millis, confirmedCounter)
    stamp = findHold(key, holder)
  end
  -- After an eviction nobody knows who the readers were, so whoever says it was one is believed.
  if not stamp and holder.permits > 0 and call('HEXISTS', key.ledger, FORGOTTEN) == 1 then
    enter(key, holder, math.max(millis, SWEEP_GAP_MILLIS))
    stamp = holder.stamp
  end
  if verb ~= 'renew' then
    release(key, holder, stamp, millis, verb == 'release_and_bar')
  elseif stamp then
    prolong(key, holder, stamp, millis)
  end
  if stamp then
    return 1
  end
  -- A replica must not answer "not yours". This deletes nothing, but there it fails as a write.
  call('HDEL', key.ledger, '')
  return 0
end

local function inspect(key)
  if not key.holder then
    return 0
  end
  local _, places = key.line:gsub(' ', ' ')
  local reply = { key.holder == SHARED and 1 or 0, call('PTTL', key.lock), places }
  if key.holder == SHARED then
    for _, field in ipairs(call('HKEYS', key.ledger)) do
      reply[#reply + 1] = #reply < 3 + MAX_OWNERS_SHOWN and field:match('^r:(%S+)$') or nil
    end
  elseif key.holder ~= RESTING and type(key.holder) == 'string' then
    reply[4] = key.holder:sub(1, -1 - #(stampOf(key.holder) or ''))
  end
  return reply
end

local function evict(key)
  local taken = key.holder and 1 or 0
  vacate(key)
  passOn(key)
  return taken
end

-- Reads the key, and corrects it for eviction, expiry and earlier epochs.
local function readCurrent(lock, ledger)
  local key = read(lock, ledger)
  if EVICTS then
    undoEviction(key)
  end
  if key.sweepAt < now() or (key.readers > 0 and key.holder ~= SHARED) then
    sweep(key)
  end
  if OPEN and VOID_EPOCHS ~= '' then
    dropVoidHolders(key)
  end
  return key
end

local function decide(key, holder, operation)
  local verb, millis = operation.verb, operation.millis
  if verb == 'inspect' then
    return inspect(key)
  elseif verb == 'evict' then
    return evict(key)
  elseif verb:sub(1, 7) == 'acquire' then
    return acquire(key, holder, verb, millis, operation.number)
  end
  return renewOrRelease(key, holder, verb, millis, tonumber(operation.number))
end

local function runOnAnyKey(operation)
  if operation.verb == 'prune' then
    return pruneRecord()
  end
  local key = readCurrent(operation.lock, operation.ledger)
  local owner, stamp = operation.value:match('^(%S*)(.*)')
  local reply = decide(key, { owner = owner, stamp = stamp, permits = operation.permits }, operation)
  save(key)
  if EVICTS then
    updateRecord(key)
  end
  return reply
end
