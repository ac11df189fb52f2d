"""What `skysieve inspect` shows."""
