"""The object store."""

import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from obstore.store import LocalStore

from harness.names import free_port
from nexusgw.base.settings import Settings
from nexusgw.base.tasks import Outage
from nexusgw.store.objects import Objects, object_key


@pytest.fixture
def objects(tmp_path):
    return Objects(Settings(objects=str(tmp_path / "objects")))


async def test_an_object_and_every_name_that_leads_to_it_are_synced(objects, tmp_path, monkeypatch):
    file, synced = tmp_path / "objects/a/b/c", []
    monkeypatch.setattr(os, "fsync", lambda fd: synced.append((os.fstat(fd).st_ino, file.exists())))

    await objects.put("a/b/c", b"paid")

    folders = [(folder.stat().st_ino, True) for folder in file.parents[:4]]
    assert synced == [(file.stat().st_ino, False), *folders]


async def test_a_sync_that_fails_is_an_outage_and_keeps_the_old_object(objects, monkeypatch):
    def fail(fd):
        raise OSError("No space left on device")

    await objects.put("a/b", b"old")
    monkeypatch.setattr(os, "fsync", fail)

    with pytest.raises(Outage):
        await objects.put("a/b", b"new")

    assert await objects.get("a/b") == b"old"
    assert os.listdir(f"{objects.location}/a") == ["b"]


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(name=st.text() | st.text(" #%^.1/~*é"))
async def test_any_name_is_stored_where_the_library_would_store_it(objects, tmp_path, name):
    key, theirs = object_key("folder", name), tmp_path / "theirs"
    LocalStore(theirs, mkdir=True).put(key, b"")

    await objects.put(key, name.encode())

    assert await objects.get(key) == name.encode()
    assert key in await objects.keys("folder")
    assert (theirs / key).exists()


async def test_s3_is_reached_through_the_proxy_that_the_environment_names(receiver, monkeypatch):
    endpoint = f"127.0.0.1:{free_port()}"
    variables = {
        "AWS_ENDPOINT_URL": f"http://{endpoint}",
        "AWS_PROXY_URL": receiver.url,
        "AWS_ALLOW_HTTP": "true",
        "AWS_ACCESS_KEY_ID": "id",
        "AWS_SECRET_ACCESS_KEY": "secret",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    receiver.answers["/bucket/key"] = 404

    assert await Objects(Settings(objects="s3://bucket")).get("key") is None
    assert [request.headers["Host"] for request in receiver.requests] == [endpoint]
