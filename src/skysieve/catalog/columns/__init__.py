"""What each column of a catalogue means, and its values."""
