pytest_plugins = ["harness.fixtures", "harness.tiers"]
