-- Runs a batch of lock operations. Each succeeds or fails alone, and is safe to repeat.
-- Stored format: version 1. Nodes of different releases share these keys.
--
-- KEYS   the fence counter; each operation's lock key; then each operation's ledger
-- ARGV   for each operation: "<verb> <millis> <permits, 0 if exclusive> <ask>", and the owner
-- Reply  one element for each operation: an error's text if it failed, otherwise
--
--   acquire          take the key for millis                      the fence, or 0 if busy
--   acquire_or_wait  the same; if busy, keep a place in line      the fence, or 0 if busy
--   renew            let the owner's hold last millis from now    1, or 0 if it has none
--   release          end its hold or place; keep the key millis   1, or 0 if it had no hold
--   release_and_bar  the same, and refuse the owner's late asks   as release
--   inspect          who has the key                              0, or {shared, ttl, line, owner...}
--   evict            delete the key, whoever has it               1, or 0 if it was free
--
-- The lock key is a string: an owner value, "distlock:shared" or RESTING. ledger.lua describes the
-- ledger, which an exclusive lock does without until someone has to wait.

local FENCE = KEYS[1]
local COUNT = (#KEYS - 1) / 2
local RESTING = 'distlock:resting'

local call = redis.call
local current, micros, firstFence, ledgerOperations

-- Most batches meet no ledger at all, which one call shows. If it fails, each operation says why.
local anyLedger = redis.pcall('EXISTS', unpack(KEYS, COUNT + 2)) ~= 0

-- Lua's own conversion keeps only 14 digits.
local function digits(number)
  return string.format('%.0f', number)
end

local function nowMicros()
  if not micros then
    local time = call('TIME')
    micros = time[1] * 1000000 + time[2]
  end
  return micros
end

-- One fence for each operation, reserved for the whole batch when the first is needed.
local function fence()
  if not firstFence then
    local first = nowMicros()
    local last = tonumber(call('SET', FENCE, digits(first + COUNT - 1), 'GET'))
    if last and last >= first then
      first = last + 1
      call('SET', FENCE, digits(first + COUNT - 1))
    end
    firstFence = first
  end
  return firstFence + current - 1
end

-- A key of another type reads as an error table: taken, and by none of our owners.
local function holderOf(lock)
  return redis.pcall('GET', lock)
end

-- Redis defines a script's functions anew at each call, so these wait until they are needed.
local function withLedger()
  ledgerOperations = ledgerOperations or (function()
--#include ledger.lua
  end)()
  anyLedger = true
  return ledgerOperations
end

local function acquire(lock, ledger, verb, owner, millis, permits, ask)
  if permits == '0' and not (anyLedger and call('EXISTS', ledger) == 1) then
    local token = fence()
    if call('SET', lock, owner, 'NX', 'PX', millis) then
      return token
    end
  end
  return withLedger().acquire(lock, ledger, verb, owner, millis, permits, ask)
end

local function renew(lock, ledger, verb, owner, millis, permits)
  if permits ~= '0' then
    return withLedger().renewReader(lock, ledger, verb, owner, millis, permits)
  end
  return holderOf(lock) == owner and call('PEXPIRE', lock, millis) or 0
end

local function release(lock, ledger, verb, owner, millis, permits)
  local held = permits == '0' and holderOf(lock) == owner
  if held and millis == '0' then
    call('DEL', lock)
  elseif held then
    call('PEXPIRE', lock, millis) -- first: once it has written, a script may exceed maxmemory
    call('SET', lock, RESTING, 'KEEPTTL')
  end
  if verb == 'release_and_bar' or permits ~= '0' or (anyLedger and call('EXISTS', ledger) == 1) then
    held = withLedger().leave(lock, ledger, verb, owner, millis, permits) == 1 or held
  end
  return held and 1 or 0
end

local function run(lock, ledger, verb, owner, millis, permits, ask)
  if verb == 'acquire' or verb == 'acquire_or_wait' then
    return acquire(lock, ledger, verb, owner, millis, permits, ask)
  elseif verb == 'inspect' then
    return withLedger().inspect(lock, ledger, verb, owner, millis, permits, ask)
  elseif verb == 'evict' then
    local deleted = call('DEL', lock)
    withLedger().serveLine(lock, ledger, verb, owner, millis, permits, ask)
    return deleted
  end
  local held = (verb == 'renew' and renew or release)(lock, ledger, verb, owner, millis, permits, ask)
  -- A replica must not answer "not yours". This deletes nothing, but there it fails as a write.
  return held == 1 and 1 or call('HDEL', ledger, '')
end

local replies, parsed = {}, {}
for i = 1, COUNT do
  current = i
  local lock, ledger = KEYS[1 + i], KEYS[1 + COUNT + i]
  local request, owner = ARGV[2 * i - 1], ARGV[2 * i]
  parsed[request] = parsed[request] or { request:match('^(%S+) (%d+) (%d+) (%d+)$') }
  local verb, millis, permits, ask = unpack(parsed[request])
  local ok, reply = pcall(run, lock, ledger, verb, owner, millis, permits, ask)
  replies[i] = ok and reply or tostring(type(reply) == 'table' and reply.err or reply)
end
return replies
