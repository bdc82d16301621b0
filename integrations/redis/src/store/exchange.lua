-- Compares and sets, in transactions.
-- ARGV: the earliest and latest valid time in microseconds, the hold, one flag for each key,
-- then for each key the expected value, the new value and its expiry. '' stands for none.
-- A key's flag is '+' if its transaction goes on, '.' if it ends, and 'h' if it ends and asks for a hold.
-- Returns the time alone if nothing was refused. Otherwise the time, then each refused
-- transaction's index and values.
local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]
local timely = now >= ARGV[1] + 0 and now <= ARGV[2] + 0
local hold, flags = ARGV[3], ARGV[4]
local values, refused = {}, nil
local index, first, matches = 0, 1, timely

for last = 1, #KEYS do
  local value = redis.pcall('GET', KEYS[last])
  if type(value) == 'table' and not value.err:find('^WRONGTYPE') then return value end
  -- Neither another type nor an empty string may pass for an absent key.
  if type(value) == 'table' or value == '' then value = '?' end
  values[last] = value
  matches = matches and (value or '') == ARGV[3 * last + 2]

  local flag = flags:sub(last, last)
  if flag ~= '+' then
    if matches then
      for k = first, last do
        local new = ARGV[3 * k + 3]
        if new ~= '' then redis.call('SET', KEYS[k], new, 'PXAT', ARGV[3 * k + 4]) end
      end
    else
      local current = {}
      for k = first, last do
        value = values[k]
        if flag == 'h' and timely and value and value ~= '?' and value:byte() ~= hold:byte() then
          value = hold .. value
          redis.call('SET', KEYS[k], value, 'KEEPTTL')
        end
        current[#current + 1] = value
      end
      refused = refused or {}
      refused[#refused + 1] = {index, current}
    end
    index, first, matches = index + 1, last + 1, timely
  end
end
return refused and {now, refused} or now
