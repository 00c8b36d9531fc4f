-- Tells which server a connection has reached. It writes nothing.
--
-- KEYS   as for roll.lua
-- ARGV   a node's name
-- Reply  the roll's epoch, the number of that node's last heartbeat, and the server's name

--#include server.lua

local ROLL, node = KEYS[2], ARGV[1]
local epoch, lastBeat = unpack(redis.call('HMGET', ROLL, 'epoch', 'n:' .. node))
return { epoch or '', (lastBeat or ''):match('^%d+ (%d+)') or '0', serverName('') }
