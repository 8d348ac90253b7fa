BEGIN TRANSACTION;
CREATE TABLE api_keys (
    name     TEXT PRIMARY KEY,
    version  INTEGER NOT NULL,
    record   TEXT NOT NULL
);
INSERT INTO "api_keys" VALUES('audit',1,'{"name":"audit","allow":["role:viewer/*/*"],"credentials":[{"digest":"2b48bdd7bc50e214aa4ecea1a4440741a7fb869bd1d47a078de50503cc3d54f3","created_at":1798717936702}]}');
INSERT INTO "api_keys" VALUES('till',1,'{"name":"till","allow":["1f22ec36-5bc0-41db-baec-58d1c0098bf9/*/*"],"credentials":[{"digest":"d678960b0f30c67de5539a552751026b429b334c2b09342d448228027a5ce555","created_at":1798717936983}]}');
CREATE TABLE audit (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    at       INTEGER NOT NULL,
    actor    TEXT NOT NULL,
    action   TEXT NOT NULL,
    subject  TEXT NOT NULL,
    detail   TEXT NOT NULL
);
INSERT INTO "audit" VALUES(1,1798717936324,'nexusgw','endpoint.create','main','{"id": "461f8572-48a9-42ae-998c-ecbe3f06d585", "version": 1, "name": "main", "description": "", "target": {"type": "python"}, "policies": {}}');
INSERT INTO "audit" VALUES(2,1798717936618,'(loopback)','endpoint.create','tills','{"id": "9992159c-06e0-4486-a229-8f51f79ef3ee", "version": 1, "name": "tills", "description": "", "target": {"type": "python"}, "policies": {"*": {"retention": "36500d", "max_open_time": "36500d"}, "line/*": {"serialize_by": "{account}", "rate": "1000/s", "max_queued": 10}, "till/sell": {"subject": "{customer}"}, "till/jam": {"idempotency": "at_most_once"}}, "webhooks": {"bank": {"verify": "github", "secret": {"env": "TILL_SECRET"}, "by_type": {"paid": "till/sell", "bounced": "till/decline"}}}}');
INSERT INTO "audit" VALUES(3,1798717936697,'(loopback)','endpoint.create','shop','{"id": "32cf30df-fd5e-4af8-a25c-4095e3f56d29", "version": 1, "name": "shop", "description": "", "target": {"type": "http", "url": "http://127.0.0.1:27210", "operations": {"exports/run": {"method": "POST", "path": "/exports/{id}", "poll": {"state": "status", "succeeded": ["done"], "failed": ["error"]}}}}, "policies": {"*": {"retention": "36500d", "max_open_time": "36500d"}}}');
INSERT INTO "audit" VALUES(4,1798717936702,'(loopback)','key.create','audit','{"name":"audit","allow":[],"organisations":[],"role":"viewer","admin":false,"temporal":false,"version":1}');
INSERT INTO "audit" VALUES(5,1798717936716,'(loopback)','erase','subject:aa24e94db4c8c9a1b41198aafac6a8e3','{"erased": {"operations": 1}, "open": 0}');
INSERT INTO "audit" VALUES(6,1798717936729,'(loopback)','operation.settle','1a2cbf1945287bfb3cd96987eec7e0ec9654abacf3f6a76c','{"done": true}');
INSERT INTO "audit" VALUES(7,1798717936737,'(loopback)','payload.read','1a2cbf1945c87bfc197711d681cce8519d337cfa3f3e7c76','{"part": "outcome"}');
INSERT INTO "audit" VALUES(8,1798717936744,'(loopback)','payload.read','1a2cbf1946387bfdc1f29fc866350ac27aa74462d5d35eca','{"part": "outcome"}');
INSERT INTO "audit" VALUES(9,1798717936763,'(loopback)','endpoint.pause','tills','{"id": "9992159c-06e0-4486-a229-8f51f79ef3ee", "version": 2, "name": "tills", "description": "", "target": {"type": "python"}, "policies": {"*": {"retention": "36500d", "max_open_time": "36500d"}, "line/*": {"serialize_by": "{account}", "rate": "1000/s", "max_queued": 10}, "till/sell": {"subject": "{customer}"}, "till/jam": {"idempotency": "at_most_once"}}, "webhooks": {"bank": {"verify": "github", "secret": {"env": "TILL_SECRET"}, "by_type": {"paid": "till/sell", "bounced": "till/decline"}}}, "paused": ["till/count"]}');
INSERT INTO "audit" VALUES(10,1798717936980,'(loopback)','endpoint.create','cards','{"id": "1f22ec36-5bc0-41db-baec-58d1c0098bf9", "version": 1, "name": "cards", "description": "", "target": {"type": "python"}, "policies": {"*": {"retention": "36500d", "max_open_time": "36500d"}, "bank/stumble": {"idempotency": "at_most_once"}}}');
INSERT INTO "audit" VALUES(11,1798717936983,'(loopback)','key.create','till','{"name":"till","allow":["1f22ec36-5bc0-41db-baec-58d1c0098bf9/*/*"],"organisations":[],"role":null,"admin":false,"temporal":false,"version":1}');
CREATE TABLE cursors (
    name TEXT PRIMARY KEY,
    revision INTEGER NOT NULL,
    position INTEGER NOT NULL,
    moved_at INTEGER NOT NULL
);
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
, about BIGINT);
INSERT INTO "dead_letters" VALUES(2,'1886092459234589693/failed_event/','839c2d11d08d4301de40b90f867edbff','failed_event','tills/till/decline','',1886092459234589693,1798717936740,'{"ref":"1886092459234589693/failed_event/","category":"failed_event","source":"tills/till/decline","target":"","reason":"the operation that it started failed","created_at":1798717936740,"operation":{"id":1886092459234589693,"key":"pUx4SVaSgMMhy1ipVw2bgXox5j6C5A==","token":"1a2cbf1946387bfdc1f29fc866350ac27aa74462d5d35eca","inbox":"1a2cbf1946387bfd7dd4bd22c36aab0ec4c018e5438ac22c","route":{"endpoint_id":"9992159c-06e0-4486-a229-8f51f79ef3ee","endpoint":"tills","service":"till","operation":"decline"},"caller":{"key":"webhook:bank","namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"bounced","fingerprint":"mDpciI6j1H4eDoH2ywTvYQ==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717936739,"has_input":true,"accepted_at":1798717936739,"outcome":{"state":"failed","body":"CghObyBmdW5kcyoSCg5PcGVyYXRpb25FcnJvchAB"},"closed_at":1798717936740,"closed_by":"6426af0386662b6f"}}','{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEhV7ImN1c3RvbWVyIjogInBheWVyIn0=","headers":{"x-github-delivery":"bounced","x-github-event":"bounced","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}',NULL);
INSERT INTO "dead_letters" VALUES(3,'1886092459507219469/unknown_outcome/','60bb7a7de51b543c7f35a11c364bcb95','unknown_outcome','main/bank/stumble','',1886092459507219469,1798717937001,'{"ref":"1886092459507219469/unknown_outcome/","category":"unknown_outcome","source":"main/bank/stumble","target":"","reason":"its one attempt failed (Internal handler error (error ID 314483a31072))","created_at":1798717937001,"operation":{"id":1886092459507219469,"key":"tPX6q+4mzHS8W1qR+rUah1tDUompVg==","token":"1a2cbf1956787c0d2e2514d825122e8c16602558a603d378","inbox":"1a2cbf1956787c0dd21fc0494fcf07f31a980b17ae00d9ea","route":{"endpoint_id":"461f8572-48a9-42ae-998c-ecbe3f06d585","endpoint":"main","service":"bank","operation":"stumble"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"first","fingerprint":"ufma3kNKdiqPZeOWkSOPeg==","terms":{"idempotency":"at_most_once","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717936999,"form":"json/plain","has_input":true,"outcome":{"state":"failed","body":"Cr8BVGhlIG91dGNvbWUgaXMgdW5rbm93bjogaXRzIG9uZSBhdHRlbXB0IGZhaWxlZCAoSW50ZXJuYWwgaGFuZGxlciBlcnJvciAoZXJyb3IgSUQgMzE0NDgzYTMxMDcyKSkuIFRoZSB3b3JrIG1heSBvciBtYXkgbm90IGhhdmUgYmVlbiBkb25lLiBDaGVjayBiZWZvcmUgeW91IHNlbmQgaXQgYWdhaW4gdW5kZXIgYSBuZXcgcmVxdWVzdCBJRC4qbQoOT3V0Y29tZVVua25vd24QARpZClcKFgoIZW5jb2RpbmcSCmpzb24vcGxhaW4SPXsidG9rZW4iOiAiMWEyY2JmMTk1Njc4N2MwZDJlMjUxNGQ4MjUxMjJlOGMxNjYwMjU1OGE2MDNkMzc4In0="},"closed_at":1798717937001}}','{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEmF7Im9yZGVyIjogIlpvXHUwMGViIDEiLCAiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCAic2hhcmUiOiAwLjEsICJ0YWdzIjogW251bGwsIHRydWUsIDEuMF19","headers":{"nexus-request-id":"first","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}',NULL);
INSERT INTO "dead_letters" VALUES(4,'1886092459770412050/callback/1886092459770412050/0/1798717937265','f7e97f71e6ab2fe907e877697b8b00b0','callback','main/bank/transfer','http://127.0.0.1:27210/refusing',1886092459770412050,1798717937282,'{"ref":"1886092459770412050/callback/1886092459770412050/0/1798717937265","category":"callback","source":"main/bank/transfer","target":"http://127.0.0.1:27210/refusing","reason":"HTTP 400","created_at":1798717937282,"operation":{"id":1886092459770412050,"revision":3,"key":"6ibfsLlI2qYVy1O5d/mYmm0vhFmDHw==","token":"1a2cbf1966287c12444887fdceb54caa4ac5848c2d4a41b5","inbox":"1a2cbf1966287c12966bd8df29e74ed6cdf3c93682f1ded4","route":{"endpoint_id":"461f8572-48a9-42ae-998c-ecbe3f06d585","endpoint":"main","service":"bank","operation":"transfer"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"b55c500c-1f1c-4e9f-9438-896c70eced26","fingerprint":"ufma3kNKdiqPZeOWkSOPeg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717937250,"form":"json/plain","has_input":true,"target_token":"transfer","completed":true,"accepted_at":1798717937260,"callbacks":[{"url":"http://127.0.0.1:27210/refusing","headers":{},"reader":{"temporal":false,"form":"json/plain","old_failures":false}}],"outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEgYic2VudCI="},"closed_at":1798717937265},"callback":{"url":"http://127.0.0.1:27210/refusing","headers":{},"reader":{"temporal":false,"form":"json/plain","old_failures":false}}}','{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEmF7Im9yZGVyIjogIlpvXHUwMGViIDEiLCAiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCAic2hhcmUiOiAwLjEsICJ0YWdzIjogW251bGwsIHRydWUsIDEuMF19","headers":{"accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}',NULL);
CREATE TABLE deployment (
    ledger_id      TEXT NOT NULL,
    has_own_names  BOOLEAN NOT NULL
);
INSERT INTO "deployment" VALUES('2bb5e2037f1e',1);
CREATE TABLE endpoints (
    id       TEXT PRIMARY KEY,
    name     TEXT UNIQUE,  -- NULL once deleted: open operations still need the row.
    version  INTEGER NOT NULL,
    record   TEXT NOT NULL
);
INSERT INTO "endpoints" VALUES('461f8572-48a9-42ae-998c-ecbe3f06d585','main',1,'{"name": "main", "id": "461f8572-48a9-42ae-998c-ecbe3f06d585", "version": 1, "built_in": true, "target": {"type": "python"}, "policies": {}}');
INSERT INTO "endpoints" VALUES('9992159c-06e0-4486-a229-8f51f79ef3ee','tills',2,'{"name": "tills", "webhooks": {"bank": {"verify": "github", "secret": {"env": "TILL_SECRET"}, "by_type": {"paid": "till/sell", "bounced": "till/decline"}}}, "id": "9992159c-06e0-4486-a229-8f51f79ef3ee", "version": 2, "paused": ["till/count"], "target": {"type": "python"}, "policies": {"*": {"retention": "36500d", "max_open_time": "36500d"}, "line/*": {"serialize_by": "{account}", "rate": "1000/s", "max_queued": 10}, "till/sell": {"subject": "{customer}"}, "till/jam": {"idempotency": "at_most_once"}}}');
INSERT INTO "endpoints" VALUES('32cf30df-fd5e-4af8-a25c-4095e3f56d29','shop',1,'{"name": "shop", "id": "32cf30df-fd5e-4af8-a25c-4095e3f56d29", "version": 1, "target": {"type": "http", "url": "http://127.0.0.1:27210", "operations": {"exports/run": {"method": "POST", "path": "/exports/{id}", "poll": {"state": "status", "succeeded": ["done"], "failed": ["error"]}}}}, "policies": {"*": {"retention": "36500d", "max_open_time": "36500d"}}}');
INSERT INTO "endpoints" VALUES('1f22ec36-5bc0-41db-baec-58d1c0098bf9','cards',1,'{"name": "cards", "id": "1f22ec36-5bc0-41db-baec-58d1c0098bf9", "version": 1, "target": {"type": "python"}, "policies": {"*": {"retention": "36500d", "max_open_time": "36500d"}, "bank/stumble": {"idempotency": "at_most_once"}}}');
CREATE TABLE history (
    operation_id  INTEGER NOT NULL,
    ref           TEXT NOT NULL,
    at            INTEGER NOT NULL,
    kind          TEXT NOT NULL,
    about         TEXT NOT NULL,
    actor         TEXT NOT NULL,
    detail        TEXT NOT NULL,
    token         TEXT NOT NULL,
    PRIMARY KEY (operation_id, ref)
);
INSERT INTO "history" VALUES(1886092459216763899,'filed/1886092459216763899/unknown_outcome/',1798717936724,'filed','unknown_outcome','','its one attempt failed (Internal handler error (error ID 37e0d3d8c61c))','');
INSERT INTO "history" VALUES(1886092459216763899,'settled',1798717936728,'settled','done','(loopback)','The drawer had opened.','');
INSERT INTO "history" VALUES(1886092459234589693,'filed/1886092459234589693/failed_event/',1798717936740,'filed','failed_event','','the operation that it started failed','');
INSERT INTO "history" VALUES(1886092459507219469,'filed/1886092459507219469/unknown_outcome/',1798717937001,'filed','unknown_outcome','','its one attempt failed (Internal handler error (error ID 314483a31072))','');
INSERT INTO "history" VALUES(1886092459770412050,'filed/1886092459770412050/callback/1886092459770412050/0/1798717937265',1798717937282,'filed','callback','','HTTP 400','');
CREATE TABLE inputs (
    operation_id  INTEGER PRIMARY KEY REFERENCES operations ON DELETE CASCADE,
    record        TEXT NOT NULL
);
INSERT INTO "inputs" VALUES(1886092459216763899,'{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEgJ7fQ==","headers":{"accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO "inputs" VALUES(1886092459227249660,'{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEhV7ImN1c3RvbWVyIjogInBheWVyIn0=","headers":{"x-github-delivery":"paid","x-github-event":"paid","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO "inputs" VALUES(1886092459234589693,'{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEhV7ImN1c3RvbWVyIjogInBheWVyIn0=","headers":{"x-github-delivery":"bounced","x-github-event":"bounced","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO "inputs" VALUES(1886092459241929726,'{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEg57ImFjY291bnQiOiAxfQ==","headers":{"accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO "inputs" VALUES(1886092459248221183,'{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEhZ7ImFjY291bnQiOiAxLCAibiI6IDB9","headers":{"prefer":"respond-async, wait=0","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO "inputs" VALUES(1886092459252415488,'{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEhZ7ImFjY291bnQiOiAxLCAibiI6IDF9","headers":{"prefer":"respond-async, wait=0","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO "inputs" VALUES(1886092459255561217,'{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEhZ7ImFjY291bnQiOiAxLCAibiI6IDJ9","headers":{"prefer":"respond-async, wait=0","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO "inputs" VALUES(1886092459262901250,'{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEgEx","headers":{"prefer":"respond-async, wait=0","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO "inputs" VALUES(1886092459266046979,'{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEgEy","headers":{"accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO "inputs" VALUES(1886092459275484165,'{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEoYBeyJtZXRhZGF0YSI6IHsib3JnYW5pc2F0aW9uSWQiOiAiYWNtZSIsICJwcm9qZWN0SWQiOiAic2hvcCIsICJwaXBlbGluZUlkIjogImNvYWxlc2NlZCIsICJtZXNzYWdlSWQiOiAibS0yIn0sICJsb2dfZGF0YSI6IHsiY2VudHMiOiAxfX0=","headers":{"nexus-request-id":"coalesced","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO "inputs" VALUES(1886092459407604743,'{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEj97ImhhbmRsZXIiOiAic3dlZXAiLCAicGF5bG9hZCI6IHsiYWNjb3VudCI6IDF9LCAicnVuSWQiOiAici0yIn0=","headers":{"nexus-request-id":"keyed","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO "inputs" VALUES(1886092459507219469,'{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEmF7Im9yZGVyIjogIlpvXHUwMGViIDEiLCAiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCAic2hhcmUiOiAwLjEsICJ0YWdzIjogW251bGwsIHRydWUsIDEuMF19","headers":{"nexus-request-id":"first","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO "inputs" VALUES(1886092459512462350,'{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEpgBeyJtZXRhZGF0YSI6IHsib3JnYW5pc2F0aW9uSWQiOiAiYWNtZSIsICJwcm9qZWN0SWQiOiAic2hvcCIsICJwaXBlbGluZUlkIjogIm9yZGVycyIsICJtZXNzYWdlSWQiOiAibS0xIn0sICJsb2dfZGF0YSI6IHsiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0fX0=","headers":{"nexus-request-id":"first","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO "inputs" VALUES(1886092459602639887,'{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEpQBeyJoYW5kbGVyIjogImludm9pY2UiLCAicGF5bG9hZCI6IHsib3JkZXIiOiAiWm9cdTAwZWIgMSIsICJjZW50cyI6IDExODA1OTE2MjA3MTc0MTEzMDM0MjQsICJzaGFyZSI6IDAuMSwgInRhZ3MiOiBbbnVsbCwgdHJ1ZSwgMS4wXX0sICJydW5JZCI6ICJyLTEifQ==","headers":{"nexus-request-id":"first","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO "inputs" VALUES(1886092459743149073,'{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEmF7Im9yZGVyIjogIlpvXHUwMGViIDEiLCAiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCAic2hhcmUiOiAwLjEsICJ0YWdzIjogW251bGwsIHRydWUsIDEuMF19","headers":{"accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO "inputs" VALUES(1886092459770412050,'{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEmF7Im9yZGVyIjogIlpvXHUwMGViIDEiLCAiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCAic2hhcmUiOiAwLjEsICJ0YWdzIjogW251bGwsIHRydWUsIDEuMF19","headers":{"accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
INSERT INTO "inputs" VALUES(1886092459813403667,'{"payload":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEmF7Im9yZGVyIjogIlpvXHUwMGViIDEiLCAiY2VudHMiOiAxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCAic2hhcmUiOiAwLjEsICJ0YWdzIjogW251bGwsIHRydWUsIDEuMF19","headers":{"nexus-request-id":"open","accept":"*/*","user-agent":"Python/3.11 aiohttp/3.14.5"},"links":[]}');
CREATE TABLE line_lengths (
    line   BIGINT PRIMARY KEY,
    route  TEXT NOT NULL,
    count  BIGINT NOT NULL
);
INSERT INTO "line_lengths" VALUES(67880856516834728,'["9992159c-06e0-4486-a229-8f51f79ef3ee","line","pay"]',3);
INSERT INTO "line_lengths" VALUES(61035213310570330,'["9992159c-06e0-4486-a229-8f51f79ef3ee","till","count"]',1);
CREATE TABLE line_notices (
    id      INTEGER PRIMARY KEY,
    kind    TEXT,  -- NULL if only the line's length has changed.
    holder  BIGINT NOT NULL,
    ticket  BIGINT NOT NULL,
    line    BIGINT NOT NULL,
    route   TEXT NOT NULL,
    key     BLOB,
    since   BIGINT NOT NULL,
    queued  BIGINT NOT NULL  -- What it adds to the line's length.
);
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
INSERT INTO "operations" VALUES(1886092459198938105,X'1841D42365A04BED215B31422C6B95A3977B8FA80AC1','kept','9992159c-06e0-4486-a229-8f51f79ef3ee',NULL,NULL,NULL,1,'succeeded',65881686946112514,NULL,0,NULL,4952317936707,'{"id":1886092459198938105,"revision":1,"key":"GEHUI2WgS+0hWzFCLGuVo5d7j6gKwQ==","token":"1a2cbf1944187bf9c8888aadf4d8a4ad0cc80c8a9ab89718","inbox":"1a2cbf1944187bf95914a19e34adc78c0b9153788616476d","route":{"endpoint_id":"9992159c-06e0-4486-a229-8f51f79ef3ee","endpoint":"tills","service":"till","operation":"sell"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"kept","fingerprint":"UM90LxExZ7r374pltXz4YA==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000,"subject":"{customer}"},"created_at":1798717936705,"other_request_id":"also kept","form":"json/plain","outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEhN7ImN1c3RvbWVyIjoia2VwdCJ9"},"closed_at":1798717936707,"closed_by":"6426af0386662b6b"}');
INSERT INTO "operations" VALUES(1886092459204180986,X'57F876413C98B20622ABB0A71A5C0579D1C8AEEE2240','erased','9992159c-06e0-4486-a229-8f51f79ef3ee',NULL,NULL,NULL,2,'succeeded',65881686946112514,NULL,0,NULL,4952317936711,'{"id":1886092459204180986,"revision":2,"key":"V/h2QTyYsgYiq7CnGlwFedHIru4iQA==","token":"1a2cbf1944687bfa810ce5e5576e99d0a207895c5e898909","inbox":"1a2cbf1944687bfa29627429282a28fcf092dabf3ebd6b43","route":{"endpoint_id":"9992159c-06e0-4486-a229-8f51f79ef3ee","endpoint":"tills","service":"till","operation":"sell"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"erased","fingerprint":"","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000,"subject":"{customer}"},"created_at":1798717936710,"outcome":{"state":"succeeded","body":""},"closed_at":1798717936711,"closed_by":"6426af0386662b6c","erased_at":1798717936716}');
INSERT INTO "operations" VALUES(1886092459216763899,X'C925426CBACCA532C301B196F9E276A63F72323C6C9A','dfeacf57-8739-42ea-98df-0f3820c08de6','9992159c-06e0-4486-a229-8f51f79ef3ee',NULL,NULL,NULL,1,'failed',13172505549399698,NULL,0,NULL,4952317936724,'{"id":1886092459216763899,"revision":1,"key":"ySVCbLrMpTLDAbGW+eJ2pj9yMjxsmg==","token":"1a2cbf1945287bfb3cd96987eec7e0ec9654abacf3f6a76c","inbox":"1a2cbf1945287bfbe035d164c5164bf23f6a72eda1dd2331","route":{"endpoint_id":"9992159c-06e0-4486-a229-8f51f79ef3ee","endpoint":"tills","service":"till","operation":"jam"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"dfeacf57-8739-42ea-98df-0f3820c08de6","fingerprint":"C+pD14F1YQNmYx4OiQKw5g==","terms":{"idempotency":"at_most_once","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717936722,"form":"json/plain","has_input":true,"outcome":{"state":"failed","body":"Cr8BVGhlIG91dGNvbWUgaXMgdW5rbm93bjogaXRzIG9uZSBhdHRlbXB0IGZhaWxlZCAoSW50ZXJuYWwgaGFuZGxlciBlcnJvciAoZXJyb3IgSUQgMzdlMGQzZDhjNjFjKSkuIFRoZSB3b3JrIG1heSBvciBtYXkgbm90IGhhdmUgYmVlbiBkb25lLiBDaGVjayBiZWZvcmUgeW91IHNlbmQgaXQgYWdhaW4gdW5kZXIgYSBuZXcgcmVxdWVzdCBJRC4qbQoOT3V0Y29tZVVua25vd24QARpZClcKFgoIZW5jb2RpbmcSCmpzb24vcGxhaW4SPXsidG9rZW4iOiAiMWEyY2JmMTk0NTI4N2JmYjNjZDk2OTg3ZWVjN2UwZWM5NjU0YWJhY2YzZjZhNzZjIn0="},"closed_at":1798717936724}');
INSERT INTO "operations" VALUES(1886092459227249660,X'36AAEFDDEB78426A5CCC09C4A932E42D1DDAD8EC4AE4','paid','9992159c-06e0-4486-a229-8f51f79ef3ee','webhook:bank',NULL,NULL,1,'succeeded',49884882730897087,NULL,0,NULL,4952317936733,'{"id":1886092459227249660,"revision":1,"key":"Nqrv3et4QmpczAnEqTLkLR3a2OxK5A==","token":"1a2cbf1945c87bfc197711d681cce8519d337cfa3f3e7c76","inbox":"1a2cbf1945c87bfc641259532e374736931acf4722de8c8c","route":{"endpoint_id":"9992159c-06e0-4486-a229-8f51f79ef3ee","endpoint":"tills","service":"till","operation":"sell"},"caller":{"key":"webhook:bank","namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"paid","fingerprint":"mDpciI6j1H4eDoH2ywTvYQ==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000,"subject":"{customer}"},"created_at":1798717936732,"has_input":true,"accepted_at":1798717936732,"outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEhR7ImN1c3RvbWVyIjoicGF5ZXIifQ=="},"closed_at":1798717936733,"closed_by":"6426af0386662b6e"}');
INSERT INTO "operations" VALUES(1886092459234589693,X'A54C7849569280C321CB58A9570D9B817A31E63E82E4','bounced','9992159c-06e0-4486-a229-8f51f79ef3ee','webhook:bank',NULL,NULL,1,'failed',18410607459891654,NULL,0,NULL,4952317936740,'{"id":1886092459234589693,"revision":1,"key":"pUx4SVaSgMMhy1ipVw2bgXox5j6C5A==","token":"1a2cbf1946387bfdc1f29fc866350ac27aa74462d5d35eca","inbox":"1a2cbf1946387bfd7dd4bd22c36aab0ec4c018e5438ac22c","route":{"endpoint_id":"9992159c-06e0-4486-a229-8f51f79ef3ee","endpoint":"tills","service":"till","operation":"decline"},"caller":{"key":"webhook:bank","namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"bounced","fingerprint":"mDpciI6j1H4eDoH2ywTvYQ==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717936739,"has_input":true,"accepted_at":1798717936739,"outcome":{"state":"failed","body":"CghObyBmdW5kcyoSCg5PcGVyYXRpb25FcnJvchAB"},"closed_at":1798717936740,"closed_by":"6426af0386662b6f"}');
INSERT INTO "operations" VALUES(1886092459241929726,X'A09A12F4F7CCFCDFE1B8BA32B604B961A84A48FE35D0','72fef561-e2e5-4988-a0a4-7e9de5403c87','9992159c-06e0-4486-a229-8f51f79ef3ee',NULL,NULL,NULL,3,'running',NULL,NULL,0,4952317936748,NULL,'{"id":1886092459241929726,"revision":3,"key":"oJoS9PfM/N/huLoytgS5YahKSP410A==","token":"1a2cbf1946a87bfec78c75223d2c60c7f32c6c0baa9a386d","inbox":"1a2cbf1946a87bfe9f9de5078b71d271c692ea00a95bb48d","route":{"endpoint_id":"9992159c-06e0-4486-a229-8f51f79ef3ee","endpoint":"tills","service":"line","operation":"hold"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"72fef561-e2e5-4988-a0a4-7e9de5403c87","fingerprint":"UP4X1lZEopizpZELps1C0Q==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717936746,"form":"json/plain","has_input":true,"turn":{"stage":"held","since":1798717936746,"key":"Uda0PV2T4SRK8bR7Y5Xefg==","began_at":1798717936748},"notes":[[1798717936748,"Attempt 1 began."]],"target_token":"transfer","accepted_at":1798717936750}');
INSERT INTO "operations" VALUES(1886092459248221183,X'DAF07DD3077D498F2D65E5908D707B72AAFC3060B126','decd4025-56e2-4d85-93bd-db3b3522f416','9992159c-06e0-4486-a229-8f51f79ef3ee',NULL,NULL,NULL,1,'running',NULL,NULL,0,4952317936752,NULL,'{"id":1886092459248221183,"revision":1,"key":"2vB90wd9SY8tZeWQjXB7cqr8MGCxJg==","token":"1a2cbf1947087bff81b9b04fd9d0c4024e1a19e6a3d326e1","inbox":"1a2cbf1947087bff71b5e3fc59b365fe3e53ebc23f26c8b1","route":{"endpoint_id":"9992159c-06e0-4486-a229-8f51f79ef3ee","endpoint":"tills","service":"line","operation":"pay"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"decd4025-56e2-4d85-93bd-db3b3522f416","fingerprint":"WZnpIQr3o2GbjfTp5OzSGg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717936752,"form":"json/plain","has_input":true,"turn":{"stage":"waiting","since":1798717936752,"key":"Uda0PV2T4SRK8bR7Y5Xefg=="},"attempts":0,"accepted_at":1798717936753}');
INSERT INTO "operations" VALUES(1886092459252415488,X'6CAAA8494540F723A48A165EB16265AFE35A6168BE10','fbfef750-73cf-4922-abfe-155239a2ab23','9992159c-06e0-4486-a229-8f51f79ef3ee',NULL,NULL,NULL,1,'running',NULL,NULL,0,4952317936756,NULL,'{"id":1886092459252415488,"revision":1,"key":"bKqoSUVA9yOkihZesWJlr+NaYWi+EA==","token":"1a2cbf1947487c001b536bc9503ef167ff913b071afa769e","inbox":"1a2cbf1947487c0021dea672d86f93c866f1ee38efd778ef","route":{"endpoint_id":"9992159c-06e0-4486-a229-8f51f79ef3ee","endpoint":"tills","service":"line","operation":"pay"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"fbfef750-73cf-4922-abfe-155239a2ab23","fingerprint":"R0KSvfQ/33PPYPtUM5yAhA==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717936756,"form":"json/plain","has_input":true,"turn":{"stage":"waiting","since":1798717936756,"key":"Uda0PV2T4SRK8bR7Y5Xefg=="},"attempts":0,"accepted_at":1798717936757}');
INSERT INTO "operations" VALUES(1886092459255561217,X'2E28932DA6090EFCEAC1C8044A5E44C1EEF53420ACDF','00c51547-7cfd-442e-8c1e-f0783c9dba9c','9992159c-06e0-4486-a229-8f51f79ef3ee',NULL,NULL,NULL,1,'running',NULL,NULL,0,4952317936759,NULL,'{"id":1886092459255561217,"revision":1,"key":"LiiTLaYJDvzqwcgESl5Ewe71NCCs3w==","token":"1a2cbf1947787c01c1be6b4ea317599fed05a4311235f804","inbox":"1a2cbf1947787c01e624b66af19425268d980e90df29bd73","route":{"endpoint_id":"9992159c-06e0-4486-a229-8f51f79ef3ee","endpoint":"tills","service":"line","operation":"pay"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"00c51547-7cfd-442e-8c1e-f0783c9dba9c","fingerprint":"HCcGGPgBfeLHh1fy8Qv/Hg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717936759,"form":"json/plain","has_input":true,"turn":{"stage":"waiting","since":1798717936759,"key":"Uda0PV2T4SRK8bR7Y5Xefg=="},"attempts":0,"accepted_at":1798717936761}');
INSERT INTO "operations" VALUES(1886092459262901250,X'60AA035855A35727EE83D6068AB35CEC34B6AB6CBD53','dcf026fa-f31f-4d37-979d-e0b46a679007','9992159c-06e0-4486-a229-8f51f79ef3ee',NULL,NULL,NULL,1,'running',NULL,NULL,0,4952317936766,NULL,'{"id":1886092459262901250,"revision":1,"key":"YKoDWFWjVyfug9YGirNc7DS2q2y9Uw==","token":"1a2cbf1947e87c0254df902fa6d00d87d22d43ecb15f99af","inbox":"1a2cbf1947e87c0230a343fc2ee3731c062aa78fccc7e0db","route":{"endpoint_id":"9992159c-06e0-4486-a229-8f51f79ef3ee","endpoint":"tills","service":"till","operation":"count"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"dcf026fa-f31f-4d37-979d-e0b46a679007","fingerprint":"IpjVJx6OkOpCcXZ3NvihKQ==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717936766,"form":"json/plain","has_input":true,"turn":{"stage":"waiting","since":1798717936766},"attempts":0,"accepted_at":1798717936767}');
INSERT INTO "operations" VALUES(1886092459266046979,X'083F216CEB5A9D4BDD7E038A1238EFFFF6243BEF3BD0','a547d7e6-cfb6-4eaf-a1e4-f4476c002985','9992159c-06e0-4486-a229-8f51f79ef3ee',NULL,NULL,NULL,1,'running',NULL,NULL,0,1801309936769,NULL,'{"id":1886092459266046979,"revision":1,"key":"CD8hbOtanUvdfgOKEjjv//YkO+870A==","token":"1a2cbf1948187c0361b3dbaba7499ced138ceab6ee412291","inbox":"1a2cbf1948187c03eae3c3ce00e31529501d8682665e12d6","route":{"endpoint_id":"9992159c-06e0-4486-a229-8f51f79ef3ee","endpoint":"tills","service":"till","operation":"count"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"a547d7e6-cfb6-4eaf-a1e4-f4476c002985","fingerprint":"s/ctvk1Ho3XQAWhV3K19uw==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717936769,"form":"json/plain","has_input":true,"turn":{"stage":"delayed","since":1801309936769,"waited":true},"attempts":0,"accepted_at":1798717936770}');
INSERT INTO "operations" VALUES(1886092459270241284,X'ECED96983BCDC1BB28ADB8E82BF0D2DC5037F0EFBF6C','fb32a290-797b-4fe2-9bda-63d4d07fb632','461f8572-48a9-42ae-998c-ecbe3f06d585',NULL,NULL,NULL,1,'succeeded',19843926396247050,NULL,0,NULL,4952317936775,'{"id":1886092459270241284,"revision":1,"key":"7O2WmDvNwbsorbjoK/DS3FA38O+/bA==","token":"1a2cbf1948587c047c15869b5bab819e1a7c771e5a17fb85","inbox":"1a2cbf1948587c04a4dc4cfbd7af7a8621fab99e6f0c2b72","route":{"endpoint_id":"461f8572-48a9-42ae-998c-ecbe3f06d585","endpoint":"main","service":"pipeline","operation":"put"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"fb32a290-797b-4fe2-9bda-63d4d07fb632","fingerprint":"gIld7GFlq62z5BRvqd3qTw==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717936773,"form":"json/plain","outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEnJ7Im9yZ2FuaXNhdGlvbklkIjoiYWNtZSIsInBpcGVsaW5lSWQiOiJjb2FsZXNjZWQiLCJwcm9qZWN0SWQiOiJzaG9wIiwidmVyc2lvbiI6IjFiODA0OTc2NzE0MzQxNWUyZmM3MWE2Y2U3MThiZjkwIn0="},"closed_at":1798717936775,"closed_by":"6426af0386662b71"}');
INSERT INTO "operations" VALUES(1886092459275484165,X'D49657FA0B37F0F0A196E7032AEA7707A816325E2969','coalesced','461f8572-48a9-42ae-998c-ecbe3f06d585',NULL,NULL,NULL,3,'succeeded',19843926396247050,NULL,0,NULL,4952317936889,'{"id":1886092459275484165,"revision":3,"key":"1JZX+gs38PChlucDKup3B6gWMl4paQ==","token":"1a2cbf1948a87c05fd5f77af7e1d8339fdc055038b97eda3","inbox":"1a2cbf1948a87c0577d8e4b50d282080b22d64835a356582","route":{"endpoint_id":"461f8572-48a9-42ae-998c-ecbe3f06d585","endpoint":"main","service":"pipeline","operation":"ingest"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"coalesced","fingerprint":"c9KB1FwjLoiIYrVxprbpbw==","terms":{"idempotency":"on","on_deadline":"abandon","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717936778,"form":"json/plain","has_input":true,"target_token":"eyJ0IjoxLCJucyI6Im5leHVzZ3ctdGVzdC1oYW5kbGVycy0yNDAxODc1YmY3Iiwid2lkIjoibG9nX2JhdGNoLXNoYXJlZC0xZjczODRiZGI5OWZmMDVhZDE1Nzc4NTExOGZiNDkzZSJ9","completed":true,"accepted_at":1798717936793,"outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEt0BeyJtZXNzYWdlSWQiOiJtLTIiLCJzdWNjZXNzIjp0cnVlLCJ2ZXJzaW9uIjoiMWI4MDQ5NzY3MTQzNDE1ZTJmYzcxYTZjZTcxOGJmOTAiLCJkZWxpdmVyaWVzIjpbeyJub2RlSWQiOiJrZWVwIiwiaWRlbXBvdGVuY3lLZXkiOiIwMzUxYmQ0YjRmMzFiMGI5OWY1M2Q1OGVmODk4YmQ5My0wIiwidGFyZ2V0SWQiOiJhcmNoaXZlIiwic3RhdHVzIjoiZGVsaXZlcmVkIiwiYXR0ZW1wdHMiOjF9XX0="},"closed_at":1798717936889}');
INSERT INTO "operations" VALUES(1886092459397118982,X'4D159AA3E734E2CD1F6C2576C6ACE9CEF47606C3ED8E','d1e89622-1897-496d-8b34-12f57be7ec8b','461f8572-48a9-42ae-998c-ecbe3f06d585',NULL,NULL,NULL,1,'succeeded',19843926396247050,NULL,0,NULL,1798718536895,'{"id":1886092459397118982,"revision":1,"key":"TRWao+c04s0fbCV2xqzpzvR2BsPtjg==","token":"1a2cbf194fe87c060a98f5f7390f31ee146e14e20b7d82f1","inbox":"1a2cbf194fe87c0696b5629a0a4af2b6e2d59f75bc97c919","route":{"endpoint_id":"461f8572-48a9-42ae-998c-ecbe3f06d585","endpoint":"main","service":"pipeline","operation":"get"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"d1e89622-1897-496d-8b34-12f57be7ec8b","fingerprint":"6nufggHTs6bnN3xSpllt0Q==","terms":{"idempotency":"off","on_deadline":"cancel","handler_timeout":600000,"retention":600000,"max_open_time":3153600000000},"created_at":1798717936894,"form":"json/plain","outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEoICeyJjb2FsZXNjZSI6IjEwbXMiLCJlZGdlcyI6W10sIm5vZGVzIjp7ImtlZXAiOnsidGFyZ2V0X2lkIjoiYXJjaGl2ZSIsInR5cGUiOiJlbmQifX0sIm9yZ2FuaXNhdGlvbklkIjoiYWNtZSIsInBpcGVsaW5lSWQiOiJjb2FsZXNjZWQiLCJwcm9qZWN0SWQiOiJzaG9wIiwic3RhcnROb2RlSWQiOiJrZWVwIiwidGFyZ2V0cyI6eyJhcmNoaXZlIjp7InR5cGUiOiJvYmplY3QifX0sInZlcnNpb24iOiIxYjgwNDk3NjcxNDM0MTVlMmZjNzFhNmNlNzE4YmY5MCJ9"},"closed_at":1798717936895,"closed_by":"6426af0386662b73"}');
INSERT INTO "operations" VALUES(1886092459407604743,X'7FF6AEE63227C2C072DE09BD9924C00943E1BA0FEADA','keyed','461f8572-48a9-42ae-998c-ecbe3f06d585',NULL,NULL,NULL,3,'succeeded',19843926396247050,NULL,0,NULL,4952317936960,'{"id":1886092459407604743,"revision":3,"key":"f/au5jInwsBy3gm9mSTACUPhug/q2g==","token":"1a2cbf1950887c07e6f2861e97307143d8ce13144a3ffe20","inbox":"1a2cbf1950887c07a38fc2ab127cbfbe66b0ceda9417f445","route":{"endpoint_id":"461f8572-48a9-42ae-998c-ecbe3f06d585","endpoint":"main","service":"runs","operation":"execute"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"keyed","fingerprint":"HqgYil3HX52RdqmHk7jULA==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717936904,"form":"json/plain","has_input":true,"target_token":"1886092459407604743","completed":true,"accepted_at":1798717936925,"outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEgEx"},"closed_at":1798717936960}');
INSERT INTO "operations" VALUES(1886092459472616456,X'549DE5571069CAAB7696B276D06259957F656220EDE0','a209e73f-4a97-4c80-a18f-ca3395301ca2','461f8572-48a9-42ae-998c-ecbe3f06d585',NULL,NULL,NULL,1,'succeeded',19843926396247050,NULL,0,NULL,1798718536976,'{"id":1886092459472616456,"revision":1,"key":"VJ3lVxBpyqt2lrJ20GJZlX9lYiDt4A==","token":"1a2cbf1954687c082f01a477e732cd41b59211658f66c7f5","inbox":"1a2cbf1954687c0819fae3715b99fdab031b179cda7fdf32","route":{"endpoint_id":"461f8572-48a9-42ae-998c-ecbe3f06d585","endpoint":"main","service":"runs","operation":"get"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"a209e73f-4a97-4c80-a18f-ca3395301ca2","fingerprint":"+jqPZpk7etpUoTtYi24Pxg==","terms":{"idempotency":"off","on_deadline":"cancel","handler_timeout":600000,"retention":600000,"max_open_time":3153600000000},"created_at":1798717936966,"form":"json/plain","outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEoQEeyJhdHRlbXB0cyI6MSwiY2FuY2VsUmVxdWVzdGVkIjpmYWxzZSwiY2xvc2VkQXQiOiIyMDI2LTEyLTMxVDExOjUyOjE2Ljk1NFoiLCJjb25jdXJyZW5jeUtleSI6ImEtMSIsImNyZWF0ZWRBdCI6IjIwMjYtMTItMzFUMTE6NTI6MTYuOTA2WiIsImVycm9yIjpudWxsLCJleHBpcmVzQXQiOiIyMTI2LTEyLTA3VDExOjUyOjE2Ljk1NFoiLCJoYW5kbGVyIjoic3dlZXAiLCJrZXkiOm51bGwsIm1heEF0dGVtcHRzIjozLCJwcm9ncmVzcyI6MS4wLCJwcm9ncmVzc0RldGFpbHMiOm51bGwsInByb2dyZXNzTWVzc2FnZSI6bnVsbCwicmVydW5PZiI6bnVsbCwicmVzdWx0IjoxLCJydW5JZCI6InItMiIsInN0YXRlIjoic3VjY2VlZGVkIiwidGFncyI6e30sInRva2VuIjoiMWEyY2JmMTk1MDg4N2MwN2U2ZjI4NjFlOTczMDcxNDNkOGNlMTMxNDRhM2ZmZTIwIiwidXBkYXRlZEF0IjoiMjAyNi0xMi0zMVQxMTo1MjoxNi45NTRaIiwid2FpdGluZ0ZvciI6W10sIndvcmtmbG93SWQiOiJydW4tMWEyY2JmMTk1MDg4N2MwNyJ9"},"closed_at":1798717936976,"closed_by":"6426af0386662b75"}');
INSERT INTO "operations" VALUES(1886092459493587977,X'D37592EBD225EBF334199F4E1B92EC3BBAE91A77771B','e69eb5f0-2b02-445f-8ad6-e4ae93c8c07a','461f8572-48a9-42ae-998c-ecbe3f06d585',NULL,NULL,NULL,1,'succeeded',19843926396247050,NULL,0,NULL,4952317936988,'{"id":1886092459493587977,"revision":1,"key":"03WS69Il6/M0GZ9OG5LsO7rpGnd3Gw==","token":"1a2cbf1955a87c095feef3490875d3b00c727536a2cd6a54","inbox":"1a2cbf1955a87c09636b692c854a061fa414029db52f0a0f","route":{"endpoint_id":"461f8572-48a9-42ae-998c-ecbe3f06d585","endpoint":"main","service":"pipeline","operation":"put"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"e69eb5f0-2b02-445f-8ad6-e4ae93c8c07a","fingerprint":"AAciPMpWp8PwiHRRJ01lHQ==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717936986,"form":"json/plain","outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEm97Im9yZ2FuaXNhdGlvbklkIjoiYWNtZSIsInBpcGVsaW5lSWQiOiJvcmRlcnMiLCJwcm9qZWN0SWQiOiJzaG9wIiwidmVyc2lvbiI6Ijk2NWJjYjE3NDk2MDg3MjJhOWFiZWMwOGNhNzRiMDhkIn0="},"closed_at":1798717936988,"closed_by":"6426af0386662b76"}');
INSERT INTO "operations" VALUES(1886092459497782282,X'B4F5FAABEE266E66086B96BE2894CEBF2A7FCE7E07DB','first','461f8572-48a9-42ae-998c-ecbe3f06d585',NULL,NULL,NULL,1,'succeeded',19843926396247050,NULL,0,NULL,4952317936991,'{"id":1886092459497782282,"revision":1,"key":"tPX6q+4mbmYIa5a+KJTOvyp/zn4H2w==","token":"1a2cbf1955e87c0ab3f0e36974fcc2f67ffeb6ae7d9238b7","inbox":"1a2cbf1955e87c0a4ae912f7440c5e2e1581c0580a4bbd72","route":{"endpoint_id":"461f8572-48a9-42ae-998c-ecbe3f06d585","endpoint":"main","service":"bank","operation":"charge"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"first","fingerprint":"ufma3kNKdiqPZeOWkSOPeg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717936990,"form":"json/plain","outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluElh7ImNlbnRzIjoxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCJvcmRlciI6IlpvXHUwMGViIDEiLCJzaGFyZSI6MC4xLCJ0YWdzIjpbbnVsbCx0cnVlLDEuMF19"},"closed_at":1798717936991,"closed_by":"6426af0386662b77"}');
INSERT INTO "operations" VALUES(1886092459500928011,X'B4F5FAABEE26D8E2DC2955F4FE6B86509D4A4723F182','first','461f8572-48a9-42ae-998c-ecbe3f06d585',NULL,NULL,NULL,1,'failed',65145135691807256,NULL,0,NULL,4952317936993,'{"id":1886092459500928011,"revision":1,"key":"tPX6q+4m2OLcKVX0/muGUJ1KRyPxgg==","token":"1a2cbf1956187c0b90d16dcd8e6ab74b1815be9384bda10e","inbox":"1a2cbf1956187c0b1479c880660c1b82b3c748537f0f22d1","route":{"endpoint_id":"461f8572-48a9-42ae-998c-ecbe3f06d585","endpoint":"main","service":"bank","operation":"decline"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"first","fingerprint":"ufma3kNKdiqPZeOWkSOPeg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717936993,"form":"json/plain","outcome":{"state":"failed","body":"CghObyBmdW5kcyoSCg5PcGVyYXRpb25FcnJvchAB"},"closed_at":1798717936993,"closed_by":"6426af0386662b78"}');
INSERT INTO "operations" VALUES(1886092459504073740,X'B4F5FAABEE264902640AC877780C55DBF98B132FE799','first','461f8572-48a9-42ae-998c-ecbe3f06d585',NULL,NULL,NULL,1,'failed',65145135691807256,NULL,0,NULL,4952317936996,'{"id":1886092459504073740,"revision":1,"key":"tPX6q+4mSQJkCsh3eAxV2/mLEy/nmQ==","token":"1a2cbf1956487c0c2f4bff2fa63f57022ff78c6b8c2e3d43","inbox":"1a2cbf1956487c0cb8f8d2242eb374a0969b3337e412d493","route":{"endpoint_id":"461f8572-48a9-42ae-998c-ecbe3f06d585","endpoint":"main","service":"bank","operation":"refuse"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"first","fingerprint":"ufma3kNKdiqPZeOWkSOPeg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717936996,"form":"json/plain","outcome":{"state":"failed","body":"Cg9ObyBzdWNoIGFjY291bnRyCwoJTk9UX0ZPVU5E"},"closed_at":1798717936996,"closed_by":"6426af0386662b79","refused":true}');
INSERT INTO "operations" VALUES(1886092459507219469,X'B4F5FAABEE26CC74BC5B5A91FAB51A875B435289A956','first','461f8572-48a9-42ae-998c-ecbe3f06d585',NULL,NULL,NULL,1,'failed',65145135691807256,NULL,0,NULL,4952317937001,'{"id":1886092459507219469,"revision":1,"key":"tPX6q+4mzHS8W1qR+rUah1tDUompVg==","token":"1a2cbf1956787c0d2e2514d825122e8c16602558a603d378","inbox":"1a2cbf1956787c0dd21fc0494fcf07f31a980b17ae00d9ea","route":{"endpoint_id":"461f8572-48a9-42ae-998c-ecbe3f06d585","endpoint":"main","service":"bank","operation":"stumble"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"first","fingerprint":"ufma3kNKdiqPZeOWkSOPeg==","terms":{"idempotency":"at_most_once","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717936999,"form":"json/plain","has_input":true,"outcome":{"state":"failed","body":"Cr8BVGhlIG91dGNvbWUgaXMgdW5rbm93bjogaXRzIG9uZSBhdHRlbXB0IGZhaWxlZCAoSW50ZXJuYWwgaGFuZGxlciBlcnJvciAoZXJyb3IgSUQgMzE0NDgzYTMxMDcyKSkuIFRoZSB3b3JrIG1heSBvciBtYXkgbm90IGhhdmUgYmVlbiBkb25lLiBDaGVjayBiZWZvcmUgeW91IHNlbmQgaXQgYWdhaW4gdW5kZXIgYSBuZXcgcmVxdWVzdCBJRC4qbQoOT3V0Y29tZVVua25vd24QARpZClcKFgoIZW5jb2RpbmcSCmpzb24vcGxhaW4SPXsidG9rZW4iOiAiMWEyY2JmMTk1Njc4N2MwZDJlMjUxNGQ4MjUxMjJlOGMxNjYwMjU1OGE2MDNkMzc4In0="},"closed_at":1798717937001}');
INSERT INTO "operations" VALUES(1886092459512462350,X'B4F5FAABEE264B5FDC825E0132EBD45370459A86B818','first','461f8572-48a9-42ae-998c-ecbe3f06d585',NULL,NULL,NULL,4,'succeeded',19843926396247050,'log_process-acme-shop-orders-m-1',0,NULL,4952317937086,'{"id":1886092459512462350,"revision":4,"key":"tPX6q+4mS1/cgl4BMuvUU3BFmoa4GA==","token":"1a2cbf1956c87c0e1defaf0f0a6b68c2a5ecb51a84c362ba","inbox":"1a2cbf1956c87c0e01ede5974ea917c24a7b27ec355449d9","route":{"endpoint_id":"461f8572-48a9-42ae-998c-ecbe3f06d585","endpoint":"main","service":"pipeline","operation":"ingest"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"first","fingerprint":"NN/e4ncf+9qa3SqMOdR1zw==","terms":{"idempotency":"on","on_deadline":"abandon","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717937004,"form":"json/plain","has_input":true,"workflow":{"namespace":"nexusgw-test-handlers-2401875bf7","id":"log_process-acme-shop-orders-m-1","intended_at":1798717937004,"run_id":"01a2cbf1-9571-73ae-a79c-5ba74bd4fb36","first_run_id":"01a2cbf1-9571-73ae-a79c-5ba74bd4fb36","started_here":true},"target_token":"eyJ0IjoxLCJucyI6Im5leHVzZ3ctdGVzdC1oYW5kbGVycy0yNDAxODc1YmY3Iiwid2lkIjoibG9nX3Byb2Nlc3MtYWNtZS1zaG9wLW9yZGVycy1tLTEifQ","completed":true,"links":[{"url":"temporal:///namespaces/nexusgw-test-handlers-2401875bf7/workflows/log_process-acme-shop-orders-m-1/01a2cbf1-9571-73ae-a79c-5ba74bd4fb36/history?eventID=1&eventType=WorkflowExecutionStarted&referenceType=EventReference","type":"temporal.api.common.v1.Link.WorkflowEvent"}],"accepted_at":1798717937018,"outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEt0BeyJkZWxpdmVyaWVzIjpbeyJhdHRlbXB0cyI6MSwiaWRlbXBvdGVuY3lLZXkiOiIzN2Q3NWYzMTNhOWU5OTQyZmM4YTcyODBkMjc3OTQ1ZC0wIiwibm9kZUlkIjoia2VlcCIsInN0YXR1cyI6ImRlbGl2ZXJlZCIsInRhcmdldElkIjoiYXJjaGl2ZSJ9XSwibWVzc2FnZUlkIjoibS0xIiwic3VjY2VzcyI6dHJ1ZSwidmVyc2lvbiI6Ijk2NWJjYjE3NDk2MDg3MjJhOWFiZWMwOGNhNzRiMDhkIn0="},"closed_at":1798717937086}');
INSERT INTO "operations" VALUES(1886092459602639887,X'B4F5FAABEE265639D6A848548F935E8064F5E3ABA9B6','first','461f8572-48a9-42ae-998c-ecbe3f06d585',NULL,NULL,NULL,3,'succeeded',19843926396247050,NULL,0,NULL,4952317937212,'{"id":1886092459602639887,"revision":3,"key":"tPX6q+4mVjnWqEhUj5NegGT146uptg==","token":"1a2cbf195c287c0fadcb16050d0a291622dec282d9b31cf7","inbox":"1a2cbf195c287c0f184f38a96afd9348016d0532e180fdc6","route":{"endpoint_id":"461f8572-48a9-42ae-998c-ecbe3f06d585","endpoint":"main","service":"runs","operation":"execute"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"first","fingerprint":"fH7Iy7/Z4h0cpx2kdgIrmQ==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717937090,"form":"json/plain","has_input":true,"target_token":"1886092459602639887","completed":true,"accepted_at":1798717937092,"outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEhYxMTgwNTkxNjIwNzE3NDExMzAzNDI0"},"closed_at":1798717937212}');
INSERT INTO "operations" VALUES(1886092459738954768,X'B4F5FAABEE2613A4237A80751390359F40895FDB9DA9','first','1f22ec36-5bc0-41db-baec-58d1c0098bf9','till',NULL,NULL,1,'succeeded',60693305450607516,NULL,0,NULL,4952317937221,'{"id":1886092459738954768,"revision":1,"key":"tPX6q+4mE6QjeoB1E5A1n0CJX9udqQ==","token":"1a2cbf1964487c101abb32a7d19b521d243c25276b9d81ab","inbox":"1a2cbf1964487c10c17f7978036d82e912f53a584c98ab67","route":{"endpoint_id":"1f22ec36-5bc0-41db-baec-58d1c0098bf9","endpoint":"cards","service":"bank","operation":"charge"},"caller":{"key":"till","namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"first","fingerprint":"ufma3kNKdiqPZeOWkSOPeg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717937220,"form":"json/plain","outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluElh7ImNlbnRzIjoxMTgwNTkxNjIwNzE3NDExMzAzNDI0LCJvcmRlciI6IlpvXHUwMGViIDEiLCJzaGFyZSI6MC4xLCJ0YWdzIjpbbnVsbCx0cnVlLDEuMF19"},"closed_at":1798717937221,"closed_by":"6426af0386662b7d"}');
INSERT INTO "operations" VALUES(1886092459743149073,X'4800B75A7F530A8A673DF3E375E7CA1EE02F6304BCF3','b1b4736b-85ff-4e67-a05a-6c08162d3330','461f8572-48a9-42ae-998c-ecbe3f06d585',NULL,NULL,NULL,3,'succeeded',19843926396247050,NULL,0,NULL,4952317937228,'{"id":1886092459743149073,"revision":3,"key":"SAC3Wn9TCopnPfPjdefKHuAvYwS88w==","token":"1a2cbf1964887c11dd62e3a2fb8edbbce978d78763408398","inbox":"1a2cbf1964887c1163682905378e04d3656be6d4417ff6b2","route":{"endpoint_id":"461f8572-48a9-42ae-998c-ecbe3f06d585","endpoint":"main","service":"bank","operation":"transfer"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"b1b4736b-85ff-4e67-a05a-6c08162d3330","fingerprint":"ufma3kNKdiqPZeOWkSOPeg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717937224,"form":"json/plain","has_input":true,"target_token":"transfer","completed":true,"accepted_at":1798717937225,"callbacks":[{"url":"http://127.0.0.1:27210/hearing","headers":{},"reader":{"temporal":false,"form":"json/plain","old_failures":false}}],"outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEgYic2VudCI="},"closed_at":1798717937228}');
INSERT INTO "operations" VALUES(1886092459770412050,X'EA26DFB0B948DAA615CB53B977F9989A6D2F8459831F','b55c500c-1f1c-4e9f-9438-896c70eced26','461f8572-48a9-42ae-998c-ecbe3f06d585',NULL,NULL,NULL,3,'succeeded',19843926396247050,NULL,0,NULL,4952317937265,'{"id":1886092459770412050,"revision":3,"key":"6ibfsLlI2qYVy1O5d/mYmm0vhFmDHw==","token":"1a2cbf1966287c12444887fdceb54caa4ac5848c2d4a41b5","inbox":"1a2cbf1966287c12966bd8df29e74ed6cdf3c93682f1ded4","route":{"endpoint_id":"461f8572-48a9-42ae-998c-ecbe3f06d585","endpoint":"main","service":"bank","operation":"transfer"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"b55c500c-1f1c-4e9f-9438-896c70eced26","fingerprint":"ufma3kNKdiqPZeOWkSOPeg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717937250,"form":"json/plain","has_input":true,"target_token":"transfer","completed":true,"accepted_at":1798717937260,"callbacks":[{"url":"http://127.0.0.1:27210/refusing","headers":{},"reader":{"temporal":false,"form":"json/plain","old_failures":false}}],"outcome":{"state":"succeeded","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEgYic2VudCI="},"closed_at":1798717937265}');
INSERT INTO "operations" VALUES(1886092459813403667,X'CE60277A1F463066C7761E14ADE2AE0E8A5032C9CF55','open','461f8572-48a9-42ae-998c-ecbe3f06d585',NULL,NULL,NULL,2,'running',NULL,NULL,0,4952317937291,NULL,'{"id":1886092459813403667,"revision":2,"key":"zmAneh9GMGbHdh4UreKuDopQMsnPVQ==","token":"1a2cbf1968b87c1333725c4556852e99ff56aec1ae7fde9b","inbox":"1a2cbf1968b87c13ae21656c6ac4a16c58df90738152a2e9","route":{"endpoint_id":"461f8572-48a9-42ae-998c-ecbe3f06d585","endpoint":"main","service":"bank","operation":"transfer"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"open","fingerprint":"ufma3kNKdiqPZeOWkSOPeg==","terms":{"idempotency":"on","on_deadline":"cancel","handler_timeout":600000,"retention":3153600000000,"max_open_time":3153600000000},"created_at":1798717937291,"form":"json/plain","has_input":true,"target_token":"transfer","accepted_at":1798717937298}');
INSERT INTO "operations" VALUES(1886092459823889428,X'709CA730494D23BC786461E0917B8A739D8389925060','683c8fd8-0e47-476f-8b53-7121856d95cd','461f8572-48a9-42ae-998c-ecbe3f06d585',NULL,NULL,NULL,1,'succeeded',19843926396247050,NULL,0,NULL,1798718537304,'{"id":1886092459823889428,"revision":1,"key":"cJynMElNI7x4ZGHgkXuKc52DiZJQYA==","token":"1a2cbf1969587c14f86af5d9d071142808355e6b2593d720","inbox":"1a2cbf1969587c1403883b1dab40c4424f09faaef77cfefb","route":{"endpoint_id":"461f8572-48a9-42ae-998c-ecbe3f06d585","endpoint":"main","service":"dlq","operation":"list"},"caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"request_id":"683c8fd8-0e47-476f-8b53-7121856d95cd","fingerprint":"C+pD14F1YQNmYx4OiQKw5g==","terms":{"idempotency":"off","on_deadline":"cancel","handler_timeout":600000,"retention":600000,"max_open_time":3153600000000},"created_at":1798717937301,"form":"json/plain","outcome":{"state":"succeeded","body":"CioKC21lc3NhZ2VUeXBlEhtuZXh1c2d3LmRscS52MS5MaXN0UmVzcG9uc2UKGQoIZW5jb2RpbmcSDWpzb24vcHJvdG9idWYSsAR7InF1ZXVlcyI6W3siY291bnQiOiIxIiwia2V5Ijp7ImNhdGVnb3J5IjoiY2FsbGJhY2siLCJzb3VyY2UiOiJtYWluL2JhbmsvdHJhbnNmZXIiLCJ0YXJnZXQiOiJodHRwOi8vMTI3LjAuMC4xOjI3MjEwL3JlZnVzaW5nIn0sIm1heE1lc3NhZ2VJZCI6IjQiLCJuZXdlc3QiOiIyMDI2LTEyLTMxVDExOjUyOjE3LjI4MloiLCJvbGRlc3QiOiIyMDI2LTEyLTMxVDExOjUyOjE3LjI4MloifSx7ImNvdW50IjoiMSIsImtleSI6eyJjYXRlZ29yeSI6ImZhaWxlZF9ldmVudCIsInNvdXJjZSI6InRpbGxzL3RpbGwvZGVjbGluZSJ9LCJtYXhNZXNzYWdlSWQiOiIyIiwibmV3ZXN0IjoiMjAyNi0xMi0zMVQxMTo1MjoxNi43NDBaIiwib2xkZXN0IjoiMjAyNi0xMi0zMVQxMTo1MjoxNi43NDBaIn0seyJjb3VudCI6IjEiLCJrZXkiOnsiY2F0ZWdvcnkiOiJ1bmtub3duX291dGNvbWUiLCJzb3VyY2UiOiJtYWluL2Jhbmsvc3R1bWJsZSJ9LCJtYXhNZXNzYWdlSWQiOiIzIiwibmV3ZXN0IjoiMjAyNi0xMi0zMVQxMTo1MjoxNy4wMDFaIiwib2xkZXN0IjoiMjAyNi0xMi0zMVQxMTo1MjoxNy4wMDFaIn1dfQ=="},"closed_at":1798717937304,"closed_by":"6426af0386662b81"}');
CREATE TABLE other_request_ids (
    operation_id  INTEGER PRIMARY KEY REFERENCES operations ON DELETE CASCADE,
    request_id    TEXT NOT NULL
);
INSERT INTO "other_request_ids" VALUES(1886092459198938105,'also kept');
CREATE TABLE outbox (
    ref           TEXT PRIMARY KEY,
    operation_id  INTEGER REFERENCES operations ON DELETE CASCADE,  -- NULL for an errand.
    destination   TEXT NOT NULL,
    revision      INTEGER NOT NULL,
    due_at        INTEGER,  -- NULL once finished.
    owed_since    INTEGER,  -- NULL for an errand.
    record        TEXT NOT NULL
, about BIGINT);
INSERT INTO "outbox" VALUES('1886092459743149073/0/1798717937228',1886092459743149073,'http://127.0.0.1:27210/hearing',2,NULL,1798717937228,'{"type":"callback","operation_id":1886092459743149073,"position":0,"revision":2,"callback":{"url":"http://127.0.0.1:27210/hearing","headers":{},"reader":{"temporal":false,"form":"json/plain","old_failures":false}},"created_at":1798717937228,"due_at":null,"state":"delivered","tries":1,"answers":[[1798717937236,"HTTP 200"]]}',NULL);
INSERT INTO "outbox" VALUES('1886092459770412050/0/1798717937265',1886092459770412050,'http://127.0.0.1:27210/refusing',2,NULL,1798717937265,'{"type":"callback","operation_id":1886092459770412050,"position":0,"revision":2,"callback":{"url":"http://127.0.0.1:27210/refusing","headers":{},"reader":{"temporal":false,"form":"json/plain","old_failures":false}},"created_at":1798717937265,"due_at":null,"state":"dead","tries":1,"answers":[[1798717937282,"HTTP 400"]]}',NULL);
CREATE TABLE pipeline_batches (
    id        TEXT PRIMARY KEY,
    state     TEXT NOT NULL,  -- new, then planned, then closed.
    since     INTEGER NOT NULL,
    workflow  TEXT NOT NULL,
    address   TEXT NOT NULL,
    plan      TEXT,  -- NULL while new.
    events    TEXT   -- NULL once closed.
);
INSERT INTO "pipeline_batches" VALUES('shared-1f7384bdb99ff05ad157785118fb493e','closed',1798717936890,'log_batch-shared-1f7384bdb99ff05ad157785118fb493e','["acme","shop","coalesced"]','{"version":"1b8049767143415e2fc71a6ce718bf90","message_ids":["m-2"],"problems":{},"repeats":{}}',NULL);
INSERT INTO "pipeline_batches" VALUES('1a2cbf1956c87c0e','closed',1798717937078,'log_process-acme-shop-orders-m-1','["acme","shop","orders"]','{"version":"965bcb1749608722a9abec08ca74b08d","message_ids":["m-1"],"problems":{},"repeats":{}}',NULL);
CREATE TABLE pipeline_claims (
    event     TEXT PRIMARY KEY,
    batch     TEXT NOT NULL REFERENCES pipeline_batches ON DELETE CASCADE,
    position  INTEGER NOT NULL
);
INSERT INTO "pipeline_claims" VALUES('0351bd4b4f31b0b99f53d58ef898bd93','shared-1f7384bdb99ff05ad157785118fb493e',0);
INSERT INTO "pipeline_claims" VALUES('37d75f313a9e9942fc8a7280d277945d','1a2cbf1956c87c0e',0);
CREATE TABLE pipeline_objects (
    key           TEXT PRIMARY KEY,
    kind          TEXT NOT NULL,
    operation_id  BIGINT,  -- NULL for an event that was started straight in Temporal.
    since         BIGINT   -- When the row began to age. NULL while it does not.
);
INSERT INTO "pipeline_objects" VALUES('events/acme/shop/coalesced/archive/0351bd4b4f31b0b99f53d58ef898bd93-0.jsonl','archived_objects',1886092459275484165,1798717936856);
INSERT INTO "pipeline_objects" VALUES('events/acme/shop/orders/archive/37d75f313a9e9942fc8a7280d277945d-0.jsonl','archived_objects',1886092459512462350,1798717937059);
CREATE TABLE pipeline_origins (
    batch         TEXT NOT NULL REFERENCES pipeline_batches ON DELETE CASCADE,
    position      INTEGER NOT NULL,
    operation_id  BIGINT NOT NULL,
    PRIMARY KEY (batch, position)
);
INSERT INTO "pipeline_origins" VALUES('shared-1f7384bdb99ff05ad157785118fb493e',0,1886092459275484165);
CREATE TABLE pipeline_parcels (
    batch     TEXT NOT NULL REFERENCES pipeline_batches ON DELETE CASCADE,
    number    INTEGER NOT NULL,
    target    TEXT NOT NULL,
    revision  INTEGER NOT NULL,
    due_at    INTEGER,  -- NULL once settled.
    record    TEXT NOT NULL,
    PRIMARY KEY (batch, number)
);
INSERT INTO "pipeline_parcels" VALUES('shared-1f7384bdb99ff05ad157785118fb493e',0,'archive',1,NULL,'{"address":["acme","shop","coalesced"],"version":"1b8049767143415e2fc71a6ce718bf90","target":"archive","deliveries":[{"position":0,"ordinal":0,"message_id":"m-2","node":"keep","key":"0351bd4b4f31b0b99f53d58ef898bd93-0","json":""}],"operation_id":1886092459275484165,"revision":1,"state":"delivered","tries":1}');
INSERT INTO "pipeline_parcels" VALUES('1a2cbf1956c87c0e',0,'archive',1,NULL,'{"address":["acme","shop","orders"],"version":"965bcb1749608722a9abec08ca74b08d","target":"archive","deliveries":[{"position":0,"ordinal":0,"message_id":"m-1","node":"keep","key":"37d75f313a9e9942fc8a7280d277945d-0","json":""}],"operation_id":1886092459512462350,"revision":1,"state":"delivered","tries":1}');
CREATE TABLE pipeline_rates (
    target   TEXT PRIMARY KEY,
    free_at  INTEGER NOT NULL
);
CREATE TABLE pipeline_versions (
    id      TEXT PRIMARY KEY,  -- A digest of the definition.
    record  TEXT NOT NULL
);
INSERT INTO "pipeline_versions" VALUES('1b8049767143415e2fc71a6ce718bf90','{"organisationId":"acme","projectId":"shop","pipelineId":"coalesced","startNodeId":"keep","nodes":{"keep":{"type":"end","target_id":"archive"}},"targets":{"archive":{"type":"object"}},"coalesce":"10ms"}');
INSERT INTO "pipeline_versions" VALUES('965bcb1749608722a9abec08ca74b08d','{"organisationId":"acme","projectId":"shop","pipelineId":"orders","startNodeId":"keep","nodes":{"keep":{"type":"end","target_id":"archive"}},"targets":{"archive":{"type":"object"}}}');
CREATE TABLE pipelines (
    id       TEXT PRIMARY KEY,  -- A digest of the three IDs.
    version  TEXT NOT NULL,
    address  TEXT NOT NULL
);
INSERT INTO "pipelines" VALUES('872a08a85222b6a4162df62eef04a39d','1b8049767143415e2fc71a6ce718bf90','{"organisationId":"acme","projectId":"shop","pipelineId":"coalesced"}');
INSERT INTO "pipelines" VALUES('2b1622ccb21ea763554c49afb8cb888b','965bcb1749608722a9abec08ca74b08d','{"organisationId":"acme","projectId":"shop","pipelineId":"orders"}');
CREATE TABLE rates (
    scope      TEXT PRIMARY KEY,
    booked_at  BIGINT NOT NULL
);
INSERT INTO "rates" VALUES('f23fdef53cddd2c1b3f00223afe756a3',1798717936723000);
CREATE TABLE replays (
    operation_id  INTEGER PRIMARY KEY REFERENCES operations ON DELETE CASCADE,
    count         INTEGER NOT NULL,
    first_at      INTEGER NOT NULL,
    last_at       INTEGER NOT NULL
);
CREATE TABLE replicas (
    id       TEXT PRIMARY KEY,
    seen_at  BIGINT NOT NULL,
    record   TEXT NOT NULL
);
INSERT INTO "replicas" VALUES('8f6ad413f4f2fa0e',1798717936580,'{"bank":["charge","decline","refuse","stumble","transfer"],"line":["hold","pay"],"till":["count","decline","jam","sell"],"dlq":["delete","list","merge","progress","read"],"pipeline":["delete","get","ingest","ingest_batch","list","put","test"],"runs":["artifact","execute","get","history","list","raise_event"]}');
CREATE TABLE run_entries (
    run       INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    key       TEXT NOT NULL,
    position  INTEGER NOT NULL,
    kind      TEXT NOT NULL,
    unread    TEXT,  -- An event's name, until a wait has taken it.
    record    TEXT NOT NULL,
    PRIMARY KEY (run, key)
);
INSERT INTO "run_entries" VALUES(1886092459407604743,'payload',1,'payload',NULL,'{"kind":"payload","key":"payload","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEg17ImFjY291bnQiOjF9","position":1,"at":1798717936906}');
INSERT INTO "run_entries" VALUES(1886092459407604743,'6ddea4ff0aee381d524d374ab2e2dfbc',2,'step',NULL,'{"kind":"step","key":"6ddea4ff0aee381d524d374ab2e2dfbc","name":"sum","occurrence":1,"body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEgEx","began_at":1798717936952,"branch":"3368f930","after":0,"position":2,"at":1798717936953,"attempt":1}');
INSERT INTO "run_entries" VALUES(1886092459407604743,'result',3,'result',NULL,'{"kind":"result","key":"result","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEgEx","position":3,"at":1798717936954,"attempt":1}');
INSERT INTO "run_entries" VALUES(1886092459602639887,'payload',1,'payload',NULL,'{"kind":"payload","key":"payload","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluElR7Im9yZGVyIjoiWm/DqyAxIiwiY2VudHMiOjExODA1OTE2MjA3MTc0MTEzMDM0MjQsInNoYXJlIjowLjEsInRhZ3MiOltudWxsLHRydWUsMS4wXX0=","position":1,"at":1798717937091}');
INSERT INTO "run_entries" VALUES(1886092459602639887,'1cbd8872b6d1de70a7472a0de2e519f7',2,'step',NULL,'{"kind":"step","key":"1cbd8872b6d1de70a7472a0de2e519f7","name":"total","occurrence":1,"body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEhYxMTgwNTkxNjIwNzE3NDExMzAzNDI0","began_at":1798717937115,"branch":"3368f930","after":0,"position":2,"at":1798717937116,"attempt":1}');
INSERT INTO "run_entries" VALUES(1886092459602639887,'4931eae5c37487bec85785e579d53396',4,'sleep',NULL,'{"kind":"sleep","key":"4931eae5c37487bec85785e579d53396","name":"sleep","occurrence":1,"began_at":1798717937116,"until":1798717937117,"outcome":"elapsed","branch":"3368f930","after":2,"position":4,"at":1798717937128,"attempt":1}');
INSERT INTO "run_entries" VALUES(1886092459602639887,'progress',5,'progress',NULL,'{"kind":"progress","key":"progress","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEiV7Im1lc3NhZ2UiOiJQcmludGluZyIsImRldGFpbHMiOm51bGx9","fraction":0.5,"position":5,"at":1798717937204,"attempt":1}');
INSERT INTO "run_entries" VALUES(1886092459602639887,'6c122c4fc42c03f36e526ceca7ce3350',6,'artifact',NULL,'{"kind":"artifact","key":"6c122c4fc42c03f36e526ceca7ce3350","name":"small.txt","body":"ChgKCGVuY29kaW5nEgxiaW5hcnkvcGxhaW4SBFBhaWQ=","artifact":{"size":4,"sha256":"fb81b961af456e5e748db7e1b1bff9a5e621b62718234c1937738d1adc317a17","content_type":"text/plain; charset=utf-8","is_text":true},"position":6,"at":1798717937205,"attempt":1}');
INSERT INTO "run_entries" VALUES(1886092459602639887,'5a5a9d2f6de5300944b3d47341534d83',7,'artifact',NULL,'{"kind":"artifact","key":"5a5a9d2f6de5300944b3d47341534d83","name":"large.txt","artifact":{"size":100000,"sha256":"b1891f3dfef9bb7561f1c3673238973e23d220e28e61754abdc4e658294ecff6","content_type":"text/plain; charset=utf-8","is_text":true},"position":7,"at":1798717937208,"attempt":1}');
INSERT INTO "run_entries" VALUES(1886092459602639887,'result',8,'result',NULL,'{"kind":"result","key":"result","body":"ChYKCGVuY29kaW5nEgpqc29uL3BsYWluEhYxMTgwNTkxNjIwNzE3NDExMzAzNDI0","position":8,"at":1798717937208,"attempt":1}');
CREATE TABLE run_handlers (
    name    TEXT PRIMARY KEY,
    record  TEXT NOT NULL
);
INSERT INTO "run_handlers" VALUES('invoice','{"schema":{"type":"object","additionalProperties":true},"timeout":600000}');
INSERT INTO "run_handlers" VALUES('sweep','{"schema":{"type":"object","additionalProperties":true},"timeout":600000,"concurrency_key":"a-{account}"}');
CREATE TABLE run_leases (
    name    TEXT PRIMARY KEY,
    holder  INTEGER NOT NULL,
    token   INTEGER NOT NULL,
    until   INTEGER NOT NULL
);
INSERT INTO "run_leases" VALUES('73879aa7419fb03910ad2f48fd17b724',0,1798717936927,1798717936954);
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
INSERT INTO "runs" VALUES(1886092459407604743,'r-2',1886092459407604743,6,'sweep',NULL,'succeeded',NULL,0,4952317936954,'{"number":1886092459407604743,"id":"r-2","revision":6,"handler":"sweep","caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"retry":{"max_attempts":3,"initial_delay":1000,"max_delay":60000,"multiplier":2.0},"timeout":600000,"retention":3153600000000,"tags":{},"concurrency_key":"a-1","lined_up":1886092459407604743,"created_at":1798717936906,"updated_at":1798717936954,"operation_id":1886092459407604743,"token":"1a2cbf1950887c07e6f2861e97307143d8ce13144a3ffe20","state":"succeeded","attempts":1,"fence":[1,1],"entries":3,"progress":1,"closed_at":1798717936954,"expires_at":4952317936954}');
INSERT INTO "runs" VALUES(1886092459602639887,'r-1',1886092459602639887,11,'invoice',NULL,'succeeded',NULL,0,4952317937208,'{"number":1886092459602639887,"id":"r-1","revision":11,"handler":"invoice","caller":{"key":null,"namespace":null,"claimed_namespace":null,"polled":false,"claims":{}},"retry":{"max_attempts":3,"initial_delay":1000,"max_delay":60000,"multiplier":2.0},"timeout":600000,"retention":3153600000000,"tags":{},"created_at":1798717937091,"updated_at":1798717937208,"operation_id":1886092459602639887,"token":"1a2cbf195c287c0fadcb16050d0a291622dec282d9b31cf7","state":"succeeded","attempts":1,"fence":[3,1],"resumes_at":"4931eae5c37487bec85785e579d53396","entries":8,"progress":1,"has_objects":true,"closed_at":1798717937208,"expires_at":4952317937208}');
CREATE TABLE schema_versions (component TEXT PRIMARY KEY, version BIGINT NOT NULL);
INSERT INTO "schema_versions" VALUES('gateway',1);
INSERT INTO "schema_versions" VALUES('deployment',7);
INSERT INTO "schema_versions" VALUES('pipeline',1);
INSERT INTO "schema_versions" VALUES('pipeline.erasure',1);
INSERT INTO "schema_versions" VALUES('runs',1);
CREATE TABLE sessions (
    digest      TEXT PRIMARY KEY,
    record      TEXT NOT NULL,
    expires_at  BIGINT NOT NULL
);
CREATE TABLE subject_secret (
    secret  TEXT NOT NULL
);
INSERT INTO "subject_secret" VALUES('8B08884E6713B398089A01C1B86ABD77A223CD482F902A00D0FE6BADF411C403');
CREATE TABLE subjects (
    digest        BLOB NOT NULL,
    operation_id  BIGINT NOT NULL,
    review_at     BIGINT NOT NULL,
    PRIMARY KEY (operation_id, digest)
);
INSERT INTO "subjects" VALUES(X'E61CB4F2BE87DFD5AB5E667E405F6C5B',1886092459198938105,4952321536705);
INSERT INTO "subjects" VALUES(X'AA24E94DB4C8C9A1B41198AAFAC6A8E3',1886092459204180986,1798718536718);
INSERT INTO "subjects" VALUES(X'6196E5E49B9426F46D90E06828CE966A',1886092459227249660,4952321536732);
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
INSERT INTO "tallies" VALUES(65881686946112514,22,'9992159c-06e0-4486-a229-8f51f79ef3ee',NULL,NULL,'succeeded',2);
INSERT INTO "tallies" VALUES(13172505549399698,22,'9992159c-06e0-4486-a229-8f51f79ef3ee',NULL,NULL,'failed',1);
INSERT INTO "tallies" VALUES(49884882730897087,22,'9992159c-06e0-4486-a229-8f51f79ef3ee','webhook:bank',NULL,'succeeded',1);
INSERT INTO "tallies" VALUES(18410607459891654,22,'9992159c-06e0-4486-a229-8f51f79ef3ee','webhook:bank',NULL,'failed',1);
INSERT INTO "tallies" VALUES(19843926396247050,22,'461f8572-48a9-42ae-998c-ecbe3f06d585',NULL,NULL,'succeeded',12);
INSERT INTO "tallies" VALUES(65145135691807256,22,'461f8572-48a9-42ae-998c-ecbe3f06d585',NULL,NULL,'failed',3);
INSERT INTO "tallies" VALUES(60693305450607516,22,'1f22ec36-5bc0-41db-baec-58d1c0098bf9','till',NULL,'succeeded',1);
CREATE TABLE turns (
    position  INTEGER PRIMARY KEY,
    holder    BIGINT NOT NULL UNIQUE,
    stage     TEXT NOT NULL,
    ticket    BIGINT NOT NULL,
    line      BIGINT NOT NULL,
    route     TEXT NOT NULL,
    key       BLOB,
    since     BIGINT NOT NULL,
    ready_at  BIGINT NOT NULL,
    slot      TEXT  -- The scope of the `max_concurrency` that it counts towards.
);
INSERT INTO "turns" VALUES(1,1886092459241929726,'begun',0,45891677790195810,'["9992159c-06e0-4486-a229-8f51f79ef3ee","line","hold"]',X'51D6B43D5D93E1244AF1B47B6395DE7E',1798717936746,1798717936748,NULL);
INSERT INTO "turns" VALUES(2,1886092459248221183,'behind',0,67880856516834728,'["9992159c-06e0-4486-a229-8f51f79ef3ee","line","pay"]',X'51D6B43D5D93E1244AF1B47B6395DE7E',1798717936752,1798717936753,NULL);
INSERT INTO "turns" VALUES(3,1886092459252415488,'behind',0,67880856516834728,'["9992159c-06e0-4486-a229-8f51f79ef3ee","line","pay"]',X'51D6B43D5D93E1244AF1B47B6395DE7E',1798717936756,1798717936757,NULL);
INSERT INTO "turns" VALUES(4,1886092459255561217,'behind',0,67880856516834728,'["9992159c-06e0-4486-a229-8f51f79ef3ee","line","pay"]',X'51D6B43D5D93E1244AF1B47B6395DE7E',1798717936759,1798717936760,NULL);
INSERT INTO "turns" VALUES(5,1886092459262901250,'ready',0,61035213310570330,'["9992159c-06e0-4486-a229-8f51f79ef3ee","till","count"]',NULL,1798717936766,1798717936767,NULL);
INSERT INTO "turns" VALUES(6,1886092459266046979,'delayed',0,61035213310570330,'["9992159c-06e0-4486-a229-8f51f79ef3ee","till","count"]',NULL,1801309936769,1798717936770,NULL);
CREATE TABLE write_probe (
    id  INTEGER PRIMARY KEY,
    at  INTEGER NOT NULL
);
INSERT INTO "write_probe" VALUES(2,1798717936583);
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
CREATE INDEX turns_by_key ON turns (key, position) WHERE key IS NOT NULL;
CREATE INDEX turns_ready ON turns (line, ready_at, position) WHERE stage = 'ready';
CREATE INDEX turns_by_slot ON turns (slot, position) WHERE slot IS NOT NULL;
CREATE INDEX other_request_ids_by_text ON other_request_ids (request_id);
CREATE INDEX subjects_by_digest ON subjects (digest, operation_id);
CREATE INDEX subjects_due ON subjects (review_at);
CREATE INDEX outbox_about ON outbox (about) WHERE about IS NOT NULL;
CREATE INDEX dead_letters_about ON dead_letters (about) WHERE about IS NOT NULL;
CREATE INDEX pipeline_batches_open ON pipeline_batches (id) WHERE state <> 'closed';
CREATE INDEX pipeline_batches_closed ON pipeline_batches (since) WHERE state = 'closed';
CREATE INDEX pipeline_claims_by_batch ON pipeline_claims (batch);
CREATE INDEX pipeline_origins_by_operation ON pipeline_origins (operation_id);
CREATE INDEX pipeline_objects_by_operation ON pipeline_objects (operation_id);
CREATE INDEX pipeline_objects_ageing ON pipeline_objects (kind, since) WHERE since IS NOT NULL;
CREATE INDEX runs_by_owner ON runs (owner, number) WHERE owner IS NOT NULL;
CREATE INDEX runs_queued ON runs (queued_for, number) WHERE queued_for IS NOT NULL;
CREATE INDEX runs_expiring ON runs (expires_at, number);
CREATE INDEX run_entries_in_order ON run_entries (run, position);
CREATE INDEX run_entries_unread ON run_entries (run, unread, position) WHERE unread IS NOT NULL;
CREATE INDEX run_leases_by_holder ON run_leases (holder);
CREATE INDEX run_leases_expiring ON run_leases (until);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('audit',11);
INSERT INTO "sqlite_sequence" VALUES('dead_letters',4);
COMMIT;
