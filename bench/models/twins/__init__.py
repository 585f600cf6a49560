"""Each of the example models in Mesa, by the same rules and with the same parameters."""
