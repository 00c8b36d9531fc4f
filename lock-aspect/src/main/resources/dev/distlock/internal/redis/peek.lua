-- Tells which server a connection has reached. It writes nothing.
--
-- KEYS   as for roll.lua
-- ARGV   a node's name
-- Reply  the roll's epoch, the number of that node's last heartbeat, and the server's name

--#include server.lua

local found = redis.call('HMGET', KEYS[2], 'epoch', 'n:' .. ARGV[1])
return { found[1] or '', (found[2] or ''):match('^%d+ (%d+)') or '0', serverName('') }
