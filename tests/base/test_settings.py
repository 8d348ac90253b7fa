"""Flags, variables and the settings file."""

import os

import pytest

from nexusgw.base.settings import Secret, Settings, SetupError, load_settings

FILE = """\
port = 9000
public_url = "https://nexus.example.com"
task_queue = "zahlungen-ü"

[limits]
rate = 5
in_flight = 7

[outbound]
allow = ["https://hooks.example.com", "https://*.corp.example"]
signing_secret = { env = "CALLBACK_SECRET" }

[policies."payments/charge"]
idempotency = "at_most_once"
retention = "30d"
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("NEXUSGW_")]:
        monkeypatch.delenv(name)

    def load(file=None, flags=None, **variables):
        if file is not None:
            (tmp_path / "nexusgw.toml").write_bytes(file.encode() if type(file) is str else file)
        with monkeypatch.context() as patch:
            for name, value in variables.items():
                patch.setenv(f"NEXUSGW_{name}", value)
            return load_settings(**flags or {})

    return load


def test_flags_outrank_variables_which_outrank_the_file(load):
    assert load().port == 8480
    assert load(FILE).port == 9000
    assert load(FILE, PORT="").port == 9000
    assert load(FILE, {"port": None}, PORT="9001").port == 9001
    assert load(FILE, {"port": 9002}, PORT="9001").port == 9002
    assert load(FILE, {"workers": False}, WORKERS="true").workers is False


def test_a_variable_changes_one_field_of_a_table_and_leaves_the_rest(load):
    settings = load(FILE, LIMITS__RATE="50", OUTBOUND__ALLOW='["https://other.example"]')

    assert (settings.limits.rate, settings.limits.in_flight) == (50, 7)
    assert settings.outbound.allow == ("https://other.example",)
    assert settings.outbound.signing_secret.env == "CALLBACK_SECRET"
    assert settings.policies["payments/charge"].retention == 30 * 86400


@pytest.mark.parametrize("service", ["", "TEMPORAL_", "DATABASE_", "LIMITS__X_"])
@pytest.mark.parametrize("protocol", ["tcp", "udp"])
def test_the_variables_that_kubernetes_makes_for_a_service_change_nothing(load, service, protocol):
    url, port = f"{protocol}://10.96.0.7:80", f"PORT_80_{protocol.upper()}"
    links = {"SERVICE_HOST": "10.96.0.7", "SERVICE_PORT": "80", "SERVICE_PORT_HTTP": "80"}
    links |= {"PORT": url, port: url, f"{port}_PROTO": protocol, f"{port}_PORT": "80"}
    links |= {f"{port}_ADDR": "10.96.0.7"}

    assert dict(load(FILE, **{service + name: v for name, v in links.items()})) == dict(load(FILE))


def test_the_variables_of_the_client_commands_are_no_error(load):
    assert load(URL="http://127.0.0.1:1", KEY="ngw_1", CA_FILE="ca.pem", CONFIG="x").port == 8480


@pytest.mark.parametrize(
    "saved",
    [
        FILE.encode("utf-8-sig"),
        FILE.replace("\n", "\r\n"),
        FILE.replace(" = ", "\t=\t").replace("\n", "  # why\n").rstrip(),
        FILE.replace('"', "'"),
        FILE.replace("9000", '"9000"').replace("30d", "30 D"),
        FILE.replace('nexus.example.com"', 'nexus.example.com/ "'),
    ],
)
def test_a_file_means_the_same_however_it_was_saved(load, saved):
    assert dict(load(saved)) == dict(load(FILE))


def test_variables_from_a_file_with_windows_line_ends_mean_the_same(load):
    given = {"HOST": "localhost", "PORT": "9000", "WORKERS": "false", "LIMITS__RATE": "5"}
    given |= {"DATABASE": "sqlite:///a.db", "PUBLIC_URL": "http://localhost", "LEASE": "5s"}

    assert dict(load(**{name: f"{v}\r" for name, v in given.items()})) == dict(load(**given))


@pytest.mark.parametrize(
    ("file", "variables", "said"),
    [
        ("prot = 1", {}, "prot"),
        ("[limits]\nraet = 1", {}, "limits.raet"),
        ("[limits]\nrate = 1\nport = 9000", {}, "limits.port"),
        ('[policies."a/b"]\nretension = "1d"', {}, "retension"),
        ("", {"PROT": "1"}, "NEXUSGW_PROT is not a setting"),
        ("", {"LIMITS__RAET": "1"}, "limits.raet"),
        ("", {"TEMPORAL_PORT": "7233"}, "NEXUSGW_TEMPORAL_PORT is not a setting"),
        ("", {"PORT": "eighty"}, "port"),
        ("", {"OUTBOUND__ALLOW": "https://a.example,https://b.example"}, "JSON"),
        ("port = 70000", {}, "port"),
        ("lease = 15", {}, "a unit"),
        ("processes = 2", {}, "needs PostgreSQL"),
        ('public_url = "nexus.example.com"', {}, "http://"),
        ('public_url = "https://me:hunter2@nexus.example.com"', {}, "public_url"),
        ('public_url = "https://nexus.example.com/?a=b"', {}, "public_url"),
        ('temporal_callback_url = "https://temporal/callback"', {}, "{namespace}"),
        ('[outbound]\nallow = ["hooks.example.com"]', {}, "such as https://"),
        ('[outbound]\nsigning_secret = "hunter2"', {}, "a secret is a reference"),
        ('[temporal_callback]\ntoken = { env = "T" }', {}, "needs temporal_callback_url"),
        ('[temporal_callback]\nkey_file = "key.pem"', {}, "needs cert_file"),
        ("[limits]\nburst = 5", {}, "needs rate"),
        ("[limits]\nrate = inf", {}, "limits.rate"),
        ("port = 1\nport = 2\n", {}, "line 2"),
        ("host = “localhost”", {}, "line 1"),
        (FILE.encode("utf-16"), {}, "Save it again as UTF-8"),
    ],
)
def test_a_mistake_is_one_line_that_names_it_and_quotes_no_secret(load, file, variables, said):
    with pytest.raises(SetupError) as raised:
        load(file, **variables)

    assert said in str(raised.value)
    assert "\n" not in str(raised.value)
    assert "hunter2" not in str(raised.value)


def test_a_file_that_was_asked_for_must_exist(load, tmp_path):
    with pytest.raises(SetupError, match=r"Cannot read .*missing\.toml"):
        load(flags={"file": tmp_path / "missing.toml"})


def test_the_callback_template_may_be_copied_from_temporal(load):
    settings = load(TEMPORAL_CALLBACK_URL="http://t:7243/namespaces/{{.NamespaceName}}/nexus/cb")

    assert settings.temporal_callback_url == "http://t:7243/namespaces/{namespace}/nexus/cb"


@pytest.mark.parametrize(
    ("given", "required"),
    [
        ({}, False),
        ({"host": "::1"}, False),
        ({"host": "localhost", "public_url": "http://127.0.0.1:9"}, False),
        ({"require_keys": True}, True),
        ({"host": "0.0.0.0"}, True),
        ({"host": "0.0.0.0", "public_url": "http://localhost"}, True),
        ({"public_url": "https://nexus.example.com"}, True),
    ],
)
def test_keys_are_required_wherever_another_machine_could_call(given, required):
    assert Settings(**given).keys_required is required


def test_a_secret_is_read_anew_each_time_without_what_an_editor_adds(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    secret = Secret(file="~/secret")
    with pytest.raises(SetupError, match="Cannot read the secret"):
        secret.read()
    for value in ("one", "two"):
        (tmp_path / "secret").write_text(f"{value}\r\n", "utf-8-sig")
        assert secret.read() == value
    with pytest.raises(SetupError, match=r"\$NO_SUCH_SECRET is not set"):
        Secret(env="NO_SUCH_SECRET").read()


def test_the_database_password_is_not_shown():
    assert "hunter2" not in repr(Settings(database="postgresql://me:hunter2@db/gateway"))
