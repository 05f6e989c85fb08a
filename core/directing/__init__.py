"""What a director asks for besides a way: beats, looks, layers and companions."""
