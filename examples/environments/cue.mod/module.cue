module: "example.com/shop"
language: version: "v0.17.0"
