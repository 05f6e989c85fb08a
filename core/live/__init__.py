"""Playing frame by frame, knowing only the present goal."""
