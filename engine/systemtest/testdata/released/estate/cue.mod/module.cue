module: "estate.local"
language: version: "v0.17.1"
