-- The part of roll.lua that finds the commands which locks need, and this server refuses.
--
-- Keys     one that never exists, so that trying a command changes nothing
-- Defines  findRefusedCommands
--
-- Most servers do not say which command of a script they refused, so each is tried alone. INFO and
-- PUBLISH are not tried, as locks work without them.

-- Other errors may pass, as on a replica or with full memory, and must not stop an application's start.
local function isRefusal(words)
  for _, pattern in ipairs({
    "can't run this command", 'no permissions to run', -- an ACL
    'unknown %a* ?command', 'unsupported command', 'not allowed from script',
    'syntax error', -- an option that the server is too old for
  }) do
    if words:lower():find(pattern) then
      return true
    end
  end
  return false
end

-- Returns an error's text that names the refused commands, or nothing if there are none.
local function findRefusedCommands(absent)
  local refused, firstWords = {}, nil
  local function try(command, ...)
    local reply = redis.pcall(command, ...)
    if type(reply) == 'table' and reply.err and isRefusal(reply.err) then
      refused[#refused + 1] = command
      firstWords = firstWords or reply.err
    end
  end

  try('HDEL', absent, '') -- first, as it lets the script write when memory is full
  try('TIME')
  try('GET', absent)
  try('SET', absent, '', 'XX', 'GET')
  try('DEL', absent)
  try('EXISTS', absent)
  try('PTTL', absent)
  try('PEXPIRE', absent, '1')
  try('HGET', absent, '')
  try('HMGET', absent, '')
  try('HGETALL', absent)
  try('HKEYS', absent)
  try('HEXISTS', absent, '')
  -- This one does write, so it is tried only where the key can be deleted again.
  if #refused == 0 then
    try('HSET', absent, '', '')
    try('DEL', absent)
  end
  return firstWords and 'NOCOMMAND ' .. table.concat(refused, ', ') .. ' cannot run in a script: ' .. firstWords
end
