-- The part of locks.lua that runs any operation on any key. A holder is {owner, stamp, permits}.

-- Returns the stamp of the owner's hold, empty if it has none; or nothing if there is no hold.
local function findHold(key, holder)
  if holder.permits > 0 then
    local entry = key.holder == SHARED and call('HGET', key.ledger, 'r:' .. holder.owner)
    return entry and entry:match('^%d+ %d+(.*)')
  end
  local stamp = key.holder == holder.owner .. holder.stamp and holder.stamp or stampOf(key.holder) or ''
  return key.holder == holder.owner .. stamp and stamp
end

-- A late message must not set a hold's epoch back, which could make it void.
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
    error(key.holder)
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
    return { (key.holder or ''):sub(1, 400) }
  end
  return fence()
end

-- A release that failed for want of a counter would be sent again, and be told "not yours". So
-- without one, the line is left to the next ask.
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

local function renewOrRelease(key, holder, verb, millis, counter)
  local stamp = findHold(key, holder)
  if not stamp and counter > 0 and mayPutBack then
    putBack(key, holder, millis, counter)
    stamp = findHold(key, holder)
  end
  if not stamp and holder.permits > 0 and call('HEXISTS', key.ledger, FORGOTTEN) == 1 then
    enter(key, holder, math.max(millis, SWEEP_GAP_MILLIS))
    stamp = holder.stamp
  end
  if verb ~= 'renew' then
    release(key, holder, stamp, millis, verb == 'release_and_bar')
  elseif stamp then
    prolong(key, holder, stamp, millis)
  end
  -- A replica must not answer "not yours". This deletes nothing, but there it fails as a write.
  return stamp and 1 or call('HDEL', key.ledger, '')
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

local function run(lock, ledger, verb, value, millis, permits, number)
  if verb == 'prune' then
    return pruneRecord()
  end
  local key, reply = read(lock, ledger)
  if EVICTS then
    undoEviction(key)
  end
  if key.sweepAt < now() or (key.readers > 0 and key.holder ~= SHARED) then
    sweep(key)
  end
  if OPEN and VOID ~= '' then
    dropVoidHolders(key)
  end
  local owner, stamp = value:match('^(%S*)(.*)')
  local holder = { owner = owner, stamp = stamp, permits = permits }
  if verb == 'inspect' then
    reply = inspect(key)
  elseif verb == 'evict' then
    reply = evict(key)
  elseif verb:sub(1, 7) == 'acquire' then
    reply = acquire(key, holder, verb, millis, number)
  else
    reply = renewOrRelease(key, holder, verb, millis, tonumber(number))
  end
  save(key)
  if EVICTS then
    updateRecord(key)
  end
  return reply
end
