-- Compares and sets, in transactions.
--
-- ARGV: the earliest and latest valid time in microseconds, the hold, one flag for each key,
-- then for each key the expected tag, the new value and its expiry. '' stands for none.
-- A key's flag is 0 if its transaction goes on, 1 if it ends, and 2 if it ends and asks for a hold.
--
-- Returns the time alone if nothing was refused. Otherwise the time, then each refused
-- transaction's index and values.
local call, try, keys, argv = redis.call, redis.pcall, KEYS, ARGV
local time = call('TIME')
local now = time[1] * 1000000 + time[2]
local timely = now >= argv[1] + 0 and now <= argv[2] + 0
local hold, flags = argv[3], argv[4]

-- A value of another type reads as '?', so that it fails its own key and not the batch.
local function read(key, from)
  local bytes = try('GETRANGE', key, from, '-1')
  if type(bytes) == 'string' then return bytes end
  if bytes.err:find('^WRONGTYPE') then return '?' end
  error(bytes)
end

local index, first, matches, refused = 0, 1, timely, nil
for last = 1, #keys do
  matches = matches and read(keys[last], '-17') == argv[3 * last + 2]
  local flag = flags:byte(last)
  if flag ~= 0 then
    if matches then
      for k = first, last do
        local new = argv[3 * k + 3]
        if new ~= '' then call('SET', keys[k], new, 'PXAT', argv[3 * k + 4]) end
      end
    else
      local current = {}
      for k = first, last do
        local value = read(keys[k], '0')
        if flag == 2 and timely and #value > #hold and value:byte(-1) ~= hold:byte(-1) then
          call('APPEND', keys[k], hold)
          value = value .. hold
        end
        current[#current + 1] = value ~= '' and value
      end
      refused = refused or {}
      refused[#refused + 1] = {index, current}
    end
    index, first, matches = index + 1, last + 1, timely
  end
end
return refused and {now, refused} or now
