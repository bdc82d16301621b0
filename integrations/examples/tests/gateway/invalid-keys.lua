-- For wrk: every request bears a key that no other has.
local sent = 0

function request()
  sent = sent + 1
  return wrk.format(nil, nil, { Authorization = "Bearer invalid-" .. sent })
end
