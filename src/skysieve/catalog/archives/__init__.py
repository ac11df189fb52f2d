"""Downloading from public archives."""
