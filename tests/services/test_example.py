from harness.gateways import in_process
from nexusgw_services.example.service import app


async def test_a_workflow_and_curl_get_the_same_greetings(cluster, callers, database):
    async with (
        in_process(app, database, **cluster.settings) as gateway,
        cluster.endpoint(url=await gateway.services_url()) as endpoint,
    ):
        for operation, message in [
            ("greet", "Hello, Ada!"),
            ("greet_later", "Hello at last, Ada!"),
        ]:
            call = (f"greeter/{operation}", {"name": "Ada"})
            assert await callers.call(endpoint.spec.name, *call) == {"message": message}
            assert (await gateway.call(*call)).json == {"message": message}
