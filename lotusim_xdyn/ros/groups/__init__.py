"""The node's topics, services and parameters. Each module holds a `Group`, found without a list."""
