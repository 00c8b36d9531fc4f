-- Runs a batch of lock operations. Each succeeds or fails alone, and is safe to repeat.
-- Stored format: version 2, which nodes that write version 1 can share.
--
-- KEYS   the fence counter; the roll, or in Cluster the slot's record of held keys; each
--        operation's lock key; then each operation's ledger
-- ARGV   "<epoch> <open> <check> <beats> <evicts> <skew> <least counter> <least fence> <latest time>
--        <void epochs>", all as the node knows them from the roll. check is "none", "roll" or
--        "server". A clock beyond the latest time has jumped, and may have expired keys early
--        Then for each operation: "<verb> <millis> <permits, 0 if exclusive> <number>", and the
--        holder's value, "<owner> <epoch> <fence>", which survival.lua explains
--        The number counts an acquire's asks. Otherwise it is 0, or asks to put the hold back first
--        and is the fence counter at the hold's last confirmation
-- Reply  the error FORGOT if the roll is not as the node read it. Otherwise an element for each
--        operation, an error's text if it failed; and then the fence counter, or -1 if none needs it
--
--   acquire:TRY      take the key for millis                      the fence, or {holder} if busy
--   acquire:WAIT     the same; if busy, keep a place in line      the fence, or {holder} if busy
--   acquire:FOLLOW   as TRY, but join shared holders past the line
--   renew            let the owner's hold last millis from now    1, or 0 if it has none
--   release          end its hold or place; keep the key millis   1, or 0 if it had no hold
--   release_and_bar  the same, and refuse the owner's late asks   as release
--   inspect          who has the key                              0, or {shared, ttl, line, owner...}
--   evict            delete the key, whoever has it               1, or 0 if it was free
--   prune            drop expired keys from the record            0
--
-- This file has the short ways for an exclusive lock that nobody waits for. The included files
-- have the general ones.

local FENCE, ROLL = KEYS[1], KEYS[2]
local COUNT = (#KEYS - 2) / 2
local EPOCH, OPEN, CHECK, BEATS, EVICTS, SKEW, LEAST_COUNTER, LEAST_FENCE, LATEST, VOID =
  ARGV[1]:match('^(%S+) (%d) (%a+) (%d+) (%d) (%d+) (%d+) (%d+) (%d+) (.*)')
OPEN, EVICTS = OPEN == '1', EVICTS == '1'
local FORGOT = 'FORGOT Redis may have lost locks, and the nodes are putting them back'
local call = redis.call
local mayPutBack, current, micros, firstFence, general = not OPEN

if CHECK == 'roll' and OPEN then
  if call('HGET', ROLL, 'epoch') ~= EPOCH then
    return redis.error_reply(FORGOT)
  end
elseif CHECK ~= 'none' then
  local roll = call('HMGET', ROLL, 'epoch', 'beats', 'open', 'server')
  if roll[1] ~= EPOCH or tonumber(roll[2]) < tonumber(BEATS) then
    return redis.error_reply(FORGOT)
  elseif CHECK == 'server' then
--#include server.lua
    if not isSameServer(serverName(info('replication')), roll[4]) then
      return redis.error_reply(FORGOT)
    end
  end
  mayPutBack = mayPutBack and roll[3] == '0'
end

-- In Cluster, each round ends with such a call, which only checks the roll.
if COUNT == 0 then
  return { -1 }
end

-- Most batches meet no ledger at all, which one call shows. If it fails, each operation says why.
local anyLedger = redis.pcall('EXISTS', unpack(KEYS, COUNT + 3)) ~= 0

-- Lua's own conversion keeps only 14 digits.
local function digits(number)
  return string.format('%.0f', number)
end

-- Whatever finds a key missing asks for the time first, and so fails if the clock has jumped.
local function nowMicros()
  if not micros then
    local time = call('TIME')
    local shown = time[1] * 1000000 + time[2]
    if shown > tonumber(LATEST) then
      error({ err = FORGOT })
    end
    micros = shown
  end
  return micros
end

-- One fence for each operation, reserved for the whole batch when the first is needed. A put-back
-- relies on the counter, which therefore must not rise on data that has been lost.
local function fence()
  if not firstFence then
    if not OPEN then
      error({ err = FORGOT })
    end
    local first = math.max(nowMicros() + SKEW, tonumber(LEAST_FENCE))
    local last = tonumber(call('SET', FENCE, digits(first + COUNT - 1), 'GET')) or 0
    if last < tonumber(LEAST_COUNTER) then
      call('SET', FENCE, digits(last))
      error({ err = 'NOCOUNTER Redis may have lost the fence counter' })
    elseif last >= first then
      first = last + 1
      call('SET', FENCE, digits(first + COUNT - 1))
    end
    firstFence = first
  end
  return firstFence + current - 1
end

local function record(lock, millis, cap, value)
  call('HSET', ROLL, 'k:' .. lock, string.format('%.0f %d ', nowMicros() / 1000 + millis + 1, cap) .. value)
end

-- Redis defines a script's functions anew at each call, so these wait until they are needed.
local function inGeneral()
  general = general or (function()
--#include ledger.lua
--#include survival.lua
--#include operations.lua
  end)()
  return general
end

-- Returns nothing where the short way does not apply.
local function runShort(lock, ledger, verb, value, millis)
  if verb == 'renew' then
    if redis.pcall('GET', lock) == value then
      call('PEXPIRE', lock, millis)
      if EVICTS then
        record(lock, millis, 1, value)
      end
      return 1
    end
  elseif anyLedger and call('EXISTS', ledger) == 1 then
    return
  elseif verb == 'release' then
    if millis == '0' and redis.pcall('GET', lock) == value then
      call('DEL', lock)
      if EVICTS then
        call('HDEL', ROLL, 'k:' .. lock)
      end
      return 1
    end
  elseif verb == 'acquire:TRY' or verb == 'acquire:WAIT' then
    local token = fence()
    if not (EVICTS and call('HEXISTS', ROLL, 'k:' .. lock) == 1)
      and call('SET', lock, value, 'NX', 'PX', millis) then
      if EVICTS then
        record(lock, millis, 1, value)
      end
      return token
    end
  end
end

local function run(lock, ledger, value, verb, millis, permits, number)
  local reply = permits == '0' and runShort(lock, ledger, verb, value, millis)
  if not reply then
    anyLedger = true
    reply = inGeneral().run(lock, ledger, verb, value, tonumber(millis), tonumber(permits), number)
  end
  return reply
end

local replies, parsed, needsCounter = {}, {}, false
for i = 1, COUNT do
  current = i
  local request = ARGV[2 * i]
  if not parsed[request] then
    parsed[request] = { request:match('^(%S+) (%d+) (%d+) (%d+)$') }
    needsCounter = needsCounter or (request ~= 'release 0 0 0' and request ~= 'prune 0 0 0')
  end
  local ok, reply = pcall(run, KEYS[2 + i], KEYS[2 + COUNT + i], ARGV[2 * i + 1], unpack(parsed[request]))
  needsCounter = needsCounter or not ok
  replies[i] = ok and reply or tostring(type(reply) == 'table' and reply.err or reply)
end
-- In Cluster the nodes prune each slot's record in turn, so that none needs a field for this.
if EVICTS and firstFence and CHECK ~= 'none' and (tonumber(call('HGET', ROLL, 'pruneAt')) or 0) < micros then
  inGeneral().pruneRecord()
end
replies[COUNT + 1] = firstFence and firstFence + COUNT - 1
  or needsCounter and (tonumber(redis.pcall('GET', FENCE)) or 0) or -1
return replies
