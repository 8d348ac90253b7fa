PYTHON ?= python3
BIN := .venv/bin
ON_NEWEST := tests/app tests/base tests/payloads tests/store tests/targets/python \
	tests/temporal tests/engine/test_idempotency.py tests/services/test_example.py \
	tests/services/pipeline/test_ingest.py tests/services/runs/test_values.py

.PHONY: run quick test slow oldest newest interop lint bench results load chaos proto lock

run: .venv/.run
	$(BIN)/nexusgw dev $(ARGS)

quick: .venv/.dev
	$(BIN)/pytest -n 2 --dist loadfile --quick $(ARGS)

test: .venv/.dev
	$(BIN)/pytest -n 3 --dist loadfile -m "not slow" $(ARGS)

slow: .venv/.dev
	$(BIN)/pytest -n 3 --dist loadfile -m slow $(ARGS)

# The older packages come first on the path, and so hide those of the lock.
oldest: .venv/.oldest
	PYTHONPATH=$(CURDIR)/.venv/oldest $(BIN)/pytest -n 3 --dist loadfile -m "not slow" \
		$(or $(ARGS),tests/temporal tests/targets tests/payloads tests/server/catalogue tests/services)

# A part of the tests, on the Python of the image.
newest: .venv/.newest
	.venv/newest/bin/pytest -n 3 --dist loadfile -m "not slow" $(or $(ARGS),$(ON_NEWEST))
	.venv/newest/bin/pytest tests/deploy/test_image.py

# Needs Go, a JDK with Maven, Node.js and curl.
interop: .venv/.dev interop/typescript/node_modules/.package-lock.json
	cd interop/go && go build -o bin/ ./...
	cd interop/java && mvn --batch-mode --quiet compile dependency:copy-dependencies
	cd interop/typescript && npm run --silent build
	$(BIN)/pytest interop $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.dev
	$(BIN)/python -m loadtest.bench $(ARGS)

results: .venv/.dev
	$(BIN)/python -m loadtest.bench.publish $(ARGS)

load: .venv/.dev
	$(BIN)/python -m loadtest.scenarios $(ARGS)

chaos: .venv/.dev
	$(BIN)/python -m tests.chaos $(ARGS)

# Needs uv. The compiler is old, because its code runs on newer protobufs and not on older ones.
proto:
	uv tool run --python 3.11 --from grpcio-tools==1.64.3 python -m grpc_tools.protoc \
		-Iproto --python_out=proto --pyi_out=proto $$(find proto -name '*.proto')

# Needs uv. The lock holds versions only, so it works with any package index.
lock:
	uv pip compile pyproject.toml --group dev --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock

interop/typescript/node_modules/.package-lock.json: interop/typescript/package-lock.json
	cd interop/typescript && npm ci --ignore-scripts

.venv/.run: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.lock --editable .
	touch $@

.venv/.dev: .venv/.run
	$(BIN)/pip install --quiet --requirement requirements.lock
	touch $@

.venv/.oldest: .venv/.dev requirements.oldest
	rm -rf .venv/oldest
	$(BIN)/pip install --quiet --no-deps --target .venv/oldest --requirement requirements.oldest
	touch $@

.venv/.newest: .venv/.run Dockerfile
	"$$($(BIN)/python -m harness.newest)" -m venv --clear .venv/newest
	.venv/newest/bin/pip install --quiet --no-compile --requirement requirements.lock --editable .
	touch $@
