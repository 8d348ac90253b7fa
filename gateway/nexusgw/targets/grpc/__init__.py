"""The `grpc` target: the unary methods of a gRPC server."""
