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
CREATE TABLE public.cursors (
    name text NOT NULL,
    revision bigint NOT NULL,
    "position" bigint NOT NULL,
    moved_at bigint NOT NULL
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
    input text,
    about bigint
);
ALTER TABLE public.dead_letters ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.dead_letters_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.deployment (
    ledger_id text NOT NULL,
    has_own_names boolean NOT NULL
);
CREATE TABLE public.endpoints (
    id text NOT NULL,
    name text,
    version bigint NOT NULL,
    record text NOT NULL
);
CREATE TABLE public.history (
    operation_id bigint NOT NULL,
    ref text NOT NULL,
    at bigint NOT NULL,
    kind text NOT NULL,
    about text NOT NULL,
    actor text NOT NULL,
    detail text NOT NULL,
    token text NOT NULL
);
CREATE TABLE public.inputs (
    operation_id bigint NOT NULL,
    record text NOT NULL
);
CREATE TABLE public.line_lengths (
    line bigint NOT NULL,
    route text NOT NULL,
    count bigint NOT NULL
);
CREATE TABLE public.line_notices (
    id bigint NOT NULL,
    kind text,
    holder bigint NOT NULL,
    ticket bigint NOT NULL,
    line bigint NOT NULL,
    route text NOT NULL,
    key bytea,
    since bigint NOT NULL,
    queued bigint NOT NULL
);
ALTER TABLE public.line_notices ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.line_notices_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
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
CREATE TABLE public.other_request_ids (
    operation_id bigint NOT NULL,
    request_id text NOT NULL
);
CREATE TABLE public.outbox (
    ref text NOT NULL,
    operation_id bigint,
    destination text NOT NULL,
    revision bigint NOT NULL,
    due_at bigint,
    owed_since bigint,
    record text NOT NULL,
    about bigint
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
CREATE TABLE public.pipeline_objects (
    key text NOT NULL,
    kind text NOT NULL,
    operation_id bigint,
    since bigint
);
CREATE TABLE public.pipeline_origins (
    batch text NOT NULL,
    "position" integer NOT NULL,
    operation_id bigint NOT NULL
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
CREATE TABLE public.rates (
    scope text NOT NULL,
    booked_at bigint NOT NULL
);
CREATE TABLE public.replays (
    operation_id bigint NOT NULL,
    count bigint NOT NULL,
    first_at bigint NOT NULL,
    last_at bigint NOT NULL
);
CREATE TABLE public.replicas (
    id text NOT NULL,
    seen_at bigint NOT NULL,
    record text NOT NULL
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
CREATE TABLE public.sessions (
    digest text NOT NULL,
    record text NOT NULL,
    expires_at bigint NOT NULL
);
CREATE TABLE public.subject_secret (
    secret text NOT NULL
);
CREATE TABLE public.subjects (
    digest bytea NOT NULL,
    operation_id bigint NOT NULL,
    review_at bigint NOT NULL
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
CREATE TABLE public.turns (
    "position" bigint NOT NULL,
    holder bigint NOT NULL,
    stage text NOT NULL,
    ticket bigint NOT NULL,
    line bigint NOT NULL,
    route text NOT NULL,
    key bytea,
    since bigint NOT NULL,
    ready_at bigint NOT NULL,
    slot text
);
ALTER TABLE public.turns ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.turns_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.write_probe (
    id bigint NOT NULL,
    at bigint NOT NULL
);
INSERT INTO public.api_keys VALUES ('audit', 1, '{"name":"audit","allow":["role:viewer/*/*"],"credentials":[{"digest":"7b1ff10598e12603bffd5b966e870de48b632a9794ccd15975881b54cd99b45f","created_at":1798717937837}]}');
INSERT INTO public.api_keys VALUES ('till', 1, '{"name":"till","allow":["6e19a2d1-4f50-41c0-8f82-eabc3c4fa1f9/*/*"],"credentials":[{"digest":"c804dccb3aadeada508d5b8c3a47ed92df2ca10d9dcf7cb397ddee5b2322cf96","created_at":1798717938192}]}');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (1, 1798717937680, 'nexusgw', 'endpoint.create', 'main', '{"id": "e81d4c3a-cca2-47d9-99d8-787709e01ca6", "version": 1, "name": "main", "description": "", "target": {"type": "python"}, "policies": {}}');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (2, 1798717937822, '(loopback)', 'endpoint.create', 'tills', '{"id": "32c365c2-1a1b-4c3d-bfb8-e17efb1dc83c", "version": 1, "name": "tills", "description": "", "target": {"type": "python"}, "policies": {"*": {"retention": "36500d", "max_open_time": "36500d"}, "line/*": {"serialize_by": "{account}", "rate": "1000/s", "max_queued": 10}, "till/sell": {"subject": "{customer}"}, "till/jam": {"idempotency": "at_most_once"}}, "webhooks": {"bank": {"verify": "github", "secret": {"env": "TILL_SECRET"}, "by_type": {"paid": "till/sell", "bounced": "till/decline"}}}}');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (3, 1798717937827, '(loopback)', 'endpoint.create', 'shop', '{"id": "409ab677-1bab-4b3d-8b01-a3d3b91ef91b", "version": 1, "name": "shop", "description": "", "target": {"type": "http", "url": "http://127.0.0.1:11545", "operations": {"exports/run": {"method": "POST", "path": "/exports/{id}", "poll": {"state": "status", "succeeded": ["done"], "failed": ["error"]}}}}, "policies": {"*": {"retention": "36500d", "max_open_time": "36500d"}}}');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (4, 1798717937837, '(loopback)', 'key.create', 'audit', '{"name":"audit","allow":[],"organisations":[],"role":"viewer","admin":false,"temporal":false,"version":1}');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (5, 1798717937866, '(loopback)', 'erase', 'subject:5044e4f9b544d5b23a97b8988cfb267e', '{"erased": {"operations": 1}, "open": 0}');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (6, 1798717937893, '(loopback)', 'operation.settle', '1a2cbf198da87c216b894551b8b473bfeccfe01f0f036aeb', '{"done": true}');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (7, 1798717937908, '(loopback)', 'payload.read', '1a2cbf198ec87c22da7b483301e2bcfc601bc2e0a0d15756', '{"part": "outcome"}');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (8, 1798717937916, '(loopback)', 'payload.read', '1a2cbf198f687c23bf8b83c8d08bb6296dae4dd06f01275c', '{"part": "outcome"}');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (9, 1798717937949, '(loopback)', 'endpoint.pause', 'tills', '{"id": "32c365c2-1a1b-4c3d-bfb8-e17efb1dc83c", "version": 2, "name": "tills", "description": "", "target": {"type": "python"}, "policies": {"*": {"retention": "36500d", "max_open_time": "36500d"}, "line/*": {"serialize_by": "{account}", "rate": "1000/s", "max_queued": 10}, "till/sell": {"subject": "{customer}"}, "till/jam": {"idempotency": "at_most_once"}}, "webhooks": {"bank": {"verify": "github", "secret": {"env": "TILL_SECRET"}, "by_type": {"paid": "till/sell", "bounced": "till/decline"}}}, "paused": ["till/count"]}');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (10, 1798717938189, '(loopback)', 'endpoint.create', 'cards', '{"id": "6e19a2d1-4f50-41c0-8f82-eabc3c4fa1f9", "version": 1, "name": "cards", "description": "", "target": {"type": "python"}, "policies": {"*": {"retention": "36500d", "max_open_time": "36500d"}, "bank/stumble": {"idempotency": "at_most_once"}}}');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (11, 1798717938192, '(loopback)', 'key.create', 'till', '{"name":"till","allow":["6e19a2d1-4f50-41c0-8f82-eabc3c4fa1f9/*/*"],"organisations":[],"role":null,"admin":false,"temporal":false,"version":1}');
INSERT INTO public.dead_letters OVERRIDING SYSTEM VALUE VALUES (2, '1886092460462472227/failed_event/', '839c2d11d08d4301de40b90f867edbff', 'failed_event', 'tills/till/decline', '', 1886092460462472227, 1798717937911, '{"ref":"1886092460462472227/failed_event/","category":"failed_event","source":"tills/till/decline","target":"","reason":"the operation that it started failed","created_at":1798717937911,"operation":{"id":1886092460462472227,"key":"pUx4SVaSxF+A6v7gZpPfPASFsAyDUw==","token":"1a2cbf198f687c23bf8b83c8d08bb6296dae4dd06f01275c","inbox":"1a2cbf198f687c230e1619c8adedc17e31ed54ce5d928cb1","route":{"endpoint_id":"32c365c2-1a1b-4c3d-bfb8-e17efb1dc83c","endpoint":"tills","service":"till","operation":"decline"},"caller":{"key":"webhook:bank","namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"bounced","fingerprint":"mDpciI6j1H4eDoH2ywTvYQ==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717937910,"has_input":true,"accepted_at":1798717937910,"outcome":{"state":"failed","body":"CghObyBmdW5kcyoSCg5PcGVyYXRpb25FcnJvchAB"},"closed_at":1798717937911,"closed_by":"13f812248fe5867a"}}', '{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEhV7ImN1c3RvbWVyIjogInBheWVyIn0=","headers":{"x-github-delivery":"bounced","x-github-event":"bounced","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}', NULL);
INSERT INTO public.dead_letters OVERRIDING SYSTEM VALUE VALUES (3, '1886092460777045043/unknown_outcome/', '60bb7a7de51b543c7f35a11c364bcb95', 'unknown_outcome', 'main/bank/stumble', '', 1886092460777045043, 1798717938212, '{"ref":"1886092460777045043/unknown_outcome/","category":"unknown_outcome","source":"main/bank/stumble","target":"","reason":"its one attempt failed (Internal handler error (error ID 37d1e67d61a3))","created_at":1798717938212,"operation":{"id":1886092460777045043,"key":"tPX6q+4m1KWo4QzNCBOpSzCthg078A==","token":"1a2cbf19a2287c33fc5a1ea137ecec371fa35dbdbbbfbf56","inbox":"1a2cbf19a2287c3336a903c08f89f44dc4a4b99afde65c91","route":{"endpoint_id":"e81d4c3a-cca2-47d9-99d8-787709e01ca6","endpoint":"main","service":"bank","operation":"stumble"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"first","fingerprint":"ufma3kNKdiqPZeOWkSOPeg==","terms":{"idempotency":"at_most_once","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717938210,"form":"json/plain","has_input":true,"outcome":{"state":"failed","body":"Cr8BVGhlIG91dGNvbWUgaXMgdW5rbm93bjogaXRzIG9uZSBhdHRlbXB0IGZhaWxlZCAoSW50ZXJuYWwgaGFuZGxlciBlcnJvciAoZXJyb3IgSUQgMzdkMWU2N2Q2MWEzKSkuIFRoZSB3b3JrIG1heSBvciBtYXkgbm90IGhhdmUgYmVlbiBkb25lLiBDaGVjayBiZWZvcmUgeW91IHNlbmQgaXQgYWdhaW4gdW5kZXIgYSBuZXcgcmVxdWVzdCBJRC4qbQoOT3V0Y29tZVVua25vd24QARpZClcKFgoIZW5jb2RpbmcSCmpzb24vcGxhaW4SPXsidG9rZW4iOiAiMWEyY2JmMTlhMjI4N2MzM2ZjNWExZWExMzdlY2VjMzcxZmEzNWRiZGJiYmZiZjU2In0="},"closed_at":1798717938212}}', '{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEmF7Im9yZGVyIjogIlpvXHUwMGViIDEiLCAiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCAic2hhcmUiOiAwLjEsICJ0YWdzIjogW251bGwsIHRydWUsIDEuMF19","headers":{"nexus-request-id":"first","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}', NULL);
INSERT INTO public.dead_letters OVERRIDING SYSTEM VALUE VALUES (4, '1886092461103152184/callback/1886092461103152184/0/1798717938525', '9cfa80e44736af77f494f4340bf21f38', 'callback', 'main/bank/transfer', 'http://127.0.0.1:11545/refusing', 1886092461103152184, 1798717938530, '{"ref":"1886092461103152184/callback/1886092461103152184/0/1798717938525","category":"callback","source":"main/bank/transfer","target":"http://127.0.0.1:11545/refusing","reason":"HTTP 400","created_at":1798717938530,"operation":{"id":1886092461103152184,"revision":3,"key":"57hVpmQsfo4HHD0GHit1gVko2MJNEQ==","token":"1a2cbf19b5987c38fcc283b1ed78eff2b1a1d3b16fc27303","inbox":"1a2cbf19b5987c386ff2b173e5a0c5dfe2a71808f1886497","route":{"endpoint_id":"e81d4c3a-cca2-47d9-99d8-787709e01ca6","endpoint":"main","service":"bank","operation":"transfer"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"4bda01a5-171c-40c4-8722-b251377c04d5","fingerprint":"ufma3kNKdiqPZeOWkSOPeg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717938521,"form":"json/plain","has_input":true,"target_token":"transfer","completed":true,"accepted_at":1798717938522,"callbacks":[{"url":"http://127.0.0.1:11545/refusing","headers":{},"reader":{"temporal":false,"form":"json/plain","old_failures":false}}],"outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEgYic2VudCI="},"closed_at":1798717938525},"callback":{"url":"http://127.0.0.1:11545/refusing","headers":{},"reader":{"temporal":false,"form":"json/plain","old_failures":false}}}', '{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEmF7Im9yZGVyIjogIlpvXHUwMGViIDEiLCAiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCAic2hhcmUiOiAwLjEsICJ0YWdzIjogW251bGwsIHRydWUsIDEuMF19","headers":{"accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}', NULL);
INSERT INTO public.deployment VALUES ('c06d1528d7f1', true);
INSERT INTO public.endpoints VALUES ('e81d4c3a-cca2-47d9-99d8-787709e01ca6', 'main', 1, '{"name": "main", "id": "e81d4c3a-cca2-47d9-99d8-787709e01ca6", "version": 1, "built_in": true, "target": {"type": "python"}, "policies": {}}');
INSERT INTO public.endpoints VALUES ('409ab677-1bab-4b3d-8b01-a3d3b91ef91b', 'shop', 1, '{"name": "shop", "id": "409ab677-1bab-4b3d-8b01-a3d3b91ef91b", "version": 1, "target": {"type": "http", "url": "http://127.0.0.1:11545", "operations": {"exports/run": {"method": "POST", "path": "/exports/{id}", "poll": {"state": "status", "succeeded": ["done"], "failed": ["error"]}}}}, "policies": {"*": {"retention": "36500d", "max_open_time": "36500d"}}}');
INSERT INTO public.endpoints VALUES ('32c365c2-1a1b-4c3d-bfb8-e17efb1dc83c', 'tills', 2, '{"name": "tills", "webhooks": {"bank": {"verify": "github", "secret": {"env": "TILL_SECRET"}, "by_type": {"paid": "till/sell", "bounced": "till/decline"}}}, "id": "32c365c2-1a1b-4c3d-bfb8-e17efb1dc83c", "version": 2, "paused": ["till/count"], "target": {"type": "python"}, "policies": {"*": {"retention": "36500d", "max_open_time": "36500d"}, "line/*": {"serialize_by": "{account}", "rate": "1000/s", "max_queued": 10}, "till/sell": {"subject": "{customer}"}, "till/jam": {"idempotency": "at_most_once"}}}');
INSERT INTO public.endpoints VALUES ('6e19a2d1-4f50-41c0-8f82-eabc3c4fa1f9', 'cards', 1, '{"name": "cards", "id": "6e19a2d1-4f50-41c0-8f82-eabc3c4fa1f9", "version": 1, "target": {"type": "python"}, "policies": {"*": {"retention": "36500d", "max_open_time": "36500d"}, "bank/stumble": {"idempotency": "at_most_once"}}}');
INSERT INTO public.history VALUES (1886092460433112097, 'filed/1886092460433112097/unknown_outcome/', 1798717937884, 'filed', 'unknown_outcome', '', 'its one attempt failed (Internal handler error (error ID 4ba03eb18197))', '');
INSERT INTO public.history VALUES (1886092460433112097, 'settled', 1798717937890, 'settled', 'done', '(loopback)', 'The drawer had opened.', '');
INSERT INTO public.history VALUES (1886092460462472227, 'filed/1886092460462472227/failed_event/', 1798717937911, 'filed', 'failed_event', '', 'the operation that it started failed', '');
INSERT INTO public.history VALUES (1886092460777045043, 'filed/1886092460777045043/unknown_outcome/', 1798717938212, 'filed', 'unknown_outcome', '', 'its one attempt failed (Internal handler error (error ID 37d1e67d61a3))', '');
INSERT INTO public.history VALUES (1886092461103152184, 'filed/1886092461103152184/callback/1886092461103152184/0/1798717938525', 1798717938530, 'filed', 'callback', '', 'HTTP 400', '');
INSERT INTO public.inputs VALUES (1886092460433112097, '{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEgJ7fQ==","headers":{"accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO public.inputs VALUES (1886092460451986466, '{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEhV7ImN1c3RvbWVyIjogInBheWVyIn0=","headers":{"x-github-delivery":"paid","x-github-event":"paid","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO public.inputs VALUES (1886092460462472227, '{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEhV7ImN1c3RvbWVyIjogInBheWVyIn0=","headers":{"x-github-delivery":"bounced","x-github-event":"bounced","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO public.inputs VALUES (1886092460471909412, '{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEg57ImFjY291bnQiOiAxfQ==","headers":{"accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO public.inputs VALUES (1886092460484492325, '{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEhZ7ImFjY291bnQiOiAxLCAibiI6IDB9","headers":{"prefer":"respond-async, wait=0","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO public.inputs VALUES (1886092460489735206, '{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEhZ7ImFjY291bnQiOiAxLCAibiI6IDF9","headers":{"prefer":"respond-async, wait=0","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO public.inputs VALUES (1886092460497075239, '{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEhZ7ImFjY291bnQiOiAxLCAibiI6IDJ9","headers":{"prefer":"respond-async, wait=0","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO public.inputs VALUES (1886092460506512424, '{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEgEx","headers":{"prefer":"respond-async, wait=0","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO public.inputs VALUES (1886092460510706729, '{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEgEy","headers":{"accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO public.inputs VALUES (1886092460521192491, '{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEoYBeyJtZXRhZGF0YSI6IHsib3JnYW5pc2F0aW9uSWQiOiAiYWNtZSIsICJwcm9qZWN0SWQiOiAic2hvcCIsICJwaXBlbGluZUlkIjogImNvYWxlc2NlZCIsICJtZXNzYWdlSWQiOiAibS0yIn0sICJsb2dfZGF0YSI6IHsiY2VudHMiOiAxfX0=","headers":{"nexus-request-id":"coalesced","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO public.inputs VALUES (1886092460657507373, '{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEj97ImhhbmRsZXIiOiAic3dlZXAiLCAicGF5bG9hZCI6IHsiYWNjb3VudCI6IDF9LCAicnVuSWQiOiAici0yIn0=","headers":{"nexus-request-id":"keyed","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO public.inputs VALUES (1886092460777045043, '{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEmF7Im9yZGVyIjogIlpvXHUwMGViIDEiLCAiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCAic2hhcmUiOiAwLjEsICJ0YWdzIjogW251bGwsIHRydWUsIDEuMF19","headers":{"nexus-request-id":"first","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO public.inputs VALUES (1886092460783336500, '{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEpgBeyJtZXRhZGF0YSI6IHsib3JnYW5pc2F0aW9uSWQiOiAiYWNtZSIsICJwcm9qZWN0SWQiOiAic2hvcCIsICJwaXBlbGluZUlkIjogIm9yZGVycyIsICJtZXNzYWdlSWQiOiAibS0xIn0sICJsb2dfZGF0YSI6IHsiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0fX0=","headers":{"nexus-request-id":"first","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO public.inputs VALUES (1886092460879805493, '{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEpQBeyJoYW5kbGVyIjogImludm9pY2UiLCAicGF5bG9hZCI6IHsib3JkZXIiOiAiWm9cdTAwZWIgMSIsICJjZW50cyI6IDExODA1OTE2MjA3MTc0MTEzMDM0MjQsICJzaGFyZSI6IDAuMSwgInRhZ3MiOiBbbnVsbCwgdHJ1ZSwgMS4wXX0sICJydW5JZCI6ICJyLTEifQ==","headers":{"nexus-request-id":"first","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO public.inputs VALUES (1886092461064354871, '{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEmF7Im9yZGVyIjogIlpvXHUwMGViIDEiLCAiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCAic2hhcmUiOiAwLjEsICJ0YWdzIjogW251bGwsIHRydWUsIDEuMF19","headers":{"accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO public.inputs VALUES (1886092461103152184, '{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEmF7Im9yZGVyIjogIlpvXHUwMGViIDEiLCAiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCAic2hhcmUiOiAwLjEsICJ0YWdzIjogW251bGwsIHRydWUsIDEuMF19","headers":{"accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO public.inputs VALUES (1886092461128318009, '{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEmF7Im9yZGVyIjogIlpvXHUwMGViIDEiLCAiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCAic2hhcmUiOiAwLjEsICJ0YWdzIjogW251bGwsIHRydWUsIDEuMF19","headers":{"nexus-request-id":"open","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO public.line_lengths VALUES (55153986329335956, '["32c365c2-1a1b-4c3d-bfb8-e17efb1dc83c","line","pay"]', 3);
INSERT INTO public.line_lengths VALUES (52813452644144031, '["32c365c2-1a1b-4c3d-bfb8-e17efb1dc83c","till","count"]', 1);
INSERT INTO public.operations VALUES (1886092460394314783, '\x1841d42365a000a79b27d4868baea24b9ad6f7574890', 'kept', '32c365c2-1a1b-4c3d-bfb8-e17efb1dc83c', NULL, NULL, NULL, 1, 'succeeded', 14947184913238208, NULL, false, NULL, 4952317937849, '{"id":1886092460394314783,"revision":1,"key":"GEHUI2WgAKebJ9SGi66iS5rW91dIkA==","token":"1a2cbf198b587c1f7758d04b74fcb7139ad3308f3048cbf5","inbox":"1a2cbf198b587c1f4cab3daa3af55da74fb9b907c8476dd3","route":{"endpoint_id":"32c365c2-1a1b-4c3d-bfb8-e17efb1dc83c","endpoint":"tills","service":"till","operation":"sell"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"kept","fingerprint":"UM90LxExZ7r374pltXz4YA==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000,"subject":"{customer}"},"created_at":1798717937845,"other_request_id":"also kept","form":"json/plain","outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEhN7ImN1c3RvbWVyIjoia2VwdCJ9"},"closed_at":1798717937849,"closed_by":"13f812248fe58676"}');
INSERT INTO public.operations VALUES (1886092460406897696, '\x57f876413c98f17fe62716078b5066b26f71967b7223', 'erased', '32c365c2-1a1b-4c3d-bfb8-e17efb1dc83c', NULL, NULL, NULL, 2, 'succeeded', 14947184913238208, NULL, false, NULL, 4952317937858, '{"id":1886092460406897696,"revision":2,"key":"V/h2QTyY8X/mJxYHi1Bmsm9xlntyIw==","token":"1a2cbf198c187c202c5891a0d0cd76370e252c4cfa1a729b","inbox":"1a2cbf198c187c206c12eb5c58a90c8daa54e8372c7e8bd4","route":{"endpoint_id":"32c365c2-1a1b-4c3d-bfb8-e17efb1dc83c","endpoint":"tills","service":"till","operation":"sell"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"erased","fingerprint":"","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000,"subject":"{customer}"},"created_at":1798717937857,"outcome":{"state":"succeeded","body":""},"closed_at":1798717937858,"closed_by":"13f812248fe58677","erased_at":1798717937867}');
INSERT INTO public.operations VALUES (1886092460433112097, '\xe658d5a656adb3c018bb1aee329dcf785e0b98078250', '9ed11d21-37c4-4df7-824a-c7c6eb858e91', '32c365c2-1a1b-4c3d-bfb8-e17efb1dc83c', NULL, NULL, NULL, 1, 'failed', 42239646692442059, NULL, false, NULL, 4952317937884, '{"id":1886092460433112097,"revision":1,"key":"5ljVplats8AYuxruMp3PeF4LmAeCUA==","token":"1a2cbf198da87c216b894551b8b473bfeccfe01f0f036aeb","inbox":"1a2cbf198da87c215239166d8750b716c24c77e8347245b8","route":{"endpoint_id":"32c365c2-1a1b-4c3d-bfb8-e17efb1dc83c","endpoint":"tills","service":"till","operation":"jam"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"9ed11d21-37c4-4df7-824a-c7c6eb858e91","fingerprint":"C+pD14F1YQNmYx4OiQKw5g==","terms":{"idempotency":"at_most_once","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717937882,"form":"json/plain","has_input":true,"outcome":{"state":"failed","body":"Cr8BVGhlIG91dGNvbWUgaXMgdW5rbm93bjogaXRzIG9uZSBhdHRlbXB0IGZhaWxlZCAoSW50ZXJuYWwgaGFuZGxlciBlcnJvciAoZXJyb3IgSUQgNGJhMDNlYjE4MTk3KSkuIFRoZSB3b3JrIG1heSBvciBtYXkgbm90IGhhdmUgYmVlbiBkb25lLiBDaGVjayBiZWZvcmUgeW91IHNlbmQgaXQgYWdhaW4gdW5kZXIgYSBuZXcgcmVxdWVzdCBJRC4qbQoOT3V0Y29tZVVua25vd24QARpZClcKFgoIZW5jb2RpbmcSCmpzb24vcGxhaW4SPXsidG9rZW4iOiAiMWEyY2JmMTk4ZGE4N2MyMTZiODk0NTUxYjhiNDczYmZlY2NmZTAxZjBmMDM2YWViIn0="},"closed_at":1798717937884}');
INSERT INTO public.operations VALUES (1886092460451986466, '\x36aaefddeb7852c1e7725e2faa3eddcb3b9870df0c31', 'paid', '32c365c2-1a1b-4c3d-bfb8-e17efb1dc83c', 'webhook:bank', NULL, NULL, 1, 'succeeded', 46485129927041162, NULL, false, NULL, 4952317937901, '{"id":1886092460451986466,"revision":1,"key":"Nqrv3et4UsHncl4vqj7dyzuYcN8MMQ==","token":"1a2cbf198ec87c22da7b483301e2bcfc601bc2e0a0d15756","inbox":"1a2cbf198ec87c22cabe4e03f2f755ce6fed99d51e5adc8b","route":{"endpoint_id":"32c365c2-1a1b-4c3d-bfb8-e17efb1dc83c","endpoint":"tills","service":"till","operation":"sell"},"caller":{"key":"webhook:bank","namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"paid","fingerprint":"mDpciI6j1H4eDoH2ywTvYQ==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000,"subject":"{customer}"},"created_at":1798717937900,"has_input":true,"accepted_at":1798717937900,"outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEhR7ImN1c3RvbWVyIjoicGF5ZXIifQ=="},"closed_at":1798717937901,"closed_by":"13f812248fe58679"}');
INSERT INTO public.operations VALUES (1886092460462472227, '\xa54c78495692c45f80eafee06693df3c0485b00c8353', 'bounced', '32c365c2-1a1b-4c3d-bfb8-e17efb1dc83c', 'webhook:bank', NULL, NULL, 1, 'failed', 63447437142829657, NULL, false, NULL, 4952317937911, '{"id":1886092460462472227,"revision":1,"key":"pUx4SVaSxF+A6v7gZpPfPASFsAyDUw==","token":"1a2cbf198f687c23bf8b83c8d08bb6296dae4dd06f01275c","inbox":"1a2cbf198f687c230e1619c8adedc17e31ed54ce5d928cb1","route":{"endpoint_id":"32c365c2-1a1b-4c3d-bfb8-e17efb1dc83c","endpoint":"tills","service":"till","operation":"decline"},"caller":{"key":"webhook:bank","namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"bounced","fingerprint":"mDpciI6j1H4eDoH2ywTvYQ==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717937910,"has_input":true,"accepted_at":1798717937910,"outcome":{"state":"failed","body":"CghObyBmdW5kcyoSCg5PcGVyYXRpb25FcnJvchAB"},"closed_at":1798717937911,"closed_by":"13f812248fe5867a"}');
INSERT INTO public.operations VALUES (1886092460657507373, '\x7ff6aee632279f973a332d91c8cec9a9f8c17d9d852e', 'keyed', 'e81d4c3a-cca2-47d9-99d8-787709e01ca6', NULL, NULL, NULL, 3, 'succeeded', 50257821327543883, NULL, false, NULL, 4952317938167, '{"id":1886092460657507373,"revision":3,"key":"f/au5jInn5c6My2RyM7JqfjBfZ2FLg==","token":"1a2cbf199b087c2d39e1c349eac9eb24c609171b55fcfe22","inbox":"1a2cbf199b087c2de8bc3582b2337057d83f4c7d71db2229","route":{"endpoint_id":"e81d4c3a-cca2-47d9-99d8-787709e01ca6","endpoint":"main","service":"runs","operation":"execute"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"keyed","fingerprint":"HqgYil3HX52RdqmHk7jULA==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717938096,"form":"json/plain","has_input":true,"target_token":"1886092460657507373","completed":true,"accepted_at":1798717938105,"outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEgEx"},"closed_at":1798717938167}');
INSERT INTO public.operations VALUES (1886092460471909412, '\xebc7844d05a800b9d9f07f4834e6902a2d6c87fcd265', 'bc95888e-0440-4abf-bdbf-2b28b3c1fc64', '32c365c2-1a1b-4c3d-bfb8-e17efb1dc83c', NULL, NULL, NULL, 3, 'running', NULL, NULL, false, 4952317937926, NULL, '{"id":1886092460471909412,"revision":3,"key":"68eETQWoALnZ8H9INOaQKi1sh/zSZQ==","token":"1a2cbf198ff87c2470315021e0354426754696eddaaf783e","inbox":"1a2cbf198ff87c2422439344a81a273f7245cc9791732d59","route":{"endpoint_id":"32c365c2-1a1b-4c3d-bfb8-e17efb1dc83c","endpoint":"tills","service":"line","operation":"hold"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"bc95888e-0440-4abf-bdbf-2b28b3c1fc64","fingerprint":"UP4X1lZEopizpZELps1C0Q==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717937919,"form":"json/plain","has_input":true,"turn":{"stage":"held","since":1798717937919,"key":"6+4Y6Z3R0nI+ixkqfeBi/A==","began_at":1798717937926},"notes":[[1798717937926,"Attempt 1 began."]],"target_token":"transfer","accepted_at":1798717937929}');
INSERT INTO public.operations VALUES (1886092460484492325, '\x2ba2f48bca88b0726958759d9c9e7afadb7f5d0e4157', 'cc90fe25-79c0-45f7-86a4-d6b65d2abd0d', '32c365c2-1a1b-4c3d-bfb8-e17efb1dc83c', NULL, NULL, NULL, 1, 'running', NULL, NULL, false, 4952317937931, NULL, '{"id":1886092460484492325,"revision":1,"key":"K6L0i8qIsHJpWHWdnJ56+tt/XQ5BVw==","token":"1a2cbf1990b87c25e025f4a9b8a9327fa99080105872684b","inbox":"1a2cbf1990b87c25377846da5c51bceb648240f2a5262815","route":{"endpoint_id":"32c365c2-1a1b-4c3d-bfb8-e17efb1dc83c","endpoint":"tills","service":"line","operation":"pay"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"cc90fe25-79c0-45f7-86a4-d6b65d2abd0d","fingerprint":"WZnpIQr3o2GbjfTp5OzSGg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717937931,"form":"json/plain","has_input":true,"turn":{"stage":"waiting","since":1798717937931,"key":"6+4Y6Z3R0nI+ixkqfeBi/A=="},"attempts":0,"accepted_at":1798717937932}');
INSERT INTO public.operations VALUES (1886092460489735206, '\x1071afc6581b1fcef2700d2008425d36bd273cb149da', '81c63439-9c53-4c9a-8499-2207b6d96da9', '32c365c2-1a1b-4c3d-bfb8-e17efb1dc83c', NULL, NULL, NULL, 1, 'running', NULL, NULL, false, 4952317937936, NULL, '{"id":1886092460489735206,"revision":1,"key":"EHGvxlgbH87ycA0gCEJdNr0nPLFJ2g==","token":"1a2cbf1991087c26a9901766e678d9f31a294c05e390d096","inbox":"1a2cbf1991087c2679d66e3c48f1ad37869692f9e0c64905","route":{"endpoint_id":"32c365c2-1a1b-4c3d-bfb8-e17efb1dc83c","endpoint":"tills","service":"line","operation":"pay"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"81c63439-9c53-4c9a-8499-2207b6d96da9","fingerprint":"R0KSvfQ/33PPYPtUM5yAhA==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717937936,"form":"json/plain","has_input":true,"turn":{"stage":"waiting","since":1798717937936,"key":"6+4Y6Z3R0nI+ixkqfeBi/A=="},"attempts":0,"accepted_at":1798717937939}');
INSERT INTO public.operations VALUES (1886092460497075239, '\x278756ee52d544872369e6317affc15e0d72a4178e4f', 'e98ae16d-61a3-44ab-bcd7-3e3ed120f890', '32c365c2-1a1b-4c3d-bfb8-e17efb1dc83c', NULL, NULL, NULL, 1, 'running', NULL, NULL, false, 4952317937943, NULL, '{"id":1886092460497075239,"revision":1,"key":"J4dW7lLVRIcjaeYxev/BXg1ypBeOTw==","token":"1a2cbf1991787c27e0028f8529cbcae7c2018c60c9d7d023","inbox":"1a2cbf1991787c27c3ae4296cc3bd6ce5b0987114abe603b","route":{"endpoint_id":"32c365c2-1a1b-4c3d-bfb8-e17efb1dc83c","endpoint":"tills","service":"line","operation":"pay"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"e98ae16d-61a3-44ab-bcd7-3e3ed120f890","fingerprint":"HCcGGPgBfeLHh1fy8Qv/Hg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717937943,"form":"json/plain","has_input":true,"turn":{"stage":"waiting","since":1798717937943,"key":"6+4Y6Z3R0nI+ixkqfeBi/A=="},"attempts":0,"accepted_at":1798717937945}');
INSERT INTO public.operations VALUES (1886092460506512424, '\xc1582d4d0ffaf94ab27288f7c03ab1b865ddd994c97d', '57a117cc-3c05-42eb-af36-768bfcc7b865', '32c365c2-1a1b-4c3d-bfb8-e17efb1dc83c', NULL, NULL, NULL, 1, 'running', NULL, NULL, false, 4952317937952, NULL, '{"id":1886092460506512424,"revision":1,"key":"wVgtTQ/6+Uqycoj3wDqxuGXd2ZTJfQ==","token":"1a2cbf1992087c2817b8f43062e14a015b9a996616b06597","inbox":"1a2cbf1992087c28b9a7fd50b4a422c97950d5f0917381e2","route":{"endpoint_id":"32c365c2-1a1b-4c3d-bfb8-e17efb1dc83c","endpoint":"tills","service":"till","operation":"count"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"57a117cc-3c05-42eb-af36-768bfcc7b865","fingerprint":"IpjVJx6OkOpCcXZ3NvihKQ==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717937952,"form":"json/plain","has_input":true,"turn":{"stage":"waiting","since":1798717937952},"attempts":0,"accepted_at":1798717937954}');
INSERT INTO public.operations VALUES (1886092460740344878, '\x3d1b13d9c5d1c4a26af2f813ae87b923f996fed0fd97', '87eb5599-b750-4cae-ba49-a23d714c98f0', 'e81d4c3a-cca2-47d9-99d8-787709e01ca6', NULL, NULL, NULL, 1, 'succeeded', 50257821327543883, NULL, false, NULL, 1798718538187, '{"id":1886092460740344878,"revision":1,"key":"PRsT2cXRxKJq8vgTroe5I/mW/tD9lw==","token":"1a2cbf199ff87c2e9b00ca2fc41bef8c6258384fb394348e","inbox":"1a2cbf199ff87c2e4f11608a61583ab8208c9e8d32b04e17","route":{"endpoint_id":"e81d4c3a-cca2-47d9-99d8-787709e01ca6","endpoint":"main","service":"runs","operation":"get"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"87eb5599-b750-4cae-ba49-a23d714c98f0","fingerprint":"+jqPZpk7etpUoTtYi24Pxg==","terms":{"idempotency":"off","on_deadline":"cancel","handler_timeout":600000,"retention":600000,"max_open_time":3153600000000},"created_at":1798717938175,"form":"json/plain","outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEoQEeyJhdHRlbXB0cyI6MSwiY2FuY2VsUmVxdWVzdGVkIjpmYWxzZSwiY2xvc2VkQXQiOiIyMDI2LTEyLTMxVDExOjUyOjE4LjE1N1oiLCJjb25jdXJyZW5jeUtleSI6ImEtMSIsImNyZWF0ZWRBdCI6IjIwMjYtMTItMzFUMTE6NTI6MTguMDk3WiIsImVycm9yIjpudWxsLCJleHBpcmVzQXQiOiIyMTI2LTEyLTA3VDExOjUyOjE4LjE1N1oiLCJoYW5kbGVyIjoic3dlZXAiLCJrZXkiOm51bGwsIm1heEF0dGVtcHRzIjozLCJwcm9ncmVzcyI6MS4wLCJwcm9ncmVzc0RldGFpbHMiOm51bGwsInByb2dyZXNzTWVzc2FnZSI6bnVsbCwicmVydW5PZiI6bnVsbCwicmVzdWx0IjoxLCJydW5JZCI6InItMiIsInN0YXRlIjoic3VjY2VlZGVkIiwidGFncyI6e30sInRva2VuIjoiMWEyY2JmMTk5YjA4N2MyZDM5ZTFjMzQ5ZWFjOWViMjRjNjA5MTcxYjU1ZmNmZTIyIiwidXBkYXRlZEF0IjoiMjAyNi0xMi0zMVQxMTo1MjoxOC4xNTdaIiwid2FpdGluZ0ZvciI6W10sIndvcmtmbG93SWQiOiJydW4tMWEyY2JmMTk5YjA4N2MyZCJ9"},"closed_at":1798717938187,"closed_by":"13f812248fe58680"}');
INSERT INTO public.operations VALUES (1886092460783336500, '\xb4f5faabee26752d935b8642e6ed1e73dafe69c3d7d6', 'first', 'e81d4c3a-cca2-47d9-99d8-787709e01ca6', NULL, NULL, NULL, 4, 'succeeded', 50257821327543883, 'log_process-acme-shop-orders-m-1', false, NULL, 4952317938303, '{"id":1886092460783336500,"revision":4,"key":"tPX6q+4mdS2TW4ZC5u0ec9r+acPX1g==","token":"1a2cbf19a2887c3475066b10ea0faf563293b587033b61ce","inbox":"1a2cbf19a2887c348d16645ddf6617d7387190d32b48fc6e","route":{"endpoint_id":"e81d4c3a-cca2-47d9-99d8-787709e01ca6","endpoint":"main","service":"pipeline","operation":"ingest"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"first","fingerprint":"NN/e4ncf+9qa3SqMOdR1zw==","terms":{"idempotency":"on","on_deadline":"abandon","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717938216,"form":"json/plain","has_input":true,"workflow":{"namespace":"nexusgw-test-handlers-61bcb60a67","id":"log_process-acme-shop-orders-m-1","intended_at":1798717938217,"run_id":"01a2cbf1-9a2d-738f-a510-e6804499ea81","first_run_id":"01a2cbf1-9a2d-738f-a510-e6804499ea81","started_here":true},"target_token":"eyJ0IjoxLCJucyI6Im5leHVzZ3ctdGVzdC1oYW5kbGVycy02MWJjYjYwYTY3Iiwid2lkIjoibG9nX3Byb2Nlc3MtYWNtZS1zaG9wLW9yZGVycy1tLTEifQ","completed":true,"links":[{"url":"temporal:///namespaces/nexusgw-test-handlers-61bcb60a67/workflows/log_process-acme-shop-orders-m-1/01a2cbf1-9a2d-738f-a510-e6804499ea81/history?eventID=1&eventType=WorkflowExecutionStarted&referenceType=EventReference","type":"temporal.api.common.v1.Link.WorkflowEvent"}],"accepted_at":1798717938231,"outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEt0BeyJkZWxpdmVyaWVzIjpbeyJhdHRlbXB0cyI6MSwiaWRlbXBvdGVuY3lLZXkiOiIzN2Q3NWYzMTNhOWU5OTQyZmM4YTcyODBkMjc3OTQ1ZC0wIiwibm9kZUlkIjoia2VlcCIsInN0YXR1cyI6ImRlbGl2ZXJlZCIsInRhcmdldElkIjoiYXJjaGl2ZSJ9XSwibWVzc2FnZUlkIjoibS0xIiwic3VjY2VzcyI6dHJ1ZSwidmVyc2lvbiI6Ijk2NWJjYjE3NDk2MDg3MjJhOWFiZWMwOGNhNzRiMDhkIn0="},"closed_at":1798717938303}');
INSERT INTO public.operations VALUES (1886092460510706729, '\x330ce5dd776875e20c5e7ca4f8f52cc764f257dbb4ed', '75c4f5c9-24cb-4d77-a9bb-c943e86f17fd', '32c365c2-1a1b-4c3d-bfb8-e17efb1dc83c', NULL, NULL, NULL, 1, 'running', NULL, NULL, false, 1801309937956, NULL, '{"id":1886092460510706729,"revision":1,"key":"Mwzl3XdodeIMXnyk+PUsx2TyV9u07Q==","token":"1a2cbf1992487c29e38dd77c277e77e274cf63d515717137","inbox":"1a2cbf1992487c29e5d728594859218ccfd8eaac12490b3d","route":{"endpoint_id":"32c365c2-1a1b-4c3d-bfb8-e17efb1dc83c","endpoint":"tills","service":"till","operation":"count"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"75c4f5c9-24cb-4d77-a9bb-c943e86f17fd","fingerprint":"s/ctvk1Ho3XQAWhV3K19uw==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717937956,"form":"json/plain","has_input":true,"turn":{"stage":"delayed","since":1801309937956,"waited":true},"attempts":0,"accepted_at":1798717937957}');
INSERT INTO public.operations VALUES (1886092460514901034, '\x2c614a000cb3954927a0ed40fe74d336ff9afd63c876', '11ce129f-b026-4fa3-b818-770258beba62', 'e81d4c3a-cca2-47d9-99d8-787709e01ca6', NULL, NULL, NULL, 1, 'succeeded', 50257821327543883, NULL, false, NULL, 4952317937963, '{"id":1886092460514901034,"revision":1,"key":"LGFKAAyzlUknoO1A/nTTNv+a/WPIdg==","token":"1a2cbf1992887c2a9a105e9ba55723e9ca119df11f793253","inbox":"1a2cbf1992887c2a23057bede1125772d4ae48f2eb11d89a","route":{"endpoint_id":"e81d4c3a-cca2-47d9-99d8-787709e01ca6","endpoint":"main","service":"pipeline","operation":"put"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"11ce129f-b026-4fa3-b818-770258beba62","fingerprint":"gIld7GFlq62z5BRvqd3qTw==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717937960,"form":"json/plain","outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEnJ7Im9yZ2FuaXNhdGlvbklkIjoiYWNtZSIsInBpcGVsaW5lSWQiOiJjb2FsZXNjZWQiLCJwcm9qZWN0SWQiOiJzaG9wIiwidmVyc2lvbiI6IjFiODA0OTc2NzE0MzQxNWUyZmM3MWE2Y2U3MThiZjkwIn0="},"closed_at":1798717937963,"closed_by":"13f812248fe5867c"}');
INSERT INTO public.operations VALUES (1886092460521192491, '\xd49657fa0b3780c1630547bdaa5b5ef4d481613d35b4', 'coalesced', 'e81d4c3a-cca2-47d9-99d8-787709e01ca6', NULL, NULL, NULL, 3, 'succeeded', 50257821327543883, NULL, false, NULL, 4952317938080, '{"id":1886092460521192491,"revision":3,"key":"1JZX+gs3gMFjBUe9qlte9NSBYT01tA==","token":"1a2cbf1992e87c2b33f6807c6cfd7aae50d85bc79c09e32d","inbox":"1a2cbf1992e87c2b9202c7fed9b10bbaf3b318d8e58a102c","route":{"endpoint_id":"e81d4c3a-cca2-47d9-99d8-787709e01ca6","endpoint":"main","service":"pipeline","operation":"ingest"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"coalesced","fingerprint":"c9KB1FwjLoiIYrVxprbpbw==","terms":{"idempotency":"on","on_deadline":"abandon","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717937966,"form":"json/plain","has_input":true,"target_token":"eyJ0IjoxLCJucyI6Im5leHVzZ3ctdGVzdC1oYW5kbGVycy02MWJjYjYwYTY3Iiwid2lkIjoibG9nX2JhdGNoLXNoYXJlZC01OGQwNzlhNTk0ZTUyZjIyNTdmYTVlNDQ1ZjE2NDIzYyJ9","completed":true,"accepted_at":1798717937982,"outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEt0BeyJtZXNzYWdlSWQiOiJtLTIiLCJzdWNjZXNzIjp0cnVlLCJ2ZXJzaW9uIjoiMWI4MDQ5NzY3MTQzNDE1ZTJmYzcxYTZjZTcxOGJmOTAiLCJkZWxpdmVyaWVzIjpbeyJub2RlSWQiOiJrZWVwIiwiaWRlbXBvdGVuY3lLZXkiOiIwMzUxYmQ0YjRmMzFiMGI5OWY1M2Q1OGVmODk4YmQ5My0wIiwidGFyZ2V0SWQiOiJhcmNoaXZlIiwic3RhdHVzIjoiZGVsaXZlcmVkIiwiYXR0ZW1wdHMiOjF9XX0="},"closed_at":1798717938080}');
INSERT INTO public.operations VALUES (1886092460644924460, '\x712ef07029fb289a165d948588e4122f6e89a3781ee1', '56214e32-de0a-45ab-90e2-9d7fae8436f3', 'e81d4c3a-cca2-47d9-99d8-787709e01ca6', NULL, NULL, NULL, 1, 'succeeded', 50257821327543883, NULL, false, NULL, 1798718538087, '{"id":1886092460644924460,"revision":1,"key":"cS7wcCn7KJoWXZSFiOQSL26Jo3ge4Q==","token":"1a2cbf199a487c2c5d82c16a62f05fc7f316962dcc3274ec","inbox":"1a2cbf199a487c2c0a99d5edd6204b66df054c2cb5a28e06","route":{"endpoint_id":"e81d4c3a-cca2-47d9-99d8-787709e01ca6","endpoint":"main","service":"pipeline","operation":"get"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"56214e32-de0a-45ab-90e2-9d7fae8436f3","fingerprint":"6nufggHTs6bnN3xSpllt0Q==","terms":{"idempotency":"off","on_deadline":"cancel","handler_timeout":600000,"retention":600000,"max_open_time":3153600000000},"created_at":1798717938084,"form":"json/plain","outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEoICeyJjb2FsZXNjZSI6IjEwbXMiLCJlZGdlcyI6W10sIm5vZGVzIjp7ImtlZXAiOnsidGFyZ2V0X2lkIjoiYXJjaGl2ZSIsInR5cGUiOiJlbmQifX0sIm9yZ2FuaXNhdGlvbklkIjoiYWNtZSIsInBpcGVsaW5lSWQiOiJjb2FsZXNjZWQiLCJwcm9qZWN0SWQiOiJzaG9wIiwic3RhcnROb2RlSWQiOiJrZWVwIiwidGFyZ2V0cyI6eyJhcmNoaXZlIjp7InR5cGUiOiJvYmplY3QifX0sInZlcnNpb24iOiIxYjgwNDk3NjcxNDM0MTVlMmZjNzFhNmNlNzE4YmY5MCJ9"},"closed_at":1798717938087,"closed_by":"13f812248fe5867e"}');
INSERT INTO public.operations VALUES (1886092460761316399, '\xd3511476a024bf0ce0ee13d095861e394349ddaeb095', '655d2d82-caa8-4367-a793-509cf9390070', 'e81d4c3a-cca2-47d9-99d8-787709e01ca6', NULL, NULL, NULL, 1, 'succeeded', 50257821327543883, NULL, false, NULL, 4952317938198, '{"id":1886092460761316399,"revision":1,"key":"01EUdqAkvwzg7hPQlYYeOUNJ3a6wlQ==","token":"1a2cbf19a1387c2f79096537e83c0dd982c8bdba022f4dcc","inbox":"1a2cbf19a1387c2fac6eda498757d26a17ad17432765a69e","route":{"endpoint_id":"e81d4c3a-cca2-47d9-99d8-787709e01ca6","endpoint":"main","service":"pipeline","operation":"put"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"655d2d82-caa8-4367-a793-509cf9390070","fingerprint":"AAciPMpWp8PwiHRRJ01lHQ==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717938195,"form":"json/plain","outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEm97Im9yZ2FuaXNhdGlvbklkIjoiYWNtZSIsInBpcGVsaW5lSWQiOiJvcmRlcnMiLCJwcm9qZWN0SWQiOiJzaG9wIiwidmVyc2lvbiI6Ijk2NWJjYjE3NDk2MDg3MjJhOWFiZWMwOGNhNzRiMDhkIn0="},"closed_at":1798717938198,"closed_by":"13f812248fe58681"}');
INSERT INTO public.operations VALUES (1886092460767607856, '\xb4f5faabee26b77606e36e7db9d162a3544c6e10dc89', 'first', 'e81d4c3a-cca2-47d9-99d8-787709e01ca6', NULL, NULL, NULL, 1, 'succeeded', 50257821327543883, NULL, false, NULL, 4952317938202, '{"id":1886092460767607856,"revision":1,"key":"tPX6q+4mt3YG4259udFio1RMbhDciQ==","token":"1a2cbf19a1987c30d7ee6b5405afb4d62342308fbb082549","inbox":"1a2cbf19a1987c30a56f535b40a202eb5a7c55bb52c1ad9a","route":{"endpoint_id":"e81d4c3a-cca2-47d9-99d8-787709e01ca6","endpoint":"main","service":"bank","operation":"charge"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"first","fingerprint":"ufma3kNKdiqPZeOWkSOPeg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717938201,"form":"json/plain","outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluElh7ImNlbnRzIjoxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCJvcmRlciI6IlpvXHUwMGViIDEiLCJzaGFyZSI6MC4xLCJ0YWdzIjpbbnVsbCx0cnVlLDEuMF19"},"closed_at":1798717938202,"closed_by":"13f812248fe58682"}');
INSERT INTO public.operations VALUES (1886092460770753585, '\xb4f5faabee2690bbeb76e939d95fafd4cad250345ba6', 'first', 'e81d4c3a-cca2-47d9-99d8-787709e01ca6', NULL, NULL, NULL, 1, 'failed', 33712114596594413, NULL, false, NULL, 4952317938205, '{"id":1886092460770753585,"revision":1,"key":"tPX6q+4mkLvrduk52V+v1MrSUDRbpg==","token":"1a2cbf19a1c87c31cb821b760b40c7fc05472ca2ea561e1d","inbox":"1a2cbf19a1c87c31644f5888116e329cc81656a8f2efe7fd","route":{"endpoint_id":"e81d4c3a-cca2-47d9-99d8-787709e01ca6","endpoint":"main","service":"bank","operation":"decline"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"first","fingerprint":"ufma3kNKdiqPZeOWkSOPeg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717938204,"form":"json/plain","outcome":{"state":"failed","body":"CghObyBmdW5kcyoSCg5PcGVyYXRpb25FcnJvchAB"},"closed_at":1798717938205,"closed_by":"13f812248fe58683"}');
INSERT INTO public.operations VALUES (1886092460773899314, '\xb4f5faabee263d4fa15feed26758122b93a851d72048', 'first', 'e81d4c3a-cca2-47d9-99d8-787709e01ca6', NULL, NULL, NULL, 1, 'failed', 33712114596594413, NULL, false, NULL, 4952317938208, '{"id":1886092460773899314,"revision":1,"key":"tPX6q+4mPU+hX+7SZ1gSK5OoUdcgSA==","token":"1a2cbf19a1f87c32de2d5096a9f1f87b4329aca77687879c","inbox":"1a2cbf19a1f87c329f71f7a6c43a41623b86d8d08d916819","route":{"endpoint_id":"e81d4c3a-cca2-47d9-99d8-787709e01ca6","endpoint":"main","service":"bank","operation":"refuse"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"first","fingerprint":"ufma3kNKdiqPZeOWkSOPeg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717938207,"form":"json/plain","outcome":{"state":"failed","body":"Cg9ObyBzdWNoIGFjY291bnRyCwoJTk9UX0ZPVU5E"},"closed_at":1798717938208,"closed_by":"13f812248fe58684","refused":true}');
INSERT INTO public.operations VALUES (1886092460777045043, '\xb4f5faabee26d4a5a8e10ccd0813a94b30ad860d3bf0', 'first', 'e81d4c3a-cca2-47d9-99d8-787709e01ca6', NULL, NULL, NULL, 1, 'failed', 33712114596594413, NULL, false, NULL, 4952317938212, '{"id":1886092460777045043,"revision":1,"key":"tPX6q+4m1KWo4QzNCBOpSzCthg078A==","token":"1a2cbf19a2287c33fc5a1ea137ecec371fa35dbdbbbfbf56","inbox":"1a2cbf19a2287c3336a903c08f89f44dc4a4b99afde65c91","route":{"endpoint_id":"e81d4c3a-cca2-47d9-99d8-787709e01ca6","endpoint":"main","service":"bank","operation":"stumble"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"first","fingerprint":"ufma3kNKdiqPZeOWkSOPeg==","terms":{"idempotency":"at_most_once","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717938210,"form":"json/plain","has_input":true,"outcome":{"state":"failed","body":"Cr8BVGhlIG91dGNvbWUgaXMgdW5rbm93bjogaXRzIG9uZSBhdHRlbXB0IGZhaWxlZCAoSW50ZXJuYWwgaGFuZGxlciBlcnJvciAoZXJyb3IgSUQgMzdkMWU2N2Q2MWEzKSkuIFRoZSB3b3JrIG1heSBvciBtYXkgbm90IGhhdmUgYmVlbiBkb25lLiBDaGVjayBiZWZvcmUgeW91IHNlbmQgaXQgYWdhaW4gdW5kZXIgYSBuZXcgcmVxdWVzdCBJRC4qbQoOT3V0Y29tZVVua25vd24QARpZClcKFgoIZW5jb2RpbmcSCmpzb24vcGxhaW4SPXsidG9rZW4iOiAiMWEyY2JmMTlhMjI4N2MzM2ZjNWExZWExMzdlY2VjMzcxZmEzNWRiZGJiYmZiZjU2In0="},"closed_at":1798717938212}');
INSERT INTO public.operations VALUES (1886092461057014838, '\xb4f5faabee26b54f9b5c49cf72539e639baba4c68174', 'first', '6e19a2d1-4f50-41c0-8f82-eabc3c4fa1f9', 'till', NULL, NULL, 1, 'succeeded', 52623651283208526, NULL, false, NULL, 4952317938482, '{"id":1886092461057014838,"revision":1,"key":"tPX6q+4mtU+bXEnPclOeY5urpMaBdA==","token":"1a2cbf19b2d87c36464e7dc3083519b8e0cee343146f7c51","inbox":"1a2cbf19b2d87c36445fcf328f129438e8a45aafe1ae1c2c","route":{"endpoint_id":"6e19a2d1-4f50-41c0-8f82-eabc3c4fa1f9","endpoint":"cards","service":"bank","operation":"charge"},"caller":{"key":"till","namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"first","fingerprint":"ufma3kNKdiqPZeOWkSOPeg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717938477,"form":"json/plain","outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluElh7ImNlbnRzIjoxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCJvcmRlciI6IlpvXHUwMGViIDEiLCJzaGFyZSI6MC4xLCJ0YWdzIjpbbnVsbCx0cnVlLDEuMF19"},"closed_at":1798717938482,"closed_by":"13f812248fe58688"}');
INSERT INTO public.operations VALUES (1886092460879805493, '\xb4f5faabee26fc9dea2bc6c083ea0174b0f98c59c54f', 'first', 'e81d4c3a-cca2-47d9-99d8-787709e01ca6', NULL, NULL, NULL, 3, 'succeeded', 50257821327543883, NULL, false, NULL, 4952317938469, '{"id":1886092460879805493,"revision":3,"key":"tPX6q+4m/J3qK8bAg+oBdLD5jFnFTw==","token":"1a2cbf19a8487c35c79c22da3c4f2109e0cae3b6913cf635","inbox":"1a2cbf19a8487c35ea60cfa3588fa8786b7461af46ee36f2","route":{"endpoint_id":"e81d4c3a-cca2-47d9-99d8-787709e01ca6","endpoint":"main","service":"runs","operation":"execute"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"first","fingerprint":"fH7Iy7/Z4h0cpx2kdgIrmQ==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717938308,"form":"json/plain","has_input":true,"target_token":"1886092460879805493","completed":true,"accepted_at":1798717938313,"outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEhYxMTgwNTkxNjIwNzE3NDExMzAzNDI0"},"closed_at":1798717938469}');
INSERT INTO public.operations VALUES (1886092461131463738, '\xf42ea61d1430cd546818adf18665a7f6a90ac7bf248b', '69c27d8d-82da-442f-aaa2-3f690ccd99c2', 'e81d4c3a-cca2-47d9-99d8-787709e01ca6', NULL, NULL, NULL, 1, 'succeeded', 50257821327543883, NULL, false, NULL, 1798718538551, '{"id":1886092461131463738,"revision":1,"key":"9C6mHRQwzVRoGK3xhmWn9qkKx78kiw==","token":"1a2cbf19b7487c3ad239b1c5d651f5c1f83bb5a6006f5142","inbox":"1a2cbf19b7487c3a01a3e116d2b6a393999b01f3ff1ebbab","route":{"endpoint_id":"e81d4c3a-cca2-47d9-99d8-787709e01ca6","endpoint":"main","service":"dlq","operation":"list"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"69c27d8d-82da-442f-aaa2-3f690ccd99c2","fingerprint":"C+pD14F1YQNmYx4OiQKw5g==","terms":{"idempotency":"off","on_deadline":"cancel","handler_timeout":600000,"retention":600000,"max_open_time":3153600000000},"created_at":1798717938548,"form":"json/plain","outcome":{"state":"succeeded","body":"CioKC21lc3NhZ2VUeXBlEhtuZXh1c2d3LmRscS52MS5MaXN0UmVzcG9uc2UKGQoIZW5jb2RpbmcSDWpzb24vcHJvdG9idWYSsAR7InF1ZXVlcyI6W3siY291bnQiOiIxIiwia2V5Ijp7ImNhdGVnb3J5IjoiY2FsbGJhY2siLCJzb3VyY2UiOiJtYWluL2JhbmsvdHJhbnNmZXIiLCJ0YXJnZXQiOiJodHRwOi8vMTI3LjAuMC4xOjExNTQ1L3JlZnVzaW5nIn0sIm1heE1lc3NhZ2VJZCI6IjQiLCJuZXdlc3QiOiIyMDI2LTEyLTMxVDExOjUyOjE4LjUzMFoiLCJvbGRlc3QiOiIyMDI2LTEyLTMxVDExOjUyOjE4LjUzMFoifSx7ImNvdW50IjoiMSIsImtleSI6eyJjYXRlZ29yeSI6ImZhaWxlZF9ldmVudCIsInNvdXJjZSI6InRpbGxzL3RpbGwvZGVjbGluZSJ9LCJtYXhNZXNzYWdlSWQiOiIyIiwibmV3ZXN0IjoiMjAyNi0xMi0zMVQxMTo1MjoxNy45MTFaIiwib2xkZXN0IjoiMjAyNi0xMi0zMVQxMTo1MjoxNy45MTFaIn0seyJjb3VudCI6IjEiLCJrZXkiOnsiY2F0ZWdvcnkiOiJ1bmtub3duX291dGNvbWUiLCJzb3VyY2UiOiJtYWluL2Jhbmsvc3R1bWJsZSJ9LCJtYXhNZXNzYWdlSWQiOiIzIiwibmV3ZXN0IjoiMjAyNi0xMi0zMVQxMTo1MjoxOC4yMTJaIiwib2xkZXN0IjoiMjAyNi0xMi0zMVQxMTo1MjoxOC4yMTJaIn1dfQ=="},"closed_at":1798717938551,"closed_by":"13f812248fe5868c"}');
INSERT INTO public.operations VALUES (1886092461064354871, '\xc7c6ab0d11db69024f6c6e74c4c1817da243daccc759', '14d7b2b4-0885-4ec2-a3aa-ea9c7a74433b', 'e81d4c3a-cca2-47d9-99d8-787709e01ca6', NULL, NULL, NULL, 3, 'succeeded', 50257821327543883, NULL, false, NULL, 4952317938500, '{"id":1886092461064354871,"revision":3,"key":"x8arDRHbaQJPbG50xMGBfaJD2szHWQ==","token":"1a2cbf19b3487c37a28d9117beb294f41719eb2cc19b8b2b","inbox":"1a2cbf19b3487c37b9cb8964b79c685a295a0d2752831721","route":{"endpoint_id":"e81d4c3a-cca2-47d9-99d8-787709e01ca6","endpoint":"main","service":"bank","operation":"transfer"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"14d7b2b4-0885-4ec2-a3aa-ea9c7a74433b","fingerprint":"ufma3kNKdiqPZeOWkSOPeg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717938484,"form":"json/plain","has_input":true,"target_token":"transfer","completed":true,"accepted_at":1798717938491,"callbacks":[{"url":"http://127.0.0.1:11545/hearing","headers":{},"reader":{"temporal":false,"form":"json/plain","old_failures":false}}],"outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEgYic2VudCI="},"closed_at":1798717938500}');
INSERT INTO public.operations VALUES (1886092461103152184, '\xe7b855a6642c7e8e071c3d061e2b75815928d8c24d11', '4bda01a5-171c-40c4-8722-b251377c04d5', 'e81d4c3a-cca2-47d9-99d8-787709e01ca6', NULL, NULL, NULL, 3, 'succeeded', 50257821327543883, NULL, false, NULL, 4952317938525, '{"id":1886092461103152184,"revision":3,"key":"57hVpmQsfo4HHD0GHit1gVko2MJNEQ==","token":"1a2cbf19b5987c38fcc283b1ed78eff2b1a1d3b16fc27303","inbox":"1a2cbf19b5987c386ff2b173e5a0c5dfe2a71808f1886497","route":{"endpoint_id":"e81d4c3a-cca2-47d9-99d8-787709e01ca6","endpoint":"main","service":"bank","operation":"transfer"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"4bda01a5-171c-40c4-8722-b251377c04d5","fingerprint":"ufma3kNKdiqPZeOWkSOPeg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717938521,"form":"json/plain","has_input":true,"target_token":"transfer","completed":true,"accepted_at":1798717938522,"callbacks":[{"url":"http://127.0.0.1:11545/refusing","headers":{},"reader":{"temporal":false,"form":"json/plain","old_failures":false}}],"outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEgYic2VudCI="},"closed_at":1798717938525}');
INSERT INTO public.operations VALUES (1886092461128318009, '\xce60277a1f4660cba9cb51c1e23611977f05ac8668fc', 'open', 'e81d4c3a-cca2-47d9-99d8-787709e01ca6', NULL, NULL, NULL, 2, 'running', NULL, NULL, false, 4952317938545, NULL, '{"id":1886092461128318009,"revision":2,"key":"zmAneh9GYMupy1HB4jYRl38FrIZo/A==","token":"1a2cbf19b7187c39784ed8d877493e999ec9665687404832","inbox":"1a2cbf19b7187c39d8b3c6fc6670e5ad1d6de9784738754d","route":{"endpoint_id":"e81d4c3a-cca2-47d9-99d8-787709e01ca6","endpoint":"main","service":"bank","operation":"transfer"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"open","fingerprint":"ufma3kNKdiqPZeOWkSOPeg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717938545,"form":"json/plain","has_input":true,"target_token":"transfer","accepted_at":1798717938546}');
INSERT INTO public.other_request_ids VALUES (1886092460394314783, 'also kept');
INSERT INTO public.outbox VALUES ('1886092461064354871/0/1798717938500', 1886092461064354871, 'http://127.0.0.1:11545/hearing', 2, NULL, 1798717938500, '{"type":"callback","operation_id":1886092461064354871,"position":0,"revision":2,"callback":{"url":"http://127.0.0.1:11545/hearing","headers":{},"reader":{"temporal":false,"form":"json/plain","old_failures":false}},"created_at":1798717938500,"due_at":null,"state":"delivered","tries":1,"answers":[[1798717938508,"HTTP 200"]]}', NULL);
INSERT INTO public.outbox VALUES ('1886092461103152184/0/1798717938525', 1886092461103152184, 'http://127.0.0.1:11545/refusing', 2, NULL, 1798717938525, '{"type":"callback","operation_id":1886092461103152184,"position":0,"revision":2,"callback":{"url":"http://127.0.0.1:11545/refusing","headers":{},"reader":{"temporal":false,"form":"json/plain","old_failures":false}},"created_at":1798717938525,"due_at":null,"state":"dead","tries":1,"answers":[[1798717938530,"HTTP 400"]]}', NULL);
INSERT INTO public.pipeline_batches VALUES ('shared-58d079a594e52f2257fa5e445f16423c', 'closed', 1798717938082, 'log_batch-shared-58d079a594e52f2257fa5e445f16423c', '["acme","shop","coalesced"]', '{"version":"1b8049767143415e2fc71a6ce718bf90","message_ids":["m-2"],"problems":{},"repeats":{}}', NULL);
INSERT INTO public.pipeline_batches VALUES ('1a2cbf19a2887c34', 'closed', 1798717938295, 'log_process-acme-shop-orders-m-1', '["acme","shop","orders"]', '{"version":"965bcb1749608722a9abec08ca74b08d","message_ids":["m-1"],"problems":{},"repeats":{}}', NULL);
INSERT INTO public.pipeline_claims VALUES ('0351bd4b4f31b0b99f53d58ef898bd93', 'shared-58d079a594e52f2257fa5e445f16423c', 0);
INSERT INTO public.pipeline_claims VALUES ('37d75f313a9e9942fc8a7280d277945d', '1a2cbf19a2887c34', 0);
INSERT INTO public.pipeline_objects VALUES ('events/acme/shop/coalesced/archive/0351bd4b4f31b0b99f53d58ef898bd93-0.jsonl', 'archived_objects', 1886092460521192491, 1798717938052);
INSERT INTO public.pipeline_objects VALUES ('events/acme/shop/orders/archive/37d75f313a9e9942fc8a7280d277945d-0.jsonl', 'archived_objects', 1886092460783336500, 1798717938273);
INSERT INTO public.pipeline_origins VALUES ('shared-58d079a594e52f2257fa5e445f16423c', 0, 1886092460521192491);
INSERT INTO public.pipeline_parcels VALUES ('shared-58d079a594e52f2257fa5e445f16423c', 0, 'archive', 1, NULL, '{"address":["acme","shop","coalesced"],"version":"1b8049767143415e2fc71a6ce718bf90","target":"archive","deliveries":[{"position":0,"ordinal":0,"message_id":"m-2","node":"keep","key":"0351bd4b4f31b0b99f53d58ef898bd93-0","json":""}],"operation_id":1886092460521192491,"revision":1,"state":"delivered","tries":1}');
INSERT INTO public.pipeline_parcels VALUES ('1a2cbf19a2887c34', 0, 'archive', 1, NULL, '{"address":["acme","shop","orders"],"version":"965bcb1749608722a9abec08ca74b08d","target":"archive","deliveries":[{"position":0,"ordinal":0,"message_id":"m-1","node":"keep","key":"37d75f313a9e9942fc8a7280d277945d-0","json":""}],"operation_id":1886092460783336500,"revision":1,"state":"delivered","tries":1}');
INSERT INTO public.pipeline_versions VALUES ('1b8049767143415e2fc71a6ce718bf90', '{"organisationId":"acme","projectId":"shop","pipelineId":"coalesced","startNodeId":"keep","nodes":{"keep":{"type":"end","target_id":"archive"}},"targets":{"archive":{"type":"object"}},"coalesce":"10ms"}');
INSERT INTO public.pipeline_versions VALUES ('965bcb1749608722a9abec08ca74b08d', '{"organisationId":"acme","projectId":"shop","pipelineId":"orders","startNodeId":"keep","nodes":{"keep":{"type":"end","target_id":"archive"}},"targets":{"archive":{"type":"object"}}}');
INSERT INTO public.pipelines VALUES ('872a08a85222b6a4162df62eef04a39d', '1b8049767143415e2fc71a6ce718bf90', '{"organisationId":"acme","projectId":"shop","pipelineId":"coalesced"}');
INSERT INTO public.pipelines VALUES ('2b1622ccb21ea763554c49afb8cb888b', '965bcb1749608722a9abec08ca74b08d', '{"organisationId":"acme","projectId":"shop","pipelineId":"orders"}');
INSERT INTO public.rates VALUES ('7bf4f8347c91d98d70b71bd523d653bd', 1798717937897000);
INSERT INTO public.replicas VALUES ('3f35f69a55543e55', 1798717937779, '{"bank":["charge","decline","refuse","stumble","transfer"],"line":["hold","pay"],"till":["count","decline","jam","sell"],"dlq":["delete","list","merge","progress","read"],"pipeline":["delete","get","ingest","ingest_batch","list","put","test"],"runs":["artifact","execute","get","history","list","raise_event"]}');
INSERT INTO public.run_entries VALUES (1886092460657507373, 'payload', 1, 'payload', NULL, '{"kind":"payload","key":"payload","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEg17ImFjY291bnQiOjF9","position":1,"at":1798717938097}');
INSERT INTO public.run_entries VALUES (1886092460657507373, '6ddea4ff0aee381d524d374ab2e2dfbc', 2, 'step', NULL, '{"kind":"step","key":"6ddea4ff0aee381d524d374ab2e2dfbc","name":"sum","occurrence":1,"body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEgEx","began_at":1798717938155,"branch":"3368f930","after":0,"position":2,"at":1798717938155,"attempt":1}');
INSERT INTO public.run_entries VALUES (1886092460657507373, 'result', 3, 'result', NULL, '{"kind":"result","key":"result","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEgEx","position":3,"at":1798717938157,"attempt":1}');
INSERT INTO public.run_entries VALUES (1886092460879805493, 'payload', 1, 'payload', NULL, '{"kind":"payload","key":"payload","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluElR7Im9yZGVyIjoiWm/DqyAxIiwiY2VudHMiOjExODA1OTE2MjA3MTc0MTEzMDM0MjQsInNoYXJlIjowLjEsInRhZ3MiOltudWxsLHRydWUsMS4wXX0=","position":1,"at":1798717938310}');
INSERT INTO public.run_entries VALUES (1886092460879805493, '1cbd8872b6d1de70a7472a0de2e519f7', 2, 'step', NULL, '{"kind":"step","key":"1cbd8872b6d1de70a7472a0de2e519f7","name":"total","occurrence":1,"body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEhYxMTgwNTkxNjIwNzE3NDExMzAzNDI0","began_at":1798717938342,"branch":"3368f930","after":0,"position":2,"at":1798717938342,"attempt":1}');
INSERT INTO public.run_entries VALUES (1886092460879805493, '4931eae5c37487bec85785e579d53396', 4, 'sleep', NULL, '{"kind":"sleep","key":"4931eae5c37487bec85785e579d53396","name":"sleep","occurrence":1,"began_at":1798717938344,"until":1798717938345,"outcome":"elapsed","branch":"3368f930","after":2,"position":4,"at":1798717938356,"attempt":1}');
INSERT INTO public.run_entries VALUES (1886092460879805493, 'progress', 5, 'progress', NULL, '{"kind":"progress","key":"progress","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEiV7Im1lc3NhZ2UiOiJQcmludGluZyIsImRldGFpbHMiOm51bGx9","fraction":0.5,"position":5,"at":1798717938447,"attempt":1}');
INSERT INTO public.run_entries VALUES (1886092460879805493, '6c122c4fc42c03f36e526ceca7ce3350', 6, 'artifact', NULL, '{"kind":"artifact","key":"6c122c4fc42c03f36e526ceca7ce3350","name":"small.txt","body":"ChgKCGVuY29kaW5nEgxiaW5hcnkvcGxhaW4SBFBhaWQ=","artifact":{"size":4,"sha256":"fb81b961af456e5e748db7e1b1bff9a5e621b62718234c1937738d1adc317a17","content_type":"text/plain; charset=utf-8","is_text":true},"position":6,"at":1798717938450,"attempt":1}');
INSERT INTO public.run_entries VALUES (1886092460879805493, '5a5a9d2f6de5300944b3d47341534d83', 7, 'artifact', NULL, '{"kind":"artifact","key":"5a5a9d2f6de5300944b3d47341534d83","name":"large.txt","artifact":{"size":100000,"sha256":"b1891f3dfef9bb7561f1c3673238973e23d220e28e61754abdc4e658294ecff6","content_type":"text/plain; charset=utf-8","is_text":true},"position":7,"at":1798717938457,"attempt":1}');
INSERT INTO public.run_entries VALUES (1886092460879805493, 'result', 8, 'result', NULL, '{"kind":"result","key":"result","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEhYxMTgwNTkxNjIwNzE3NDExMzAzNDI0","position":8,"at":1798717938461,"attempt":1}');
INSERT INTO public.run_handlers VALUES ('invoice', '{"schema":{"type":"object","additionalProperties":true},"timeout":600000}');
INSERT INTO public.run_handlers VALUES ('sweep', '{"schema":{"type":"object","additionalProperties":true},"timeout":600000,"concurrency_key":"a-{account}"}');
INSERT INTO public.run_leases VALUES ('73879aa7419fb03910ad2f48fd17b724', 0, 1798717938115, 1798717938157);
INSERT INTO public.runs VALUES (1886092460657507373, 'r-2', 1886092460657507373, 6, 'sweep', NULL, 'succeeded', NULL, 0, 4952317938157, '{"number":1886092460657507373,"id":"r-2","revision":6,"handler":"sweep","caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"retry":{"max_attempts":3,"initial_delay":1000,"max_delay":60000,"multiplier":2.0},"timeout":600000,"retention":3153600000000,"tags":{},"concurrency_key":"a-1","lined_up":1886092460657507373,"created_at":1798717938097,"updated_at":1798717938157,"operation_id":1886092460657507373,"token":"1a2cbf199b087c2d39e1c349eac9eb24c609171b55fcfe22","state":"succeeded","attempts":1,"fence":[1,1],"entries":3,"progress":1,"closed_at":1798717938157,"expires_at":4952317938157}');
INSERT INTO public.runs VALUES (1886092460879805493, 'r-1', 1886092460879805493, 11, 'invoice', NULL, 'succeeded', NULL, 0, 4952317938461, '{"number":1886092460879805493,"id":"r-1","revision":11,"handler":"invoice","caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"retry":{"max_attempts":3,"initial_delay":1000,"max_delay":60000,"multiplier":2.0},"timeout":600000,"retention":3153600000000,"tags":{},"created_at":1798717938310,"updated_at":1798717938461,"operation_id":1886092460879805493,"token":"1a2cbf19a8487c35c79c22da3c4f2109e0cae3b6913cf635","state":"succeeded","attempts":1,"fence":[3,1],"resumes_at":"4931eae5c37487bec85785e579d53396","entries":8,"progress":1,"has_objects":true,"closed_at":1798717938461,"expires_at":4952317938461}');
INSERT INTO public.schema_versions VALUES ('gateway', 1);
INSERT INTO public.schema_versions VALUES ('deployment', 7);
INSERT INTO public.schema_versions VALUES ('pipeline', 1);
INSERT INTO public.schema_versions VALUES ('pipeline.erasure', 1);
INSERT INTO public.schema_versions VALUES ('runs', 1);
INSERT INTO public.subject_secret VALUES ('d2b24011d87a43efb497fce4874371baa7a0c82563d74a898bc2e6fecf1d4488');
INSERT INTO public.subjects VALUES ('\x6f39827c6eb7dc0300064849c29b95c5', 1886092460394314783, 4952321537845);
INSERT INTO public.subjects VALUES ('\x5044e4f9b544d5b23a97b8988cfb267e', 1886092460406897696, 1798718537875);
INSERT INTO public.subjects VALUES ('\x85d09ef45d84d3765dfb5027af234d53', 1886092460451986466, 4952321537900);
INSERT INTO public.tallies VALUES (14947184913238208, 22, '32c365c2-1a1b-4c3d-bfb8-e17efb1dc83c', NULL, NULL, 'succeeded', 2);
INSERT INTO public.tallies VALUES (42239646692442059, 22, '32c365c2-1a1b-4c3d-bfb8-e17efb1dc83c', NULL, NULL, 'failed', 1);
INSERT INTO public.tallies VALUES (46485129927041162, 22, '32c365c2-1a1b-4c3d-bfb8-e17efb1dc83c', 'webhook:bank', NULL, 'succeeded', 1);
INSERT INTO public.tallies VALUES (63447437142829657, 22, '32c365c2-1a1b-4c3d-bfb8-e17efb1dc83c', 'webhook:bank', NULL, 'failed', 1);
INSERT INTO public.tallies VALUES (33712114596594413, 22, 'e81d4c3a-cca2-47d9-99d8-787709e01ca6', NULL, NULL, 'failed', 3);
INSERT INTO public.tallies VALUES (52623651283208526, 22, '6e19a2d1-4f50-41c0-8f82-eabc3c4fa1f9', 'till', NULL, 'succeeded', 1);
INSERT INTO public.tallies VALUES (50257821327543883, 22, 'e81d4c3a-cca2-47d9-99d8-787709e01ca6', NULL, NULL, 'succeeded', 12);
INSERT INTO public.turns OVERRIDING SYSTEM VALUE VALUES (1, 1886092460471909412, 'begun', 0, 58262248267935, '["32c365c2-1a1b-4c3d-bfb8-e17efb1dc83c","line","hold"]', '\xebee18e99dd1d2723e8b192a7de062fc', 1798717937919, 1798717937922, NULL);
INSERT INTO public.turns OVERRIDING SYSTEM VALUE VALUES (2, 1886092460484492325, 'behind', 0, 55153986329335956, '["32c365c2-1a1b-4c3d-bfb8-e17efb1dc83c","line","pay"]', '\xebee18e99dd1d2723e8b192a7de062fc', 1798717937931, 1798717937933, NULL);
INSERT INTO public.turns OVERRIDING SYSTEM VALUE VALUES (3, 1886092460489735206, 'behind', 0, 55153986329335956, '["32c365c2-1a1b-4c3d-bfb8-e17efb1dc83c","line","pay"]', '\xebee18e99dd1d2723e8b192a7de062fc', 1798717937936, 1798717937939, NULL);
INSERT INTO public.turns OVERRIDING SYSTEM VALUE VALUES (4, 1886092460497075239, 'behind', 0, 55153986329335956, '["32c365c2-1a1b-4c3d-bfb8-e17efb1dc83c","line","pay"]', '\xebee18e99dd1d2723e8b192a7de062fc', 1798717937943, 1798717937946, NULL);
INSERT INTO public.turns OVERRIDING SYSTEM VALUE VALUES (5, 1886092460506512424, 'ready', 0, 52813452644144031, '["32c365c2-1a1b-4c3d-bfb8-e17efb1dc83c","till","count"]', NULL, 1798717937952, 1798717937952, NULL);
INSERT INTO public.turns OVERRIDING SYSTEM VALUE VALUES (6, 1886092460510706729, 'delayed', 0, 52813452644144031, '["32c365c2-1a1b-4c3d-bfb8-e17efb1dc83c","till","count"]', NULL, 1801309937956, 1798717937957, NULL);
INSERT INTO public.write_probe VALUES (2, 1798717937795);
SELECT pg_catalog.setval('public.audit_id_seq', 11, true);
SELECT pg_catalog.setval('public.dead_letters_id_seq', 4, true);
SELECT pg_catalog.setval('public.line_notices_id_seq', 8, true);
SELECT pg_catalog.setval('public.turns_position_seq', 7, true);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.cursors
    ADD CONSTRAINT cursors_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.dead_letters
    ADD CONSTRAINT dead_letters_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.dead_letters
    ADD CONSTRAINT dead_letters_ref_key UNIQUE (ref);
ALTER TABLE ONLY public.endpoints
    ADD CONSTRAINT endpoints_name_key UNIQUE (name);
ALTER TABLE ONLY public.endpoints
    ADD CONSTRAINT endpoints_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.history
    ADD CONSTRAINT history_pkey PRIMARY KEY (operation_id, ref);
ALTER TABLE ONLY public.inputs
    ADD CONSTRAINT inputs_pkey PRIMARY KEY (operation_id);
ALTER TABLE ONLY public.line_lengths
    ADD CONSTRAINT line_lengths_pkey PRIMARY KEY (line);
ALTER TABLE ONLY public.line_notices
    ADD CONSTRAINT line_notices_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.operations
    ADD CONSTRAINT operations_key_key UNIQUE (key);
ALTER TABLE ONLY public.operations
    ADD CONSTRAINT operations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.other_request_ids
    ADD CONSTRAINT other_request_ids_pkey PRIMARY KEY (operation_id);
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (ref);
ALTER TABLE ONLY public.pipeline_batches
    ADD CONSTRAINT pipeline_batches_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.pipeline_claims
    ADD CONSTRAINT pipeline_claims_pkey PRIMARY KEY (event);
ALTER TABLE ONLY public.pipeline_objects
    ADD CONSTRAINT pipeline_objects_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.pipeline_origins
    ADD CONSTRAINT pipeline_origins_pkey PRIMARY KEY (batch, "position");
ALTER TABLE ONLY public.pipeline_parcels
    ADD CONSTRAINT pipeline_parcels_pkey PRIMARY KEY (batch, number);
ALTER TABLE ONLY public.pipeline_rates
    ADD CONSTRAINT pipeline_rates_pkey PRIMARY KEY (target);
ALTER TABLE ONLY public.pipeline_versions
    ADD CONSTRAINT pipeline_versions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.pipelines
    ADD CONSTRAINT pipelines_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.rates
    ADD CONSTRAINT rates_pkey PRIMARY KEY (scope);
ALTER TABLE ONLY public.replays
    ADD CONSTRAINT replays_pkey PRIMARY KEY (operation_id);
ALTER TABLE ONLY public.replicas
    ADD CONSTRAINT replicas_pkey PRIMARY KEY (id);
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
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY public.subjects
    ADD CONSTRAINT subjects_pkey PRIMARY KEY (operation_id, digest);
ALTER TABLE ONLY public.tallies
    ADD CONSTRAINT tallies_pkey PRIMARY KEY (strand, shard);
ALTER TABLE ONLY public.turns
    ADD CONSTRAINT turns_holder_key UNIQUE (holder);
ALTER TABLE ONLY public.turns
    ADD CONSTRAINT turns_pkey PRIMARY KEY ("position");
ALTER TABLE ONLY public.write_probe
    ADD CONSTRAINT write_probe_pkey PRIMARY KEY (id);
CREATE INDEX dead_letters_about ON public.dead_letters USING btree (about) WHERE (about IS NOT NULL);
CREATE INDEX dead_letters_by_operation ON public.dead_letters USING btree (operation_id) WHERE (operation_id IS NOT NULL);
CREATE INDEX dead_letters_by_queue ON public.dead_letters USING btree (queue, id, created_at);
CREATE INDEX operations_by_caller_workflow ON public.operations USING btree (caller_workflow_id) WHERE (caller_workflow_id IS NOT NULL);
CREATE INDEX operations_by_workflow ON public.operations USING btree (workflow_id) WHERE (workflow_id IS NOT NULL);
CREATE INDEX operations_closed ON public.operations USING btree (strand, id) WHERE (strand IS NOT NULL);
CREATE INDEX operations_due ON public.operations USING btree (due_at, id) WHERE (due_at IS NOT NULL);
CREATE INDEX operations_expiring ON public.operations USING btree (expires_at) WHERE (expires_at IS NOT NULL);
CREATE INDEX operations_followed ON public.operations USING btree (id) WHERE followed;
CREATE INDEX operations_open ON public.operations USING btree (id, endpoint_id, caller_key, caller_namespace) WHERE (state = 'running'::text);
CREATE INDEX other_request_ids_by_text ON public.other_request_ids USING btree (request_id);
CREATE INDEX outbox_about ON public.outbox USING btree (about) WHERE (about IS NOT NULL);
CREATE INDEX outbox_by_operation ON public.outbox USING btree (operation_id) WHERE (operation_id IS NOT NULL);
CREATE INDEX outbox_due ON public.outbox USING btree (due_at, destination) WHERE (due_at IS NOT NULL);
CREATE INDEX outbox_owed ON public.outbox USING btree (owed_since, due_at) WHERE ((due_at IS NOT NULL) AND (owed_since IS NOT NULL));
CREATE INDEX pipeline_batches_closed ON public.pipeline_batches USING btree (since) WHERE (state = 'closed'::text);
CREATE INDEX pipeline_batches_open ON public.pipeline_batches USING btree (id) WHERE (state <> 'closed'::text);
CREATE INDEX pipeline_claims_by_batch ON public.pipeline_claims USING btree (batch);
CREATE INDEX pipeline_objects_ageing ON public.pipeline_objects USING btree (kind, since) WHERE (since IS NOT NULL);
CREATE INDEX pipeline_objects_by_operation ON public.pipeline_objects USING btree (operation_id);
CREATE INDEX pipeline_origins_by_operation ON public.pipeline_origins USING btree (operation_id);
CREATE INDEX run_entries_in_order ON public.run_entries USING btree (run, "position");
CREATE INDEX run_entries_unread ON public.run_entries USING btree (run, unread, "position") WHERE (unread IS NOT NULL);
CREATE INDEX run_leases_by_holder ON public.run_leases USING btree (holder);
CREATE INDEX run_leases_expiring ON public.run_leases USING btree (until);
CREATE INDEX runs_by_owner ON public.runs USING btree (owner, number) WHERE (owner IS NOT NULL);
CREATE INDEX runs_expiring ON public.runs USING btree (expires_at, number);
CREATE INDEX runs_queued ON public.runs USING btree (queued_for, number) WHERE (queued_for IS NOT NULL);
CREATE INDEX subjects_by_digest ON public.subjects USING btree (digest, operation_id);
CREATE INDEX subjects_due ON public.subjects USING btree (review_at);
CREATE INDEX turns_by_key ON public.turns USING btree (key, "position") WHERE (key IS NOT NULL);
CREATE INDEX turns_by_slot ON public.turns USING btree (slot, "position") WHERE (slot IS NOT NULL);
CREATE INDEX turns_ready ON public.turns USING btree (line, ready_at, "position") WHERE (stage = 'ready'::text);
ALTER TABLE ONLY public.inputs
    ADD CONSTRAINT inputs_operation_id_fkey FOREIGN KEY (operation_id) REFERENCES public.operations(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.other_request_ids
    ADD CONSTRAINT other_request_ids_operation_id_fkey FOREIGN KEY (operation_id) REFERENCES public.operations(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_operation_id_fkey FOREIGN KEY (operation_id) REFERENCES public.operations(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.pipeline_claims
    ADD CONSTRAINT pipeline_claims_batch_fkey FOREIGN KEY (batch) REFERENCES public.pipeline_batches(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.pipeline_origins
    ADD CONSTRAINT pipeline_origins_batch_fkey FOREIGN KEY (batch) REFERENCES public.pipeline_batches(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.pipeline_parcels
    ADD CONSTRAINT pipeline_parcels_batch_fkey FOREIGN KEY (batch) REFERENCES public.pipeline_batches(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.replays
    ADD CONSTRAINT replays_operation_id_fkey FOREIGN KEY (operation_id) REFERENCES public.operations(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.run_entries
    ADD CONSTRAINT run_entries_run_fkey FOREIGN KEY (run) REFERENCES public.runs(number) ON DELETE CASCADE;
