from ruamel.yaml import YAML


async def test_export_prints_a_definition_and_names_what_it_left_out(cli):
    ran = await cli("endpoint", "export", "main", "--service", "shop")
    [service] = YAML().load(ran.out)["services"].values()
    assert (ran.status, service["fqn"]) == (0, "shop")
    assert service["operations"]["doublePrice"]["input"] == {"$ref": "#/$defs/Price"}
    assert "Left out shop/refund: the output is not an object" in ran.err


async def test_export_fails_if_there_is_nothing_to_export(cli, gateway, monkeypatch):
    key = await gateway.post("/admin/keys", {"name": "k", "allow": ["main/shop/echo"]})
    monkeypatch.setenv("NEXUSGW_KEY", key.json["secret"])
    for service, status, text in [("shop", 1, "no operation"), ("shp", 2, "Known services: shop.")]:
        ran = await cli("endpoint", "export", "main", "--service", service)
        assert (ran.status, ran.out) == (status, "")
        assert text in ran.err


async def test_show_gives_an_example_input_that_works(cli):
    lines = (await cli("endpoint", "show", "main")).out.splitlines()
    examples = dict(line.split(maxsplit=1) for line in lines if line.startswith("shop/"))
    assert (await cli("call", "shop/order", examples["shop/order"])).json["customer"] == "text"
    assert examples["shop/headers"].strip() == "(none)"
