"""The files of estimates that users get."""
