BEGIN TRANSACTION;
CREATE TABLE api_keys (
    name     TEXT PRIMARY KEY,
    version  INTEGER NOT NULL,
    record   TEXT NOT NULL
);
INSERT INTO "api_keys" VALUES('till',1,'{"name":"till","allow":["3196ba2f-5494-4f3b-9223-74fd87d0b9e7/*/*"],"organisations":[],"admin":false,"temporal":false,"version":1,"credentials":[{"digest":"e305edeadbd545d66c7cf410402125d83f0ca56744d515b85ab98af6d9a9af57","created_at":1798276937121,"expires_at":null}]}');
CREATE TABLE audit (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    at       INTEGER NOT NULL,
    actor    TEXT NOT NULL,
    action   TEXT NOT NULL,
    subject  TEXT NOT NULL,
    detail   TEXT NOT NULL
);
INSERT INTO "audit" VALUES(1,1798276936754,'nexusgw','endpoint.create','main','{"id": "fd5d57bb-3705-4420-a7fb-b97da78b6b8a", "version": 1, "name": "main", "description": "", "target": {"type": "python"}, "policies": {}}');
INSERT INTO "audit" VALUES(2,1798276937102,'(loopback)','endpoint.create','cards','{"id": "3196ba2f-5494-4f3b-9223-74fd87d0b9e7", "version": 1, "name": "cards", "description": "", "target": {"type": "python"}, "policies": {"*": {"retention": "36500d", "max_open_time": "36500d"}, "bank/stumble": {"idempotency": "at_most_once"}}}');
INSERT INTO "audit" VALUES(3,1798276937121,'(loopback)','key.create','till','{"name":"till","allow":["3196ba2f-5494-4f3b-9223-74fd87d0b9e7/*/*"],"organisations":[],"admin":false,"temporal":false,"version":1}');
CREATE TABLE dead_letters (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    ref           TEXT NOT NULL UNIQUE,
    queue         TEXT NOT NULL,  -- A digest of the next three.
    category      TEXT NOT NULL,
    source        TEXT NOT NULL,
    target        TEXT NOT NULL,
    operation_id  INTEGER,
    created_at    INTEGER NOT NULL,
    record        TEXT NOT NULL,
    input         TEXT
);
INSERT INTO "dead_letters" VALUES(1,'1885630037703258334/unknown_outcome/','60bb7a7de51b543c7f35a11c364bcb95','unknown_outcome','main/bank/stumble','',1885630037703258334,1798276937206,'{"ref":"1885630037703258334/unknown_outcome/","category":"unknown_outcome","source":"main/bank/stumble","target":"","reason":"its one attempt failed (Internal handler error (error ID fc494d5695d2))","created_at":1798276937206,"operation":{"id":1885630037703258334,"key":"tPX6q+4mh4F/BVlJ3ng/1FvVTu1QYQ==","token":"1a2b1a875f1bf0de81221cc811d299a08e9cb2b943e299d7","inbox":"1a2b1a875f1bf0ded29dbb1b1a626abda0e3fef155d8dceb","route":{"endpoint_id":"fd5d57bb-3705-4420-a7fb-b97da78b6b8a","endpoint":"main","service":"bank","operation":"stumble"},"caller":{"key":null,"namespace":null},"request_id":"first","fingerprint":"ufma3kNKdiqPZeOWkSOPeg==","terms":{"idempotency":"at_most_once","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798276937201,"form":"json/plain","has_input":true,"outcome":{"state":"failed","body":"Cr8BVGhlIG91dGNvbWUgaXMgdW5rbm93bjogaXRzIG9uZSBhdHRlbXB0IGZhaWxlZCAoSW50ZXJuYWwgaGFuZGxlciBlcnJvciAoZXJyb3IgSUQgZmM0OTRkNTY5NWQyKSkuIFRoZSB3b3JrIG1heSBvciBtYXkgbm90IGhhdmUgYmVlbiBkb25lLiBDaGVjayBiZWZvcmUgeW91IHNlbmQgaXQgYWdhaW4gdW5kZXIgYSBuZXcgcmVxdWVzdCBJRC4qbQoOT3V0Y29tZVVua25vd24QARpZClcKFgoIZW5jb2RpbmcSCmpzb24vcGxhaW4SPXsidG9rZW4iOiAiMWEyYjFhODc1ZjFiZjBkZTgxMjIxY2M4MTFkMjk5YTA4ZTljYjJiOTQzZTI5OWQ3In0="},"closed_at":1798276937206}}','{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEmF7Im9yZGVyIjogIlpvXHUwMGViIDEiLCAiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCAic2hhcmUiOiAwLjEsICJ0YWdzIjogW251bGwsIHRydWUsIDEuMF19","headers":{"nexus-request-id":"first","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO "dead_letters" VALUES(2,'1885630038322966755/callback/1885630038322966755/0/1798276937798','7d44c10e3d42f9d386ae2d9475892a97','callback','main/bank/transfer','http://127.0.0.1:18973/refusing',1885630038322966755,1798276937808,'{"ref":"1885630038322966755/callback/1885630038322966755/0/1798276937798","category":"callback","source":"main/bank/transfer","target":"http://127.0.0.1:18973/refusing","reason":"HTTP 400","created_at":1798276937808,"operation":{"id":1885630038322966755,"revision":3,"key":"BnVJcKKMV9YM2HRIYO6LuzEB6vgiMg==","token":"1a2b1a87840bf0e3a32bd6b1b6cfed3d3596e6bcbd844766","inbox":"1a2b1a87840bf0e38057dc4ad7eefb9f26fb2598748c3a1e","route":{"endpoint_id":"fd5d57bb-3705-4420-a7fb-b97da78b6b8a","endpoint":"main","service":"bank","operation":"transfer"},"caller":{"key":null,"namespace":null},"request_id":"586dfe28-bcf8-4939-9768-b4b1724c2b28","fingerprint":"ufma3kNKdiqPZeOWkSOPeg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798276937792,"form":"json/plain","has_input":true,"target_token":"transfer","completed":true,"accepted_at":1798276937795,"callbacks":[{"url":"http://127.0.0.1:18973/refusing","headers":{},"reader":{"temporal":false,"form":"json/plain","old_failures":false}}],"outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEgYic2VudCI="},"closed_at":1798276937798},"callback":{"url":"http://127.0.0.1:18973/refusing","headers":{},"reader":{"temporal":false,"form":"json/plain","old_failures":false}}}','{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEmF7Im9yZGVyIjogIlpvXHUwMGViIDEiLCAiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCAic2hhcmUiOiAwLjEsICJ0YWdzIjogW251bGwsIHRydWUsIDEuMF19","headers":{"accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
CREATE TABLE endpoints (
    id       TEXT PRIMARY KEY,
    name     TEXT UNIQUE,  -- NULL once deleted: open operations still need the row.
    version  INTEGER NOT NULL,
    record   TEXT NOT NULL
);
INSERT INTO "endpoints" VALUES('fd5d57bb-3705-4420-a7fb-b97da78b6b8a','main',1,'{"name":"main","description":"","target":{"type":"python"},"policies":{},"id":"fd5d57bb-3705-4420-a7fb-b97da78b6b8a","version":1,"built_in":true,"deleted":false}');
INSERT INTO "endpoints" VALUES('3196ba2f-5494-4f3b-9223-74fd87d0b9e7','cards',1,'{"name":"cards","description":"","target":{"type":"python"},"policies":{"*":{"retention":"36500d","max_open_time":"36500d"},"bank/stumble":{"idempotency":"at_most_once"}},"id":"3196ba2f-5494-4f3b-9223-74fd87d0b9e7","version":1,"built_in":false,"deleted":false}');
CREATE TABLE inputs (
    operation_id  INTEGER PRIMARY KEY REFERENCES operations ON DELETE CASCADE,
    record        TEXT NOT NULL
);
INSERT INTO "inputs" VALUES(1885630037703258334,'{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEmF7Im9yZGVyIjogIlpvXHUwMGViIDEiLCAiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCAic2hhcmUiOiAwLjEsICJ0YWdzIjogW251bGwsIHRydWUsIDEuMF19","headers":{"nexus-request-id":"first","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO "inputs" VALUES(1885630037717938399,'{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEpgBeyJtZXRhZGF0YSI6IHsib3JnYW5pc2F0aW9uSWQiOiAiYWNtZSIsICJwcm9qZWN0SWQiOiAic2hvcCIsICJwaXBlbGluZUlkIjogIm9yZGVycyIsICJtZXNzYWdlSWQiOiAibS0xIn0sICJsb2dfZGF0YSI6IHsiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0fX0=","headers":{"nexus-request-id":"first","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO "inputs" VALUES(1885630038068162784,'{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEpQBeyJoYW5kbGVyIjogImludm9pY2UiLCAicGF5bG9hZCI6IHsib3JkZXIiOiAiWm9cdTAwZWIgMSIsICJjZW50cyI6IDExODA1OTE2MjA3MTc0MTEzMDM0MjQsICJzaGFyZSI6IDAuMSwgInRhZ3MiOiBbbnVsbCwgdHJ1ZSwgMS4wXX0sICJydW5JZCI6ICJyLTEifQ==","headers":{"nexus-request-id":"first","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO "inputs" VALUES(1885630038286266594,'{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEmF7Im9yZGVyIjogIlpvXHUwMGViIDEiLCAiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCAic2hhcmUiOiAwLjEsICJ0YWdzIjogW251bGwsIHRydWUsIDEuMF19","headers":{"accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO "inputs" VALUES(1885630038322966755,'{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEmF7Im9yZGVyIjogIlpvXHUwMGViIDEiLCAiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCAic2hhcmUiOiAwLjEsICJ0YWdzIjogW251bGwsIHRydWUsIDEuMF19","headers":{"accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO "inputs" VALUES(1885630038351278308,'{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEmF7Im9yZGVyIjogIlpvXHUwMGViIDEiLCAiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCAic2hhcmUiOiAwLjEsICJ0YWdzIjogW251bGwsIHRydWUsIDEuMF19","headers":{"nexus-request-id":"open","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
CREATE TABLE operations (
    id                  INTEGER PRIMARY KEY,
    key                 BLOB NOT NULL UNIQUE,  -- The only index on random values that all calls pay for.
    request_id          TEXT NOT NULL,
    endpoint_id         TEXT NOT NULL,
    caller_key          TEXT,
    caller_namespace    TEXT,
    caller_workflow_id  TEXT,
    revision            INTEGER NOT NULL,
    state               TEXT NOT NULL,
    strand              INTEGER,  -- Set once it has closed.
    workflow_id         TEXT,
    followed            BOOLEAN NOT NULL,
    due_at              INTEGER,
    expires_at          INTEGER,
    record              TEXT NOT NULL
);
INSERT INTO "operations" VALUES(1885630037629858010,X'D20E990F71D70A5858D1ABD5D0E253CCC18A145FBA67','2c049737-461e-4212-84fe-dfc086d0fd2a','fd5d57bb-3705-4420-a7fb-b97da78b6b8a',NULL,NULL,NULL,1,'succeeded',20076055027578745,NULL,0,NULL,4951876937148,'{"id":1885630037629858010,"revision":1,"key":"0g6ZD3HXClhY0avV0OJTzMGKFF+6Zw==","token":"1a2b1a875abbf0da62a777d7ca040884db6a6bd4cd2ba753","inbox":"1a2b1a875abbf0da11c411d7bb880cc954d628095717d740","route":{"endpoint_id":"fd5d57bb-3705-4420-a7fb-b97da78b6b8a","endpoint":"main","service":"pipeline","operation":"put"},"caller":{"key":null,"namespace":null},"request_id":"2c049737-461e-4212-84fe-dfc086d0fd2a","fingerprint":"AAciPMpWp8PwiHRRJ01lHQ==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798276937131,"form":"json/plain","outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEm97Im9yZ2FuaXNhdGlvbklkIjoiYWNtZSIsInBpcGVsaW5lSWQiOiJvcmRlcnMiLCJwcm9qZWN0SWQiOiJzaG9wIiwidmVyc2lvbiI6Ijk2NWJjYjE3NDk2MDg3MjJhOWFiZWMwOGNhNzRiMDhkIn0="},"closed_at":1798276937148,"closed_by":"56df654090d8bf65"}');
INSERT INTO "operations" VALUES(1885630037661315291,X'B4F5FAABEE26D3CFE1E5F3958E8A4DE4EEA4EE28B635','first','fd5d57bb-3705-4420-a7fb-b97da78b6b8a',NULL,NULL,NULL,1,'succeeded',20076055027578745,NULL,0,NULL,4951876937169,'{"id":1885630037661315291,"revision":1,"key":"tPX6q+4m08/h5fOVjopN5O6k7ii2NQ==","token":"1a2b1a875c9bf0db565834d61df24b0508dd99cd1ec7b280","inbox":"1a2b1a875c9bf0db1d3a987384fd9d99c5df2aeeefac79fa","route":{"endpoint_id":"fd5d57bb-3705-4420-a7fb-b97da78b6b8a","endpoint":"main","service":"bank","operation":"charge"},"caller":{"key":null,"namespace":null},"request_id":"first","fingerprint":"ufma3kNKdiqPZeOWkSOPeg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798276937161,"form":"json/plain","outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluElh7ImNlbnRzIjoxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCJvcmRlciI6IlpvXHUwMGViIDEiLCJzaGFyZSI6MC4xLCJ0YWdzIjpbbnVsbCx0cnVlLDEuMF19"},"closed_at":1798276937169,"closed_by":"56df654090d8bf66"}');
INSERT INTO "operations" VALUES(1885630037680189660,X'B4F5FAABEE264454E94F07386D213A84ECEBA1C16BD0','first','fd5d57bb-3705-4420-a7fb-b97da78b6b8a',NULL,NULL,NULL,1,'failed',51991696139060102,NULL,0,NULL,4951876937181,'{"id":1885630037680189660,"revision":1,"key":"tPX6q+4mRFTpTwc4bSE6hOzrocFr0A==","token":"1a2b1a875dbbf0dcb041141860d95ff89208f7579f34b170","inbox":"1a2b1a875dbbf0dcdf4678a1aace93c4df42dbc453851b72","route":{"endpoint_id":"fd5d57bb-3705-4420-a7fb-b97da78b6b8a","endpoint":"main","service":"bank","operation":"decline"},"caller":{"key":null,"namespace":null},"request_id":"first","fingerprint":"ufma3kNKdiqPZeOWkSOPeg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798276937179,"form":"json/plain","outcome":{"state":"failed","body":"CghObyBmdW5kcyoSCg5PcGVyYXRpb25FcnJvchAB"},"closed_at":1798276937181,"closed_by":"56df654090d8bf67"}');
INSERT INTO "operations" VALUES(1885630037691723997,X'B4F5FAABEE2630A8363B9A202C284288FB5B7F8ACF3E','first','fd5d57bb-3705-4420-a7fb-b97da78b6b8a',NULL,NULL,NULL,1,'failed',51991696139060102,NULL,0,NULL,4951876937192,'{"id":1885630037691723997,"revision":1,"key":"tPX6q+4mMKg2O5ogLChCiPtbf4rPPg==","token":"1a2b1a875e6bf0ddf6963f22fb4a431bfdc47977ac8ec895","inbox":"1a2b1a875e6bf0dd4901dd95d5a990892c039d2ad6ef71bc","route":{"endpoint_id":"fd5d57bb-3705-4420-a7fb-b97da78b6b8a","endpoint":"main","service":"bank","operation":"refuse"},"caller":{"key":null,"namespace":null},"request_id":"first","fingerprint":"ufma3kNKdiqPZeOWkSOPeg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798276937190,"form":"json/plain","outcome":{"state":"failed","body":"Cg9ObyBzdWNoIGFjY291bnRyCwoJTk9UX0ZPVU5E"},"closed_at":1798276937192,"closed_by":"56df654090d8bf68","refused":true}');
INSERT INTO "operations" VALUES(1885630037703258334,X'B4F5FAABEE2687817F055949DE783FD45BD54EED5061','first','fd5d57bb-3705-4420-a7fb-b97da78b6b8a',NULL,NULL,NULL,1,'failed',51991696139060102,NULL,0,NULL,4951876937206,'{"id":1885630037703258334,"revision":1,"key":"tPX6q+4mh4F/BVlJ3ng/1FvVTu1QYQ==","token":"1a2b1a875f1bf0de81221cc811d299a08e9cb2b943e299d7","inbox":"1a2b1a875f1bf0ded29dbb1b1a626abda0e3fef155d8dceb","route":{"endpoint_id":"fd5d57bb-3705-4420-a7fb-b97da78b6b8a","endpoint":"main","service":"bank","operation":"stumble"},"caller":{"key":null,"namespace":null},"request_id":"first","fingerprint":"ufma3kNKdiqPZeOWkSOPeg==","terms":{"idempotency":"at_most_once","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798276937201,"form":"json/plain","has_input":true,"outcome":{"state":"failed","body":"Cr8BVGhlIG91dGNvbWUgaXMgdW5rbm93bjogaXRzIG9uZSBhdHRlbXB0IGZhaWxlZCAoSW50ZXJuYWwgaGFuZGxlciBlcnJvciAoZXJyb3IgSUQgZmM0OTRkNTY5NWQyKSkuIFRoZSB3b3JrIG1heSBvciBtYXkgbm90IGhhdmUgYmVlbiBkb25lLiBDaGVjayBiZWZvcmUgeW91IHNlbmQgaXQgYWdhaW4gdW5kZXIgYSBuZXcgcmVxdWVzdCBJRC4qbQoOT3V0Y29tZVVua25vd24QARpZClcKFgoIZW5jb2RpbmcSCmpzb24vcGxhaW4SPXsidG9rZW4iOiAiMWEyYjFhODc1ZjFiZjBkZTgxMjIxY2M4MTFkMjk5YTA4ZTljYjJiOTQzZTI5OWQ3In0="},"closed_at":1798276937206}');
INSERT INTO "operations" VALUES(1885630037717938399,X'B4F5FAABEE264677CA7A7C9D3C6782271E0015C5D65F','first','fd5d57bb-3705-4420-a7fb-b97da78b6b8a',NULL,NULL,NULL,4,'succeeded',20076055027578745,'log_process-acme-shop-orders-m-1',0,NULL,4951876937539,'{"id":1885630037717938399,"revision":4,"key":"tPX6q+4mRnfKenydPGeCJx4AFcXWXw==","token":"1a2b1a875ffbf0df903a64d47b00418f9910731d67e5cc7d","inbox":"1a2b1a875ffbf0dfefa1d6f460729d2b9211f727e140aad0","route":{"endpoint_id":"fd5d57bb-3705-4420-a7fb-b97da78b6b8a","endpoint":"main","service":"pipeline","operation":"ingest"},"caller":{"key":null,"namespace":null},"request_id":"first","fingerprint":"NN/e4ncf+9qa3SqMOdR1zw==","terms":{"idempotency":"on","on_deadline":"abandon","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798276937215,"form":"json/plain","has_input":true,"workflow":{"namespace":"nexusgw-test-handlers-a63a368b1e","id":"log_process-acme-shop-orders-m-1","intended_at":1798276937216,"run_id":"01a2b1a8-7610-7975-b2c0-8885f0e645d7","first_run_id":"01a2b1a8-7610-7975-b2c0-8885f0e645d7","started_here":true},"target_token":"eyJ0IjoxLCJucyI6Im5leHVzZ3ctdGVzdC1oYW5kbGVycy1hNjNhMzY4YjFlIiwid2lkIjoibG9nX3Byb2Nlc3MtYWNtZS1zaG9wLW9yZGVycy1tLTEifQ","completed":true,"links":[{"url":"temporal:///namespaces/nexusgw-test-handlers-a63a368b1e/workflows/log_process-acme-shop-orders-m-1/01a2b1a8-7610-7975-b2c0-8885f0e645d7/history?eventID=1&eventType=WorkflowExecutionStarted&referenceType=EventReference","type":"temporal.api.common.v1.Link.WorkflowEvent"}],"accepted_at":1798276937255,"outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEt0BeyJkZWxpdmVyaWVzIjpbeyJhdHRlbXB0cyI6MSwiaWRlbXBvdGVuY3lLZXkiOiIzN2Q3NWYzMTNhOWU5OTQyZmM4YTcyODBkMjc3OTQ1ZC0wIiwibm9kZUlkIjoia2VlcCIsInN0YXR1cyI6ImRlbGl2ZXJlZCIsInRhcmdldElkIjoiYXJjaGl2ZSJ9XSwibWVzc2FnZUlkIjoibS0xIiwic3VjY2VzcyI6dHJ1ZSwidmVyc2lvbiI6Ijk2NWJjYjE3NDk2MDg3MjJhOWFiZWMwOGNhNzRiMDhkIn0="},"closed_at":1798276937539}');
INSERT INTO "operations" VALUES(1885630038068162784,X'B4F5FAABEE26ED9D80CB5E3632B12ECD56E4102237A8','first','fd5d57bb-3705-4420-a7fb-b97da78b6b8a',NULL,NULL,NULL,3,'succeeded',20076055027578745,NULL,0,NULL,4951876937717,'{"id":1885630038068162784,"revision":3,"key":"tPX6q+4m7Z2Ay142MrEuzVbkECI3qA==","token":"1a2b1a8774dbf0e05f578329f7f6cd1fdce7075a19761bea","inbox":"1a2b1a8774dbf0e0f82653e7afce7f2a3115c950d3587df2","route":{"endpoint_id":"fd5d57bb-3705-4420-a7fb-b97da78b6b8a","endpoint":"main","service":"runs","operation":"execute"},"caller":{"key":null,"namespace":null},"request_id":"first","fingerprint":"fH7Iy7/Z4h0cpx2kdgIrmQ==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798276937549,"form":"json/plain","has_input":true,"target_token":"1885630038068162784","completed":true,"accepted_at":1798276937556,"outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEhYxMTgwNTkxNjIwNzE3NDExMzAzNDI0"},"closed_at":1798276937717}');
INSERT INTO "operations" VALUES(1885630038260052193,X'B4F5FAABEE26913BD4432A4C4E59E1C23CB0BB970794','first','3196ba2f-5494-4f3b-9223-74fd87d0b9e7','till',NULL,NULL,1,'succeeded',61493062281619,NULL,0,NULL,4951876937737,'{"id":1885630038260052193,"revision":1,"key":"tPX6q+4mkTvUQypMTlnhwjywu5cHlA==","token":"1a2b1a87804bf0e101399ada6c724e455af2291121c80b25","inbox":"1a2b1a87804bf0e1184c5500c594ec599a2dc22a04de225e","route":{"endpoint_id":"3196ba2f-5494-4f3b-9223-74fd87d0b9e7","endpoint":"cards","service":"bank","operation":"charge"},"caller":{"key":"till","namespace":null},"request_id":"first","fingerprint":"ufma3kNKdiqPZeOWkSOPeg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798276937732,"form":"json/plain","outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluElh7ImNlbnRzIjoxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCJvcmRlciI6IlpvXHUwMGViIDEiLCJzaGFyZSI6MC4xLCJ0YWdzIjpbbnVsbCx0cnVlLDEuMF19"},"closed_at":1798276937737,"closed_by":"56df654090d8bf6c"}');
INSERT INTO "operations" VALUES(1885630038286266594,X'BEEEEEE5A61F791C9E4CAD91D0BAFCBC9D27B22400D1','60e13b05-cbbf-4c4c-a502-90d7e19885e3','fd5d57bb-3705-4420-a7fb-b97da78b6b8a',NULL,NULL,NULL,3,'succeeded',20076055027578745,NULL,0,NULL,4951876937769,'{"id":1885630038286266594,"revision":3,"key":"vu7u5aYfeRyeTK2R0Lr8vJ0nsiQA0Q==","token":"1a2b1a8781dbf0e20681dfcfafcd3d3dee2200d062baeeaa","inbox":"1a2b1a8781dbf0e2464457be62977464a4591bbeb54a9dbc","route":{"endpoint_id":"fd5d57bb-3705-4420-a7fb-b97da78b6b8a","endpoint":"main","service":"bank","operation":"transfer"},"caller":{"key":null,"namespace":null},"request_id":"60e13b05-cbbf-4c4c-a502-90d7e19885e3","fingerprint":"ufma3kNKdiqPZeOWkSOPeg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798276937757,"form":"json/plain","has_input":true,"target_token":"transfer","completed":true,"accepted_at":1798276937763,"callbacks":[{"url":"http://127.0.0.1:18973/hearing","headers":{},"reader":{"temporal":false,"form":"json/plain","old_failures":false}}],"outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEgYic2VudCI="},"closed_at":1798276937769}');
INSERT INTO "operations" VALUES(1885630038322966755,X'06754970A28C57D60CD8744860EE8BBB3101EAF82232','586dfe28-bcf8-4939-9768-b4b1724c2b28','fd5d57bb-3705-4420-a7fb-b97da78b6b8a',NULL,NULL,NULL,3,'succeeded',20076055027578745,NULL,0,NULL,4951876937798,'{"id":1885630038322966755,"revision":3,"key":"BnVJcKKMV9YM2HRIYO6LuzEB6vgiMg==","token":"1a2b1a87840bf0e3a32bd6b1b6cfed3d3596e6bcbd844766","inbox":"1a2b1a87840bf0e38057dc4ad7eefb9f26fb2598748c3a1e","route":{"endpoint_id":"fd5d57bb-3705-4420-a7fb-b97da78b6b8a","endpoint":"main","service":"bank","operation":"transfer"},"caller":{"key":null,"namespace":null},"request_id":"586dfe28-bcf8-4939-9768-b4b1724c2b28","fingerprint":"ufma3kNKdiqPZeOWkSOPeg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798276937792,"form":"json/plain","has_input":true,"target_token":"transfer","completed":true,"accepted_at":1798276937795,"callbacks":[{"url":"http://127.0.0.1:18973/refusing","headers":{},"reader":{"temporal":false,"form":"json/plain","old_failures":false}}],"outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEgYic2VudCI="},"closed_at":1798276937798}');
INSERT INTO "operations" VALUES(1885630038351278308,X'CE60277A1F46AFFD70871F6ED14B56110CE2093D3143','open','fd5d57bb-3705-4420-a7fb-b97da78b6b8a',NULL,NULL,NULL,2,'running',NULL,NULL,0,4951876937819,NULL,'{"id":1885630038351278308,"revision":2,"key":"zmAneh9Gr/1whx9u0UtWEQziCT0xQw==","token":"1a2b1a8785bbf0e4eb74c44a206d66369cecee64c5a1ad51","inbox":"1a2b1a8785bbf0e4d2b994d3fe7f7a3bb04c8408dfed5ad4","route":{"endpoint_id":"fd5d57bb-3705-4420-a7fb-b97da78b6b8a","endpoint":"main","service":"bank","operation":"transfer"},"caller":{"key":null,"namespace":null},"request_id":"open","fingerprint":"ufma3kNKdiqPZeOWkSOPeg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798276937819,"form":"json/plain","has_input":true,"target_token":"transfer","accepted_at":1798276937822}');
INSERT INTO "operations" VALUES(1885630038358618341,X'E91E25121A864302014A7FF2B8313BEC7673D59771CC','d8352800-4f9f-4495-877b-d3aa0e7370e6','fd5d57bb-3705-4420-a7fb-b97da78b6b8a',NULL,NULL,NULL,1,'succeeded',20076055027578745,NULL,0,NULL,1798277537830,'{"id":1885630038358618341,"revision":1,"key":"6R4lEhqGQwIBSn/yuDE77HZz1ZdxzA==","token":"1a2b1a87862bf0e5ec50f7d422066cc359d161130d29cf2b","inbox":"1a2b1a87862bf0e500da1df73fce841537a966b59e8d635a","route":{"endpoint_id":"fd5d57bb-3705-4420-a7fb-b97da78b6b8a","endpoint":"main","service":"dlq","operation":"list"},"caller":{"key":null,"namespace":null},"request_id":"d8352800-4f9f-4495-877b-d3aa0e7370e6","fingerprint":"C+pD14F1YQNmYx4OiQKw5g==","terms":{"idempotency":"off","on_deadline":"cancel","handler_timeout":600000,"retention":600000,"max_open_time":3153600000000},"created_at":1798276937826,"form":"json/plain","outcome":{"state":"succeeded","body":"CioKC21lc3NhZ2VUeXBlEhtuZXh1c2d3LmRscS52MS5MaXN0UmVzcG9uc2UKGQoIZW5jb2RpbmcSDWpzb24vcHJvdG9idWYShwN7InF1ZXVlcyI6W3siY291bnQiOiIxIiwia2V5Ijp7ImNhdGVnb3J5IjoiY2FsbGJhY2siLCJzb3VyY2UiOiJtYWluL2JhbmsvdHJhbnNmZXIiLCJ0YXJnZXQiOiJodHRwOi8vMTI3LjAuMC4xOjE4OTczL3JlZnVzaW5nIn0sIm1heE1lc3NhZ2VJZCI6IjIiLCJuZXdlc3QiOiIyMDI2LTEyLTI2VDA5OjIyOjE3LjgwOFoiLCJvbGRlc3QiOiIyMDI2LTEyLTI2VDA5OjIyOjE3LjgwOFoifSx7ImNvdW50IjoiMSIsImtleSI6eyJjYXRlZ29yeSI6InVua25vd25fb3V0Y29tZSIsInNvdXJjZSI6Im1haW4vYmFuay9zdHVtYmxlIn0sIm1heE1lc3NhZ2VJZCI6IjEiLCJuZXdlc3QiOiIyMDI2LTEyLTI2VDA5OjIyOjE3LjIwNloiLCJvbGRlc3QiOiIyMDI2LTEyLTI2VDA5OjIyOjE3LjIwNloifV19"},"closed_at":1798276937830,"closed_by":"56df654090d8bf70"}');
CREATE TABLE outbox (
    ref           TEXT PRIMARY KEY,
    operation_id  INTEGER REFERENCES operations ON DELETE CASCADE,  -- NULL for an errand.
    destination   TEXT NOT NULL,
    revision      INTEGER NOT NULL,
    due_at        INTEGER,  -- NULL once finished.
    owed_since    INTEGER,  -- NULL for an errand.
    record        TEXT NOT NULL
);
INSERT INTO "outbox" VALUES('1885630038286266594/0/1798276937769',1885630038286266594,'http://127.0.0.1:18973/hearing',2,NULL,1798276937769,'{"type":"callback","operation_id":1885630038286266594,"position":0,"revision":2,"callback":{"url":"http://127.0.0.1:18973/hearing","headers":{},"reader":{"temporal":false,"form":"json/plain","old_failures":false}},"created_at":1798276937769,"due_at":null,"state":"delivered","tries":1,"answers":[[1798276937781,"HTTP 200"]]}');
INSERT INTO "outbox" VALUES('1885630038322966755/0/1798276937798',1885630038322966755,'http://127.0.0.1:18973/refusing',2,NULL,1798276937798,'{"type":"callback","operation_id":1885630038322966755,"position":0,"revision":2,"callback":{"url":"http://127.0.0.1:18973/refusing","headers":{},"reader":{"temporal":false,"form":"json/plain","old_failures":false}},"created_at":1798276937798,"due_at":null,"state":"dead","tries":1,"answers":[[1798276937808,"HTTP 400"]]}');
CREATE TABLE pipeline_batches (
    id        TEXT PRIMARY KEY,
    state     TEXT NOT NULL,  -- new, then planned, then closed.
    since     INTEGER NOT NULL,
    workflow  TEXT NOT NULL,
    address   TEXT NOT NULL,
    plan      TEXT,  -- NULL while new.
    events    TEXT   -- NULL once closed.
);
INSERT INTO "pipeline_batches" VALUES('1a2b1a875ffbf0df','closed',1798276937510,'log_process-acme-shop-orders-m-1','["acme","shop","orders"]','{"version":"965bcb1749608722a9abec08ca74b08d","message_ids":["m-1"],"problems":{},"repeats":{}}',NULL);
CREATE TABLE pipeline_claims (
    event     TEXT PRIMARY KEY,
    batch     TEXT NOT NULL REFERENCES pipeline_batches ON DELETE CASCADE,
    position  INTEGER NOT NULL
);
INSERT INTO "pipeline_claims" VALUES('37d75f313a9e9942fc8a7280d277945d','1a2b1a875ffbf0df',0);
CREATE TABLE pipeline_parcels (
    batch     TEXT NOT NULL REFERENCES pipeline_batches ON DELETE CASCADE,
    number    INTEGER NOT NULL,
    target    TEXT NOT NULL,
    revision  INTEGER NOT NULL,
    due_at    INTEGER,  -- NULL once settled.
    record    TEXT NOT NULL,
    PRIMARY KEY (batch, number)
);
INSERT INTO "pipeline_parcels" VALUES('1a2b1a875ffbf0df',0,'archive',1,NULL,'{"address":["acme","shop","orders"],"version":"965bcb1749608722a9abec08ca74b08d","target":"archive","deliveries":[{"position":0,"ordinal":0,"message_id":"m-1","node":"keep","key":"37d75f313a9e9942fc8a7280d277945d-0","json":""}],"revision":1,"state":"delivered","tries":1}');
CREATE TABLE pipeline_rates (
    target   TEXT PRIMARY KEY,
    free_at  INTEGER NOT NULL
);
CREATE TABLE pipeline_versions (
    id      TEXT PRIMARY KEY,  -- A digest of the definition.
    record  TEXT NOT NULL
);
INSERT INTO "pipeline_versions" VALUES('965bcb1749608722a9abec08ca74b08d','{"organisationId":"acme","projectId":"shop","pipelineId":"orders","startNodeId":"keep","nodes":{"keep":{"type":"end","target_id":"archive"}},"targets":{"archive":{"type":"object"}}}');
CREATE TABLE pipelines (
    id       TEXT PRIMARY KEY,  -- A digest of the three IDs.
    version  TEXT NOT NULL,
    address  TEXT NOT NULL
);
INSERT INTO "pipelines" VALUES('2b1622ccb21ea763554c49afb8cb888b','965bcb1749608722a9abec08ca74b08d','{"organisationId":"acme","projectId":"shop","pipelineId":"orders"}');
CREATE TABLE replays (
    operation_id  INTEGER PRIMARY KEY REFERENCES operations ON DELETE CASCADE,
    count         INTEGER NOT NULL,
    first_at      INTEGER NOT NULL,
    last_at       INTEGER NOT NULL
);
CREATE TABLE run_entries (
    run       INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    key       TEXT NOT NULL,
    position  INTEGER NOT NULL,
    kind      TEXT NOT NULL,
    unread    TEXT,  -- An event's name, until a wait has taken it.
    record    TEXT NOT NULL,
    PRIMARY KEY (run, key)
);
INSERT INTO "run_entries" VALUES(1885630038068162784,'payload',1,'payload',NULL,'{"kind":"payload","key":"payload","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluElR7Im9yZGVyIjoiWm/DqyAxIiwiY2VudHMiOjExODA1OTE2MjA3MTc0MTEzMDM0MjQsInNoYXJlIjowLjEsInRhZ3MiOltudWxsLHRydWUsMS4wXX0=","position":1,"at":1798276937551}');
INSERT INTO "run_entries" VALUES(1885630038068162784,'1cbd8872b6d1de70a7472a0de2e519f7',2,'step',NULL,'{"kind":"step","key":"1cbd8872b6d1de70a7472a0de2e519f7","name":"total","occurrence":1,"body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEhYxMTgwNTkxNjIwNzE3NDExMzAzNDI0","began_at":1798276937617,"position":2,"at":1798276937618,"attempt":1}');
INSERT INTO "run_entries" VALUES(1885630038068162784,'4931eae5c37487bec85785e579d53396',4,'sleep',NULL,'{"kind":"sleep","key":"4931eae5c37487bec85785e579d53396","name":"sleep","occurrence":1,"began_at":1798276937619,"until":1798276937620,"outcome":"elapsed","position":4,"at":1798276937655,"attempt":1}');
INSERT INTO "run_entries" VALUES(1885630038068162784,'progress',5,'progress',NULL,'{"kind":"progress","key":"progress","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEiV7Im1lc3NhZ2UiOiJQcmludGluZyIsImRldGFpbHMiOm51bGx9","fraction":0.5,"position":5,"at":1798276937700,"attempt":1}');
INSERT INTO "run_entries" VALUES(1885630038068162784,'6c122c4fc42c03f36e526ceca7ce3350',6,'artifact',NULL,'{"kind":"artifact","key":"6c122c4fc42c03f36e526ceca7ce3350","name":"small.txt","body":"ChgKCGVuY29kaW5nEgxiaW5hcnkvcGxhaW4SBFBhaWQ=","artifact":{"size":4,"sha256":"fb81b961af456e5e748db7e1b1bff9a5e621b62718234c1937738d1adc317a17","content_type":"text/plain; charset=utf-8","is_text":true},"position":6,"at":1798276937702,"attempt":1}');
INSERT INTO "run_entries" VALUES(1885630038068162784,'5a5a9d2f6de5300944b3d47341534d83',7,'artifact',NULL,'{"kind":"artifact","key":"5a5a9d2f6de5300944b3d47341534d83","name":"large.txt","artifact":{"size":100000,"sha256":"b1891f3dfef9bb7561f1c3673238973e23d220e28e61754abdc4e658294ecff6","content_type":"text/plain; charset=utf-8","is_text":true},"position":7,"at":1798276937707,"attempt":1}');
INSERT INTO "run_entries" VALUES(1885630038068162784,'result',8,'result',NULL,'{"kind":"result","key":"result","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEhYxMTgwNTkxNjIwNzE3NDExMzAzNDI0","position":8,"at":1798276937709,"attempt":1}');
CREATE TABLE run_handlers (
    name    TEXT PRIMARY KEY,
    record  TEXT NOT NULL
);
INSERT INTO "run_handlers" VALUES('invoice','{"schema":{"type":"object","additionalProperties":true},"timeout":600000}');
CREATE TABLE run_leases (
    name    TEXT PRIMARY KEY,
    holder  INTEGER NOT NULL,
    token   INTEGER NOT NULL,
    until   INTEGER NOT NULL
);
CREATE TABLE runs (
    number        INTEGER PRIMARY KEY,
    id            TEXT NOT NULL UNIQUE,
    operation_id  INTEGER NOT NULL UNIQUE,
    revision      INTEGER NOT NULL,
    handler       TEXT NOT NULL,
    owner         TEXT,
    state         TEXT NOT NULL,
    queued_for    TEXT,  -- Its concurrency key, until it has begun.
    not_before    INTEGER NOT NULL,
    expires_at    INTEGER,  -- NULL while it is open.
    record        TEXT NOT NULL
);
INSERT INTO "runs" VALUES(1885630038068162784,'r-1',1885630038068162784,11,'invoice',NULL,'succeeded',NULL,0,4951876937709,'{"number":1885630038068162784,"id":"r-1","revision":11,"handler":"invoice","caller":{"key":null,"namespace":null},"retry":{"max_attempts":3,"initial_delay":1000,"max_delay":60000,"multiplier":2.0},"timeout":600000,"retention":3153600000000,"tags":{},"created_at":1798276937551,"updated_at":1798276937709,"operation_id":1885630038068162784,"token":"1a2b1a8774dbf0e05f578329f7f6cd1fdce7075a19761bea","state":"succeeded","attempts":1,"fence":[3,1],"resumes_at":"4931eae5c37487bec85785e579d53396","entries":8,"progress":1,"has_objects":true,"closed_at":1798276937709,"expires_at":4951876937709}');
CREATE TABLE schema_versions (component TEXT PRIMARY KEY, version BIGINT NOT NULL);
INSERT INTO "schema_versions" VALUES('gateway',1);
INSERT INTO "schema_versions" VALUES('pipeline',1);
INSERT INTO "schema_versions" VALUES('runs',1);
CREATE TABLE tallies (
    strand            INTEGER NOT NULL,
    shard             INTEGER NOT NULL,
    endpoint_id       TEXT NOT NULL,
    caller_key        TEXT,
    caller_namespace  TEXT,
    state             TEXT NOT NULL,
    count             INTEGER NOT NULL,
    PRIMARY KEY (strand, shard)
);
INSERT INTO "tallies" VALUES(20076055027578745,7,'fd5d57bb-3705-4420-a7fb-b97da78b6b8a',NULL,NULL,'succeeded',7);
INSERT INTO "tallies" VALUES(51991696139060102,7,'fd5d57bb-3705-4420-a7fb-b97da78b6b8a',NULL,NULL,'failed',3);
INSERT INTO "tallies" VALUES(61493062281619,7,'3196ba2f-5494-4f3b-9223-74fd87d0b9e7','till',NULL,'succeeded',1);
CREATE TABLE write_probe (
    id  INTEGER PRIMARY KEY,
    at  INTEGER NOT NULL
);
CREATE INDEX operations_due ON operations (due_at, id) WHERE due_at IS NOT NULL;
CREATE INDEX operations_expiring ON operations (expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX operations_followed ON operations (id) WHERE followed;
CREATE INDEX operations_by_workflow ON operations (workflow_id) WHERE workflow_id IS NOT NULL;
CREATE INDEX operations_by_caller_workflow ON operations (caller_workflow_id)
    WHERE caller_workflow_id IS NOT NULL;
CREATE INDEX operations_open ON operations (id, endpoint_id, caller_key, caller_namespace)
    WHERE state = 'running';
CREATE INDEX operations_closed ON operations (strand, id) WHERE strand IS NOT NULL;
CREATE INDEX outbox_by_operation ON outbox (operation_id) WHERE operation_id IS NOT NULL;
CREATE INDEX outbox_due ON outbox (due_at, destination) WHERE due_at IS NOT NULL;
CREATE INDEX outbox_owed ON outbox (owed_since, due_at)
    WHERE due_at IS NOT NULL AND owed_since IS NOT NULL;
CREATE INDEX dead_letters_by_queue ON dead_letters (queue, id, created_at);
CREATE INDEX dead_letters_by_operation ON dead_letters (operation_id) WHERE operation_id IS NOT NULL;
CREATE INDEX pipeline_batches_open ON pipeline_batches (id) WHERE state <> 'closed';
CREATE INDEX pipeline_batches_closed ON pipeline_batches (since) WHERE state = 'closed';
CREATE INDEX pipeline_claims_by_batch ON pipeline_claims (batch);
CREATE INDEX runs_by_owner ON runs (owner, number) WHERE owner IS NOT NULL;
CREATE INDEX runs_queued ON runs (queued_for, number) WHERE queued_for IS NOT NULL;
CREATE INDEX runs_expiring ON runs (expires_at, number);
CREATE INDEX run_entries_in_order ON run_entries (run, position);
CREATE INDEX run_entries_unread ON run_entries (run, unread, position) WHERE unread IS NOT NULL;
CREATE INDEX run_leases_by_holder ON run_leases (holder);
CREATE INDEX run_leases_expiring ON run_leases (until);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('audit',3);
INSERT INTO "sqlite_sequence" VALUES('dead_letters',2);
COMMIT;
