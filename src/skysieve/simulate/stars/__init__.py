"""The star simulator. A `Scene` says what is on the sky, and draws it."""
