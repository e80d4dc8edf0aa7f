module: "example.com/orders"
language: version: "v0.17.0"
