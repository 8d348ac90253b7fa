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
INSERT INTO public.api_keys VALUES ('till', 1, '{"name":"till","allow":["caad1447-c906-428c-adad-cace9b911345/*/*"],"organisations":[],"admin":false,"temporal":false,"version":1,"credentials":[{"digest":"30a535f732437105411084c96752051b7c3bf986e2f7f06acd623a928f3cb40c","created_at":1798273592218,"expires_at":null}]}');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (1, 1798273591747, 'nexusgw', 'endpoint.create', 'main', '{"id": "f74826bd-93b8-4136-82dc-7d3dc8f8a6be", "version": 1, "name": "main", "description": "", "target": {"type": "python"}, "policies": {}}');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (2, 1798273592169, '(loopback)', 'endpoint.create', 'cards', '{"id": "caad1447-c906-428c-adad-cace9b911345", "version": 1, "name": "cards", "description": "", "target": {"type": "python"}, "policies": {"*": {"retention": "36500d", "max_open_time": "36500d"}, "bank/stumble": {"idempotency": "at_most_once"}}}');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (3, 1798273592218, '(loopback)', 'key.create', 'till', '{"name":"till","allow":["caad1447-c906-428c-adad-cace9b911345/*/*"],"organisations":[],"admin":false,"temporal":false,"version":1}');
INSERT INTO public.dead_letters OVERRIDING SYSTEM VALUE VALUES (1, '1885626530485178796/unknown_outcome/', '60bb7a7de51b543c7f35a11c364bcb95', 'unknown_outcome', 'main/bank/stumble', '', 1885626530485178796, 1798273592466, '{"ref":"1885626530485178796/unknown_outcome/","category":"unknown_outcome","source":"main/bank/stumble","target":"","reason":"its one attempt failed (Internal handler error (error ID a900df10ca9f))","created_at":1798273592466,"operation":{"id":1885626530485178796,"key":"p5N7ZLjKKs+MatvayCLL1RaokXegrg==","token":"1a2b1756c89f11ac39a3cb825f19d5bb16e03bcc78fafbb5","inbox":"1a2b1756c89f11ac5573733af0ea2c324cda8666c5ab94c9","route":{"endpoint_id":"f74826bd-93b8-4136-82dc-7d3dc8f8a6be","endpoint":"main","service":"bank","operation":"stumble"},"caller":{"key":null,"namespace":null},"request_id":"first","fingerprint":"rWSz252s0Eqs1cFT2yyYRg==","terms":{"idempotency":"at_most_once","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798273592457,"form":"json/plain","has_input":true,"outcome":{"state":"failed","body":"Cr8BVGhlIG91dGNvbWUgaXMgdW5rbm93bjogaXRzIG9uZSBhdHRlbXB0IGZhaWxlZCAoSW50ZXJuYWwgaGFuZGxlciBlcnJvciAoZXJyb3IgSUQgYTkwMGRmMTBjYTlmKSkuIFRoZSB3b3JrIG1heSBvciBtYXkgbm90IGhhdmUgYmVlbiBkb25lLiBDaGVjayBiZWZvcmUgeW91IHNlbmQgaXQgYWdhaW4gdW5kZXIgYSBuZXcgcmVxdWVzdCBJRC4qbQoOT3V0Y29tZVVua25vd24QARpZClcKFgoIZW5jb2RpbmcSCmpzb24vcGxhaW4SPXsidG9rZW4iOiAiMWEyYjE3NTZjODlmMTFhYzM5YTNjYjgyNWYxOWQ1YmIxNmUwM2JjYzc4ZmFmYmI1In0="},"closed_at":1798273592466}}', '{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEmF7Im9yZGVyIjogIlpvXHUwMGViIDEiLCAiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCAic2hhcmUiOiAwLjEsICJ0YWdzIjogW251bGwsIHRydWUsIDEuMF19","headers":{"nexus-request-id":"first","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO public.dead_letters OVERRIDING SYSTEM VALUE VALUES (2, '1885626531463500209/callback/1885626531463500209/0/1798273593428', 'ea34d04b92d036a1545f71fa572ad1e5', 'callback', 'main/bank/transfer', 'http://127.0.0.1:26714/refusing', 1885626531463500209, 1798273593465, '{"ref":"1885626531463500209/callback/1885626531463500209/0/1798273593428","category":"callback","source":"main/bank/transfer","target":"http://127.0.0.1:26714/refusing","reason":"HTTP 400","created_at":1798273593465,"operation":{"id":1885626531463500209,"revision":3,"key":"a9qQ8N5pfXj76/011d1ep2nOa+HfnQ==","token":"1a2b175702ef11b1e74a5ee911b22cde32dda7aa37a624a5","inbox":"1a2b175702ef11b1ed7e04bc19652cf26126125bf7c6104e","route":{"endpoint_id":"f74826bd-93b8-4136-82dc-7d3dc8f8a6be","endpoint":"main","service":"bank","operation":"transfer"},"caller":{"key":null,"namespace":null},"request_id":"b9356418-1793-4793-a2ba-21a32b2ea0e3","fingerprint":"rWSz252s0Eqs1cFT2yyYRg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798273593390,"form":"json/plain","has_input":true,"target_token":"transfer","completed":true,"accepted_at":1798273593408,"callbacks":[{"url":"http://127.0.0.1:26714/refusing","headers":{},"reader":{"temporal":false,"form":"json/plain","old_failures":false}}],"outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEgYic2VudCI="},"closed_at":1798273593428},"callback":{"url":"http://127.0.0.1:26714/refusing","headers":{},"reader":{"temporal":false,"form":"json/plain","old_failures":false}}}', '{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEmF7Im9yZGVyIjogIlpvXHUwMGViIDEiLCAiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCAic2hhcmUiOiAwLjEsICJ0YWdzIjogW251bGwsIHRydWUsIDEuMF19","headers":{"accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO public.endpoints VALUES ('f74826bd-93b8-4136-82dc-7d3dc8f8a6be', 'main', 1, '{"name":"main","description":"","target":{"type":"python"},"policies":{},"id":"f74826bd-93b8-4136-82dc-7d3dc8f8a6be","version":1,"built_in":true,"deleted":false}');
INSERT INTO public.endpoints VALUES ('caad1447-c906-428c-adad-cace9b911345', 'cards', 1, '{"name":"cards","description":"","target":{"type":"python"},"policies":{"*":{"retention":"36500d","max_open_time":"36500d"},"bank/stumble":{"idempotency":"at_most_once"}},"id":"caad1447-c906-428c-adad-cace9b911345","version":1,"built_in":false,"deleted":false}');
INSERT INTO public.inputs VALUES (1885626530485178796, '{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEmF7Im9yZGVyIjogIlpvXHUwMGViIDEiLCAiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCAic2hhcmUiOiAwLjEsICJ0YWdzIjogW251bGwsIHRydWUsIDEuMF19","headers":{"nexus-request-id":"first","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO public.inputs VALUES (1885626530513490349, '{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEpgBeyJtZXRhZGF0YSI6IHsib3JnYW5pc2F0aW9uSWQiOiAiYWNtZSIsICJwcm9qZWN0SWQiOiAic2hvcCIsICJwaXBlbGluZUlkIjogIm9yZGVycyIsICJtZXNzYWdlSWQiOiAibS0xIn0sICJsb2dfZGF0YSI6IHsiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0fX0=","headers":{"nexus-request-id":"first","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO public.inputs VALUES (1885626530911949230, '{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEpQBeyJoYW5kbGVyIjogImludm9pY2UiLCAicGF5bG9hZCI6IHsib3JkZXIiOiAiWm9cdTAwZWIgMSIsICJjZW50cyI6IDExODA1OTE2MjA3MTc0MTEzMDM0MjQsICJzaGFyZSI6IDAuMSwgInRhZ3MiOiBbbnVsbCwgdHJ1ZSwgMS4wXX0sICJydW5JZCI6ICJyLTEifQ==","headers":{"nexus-request-id":"first","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO public.inputs VALUES (1885626531376468400, '{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEmF7Im9yZGVyIjogIlpvXHUwMGViIDEiLCAiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCAic2hhcmUiOiAwLjEsICJ0YWdzIjogW251bGwsIHRydWUsIDEuMF19","headers":{"accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO public.inputs VALUES (1885626531463500209, '{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEmF7Im9yZGVyIjogIlpvXHUwMGViIDEiLCAiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCAic2hhcmUiOiAwLjEsICJ0YWdzIjogW251bGwsIHRydWUsIDEuMF19","headers":{"accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO public.inputs VALUES (1885626531583037874, '{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEmF7Im9yZGVyIjogIlpvXHUwMGViIDEiLCAiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCAic2hhcmUiOiAwLjEsICJ0YWdzIjogW251bGwsIHRydWUsIDEuMF19","headers":{"nexus-request-id":"open","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO public.operations VALUES (1885626530280706472, '\x9130d636c6e1c682891c04d25122cbc39bd1f514be0a', 'f48e61b7-c7f7-4207-aecc-6808ad6e3146', 'f74826bd-93b8-4136-82dc-7d3dc8f8a6be', NULL, NULL, NULL, 1, 'succeeded', 33924177457940465, NULL, false, NULL, 4951873592297, '{"id":1885626530280706472,"revision":1,"key":"kTDWNsbhxoKJHATSUSLLw5vR9RS+Cg==","token":"1a2b1756bc6f11a874b8de17081043aae7c4a3da92bed2b8","inbox":"1a2b1756bc6f11a8496327bcbaab3813d45fb1377458f82f","route":{"endpoint_id":"f74826bd-93b8-4136-82dc-7d3dc8f8a6be","endpoint":"main","service":"pipeline","operation":"put"},"caller":{"key":null,"namespace":null},"request_id":"f48e61b7-c7f7-4207-aecc-6808ad6e3146","fingerprint":"2HfgGniW+NN39sZf0RYf2g==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798273592262,"form":"json/plain","outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEm97Im9yZ2FuaXNhdGlvbklkIjoiYWNtZSIsInBpcGVsaW5lSWQiOiJvcmRlcnMiLCJwcm9qZWN0SWQiOiJzaG9wIiwidmVyc2lvbiI6Ijk2NWJjYjE3NDk2MDg3MjJhOWFiZWMwOGNhNzRiMDhkIn0="},"closed_at":1798273592297,"closed_by":"01961a5b0132c83a"}');
INSERT INTO public.operations VALUES (1885626530395001257, '\xa7937b64b8ca7cdc9137412ffdb41c6830d73f8e46a4', 'first', 'f74826bd-93b8-4136-82dc-7d3dc8f8a6be', NULL, NULL, NULL, 1, 'succeeded', 33924177457940465, NULL, false, NULL, 4951873592382, '{"id":1885626530395001257,"revision":1,"key":"p5N7ZLjKfNyRN0Ev/bQcaDDXP45GpA==","token":"1a2b1756c33f11a9c6a54aebace5fb7c9338b3ca7120cd88","inbox":"1a2b1756c33f11a92d421d09b5382534d3e4a2d418f35271","route":{"endpoint_id":"f74826bd-93b8-4136-82dc-7d3dc8f8a6be","endpoint":"main","service":"bank","operation":"charge"},"caller":{"key":null,"namespace":null},"request_id":"first","fingerprint":"rWSz252s0Eqs1cFT2yyYRg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798273592371,"form":"json/plain","outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluElh7ImNlbnRzIjoxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCJvcmRlciI6IlpvXHUwMGViIDEiLCJzaGFyZSI6MC4xLCJ0YWdzIjpbbnVsbCx0cnVlLDEuMF19"},"closed_at":1798273592382,"closed_by":"01961a5b0132c83b"}');
INSERT INTO public.operations VALUES (1885626530426458538, '\xa7937b64b8caf4cef37cdf8484e8fc25a7d6ee7ae55d', 'first', 'f74826bd-93b8-4136-82dc-7d3dc8f8a6be', NULL, NULL, NULL, 1, 'failed', 37083693743728587, NULL, false, NULL, 4951873592412, '{"id":1885626530426458538,"revision":1,"key":"p5N7ZLjK9M7zfN+EhOj8JafW7nrlXQ==","token":"1a2b1756c51f11aae820bf083c70c0eabf0c768ef83d3694","inbox":"1a2b1756c51f11aaecce455ab8a6f87e5f2a084bc791b183","route":{"endpoint_id":"f74826bd-93b8-4136-82dc-7d3dc8f8a6be","endpoint":"main","service":"bank","operation":"decline"},"caller":{"key":null,"namespace":null},"request_id":"first","fingerprint":"rWSz252s0Eqs1cFT2yyYRg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798273592401,"form":"json/plain","outcome":{"state":"failed","body":"CghObyBmdW5kcyoSCg5PcGVyYXRpb25FcnJvchAB"},"closed_at":1798273592412,"closed_by":"01961a5b0132c83c"}');
INSERT INTO public.operations VALUES (1885626530455818667, '\xa7937b64b8ca279f958a1e63442610071ffa5b1c6d74', 'first', 'f74826bd-93b8-4136-82dc-7d3dc8f8a6be', NULL, NULL, NULL, 1, 'failed', 37083693743728587, NULL, false, NULL, 4951873592443, '{"id":1885626530455818667,"revision":1,"key":"p5N7ZLjKJ5+Vih5jRCYQBx/6WxxtdA==","token":"1a2b1756c6df11ab2b834f51fc20680a818b09123c22bdd6","inbox":"1a2b1756c6df11ab14e0dd4d86fb1fa7291c7b9bce059097","route":{"endpoint_id":"f74826bd-93b8-4136-82dc-7d3dc8f8a6be","endpoint":"main","service":"bank","operation":"refuse"},"caller":{"key":null,"namespace":null},"request_id":"first","fingerprint":"rWSz252s0Eqs1cFT2yyYRg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798273592429,"form":"json/plain","outcome":{"state":"failed","body":"Cg9ObyBzdWNoIGFjY291bnRyCwoJTk9UX0ZPVU5E"},"closed_at":1798273592443,"closed_by":"01961a5b0132c83d","refused":true}');
INSERT INTO public.operations VALUES (1885626530485178796, '\xa7937b64b8ca2acf8c6adbdac822cbd516a89177a0ae', 'first', 'f74826bd-93b8-4136-82dc-7d3dc8f8a6be', NULL, NULL, NULL, 1, 'failed', 37083693743728587, NULL, false, NULL, 4951873592466, '{"id":1885626530485178796,"revision":1,"key":"p5N7ZLjKKs+MatvayCLL1RaokXegrg==","token":"1a2b1756c89f11ac39a3cb825f19d5bb16e03bcc78fafbb5","inbox":"1a2b1756c89f11ac5573733af0ea2c324cda8666c5ab94c9","route":{"endpoint_id":"f74826bd-93b8-4136-82dc-7d3dc8f8a6be","endpoint":"main","service":"bank","operation":"stumble"},"caller":{"key":null,"namespace":null},"request_id":"first","fingerprint":"rWSz252s0Eqs1cFT2yyYRg==","terms":{"idempotency":"at_most_once","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798273592457,"form":"json/plain","has_input":true,"outcome":{"state":"failed","body":"Cr8BVGhlIG91dGNvbWUgaXMgdW5rbm93bjogaXRzIG9uZSBhdHRlbXB0IGZhaWxlZCAoSW50ZXJuYWwgaGFuZGxlciBlcnJvciAoZXJyb3IgSUQgYTkwMGRmMTBjYTlmKSkuIFRoZSB3b3JrIG1heSBvciBtYXkgbm90IGhhdmUgYmVlbiBkb25lLiBDaGVjayBiZWZvcmUgeW91IHNlbmQgaXQgYWdhaW4gdW5kZXIgYSBuZXcgcmVxdWVzdCBJRC4qbQoOT3V0Y29tZVVua25vd24QARpZClcKFgoIZW5jb2RpbmcSCmpzb24vcGxhaW4SPXsidG9rZW4iOiAiMWEyYjE3NTZjODlmMTFhYzM5YTNjYjgyNWYxOWQ1YmIxNmUwM2JjYzc4ZmFmYmI1In0="},"closed_at":1798273592466}');
INSERT INTO public.operations VALUES (1885626531463500209, '\x6bda90f0de697d78fbebfd35d5dd5ea769ce6be1df9d', 'b9356418-1793-4793-a2ba-21a32b2ea0e3', 'f74826bd-93b8-4136-82dc-7d3dc8f8a6be', NULL, NULL, NULL, 3, 'succeeded', 33924177457940465, NULL, false, NULL, 4951873593428, '{"id":1885626531463500209,"revision":3,"key":"a9qQ8N5pfXj76/011d1ep2nOa+HfnQ==","token":"1a2b175702ef11b1e74a5ee911b22cde32dda7aa37a624a5","inbox":"1a2b175702ef11b1ed7e04bc19652cf26126125bf7c6104e","route":{"endpoint_id":"f74826bd-93b8-4136-82dc-7d3dc8f8a6be","endpoint":"main","service":"bank","operation":"transfer"},"caller":{"key":null,"namespace":null},"request_id":"b9356418-1793-4793-a2ba-21a32b2ea0e3","fingerprint":"rWSz252s0Eqs1cFT2yyYRg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798273593390,"form":"json/plain","has_input":true,"target_token":"transfer","completed":true,"accepted_at":1798273593408,"callbacks":[{"url":"http://127.0.0.1:26714/refusing","headers":{},"reader":{"temporal":false,"form":"json/plain","old_failures":false}}],"outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEgYic2VudCI="},"closed_at":1798273593428}');
INSERT INTO public.operations VALUES (1885626531583037874, '\x2348f99874423a4d62e515e07692e926c9e071263a8a', 'open', 'f74826bd-93b8-4136-82dc-7d3dc8f8a6be', NULL, NULL, NULL, 2, 'running', NULL, NULL, false, 4951873593504, NULL, '{"id":1885626531583037874,"revision":2,"key":"I0j5mHRCOk1i5RXgdpLpJsngcSY6ig==","token":"1a2b17570a0f11b2d2daffcfcf867db875fbf9f69b5228ae","inbox":"1a2b17570a0f11b215ec84fced6809d01d1cabfad7a9a4ef","route":{"endpoint_id":"f74826bd-93b8-4136-82dc-7d3dc8f8a6be","endpoint":"main","service":"bank","operation":"transfer"},"caller":{"key":null,"namespace":null},"request_id":"open","fingerprint":"rWSz252s0Eqs1cFT2yyYRg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798273593504,"form":"json/plain","has_input":true,"target_token":"transfer","accepted_at":1798273593519}');
INSERT INTO public.operations VALUES (1885626530513490349, '\xa7937b64b8ca9339568e4175abd6706aa7cac4bb3190', 'first', 'f74826bd-93b8-4136-82dc-7d3dc8f8a6be', NULL, NULL, NULL, 4, 'succeeded', 33924177457940465, 'log_process-acme-shop-orders-m-1', false, NULL, 4951873592846, '{"id":1885626530513490349,"revision":4,"key":"p5N7ZLjKkzlWjkF1q9ZwaqfKxLsxkA==","token":"1a2b1756ca4f11ad17cfa83df68e91e19bc4f2b7b9cb5f49","inbox":"1a2b1756ca4f11ada579e30c532101dbe5c3c76aef2173b1","route":{"endpoint_id":"f74826bd-93b8-4136-82dc-7d3dc8f8a6be","endpoint":"main","service":"pipeline","operation":"ingest"},"caller":{"key":null,"namespace":null},"request_id":"first","fingerprint":"2q946uJtHGwGFzfqEu8iDg==","terms":{"idempotency":"on","on_deadline":"abandon","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798273592484,"form":"json/plain","has_input":true,"workflow":{"namespace":"nexusgw-test-handlers-ab10c49f6c","id":"log_process-acme-shop-orders-m-1","intended_at":1798273592488,"run_id":"01a2b175-6cc3-71de-840d-14e84553ff3d","first_run_id":"01a2b175-6cc3-71de-840d-14e84553ff3d","started_here":true},"target_token":"eyJ0IjoxLCJucyI6Im5leHVzZ3ctdGVzdC1oYW5kbGVycy1hYjEwYzQ5ZjZjIiwid2lkIjoibG9nX3Byb2Nlc3MtYWNtZS1zaG9wLW9yZGVycy1tLTEifQ","completed":true,"links":[{"url":"temporal:///namespaces/nexusgw-test-handlers-ab10c49f6c/workflows/log_process-acme-shop-orders-m-1/01a2b175-6cc3-71de-840d-14e84553ff3d/history?eventID=1&eventType=WorkflowExecutionStarted&referenceType=EventReference","type":"temporal.api.common.v1.Link.WorkflowEvent"}],"accepted_at":1798273592557,"outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEt0BeyJkZWxpdmVyaWVzIjpbeyJhdHRlbXB0cyI6MSwiaWRlbXBvdGVuY3lLZXkiOiIzN2Q3NWYzMTNhOWU5OTQyZmM4YTcyODBkMjc3OTQ1ZC0wIiwibm9kZUlkIjoia2VlcCIsInN0YXR1cyI6ImRlbGl2ZXJlZCIsInRhcmdldElkIjoiYXJjaGl2ZSJ9XSwibWVzc2FnZUlkIjoibS0xIiwic3VjY2VzcyI6dHJ1ZSwidmVyc2lvbiI6Ijk2NWJjYjE3NDk2MDg3MjJhOWFiZWMwOGNhNzRiMDhkIn0="},"closed_at":1798273592846}');
INSERT INTO public.operations VALUES (1885626531356545455, '\xa7937b64b8ca014be93b69b6376286cea04ac29813ba', 'first', 'caad1447-c906-428c-adad-cace9b911345', 'till', NULL, NULL, 1, 'succeeded', 55015579398823269, NULL, false, NULL, 4951873593296, '{"id":1885626531356545455,"revision":1,"key":"p5N7ZLjKAUvpO2m2N2KGzqBKwpgTug==","token":"1a2b1756fc8f11af13e4b136ea5751ce843cdf99f84628d6","inbox":"1a2b1756fc8f11af6cf879b18b64a6e16320aa2b2d54b310","route":{"endpoint_id":"caad1447-c906-428c-adad-cace9b911345","endpoint":"cards","service":"bank","operation":"charge"},"caller":{"key":"till","namespace":null},"request_id":"first","fingerprint":"rWSz252s0Eqs1cFT2yyYRg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798273593288,"form":"json/plain","outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluElh7ImNlbnRzIjoxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCJvcmRlciI6IlpvXHUwMGViIDEiLCJzaGFyZSI6MC4xLCJ0YWdzIjpbbnVsbCx0cnVlLDEuMF19"},"closed_at":1798273593296,"closed_by":"01961a5b0132c841"}');
INSERT INTO public.operations VALUES (1885626530911949230, '\xa7937b64b8ca6aa827e8ad9dc8bf23564df189a172d5', 'first', 'f74826bd-93b8-4136-82dc-7d3dc8f8a6be', NULL, NULL, NULL, 3, 'succeeded', 33924177457940465, NULL, false, NULL, 4951873593237, '{"id":1885626530911949230,"revision":3,"key":"p5N7ZLjKaqgn6K2dyL8jVk3xiaFy1Q==","token":"1a2b1756e20f11aee237744d26421ff518749cb8454eebf4","inbox":"1a2b1756e20f11ae76a177fded7ea3487acb65cbc31deee2","route":{"endpoint_id":"f74826bd-93b8-4136-82dc-7d3dc8f8a6be","endpoint":"main","service":"runs","operation":"execute"},"caller":{"key":null,"namespace":null},"request_id":"first","fingerprint":"GlV+CM02uzA6MQrpO9lFkA==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798273592864,"form":"json/plain","has_input":true,"target_token":"1885626530911949230","completed":true,"accepted_at":1798273592887,"outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEhYxMTgwNTkxNjIwNzE3NDExMzAzNDI0"},"closed_at":1798273593237}');
INSERT INTO public.operations VALUES (1885626531376468400, '\x987f495c98d3e0915366ec39be52198fb598fe0e6940', '5cd5517b-6c9c-4505-9453-7e1ea821cf5d', 'f74826bd-93b8-4136-82dc-7d3dc8f8a6be', NULL, NULL, NULL, 3, 'succeeded', 33924177457940465, NULL, false, NULL, 4951873593326, '{"id":1885626531376468400,"revision":3,"key":"mH9JXJjT4JFTZuw5vlIZj7WY/g5pQA==","token":"1a2b1756fdbf11b0693b04c2f3c36934eea30c93b8557159","inbox":"1a2b1756fdbf11b0750b97369e496a274c1f71b15b41181e","route":{"endpoint_id":"f74826bd-93b8-4136-82dc-7d3dc8f8a6be","endpoint":"main","service":"bank","operation":"transfer"},"caller":{"key":null,"namespace":null},"request_id":"5cd5517b-6c9c-4505-9453-7e1ea821cf5d","fingerprint":"rWSz252s0Eqs1cFT2yyYRg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798273593307,"form":"json/plain","has_input":true,"target_token":"transfer","completed":true,"accepted_at":1798273593314,"callbacks":[{"url":"http://127.0.0.1:26714/hearing","headers":{},"reader":{"temporal":false,"form":"json/plain","old_failures":false}}],"outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEgYic2VudCI="},"closed_at":1798273593326}');
INSERT INTO public.operations VALUES (1885626531606106547, '\xc36689a8908afbf9f9d9f953f1f97803422cf079ca42', '22394b73-039f-44da-b2be-d7d02ea4b200', 'f74826bd-93b8-4136-82dc-7d3dc8f8a6be', NULL, NULL, NULL, 1, 'succeeded', 33924177457940465, NULL, false, NULL, 1798274193541, '{"id":1885626531606106547,"revision":1,"key":"w2aJqJCK+/n52flT8fl4A0Is8HnKQg==","token":"1a2b17570b6f11b3c83957b82a63240d03ba0b96133fbc11","inbox":"1a2b17570b6f11b355fd9d7b09e3a0ea44f0d066e1409160","route":{"endpoint_id":"f74826bd-93b8-4136-82dc-7d3dc8f8a6be","endpoint":"main","service":"dlq","operation":"list"},"caller":{"key":null,"namespace":null},"request_id":"22394b73-039f-44da-b2be-d7d02ea4b200","fingerprint":"bHlyDYcc9Mx6FKY2z7hETA==","terms":{"idempotency":"off","on_deadline":"cancel","handler_timeout":600000,"retention":600000,"max_open_time":3153600000000},"created_at":1798273593526,"form":"json/plain","outcome":{"state":"succeeded","body":"CioKC21lc3NhZ2VUeXBlEhtuZXh1c2d3LmRscS52MS5MaXN0UmVzcG9uc2UKGQoIZW5jb2RpbmcSDWpzb24vcHJvdG9idWYSngN7InF1ZXVlcyI6W3siY291bnQiOiIxIiwia2V5Ijp7ImNhdGVnb3J5IjoiY2FsbGJhY2siLCJzb3VyY2UiOiJtYWluL2JhbmsvdHJhbnNmZXIiLCJ0YXJnZXQiOiJodHRwOi8vMTI3LjAuMC4xOjI2NzE0L3JlZnVzaW5nIn0sIm1heE1lc3NhZ2VJZCI6IjIiLCJuZXdlc3QiOiIyMDI2LTEyLTI2VDA4OjI2OjMzLjQ2NVoiLCJvbGRlc3QiOiIyMDI2LTEyLTI2VDA4OjI2OjMzLjQ2NVoifSx7ImNvdW50IjoiMSIsImtleSI6eyJjYXRlZ29yeSI6InVua25vd25fb3V0Y29tZSIsInNvdXJjZSI6Im1haW4vYmFuay9zdHVtYmxlIn0sIm1heE1lc3NhZ2VJZCI6IjEiLCJuZXdlc3QiOiIyMDI2LTEyLTI2VDA4OjI2OjMyLjQ2NloiLCJvbGRlc3QiOiIyMDI2LTEyLTI2VDA4OjI2OjMyLjQ2NloiLCJvbGRlc3RBZ2VTZWNvbmRzIjoiMSJ9XX0="},"closed_at":1798273593541,"closed_by":"01961a5b0132c845"}');
INSERT INTO public.outbox VALUES ('1885626531376468400/0/1798273593326', 1885626531376468400, 'http://127.0.0.1:26714/hearing', 2, NULL, 1798273593326, '{"type":"callback","operation_id":1885626531376468400,"position":0,"revision":2,"callback":{"url":"http://127.0.0.1:26714/hearing","headers":{},"reader":{"temporal":false,"form":"json/plain","old_failures":false}},"created_at":1798273593326,"due_at":null,"state":"delivered","tries":1,"answers":[[1798273593362,"HTTP 200"]]}');
INSERT INTO public.outbox VALUES ('1885626531463500209/0/1798273593428', 1885626531463500209, 'http://127.0.0.1:26714/refusing', 2, NULL, 1798273593428, '{"type":"callback","operation_id":1885626531463500209,"position":0,"revision":2,"callback":{"url":"http://127.0.0.1:26714/refusing","headers":{},"reader":{"temporal":false,"form":"json/plain","old_failures":false}},"created_at":1798273593428,"due_at":null,"state":"dead","tries":1,"answers":[[1798273593465,"HTTP 400"]]}');
INSERT INTO public.pipeline_batches VALUES ('1a2b1756ca4f11ad', 'closed', 1798273592809, 'log_process-acme-shop-orders-m-1', '["acme","shop","orders"]', '{"version":"965bcb1749608722a9abec08ca74b08d","message_ids":["m-1"],"problems":{},"repeats":{}}', NULL);
INSERT INTO public.pipeline_claims VALUES ('37d75f313a9e9942fc8a7280d277945d', '1a2b1756ca4f11ad', 0);
INSERT INTO public.pipeline_parcels VALUES ('1a2b1756ca4f11ad', 0, 'archive', 1, NULL, '{"address":["acme","shop","orders"],"version":"965bcb1749608722a9abec08ca74b08d","target":"archive","deliveries":[{"position":0,"ordinal":0,"message_id":"m-1","node":"keep","key":"37d75f313a9e9942fc8a7280d277945d-0","json":""}],"revision":1,"state":"delivered","tries":1}');
INSERT INTO public.pipeline_versions VALUES ('965bcb1749608722a9abec08ca74b08d', '{"organisationId":"acme","projectId":"shop","pipelineId":"orders","startNodeId":"keep","nodes":{"keep":{"type":"end","target_id":"archive"}},"targets":{"archive":{"type":"object"}}}');
INSERT INTO public.pipelines VALUES ('2b1622ccb21ea763554c49afb8cb888b', '965bcb1749608722a9abec08ca74b08d', '{"organisationId":"acme","projectId":"shop","pipelineId":"orders"}');
INSERT INTO public.run_entries VALUES (1885626530911949230, 'payload', 1, 'payload', NULL, '{"kind":"payload","key":"payload","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluElR7Im9yZGVyIjoiWm/DqyAxIiwiY2VudHMiOjExODA1OTE2MjA3MTc0MTEzMDM0MjQsInNoYXJlIjowLjEsInRhZ3MiOltudWxsLHRydWUsMS4wXX0=","position":1,"at":1798273592873}');
INSERT INTO public.run_entries VALUES (1885626530911949230, '1cbd8872b6d1de70a7472a0de2e519f7', 2, 'step', NULL, '{"kind":"step","key":"1cbd8872b6d1de70a7472a0de2e519f7","name":"total","occurrence":1,"body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEhYxMTgwNTkxNjIwNzE3NDExMzAzNDI0","began_at":1798273593000,"position":2,"at":1798273593000,"attempt":1}');
INSERT INTO public.run_entries VALUES (1885626530911949230, '4931eae5c37487bec85785e579d53396', 4, 'sleep', NULL, '{"kind":"sleep","key":"4931eae5c37487bec85785e579d53396","name":"sleep","occurrence":1,"began_at":1798273593010,"until":1798273593010,"outcome":"elapsed","position":4,"at":1798273593068,"attempt":1}');
INSERT INTO public.run_entries VALUES (1885626530911949230, 'progress', 5, 'progress', NULL, '{"kind":"progress","key":"progress","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEiV7Im1lc3NhZ2UiOiJQcmludGluZyIsImRldGFpbHMiOm51bGx9","fraction":0.5,"position":5,"at":1798273593153,"attempt":1}');
INSERT INTO public.run_entries VALUES (1885626530911949230, '6c122c4fc42c03f36e526ceca7ce3350', 6, 'artifact', NULL, '{"kind":"artifact","key":"6c122c4fc42c03f36e526ceca7ce3350","name":"small.txt","body":"ChgKCGVuY29kaW5nEgxiaW5hcnkvcGxhaW4SBFBhaWQ=","artifact":{"size":4,"sha256":"fb81b961af456e5e748db7e1b1bff9a5e621b62718234c1937738d1adc317a17","content_type":"text/plain; charset=utf-8","is_text":true},"position":6,"at":1798273593189,"attempt":1}');
INSERT INTO public.run_entries VALUES (1885626530911949230, '5a5a9d2f6de5300944b3d47341534d83', 7, 'artifact', NULL, '{"kind":"artifact","key":"5a5a9d2f6de5300944b3d47341534d83","name":"large.txt","artifact":{"size":100000,"sha256":"b1891f3dfef9bb7561f1c3673238973e23d220e28e61754abdc4e658294ecff6","content_type":"text/plain; charset=utf-8","is_text":true},"position":7,"at":1798273593210,"attempt":1}');
INSERT INTO public.run_entries VALUES (1885626530911949230, 'result', 8, 'result', NULL, '{"kind":"result","key":"result","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEhYxMTgwNTkxNjIwNzE3NDExMzAzNDI0","position":8,"at":1798273593217,"attempt":1}');
INSERT INTO public.run_handlers VALUES ('invoice', '{"schema":{"type":"object","additionalProperties":true},"timeout":600000}');
INSERT INTO public.runs VALUES (1885626530911949230, 'r-1', 1885626530911949230, 11, 'invoice', NULL, 'succeeded', NULL, 0, 4951873593217, '{"number":1885626530911949230,"id":"r-1","revision":11,"handler":"invoice","caller":{"key":null,"namespace":null},"retry":{"max_attempts":3,"initial_delay":1000,"max_delay":60000,"multiplier":2.0},"timeout":600000,"retention":3153600000000,"tags":{},"created_at":1798273592873,"updated_at":1798273593217,"operation_id":1885626530911949230,"token":"1a2b1756e20f11aee237744d26421ff518749cb8454eebf4","state":"succeeded","attempts":1,"fence":[3,1],"resumes_at":"4931eae5c37487bec85785e579d53396","entries":8,"progress":1,"has_objects":true,"closed_at":1798273593217,"expires_at":4951873593217}');
INSERT INTO public.schema_versions VALUES ('gateway', 1);
INSERT INTO public.schema_versions VALUES ('pipeline', 1);
INSERT INTO public.schema_versions VALUES ('runs', 1);
INSERT INTO public.tallies VALUES (37083693743728587, 33, 'f74826bd-93b8-4136-82dc-7d3dc8f8a6be', NULL, NULL, 'failed', 3);
INSERT INTO public.tallies VALUES (55015579398823269, 33, 'caad1447-c906-428c-adad-cace9b911345', 'till', NULL, 'succeeded', 1);
INSERT INTO public.tallies VALUES (33924177457940465, 33, 'f74826bd-93b8-4136-82dc-7d3dc8f8a6be', NULL, NULL, 'succeeded', 7);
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
