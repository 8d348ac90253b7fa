-- For wrk, on one thread: posts a body, checks every answer, and prints one line of JSON.
-- Request IDs are the prefix and a count. With `replays` above zero the count wraps around there.

local prefix, expected, replays, expected_status
local sent = 0
wrong, example = 0, "" -- Global, so that `done` can read them from the thread.

function init(args)
  wrk.method = "POST"
  local file = assert(io.open(args[1], "rb"))
  wrk.body = file:read("*a")
  file = assert(io.open(args[2], "rb"))
  expected = file:read("*a")
  prefix, replays, expected_status = args[3], tonumber(args[4]), tonumber(args[5])
end

function request()
  sent = sent + 1
  wrk.headers["Nexus-Request-Id"] = prefix .. (replays > 0 and sent % replays or sent)
  return wrk.format()
end

function response(status, headers, body)
  local replayed = headers["Idempotent-Replayed"] == "true"
  if status ~= expected_status or body ~= expected or replayed ~= (replays > 0) then
    wrong = wrong + 1
    example = string.format("%d, replayed %s: %s", status, tostring(replayed), body:sub(1, 200))
  end
end

local worker

function setup(thread)
  worker = thread
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format(
    '@@{"calls": %d, "seconds": %f, "wrong": %d, "broken": %d, "p50": %d, "p99": %d}@@%s',
    summary.requests, summary.duration / 1e6, worker:get("wrong"),
    errors.connect + errors.read + errors.write + errors.timeout,
    latency:percentile(50), latency:percentile(99), worker:get("example")
  ))
end
