BEGIN TRANSACTION;
CREATE TABLE api_keys (
    name     TEXT PRIMARY KEY,
    version  INTEGER NOT NULL,
    record   TEXT NOT NULL
);
INSERT INTO "api_keys" VALUES('till',1,'{"name":"till","allow":["c6e2c991-f2ef-47b8-9c73-181c303535a0/*/*"],"organisations":[],"admin":false,"temporal":false,"version":1,"credentials":[{"digest":"add742171e8ddf1f85b95d847627f0ef1320056c0b0df5a7cfbed4492ee051b8","created_at":1798273589664,"expires_at":null}]}');
CREATE TABLE audit (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    at       INTEGER NOT NULL,
    actor    TEXT NOT NULL,
    action   TEXT NOT NULL,
    subject  TEXT NOT NULL,
    detail   TEXT NOT NULL
);
INSERT INTO "audit" VALUES(1,1798273589054,'nexusgw','endpoint.create','main','{"id": "d3cee9d0-1bb3-47f9-8270-f5d619727f98", "version": 1, "name": "main", "description": "", "target": {"type": "python"}, "policies": {}}');
INSERT INTO "audit" VALUES(2,1798273589635,'(loopback)','endpoint.create','cards','{"id": "c6e2c991-f2ef-47b8-9c73-181c303535a0", "version": 1, "name": "cards", "description": "", "target": {"type": "python"}, "policies": {"*": {"retention": "36500d", "max_open_time": "36500d"}, "bank/stumble": {"idempotency": "at_most_once"}}}');
INSERT INTO "audit" VALUES(3,1798273589664,'(loopback)','key.create','till','{"name":"till","allow":["c6e2c991-f2ef-47b8-9c73-181c303535a0/*/*"],"organisations":[],"admin":false,"temporal":false,"version":1}');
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
INSERT INTO "dead_letters" VALUES(1,'1885626527692820889/unknown_outcome/','60bb7a7de51b543c7f35a11c364bcb95','unknown_outcome','main/bank/stumble','',1885626527692820889,1798273589807,'{"ref":"1885626527692820889/unknown_outcome/","category":"unknown_outcome","source":"main/bank/stumble","target":"","reason":"its one attempt failed (Internal handler error (error ID ef9132684216))","created_at":1798273589807,"operation":{"id":1885626527692820889,"key":"p5N7ZLjKe3GnweFIpEZvqMoMMJO+cg==","token":"1a2b1756222f1199c59001377df5bc7977e2d0434ee0ba8c","inbox":"1a2b1756222f1199f43aff91d5059e32530bfcda460c6a49","route":{"endpoint_id":"d3cee9d0-1bb3-47f9-8270-f5d619727f98","endpoint":"main","service":"bank","operation":"stumble"},"caller":{"key":null,"namespace":null},"request_id":"first","fingerprint":"rWSz252s0Eqs1cFT2yyYRg==","terms":{"idempotency":"at_most_once","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798273589794,"form":"json/plain","has_input":true,"outcome":{"state":"failed","body":"Cr8BVGhlIG91dGNvbWUgaXMgdW5rbm93bjogaXRzIG9uZSBhdHRlbXB0IGZhaWxlZCAoSW50ZXJuYWwgaGFuZGxlciBlcnJvciAoZXJyb3IgSUQgZWY5MTMyNjg0MjE2KSkuIFRoZSB3b3JrIG1heSBvciBtYXkgbm90IGhhdmUgYmVlbiBkb25lLiBDaGVjayBiZWZvcmUgeW91IHNlbmQgaXQgYWdhaW4gdW5kZXIgYSBuZXcgcmVxdWVzdCBJRC4qbQoOT3V0Y29tZVVua25vd24QARpZClcKFgoIZW5jb2RpbmcSCmpzb24vcGxhaW4SPXsidG9rZW4iOiAiMWEyYjE3NTYyMjJmMTE5OWM1OTAwMTM3N2RmNWJjNzk3N2UyZDA0MzRlZTBiYThjIn0="},"closed_at":1798273589807}}','{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEmF7Im9yZGVyIjogIlpvXHUwMGViIDEiLCAiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCAic2hhcmUiOiAwLjEsICJ0YWdzIjogW251bGwsIHRydWUsIDEuMF19","headers":{"nexus-request-id":"first","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO "dead_letters" VALUES(2,'1885626528660656542/callback/1885626528660656542/0/1798273590725','6a68269bf51e5f55ceb61c72d4d22de0','callback','main/bank/transfer','http://127.0.0.1:25328/refusing',1885626528660656542,1798273590735,'{"ref":"1885626528660656542/callback/1885626528660656542/0/1798273590725","category":"callback","source":"main/bank/transfer","target":"http://127.0.0.1:25328/refusing","reason":"HTTP 400","created_at":1798273590735,"operation":{"id":1885626528660656542,"revision":3,"key":"bGj3NHyhVSSdjE2B8Bo2lz0lyd25TA==","token":"1a2b17565bdf119e883d316354a3585bb39636142dc3b15e","inbox":"1a2b17565bdf119e15cd6cd23afc38948a4e6d1d09501a9d","route":{"endpoint_id":"d3cee9d0-1bb3-47f9-8270-f5d619727f98","endpoint":"main","service":"bank","operation":"transfer"},"caller":{"key":null,"namespace":null},"request_id":"6c03416f-c372-4485-af95-5f26b7f63d9a","fingerprint":"rWSz252s0Eqs1cFT2yyYRg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798273590717,"form":"json/plain","has_input":true,"target_token":"transfer","completed":true,"accepted_at":1798273590720,"callbacks":[{"url":"http://127.0.0.1:25328/refusing","headers":{},"reader":{"temporal":false,"form":"json/plain","old_failures":false}}],"outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEgYic2VudCI="},"closed_at":1798273590725},"callback":{"url":"http://127.0.0.1:25328/refusing","headers":{},"reader":{"temporal":false,"form":"json/plain","old_failures":false}}}','{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEmF7Im9yZGVyIjogIlpvXHUwMGViIDEiLCAiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCAic2hhcmUiOiAwLjEsICJ0YWdzIjogW251bGwsIHRydWUsIDEuMF19","headers":{"accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
CREATE TABLE endpoints (
    id       TEXT PRIMARY KEY,
    name     TEXT UNIQUE,  -- NULL once deleted: open operations still need the row.
    version  INTEGER NOT NULL,
    record   TEXT NOT NULL
);
INSERT INTO "endpoints" VALUES('d3cee9d0-1bb3-47f9-8270-f5d619727f98','main',1,'{"name":"main","description":"","target":{"type":"python"},"policies":{},"id":"d3cee9d0-1bb3-47f9-8270-f5d619727f98","version":1,"built_in":true,"deleted":false}');
INSERT INTO "endpoints" VALUES('c6e2c991-f2ef-47b8-9c73-181c303535a0','cards',1,'{"name":"cards","description":"","target":{"type":"python"},"policies":{"*":{"retention":"36500d","max_open_time":"36500d"},"bank/stumble":{"idempotency":"at_most_once"}},"id":"c6e2c991-f2ef-47b8-9c73-181c303535a0","version":1,"built_in":false,"deleted":false}');
CREATE TABLE inputs (
    operation_id  INTEGER PRIMARY KEY REFERENCES operations ON DELETE CASCADE,
    record        TEXT NOT NULL
);
INSERT INTO "inputs" VALUES(1885626527692820889,'{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEmF7Im9yZGVyIjogIlpvXHUwMGViIDEiLCAiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCAic2hhcmUiOiAwLjEsICJ0YWdzIjogW251bGwsIHRydWUsIDEuMF19","headers":{"nexus-request-id":"first","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO "inputs" VALUES(1885626527716938138,'{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEpgBeyJtZXRhZGF0YSI6IHsib3JnYW5pc2F0aW9uSWQiOiAiYWNtZSIsICJwcm9qZWN0SWQiOiAic2hvcCIsICJwaXBlbGluZUlkIjogIm9yZGVycyIsICJtZXNzYWdlSWQiOiAibS0xIn0sICJsb2dfZGF0YSI6IHsiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0fX0=","headers":{"nexus-request-id":"first","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO "inputs" VALUES(1885626528372298139,'{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEpQBeyJoYW5kbGVyIjogImludm9pY2UiLCAicGF5bG9hZCI6IHsib3JkZXIiOiAiWm9cdTAwZWIgMSIsICJjZW50cyI6IDExODA1OTE2MjA3MTc0MTEzMDM0MjQsICJzaGFyZSI6IDAuMSwgInRhZ3MiOiBbbnVsbCwgdHJ1ZSwgMS4wXX0sICJydW5JZCI6ICJyLTEifQ==","headers":{"nexus-request-id":"first","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO "inputs" VALUES(1885626528614519197,'{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEmF7Im9yZGVyIjogIlpvXHUwMGViIDEiLCAiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCAic2hhcmUiOiAwLjEsICJ0YWdzIjogW251bGwsIHRydWUsIDEuMF19","headers":{"accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO "inputs" VALUES(1885626528660656542,'{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEmF7Im9yZGVyIjogIlpvXHUwMGViIDEiLCAiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCAic2hhcmUiOiAwLjEsICJ0YWdzIjogW251bGwsIHRydWUsIDEuMF19","headers":{"accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO "inputs" VALUES(1885626528698405279,'{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEmF7Im9yZGVyIjogIlpvXHUwMGViIDEiLCAiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCAic2hhcmUiOiAwLjEsICJ0YWdzIjogW251bGwsIHRydWUsIDEuMF19","headers":{"nexus-request-id":"open","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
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
INSERT INTO "operations" VALUES(1885626527578526101,X'2DD2004565AC0FC1C776C2D11BB281C20C41BA6A88DD','6c5b6eb3-91af-4c54-9f96-a0c4a2e5120d','d3cee9d0-1bb3-47f9-8270-f5d619727f98',NULL,NULL,NULL,1,'succeeded',45927778214712979,NULL,0,NULL,4951873589704,'{"id":1885626527578526101,"revision":1,"key":"LdIARWWsD8HHdsLRG7KBwgxBumqI3Q==","token":"1a2b17561b5f1195020d917333cffb500f1ab5de37ef350a","inbox":"1a2b17561b5f11953c42980b492f55afd95161458391d9dd","route":{"endpoint_id":"d3cee9d0-1bb3-47f9-8270-f5d619727f98","endpoint":"main","service":"pipeline","operation":"put"},"caller":{"key":null,"namespace":null},"request_id":"6c5b6eb3-91af-4c54-9f96-a0c4a2e5120d","fingerprint":"2HfgGniW+NN39sZf0RYf2g==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798273589685,"form":"json/plain","outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEm97Im9yZ2FuaXNhdGlvbklkIjoiYWNtZSIsInBpcGVsaW5lSWQiOiJvcmRlcnMiLCJwcm9qZWN0SWQiOiJzaG9wIiwidmVyc2lvbiI6Ijk2NWJjYjE3NDk2MDg3MjJhOWFiZWMwOGNhNzRiMDhkIn0="},"closed_at":1798273589704,"closed_by":"5b99fb9179dd0fb0"}');
INSERT INTO "operations" VALUES(1885626527616274838,X'A7937B64B8CA0607A4A5ACA033237A47E3F693C6592D','first','d3cee9d0-1bb3-47f9-8270-f5d619727f98',NULL,NULL,NULL,1,'succeeded',45927778214712979,NULL,0,NULL,4951873589726,'{"id":1885626527616274838,"revision":1,"key":"p5N7ZLjKBgekpaygMyN6R+P2k8ZZLQ==","token":"1a2b17561d9f1196ae22da98c7bc51b105b1a179f49723b6","inbox":"1a2b17561d9f119610d63111d631711cfb94ec1bcb65ff5b","route":{"endpoint_id":"d3cee9d0-1bb3-47f9-8270-f5d619727f98","endpoint":"main","service":"bank","operation":"charge"},"caller":{"key":null,"namespace":null},"request_id":"first","fingerprint":"rWSz252s0Eqs1cFT2yyYRg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798273589721,"form":"json/plain","outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluElh7ImNlbnRzIjoxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCJvcmRlciI6IlpvXHUwMGViIDEiLCJzaGFyZSI6MC4xLCJ0YWdzIjpbbnVsbCx0cnVlLDEuMF19"},"closed_at":1798273589726,"closed_by":"5b99fb9179dd0fb1"}');
INSERT INTO "operations" VALUES(1885626527638294935,X'A7937B64B8CA338DA3B4529DF8FD0969415FAF10A903','first','d3cee9d0-1bb3-47f9-8270-f5d619727f98',NULL,NULL,NULL,1,'failed',19038422869536000,NULL,0,NULL,4951873589748,'{"id":1885626527638294935,"revision":1,"key":"p5N7ZLjKM42jtFKd+P0JaUFfrxCpAw==","token":"1a2b17561eef11976bb0c33f763f027d7301f843cba0b8cd","inbox":"1a2b17561eef1197b5d5a0b01eff7230b7ea520238a09aff","route":{"endpoint_id":"d3cee9d0-1bb3-47f9-8270-f5d619727f98","endpoint":"main","service":"bank","operation":"decline"},"caller":{"key":null,"namespace":null},"request_id":"first","fingerprint":"rWSz252s0Eqs1cFT2yyYRg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798273589742,"form":"json/plain","outcome":{"state":"failed","body":"CghObyBmdW5kcyoSCg5PcGVyYXRpb25FcnJvchAB"},"closed_at":1798273589748,"closed_by":"5b99fb9179dd0fb2"}');
INSERT INTO "operations" VALUES(1885626527660315032,X'A7937B64B8CAB05EDC3C166421D995E9CA7F5E620092','first','d3cee9d0-1bb3-47f9-8270-f5d619727f98',NULL,NULL,NULL,1,'failed',19038422869536000,NULL,0,NULL,4951873589768,'{"id":1885626527660315032,"revision":1,"key":"p5N7ZLjKsF7cPBZkIdmV6cp/XmIAkg==","token":"1a2b1756203f1198da9b8aee37fb12f2d805acaecb3db1b7","inbox":"1a2b1756203f1198233db2b2685aa5f2d605d00ee1f291d3","route":{"endpoint_id":"d3cee9d0-1bb3-47f9-8270-f5d619727f98","endpoint":"main","service":"bank","operation":"refuse"},"caller":{"key":null,"namespace":null},"request_id":"first","fingerprint":"rWSz252s0Eqs1cFT2yyYRg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798273589763,"form":"json/plain","outcome":{"state":"failed","body":"Cg9ObyBzdWNoIGFjY291bnRyCwoJTk9UX0ZPVU5E"},"closed_at":1798273589768,"closed_by":"5b99fb9179dd0fb3","refused":true}');
INSERT INTO "operations" VALUES(1885626527692820889,X'A7937B64B8CA7B71A7C1E148A4466FA8CA0C3093BE72','first','d3cee9d0-1bb3-47f9-8270-f5d619727f98',NULL,NULL,NULL,1,'failed',19038422869536000,NULL,0,NULL,4951873589807,'{"id":1885626527692820889,"revision":1,"key":"p5N7ZLjKe3GnweFIpEZvqMoMMJO+cg==","token":"1a2b1756222f1199c59001377df5bc7977e2d0434ee0ba8c","inbox":"1a2b1756222f1199f43aff91d5059e32530bfcda460c6a49","route":{"endpoint_id":"d3cee9d0-1bb3-47f9-8270-f5d619727f98","endpoint":"main","service":"bank","operation":"stumble"},"caller":{"key":null,"namespace":null},"request_id":"first","fingerprint":"rWSz252s0Eqs1cFT2yyYRg==","terms":{"idempotency":"at_most_once","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798273589794,"form":"json/plain","has_input":true,"outcome":{"state":"failed","body":"Cr8BVGhlIG91dGNvbWUgaXMgdW5rbm93bjogaXRzIG9uZSBhdHRlbXB0IGZhaWxlZCAoSW50ZXJuYWwgaGFuZGxlciBlcnJvciAoZXJyb3IgSUQgZWY5MTMyNjg0MjE2KSkuIFRoZSB3b3JrIG1heSBvciBtYXkgbm90IGhhdmUgYmVlbiBkb25lLiBDaGVjayBiZWZvcmUgeW91IHNlbmQgaXQgYWdhaW4gdW5kZXIgYSBuZXcgcmVxdWVzdCBJRC4qbQoOT3V0Y29tZVVua25vd24QARpZClcKFgoIZW5jb2RpbmcSCmpzb24vcGxhaW4SPXsidG9rZW4iOiAiMWEyYjE3NTYyMjJmMTE5OWM1OTAwMTM3N2RmNWJjNzk3N2UyZDA0MzRlZTBiYThjIn0="},"closed_at":1798273589807}');
INSERT INTO "operations" VALUES(1885626527716938138,X'A7937B64B8CA33C8CF56C61C57068474F08F908C7DED','first','d3cee9d0-1bb3-47f9-8270-f5d619727f98',NULL,NULL,NULL,4,'succeeded',45927778214712979,'log_process-acme-shop-orders-m-1',0,NULL,4951873590430,'{"id":1885626527716938138,"revision":4,"key":"p5N7ZLjKM8jPVsYcVwaEdPCPkIx97Q==","token":"1a2b1756239f119a0329452d95a8bc4713671a0af14afccf","inbox":"1a2b1756239f119af25fb5dc037dfad0956a1fe7cb991922","route":{"endpoint_id":"d3cee9d0-1bb3-47f9-8270-f5d619727f98","endpoint":"main","service":"pipeline","operation":"ingest"},"caller":{"key":null,"namespace":null},"request_id":"first","fingerprint":"2q946uJtHGwGFzfqEu8iDg==","terms":{"idempotency":"on","on_deadline":"abandon","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798273589817,"form":"json/plain","has_input":true,"workflow":{"namespace":"nexusgw-test-handlers-ff0d115b82","id":"log_process-acme-shop-orders-m-1","intended_at":1798273589823,"run_id":"01a2b175-6255-735b-876f-f54f843a267e","first_run_id":"01a2b175-6255-735b-876f-f54f843a267e","started_here":true},"target_token":"eyJ0IjoxLCJucyI6Im5leHVzZ3ctdGVzdC1oYW5kbGVycy1mZjBkMTE1YjgyIiwid2lkIjoibG9nX3Byb2Nlc3MtYWNtZS1zaG9wLW9yZGVycy1tLTEifQ","completed":true,"links":[{"url":"temporal:///namespaces/nexusgw-test-handlers-ff0d115b82/workflows/log_process-acme-shop-orders-m-1/01a2b175-6255-735b-876f-f54f843a267e/history?eventID=1&eventType=WorkflowExecutionStarted&referenceType=EventReference","type":"temporal.api.common.v1.Link.WorkflowEvent"}],"accepted_at":1798273589872,"outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEt0BeyJkZWxpdmVyaWVzIjpbeyJhdHRlbXB0cyI6MSwiaWRlbXBvdGVuY3lLZXkiOiIzN2Q3NWYzMTNhOWU5OTQyZmM4YTcyODBkMjc3OTQ1ZC0wIiwibm9kZUlkIjoia2VlcCIsInN0YXR1cyI6ImRlbGl2ZXJlZCIsInRhcmdldElkIjoiYXJjaGl2ZSJ9XSwibWVzc2FnZUlkIjoibS0xIiwic3VjY2VzcyI6dHJ1ZSwidmVyc2lvbiI6Ijk2NWJjYjE3NDk2MDg3MjJhOWFiZWMwOGNhNzRiMDhkIn0="},"closed_at":1798273590430}');
INSERT INTO "operations" VALUES(1885626528372298139,X'A7937B64B8CA1EBF333E3D240D6BDFAE08A227A06B0C','first','d3cee9d0-1bb3-47f9-8270-f5d619727f98',NULL,NULL,NULL,3,'succeeded',45927778214712979,NULL,0,NULL,4951873590628,'{"id":1885626528372298139,"revision":3,"key":"p5N7ZLjKHr8zPj0kDWvfrgiiJ6BrDA==","token":"1a2b17564aaf119bb367662bff6a24df99ec6807b1f99971","inbox":"1a2b17564aaf119bebecb262da153da780bed0abaf200373","route":{"endpoint_id":"d3cee9d0-1bb3-47f9-8270-f5d619727f98","endpoint":"main","service":"runs","operation":"execute"},"caller":{"key":null,"namespace":null},"request_id":"first","fingerprint":"GlV+CM02uzA6MQrpO9lFkA==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798273590442,"form":"json/plain","has_input":true,"target_token":"1885626528372298139","completed":true,"accepted_at":1798273590451,"outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEhYxMTgwNTkxNjIwNzE3NDExMzAzNDI0"},"closed_at":1798273590628}');
INSERT INTO "operations" VALUES(1885626528589353372,X'A7937B64B8CAB51438A723CD0B62FC3582BD8811A687','first','c6e2c991-f2ef-47b8-9c73-181c303535a0','till',NULL,NULL,1,'succeeded',13478401719889157,NULL,0,NULL,4951873590661,'{"id":1885626528589353372,"revision":1,"key":"p5N7ZLjKtRQ4pyPNC2L8NYK9iBGmhw==","token":"1a2b1756579f119cc35a584188c046263366f5dd07d3ba96","inbox":"1a2b1756579f119c09526e5fd51a8c6878bbcbd978997fcb","route":{"endpoint_id":"c6e2c991-f2ef-47b8-9c73-181c303535a0","endpoint":"cards","service":"bank","operation":"charge"},"caller":{"key":"till","namespace":null},"request_id":"first","fingerprint":"rWSz252s0Eqs1cFT2yyYRg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798273590649,"form":"json/plain","outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluElh7ImNlbnRzIjoxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCJvcmRlciI6IlpvXHUwMGViIDEiLCJzaGFyZSI6MC4xLCJ0YWdzIjpbbnVsbCx0cnVlLDEuMF19"},"closed_at":1798273590661,"closed_by":"5b99fb9179dd0fb7"}');
INSERT INTO "operations" VALUES(1885626528614519197,X'6B2A5AF86E342D6239AA5F76825A6F58588BAFDDABC6','c3eb2d7a-6ec7-4969-9d5c-f7b74efc81c6','d3cee9d0-1bb3-47f9-8270-f5d619727f98',NULL,NULL,NULL,3,'succeeded',45927778214712979,NULL,0,NULL,4951873590690,'{"id":1885626528614519197,"revision":3,"key":"aypa+G40LWI5ql92glpvWFiLr92rxg==","token":"1a2b1756591f119d31f067810dbf6b63ff8b156287ed2179","inbox":"1a2b1756591f119dc2ca03f29398c14d228c9cadb2506328","route":{"endpoint_id":"d3cee9d0-1bb3-47f9-8270-f5d619727f98","endpoint":"main","service":"bank","operation":"transfer"},"caller":{"key":null,"namespace":null},"request_id":"c3eb2d7a-6ec7-4969-9d5c-f7b74efc81c6","fingerprint":"rWSz252s0Eqs1cFT2yyYRg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798273590673,"form":"json/plain","has_input":true,"target_token":"transfer","completed":true,"accepted_at":1798273590678,"callbacks":[{"url":"http://127.0.0.1:25328/hearing","headers":{},"reader":{"temporal":false,"form":"json/plain","old_failures":false}}],"outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEgYic2VudCI="},"closed_at":1798273590690}');
INSERT INTO "operations" VALUES(1885626528660656542,X'6C68F7347CA155249D8C4D81F01A36973D25C9DDB94C','6c03416f-c372-4485-af95-5f26b7f63d9a','d3cee9d0-1bb3-47f9-8270-f5d619727f98',NULL,NULL,NULL,3,'succeeded',45927778214712979,NULL,0,NULL,4951873590725,'{"id":1885626528660656542,"revision":3,"key":"bGj3NHyhVSSdjE2B8Bo2lz0lyd25TA==","token":"1a2b17565bdf119e883d316354a3585bb39636142dc3b15e","inbox":"1a2b17565bdf119e15cd6cd23afc38948a4e6d1d09501a9d","route":{"endpoint_id":"d3cee9d0-1bb3-47f9-8270-f5d619727f98","endpoint":"main","service":"bank","operation":"transfer"},"caller":{"key":null,"namespace":null},"request_id":"6c03416f-c372-4485-af95-5f26b7f63d9a","fingerprint":"rWSz252s0Eqs1cFT2yyYRg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798273590717,"form":"json/plain","has_input":true,"target_token":"transfer","completed":true,"accepted_at":1798273590720,"callbacks":[{"url":"http://127.0.0.1:25328/refusing","headers":{},"reader":{"temporal":false,"form":"json/plain","old_failures":false}}],"outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEgYic2VudCI="},"closed_at":1798273590725}');
INSERT INTO "operations" VALUES(1885626528698405279,X'2348F998744296AECC72A190C305A7745BCB94E6A734','open','d3cee9d0-1bb3-47f9-8270-f5d619727f98',NULL,NULL,NULL,2,'running',NULL,NULL,0,4951873590753,NULL,'{"id":1885626528698405279,"revision":2,"key":"I0j5mHRClq7McqGQwwWndFvLlOanNA==","token":"1a2b17565e1f119f7a69c270bc918f554dc018ff2ac4fac4","inbox":"1a2b17565e1f119fbfd7fdab8fa41eb5bd24b5f950f13ee2","route":{"endpoint_id":"d3cee9d0-1bb3-47f9-8270-f5d619727f98","endpoint":"main","service":"bank","operation":"transfer"},"caller":{"key":null,"namespace":null},"request_id":"open","fingerprint":"rWSz252s0Eqs1cFT2yyYRg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798273590753,"form":"json/plain","has_input":true,"target_token":"transfer","accepted_at":1798273590756}');
INSERT INTO "operations" VALUES(1885626528707842464,X'7884BDCD43F7748558FF96A611BF98E800CC13F14444','cd477c86-d3b6-4aae-afd0-a03f8236b634','d3cee9d0-1bb3-47f9-8270-f5d619727f98',NULL,NULL,NULL,1,'succeeded',45927778214712979,NULL,0,NULL,1798274190768,'{"id":1885626528707842464,"revision":1,"key":"eIS9zUP3dIVY/5amEb+Y6ADME/FERA==","token":"1a2b17565eaf11a02d5b3bb80c2d4dff3d7d0cc801c6798a","inbox":"1a2b17565eaf11a00d18dfce616f5aabcde5ef4a4f1ec1eb","route":{"endpoint_id":"d3cee9d0-1bb3-47f9-8270-f5d619727f98","endpoint":"main","service":"dlq","operation":"list"},"caller":{"key":null,"namespace":null},"request_id":"cd477c86-d3b6-4aae-afd0-a03f8236b634","fingerprint":"bHlyDYcc9Mx6FKY2z7hETA==","terms":{"idempotency":"off","on_deadline":"cancel","handler_timeout":600000,"retention":600000,"max_open_time":3153600000000},"created_at":1798273590762,"form":"json/plain","outcome":{"state":"succeeded","body":"CioKC21lc3NhZ2VUeXBlEhtuZXh1c2d3LmRscS52MS5MaXN0UmVzcG9uc2UKGQoIZW5jb2RpbmcSDWpzb24vcHJvdG9idWYShwN7InF1ZXVlcyI6W3siY291bnQiOiIxIiwia2V5Ijp7ImNhdGVnb3J5IjoiY2FsbGJhY2siLCJzb3VyY2UiOiJtYWluL2JhbmsvdHJhbnNmZXIiLCJ0YXJnZXQiOiJodHRwOi8vMTI3LjAuMC4xOjI1MzI4L3JlZnVzaW5nIn0sIm1heE1lc3NhZ2VJZCI6IjIiLCJuZXdlc3QiOiIyMDI2LTEyLTI2VDA4OjI2OjMwLjczNVoiLCJvbGRlc3QiOiIyMDI2LTEyLTI2VDA4OjI2OjMwLjczNVoifSx7ImNvdW50IjoiMSIsImtleSI6eyJjYXRlZ29yeSI6InVua25vd25fb3V0Y29tZSIsInNvdXJjZSI6Im1haW4vYmFuay9zdHVtYmxlIn0sIm1heE1lc3NhZ2VJZCI6IjEiLCJuZXdlc3QiOiIyMDI2LTEyLTI2VDA4OjI2OjI5LjgwN1oiLCJvbGRlc3QiOiIyMDI2LTEyLTI2VDA4OjI2OjI5LjgwN1oifV19"},"closed_at":1798273590768,"closed_by":"5b99fb9179dd0fbb"}');
CREATE TABLE outbox (
    ref           TEXT PRIMARY KEY,
    operation_id  INTEGER REFERENCES operations ON DELETE CASCADE,  -- NULL for an errand.
    destination   TEXT NOT NULL,
    revision      INTEGER NOT NULL,
    due_at        INTEGER,  -- NULL once finished.
    owed_since    INTEGER,  -- NULL for an errand.
    record        TEXT NOT NULL
);
INSERT INTO "outbox" VALUES('1885626528614519197/0/1798273590690',1885626528614519197,'http://127.0.0.1:25328/hearing',2,NULL,1798273590690,'{"type":"callback","operation_id":1885626528614519197,"position":0,"revision":2,"callback":{"url":"http://127.0.0.1:25328/hearing","headers":{},"reader":{"temporal":false,"form":"json/plain","old_failures":false}},"created_at":1798273590690,"due_at":null,"state":"delivered","tries":1,"answers":[[1798273590705,"HTTP 200"]]}');
INSERT INTO "outbox" VALUES('1885626528660656542/0/1798273590725',1885626528660656542,'http://127.0.0.1:25328/refusing',2,NULL,1798273590725,'{"type":"callback","operation_id":1885626528660656542,"position":0,"revision":2,"callback":{"url":"http://127.0.0.1:25328/refusing","headers":{},"reader":{"temporal":false,"form":"json/plain","old_failures":false}},"created_at":1798273590725,"due_at":null,"state":"dead","tries":1,"answers":[[1798273590735,"HTTP 400"]]}');
CREATE TABLE pipeline_batches (
    id        TEXT PRIMARY KEY,
    state     TEXT NOT NULL,  -- new, then planned, then closed.
    since     INTEGER NOT NULL,
    workflow  TEXT NOT NULL,
    address   TEXT NOT NULL,
    plan      TEXT,  -- NULL while new.
    events    TEXT   -- NULL once closed.
);
INSERT INTO "pipeline_batches" VALUES('1a2b1756239f119a','closed',1798273590363,'log_process-acme-shop-orders-m-1','["acme","shop","orders"]','{"version":"965bcb1749608722a9abec08ca74b08d","message_ids":["m-1"],"problems":{},"repeats":{}}',NULL);
CREATE TABLE pipeline_claims (
    event     TEXT PRIMARY KEY,
    batch     TEXT NOT NULL REFERENCES pipeline_batches ON DELETE CASCADE,
    position  INTEGER NOT NULL
);
INSERT INTO "pipeline_claims" VALUES('37d75f313a9e9942fc8a7280d277945d','1a2b1756239f119a',0);
CREATE TABLE pipeline_parcels (
    batch     TEXT NOT NULL REFERENCES pipeline_batches ON DELETE CASCADE,
    number    INTEGER NOT NULL,
    target    TEXT NOT NULL,
    revision  INTEGER NOT NULL,
    due_at    INTEGER,  -- NULL once settled.
    record    TEXT NOT NULL,
    PRIMARY KEY (batch, number)
);
INSERT INTO "pipeline_parcels" VALUES('1a2b1756239f119a',0,'archive',1,NULL,'{"address":["acme","shop","orders"],"version":"965bcb1749608722a9abec08ca74b08d","target":"archive","deliveries":[{"position":0,"ordinal":0,"message_id":"m-1","node":"keep","key":"37d75f313a9e9942fc8a7280d277945d-0","json":""}],"revision":1,"state":"delivered","tries":1}');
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
INSERT INTO "run_entries" VALUES(1885626528372298139,'payload',1,'payload',NULL,'{"kind":"payload","key":"payload","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluElR7Im9yZGVyIjoiWm/DqyAxIiwiY2VudHMiOjExODA1OTE2MjA3MTc0MTEzMDM0MjQsInNoYXJlIjowLjEsInRhZ3MiOltudWxsLHRydWUsMS4wXX0=","position":1,"at":1798273590444}');
INSERT INTO "run_entries" VALUES(1885626528372298139,'1cbd8872b6d1de70a7472a0de2e519f7',2,'step',NULL,'{"kind":"step","key":"1cbd8872b6d1de70a7472a0de2e519f7","name":"total","occurrence":1,"body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEhYxMTgwNTkxNjIwNzE3NDExMzAzNDI0","began_at":1798273590522,"position":2,"at":1798273590523,"attempt":1}');
INSERT INTO "run_entries" VALUES(1885626528372298139,'4931eae5c37487bec85785e579d53396',4,'sleep',NULL,'{"kind":"sleep","key":"4931eae5c37487bec85785e579d53396","name":"sleep","occurrence":1,"began_at":1798273590527,"until":1798273590528,"outcome":"elapsed","position":4,"at":1798273590567,"attempt":1}');
INSERT INTO "run_entries" VALUES(1885626528372298139,'progress',5,'progress',NULL,'{"kind":"progress","key":"progress","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEiV7Im1lc3NhZ2UiOiJQcmludGluZyIsImRldGFpbHMiOm51bGx9","fraction":0.5,"position":5,"at":1798273590608,"attempt":1}');
INSERT INTO "run_entries" VALUES(1885626528372298139,'6c122c4fc42c03f36e526ceca7ce3350',6,'artifact',NULL,'{"kind":"artifact","key":"6c122c4fc42c03f36e526ceca7ce3350","name":"small.txt","body":"ChgKCGVuY29kaW5nEgxiaW5hcnkvcGxhaW4SBFBhaWQ=","artifact":{"size":4,"sha256":"fb81b961af456e5e748db7e1b1bff9a5e621b62718234c1937738d1adc317a17","content_type":"text/plain; charset=utf-8","is_text":true},"position":6,"at":1798273590612,"attempt":1}');
INSERT INTO "run_entries" VALUES(1885626528372298139,'5a5a9d2f6de5300944b3d47341534d83',7,'artifact',NULL,'{"kind":"artifact","key":"5a5a9d2f6de5300944b3d47341534d83","name":"large.txt","artifact":{"size":100000,"sha256":"b1891f3dfef9bb7561f1c3673238973e23d220e28e61754abdc4e658294ecff6","content_type":"text/plain; charset=utf-8","is_text":true},"position":7,"at":1798273590620,"attempt":1}');
INSERT INTO "run_entries" VALUES(1885626528372298139,'result',8,'result',NULL,'{"kind":"result","key":"result","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEhYxMTgwNTkxNjIwNzE3NDExMzAzNDI0","position":8,"at":1798273590622,"attempt":1}');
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
INSERT INTO "runs" VALUES(1885626528372298139,'r-1',1885626528372298139,11,'invoice',NULL,'succeeded',NULL,0,4951873590622,'{"number":1885626528372298139,"id":"r-1","revision":11,"handler":"invoice","caller":{"key":null,"namespace":null},"retry":{"max_attempts":3,"initial_delay":1000,"max_delay":60000,"multiplier":2.0},"timeout":600000,"retention":3153600000000,"tags":{},"created_at":1798273590444,"updated_at":1798273590622,"operation_id":1885626528372298139,"token":"1a2b17564aaf119bb367662bff6a24df99ec6807b1f99971","state":"succeeded","attempts":1,"fence":[3,1],"resumes_at":"4931eae5c37487bec85785e579d53396","entries":8,"progress":1,"has_objects":true,"closed_at":1798273590622,"expires_at":4951873590622}');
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
INSERT INTO "tallies" VALUES(45927778214712979,33,'d3cee9d0-1bb3-47f9-8270-f5d619727f98',NULL,NULL,'succeeded',7);
INSERT INTO "tallies" VALUES(19038422869536000,33,'d3cee9d0-1bb3-47f9-8270-f5d619727f98',NULL,NULL,'failed',3);
INSERT INTO "tallies" VALUES(13478401719889157,33,'c6e2c991-f2ef-47b8-9c73-181c303535a0','till',NULL,'succeeded',1);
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
