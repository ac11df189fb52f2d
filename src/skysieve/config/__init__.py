"""The typed config model: the only source of defaults and of the schema."""
