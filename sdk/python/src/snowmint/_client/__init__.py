"""The client of Snowmint's servers. `sdk/README.md` says how its parts fit together."""
