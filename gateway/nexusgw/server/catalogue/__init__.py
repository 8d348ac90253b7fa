"""What an endpoint offers: JSON Schemas, examples, OpenAPI, and definitions for `nexgen`."""
