-- For wrk, on one thread: posts a body, checks every answer, and prints one line of JSON.
-- Request IDs are the prefix and a count. With `replays` above zero the count wraps around there.
-- With `orders` above zero, the order A-1001 in the body becomes each of that many in turn.
-- With a probe's path, each connection begins with a GET of that, and so is every 50th request.
-- Probes do not count as calls.

local prefix, expected, replays, expected_status, id_header, orders, template, probe, probe_answer
local connections
local sent = 0
wrong, probes, example = 0, 0, "" -- Global, so that `done` can read them from the thread.

function init(args)
  wrk.method = "POST"
  local file = assert(io.open(args[1], "rb"))
  template = file:read("*a")
  file = assert(io.open(args[2], "rb"))
  expected = file:read("*a")
  prefix, replays, expected_status = args[3], tonumber(args[4]), tonumber(args[5])
  id_header, orders = args[6], tonumber(args[7])
  probe, probe_answer = args[8] and wrk.format("GET", args[8], {}, ""), args[9]
  connections = tonumber(args[10])
end

function request()
  sent = sent + 1
  if probe and (sent <= 2 * connections or sent % 50 == 0) then
    return probe
  end
  wrk.headers[id_header] = prefix .. (replays > 0 and sent % replays or sent)
  wrk.body = orders > 0 and template:gsub("A%-1001", string.format("A-%04d", sent % orders)) or template
  return wrk.format()
end

function response(status, headers, body)
  local replayed = headers["Idempotent-Replayed"] == "true"
  if orders > 0 then
    body = body:gsub("A%-%d%d%d%d", "A-1001")
  end
  if probe and status == 200 and body == probe_answer then
    probes = probes + 1
  elseif status ~= expected_status or body ~= expected or replayed ~= (replays > 0) then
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
    summary.requests - worker:get("probes"), summary.duration / 1e6, worker:get("wrong"),
    errors.connect + errors.read + errors.write + errors.timeout,
    latency:percentile(50), latency:percentile(99), worker:get("example")
  ))
end
