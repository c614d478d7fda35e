-- The requests of server.go that Redis must run atomically. ARGV[1] names one. Times are in
-- microseconds, which Lua's numbers hold exactly but tostring does not.
local clock = redis.call('TIME')
local now = clock[1] * 1000000 + clock[2]
local record, seen, entries = KEYS[1], KEYS[2], KEYS[3]
local parameters = 14 -- how much of ARGV a request is called with; apply reads on from there
local requests = {}

local function whole(number) return string.format('%.0f', number) end
local function deadline(ttl) return ttl == '0' and '0' or whole(now + ttl * 1000) end

function requests.read()
  local r = redis.call('HMGET', record, 'token', 'serial', 'state', 'credentials')
  return {r[1] or '0', r[2] or '0', r[3] or '', r[4] or ''}
end

function requests.entries(known, prefix)
  local r = redis.call('HMGET', record, 'token', 'serial', 'stamp', 'evicted')
  local reply = {r[1] or '0', r[2] or '0', r[3] or '', r[4] or '0'}
  if reply[3] == known then return reply end
  for _, name in ipairs(redis.call('HKEYS', entries)) do
    if string.sub(name, 1, #prefix) == prefix then
      reply[#reply + 1] = name
      reply[#reply + 1] = redis.call('HGET', entries, name)
    end
  end
  return reply
end

function requests.acquire(node, ttl, create)
  local token, holder, expires = unpack(redis.call('HMGET', record, 'token', 'node', 'expires'))
  if not token and create == '0' then return {'behind', '', '0', '0', '', ''} end
  if token and tonumber(expires) > now then return {'taken', holder, token, '0', '', ''} end
  token = whole(math.max((token or 0) + 1, now))
  redis.call('HSET', record, 'token', token, 'serial', 0, 'node', node, 'expires', deadline(ttl))
  return {'accepted', node, unpack(requests.read())}
end

local function add(sightings)
  local step = 16 * 500 -- unpack takes a few thousand values at most
  for first = 1, #sightings, step do
    local args = {}
    for i = first, math.min(first + step - 1, #sightings), 16 do
      local id, at = struct.unpack('>c12I4', sightings, i)
      args[#args + 1] = at
      args[#args + 1] = id
    end
    redis.call('ZADD', seen, 'GT', unpack(args))
  end
end

-- trim drops the oldest ids, and returns how many of them were still needed, and the last date of those.
local function trim(before, budget, limit)
  local stale = redis.call('ZCOUNT', seen, '-inf', '(' .. before)
  local drop = math.max(math.min(stale, tonumber(budget)), redis.call('ZCARD', seen) - limit)
  local through = drop > stale and redis.call('ZRANGE', seen, drop - 1, drop - 1, 'WITHSCORES')[2] or 0
  if drop > 0 then redis.call('ZREMRANGEBYRANK', seen, 0, drop - 1) end
  return math.max(drop - stale, 0), tonumber(through)
end

-- raise_evicted keeps the greatest date that it is given.
local function raise_evicted(through)
  if through > 0 and through > tonumber(redis.call('HGET', record, 'evicted') or 0) then
    redis.call('HSET', record, 'evicted', whole(through))
  end
end

-- change_entries reads the rest of ARGV in threes: a name, whether it is kept, and its value.
local function change_entries(first)
  for i = first, #ARGV, 3 do
    if ARGV[i + 1] == '1' then redis.call('HSET', entries, ARGV[i], ARGV[i + 2]) else redis.call('HDEL', entries, ARGV[i]) end
  end
end

-- After the parameters come as many names and values for the record as fields says, and then the entries.
-- Redis checks its memory limit at a script's first write only, and lets one through that frees memory.
-- So the HSET comes first, and a full server refuses all of the change.
function requests.apply(node, ttl, token, serial, acknowledged, restore, clear, sightings, before, budget, limit, evicted, fields)
  local stored = redis.call('HMGET', record, 'token', 'serial')
  local lead, reached = (stored[1] or 0) - token, tonumber(stored[2] or 0)
  if lead > 0 or lead == 0 and reached >= tonumber(serial) then return {'taken', '0', '0'} end
  if restore == '0' and (lead < 0 or reached < tonumber(acknowledged)) then return {'behind', '0', '0'} end
  local changes = sightings ~= '' or before ~= '0'
  if changes then redis.call('ZCARD', seen) end -- a key of the wrong type fails before anything is written
  local last_field = parameters + fields
  if #ARGV > last_field then redis.call('HLEN', entries) end -- likewise
  redis.call('HSET', record, 'token', token, 'serial', serial, 'node', node, 'expires', deadline(ttl),
    unpack(ARGV, parameters + 1, last_field))
  if restore == '1' then redis.call('UNLINK', entries) end
  change_entries(last_field + 1)
  if clear == '1' then
    redis.call('UNLINK', seen)
    redis.call('HDEL', record, 'evicted')
  end
  add(sightings)
  local count, through = 0, 0
  if changes then count, through = trim(before, budget, limit) end
  through = math.max(through, tonumber(evicted))
  raise_evicted(through)
  return {'accepted', whole(count), whole(through)}
end

function requests.announce(node, ttl, note)
  redis.call('HSET', KEYS[1], node, deadline(ttl) .. ' ' .. note)
  local all, live = redis.call('HGETALL', KEYS[1]), {}
  for i = 1, #all, 2 do
    local expires, text = string.match(all[i + 1], '^(%d+) (.*)')
    if expires and tonumber(expires) > now then
      live[#live + 1] = all[i]
      live[#live + 1] = text
    else
      redis.call('HDEL', KEYS[1], all[i])
    end
  end
  return live
end

return requests[ARGV[1]](unpack(ARGV, 2, parameters))
