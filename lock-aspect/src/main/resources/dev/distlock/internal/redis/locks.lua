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
-- have the general ones. Redis defines a script's functions anew at each call, which would be a
-- quarter of a lone operation's cost. So few are defined before they are needed.

local FENCE, ROLL = KEYS[1], KEYS[2]
local COUNT = (#KEYS - 2) / 2
local EPOCH, OPEN, CHECK, BEATS, EVICTS, SKEW, LEAST_COUNTER, LEAST_FENCE, LATEST, VOID =
  ARGV[1]:match('^(%S+) (%d) (%a+) (%d+) (%d) (%d+) (%d+) (%d+) (%d+) (.*)')
OPEN, EVICTS = OPEN == '1', EVICTS == '1'
local FORGOT = 'FORGOT Redis may have lost locks, and the nodes are putting them back'
local call, try = redis.call, redis.pcall
local mayPutBack, current, micros, firstFence = not OPEN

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
local anyLedger = try('EXISTS', unpack(KEYS, COUNT + 3)) ~= 0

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

-- Notes for how long a key is held, as survival.lua describes; 0 once it is free.
local record = EVICTS and function(lock, millis, cap, value)
  if millis == 0 then
    return call('HDEL', ROLL, 'k:' .. lock)
  end
  call('HSET', ROLL, 'k:' .. lock, string.format('%.0f %d ', nowMicros() / 1000 + millis + 1, cap) .. value)
end

local replies, needsCounter = {}, false
local request, verb, millis, permits, number, runInGeneral
for i = 1, COUNT do
  current = i
  if ARGV[2 * i] ~= request then
    request = ARGV[2 * i]
    verb, millis, permits, number = request:match('^(%S+) (%d+) (%d+) (%d+)$')
  end
  local lock, ledger, value = KEYS[2 + i], KEYS[2 + COUNT + i], ARGV[2 * i + 1]

  -- A short way gives no reply if it meets anything unusual, or an error.
  local ok, reply = true, false
  if permits == '0' and verb == 'renew' then
    reply = try('GET', lock) == value and try('PEXPIRE', lock, millis) == 1 and 1
  elseif permits ~= '0' or (anyLedger and try('EXISTS', ledger) ~= 0) then
    reply = false
  elseif request == 'release 0 0 0' then
    reply = try('GET', lock) == value and try('DEL', lock) == 1 and 1
  elseif verb == 'acquire:TRY' or verb == 'acquire:WAIT' then
    ok, reply = pcall(fence)
    if ok then
      local unrecorded = not EVICTS or try('HEXISTS', ROLL, 'k:' .. lock) == 0
      local set = unrecorded and try('SET', lock, value, 'NX', 'PX', millis)
      reply = set and not set.err and reply
    end
  end

  if not reply then
    if not runInGeneral then
--#include ledger.lua
--#include survival.lua
--#include operations.lua
      runInGeneral, anyLedger = run, true
    end
    ok, reply = pcall(runInGeneral, lock, ledger, verb, value, tonumber(millis), tonumber(permits), number)
  elseif ok and EVICTS then
    local recorded, failure = pcall(record, lock, tonumber(millis), 1, value)
    ok, reply = recorded, recorded and reply or failure
  end
  needsCounter = needsCounter or not ok or (request ~= 'release 0 0 0' and verb ~= 'prune')
  replies[i] = ok and reply or tostring(type(reply) == 'table' and reply.err or reply)
end
replies[COUNT + 1] = firstFence and firstFence + COUNT - 1
  or needsCounter and (tonumber(try('GET', FENCE)) or 0) or -1
return replies
