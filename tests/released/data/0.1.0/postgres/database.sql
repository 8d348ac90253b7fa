SELECT pg_catalog.set_config('search_path', '', false);
CREATE TABLE public.api_keys (
    name text NOT NULL,
    version bigint NOT NULL,
    record text NOT NULL
);
CREATE TABLE public.audit (
    id bigint NOT NULL,
    at bigint NOT NULL,
    actor text NOT NULL,
    action text NOT NULL,
    subject text NOT NULL,
    detail text NOT NULL
);
ALTER TABLE public.audit ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.audit_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.dead_letters (
    id bigint NOT NULL,
    ref text NOT NULL,
    queue text NOT NULL,
    category text NOT NULL,
    source text NOT NULL,
    target text NOT NULL,
    operation_id bigint,
    created_at bigint NOT NULL,
    record text NOT NULL,
    input text
);
ALTER TABLE public.dead_letters ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.dead_letters_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.endpoints (
    id text NOT NULL,
    name text,
    version bigint NOT NULL,
    record text NOT NULL
);
CREATE TABLE public.inputs (
    operation_id bigint NOT NULL,
    record text NOT NULL
);
CREATE TABLE public.operations (
    id bigint NOT NULL,
    key bytea NOT NULL,
    request_id text NOT NULL,
    endpoint_id text NOT NULL,
    caller_key text,
    caller_namespace text,
    caller_workflow_id text,
    revision bigint NOT NULL,
    state text NOT NULL,
    strand bigint,
    workflow_id text,
    followed boolean NOT NULL,
    due_at bigint,
    expires_at bigint,
    record text NOT NULL
);
CREATE TABLE public.outbox (
    ref text NOT NULL,
    operation_id bigint,
    destination text NOT NULL,
    revision bigint NOT NULL,
    due_at bigint,
    owed_since bigint,
    record text NOT NULL
);
CREATE TABLE public.pipeline_batches (
    id text NOT NULL,
    state text NOT NULL,
    since bigint NOT NULL,
    workflow text NOT NULL,
    address text NOT NULL,
    plan text,
    events text
);
CREATE TABLE public.pipeline_claims (
    event text NOT NULL,
    batch text NOT NULL,
    "position" bigint NOT NULL
);
CREATE TABLE public.pipeline_parcels (
    batch text NOT NULL,
    number bigint NOT NULL,
    target text NOT NULL,
    revision bigint NOT NULL,
    due_at bigint,
    record text NOT NULL
);
CREATE TABLE public.pipeline_rates (
    target text NOT NULL,
    free_at bigint NOT NULL
);
CREATE TABLE public.pipeline_versions (
    id text NOT NULL,
    record text NOT NULL
);
CREATE TABLE public.pipelines (
    id text NOT NULL,
    version text NOT NULL,
    address text NOT NULL
);
CREATE TABLE public.replays (
    operation_id bigint NOT NULL,
    count bigint NOT NULL,
    first_at bigint NOT NULL,
    last_at bigint NOT NULL
);
CREATE TABLE public.run_entries (
    run bigint NOT NULL,
    key text NOT NULL,
    "position" bigint NOT NULL,
    kind text NOT NULL,
    unread text,
    record text NOT NULL
);
CREATE TABLE public.run_handlers (
    name text NOT NULL,
    record text NOT NULL
);
CREATE TABLE public.run_leases (
    name text NOT NULL,
    holder bigint NOT NULL,
    token bigint NOT NULL,
    until bigint NOT NULL
);
CREATE TABLE public.runs (
    number bigint NOT NULL,
    id text NOT NULL,
    operation_id bigint NOT NULL,
    revision bigint NOT NULL,
    handler text NOT NULL,
    owner text,
    state text NOT NULL,
    queued_for text,
    not_before bigint NOT NULL,
    expires_at bigint,
    record text NOT NULL
);
CREATE TABLE public.schema_versions (
    component text NOT NULL,
    version bigint NOT NULL
);
CREATE TABLE public.tallies (
    strand bigint NOT NULL,
    shard bigint NOT NULL,
    endpoint_id text NOT NULL,
    caller_key text,
    caller_namespace text,
    state text NOT NULL,
    count bigint NOT NULL
);
CREATE TABLE public.write_probe (
    id bigint NOT NULL,
    at bigint NOT NULL
);
INSERT INTO public.api_keys VALUES ('till', 1, '{"name":"till","allow":["87116c57-f7d7-43cd-9dee-9c320d45e9d3/*/*"],"organisations":[],"admin":false,"temporal":false,"version":1,"credentials":[{"digest":"e30d92cc0f2e768d5a1cb802fe1e2ab3a6907b45d55a68f3e3e416d50f2c2eef","created_at":1798276939076,"expires_at":null}]}');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (1, 1798276938618, 'nexusgw', 'endpoint.create', 'main', '{"id": "f63c9e70-c6df-435f-9486-e32d0d2a2e7e", "version": 1, "name": "main", "description": "", "target": {"type": "python"}, "policies": {}}');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (2, 1798276939050, '(loopback)', 'endpoint.create', 'cards', '{"id": "87116c57-f7d7-43cd-9dee-9c320d45e9d3", "version": 1, "name": "cards", "description": "", "target": {"type": "python"}, "policies": {"*": {"retention": "36500d", "max_open_time": "36500d"}, "bank/stumble": {"idempotency": "at_most_once"}}}');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (3, 1798276939076, '(loopback)', 'key.create', 'till', '{"name":"till","allow":["87116c57-f7d7-43cd-9dee-9c320d45e9d3/*/*"],"organisations":[],"admin":false,"temporal":false,"version":1}');
INSERT INTO public.dead_letters OVERRIDING SYSTEM VALUE VALUES (1, '1885630039799361777/unknown_outcome/', '60bb7a7de51b543c7f35a11c364bcb95', 'unknown_outcome', 'main/bank/stumble', '', 1885630039799361777, 1798276939208, '{"ref":"1885630039799361777/unknown_outcome/","category":"unknown_outcome","source":"main/bank/stumble","target":"","reason":"its one attempt failed (Internal handler error (error ID 42c6fafd90a8))","created_at":1798276939208,"operation":{"id":1885630039799361777,"key":"tPX6q+4m2jYTgWVkEY842WbFrwNk6A==","token":"1a2b1a87dc0bf0f1840143dadfde532f99d137e059407211","inbox":"1a2b1a87dc0bf0f1955daa2aaa64fee7cfa0069cbbc19b03","route":{"endpoint_id":"f63c9e70-c6df-435f-9486-e32d0d2a2e7e","endpoint":"main","service":"bank","operation":"stumble"},"caller":{"key":null,"namespace":null},"request_id":"first","fingerprint":"ufma3kNKdiqPZeOWkSOPeg==","terms":{"idempotency":"at_most_once","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798276939200,"form":"json/plain","has_input":true,"outcome":{"state":"failed","body":"Cr8BVGhlIG91dGNvbWUgaXMgdW5rbm93bjogaXRzIG9uZSBhdHRlbXB0IGZhaWxlZCAoSW50ZXJuYWwgaGFuZGxlciBlcnJvciAoZXJyb3IgSUQgNDJjNmZhZmQ5MGE4KSkuIFRoZSB3b3JrIG1heSBvciBtYXkgbm90IGhhdmUgYmVlbiBkb25lLiBDaGVjayBiZWZvcmUgeW91IHNlbmQgaXQgYWdhaW4gdW5kZXIgYSBuZXcgcmVxdWVzdCBJRC4qbQoOT3V0Y29tZVVua25vd24QARpZClcKFgoIZW5jb2RpbmcSCmpzb24vcGxhaW4SPXsidG9rZW4iOiAiMWEyYjFhODdkYzBiZjBmMTg0MDE0M2RhZGZkZTUzMmY5OWQxMzdlMDU5NDA3MjExIn0="},"closed_at":1798276939208}}', '{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEmF7Im9yZGVyIjogIlpvXHUwMGViIDEiLCAiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCAic2hhcmUiOiAwLjEsICJ0YWdzIjogW251bGwsIHRydWUsIDEuMF19","headers":{"nexus-request-id":"first","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO public.dead_letters OVERRIDING SYSTEM VALUE VALUES (2, '1885630040607813878/callback/1885630040607813878/0/1798276939997', '25bb660dfc2c7a3d07e5d8adef326bf5', 'callback', 'main/bank/transfer', 'http://127.0.0.1:19243/refusing', 1885630040607813878, 1798276940016, '{"ref":"1885630040607813878/callback/1885630040607813878/0/1798276939997","category":"callback","source":"main/bank/transfer","target":"http://127.0.0.1:19243/refusing","reason":"HTTP 400","created_at":1798276940016,"operation":{"id":1885630040607813878,"revision":3,"key":"iMDl2jNDQ66kZVyStYUqBZI73Iwv/A==","token":"1a2b1a880c3bf0f6697db4a82aaac87e79825be042060984","inbox":"1a2b1a880c3bf0f611e32311d27d00b08b60ab202149c4dd","route":{"endpoint_id":"f63c9e70-c6df-435f-9486-e32d0d2a2e7e","endpoint":"main","service":"bank","operation":"transfer"},"caller":{"key":null,"namespace":null},"request_id":"ea730db4-15e8-46f9-a8c0-270fcc94f625","fingerprint":"ufma3kNKdiqPZeOWkSOPeg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798276939971,"form":"json/plain","has_input":true,"target_token":"transfer","completed":true,"accepted_at":1798276939980,"callbacks":[{"url":"http://127.0.0.1:19243/refusing","headers":{},"reader":{"temporal":false,"form":"json/plain","old_failures":false}}],"outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEgYic2VudCI="},"closed_at":1798276939997},"callback":{"url":"http://127.0.0.1:19243/refusing","headers":{},"reader":{"temporal":false,"form":"json/plain","old_failures":false}}}', '{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEmF7Im9yZGVyIjogIlpvXHUwMGViIDEiLCAiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCAic2hhcmUiOiAwLjEsICJ0YWdzIjogW251bGwsIHRydWUsIDEuMF19","headers":{"accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO public.endpoints VALUES ('f63c9e70-c6df-435f-9486-e32d0d2a2e7e', 'main', 1, '{"name":"main","description":"","target":{"type":"python"},"policies":{},"id":"f63c9e70-c6df-435f-9486-e32d0d2a2e7e","version":1,"built_in":true,"deleted":false}');
INSERT INTO public.endpoints VALUES ('87116c57-f7d7-43cd-9dee-9c320d45e9d3', 'cards', 1, '{"name":"cards","description":"","target":{"type":"python"},"policies":{"*":{"retention":"36500d","max_open_time":"36500d"},"bank/stumble":{"idempotency":"at_most_once"}},"id":"87116c57-f7d7-43cd-9dee-9c320d45e9d3","version":1,"built_in":false,"deleted":false}');
INSERT INTO public.inputs VALUES (1885630039799361777, '{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEmF7Im9yZGVyIjogIlpvXHUwMGViIDEiLCAiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCAic2hhcmUiOiAwLjEsICJ0YWdzIjogW251bGwsIHRydWUsIDEuMF19","headers":{"nexus-request-id":"first","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO public.inputs VALUES (1885630039825576178, '{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEpgBeyJtZXRhZGF0YSI6IHsib3JnYW5pc2F0aW9uSWQiOiAiYWNtZSIsICJwcm9qZWN0SWQiOiAic2hvcCIsICJwaXBlbGluZUlkIjogIm9yZGVycyIsICJtZXNzYWdlSWQiOiAibS0xIn0sICJsb2dfZGF0YSI6IHsiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0fX0=","headers":{"nexus-request-id":"first","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO public.inputs VALUES (1885630040209354995, '{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEpQBeyJoYW5kbGVyIjogImludm9pY2UiLCAicGF5bG9hZCI6IHsib3JkZXIiOiAiWm9cdTAwZWIgMSIsICJjZW50cyI6IDExODA1OTE2MjA3MTc0MTEzMDM0MjQsICJzaGFyZSI6IDAuMSwgInRhZ3MiOiBbbnVsbCwgdHJ1ZSwgMS4wXX0sICJydW5JZCI6ICJyLTEifQ==","headers":{"nexus-request-id":"first","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO public.inputs VALUES (1885630040553287925, '{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEmF7Im9yZGVyIjogIlpvXHUwMGViIDEiLCAiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCAic2hhcmUiOiAwLjEsICJ0YWdzIjogW251bGwsIHRydWUsIDEuMF19","headers":{"accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO public.inputs VALUES (1885630040607813878, '{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEmF7Im9yZGVyIjogIlpvXHUwMGViIDEiLCAiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCAic2hhcmUiOiAwLjEsICJ0YWdzIjogW251bGwsIHRydWUsIDEuMF19","headers":{"accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO public.inputs VALUES (1885630040668631287, '{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEmF7Im9yZGVyIjogIlpvXHUwMGViIDEiLCAiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCAic2hhcmUiOiAwLjEsICJ0YWdzIjogW251bGwsIHRydWUsIDEuMF19","headers":{"nexus-request-id":"open","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO public.operations VALUES (1885630039693455597, '\xe93a20f64d8cab24aaf2d6b5786165bf35640add645b', '19de2f61-e529-4200-8b33-34b890c5b97f', 'f63c9e70-c6df-435f-9486-e32d0d2a2e7e', NULL, NULL, NULL, 1, 'succeeded', 61445567472309312, NULL, false, NULL, 4951876939124, '{"id":1885630039693455597,"revision":1,"key":"6Tog9k2MqySq8ta1eGFlvzVkCt1kWw==","token":"1a2b1a87d5bbf0ed3fa914124496fef154e4ffaccda64174","inbox":"1a2b1a87d5bbf0ed2a45699defc7e09a25d8df7b77562aa2","route":{"endpoint_id":"f63c9e70-c6df-435f-9486-e32d0d2a2e7e","endpoint":"main","service":"pipeline","operation":"put"},"caller":{"key":null,"namespace":null},"request_id":"19de2f61-e529-4200-8b33-34b890c5b97f","fingerprint":"AAciPMpWp8PwiHRRJ01lHQ==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798276939099,"form":"json/plain","outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEm97Im9yZ2FuaXNhdGlvbklkIjoiYWNtZSIsInBpcGVsaW5lSWQiOiJvcmRlcnMiLCJwcm9qZWN0SWQiOiJzaG9wIiwidmVyc2lvbiI6Ijk2NWJjYjE3NDk2MDg3MjJhOWFiZWMwOGNhNzRiMDhkIn0="},"closed_at":1798276939124,"closed_by":"654e072b94c3d827"}');
INSERT INTO public.operations VALUES (1885630039756370158, '\xb4f5faabee267409df62bc80a4c9ec48ae7f371ee28e', 'first', 'f63c9e70-c6df-435f-9486-e32d0d2a2e7e', NULL, NULL, NULL, 1, 'succeeded', 61445567472309312, NULL, false, NULL, 4951876939162, '{"id":1885630039756370158,"revision":1,"key":"tPX6q+4mdAnfYryApMnsSK5/Nx7ijg==","token":"1a2b1a87d97bf0eeba03bdd3c7f14bdf2f2b5f302fb47e6c","inbox":"1a2b1a87d97bf0ee68b666647b09a1217d3e2d69fb5cc35d","route":{"endpoint_id":"f63c9e70-c6df-435f-9486-e32d0d2a2e7e","endpoint":"main","service":"bank","operation":"charge"},"caller":{"key":null,"namespace":null},"request_id":"first","fingerprint":"ufma3kNKdiqPZeOWkSOPeg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798276939159,"form":"json/plain","outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluElh7ImNlbnRzIjoxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCJvcmRlciI6IlpvXHUwMGViIDEiLCJzaGFyZSI6MC4xLCJ0YWdzIjpbbnVsbCx0cnVlLDEuMF19"},"closed_at":1798276939162,"closed_by":"654e072b94c3d828"}');
INSERT INTO public.operations VALUES (1885630039768953071, '\xb4f5faabee26bf6dcb613e35c427a95bd8be42d53b9b', 'first', 'f63c9e70-c6df-435f-9486-e32d0d2a2e7e', NULL, NULL, NULL, 1, 'failed', 65257636680354713, NULL, false, NULL, 4951876939175, '{"id":1885630039768953071,"revision":1,"key":"tPX6q+4mv23LYT41xCepW9i+QtU7mw==","token":"1a2b1a87da3bf0efffd695ef07247b629999ce0bfcc41b0f","inbox":"1a2b1a87da3bf0ef885d43d6104900043f7a383c4868ade1","route":{"endpoint_id":"f63c9e70-c6df-435f-9486-e32d0d2a2e7e","endpoint":"main","service":"bank","operation":"decline"},"caller":{"key":null,"namespace":null},"request_id":"first","fingerprint":"ufma3kNKdiqPZeOWkSOPeg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798276939171,"form":"json/plain","outcome":{"state":"failed","body":"CghObyBmdW5kcyoSCg5PcGVyYXRpb25FcnJvchAB"},"closed_at":1798276939175,"closed_by":"654e072b94c3d829"}');
INSERT INTO public.operations VALUES (1885630039783633136, '\xb4f5faabee2656f8447aa6016c1a2926de28ceb1a735', 'first', 'f63c9e70-c6df-435f-9486-e32d0d2a2e7e', NULL, NULL, NULL, 1, 'failed', 65257636680354713, NULL, false, NULL, 4951876939189, '{"id":1885630039783633136,"revision":1,"key":"tPX6q+4mVvhEeqYBbBopJt4ozrGnNQ==","token":"1a2b1a87db1bf0f0a76d32b4ef47344be4e381160359fb94","inbox":"1a2b1a87db1bf0f005a156a05232f3cfd189f7eb31ab132c","route":{"endpoint_id":"f63c9e70-c6df-435f-9486-e32d0d2a2e7e","endpoint":"main","service":"bank","operation":"refuse"},"caller":{"key":null,"namespace":null},"request_id":"first","fingerprint":"ufma3kNKdiqPZeOWkSOPeg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798276939185,"form":"json/plain","outcome":{"state":"failed","body":"Cg9ObyBzdWNoIGFjY291bnRyCwoJTk9UX0ZPVU5E"},"closed_at":1798276939189,"closed_by":"654e072b94c3d82a","refused":true}');
INSERT INTO public.operations VALUES (1885630039799361777, '\xb4f5faabee26da3613816564118f38d966c5af0364e8', 'first', 'f63c9e70-c6df-435f-9486-e32d0d2a2e7e', NULL, NULL, NULL, 1, 'failed', 65257636680354713, NULL, false, NULL, 4951876939208, '{"id":1885630039799361777,"revision":1,"key":"tPX6q+4m2jYTgWVkEY842WbFrwNk6A==","token":"1a2b1a87dc0bf0f1840143dadfde532f99d137e059407211","inbox":"1a2b1a87dc0bf0f1955daa2aaa64fee7cfa0069cbbc19b03","route":{"endpoint_id":"f63c9e70-c6df-435f-9486-e32d0d2a2e7e","endpoint":"main","service":"bank","operation":"stumble"},"caller":{"key":null,"namespace":null},"request_id":"first","fingerprint":"ufma3kNKdiqPZeOWkSOPeg==","terms":{"idempotency":"at_most_once","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798276939200,"form":"json/plain","has_input":true,"outcome":{"state":"failed","body":"Cr8BVGhlIG91dGNvbWUgaXMgdW5rbm93bjogaXRzIG9uZSBhdHRlbXB0IGZhaWxlZCAoSW50ZXJuYWwgaGFuZGxlciBlcnJvciAoZXJyb3IgSUQgNDJjNmZhZmQ5MGE4KSkuIFRoZSB3b3JrIG1heSBvciBtYXkgbm90IGhhdmUgYmVlbiBkb25lLiBDaGVjayBiZWZvcmUgeW91IHNlbmQgaXQgYWdhaW4gdW5kZXIgYSBuZXcgcmVxdWVzdCBJRC4qbQoOT3V0Y29tZVVua25vd24QARpZClcKFgoIZW5jb2RpbmcSCmpzb24vcGxhaW4SPXsidG9rZW4iOiAiMWEyYjFhODdkYzBiZjBmMTg0MDE0M2RhZGZkZTUzMmY5OWQxMzdlMDU5NDA3MjExIn0="},"closed_at":1798276939208}');
INSERT INTO public.operations VALUES (1885630040607813878, '\x88c0e5da334343aea4655c92b5852a05923bdc8c2ffc', 'ea730db4-15e8-46f9-a8c0-270fcc94f625', 'f63c9e70-c6df-435f-9486-e32d0d2a2e7e', NULL, NULL, NULL, 3, 'succeeded', 61445567472309312, NULL, false, NULL, 4951876939997, '{"id":1885630040607813878,"revision":3,"key":"iMDl2jNDQ66kZVyStYUqBZI73Iwv/A==","token":"1a2b1a880c3bf0f6697db4a82aaac87e79825be042060984","inbox":"1a2b1a880c3bf0f611e32311d27d00b08b60ab202149c4dd","route":{"endpoint_id":"f63c9e70-c6df-435f-9486-e32d0d2a2e7e","endpoint":"main","service":"bank","operation":"transfer"},"caller":{"key":null,"namespace":null},"request_id":"ea730db4-15e8-46f9-a8c0-270fcc94f625","fingerprint":"ufma3kNKdiqPZeOWkSOPeg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798276939971,"form":"json/plain","has_input":true,"target_token":"transfer","completed":true,"accepted_at":1798276939980,"callbacks":[{"url":"http://127.0.0.1:19243/refusing","headers":{},"reader":{"temporal":false,"form":"json/plain","old_failures":false}}],"outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEgYic2VudCI="},"closed_at":1798276939997}');
INSERT INTO public.operations VALUES (1885630039825576178, '\xb4f5faabee262e2389d23c8c8e67cf7c88367eaaea92', 'first', 'f63c9e70-c6df-435f-9486-e32d0d2a2e7e', NULL, NULL, NULL, 4, 'succeeded', 61445567472309312, 'log_process-acme-shop-orders-m-1', false, NULL, 4951876939569, '{"id":1885630039825576178,"revision":4,"key":"tPX6q+4mLiOJ0jyMjmfPfIg2fqrqkg==","token":"1a2b1a87dd9bf0f2d046fa89d1049d9855b58fc0380ad664","inbox":"1a2b1a87dd9bf0f2766691ff75b022aa0bc9f5bf70cb54b2","route":{"endpoint_id":"f63c9e70-c6df-435f-9486-e32d0d2a2e7e","endpoint":"main","service":"pipeline","operation":"ingest"},"caller":{"key":null,"namespace":null},"request_id":"first","fingerprint":"NN/e4ncf+9qa3SqMOdR1zw==","terms":{"idempotency":"on","on_deadline":"abandon","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798276939225,"form":"json/plain","has_input":true,"workflow":{"namespace":"nexusgw-test-handlers-e8d8b5c44b","id":"log_process-acme-shop-orders-m-1","intended_at":1798276939228,"run_id":"01a2b1a8-7df0-7e11-8035-729dc29f0d67","first_run_id":"01a2b1a8-7df0-7e11-8035-729dc29f0d67","started_here":true},"target_token":"eyJ0IjoxLCJucyI6Im5leHVzZ3ctdGVzdC1oYW5kbGVycy1lOGQ4YjVjNDRiIiwid2lkIjoibG9nX3Byb2Nlc3MtYWNtZS1zaG9wLW9yZGVycy1tLTEifQ","completed":true,"links":[{"url":"temporal:///namespaces/nexusgw-test-handlers-e8d8b5c44b/workflows/log_process-acme-shop-orders-m-1/01a2b1a8-7df0-7e11-8035-729dc29f0d67/history?eventID=1&eventType=WorkflowExecutionStarted&referenceType=EventReference","type":"temporal.api.common.v1.Link.WorkflowEvent"}],"accepted_at":1798276939264,"outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEt0BeyJkZWxpdmVyaWVzIjpbeyJhdHRlbXB0cyI6MSwiaWRlbXBvdGVuY3lLZXkiOiIzN2Q3NWYzMTNhOWU5OTQyZmM4YTcyODBkMjc3OTQ1ZC0wIiwibm9kZUlkIjoia2VlcCIsInN0YXR1cyI6ImRlbGl2ZXJlZCIsInRhcmdldElkIjoiYXJjaGl2ZSJ9XSwibWVzc2FnZUlkIjoibS0xIiwic3VjY2VzcyI6dHJ1ZSwidmVyc2lvbiI6Ijk2NWJjYjE3NDk2MDg3MjJhOWFiZWMwOGNhNzRiMDhkIn0="},"closed_at":1798276939569}');
INSERT INTO public.operations VALUES (1885630040539656436, '\xb4f5faabee264c246268cd423e97f305a0d2e4772dcd', 'first', '87116c57-f7d7-43cd-9dee-9c320d45e9d3', 'till', NULL, NULL, 1, 'succeeded', 65265057352865575, NULL, false, NULL, 4951876939911, '{"id":1885630040539656436,"revision":1,"key":"tPX6q+4mTCRiaM1CPpfzBaDS5HctzQ==","token":"1a2b1a88082bf0f4bb6e5848f4a394e05fefc32a09e9c10e","inbox":"1a2b1a88082bf0f4cd54a650e9525acb1e9439a9e69e292a","route":{"endpoint_id":"87116c57-f7d7-43cd-9dee-9c320d45e9d3","endpoint":"cards","service":"bank","operation":"charge"},"caller":{"key":"till","namespace":null},"request_id":"first","fingerprint":"ufma3kNKdiqPZeOWkSOPeg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798276939906,"form":"json/plain","outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluElh7ImNlbnRzIjoxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCJvcmRlciI6IlpvXHUwMGViIDEiLCJzaGFyZSI6MC4xLCJ0YWdzIjpbbnVsbCx0cnVlLDEuMF19"},"closed_at":1798276939911,"closed_by":"654e072b94c3d82e"}');
INSERT INTO public.operations VALUES (1885630040209354995, '\xb4f5faabee2660075d26ab06eb81e21c78350dcbc3f6', 'first', 'f63c9e70-c6df-435f-9486-e32d0d2a2e7e', NULL, NULL, NULL, 3, 'succeeded', 61445567472309312, NULL, false, NULL, 4951876939868, '{"id":1885630040209354995,"revision":3,"key":"tPX6q+4mYAddJqsG64HiHHg1DcvD9g==","token":"1a2b1a87f47bf0f325b61f31959d3a91b5b7081641714988","inbox":"1a2b1a87f47bf0f3bf518dc527b3b34865dec26429668aa6","route":{"endpoint_id":"f63c9e70-c6df-435f-9486-e32d0d2a2e7e","endpoint":"main","service":"runs","operation":"execute"},"caller":{"key":null,"namespace":null},"request_id":"first","fingerprint":"fH7Iy7/Z4h0cpx2kdgIrmQ==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798276939591,"form":"json/plain","has_input":true,"target_token":"1885630040209354995","completed":true,"accepted_at":1798276939610,"outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEhYxMTgwNTkxNjIwNzE3NDExMzAzNDI0"},"closed_at":1798276939868}');
INSERT INTO public.operations VALUES (1885630040553287925, '\x40cf26f598dbf837a1255b9edd5776077b4845db384f', '753f6323-bc5f-44a4-a1cb-1037f0b97cfa', 'f63c9e70-c6df-435f-9486-e32d0d2a2e7e', NULL, NULL, NULL, 3, 'succeeded', 61445567472309312, NULL, false, NULL, 4951876939932, '{"id":1885630040553287925,"revision":3,"key":"QM8m9Zjb+DehJVue3Vd2B3tIRds4Tw==","token":"1a2b1a8808fbf0f5c55f97d8321630b1877352a7d0b22e28","inbox":"1a2b1a8808fbf0f58b65c67c5d59095bb74707dccd2784ea","route":{"endpoint_id":"f63c9e70-c6df-435f-9486-e32d0d2a2e7e","endpoint":"main","service":"bank","operation":"transfer"},"caller":{"key":null,"namespace":null},"request_id":"753f6323-bc5f-44a4-a1cb-1037f0b97cfa","fingerprint":"ufma3kNKdiqPZeOWkSOPeg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798276939919,"form":"json/plain","has_input":true,"target_token":"transfer","completed":true,"accepted_at":1798276939924,"callbacks":[{"url":"http://127.0.0.1:19243/hearing","headers":{},"reader":{"temporal":false,"form":"json/plain","old_failures":false}}],"outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEgYic2VudCI="},"closed_at":1798276939932}');
INSERT INTO public.operations VALUES (1885630040668631287, '\xce60277a1f467862ce943cc0045c14088f8c8d9fd795', 'open', 'f63c9e70-c6df-435f-9486-e32d0d2a2e7e', NULL, NULL, NULL, 2, 'running', NULL, NULL, false, 4951876940029, NULL, '{"id":1885630040668631287,"revision":2,"key":"zmAneh9GeGLOlDzABFwUCI+MjZ/XlQ==","token":"1a2b1a880fdbf0f772408c5ad04d2209beff82551d3245f7","inbox":"1a2b1a880fdbf0f7827dbf7161195ec8a71c5be9e37657b8","route":{"endpoint_id":"f63c9e70-c6df-435f-9486-e32d0d2a2e7e","endpoint":"main","service":"bank","operation":"transfer"},"caller":{"key":null,"namespace":null},"request_id":"open","fingerprint":"ufma3kNKdiqPZeOWkSOPeg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798276940029,"form":"json/plain","has_input":true,"target_token":"transfer","accepted_at":1798276940034}');
INSERT INTO public.operations VALUES (1885630040681214200, '\x9fa0182ed7a4fc54195dd8b738c186d3d01c6926b1b2', 'b5abd655-e7a6-4a44-8558-ecaff167fb64', 'f63c9e70-c6df-435f-9486-e32d0d2a2e7e', NULL, NULL, NULL, 1, 'succeeded', 61445567472309312, NULL, false, NULL, 1798277540047, '{"id":1885630040681214200,"revision":1,"key":"n6AYLtek/FQZXdi3OMGG09AcaSaxsg==","token":"1a2b1a88109bf0f8e9ebce8deea0664f6bc9955b43d2a313","inbox":"1a2b1a88109bf0f8f9c74eec88f110f6c916b1a81c1faeca","route":{"endpoint_id":"f63c9e70-c6df-435f-9486-e32d0d2a2e7e","endpoint":"main","service":"dlq","operation":"list"},"caller":{"key":null,"namespace":null},"request_id":"b5abd655-e7a6-4a44-8558-ecaff167fb64","fingerprint":"C+pD14F1YQNmYx4OiQKw5g==","terms":{"idempotency":"off","on_deadline":"cancel","handler_timeout":600000,"retention":600000,"max_open_time":3153600000000},"created_at":1798276940041,"form":"json/plain","outcome":{"state":"succeeded","body":"CioKC21lc3NhZ2VUeXBlEhtuZXh1c2d3LmRscS52MS5MaXN0UmVzcG9uc2UKGQoIZW5jb2RpbmcSDWpzb24vcHJvdG9idWYShwN7InF1ZXVlcyI6W3siY291bnQiOiIxIiwia2V5Ijp7ImNhdGVnb3J5IjoiY2FsbGJhY2siLCJzb3VyY2UiOiJtYWluL2JhbmsvdHJhbnNmZXIiLCJ0YXJnZXQiOiJodHRwOi8vMTI3LjAuMC4xOjE5MjQzL3JlZnVzaW5nIn0sIm1heE1lc3NhZ2VJZCI6IjIiLCJuZXdlc3QiOiIyMDI2LTEyLTI2VDA5OjIyOjIwLjAxNloiLCJvbGRlc3QiOiIyMDI2LTEyLTI2VDA5OjIyOjIwLjAxNloifSx7ImNvdW50IjoiMSIsImtleSI6eyJjYXRlZ29yeSI6InVua25vd25fb3V0Y29tZSIsInNvdXJjZSI6Im1haW4vYmFuay9zdHVtYmxlIn0sIm1heE1lc3NhZ2VJZCI6IjEiLCJuZXdlc3QiOiIyMDI2LTEyLTI2VDA5OjIyOjE5LjIwOFoiLCJvbGRlc3QiOiIyMDI2LTEyLTI2VDA5OjIyOjE5LjIwOFoifV19"},"closed_at":1798276940047,"closed_by":"654e072b94c3d832"}');
INSERT INTO public.outbox VALUES ('1885630040553287925/0/1798276939932', 1885630040553287925, 'http://127.0.0.1:19243/hearing', 2, NULL, 1798276939932, '{"type":"callback","operation_id":1885630040553287925,"position":0,"revision":2,"callback":{"url":"http://127.0.0.1:19243/hearing","headers":{},"reader":{"temporal":false,"form":"json/plain","old_failures":false}},"created_at":1798276939932,"due_at":null,"state":"delivered","tries":1,"answers":[[1798276939958,"HTTP 200"]]}');
INSERT INTO public.outbox VALUES ('1885630040607813878/0/1798276939997', 1885630040607813878, 'http://127.0.0.1:19243/refusing', 2, NULL, 1798276939997, '{"type":"callback","operation_id":1885630040607813878,"position":0,"revision":2,"callback":{"url":"http://127.0.0.1:19243/refusing","headers":{},"reader":{"temporal":false,"form":"json/plain","old_failures":false}},"created_at":1798276939997,"due_at":null,"state":"dead","tries":1,"answers":[[1798276940016,"HTTP 400"]]}');
INSERT INTO public.pipeline_batches VALUES ('1a2b1a87dd9bf0f2', 'closed', 1798276939530, 'log_process-acme-shop-orders-m-1', '["acme","shop","orders"]', '{"version":"965bcb1749608722a9abec08ca74b08d","message_ids":["m-1"],"problems":{},"repeats":{}}', NULL);
INSERT INTO public.pipeline_claims VALUES ('37d75f313a9e9942fc8a7280d277945d', '1a2b1a87dd9bf0f2', 0);
INSERT INTO public.pipeline_parcels VALUES ('1a2b1a87dd9bf0f2', 0, 'archive', 1, NULL, '{"address":["acme","shop","orders"],"version":"965bcb1749608722a9abec08ca74b08d","target":"archive","deliveries":[{"position":0,"ordinal":0,"message_id":"m-1","node":"keep","key":"37d75f313a9e9942fc8a7280d277945d-0","json":""}],"revision":1,"state":"delivered","tries":1}');
INSERT INTO public.pipeline_versions VALUES ('965bcb1749608722a9abec08ca74b08d', '{"organisationId":"acme","projectId":"shop","pipelineId":"orders","startNodeId":"keep","nodes":{"keep":{"type":"end","target_id":"archive"}},"targets":{"archive":{"type":"object"}}}');
INSERT INTO public.pipelines VALUES ('2b1622ccb21ea763554c49afb8cb888b', '965bcb1749608722a9abec08ca74b08d', '{"organisationId":"acme","projectId":"shop","pipelineId":"orders"}');
INSERT INTO public.run_entries VALUES (1885630040209354995, 'payload', 1, 'payload', NULL, '{"kind":"payload","key":"payload","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluElR7Im9yZGVyIjoiWm/DqyAxIiwiY2VudHMiOjExODA1OTE2MjA3MTc0MTEzMDM0MjQsInNoYXJlIjowLjEsInRhZ3MiOltudWxsLHRydWUsMS4wXX0=","position":1,"at":1798276939596}');
INSERT INTO public.run_entries VALUES (1885630040209354995, '1cbd8872b6d1de70a7472a0de2e519f7', 2, 'step', NULL, '{"kind":"step","key":"1cbd8872b6d1de70a7472a0de2e519f7","name":"total","occurrence":1,"body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEhYxMTgwNTkxNjIwNzE3NDExMzAzNDI0","began_at":1798276939726,"position":2,"at":1798276939726,"attempt":1}');
INSERT INTO public.run_entries VALUES (1885630040209354995, '4931eae5c37487bec85785e579d53396', 4, 'sleep', NULL, '{"kind":"sleep","key":"4931eae5c37487bec85785e579d53396","name":"sleep","occurrence":1,"began_at":1798276939731,"until":1798276939732,"outcome":"elapsed","position":4,"at":1798276939769,"attempt":1}');
INSERT INTO public.run_entries VALUES (1885630040209354995, 'progress', 5, 'progress', NULL, '{"kind":"progress","key":"progress","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEiV7Im1lc3NhZ2UiOiJQcmludGluZyIsImRldGFpbHMiOm51bGx9","fraction":0.5,"position":5,"at":1798276939833,"attempt":1}');
INSERT INTO public.run_entries VALUES (1885630040209354995, '6c122c4fc42c03f36e526ceca7ce3350', 6, 'artifact', NULL, '{"kind":"artifact","key":"6c122c4fc42c03f36e526ceca7ce3350","name":"small.txt","body":"ChgKCGVuY29kaW5nEgxiaW5hcnkvcGxhaW4SBFBhaWQ=","artifact":{"size":4,"sha256":"fb81b961af456e5e748db7e1b1bff9a5e621b62718234c1937738d1adc317a17","content_type":"text/plain; charset=utf-8","is_text":true},"position":6,"at":1798276939838,"attempt":1}');
INSERT INTO public.run_entries VALUES (1885630040209354995, '5a5a9d2f6de5300944b3d47341534d83', 7, 'artifact', NULL, '{"kind":"artifact","key":"5a5a9d2f6de5300944b3d47341534d83","name":"large.txt","artifact":{"size":100000,"sha256":"b1891f3dfef9bb7561f1c3673238973e23d220e28e61754abdc4e658294ecff6","content_type":"text/plain; charset=utf-8","is_text":true},"position":7,"at":1798276939846,"attempt":1}');
INSERT INTO public.run_entries VALUES (1885630040209354995, 'result', 8, 'result', NULL, '{"kind":"result","key":"result","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEhYxMTgwNTkxNjIwNzE3NDExMzAzNDI0","position":8,"at":1798276939850,"attempt":1}');
INSERT INTO public.run_handlers VALUES ('invoice', '{"schema":{"type":"object","additionalProperties":true},"timeout":600000}');
INSERT INTO public.runs VALUES (1885630040209354995, 'r-1', 1885630040209354995, 11, 'invoice', NULL, 'succeeded', NULL, 0, 4951876939850, '{"number":1885630040209354995,"id":"r-1","revision":11,"handler":"invoice","caller":{"key":null,"namespace":null},"retry":{"max_attempts":3,"initial_delay":1000,"max_delay":60000,"multiplier":2.0},"timeout":600000,"retention":3153600000000,"tags":{},"created_at":1798276939596,"updated_at":1798276939850,"operation_id":1885630040209354995,"token":"1a2b1a87f47bf0f325b61f31959d3a91b5b7081641714988","state":"succeeded","attempts":1,"fence":[3,1],"resumes_at":"4931eae5c37487bec85785e579d53396","entries":8,"progress":1,"has_objects":true,"closed_at":1798276939850,"expires_at":4951876939850}');
INSERT INTO public.schema_versions VALUES ('gateway', 1);
INSERT INTO public.schema_versions VALUES ('pipeline', 1);
INSERT INTO public.schema_versions VALUES ('runs', 1);
INSERT INTO public.tallies VALUES (65257636680354713, 7, 'f63c9e70-c6df-435f-9486-e32d0d2a2e7e', NULL, NULL, 'failed', 3);
INSERT INTO public.tallies VALUES (65265057352865575, 7, '87116c57-f7d7-43cd-9dee-9c320d45e9d3', 'till', NULL, 'succeeded', 1);
INSERT INTO public.tallies VALUES (61445567472309312, 7, 'f63c9e70-c6df-435f-9486-e32d0d2a2e7e', NULL, NULL, 'succeeded', 7);
SELECT pg_catalog.setval('public.audit_id_seq', 3, true);
SELECT pg_catalog.setval('public.dead_letters_id_seq', 2, true);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.dead_letters
    ADD CONSTRAINT dead_letters_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.dead_letters
    ADD CONSTRAINT dead_letters_ref_key UNIQUE (ref);
ALTER TABLE ONLY public.endpoints
    ADD CONSTRAINT endpoints_name_key UNIQUE (name);
ALTER TABLE ONLY public.endpoints
    ADD CONSTRAINT endpoints_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.inputs
    ADD CONSTRAINT inputs_pkey PRIMARY KEY (operation_id);
ALTER TABLE ONLY public.operations
    ADD CONSTRAINT operations_key_key UNIQUE (key);
ALTER TABLE ONLY public.operations
    ADD CONSTRAINT operations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (ref);
ALTER TABLE ONLY public.pipeline_batches
    ADD CONSTRAINT pipeline_batches_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.pipeline_claims
    ADD CONSTRAINT pipeline_claims_pkey PRIMARY KEY (event);
ALTER TABLE ONLY public.pipeline_parcels
    ADD CONSTRAINT pipeline_parcels_pkey PRIMARY KEY (batch, number);
ALTER TABLE ONLY public.pipeline_rates
    ADD CONSTRAINT pipeline_rates_pkey PRIMARY KEY (target);
ALTER TABLE ONLY public.pipeline_versions
    ADD CONSTRAINT pipeline_versions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.pipelines
    ADD CONSTRAINT pipelines_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.replays
    ADD CONSTRAINT replays_pkey PRIMARY KEY (operation_id);
ALTER TABLE ONLY public.run_entries
    ADD CONSTRAINT run_entries_pkey PRIMARY KEY (run, key);
ALTER TABLE ONLY public.run_handlers
    ADD CONSTRAINT run_handlers_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.run_leases
    ADD CONSTRAINT run_leases_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_id_key UNIQUE (id);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_operation_id_key UNIQUE (operation_id);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.schema_versions
    ADD CONSTRAINT schema_versions_pkey PRIMARY KEY (component);
ALTER TABLE ONLY public.tallies
    ADD CONSTRAINT tallies_pkey PRIMARY KEY (strand, shard);
ALTER TABLE ONLY public.write_probe
    ADD CONSTRAINT write_probe_pkey PRIMARY KEY (id);
CREATE INDEX dead_letters_by_operation ON public.dead_letters USING btree (operation_id) WHERE (operation_id IS NOT NULL);
CREATE INDEX dead_letters_by_queue ON public.dead_letters USING btree (queue, id, created_at);
CREATE INDEX operations_by_caller_workflow ON public.operations USING btree (caller_workflow_id) WHERE (caller_workflow_id IS NOT NULL);
CREATE INDEX operations_by_workflow ON public.operations USING btree (workflow_id) WHERE (workflow_id IS NOT NULL);
CREATE INDEX operations_closed ON public.operations USING btree (strand, id) WHERE (strand IS NOT NULL);
CREATE INDEX operations_due ON public.operations USING btree (due_at, id) WHERE (due_at IS NOT NULL);
CREATE INDEX operations_expiring ON public.operations USING btree (expires_at) WHERE (expires_at IS NOT NULL);
CREATE INDEX operations_followed ON public.operations USING btree (id) WHERE followed;
CREATE INDEX operations_open ON public.operations USING btree (id, endpoint_id, caller_key, caller_namespace) WHERE (state = 'running'::text);
CREATE INDEX outbox_by_operation ON public.outbox USING btree (operation_id) WHERE (operation_id IS NOT NULL);
CREATE INDEX outbox_due ON public.outbox USING btree (due_at, destination) WHERE (due_at IS NOT NULL);
CREATE INDEX outbox_owed ON public.outbox USING btree (owed_since, due_at) WHERE ((due_at IS NOT NULL) AND (owed_since IS NOT NULL));
CREATE INDEX pipeline_batches_closed ON public.pipeline_batches USING btree (since) WHERE (state = 'closed'::text);
CREATE INDEX pipeline_batches_open ON public.pipeline_batches USING btree (id) WHERE (state <> 'closed'::text);
CREATE INDEX pipeline_claims_by_batch ON public.pipeline_claims USING btree (batch);
CREATE INDEX run_entries_in_order ON public.run_entries USING btree (run, "position");
CREATE INDEX run_entries_unread ON public.run_entries USING btree (run, unread, "position") WHERE (unread IS NOT NULL);
CREATE INDEX run_leases_by_holder ON public.run_leases USING btree (holder);
CREATE INDEX run_leases_expiring ON public.run_leases USING btree (until);
CREATE INDEX runs_by_owner ON public.runs USING btree (owner, number) WHERE (owner IS NOT NULL);
CREATE INDEX runs_expiring ON public.runs USING btree (expires_at, number);
CREATE INDEX runs_queued ON public.runs USING btree (queued_for, number) WHERE (queued_for IS NOT NULL);
ALTER TABLE ONLY public.inputs
    ADD CONSTRAINT inputs_operation_id_fkey FOREIGN KEY (operation_id) REFERENCES public.operations(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_operation_id_fkey FOREIGN KEY (operation_id) REFERENCES public.operations(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.pipeline_claims
    ADD CONSTRAINT pipeline_claims_batch_fkey FOREIGN KEY (batch) REFERENCES public.pipeline_batches(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.pipeline_parcels
    ADD CONSTRAINT pipeline_parcels_batch_fkey FOREIGN KEY (batch) REFERENCES public.pipeline_batches(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.replays
    ADD CONSTRAINT replays_operation_id_fkey FOREIGN KEY (operation_id) REFERENCES public.operations(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.run_entries
    ADD CONSTRAINT run_entries_run_fkey FOREIGN KEY (run) REFERENCES public.runs(number) ON DELETE CASCADE;
