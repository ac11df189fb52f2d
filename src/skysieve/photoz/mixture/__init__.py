"""The `mixture` method: soft types, and mixture-density networks."""
